#pragma once

// What a kernel put out with DumpTensor and printf: in the cores' binary blocks, or as a console printed them.

#include <map>
#include <string>

#include "base/file.h"
#include "dumps/catalog.h"

namespace tileprobe::dumps {

bool is_kernel_dump(const std::string& path, std::string_view content);
void read_kernel_dump(const std::string& path, const Bytes& content, Catalog& catalog);

/// The same for blocks that are a part of a file. What is read before a damaged record is kept.
void read_kernel_records(const std::string& path, std::string_view file, Range blocks, Catalog& catalog);

bool is_console_log(const std::string& path, std::string_view content);
void read_console_log(const std::string& path, const Bytes& content, Catalog& catalog);

/// The text of a printf record: the offset of its format, and then 8 bytes for each argument.
std::string format_print(std::string_view body);

/// A `desc` repeats in loops, so a tensor goes by its core, its desc and its occurrence.
class Probes {
 public:
  explicit Probes(const std::string& path);

  Entry next(const std::string& core, std::int64_t desc);

 private:
  std::string file_;
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> seen_;
};

}  // namespace tileprobe::dumps
