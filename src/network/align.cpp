#include "network/align.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "base/parallel.h"
#include "compare/sampling.h"
#include "network/sketch.h"

namespace tileprobe::network {
namespace {

using Places = std::vector<std::int64_t>;
using Key = std::optional<std::uint64_t>;

constexpr std::int64_t kAlone = -1;

bool have_equal_counts(const std::vector<const Entry*>& one, const std::vector<const Entry*>& two) {
  const auto count = [](const Entry* entry) { return logical_count(*entry); };
  return std::ranges::equal(one, two, {}, count, count);
}

/// One side's operators, with what is known of those that their names did not pair.
struct Side {
  struct Look {
    std::optional<Sketch> output;
    std::vector<Sketch> inputs;  ///< The first two.
    std::int64_t count = -1;     ///< Of the first output.
    std::size_t type = 0;        ///< A place in `types`.
  };

  explicit Side(const Operators& all) : operators(all), partner(all.size(), kAlone) {}

  [[nodiscard]] Places alone(std::int64_t begin, std::int64_t end) const {
    Places places;
    for (std::int64_t i = begin; i < end; ++i) {
      if (partner[i] == kAlone) places.push_back(i);
    }
    return places;
  }
  [[nodiscard]] Places alone() const { return alone(0, std::ssize(partner)); }

  void look() {
    const Places places = alone();
    looks.resize(operators.size());
    std::unordered_map<std::string, std::size_t> numbers;
    for (const std::int64_t i : places) {
      looks[i].type = numbers.try_emplace(operators[i].type(), types.size()).first->second;
      if (looks[i].type == types.size()) types.push_back(operators[i].type());
    }
    parallel_tasks(std::ssize(places), [&](std::int64_t place) {
      const Operator& op = operators[places[place]];
      Look& look = looks[places[place]];
      for (std::size_t i = 0; i < std::min<std::size_t>(op.inputs.size(), 2); ++i)
        look.inputs.emplace_back(*op.inputs[i]);
      if (op.outputs.empty()) return;
      look.output.emplace(*op.outputs[0]);
      look.count = logical_count(*op.outputs[0]);
    });
  }

  /// Equal for operators that read the same values and give as many, and with `with_output`, the same ones.
  [[nodiscard]] Key content_key(std::int64_t i, bool with_output) const {
    const Look& look = looks[i];
    if (!look.output || (look.inputs.empty() && !with_output)) return std::nullopt;
    Key key = with_output ? look.output->key() : look.inputs[0].key();
    if (!key) return key;
    for (const Sketch& input : look.inputs) key = scramble(*key) ^ input.key().value_or(0);
    return scramble(*key + look.count) + (operators[i].is_module() ? 1 : 0);
  }

  const Operators& operators;
  Places partner;
  std::vector<Look> looks;
  std::vector<std::string> types;
};

class Aligner {
 public:
  Aligner(const Operators& actual, const Operators& golden) : actual_(actual), golden_(golden) {
    pair_families();
    if (actual_.alone().empty() || golden_.alone().empty()) return;
    actual_.look();
    golden_.look();
    pair_unique([](const Side& side, std::int64_t i) { return side.content_key(i, true); },
                &Aligner::have_like_outputs);
    std::int64_t actual_from = 0, golden_from = 0;
    for (const std::int64_t anchor : pairs_in_order()) {
      pair_in_order(actual_.alone(actual_from, anchor), golden_.alone(golden_from, actual_.partner[anchor]));
      actual_from = anchor, golden_from = actual_.partner[anchor];
    }
    pair_in_order(actual_.alone(actual_from, std::ssize(actual)), golden_.alone(golden_from, std::ssize(golden)));
    // What is left ran in another order, if it ran on both sides.
    pair_unique([](const Side& side, std::int64_t i) { return side.content_key(i, false); }, &Aligner::have_like_types);
    pair_unique(
        [](const Side& side, std::int64_t i) { return Key(std::hash<std::string>()(side.operators[i].first->op)); });
  }

  [[nodiscard]] const Places& partners() const { return actual_.partner; }

 private:
  void pair(std::int64_t actual, std::int64_t golden) {
    actual_.partner[actual] = golden, golden_.partner[golden] = actual;
  }

  /// A family's names differ only in digits. Those may count calls, so one extra call shifts all later names: they
  /// are trusted only where the whole family is the same on both sides.
  void pair_families() {
    std::unordered_map<std::string, std::array<Places, 2>> families;
    for (const Side* side : {&actual_, &golden_}) {
      for (std::int64_t i = 0; i < std::ssize(side->operators); ++i) {
        std::string family = side->operators[i].first->op;
        std::erase_if(family, [](char letter) { return letter >= '0' && letter <= '9'; });
        families[family][side == &actual_ ? 0 : 1].push_back(i);
      }
    }
    const auto is_same = [&](std::int64_t actual, std::int64_t golden) {
      const Operator &one = actual_.operators[actual], &two = golden_.operators[golden];
      return one.first->op == two.first->op && are_alike(one.type(), two.type()) &&
             have_equal_counts(one.outputs, two.outputs);
    };
    for (const auto& [family, members] : families) {
      if (!std::ranges::equal(members[0], members[1], is_same)) continue;
      for (std::size_t i = 0; i < members[0].size(); ++i) pair(members[0][i], members[1][i]);
    }
  }

  /// Pairs those with a key that just one operator on each side has.
  void pair_unique(const std::function<Key(const Side&, std::int64_t)>& key_of,
                   bool (Aligner::*fit)(std::int64_t, std::int64_t) = nullptr) {
    std::unordered_map<std::uint64_t, std::array<Places, 2>> holders;
    for (const Side* side : {&actual_, &golden_}) {
      for (const std::int64_t i : side->alone()) {
        if (const Key key = key_of(*side, i)) holders[*key][side == &actual_ ? 0 : 1].push_back(i);
      }
    }
    for (const auto& [key, held] : holders) {
      if (held[0].size() != 1 || held[1].size() != 1) continue;
      if (fit == nullptr || (this->*fit)(held[0][0], held[1][0])) pair(held[0][0], held[1][0]);
    }
  }

  /// The most pairs that are in the same order on both sides.
  [[nodiscard]] Places pairs_in_order() const {
    const Places& partner = actual_.partner;
    Places ends, before(partner.size(), kAlone);
    for (std::int64_t i = 0; i < std::ssize(partner); ++i) {
      if (partner[i] == kAlone) continue;
      const auto longer =
          std::ranges::lower_bound(ends, partner[i], {}, [&](std::int64_t end) { return partner[end]; });
      if (longer != ends.begin()) before[i] = longer[-1];
      (longer == ends.end() ? ends.emplace_back() : *longer) = i;
    }
    for (std::size_t length = ends.size(); length > 1; --length) ends[length - 2] = before[ends[length - 1]];
    return ends;
  }

  /// Any two rising functions of one input have the same key.
  bool have_like_outputs(std::int64_t actual, std::int64_t golden) {
    const auto &one = actual_.looks[actual].output, &two = golden_.looks[golden].output;
    return one && two && one->likeness(*two) > 0.5;
  }

  bool have_like_types(std::int64_t actual, std::int64_t golden) {
    const std::size_t one = actual_.looks[actual].type, two = golden_.looks[golden].type;
    const auto [found, is_new] = alike_.try_emplace(one * golden_.types.size() + two);
    if (is_new) found->second = are_alike(actual_.types[one], golden_.types[two]);
    return found->second;
  }

  /// 0 if the two cannot be partners. Like outputs count most, so that a fused operator pairs with the last of those
  /// that it stands for.
  double fitness(std::int64_t actual, std::int64_t golden) {
    const Side::Look &one = actual_.looks[actual], &two = golden_.looks[golden];
    if (!one.output || !two.output || one.count != two.count) return 0;
    const Operator &left = actual_.operators[actual], &right = golden_.operators[golden];
    if (left.first->call && right.first->call && left.call().phase != right.call().phase) return 0;
    const double outputs = one.output->likeness(*two.output);
    double inputs = 0;
    for (const Sketch& input : one.inputs) {
      double best = 0;
      for (const Sketch& other : two.inputs) best = std::max(best, input.likeness(other));
      inputs += best / static_cast<double>(one.inputs.size());
    }
    const double types = have_like_types(actual, golden) ? 1 : 0;
    const double shapes = have_equal_counts(left.inputs, right.inputs) ? 1 : 0;
    if (types + shapes == 0 && outputs < 0.5 && inputs < 0.5) return 0;
    return 6 * outputs + 2 * inputs + 2 * types + shapes + (left.is_module() == right.is_module() ? 0.5 : 0);
  }

  /// The fittest pairing that keeps the order. Of long stretches, only a band along the diagonal is searched.
  void pair_in_order(const Places& actual, const Places& golden) {
    constexpr std::int64_t kMostCells = 4 << 20, kLeastReach = 32;
    enum class Move : std::uint8_t { skip_actual, skip_golden, pair };
    const std::int64_t rows = std::ssize(actual), columns = std::ssize(golden);
    if (rows == 0 || columns == 0) return;
    const std::int64_t reach = std::max(kLeastReach, kMostCells / rows) + columns / rows;
    const auto band = [&](std::int64_t row) {
      const std::int64_t middle = row * columns / rows;
      return std::pair(std::max<std::int64_t>(middle - reach, 1), std::min(middle + reach, columns));
    };
    std::vector<std::vector<Move>> moves(rows + 1);
    std::vector<double> best(columns + 1);  // For the rows so far, and the columns up to each.
    for (std::int64_t row = 1; row <= rows; ++row) {
      const auto [first, last] = band(row);
      const std::int64_t known = band(row - 1).second;
      std::fill(best.begin() + known + 1, best.begin() + last + 1, best[known]);
      double diagonal = best[first - 1];
      for (std::int64_t column = first; column <= last; ++column) {
        const double gain = fitness(actual[row - 1], golden[column - 1]), above = best[column];
        const bool pairs = gain > 0 && diagonal + gain > std::max(above, best[column - 1]);
        moves[row].push_back(pairs ? Move::pair : above >= best[column - 1] ? Move::skip_actual : Move::skip_golden);
        best[column] = pairs ? diagonal + gain : std::max(above, best[column - 1]);
        diagonal = above;
      }
    }
    for (std::int64_t row = rows, column = columns; row > 0 && column > 0;) {
      const auto [first, last] = band(row);
      const Move move = column > last    ? Move::skip_golden
                        : column < first ? Move::skip_actual
                                         : moves[row][column - first];
      if (move == Move::pair) pair(actual[row - 1], golden[column - 1]);
      if (move != Move::skip_golden) --row;
      if (move != Move::skip_actual) --column;
    }
  }

  Side actual_;
  Side golden_;
  std::unordered_map<std::size_t, bool> alike_;
};

}  // namespace

std::vector<const Operator*> align(const Operators& actual, const Operators& golden) {
  const Aligner aligner(actual, golden);
  std::vector<const Operator*> partners;
  for (const std::int64_t place : aligner.partners()) partners.push_back(place == kAlone ? nullptr : &golden[place]);
  return partners;
}

std::vector<const Entry*> pair_tensors(const std::vector<const Entry*>& actual, const std::vector<const Entry*>& golden,
                                       bool is_same_type) {
  constexpr std::size_t kMostByContent = 64;
  if (have_equal_counts(actual, golden) && (is_same_type || actual.size() == 1 || actual.size() > kMostByContent))
    return golden;
  const auto sketches = [&](const std::vector<const Entry*>& entries) {
    std::vector<Sketch> made;
    for (std::size_t i = 0; i < std::min(entries.size(), kMostByContent); ++i) made.emplace_back(*entries[i]);
    return made;
  };
  const std::vector<Sketch> ones = sketches(actual), twos = sketches(golden);
  std::multimap<double, std::pair<std::size_t, std::size_t>, std::greater<>> candidates;
  for (std::size_t i = 0; i < ones.size(); ++i) {
    for (std::size_t j = 0; j < twos.size(); ++j) {
      if (logical_count(*actual[i]) != logical_count(*golden[j])) continue;
      const double place = actual[i]->slot() == golden[j]->slot() ? 0.1 : 0;
      candidates.emplace(ones[i].likeness(twos[j]) + place, std::pair(i, j));
    }
  }
  std::vector<const Entry*> partners(actual.size());
  for (const auto& [fit, places] : candidates) {
    const Entry* partner = golden[places.second];
    if (partners[places.first] == nullptr && std::ranges::count(partners, partner) == 0)
      partners[places.first] = partner;
  }
  return partners;
}

}  // namespace tileprobe::network
