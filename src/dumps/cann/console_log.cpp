#include <charconv>
#include <cstring>

#include "base/error.h"
#include "dumps/cann/kernel_dump.h"
#include "dumps/cann/printed_values.h"
#include "formats/characters.h"
#include "formats/text/encoding.h"

namespace tileprobe::dumps {
namespace {

using formats::contains;
using formats::is_digit;
using formats::trim;

constexpr std::string_view kTensorMark = "DumpTensor:";
constexpr std::string_view kCoreMark = "DumpHead:";
constexpr std::string_view kBlockMarks[] = {"[AIV Block ", "[AIC Block "};

bool is_wide_text(std::string_view content) {
  return content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff");
}

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t mark = 0; (mark = line.find("\x1b[")) != std::string_view::npos;) {
    plain += line.substr(0, mark);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;?", mark + 2), line.size() - 1) + 1);
  }
  return plain += line;
}

/// What follows "desc=" in "desc=4, addr=a00"; empty if the key is absent.
std::string_view value_of(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = trim(line.substr(at + key.size()));
  return rest.substr(0, rest.find_first_of(", \t"));
}

std::optional<std::int64_t> number_of(std::string_view word, int base = 10) {
  std::int64_t number = 0;
  if (word.starts_with("0x")) word.remove_prefix(2);
  const auto parsed = std::from_chars(word.begin(), word.end(), number, base);
  return parsed.ec == std::errc() && parsed.ptr == word.end() ? std::optional(number) : std::nullopt;
}

/// A logger starts each line alike but for its numbers: "[12:00:01] ", "node3 | ". This gives what follows the words
/// that a line has in common with `prefix`.
std::string_view after_prefix(std::string_view line, std::string_view prefix) {
  const auto take_run = [](std::string_view& text) {  // A character, or a number with the spaces that pad it.
    const std::size_t digits = std::min(text.find_first_not_of(' '), text.size() - 1);
    const bool is_number = is_digit(text[digits]);
    const char first = is_number ? '0' : text[0];
    text.remove_prefix(is_number ? std::min(text.find_first_not_of("0123456789", digits), text.size()) : 1);
    return first;
  };
  std::string_view rest = line;
  while (!prefix.empty() && !line.empty()) {
    if (prefix == " " && line[0] == ' ') return line.substr(1);
    const char run = take_run(prefix);
    if (run != take_run(line)) break;
    if (formats::is_space(run) || (prefix.empty() && contains(":|>]", run) && !line.empty())) rest = line;
  }
  return rest;
}

std::optional<DType> printed_dtype(std::string_view word) {
  if (word.starts_with("DT_")) word.remove_prefix(3);
  return formats::same_letters(word, "float") ? DType::f32 : parse_dtype(word);
}

class LogReader {
 public:
  LogReader(const std::string& path, Catalog& catalog) : path_(path), catalog_(catalog), probes_(path) {}

  void read_line(std::string line) {
    ++line_number_;
    const bool names_core = take_block_mark(line);
    if (const std::size_t mark = line.find(kTensorMark); mark != std::string::npos && contains(line, "desc=")) {
      prefix_ = line.substr(0, mark);
      return start_tensor(std::string_view(line).substr(mark));
    }
    if (contains(line, kCoreMark)) return start_core(line);
    const std::string_view text = after_prefix(line, prefix_);
    if (const auto open = open_.find(core_); open != open_.end()) {
      try {
        if (continue_tensor(open->second, text) || (text != line && continue_tensor(open->second, line))) return;
      } catch (const InputError& cause) {
        return abandon(core_, cause.what());
      }
    }
    if (!trim(text).empty() && !contains(line, "CANN Version:")) print(line, names_core || is_core_sticky_);
  }

  void finish() {
    while (!open_.empty()) abandon(open_.begin()->first, "the log ends before its last value");
  }

 private:
  struct OpenTensor {
    Entry entry;
    PrintedValues values;
    std::optional<std::int64_t> size;  ///< What `dump_size` promises.
    std::size_t line = 0;
  };

  /// Removes "[AIV Block 2] ", and notes the core.
  bool take_block_mark(std::string& line) {
    for (const std::string_view mark : kBlockMarks) {
      const std::size_t begin = line.find(mark), end = line.find(']', begin);
      if (end == std::string::npos) continue;
      const auto number = number_of(std::string_view(line).substr(begin + mark.size(), end - begin - mark.size()));
      if (!number) continue;
      core_ = fmt::format("{}-{}", mark.substr(1, 3), *number);
      is_core_sticky_ = false;
      line.erase(begin, end - begin + (line[end + 1] == ' ' ? 2 : 1));
      return true;
    }
    return false;
  }

  void start_core(std::string_view line) {
    const std::string_view number = value_of(line, "block_id=");
    core_ = number.empty() ? value_of(line, kCoreMark) : number;
    op_type_ = value_of(line, "opType=");
    is_core_sticky_ = true;
  }

  void start_tensor(std::string_view line) {
    if (open_.contains(core_)) abandon(core_, "the next one starts before its last value");
    const auto desc = number_of(value_of(line, "desc="));
    const std::string_view type = value_of(line, "data_type=");
    if (!desc || type.empty())
      return catalog_.skipped.push_back({path_, fmt::format("line {} lacks a desc or a data_type", line_number_)});
    Entry entry = probes_.next(core_, *desc);
    entry.op = entry.op_type = op_type_;
    entry.dtype = printed_dtype(type);
    if (!entry.dtype) entry.type_name = type;
    entry.position = value_of(line, "position=");
    entry.address = number_of(value_of(line, "addr="), 16);
    open_.emplace(core_,
                  OpenTensor{entry, PrintedValues(entry.dtype), number_of(value_of(line, "dump_size=")), line_number_});
  }

  /// False if the text is not the tensor's.
  bool continue_tensor(OpenTensor& open, std::string_view text) {
    if (contains(text, "shape is [") && contains(text, "dumpSize is")) {
      open.size.reset();  // Values were dropped, or are shown as missing.
      return true;
    }
    if (!open.values.continues_in(text)) return false;
    const std::string_view after = open.values.add(text);
    if (!open.values.complete()) return true;
    if (open.size.value_or(0) != 0 && open.size != open.values.count())
      refuse("it has {} values, and its dump_size is {}", open.values.count(), *open.size);
    open.values.fill(open.entry);
    catalog_.entries.push_back(std::move(open.entry));
    open_.erase(core_);
    if (!after.empty()) print(after, is_core_sticky_);
    return true;
  }

  void abandon(const std::string& core, std::string_view reason) {
    const auto open = open_.find(core);
    catalog_.skipped.push_back(
        {path_, fmt::format("the tensor of line {} is left out: {}", open->second.line, reason)});
    open_.erase(open);
  }

  void print(std::string_view text, bool is_cores) {
    catalog_.prints.push_back({.core = is_cores ? core_ : "", .text = fmt::format("{}\n", text)});
  }

  const std::string& path_;
  Catalog& catalog_;
  Probes probes_;
  std::size_t line_number_ = 0;
  std::string core_;
  bool is_core_sticky_ = false;  ///< A DumpHead line speaks for all that follows, and a block mark only for its tensor.
  std::string op_type_;
  std::string prefix_;  ///< What stood before the last DumpTensor.
  std::map<std::string, OpenTensor> open_;
};

}  // namespace

bool is_console_log(const std::string& /*path*/, std::string_view content) {
  std::string storage;
  try {
    if (is_wide_text(content)) content = formats::plain_text(content, storage);
  } catch (const InputError&) {
    return false;
  }
  if (contains(content.substr(0, 4096), '\0')) return false;
  const auto has = [&](std::string_view mark) {
    return ::memmem(content.data(), content.size(), mark.data(), mark.size()) != nullptr;
  };
  return (has(kTensorMark) && has("desc=")) || has(kCoreMark) || std::ranges::any_of(kBlockMarks, has);
}

void read_console_log(const std::string& path, const Bytes& content, Catalog& catalog) {
  std::string storage;
  LogReader reader(path, catalog);
  for (std::string_view text = formats::plain_text(content.view, storage); !text.empty();) {
    const std::string_view line(text.begin(),
                                std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; }));
    reader.read_line(without_colours(line));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  reader.finish();
}

}  // namespace tileprobe::dumps
