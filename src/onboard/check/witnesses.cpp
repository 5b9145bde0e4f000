#include "onboard/check/witnesses.h"

#include <map>

#include "cause/precision/stage.h"

namespace tileprobe::onboard {
namespace {

constexpr std::size_t kFewestSiblings = 2;

bool differ(const Tensor& one, const Tensor& other) {
  std::vector<double> ones(one.count()), others(one.count());
  one.read(0, one.count(), DType::f64, ones.data());
  other.read(0, one.count(), DType::f64, others.data());
  return !std::ranges::equal(ones, others, [&](double left, double right) {
    return cause::precision::distance(left, right) <= 2 * slack(one.dtype, left, 0);
  });
}

}  // namespace

void place_conflicting_boxes(const flow::Tape& tape, Readings& readings) {
  std::map<std::pair<std::uint64_t, std::int64_t>, std::vector<Reading*>> writes;
  for (Reading& reading : readings) {
    std::vector<Reading*>& earlier = writes[{reading.entry->address.value_or(0), reading.entry->raw_magic.value_or(0)}];
    if (!reading.is_input()) {
      earlier.push_back(&reading);
      continue;
    }
    const auto last = std::find_if(earlier.rbegin(), earlier.rend(), [&](const Reading* write) {
      return !intersect(write->positions, reading.positions).empty();
    });
    if (last == earlier.rend()) continue;
    Reading& write = **last;
    if (write.positions != reading.positions || write.values.dtype != reading.values.dtype ||
        !differ(write.values, reading.values))
      continue;
    const auto score = [&](const Reading& each) {
      return each.is_placed() ? likeness(tape, each.ids, each.values).score() : 0;
    };
    if (!write.is_placed() && !reading.is_placed()) continue;
    write.ids = reading.ids = write.is_certain || score(write) >= score(reading) ? write.ids : reading.ids;
    write.is_certain = reading.is_certain = true;
  }
}

std::optional<std::size_t> odd_one_out(const Readings& readings, const std::vector<Outcome>& outcomes) {
  struct Siblings {
    std::size_t agreeing = 0;
    std::vector<std::size_t> others;
  };
  std::map<std::tuple<std::string, std::int64_t, std::optional<std::int64_t>>, Siblings> families;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].is_input()) continue;
    const dumps::Entry& entry = *readings[i].entry;
    Siblings& siblings = families[{entry.op_type, entry.index, entry.raw_magic}];
    if (readings[i].is_placed() && outcomes[i].wrong.empty()) {
      ++siblings.agreeing;
    } else {
      siblings.others.push_back(i);
    }
  }
  std::optional<std::size_t> first;
  for (const auto& [key, siblings] : families) {
    if (siblings.agreeing >= kFewestSiblings && siblings.others.size() == 1)
      first = std::min(first.value_or(readings.size()), siblings.others.front());
  }
  return first;
}

}  // namespace tileprobe::onboard
