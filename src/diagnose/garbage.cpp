#include "diagnose/garbage.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "diagnose/garbage_blame.h"
#include "diagnose/provenance.h"
#include "numeric/cast.h"

namespace tileprobe {
namespace {

using Part = OutputMap::Part;

constexpr std::size_t kMaxEscapesTried = 8;
constexpr std::int64_t kSampledElements = 256;
constexpr const char* kGarbageChanged =
    "with other contents in the undefined memory, and nothing else changed, these elements change";

constexpr const char* kErrorsCoincide = "the wrong elements are those that it reaches, and the others match";

/// One origin's way into the bytes of an output.
struct Leak {
  Taint taint = kClean;
  Ranges bytes;
  bool through_scalar = false;
};

/// Whether a tensor lacks data through a race between cores, or through a store that could not run.
bool was_kept_from_writing(const Trace& trace, std::int32_t region) {
  const Subject subject{Subject::Kind::region, static_cast<std::uint32_t>(region)};
  return trace.faults.has(Family::cores, subject) || std::ranges::any_of(trace.faults.all(), [&](const Fault& fault) {
           return fault.subject == subject && fault.check == &check::kPrecondition;
         });
}

/// Undefined values count only where an experiment shows that the result depends on them.
std::vector<Leak> leaks_into(const Output& output, bool with_unintended, GarbageExperiments& experiments) {
  const Trace& trace = output.record->trace;
  const auto matters = [&](Taint taint) {
    const Origin& origin = trace.origins[taint];
    if (origin.region >= 0 && was_kept_from_writing(trace, origin.region)) return false;
    return origin.is_undefined() || (with_unintended && origin.is_unintended());
  };
  std::set<Taint> taints;
  for (const TaintedRange& run : output.trace().tainted) {
    if (matters(run.taint)) taints.insert(run.taint);
  }
  std::vector<Leak> leaks;
  for (const Taint taint : taints) {
    Ranges bytes = bytes_tainted(output, taint);
    if (trace.origins[taint].is_undefined()) bytes = intersect(bytes, experiments.sensitive(output));
    leaks.push_back({taint, std::move(bytes)});
  }
  std::set<Site> tried;
  for (const Escape& escape : trace.escapes) {
    if (matters(escape.taint) && tried.size() < kMaxEscapesTried && tried.insert(escape.site).second)
      leaks.push_back({escape.taint, experiments.changed(output, escape.site), true});
  }
  std::erase_if(leaks, [](const Leak& leak) { return leak.bytes.empty(); });
  // Any value forced on the read may spoil the result alike, where other garbage behind it would not.
  const auto undefined = std::ranges::find_if(trace.escapes, [&](const Escape& escape) {
    return matters(escape.taint) && trace.origins[escape.taint].is_undefined();
  });
  if (leaks.empty() && undefined != trace.escapes.end() && !experiments.sensitive(output).empty()) {
    leaks.push_back({undefined->taint, experiments.sensitive(output), true});
  }
  return leaks;
}

bool golden_keeps_old_values(const Compared& compared, const Part& part, const Ranges& elements) {
  if (!compared.map.holds_values()) return false;
  const Snapshot& before = part.tensor().before;
  const Tolerance& tolerance = compared.comparison.tolerance;
  const std::int64_t step = total_size(elements) / kSampledElements + 1;
  for (const Range run : elements) {
    for (std::int64_t i = run.begin; before && i < run.end; i += step) {
      const double old = load(compared.map.dtype(), before.get() + compared.map.offset_of(part, i));
      if (!(std::abs(old - compared.golden.at(i)) <= tolerance.atol + tolerance.rtol * std::abs(old))) return false;
    }
  }
  return before != nullptr;
}

Site store_of(const Output& output, const Root& root, const Leak& leak, std::int64_t offset) {
  const Store* store = last_store_at(output, offset);
  return store != nullptr && &root.record == output.record && !leak.through_scalar ? store->site : kNoSite;
}

Finding confirmed(Finding finding, std::string seen, std::string experiment) {
  finding.seen = std::move(seen);
  finding.experiment = std::move(experiment);
  finding.confirmed = true;
  return finding;
}

Finding report_leak(const Compared& compared, const Part& part, const Leak& leak, const Ranges& elements,
                    std::string experiment) {
  const Root root = root_of(*part.record, leak.taint);
  const std::int64_t offset = compared.map.offset_of(part, elements.front().begin);
  const bool keeps_old = golden_keeps_old_values(compared, part, elements);
  const auto stores =
      std::ranges::count_if(part.trace().stores, [&](const Store& store) { return store.covers(offset); });
  const Exit exit{store_of(part, root, leak, offset), keeps_old, !keeps_old && stores == 1 && !leak.through_scalar};
  Finding finding =
      confirmed(blame_garbage(root, exit), "it reaches " + compared.describe(elements), std::move(experiment));
  finding.evidence.emplace_back("elements", total_size(elements));
  return finding;
}

/// The experiment for defined values that may have spoiled a whole result: without them, does the comparison pass?
std::optional<Finding> try_healing(const Compared& compared, const Part& part, Taint taint) {
  const Origin& origin = part.record->trace.origins[taint];
  const bool is_scratch = origin.kind == Origin::Kind::scratch;
  const std::vector<Snapshot> results = replay(
      *part.record, is_scratch ? Intervention{.spared_scratch = origin.maker} : Intervention{.sound_reductions = true});
  if (results.empty()) return std::nullopt;
  const Ranges was_wrong = intersect(compared.wrong, part.elements);
  if (was_wrong.empty() || !compared.is_mended_by(part, results[part.region].get())) return std::nullopt;
  return confirmed(blame_garbage({*part.record, origin}, {.mixing_is_proven = true}),
                   "it reaches " + compared.describe(was_wrong),
                   fmt::format("with {}, all {} elements match",
                               is_scratch ? "the work buffer left as it was" : "those lanes left out of the reduction",
                               total_size(part.elements)));
}

std::optional<Finding> heal(const Compared& compared, const Part& part) {
  // A graph reduces only what is valid.
  if (part.record->launch.graph) return std::nullopt;
  const Origins& origins = part.record->trace.origins;
  std::set<Site> tried;
  for (Taint taint = 1; compared.map.holds_values() && taint < origins.size(); ++taint) {
    const Origin& origin = origins[taint];
    const bool is_scratch = origin.kind == Origin::Kind::scratch;
    if ((is_scratch ? origin.reader : origin.mixer) == kNoSite ||
        !tried.insert(is_scratch ? origin.maker : kNoSite).second)
      continue;
    if (auto finding = try_healing(compared, part, taint)) return finding;
  }
  return std::nullopt;
}

/// A kernel may rely on leftovers or padding on purpose. They are blamed only if the errors are where they are, and
/// sound elements elsewhere show that the rest of the kernel is right.
bool coincides(const Compared& compared, const Part& part, const Ranges& elements, const Ranges& all_tainted) {
  return coincide(intersect(compared.wrong, part.elements), elements, all_tainted) && all_tainted != part.elements;
}

}  // namespace

std::vector<Finding> garbage_in(Compared& compared, GarbageExperiments& experiments) {
  std::vector<Finding> findings;
  for (const Part& part : compared.map.parts()) {
    if (!part.record->is_replayable || part.record->trace.ending != LaunchEnd::completed) continue;
    const bool has_errors = !intersect(compared.wrong, part.elements).empty();
    const std::vector<Leak> leaks = leaks_into(part, has_errors, experiments);
    Ranges all_tainted;
    for (const Leak& leak : leaks) all_tainted = unite(all_tainted, compared.map.elements_at(part, leak.bytes));
    // If leaving garbage out of the reductions mends everything, the reduction is the line to name.
    if (auto healed = has_errors ? heal(compared, part) : std::nullopt) {
      findings.push_back(std::move(*healed));
      compared.explained = unite(compared.explained, part.elements);
      continue;
    }
    for (const Leak& leak : leaks) {
      const Origin& origin = part.record->trace.origins[leak.taint];
      const Ranges elements = compared.map.elements_at(part, leak.bytes);
      if (elements.empty()) continue;
      const bool is_plain_leftover = origin.mixer == kNoSite && origin.kind != Origin::Kind::scratch;
      if (!origin.is_undefined() && !(is_plain_leftover && coincides(compared, part, elements, all_tainted))) continue;
      // One short write makes garbage at every later step. Only memory that nothing wrote is a fault of its own.
      const bool is_separate = origin.preceding.site == kNoSite && intersect(elements, compared.explained).empty();
      if (compared.explained.empty() || is_separate)
        findings.push_back(
            report_leak(compared, part, leak, elements, origin.is_undefined() ? kGarbageChanged : kErrorsCoincide));
      // Some elements that garbage reaches come out the same with other garbage, by chance.
      const bool is_direct = origin.is_undefined() && !leak.through_scalar;
      compared.explained = unite(
          compared.explained, is_direct ? compared.map.elements_at(part, bytes_tainted(part, leak.taint)) : elements);
    }
  }
  return findings;
}

std::vector<Finding> garbage_in(const Output& output, bool test_failed, GarbageExperiments& experiments) {
  std::vector<Finding> findings;
  if (!output.record->is_replayable || output.record->trace.ending != LaunchEnd::completed) return findings;
  for (const Leak& leak : leaks_into(output, false, experiments)) {
    const Root root = root_of(*output.record, leak.taint);
    Finding finding = blame_garbage(root, {store_of(output, root, leak, leak.bytes.front().begin)});
    finding.seen = fmt::format("it reaches {} bytes of `{}`", total_size(leak.bytes), output.tensor().name);
    // Garbage in all that a kernel writes is no spare room, even if this run's happened to do no harm.
    const bool is_everywhere =
        bytes_tainted(output, leak.taint) == output.trace().written && output.trace().read.empty();
    finding.confirmed = (test_failed || is_everywhere) && (leak.through_scalar || displaces_data(root));
    if (finding.confirmed) finding.experiment = kGarbageChanged;
    findings.push_back(std::move(finding));
  }
  const Origins& origins = output.record->trace.origins;
  for (Taint taint = 1; test_failed && taint < origins.size(); ++taint) {
    if (!origins[taint].is_unintended() || origins[taint].mixer == kNoSite) continue;
    findings.push_back(blame_garbage({*output.record, origins[taint]}, {}));
    findings.back().seen = "it changes the reduction's result; whether the test minds could not be tried";
  }
  return findings;
}

}  // namespace tileprobe
