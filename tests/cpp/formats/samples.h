#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "formats/read.h"

// Files built byte by byte from each format's specification, and what becomes of them.
namespace tileprobe::samples {

/// A little-endian number.
std::string le(std::uint64_t value, std::size_t size);

/// 1 to 6 as int16.
std::string six();

std::string npy(const std::string& descr, const std::string& shape, const std::string& data);
std::string safetensors(const std::string& header, const std::string& data);

struct Member {
  std::string name;
  std::string content;
  bool deflated = false;
  std::optional<std::uint32_t> claimed_size;
};
std::string zip(const std::vector<Member>& members);

/// The opcodes that make an int16 tensor over storage "0".
std::string pickled_tensor(std::int64_t offset, const Shape& shape, const Shape& strides);
/// Around these opcodes, with `six()` as storage "0".
std::string torch_zip(const std::string& opcodes);
std::string torch_legacy(const std::string& opcodes);

/// "x: int16 [2] 1 2" for each tensor, or the refusal. The content is read from a block of exactly its
/// size, so that a sanitizer sees any overrun.
std::string outcome(const std::string& path, const std::string& content, const RawLayout& layout = {});

testing::AssertionResult says(const std::string& outcome, const std::string& part);

}  // namespace tileprobe::samples
