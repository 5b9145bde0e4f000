#include "cause/logic/seams.h"

#include <cmath>

#include "cause/logic/overwrites.h"
#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr int kSegmentsSearched = 4;
constexpr int kLongestShortChain = 64;

/// Positions of an operand that come from one event.
struct Segment {
  Range positions;
  flow::Run run;
  const Event* event = nullptr;
};

std::vector<Segment> segments_of(const flow::Tape& tape, const flow::Ids& ids) {
  std::vector<Segment> segments;
  ids.visit({0, ids.size()}, [&](flow::Run run, std::int64_t position) {
    tape.split(run, [&](std::size_t index, flow::Run part, std::int64_t done) {
      segments.push_back({{position + done, position + done + part.count}, part, &tape.events()[index]});
    });
  });
  if (std::ranges::all_of(segments, [&](const Segment& one) { return one.event == segments.front().event; })) return {};
  return segments;
}

/// Garbage gets its id only when it is read, and is older than any data.
Id birth_of(const Segment& segment) { return segment.event->role == Role::garbage ? kUnknown : segment.event->first; }

/// What an event would have given `lanes` places after one of its results, had it gone on. `culprit` becomes the
/// earliest event that would have had to go on too.
double continued(const Program& program, Slice& slice, Id id, std::int64_t lanes, const Event*& culprit,
                 int depth = 0) {
  const Event& event = program.tape.event_of(id);
  if (is_number(event)) return program.tape.value(id);
  if (event.operands.empty() || event.length != 1 || event.role == Role::argument || depth > kLongestShortChain)
    return NAN;
  if (culprit == nullptr || event.first < culprit->first) culprit = &event;
  const std::int64_t position = id - event.first;
  std::vector<double> operands;
  for (const flow::Ids& operand : event.operands) {
    const Id last = operand.at(position);
    const std::int64_t stride = position > 0 ? last - operand.at(position - 1) : 1;
    if (last == kUnknown) return NAN;
    if (stride >= 0 && !program.tape.event_of(last).ids().contains(last + lanes * stride)) {
      operands.push_back(continued(program, slice, last, lanes * stride, culprit, depth + 1));
    } else {
      const NodeIndex node = stride >= 0 ? slice.add(last + lanes * stride) : kNoNode;
      operands.push_back(node == kNoNode ? NAN : slice.nodes[node].value);
    }
    if (event.recipe.kind == Kind::move) break;
  }
  return program.passes_on(event) ? operands[0] : exactly(event, event.recipe, 0, operands);
}

Finding short_finding(const Program& program, const Event& culprit, const Segment& last, const Hop& hop,
                      std::int64_t lacking) {
  Finding finding = finding_at(program, culprit, Cause::wrong_length);
  finding.message = fmt::format("{} stops short, and {} takes old data for the rest", call_of(program, culprit),
                                call_of(program, *hop.event));
  finding.label = fmt::format("covers {} elements of {}", last.positions.size(), last.positions.size() + lacking);
  finding.fix = fmt::format("give it the length that line {} reads", line_of(program, *hop.event));
  finding.experiment = "with it continued";
  relate_to(finding, program, *last.event, "stops short too");
  relate_to(finding, program, *hop.event, "reads beyond that");
  finding.evidence = {{"edit", "length"}, {"used", last.positions.size()}, {"wanted", last.positions.size() + lacking}};
  return finding;
}

class SeamSearch {
 public:
  explicit SeamSearch(Study& study) : program_(study.program) {}

  void look_at(Sample& sample) {
    const Slice& slice = sample.tested;
    single_reads_.clear();
    for (UseIndex use = 1; use < slice.own_uses(); ++use) {
      const Event& user = *slice.nodes[slice.uses[use].user].event;
      if (user.count * user.length == 1) single_reads_.emplace(slice.uses[use].via, use);
    }
    for (UseIndex use = 0; use < slice.own_uses(); ++use) {
      for (const Hop& hop : slice.hops_of(use)) look_across(sample, use, hop);
    }
  }

  std::vector<Explanation> found() && {
    std::vector<Explanation> all;
    for (auto& [key, explanation] : found_) all.push_back(std::move(explanation));
    return all;
  }

 private:
  void look_across(Sample& sample, UseIndex use, const Hop& hop) {
    if (!hop.event->is_in_kernel() || hop.event->role == Role::result || hop.event->role == Role::argument) return;
    const auto [entry, is_new] = segments_.try_emplace(&hop.operand());
    if (is_new) entry->second = segments_of(program_.tape, hop.operand());
    const std::vector<Segment>& segments = entry->second;
    const auto own =
        std::ranges::upper_bound(segments, hop.position, {}, [](const Segment& one) { return one.positions.end; });
    if (own == segments.end()) return;
    const Segment* newest = &*own;
    for (auto left = own; left != segments.begin() && own - left < kSegmentsSearched;) {
      if (birth_of(*--left) > birth_of(*newest)) newest = &*left;
    }
    if (newest != &*own) extend(sample, use, hop, *newest, own->positions.end - newest->positions.end);
    if (own != segments.begin()) uncover(sample, use, hop, *own, own[-1]);
    if (own + 1 != segments.end()) uncover(sample, use, hop, *own, own[1]);
  }

  [[nodiscard]] StepId first_twin_of(const Event& event) const {
    const StepId step = program_.step_of(event);
    return program_.steps[step].twins.empty() ? step : std::min(step, program_.steps[step].twins.front());
  }

  void extend(Sample& sample, UseIndex use, const Hop& hop, const Segment& newer, std::int64_t lacking) {
    const Event* culprit = nullptr;
    const double value = continued(program_, sample.tested, newer.run.at(newer.run.count - 1),
                                   hop.position - newer.positions.end + 1, culprit);
    if (culprit == nullptr || std::isnan(value)) return;
    const auto [entry, is_new] = found_.try_emplace({Cause::wrong_length, first_twin_of(*culprit)});
    if (is_new) entry->second.finding = short_finding(program_, *culprit, newer, hop, lacking);
    std::vector<Swap>& swaps = entry->second.mend.swaps[sample.position];
    swaps.push_back({use, value});
    // Scalar code takes one element at a time, and so shows no seam.
    const auto [first, last] = single_reads_.equal_range(hop.from);
    for (auto read = first; read != last; ++read) {
      if (sample.tested.nodes[sample.tested.uses[read->second].user].id > newer.event->first)
        swaps.push_back({read->second, value});
    }
  }

  void uncover(Sample& sample, UseIndex use, const Hop& hop, const Segment& own, const Segment& older) {
    const Id hidden = older.run.at(hop.position - older.positions.begin);
    if (older.event->first > birth_of(own) || older.run.step == 0 || !older.event->ids().contains(hidden)) return;
    const NodeIndex node = sample.tested.add(hidden);
    if (node == kNoNode) return;
    const auto [entry, is_new] = found_.try_emplace({Cause::clobbered_source, first_twin_of(*own.event)});
    if (is_new) entry->second.finding = overwrite_by(program_, *own.event, *older.event, *hop.event);
    entry->second.mend.swaps[sample.position].push_back({use, sample.tested.nodes[node].value});
  }

  const Program& program_;
  std::multimap<Id, UseIndex> single_reads_;
  std::map<const flow::Ids*, std::vector<Segment>> segments_;
  std::map<std::pair<Cause, StepId>, Explanation> found_;
};

}  // namespace

std::vector<Explanation> seam_faults(Study& study) {
  SeamSearch search(study);
  for (Sample& sample : study.wrong()) {
    if (study.may_go_on()) search.look_at(sample);
  }
  std::vector<Explanation> found = std::move(search).found();
  for (Explanation& explanation : found) explanation.misfit = study.misfit(explanation.mend);
  return found;
}

}  // namespace tileprobe::cause::logic
