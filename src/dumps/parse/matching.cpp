#include "dumps/parse/matching.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/error.h"
#include "formats/characters.h"
#include "formats/pypto/data.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {
namespace {

using Result = Check::Result;

/// Of the rows that nothing tells apart.
constexpr std::size_t kMostTried = 64;

verify::ErrorTolerance tolerance_for(DType dtype) {
  const double bound = !is_float(dtype) ? 0 : bits(dtype) >= 32 ? 1e-3 : 1e-2;
  return {.rtol = bound, .atol = bound};
}

Check not_compared(std::string reason) { return {.result = Result::not_compared, .reason = std::move(reason)}; }

/// We could read HF8, but upstream has no tolerance for it.
std::optional<Check> unsupported(const formats::StoredTaskDump& stored) {
  if (stored.is_known_type && stored.task.box.dtype != DType::hif8) return std::nullopt;
  return not_compared(fmt::format("the dtype {} is not supported", stored.type_name));
}

/// The last pass whose operations belong to tasks. Upstream saves it as CodegenPreproc.
std::string task_phase(const std::vector<VerifyRow>& rows) {
  std::string phase;
  for (const VerifyRow& row : rows) {
    if (row.call_raw_magic.empty() || row.call_magic.empty()) continue;
    if (formats::contains(row.phase, "CodegenPreproc")) return row.phase;
    phase = row.phase;
  }
  return phase;
}

/// Integers past 2^53 can differ though their doubles do not.
bool are_other_integers(const Tensor& one, const Tensor& other) {
  if (one.dtype != other.dtype || is_float(one.dtype) || bits(one.dtype) < 64 || one.count() == 0) return false;
  return std::memcmp(packed(one).data, packed(other).data, bytes_of(one.dtype, one.count())) != 0;
}

void judge(Check& check, const Tensor& dumped, const Tensor& reference) {
  check.tolerance = tolerance_for(dumped.dtype);
  check.judgement = std::make_unique<verify::Judgement>(verify::judge(reference, dumped, check.tolerance));
  const verify::Judgement& judged = *check.judgement;
  check.result = Result::fail;
  if (judged.nonfinite != judged.result.nonfinite || judged.nonfinite != judged.reference.nonfinite) {
    check.reason = "one side has a NaN or an infinity that the other lacks";
  } else if (!judged.passed()) {
    check.reason = fmt::format("{} of {} elements are outside the tolerance", judged.warnings, judged.count);
  } else if (are_other_integers(dumped, reference)) {
    check.reason = "its integers differ in their low bits";
  } else {
    check.result = Result::pass;
    check.judgement->first = check.judgement->worst = {};
  }
}

}  // namespace

Matcher::Loops Matcher::loops_of(const VerifyRow& row) {
  Loops loops;
  for (const auto& part : std::views::split(row.loops, '@')) {
    const std::string_view text(part.begin(), part.end());
    const std::size_t mark = text.find('=');
    if (const auto value = whole_number(text.substr(mark + 1)); value && mark != std::string_view::npos)
      loops.emplace(text.substr(0, mark), *value);
  }
  return loops;
}

Matcher::Loops Matcher::loops_of(const formats::TaskDump& task) {
  Loops loops;
  for (const formats::TaskDump::Loop& loop : task.loops) loops.emplace(loop.name, loop.index);
  return loops;
}

std::string Matcher::key(std::int64_t call, std::int64_t raw, bool is_input, const Shape& offsets,
                         const Loops& loops) const {
  std::string text = fmt::format("{} {} {} {}", call, raw, is_input, to_string(offsets));
  const auto shared = shared_loops_.find(call);
  for (const auto& [name, value] : loops) {
    if (shared != shared_loops_.end() && shared->second.contains(name)) text += fmt::format(" {}={}", name, value);
  }
  return text;
}

Matcher::Matcher(const VerifyTable& table, const std::vector<TaskOperand>& operands)
    : table_(table), operands_(operands) {
  std::set<std::pair<std::int64_t, std::string>> dumped_loops;
  for (const TaskOperand& operand : operands) {
    for (const auto& loop : operand.stored.task.loops) dumped_loops.emplace(operand.stored.task.call_magic, loop.name);
  }
  const std::string phase = task_phase(table.rows());
  for (const VerifyRow& row : table.rows()) {
    const auto raw = whole_number(row.raw_magic), call = whole_number(row.call_magic);
    if (raw && !row.file.empty() && formats::contains(row.phase, "tensor_graph")) raw_tensors_[*raw].push_back(&row);
    if (row.phase != phase || !call) continue;
    by_file_.emplace(row.file, &row);
    for (const auto& [name, value] : loops_of(row)) {
      if (dumped_loops.contains({*call, name})) shared_loops_[*call].insert(name);
    }
  }
  for (const VerifyRow& row : table.rows()) {
    const auto call = whole_number(row.call_magic), raw = whole_number(row.call_raw_magic);
    const auto offsets = formats::parse_extents(row.op_offset);
    const bool is_input = row.opcode == "COPY_IN" || row.opcode == "VIEW";
    if (row.phase == phase && call && raw && offsets && (is_input || row.opcode == "COPY_OUT"))
      copies_[key(*call, *raw, is_input, *offsets, loops_of(row))].push_back(&row);
  }
  std::map<std::pair<std::size_t, std::string>, std::size_t> seen;
  for (const TaskOperand& operand : operands) {
    const formats::TaskDump& task = operand.stored.task;
    std::string place = key(task.call_magic, task.raw_magic, operand.stored.is_input, task.offsets, loops_of(task));
    const std::size_t earlier = seen[{operand.folder, place}]++;
    places_.emplace_back(std::move(place), earlier);
  }
}

Check Matcher::check(std::size_t number) const {
  const TaskOperand& operand = operands_[number];
  if (auto refused = unsupported(operand.stored)) return std::move(*refused);
  if (count_of(operand.stored.task.box.shape) == 0) return {.result = Result::pass, .reason = "it has no elements"};
  const auto found = copies_.find(places_[number].first);
  if (found == copies_.end()) return not_compared("the verify data have no copy with its call, raw tensor and offset");
  // Where a header has no loop indices, the iterations look alike and the cores take them in any order. So a dump
  // fails only if it fails against its neighbours too.
  const std::vector<const VerifyRow*>& rows = found->second;
  const std::size_t own = places_[number].second % rows.size(), tried = std::min(rows.size(), kMostTried);
  Check first = check(operand, *rows[own]);
  for (std::size_t i = 0; first.failed() && i < tried; ++i) {
    const std::size_t other = (own + rows.size() - tried / 2 + i) % rows.size();
    if (other == own) continue;
    if (Check next = check(operand, *rows[other]); next.result == Result::pass && next.reason.empty()) return next;
  }
  return first;
}

Check Matcher::check(const TaskOperand& operand, const VerifyRow& row) const {
  Check check{.result = Result::not_compared, .row = &row};
  const bool is_input = operand.stored.is_input;
  if (!is_input && formats::is_one_of(row.atomic, {"true", "1"})) {
    check.reason = "it is an atomic add, whose result depends on the order of the tasks";
    return check;
  }
  // A COPY_OUT's own file holds the whole raw tensor, and its operand's holds the box.
  const std::string name = is_input ? row.file : row.input_files.substr(0, row.input_files.find_first_of(";,"));
  formats::Description description = row.description();
  if (!is_input) {
    description.shape = row.input_shapes.substr(0, row.input_shapes.find(']'));
    description.whole_shape.clear();
    if (const auto source = by_file_.find(name); source != by_file_.end()) description.dtype = source->second->dtype;
  }
  if (name.empty()) {
    check.reason = "the verify data have no file for it";
    return check;
  }
  check.file = table_.path_of(row.phase, name);
  try {
    const Tensor reference = load_data(check.file, description), dumped = operand.load();
    check.shape = reference.shape;
    if (reference.shape.size() != dumped.shape.size()) {
      check.reason = fmt::format("its reference has the shape {}", to_string(reference.shape));
      return check;
    }
    Shape common = dumped.shape;
    std::ranges::transform(common, reference.shape, common.begin(), std::ranges::min);
    if (reference.shape != dumped.shape)
      check.reason = fmt::format("only the common part {} is compared", to_string(common));
    check.load = [&operand, file = check.file, description, common] {
      return std::pair(crop(operand.load(), common), crop(load_data(file, description), common));
    };
    if (count_of(common) > 0) judge(check, crop(dumped, common), crop(reference, common));
  } catch (const InputError& cause) {
    check.reason = check.unreadable = cause.what();
  }
  return check;
}

Check Matcher::check(const Merge& merge, MergedTensor tensor) const {
  const formats::StoredTaskDump& first = merge.shards[0]->stored;
  if (auto refused = unsupported(first)) return std::move(*refused);
  Loops loops = loops_of(first.task);  // Those in which all the shards lie.
  for (const TaskOperand* shard : merge.shards) {
    for (const auto& [name, value] : loops_of(shard->stored.task)) {
      if (const auto found = loops.find(name); found != loops.end() && found->second != value) loops.erase(found);
    }
  }
  const auto fits = [&](const VerifyRow* row) {
    return std::ranges::all_of(loops_of(*row), [&](const auto& loop) {
      return !loops.contains(loop.first) || loops.at(loop.first) == loop.second;
    });
  };
  const auto found = raw_tensors_.find(first.task.raw_magic);
  if (found == raw_tensors_.end()) return not_compared("the Tensor Graph's data lack this raw tensor");
  const auto last = std::find_if(found->second.rbegin(), found->second.rend(), fits);
  if (last == found->second.rend()) return not_compared("the Tensor Graph's data lack this iteration");
  Check check{.result = Result::not_compared, .row = *last, .file = table_.path_of((*last)->phase, (*last)->file)};
  try {
    const Tensor reference = load_data(check.file, check.row->description());
    check.shape = reference.shape;
    if (reference.shape != first.task.raw_shape || reference.dtype != first.task.box.dtype) {
      check.reason = fmt::format("its reference is {} {}", name(reference.dtype), to_string(reference.shape));
      return check;
    }
    if (merge.holes > 0) check.reason = "its holes are left out";
    judge(check, std::move(tensor).with_holes_filled(reference), reference);
  } catch (const InputError& cause) {
    check.reason = check.unreadable = cause.what();
  }
  return check;
}

}  // namespace tileprobe::dumps
