#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "diagnose/dumped/reports.h"
#include "dumps/commands/pairing.h"
#include "dumps/pypto/task_files.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

/// Whether the standard could be met by values that a log prints as these. A standard has no atol to widen.
bool may_meet(const dumps::LoadedPair& pair, const Tensor* peer, const Standard& standard) {
  const Tensor nearest = allocate(pair.actual.dtype, pair.actual.shape);
  for (std::int64_t i = 0; i < nearest.count(); ++i) {
    const double printed = pair.actual.at(i), gap = pair.golden.at(i) - printed;
    const double step = std::isfinite(gap) ? std::clamp(gap, -pair.text_error, pair.text_error) : 0;
    store(nearest.dtype, mutable_data(nearest), i, printed + step);
  }
  return standard.judge(nearest, pair.golden, peer).passed;
}

Report compare_pair(const dumps::Pairing& pairing, std::size_t number, const Tensor* peer, CompareOptions options) {
  const dumps::LoadedPair pair = pairing.load(number);
  if (peer != nullptr && peer->shape != pair.golden.shape)
    refuse("the peer of `{}` has the shape {}, not {}", pairing.name(number), to_string(peer->shape),
           to_string(pair.golden.shape));
  options.tolerance.atol = options.tolerance.resolve(pair.actual.dtype, pair.golden.dtype).atol + pair.text_error;
  Report part{.comparisons = {analyse(pair.actual, pair.golden, peer, options)}};
  if (options.standard && pair.text_error > 0 && !part.comparisons[0].passed() &&
      may_meet(pair, peer, *options.standard)) {
    return {.obstacles = {{"unsupported", fmt::format("a log's six decimals are too few to hold `{}` to the standard "
                                                      "{}: dump it in binary",
                                                      pairing.name(number), options.standard->name())}}};
  }
  part.comparisons[0].comparison.name = pairing.name(number);
  if (!pair.partial.empty()) part.obstacles.push_back({"unpaired", pair.partial});
  if (!pair.assumption.empty()) part.assumptions.push_back(pair.assumption);
  if (pair.text_error > 0 && !options.standard)
    part.assumptions.emplace_back("a log has six decimals, and atol is widened by what that loses");
  return part;
}

/// The peer pairs with the golden, unless neither is a dump: then with the actual.
class Peers {
 public:
  Peers(const std::string& actual, const std::string& golden, const std::string& peer, const RawLayout& layout)
      : by_actual_(dumps::kind_of_side(golden).empty() && dumps::kind_of_side(peer).empty()),
        own_(by_actual_ ? actual : peer, by_actual_ ? peer : golden, layout) {
    for (std::size_t i = 0; i < own_.size(); ++i) numbers_[shared_number(own_, i)] = i;
  }

  [[nodiscard]] Tensor load(const dumps::Pairing& pairing, std::size_t pair) const {
    const auto found = numbers_.find(shared_number(pairing, pair));
    if (found == numbers_.end()) refuse("`{}` has no partner in the peer", pairing.name(pair));
    const dumps::LoadedPair loaded = own_.load(found->second);
    return by_actual_ ? loaded.golden : loaded.actual;
  }

 private:
  [[nodiscard]] std::size_t shared_number(const dumps::Pairing& pairing, std::size_t pair) const {
    return by_actual_ ? pairing.actual_number(pair) : pairing.golden_number(pair);
  }

  bool by_actual_;
  dumps::Pairing own_;
  std::map<std::size_t, std::size_t> numbers_;
};

}  // namespace

std::optional<Report> check_tasks(const std::string& actual, const std::string& golden, const CompareOptions& options) {
  for (const auto& [device, verified] : {std::pair(actual, golden), std::pair(golden, actual)}) {
    if (dumps::kind_of(device) != dumps::kTaskDumpKind || dumps::kind_of(verified) != dumps::kVerifyKind) continue;
    if (options.tolerance.rtol || options.tolerance.atol || options.standard)
      refuse(
          "tasks are held against a verify folder by the tolerances of their dtypes, so leave out --rtol, --atol and "
          "--standard");
    return parse_report(device, {.verify = verified, .writes = false});
  }
  return std::nullopt;
}

std::optional<std::vector<Report>> compare_dumps(const std::string& actual, const std::string& golden,
                                                 const CompareOptions& options, const RawLayout& layout) {
  if (dumps::kind_of_side(actual).empty() && dumps::kind_of_side(golden).empty()) return std::nullopt;
  const dumps::Pairing pairing(actual, golden, layout);
  std::optional<Peers> peers;
  if (options.peer) peers.emplace(actual, golden, *options.peer, layout);
  std::vector<Report> parts(pairing.size());
  parallel_tasks(std::ssize(parts), [&](std::int64_t i) {
    try {
      const Tensor peer = peers ? peers->load(pairing, i) : Tensor();
      parts[i] = compare_pair(pairing, i, peers ? &peer : nullptr, options);
    } catch (const InputError& cause) {
      if (parts.size() == 1) throw;
      parts[i].obstacles.push_back({"unreadable", cause.what()});
    }
  });
  Report& rest = parts.emplace_back(Report{.assumptions = pairing.assumptions});
  for (const dumps::Skipped& skipped : pairing.skipped) rest.obstacles.push_back({"unreadable", skipped.sentence()});
  for (const std::string& sentence : pairing.unpaired) rest.obstacles.push_back({"unpaired", sentence});
  return parts;
}

}  // namespace tileprobe
