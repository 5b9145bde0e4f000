#include "onboard/check/findings.h"

#include <fmt/core.h>

#include <set>

#include "cause/precision/stage.h"
#include "cause/root_cause.h"
#include "device/graph_launch.h"
#include "flow/cone.h"
#include "flow/evaluation.h"
#include "formats/wording.h"
#include "tensor/layout.h"

namespace tileprobe::onboard {
namespace {

using formats::printable;

constexpr std::size_t kMostRelatedLines = 6;

std::optional<Location> line_of(const flow::Tape& tape, Site site) {
  const std::vector<Location>& lines = tape.sites.lines(site);
  return lines.empty() ? std::nullopt : std::optional(lines.front());
}

std::vector<double> in_fp64(const flow::Tape& tape, const flow::Ids& ids) {
  return flow::Evaluation(tape, [](const flow::Event&, flow::Recipe& recipe) { flow::widen(recipe); }, ids).values(ids);
}

Tensor tensor_of(const std::vector<double>& values, DType dtype, const Shape& shape) {
  Tensor tensor = allocate(dtype, shape);
  Tensor::over(DType::f64, {std::ssize(values)}, values.data())
      .read(0, std::ssize(values), dtype, mutable_data(tensor));
  return tensor;
}

/// The simulator's values for a reading; the device's own where nothing is said.
Tensor simulated(const flow::Tape& tape, const Reading& reading) {
  std::vector<double> values(reading.values.count());
  reading.values.read(0, std::ssize(values), DType::f64, values.data());
  reading.ids.visit({0, reading.ids.size()}, [&](flow::Run run, std::int64_t position) {
    if (run.first != flow::kUnknown) tape.read(run, values.data() + position);
  });
  return tensor_of(values, reading.values.dtype, reading.values.shape);
}

/// The operation that made an element, or for one that was only copied, the copy.
const flow::Event& maker_of(const flow::Tape& tape, flow::Id id) {
  const flow::Event& origin = tape.event_of(tape.unmoved(id));
  return origin.operands.empty() ? tape.event_of(id) : origin;
}

std::string tensor_name(const Judged& judged, std::size_t index) {
  const Reading& reading = judged.readings[index];
  const flow::Id id = reading.ids.at(judged.outcomes[index].widest.position);
  const flow::Event& event = judged.rerun.tape.event_of(id);
  const bool is_stored = event.role == flow::Role::store && event.label && !event.label->name.empty();
  if (!reading.name.empty() || is_stored)
    return fmt::format("`{}`", reading.name.empty() ? event.label->name : reading.name);
  return fmt::format("the result of {}", judged.rerun.tape.sites.call(maker_of(judged.rerun.tape, id).place.site));
}

std::string run_name(const dumps::Entry& entry) {
  if (entry.desc) return fmt::format("DumpTensor {} with desc {}", entry.index, *entry.desc);
  return printable(entry.run);
}

/// In the raw tensor.
Shape index_of(const Reading& reading, std::int64_t position) {
  Shape index = coordinates_of(reading.values.shape, position);
  for (std::size_t axis = 0; axis < index.size() && reading.entry->offsets.size() == index.size(); ++axis)
    index[axis] += reading.entry->offsets[axis];
  return index;
}

/// The lines between the last values that the device has right and an element.
void add_lines_between(const Judged& judged, std::size_t wrong, flow::Id id, Finding& finding) {
  const flow::Tape& tape = judged.rerun.tape;
  std::set<const flow::Event*> vouched;
  for (std::size_t i = 0; i < judged.readings.size(); ++i) {
    if (i == wrong || !judged.outcomes[i].wrong.empty() || judged.outcomes[i].agreeing == 0) continue;
    tape.for_each_event_in(judged.readings[i].ids, [&](std::size_t event) { vouched.insert(&tape.events()[event]); });
  }
  vouched.erase(&tape.event_of(id));
  vouched.erase(&maker_of(tape, id));
  const Ranges cone =
      flow::cone_of(tape, {{id, id + 1}}, [&](const flow::Event& event) { return vouched.contains(&event); });
  for (auto run = cone.rbegin(); run != cone.rend() && finding.related.size() < kMostRelatedLines; ++run) {
    const flow::Event& event = tape.event_of(run->begin);
    const std::optional<Location> line = line_of(tape, event.place.site);
    if (!line || event.operands.empty() || event.role == flow::Role::argument || vouched.contains(&event) ||
        line == finding.location || std::ranges::count(finding.related, *line, &Related::location) > 0)
      continue;
    finding.related.push_back(
        {*line, event.role == flow::Role::store ? "stores it" : "leads up to it, and no dump shows its result"});
  }
}

/// The tasks that wrote those inputs of a reading's task which have no counterpart here.
std::string unchecked_writers(const Judged& judged, const Reading& reading) {
  std::set<std::string> writers;
  for (const Reading& input : judged.readings) {
    if (judged.scope != Scope::boxes || input.entry->order != reading.entry->order || !input.is_input() ||
        input.is_placed())
      continue;
    const Reading* last = nullptr;
    for (const Reading& output : judged.readings) {
      if (&output >= &input) break;
      if (!output.is_input() && output.entry->address == input.entry->address &&
          extent(output.positions).overlaps(extent(input.positions)))
        last = &output;
    }
    if (last != nullptr) writers.insert(run_name(*last->entry));
  }
  std::string text;
  for (const std::string& writer : writers) text.append(text.empty() ? "" : ", ") += writer;
  return text;
}

std::string experiment_of(const Judged& judged, std::size_t wrong) {
  std::int64_t earlier = 0, later = 0, later_wrong = 0;
  for (std::size_t i = 0; i < judged.readings.size(); ++i) {
    const Outcome& outcome = judged.outcomes[i];
    if (i != wrong && outcome.agreeing > 0 && outcome.wrong.empty()) ++(i < wrong ? earlier : later);
    later_wrong += i > wrong && judged.readings[i].is_certain && !outcome.wrong.empty() ? 1 : 0;
  }
  std::string text = "the simulator computed it from the device's own earlier values";
  if (earlier > 0)
    text += fmt::format(", of which {} dumped {}", earlier, earlier == 1 ? "tensor agrees" : "tensors agree");
  if (later + later_wrong > 0)
    text += fmt::format("; with the device's values in its place, {} of the {} later ones agree", later,
                        later + later_wrong);
  return text;
}

}  // namespace

std::optional<std::size_t> first_wrong(const Readings& readings, const std::vector<Outcome>& outcomes) {
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].is_certain && !outcomes[i].wrong.empty()) return i;
  }
  return std::nullopt;
}

std::string side_by_side(const Judged& judged, std::size_t reading) {
  const Reading& dumped = judged.readings[reading];
  const Gap& gap = judged.outcomes[reading].widest;
  const flow::Id id = dumped.ids.at(gap.position);
  return fmt::format(
      "at {}, the device has {:.7g}, the simulator {:.7g} and fp64 {:.9g}; rounding explains up to {:.2g}",
      to_string(index_of(dumped, gap.position)), gap.device, judged.rerun.tape.value(id),
      in_fp64(judged.rerun.tape, flow::Ids({id, 1, 1})).front(), gap.allowed);
}

Finding device_finding(const Judged& judged, std::size_t wrong) {
  const flow::Tape& tape = judged.rerun.tape;
  const Reading& reading = judged.readings[wrong];
  const dumps::Entry& entry = *reading.entry;
  const Outcome& outcome = judged.outcomes[wrong];
  const flow::Id id = reading.ids.at(outcome.widest.position);
  const flow::Event& maker = maker_of(tape, id);
  const bool is_read = reading.is_input() && judged.scope != Scope::launch;
  // An operator dump names no core, but an Ascend C kernel shares out its work itself.
  const std::string core = !entry.core.empty()                ? printable(entry.core)
                           : judged.rerun.record.launch.graph ? ""
                                                              : std::to_string(tape.event_of(id).place.core);
  Finding finding{
      .cause = Cause::device_data,
      .message = fmt::format("the device first {} {} in {}{}", is_read ? "reads other values of" : "goes wrong in",
                             tensor_name(judged, wrong), run_name(entry), core.empty() ? "" : ", on core " + core),
      .location = line_of(tape, maker.place.site),
      .label = is_read ? "gives values that the device does not read" : "gives other values on the device",
      .seen = fmt::format("{} of {} elements differ; {}", total_size(outcome.wrong),
                          total_size(outcome.wrong) + outcome.agreeing, side_by_side(judged, wrong)),
      .fix = is_read ? "look for another writer of that memory, or a task that starts before its input is complete"
                     : "the source does not ask for these values: run the hardware's self-test, rebuild, `bisect` the "
                       "compiler's dumps, and report this task to the vendor",
      .confirmed = true,
      .experiment = experiment_of(judged, wrong),
      .evidence = {{"task", printable(entry.run)},
                   {"operand", entry.slot()},
                   {"dump", printable(entry.file)},
                   {"launch", std::int64_t{judged.rerun.record.number}},
                   {"index", to_string(index_of(reading, outcome.widest.position))},
                   {"device", outcome.widest.device},
                   {"simulator", tape.value(id)},
                   {"fp64", in_fp64(tape, flow::Ids({id, 1, 1})).front()},
                   {"allowed", outcome.widest.allowed}}};
  if (!core.empty()) finding.evidence.emplace_back("core", std::int64_t{core_number(core)});
  if (entry.desc) finding.evidence.insert(finding.evidence.end(), {{"desc", *entry.desc}, {"occurrence", entry.index}});
  if (const auto line = line_of(tape, reading.shown_at)) finding.related.push_back({*line, "dumps it"});
  add_lines_between(judged, wrong, id, finding);
  if (const std::string writers = reading.is_input() ? "" : unchecked_writers(judged, reading); !writers.empty()) {
    finding.seen +=
        fmt::format("; the fault may also lie in {}, whose results have no counterpart in the source", writers);
    finding.evidence.emplace_back("unchecked_tasks", writers);
  }
  return finding;
}

ComparisonResult device_comparison(const Judged& judged, std::size_t wrong) {
  const Reading& reading = judged.readings[wrong];
  const double allowed = judged.outcomes[wrong].widest.allowed;
  Comparison comparison = compare(reading.values, simulated(judged.rerun.tape, reading), {.atol = allowed});
  comparison.name = printable(reading.entry->label());
  return {.comparison = std::move(comparison), .golden_source = "the simulator, on the device's inputs"};
}

std::optional<Finding> rounding_finding(const Judged& judged, const std::optional<Tolerance>& tolerance) {
  for (std::size_t i = 0; tolerance && i < judged.readings.size(); ++i) {
    const Reading& reading = judged.readings[i];
    const Outcome& outcome = judged.outcomes[i];
    if (!reading.is_certain || judged.scope == Scope::probes || outcome.unjudged > 0 || outcome.widest.share == 0)
      continue;
    const flow::Tape& tape = judged.rerun.tape;
    const flow::Id id = reading.ids.at(outcome.widest.position);
    const auto& label = tape.event_of(id).label;
    const auto is_own = [&](const LaunchTensor& tensor) { return label && tensor.name == label->name; };
    if (tape.event_of(id).role != flow::Role::store || std::ranges::none_of(judged.rerun.record.tensors, is_own))
      continue;
    const Comparison comparison = compare(reading.values, simulated(tape, reading), *tolerance);
    if (comparison.mismatches == 0) continue;
    return Finding{
        .cause = Cause::tolerance,
        .message = fmt::format(
            "the device's {} is as right as the simulator's, and rounds differently by more than the test allows",
            tensor_name(judged, i)),
        .seen = fmt::format("in {}, {} of {} elements are outside the test's tolerance; {}", run_name(*reading.entry),
                            comparison.mismatches, comparison.count, side_by_side(judged, i)),
        .fix = fmt::format("allow for the device's rounding, which here comes to {:.2g}, or {:.2g} of a value",
                           comparison.max_abs, comparison.max_rel),
        .confirmed = true,
        .experiment = "every dumped element lies within what another order and rounding of each step can give"};
  }
  return std::nullopt;
}

std::vector<Finding> kernel_findings(const Rerun& rerun, const std::optional<Tolerance>& tolerance) {
  std::vector<Finding> findings = rerun.record.faults;
  for (std::size_t region = 0; findings.empty() && region < rerun.record.flow.tensors.size(); ++region) {
    const TensorFlow& tensor = rerun.tensor(region);
    if (!rerun.writes(region) || !is_float(tensor.dtype)) continue;
    const Tensor actual = tensor_of(rerun.tape.values(tensor.final), tensor.dtype, tensor.label->shape);
    const Tensor golden = tensor_of(in_fp64(rerun.tape, tensor.final), tensor.dtype, tensor.label->shape);
    const Tolerance wanted = tolerance.value_or(default_tolerance(tensor.dtype, tensor.dtype));
    Comparison comparison = compare(actual, golden, wanted);
    if (comparison.mismatches == 0) continue;
    comparison.name = tensor.label->name;
    cause::Failure failure{rerun.tape, tensor.final,    rerun.tape.add_source(golden, {}), comparison, {},
                           {},         device_may_go_on};
    for_each_mismatch_run(actual, golden, wanted,
                          [&](std::int64_t begin, std::int64_t end) { failure.wrong.push_back({begin, end}); });
    for (Finding& finding : cause::root_causes(failure)) {
      if (!cause::is_harmless(finding.cause) && !cause::is_guess(finding)) findings.push_back(std::move(finding));
    }
  }
  for (Finding& finding : findings) finding.message += ", on the device's inputs";
  return findings;
}

}  // namespace tileprobe::onboard
