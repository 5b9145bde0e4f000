#include "onboard/check/arguments.h"

#include <fmt/core.h>

#include <set>

#include "cause/precision/stage.h"

namespace tileprobe::onboard {
namespace {

constexpr std::size_t kMostAssignments = 24;
constexpr std::size_t kSampledReadings = 16;

bool fits(DType dtype, std::int64_t count, const TensorFlow& tensor) {
  return tensor.dtype == dtype && tensor.initial.size() == count;
}
bool fits(const Source& source, const TensorFlow& tensor) { return fits(source.dtype, source.count, tensor); }

bool are_alike(const Tensor& one, const Tensor& other) {
  if (one.dtype != other.dtype || one.count() != other.count()) return false;
  constexpr std::int64_t kSamples = 32;
  std::vector<double> ones, others;
  for (std::int64_t i = 0; i < one.count(); i += std::max<std::int64_t>(one.count() / kSamples, 1) | 1) {
    ones.push_back(one.at(i));
    others.push_back(other.at(i));
  }
  const Likeness found = likeness(ones, others, one.dtype);
  return found.share == 1 && found.error < 0.5;
}

/// Compiled functions number one tensor differently, and share its address. Two tensors of one task never do.
std::vector<std::vector<std::size_t>> raw_tensors(const Readings& readings, std::span<const std::size_t> chosen) {
  std::map<std::pair<std::int64_t, std::uint64_t>, std::int64_t> magic_in_run;
  bool addresses_tell = true;
  for (const std::size_t i : chosen) {
    const dumps::Entry& entry = *readings[i].entry;
    const std::int64_t magic = entry.raw_magic.value_or(0);
    addresses_tell = addresses_tell && entry.address.value_or(0) != 0 &&
                     (!readings[i].is_input() ||
                      magic_in_run.try_emplace({entry.order, *entry.address}, magic).first->second == magic);
  }
  std::map<std::tuple<std::uint64_t, std::int64_t, DType, std::int64_t>, std::size_t> known;
  std::vector<std::vector<std::size_t>> tensors;
  for (const std::size_t i : chosen) {
    const Reading& reading = readings[i];
    const auto [place, is_new] = known.try_emplace(
        {addresses_tell ? *reading.entry->address : 0, addresses_tell ? 0 : reading.entry->raw_magic.value_or(0),
         reading.values.dtype, reading.raw_count},
        tensors.size());
    if (is_new) tensors.emplace_back();
    tensors[place->second].push_back(i);
  }
  return tensors;
}

Source source_of(const Readings& readings, const std::vector<std::size_t>& boxes) {
  Source source{readings[boxes.front()].values.dtype, readings[boxes.front()].raw_count};
  std::vector<bool> is_written(source.count);
  const auto meets_write = [&](const Reading& reading) {
    bool meets = false;
    for (const Range run : reading.positions) {
      const auto first = is_written.begin() + run.begin, end = is_written.begin() + run.end;
      meets = meets || std::find(first, end, true) != end;
      if (!reading.is_input()) std::fill(first, end, true);
    }
    return meets;
  };
  for (const std::size_t i : boxes) {
    const bool meets = meets_write(readings[i]);
    if (readings[i].is_input() && !meets) source.given.push_back(i);
    source.is_read_again |= readings[i].is_input() && meets;
  }
  is_written.assign(source.count, false);
  for (auto i = boxes.rbegin(); i != boxes.rend(); ++i) {
    if (!readings[*i].is_input() && !meets_write(readings[*i])) source.results.push_back(*i);
  }
  return source;
}

/// An args dump tells no tensor from another but by its content.
std::vector<Source> sources_by_content(const Readings& readings, std::span<const std::size_t> chosen) {
  std::vector<Source> sources;
  std::vector<std::size_t> seen;
  for (const std::size_t i : chosen) {
    const Reading& reading = readings[i];
    if (std::ranges::any_of(seen, [&](std::size_t other) { return are_alike(readings[other].values, reading.values); }))
      continue;
    seen.push_back(i);
    if (reading.is_input()) sources.push_back({reading.values.dtype, reading.raw_count, {i}});
  }
  return sources;
}

Feed patches_of(const Source& source, std::size_t region, const Readings& readings, std::size_t most) {
  Feed feed;
  for (const std::size_t i : std::span(source.given).first(std::min(most, source.given.size())))
    feed.push_back({region, readings[i].positions, readings[i].values});
  return feed;
}

void assign_rest(const std::vector<Source>& sources, const Rerun& rerun, std::span<const std::size_t> regions,
                 Assignment& so_far, std::vector<Assignment>& all) {
  if (all.size() >= kMostAssignments) return;
  if (regions.empty()) return all.push_back(so_far);
  const TensorFlow& tensor = rerun.tensor(regions.front());
  std::ptrdiff_t fitting = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (so_far[i] || sources[i].given.empty() || !fits(sources[i], tensor)) continue;
    ++fitting;
    so_far[i] = regions.front();
    assign_rest(sources, rerun, regions.subspan(1), so_far, all);
    so_far[i].reset();
  }
  const auto is_rival = [&](std::size_t other) {
    return fits(tensor.dtype, tensor.initial.size(), rerun.tensor(other));
  };
  if (fitting < std::ranges::count_if(regions, is_rival)) assign_rest(sources, rerun, regions.subspan(1), so_far, all);
}

void place(Reading& reading, const flow::Ids& whole, const TensorFlow& tensor) {
  reading.ids = pick(whole, reading.positions);
  reading.is_certain = true;
  reading.name = tensor.label->name;
}

Likeness likeness_of(const std::vector<std::size_t>& boxes, const Readings& readings, const flow::Ids& whole,
                     const flow::Tape& tape) {
  Likeness mean;
  double count = 0;
  for (std::size_t i = 0; i < boxes.size(); i += std::max<std::size_t>(boxes.size() / kSampledReadings, 1), ++count) {
    const Reading& reading = readings[boxes[i]];
    const Likeness one = likeness(tape, pick(whole, reading.positions), reading.values);
    mean = {mean.share + one.share, mean.error + one.error, mean.cosine + one.cosine};
  }
  return {mean.share / count, mean.error / count, mean.cosine / count};
}

void place_results(const Assignment& assignment, const std::vector<Source>& sources, Scope scope, const Rerun& rerun,
                   Readings& readings) {
  struct Pairing {
    double score;
    std::size_t region, source;
    const std::vector<std::size_t>* boxes;
  };
  std::vector<Pairing> pairings;
  for (std::size_t region = 0; region < rerun.record.tensors.size(); ++region) {
    const flow::Ids results = rerun.writes(region) ? rerun.results(region) : flow::Ids();
    for (std::size_t i = 0; rerun.writes(region) && i < sources.size(); ++i) {
      const Source& source = sources[i];
      // PyPTO's operator dumps list every argument as an input, and do not say whether the kernel had run by then.
      const bool may_be_late =
          scope == Scope::launch && source.results.empty() && !assignment[i] && !rerun.reads(region);
      const std::vector<std::size_t>& boxes = may_be_late ? source.given : source.results;
      if (boxes.empty() || !fits(source, rerun.tensor(region))) continue;
      const Likeness found = likeness_of(boxes, readings, results, rerun.tape);
      if (found.is_alike() || !(may_be_late || source.is_read_again))
        pairings.push_back({found.score(), region, i, &boxes});
    }
  }
  std::ranges::stable_sort(pairings, std::greater(), &Pairing::score);
  std::set<std::size_t> taken_regions, taken_sources;
  for (const Pairing& pairing : pairings) {
    if (taken_regions.contains(pairing.region) || !taken_sources.insert(pairing.source).second) continue;
    taken_regions.insert(pairing.region);
    const flow::Ids results = rerun.results(pairing.region);
    for (const std::size_t i : *pairing.boxes) place(readings[i], results, rerun.tensor(pairing.region));
  }
}

}  // namespace

std::vector<Source> sources_of(const Readings& readings, Scope scope, const Rerun& rerun) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; scope != Scope::probes && i < readings.size(); ++i) {
    const auto is_like = [&](const TensorFlow& each) {
      return fits(readings[i].values.dtype, readings[i].raw_count, each);
    };
    if (std::ranges::any_of(rerun.record.flow.tensors, is_like)) chosen.push_back(i);
  }
  if (scope == Scope::tasks) return sources_by_content(readings, chosen);
  std::vector<Source> sources;
  if (scope == Scope::launch) {
    for (const std::size_t i : chosen) sources.push_back(source_of(readings, {i}));
  } else {
    for (const auto& boxes : raw_tensors(readings, chosen)) sources.push_back(source_of(readings, boxes));
  }
  return sources;
}

std::vector<Assignment> assignments_of(const std::vector<Source>& sources, const Readings& readings,
                                       const Rerun& rerun) {
  Assignment equal(sources.size());
  std::vector<std::size_t> open;
  for (std::size_t region = 0; region < rerun.record.tensors.size(); ++region) {
    if (!rerun.reads(region)) continue;
    open.push_back(region);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (equal[i] || sources[i].given.empty() || !fits(sources[i], rerun.tensor(region)) ||
          change_in(patches_of(sources[i], region, readings, kSampledReadings), rerun).is_wholesale)
        continue;
      equal[i] = region;
      open.pop_back();
      break;
    }
  }
  std::vector<Assignment> all;
  assign_rest(sources, rerun, open, equal, all);
  // What looks like an input may be a workspace whose writer left no dump.
  if (std::ranges::any_of(equal, &std::optional<std::size_t>::has_value) && all.front() != equal) all.push_back(equal);
  return all;
}

Feed inputs_under(const Assignment& assignment, const std::vector<Source>& sources, const Readings& readings) {
  Feed feed;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!assignment[i]) continue;
    // Where two tasks read different values, the first has the last word.
    const Feed patches = patches_of(sources[i], *assignment[i], readings, sources[i].given.size());
    feed.insert(feed.end(), patches.rbegin(), patches.rend());
  }
  return feed;
}

Change change_in(const Feed& inputs, const Rerun& rerun) {
  struct Tally {
    std::int64_t telling = 0, differing = 0;
  };
  std::map<std::size_t, Tally> tallies;
  for (const Patch& patch : inputs) {
    const std::vector<double> held = rerun.tape.values(pick(rerun.tensor(patch.region).initial, patch.elements));
    std::vector<double> dumped(held.size());
    patch.values.read(0, std::ssize(held), DType::f64, dumped.data());
    Tally& tally = tallies[patch.region];
    for (std::size_t i = 0; i < held.size(); ++i) {
      tally.telling += held[i] != 0 || dumped[i] != 0 ? 1 : 0;
      tally.differing +=
          cause::precision::distance(held[i], dumped[i]) > slack(patch.values.dtype, held[i], patch.text_error) ? 1 : 0;
    }
  }
  Change change;
  for (const auto& [region, tally] : tallies) {
    if (tally.differing == 0) continue;
    change.elements += tally.differing;
    change.is_wholesale |= 2 * tally.differing > tally.telling;
    change.names += fmt::format("{}`{}`", change.names.empty() ? "" : ", ", rerun.tensor(region).label->name);
  }
  return change;
}

void place_arguments(const Assignment& assignment, const std::vector<Source>& sources, Scope scope, const Rerun& rerun,
                     Readings& readings) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!assignment[i]) continue;
    const TensorFlow& tensor = rerun.tensor(*assignment[i]);
    // A task of `pl` is dumped with its whole tensor, of which others may have written parts by then.
    if (scope == Scope::tasks && rerun.writes(*assignment[i])) continue;
    for (const std::size_t box : sources[i].given) place(readings[box], tensor.initial, tensor);
  }
  place_results(assignment, sources, scope, rerun, readings);
}

}  // namespace tileprobe::onboard
