#include "diagnose/retrial/parameters.h"

#include <fmt/core.h>

#include <set>

#include "device/adjustable.h"
#include "device/device.h"

namespace tileprobe::retrial {
namespace parameters {
namespace {

using How = Adjustment::How;
using Role = ParameterUse::Role;

/// One parameter at all the sites whose call stacks begin with the same lines.
struct Suspect {
  const LaunchRecord* record;
  ParameterUse use;
  std::vector<Location> lines;
  int sites = 1;

  [[nodiscard]] bool is_constant() const { return use.least == use.most; }
};

struct Guess {
  const Suspect* suspect;
  How how;
  std::int64_t operand;
  int cost;
};

const Adjustable* adjustable(const LaunchRecord& record) {
  return dynamic_cast<const Adjustable*>(record.launch.executable.get());
}

void merge(std::vector<Suspect>& suspects, Suspect one) {
  const auto same = std::ranges::find_if(
      suspects, [&](const Suspect& other) { return other.use.name == one.use.name && other.lines == one.lines; });
  if (same == suspects.end()) return suspects.push_back(std::move(one));
  same->use.least = std::min(same->use.least, one.use.least);
  same->use.most = std::max(same->use.most, one.use.most);
  if (same->use.usual.empty()) same->use.usual = one.use.usual;
  ++same->sites;
}

/// A helper that serves both factors may be wrong for both, or be handed a wrong value for one.
std::vector<Suspect> suspects_in(const LaunchRecord& record) {
  std::vector<Suspect> suspects, by_caller;
  for (const ParameterUse& use : adjustable(record)->parameters()) {
    const std::vector<Location>& lines = record.trace.sites.lines(use.site);
    if (lines.empty()) continue;
    merge(suspects, {&record, use, {lines.front()}});
    if (lines.size() > 1) merge(by_caller, {&record, use, {lines[0], lines[1]}});
  }
  std::erase_if(by_caller, [&](const Suspect& part) {
    return std::ranges::any_of(suspects, [&](const Suspect& whole) {
      return whole.use.name == part.use.name && whole.lines[0] == part.lines[0] && whole.sites == part.sites;
    });
  });
  suspects.insert(suspects.end(), by_caller.begin(), by_caller.end());
  return suspects;
}

/// The sizes that the kernel deals in, also counted in fractals: one is easily written for another.
std::set<std::int64_t> sizes_among(const std::vector<Suspect>& suspects) {
  std::set<std::int64_t> sizes;
  for (const Suspect& suspect : suspects) {
    if (suspect.use.role == Role::length || suspect.use.role == Role::stride)
      sizes.insert({suspect.use.most, divide_up(suspect.use.most, kFractalRows)});
  }
  return sizes;
}

void add_guesses(std::vector<Guess>& guesses, const Suspect& suspect, const std::set<std::int64_t>& sizes, int cost) {
  const ParameterUse& use = suspect.use;
  std::set<std::int64_t> tried{use.most};
  const auto guess = [&](int more, How how, std::int64_t operand, std::int64_t result) {
    if (result < (use.role == Role::length ? 1 : 0) || (suspect.is_constant() && !tried.insert(result).second)) return;
    guesses.push_back(suspect.is_constant() ? Guess{&suspect, How::to, result, cost + more}
                                            : Guess{&suspect, how, operand, cost + more});
  };
  const auto become = [&](int more, std::int64_t value) { guess(more, How::to, value, value); };
  const auto scale = [&](int more, std::int64_t factor) {
    guess(more, How::times, factor, use.most * factor);
    if (use.most % factor == 0) guess(more, How::over, factor, use.most / factor);
  };
  if (!use.usual.empty()) guesses.push_back({&suspect, How::to_usual, 0, cost});
  if (use.role == Role::option) {
    for (const int value : {0, 1}) become(0, value);
    return;
  }
  if (use.role == Role::offset && use.most == 0) return;
  scale(2, 2);
  scale(4, kFractalRows);
  if (use.role == Role::offset) return become(2, 0);
  for (const int step : {1, -1}) guess(use.most < 2 * kFractalRows ? 2 : 4, How::plus, step, use.least + step);
  if (use.role == Role::stride) become(2, use.most == 1 ? 0 : 1);
  for (const std::int64_t size : sizes) become(size <= 8 * use.most && use.most <= 8 * size ? 3 : 5, size);
}

bool is_mentioned(const Location& line, std::span<const Finding> findings) {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.location == line || std::ranges::count(finding.related, line, &Related::location) > 0;
  });
}

std::string spelled(const ParameterUse& use, std::int64_t value) {
  return use.role == Role::option ? fmt::format("{}", value != 0) : fmt::format("{}", value);
}

std::string wanted_by(const Guess& guess) {
  switch (guess.how) {
    case How::to_usual:
      return std::string(guess.suspect->use.usual);
    case How::to:
      return spelled(guess.suspect->use, guess.operand);
    case How::plus:
      return guess.operand > 0 ? "one more" : "one less";
    case How::times:
      return fmt::format("{} times as large", guess.operand);
    case How::over:
      return fmt::format("{} times smaller", guess.operand);
  }
  return {};
}

Cause cause_of(const ParameterUse& use) {
  if (use.role == Role::length) return Cause::wrong_length;
  return use.role == Role::option && !use.name.ends_with("Transpose") ? Cause::formula : Cause::wrong_offset;
}

Finding finding_of(const Guess& guess) {
  const auto& [record, use, lines, sites] = *guess.suspect;
  const std::string used = guess.suspect->is_constant()
                               ? spelled(use, use.most)
                               : fmt::format("{} to {}", spelled(use, use.least), spelled(use, use.most));
  const std::string wanted = wanted_by(guess), &call = record->trace.sites.call(use.site);
  const char* unit = use.role == Role::offset ? " bytes" : "";
  Finding finding =
      record->finding(cause_of(use), use.site,
                      {.message = fmt::format("{} is given the wrong {}", call, use.name),
                       .label = fmt::format("its {} is {}{}", use.name, used, unit),
                       .fix = fmt::format("make the {} {}{}", use.name, wanted, guess.how == How::to ? unit : "")});
  if (const std::optional<Location> assignment = adjustable(*record)->assignment_for(lines.front(), use.name)) {
    finding.related.push_back({lines.front(), fmt::format("hands it to {}", call)});
    finding.location = assignment;
    finding.label = fmt::format("sets it to {}", used);
  }
  finding.experiment = fmt::format("with the {} {}", use.name, wanted);
  finding.evidence.insert(
      finding.evidence.end(),
      {{"edit", "parameter"}, {"parameter", std::string(use.name)}, {"used", used}, {"wanted", wanted}});
  return finding;
}

}  // namespace
}  // namespace parameters

bool has_cube_calls() {
  return std::ranges::any_of(Device::instance().history(), [](const auto& record) {
    const Adjustable* kernel = parameters::adjustable(*record);
    return kernel != nullptr && !kernel->parameters().empty();
  });
}

std::optional<Finding> wrong_parameter(const cause::Failure& failure, const Rehearsal& rehearsal,
                                       std::span<const Finding> leads, bool only_leads, std::int64_t trials) {
  std::vector<parameters::Suspect> suspects;
  std::set<std::string> kernels;
  for (const LaunchRecord* record : rehearsal.launches()) {
    if (parameters::adjustable(*record) != nullptr && kernels.insert(record->launch.kernel).second)
      std::ranges::move(parameters::suspects_in(*record), std::back_inserter(suspects));
  }
  const std::set<std::int64_t> sizes = parameters::sizes_among(suspects);
  std::vector<parameters::Guess> guesses;
  for (const parameters::Suspect& suspect : suspects) {
    const bool is_lead = parameters::is_mentioned(suspect.lines.front(), leads);
    if (only_leads && !is_lead) continue;
    const int cost = (is_lead ? 0 : 1) + (suspect.lines.size() > 1 ? 1 : 0);
    parameters::add_guesses(guesses, suspect, sizes, cost);
  }
  std::ranges::stable_sort(guesses, {}, &parameters::Guess::cost);

  for (const parameters::Guess& guess : guesses) {
    if (trials-- == 0 || !failure.has_time()) break;
    const Adjustment adjustment{guess.suspect->lines, guess.suspect->use.name, guess.how, guess.operand};
    const auto run = [&](const LaunchRecord& record) {
      const Adjustable* kernel = parameters::adjustable(record);
      return kernel != nullptr ? kernel->replay_with(record, adjustment) : replay(record, {});
    };
    if (rehearsal.passes_with(run)) return parameters::finding_of(guess);
  }
  return std::nullopt;
}

}  // namespace tileprobe::retrial
