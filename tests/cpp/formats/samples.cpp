#include "formats/samples.h"

#include <zlib.h>

#include "base/error.h"

namespace tileprobe::samples {
namespace {

std::string deflated(const std::string& content) {
  uLongf size = compressBound(content.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(content.data()),
           content.size());
  return packed.substr(2, size - 6);  // Without zlib's own header and checksum.
}

std::string pickled_string(const std::string& text) { return "X" + le(text.size(), 4) + text; }
std::string pickled_integer(std::int64_t value) { return "\x8a\x08" + le(value, 8); }

std::string pickled_shape(const Shape& shape) {
  std::string opcodes = "(";
  for (const std::int64_t axis : shape) opcodes += pickled_integer(axis);
  return opcodes + "t";
}

std::string pickle(const std::string& opcodes) { return "\x80\x02" + opcodes + "."; }

std::string describe(const Tensor& tensor) {
  constexpr std::int64_t kShown = 12;
  std::string text = fmt::format("{} {}", name(tensor.dtype), to_string(tensor.shape));
  for (std::int64_t i = 0; i < std::min(tensor.count(), kShown); ++i) text += fmt::format(" {}", tensor.at(i));
  if (tensor.count() > kShown) text += fmt::format(" ... {}", tensor.at(tensor.count() - 1));
  return text;
}

}  // namespace

std::string le(std::uint64_t value, std::size_t size) { return {reinterpret_cast<const char*>(&value), size}; }

std::string six() { return le(0x0003'0002'0001, 6) + le(0x0006'0005'0004, 6); }

std::string npy(const std::string& descr, const std::string& shape, const std::string& data) {
  const std::string header = "{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + ", }\n";
  return "\x93NUMPY" + le(1, 2) + le(header.size(), 2) + header + data;
}

std::string safetensors(const std::string& header, const std::string& data) {
  return le(header.size(), 8) + header + data;
}

std::string zip(const std::vector<Member>& members) {
  std::string body;
  std::string directory;
  for (const auto& [name, content, compressed, claimed_size] : members) {
    const std::string packed = compressed ? deflated(content) : content;
    const uLong crc = crc32(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string fields = le(20, 4) + le(compressed ? 8 : 0, 6) + le(crc, 4) + le(packed.size(), 4) +
                               le(claimed_size.value_or(content.size()), 4) + le(name.size(), 4);
    directory += "PK\1\2" + le(20, 2) + fields + std::string(10, '\0') + le(body.size(), 4) + name;
    body += "PK\3\4" + fields + name + packed;
  }
  const std::string count = le(members.size(), 2);
  return body + directory + "PK\5\6" + le(0, 4) + count + count + le(directory.size(), 4) + le(body.size(), 6);
}

std::string pickled_tensor(std::int64_t offset, const Shape& shape, const Shape& strides) {
  const std::string storage = "(" + pickled_string("storage") + "ctorch\nShortStorage\n" + pickled_string("0") +
                              pickled_string("npu:0") + "K\x06tQ";
  return "ctorch._utils\n_rebuild_tensor_v2\n(" + storage + pickled_integer(offset) + pickled_shape(shape) +
         pickled_shape(strides) + "\x89}tR";
}

std::string torch_zip(const std::string& opcodes) {
  return zip({{"a/data.pkl", pickle(opcodes)}, {"a/data/0", six()}});
}

std::string torch_legacy(const std::string& opcodes) {
  return pickle("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") + pickle(pickled_integer(1001)) + pickle("}") +
         pickle(opcodes) + pickle("]" + pickled_string("0") + "a") + le(6, 8) + six();
}

std::string outcome(const std::string& path, const std::string& content, const RawLayout& layout) {
  const std::vector<char> block(content.begin(), content.end());
  try {
    std::string text;
    for (const auto& [name, tensor] : parse_tensors(path, {{block.data(), block.size()}, {}}, layout)) {
      text += fmt::format("{}{}{}{}", text.empty() ? "" : "; ", name, name.empty() ? "" : ": ", describe(tensor));
    }
    return text;
  } catch (const InputError& refusal) {
    return refusal.what();
  }
}

testing::AssertionResult says(const std::string& outcome, const std::string& part) {
  if (outcome.starts_with("cannot read ") && outcome.find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << outcome << "\" is not a refusal that says \"" << part << '"';
}

}  // namespace tileprobe::samples
