#include "dumps/parse/parse.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <numeric>

#include "base/error.h"
#include "base/parallel.h"
#include "dumps/listing.h"
#include "dumps/output.h"
#include "dumps/parse/matching.h"
#include "dumps/parse/result_table.h"
#include "dumps/parse/task_times.h"
#include "dumps/pypto/task_files.h"
#include "dumps/reading.h"
#include "formats/wording.h"
#include "verify/clock.h"

namespace tileprobe::dumps {
namespace {

class Parser {
 public:
  Parser(const std::string& path, const ParseOptions& options)
      : path_(path), root_(is_folder(path) ? path : folder_of(path)), options_(options) {
    if (!root_.empty() && !root_.ends_with('/')) root_ += '/';
    if (options.out) out_ = *options.out + '/';
  }

  Parsed parse() && {
    if (options_.out && options_.out->empty()) refuse("--out names no folder");
    if (options_.verify) parsed_.reference = std::make_unique<VerifyTable>(VerifyTable::find(*options_.verify));
    extract();
    fill_task_times(parsed_);
    if (parsed_.reference) {
      matcher_.emplace(*parsed_.reference, parsed_.operands);
      parallel_tasks(std::ssize(parsed_.operands),
                     [&](std::int64_t i) { parsed_.operands[i].check = matcher_->check(i); });
    }
    merge();
    if (options_.writes) {
      parsed_.table = fmt::format("{}verify_task_result_cmp~{}.csv", table_folder(), verify::next_timestamp());
      write_result_table(parsed_);
    }
    return std::move(parsed_);
  }

 private:
  /// Where the files made from a dump go, with its last slash.
  [[nodiscard]] std::string folder_for(const std::string& file) const {
    return options_.out ? out_ + std::string(folder_of(file).substr(root_.size())) : std::string(folder_of(file));
  }

  /// Above a device's folder, and otherwise in the one that was named.
  [[nodiscard]] std::string table_folder() const {
    if (options_.out) return out_;
    const auto is_at_root = [&](const TaskOperand& operand) { return folder_of(operand.file) == root_; };
    if (!std::ranges::all_of(parsed_.operands, is_at_root)) return root_;
    const std::string above = (std::filesystem::path(root_.empty() ? "." : root_) / "../").lexically_normal();
    return above.ends_with('/') ? above : above + '/';
  }

  void extract() {
    std::vector<std::string> files = list_files(path_, parsed_.skipped);
    Belongings belongings;
    belongings.add_kind(kTaskDumpKind);
    std::erase_if(files,
                  [&](const std::string& file) { return !file.ends_with(".tdump") && belongings.includes(file, ""); });
    std::vector<TaskOperand> operands(files.size());
    for (std::size_t i = 0, folders = 0; i < files.size(); ++i) {
      folders += i > 0 && folder_of(files[i]) != folder_of(files[i - 1]) ? 1 : 0;
      operands[i] = {.file = files[i], .folder = folders};
    }
    std::vector<std::string> refusals(files.size());
    parallel_tasks(std::ssize(files), [&](std::int64_t i) { refusals[i] = extract(operands[i]); });

    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (refusals[i].empty()) order.push_back(i);
      if (!refusals[i].empty()) parsed_.skipped.push_back(Skipped::from(files[i], refusals[i]));
    }
    if (order.empty() && !is_folder(path_) && !files.empty()) refuse("{}", parsed_.skipped[0].sentence());
    if (order.empty()) {
      refuse("there is no .tdump file to parse in {}{}", formats::printable(path_),
             parsed_.skipped.empty() ? "" : fmt::format(" ({})", parsed_.skipped[0].sentence()));
    }
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return operands[i].stored.task.timestamp; });
    parsed_.operands.reserve(order.size());
    for (const std::size_t i : order) parsed_.operands.push_back(std::move(operands[i]));
  }

  /// Gives the reason if the file cannot be read. A failure to write is thrown.
  std::string extract(TaskOperand& operand) {
    Bytes content;
    try {
      content = map_file(operand.file);
      if (content.view.empty()) refuse("it is empty");
      if (!is_task_dump(operand.file, content.view)) refuse("it is not a .tdump file");
      operand.stored = formats::parse_tdump(content.view, file_name(operand.file));
    } catch (const InputError& cause) {
      return cause.what();
    }
    if (!options_.writes) return "";
    const std::string folder = folder_for(operand.file);
    if (options_.out) make_once(operand.folder, folder);
    const auto start = static_cast<std::int64_t>(operand.stored.header_size);
    NewFile(folder + operand.data_name()).copy(content.view.substr(start), operand.file, start).commit();
    return "";
  }

  void make_once(std::size_t number, const std::string& folder) {
    const std::lock_guard lock(mutex_);
    if (made_.insert(number).second) make_folder(folder);
  }

  void merge() {
    constexpr double kMostElementsInParallel = 1 << 24;  // Larger tensors take their memory one at a time.
    parsed_.merges = group_shards(parsed_.operands);
    const Reads reads(parsed_.operands);
    const auto is_large = [](const Merge& merge) {
      const Shape& shape = merge.shards[0]->stored.task.raw_shape;
      return std::accumulate(shape.begin(), shape.end(), 1.0,
                             [](double a, auto b) { return a * static_cast<double>(b); }) > kMostElementsInParallel;
    };
    std::vector<std::string> refusals(parsed_.merges.size());
    parallel_tasks(std::ssize(refusals), [&](std::int64_t i) {
      if (!is_large(parsed_.merges[i])) refusals[i] = merge(parsed_.merges[i], reads);
    });
    for (std::size_t i = 0; i < refusals.size(); ++i) {
      if (is_large(parsed_.merges[i])) refusals[i] = merge(parsed_.merges[i], reads);
      if (!refusals[i].empty()) parsed_.skipped.push_back({parsed_.merges[i].shards[0]->file, refusals[i]});
    }
  }

  /// Gives the reason if the shards cannot be merged.
  std::string merge(Merge& merge, const Reads& reads) const {
    std::optional<MergedTensor> tensor;
    try {
      tensor.emplace(merge, reads);
    } catch (const InputError& cause) {
      merge.name.clear();
      return fmt::format("its tensor is not merged: {}", cause.what());
    }
    if (merge.name.empty()) return "";
    if (options_.writes) {
      NewFile file(folder_for(merge.shards[0]->file) + merge.name);
      tensor->write(file);
      file.commit();
    }
    if (matcher_) merge.check = matcher_->check(merge, std::move(*tensor));
    return "";
  }

  const std::string& path_;
  std::string root_;  ///< With its last slash, as `out_` is; empty for the working folder.
  std::string out_;
  const ParseOptions& options_;
  Parsed parsed_;
  std::optional<Matcher> matcher_;
  std::mutex mutex_;
  std::set<std::size_t> made_;
};

}  // namespace

std::string TaskOperand::flag() const { return fmt::format("{}{}", stored.is_input ? 'i' : 'o', stored.index); }

std::string TaskOperand::data_name() const {
  std::string_view name = file_name(file);
  if (name.ends_with(".tdump")) name = name.substr(0, name.rfind('.'));
  return fmt::format("{}.data", name);
}

Tensor TaskOperand::load() const { return formats::read_tdump(map_file(file), file_name(file)).box; }

Parsed parse_task_dumps(const std::string& path, const ParseOptions& options) { return Parser(path, options).parse(); }

}  // namespace tileprobe::dumps
