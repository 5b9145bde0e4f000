#pragma once

// What an experiment asks of a run of the test, and what it learns. A dial is an integer expression in the user's code,
// whose values are read as the test runs, and may be replaced.

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "base/wire.h"
#include "numeric/dtype.h"

namespace tileprobe::tiling {

enum class Step : std::uint8_t {
  first,
  add,
  subtract,
  multiply,
  divide,  ///< Towards zero.
  divide_down,
  divide_up,
  remainder,
  align_down,
  align_up,
  min,
  max,
  less,
  less_or_equal,
};

/// Wraps at 64 bits, and gives `a` for a divisor that is not positive.
std::int64_t compute(Step step, std::int64_t a, std::int64_t b);

/// That of an arithmetic operator of C++ or Python.
Step step_of(std::string_view sign);

/// The latest value of a dial, or else a constant.
struct Term {
  int dial = -1;
  std::int64_t constant = 0;
};

/// Each time that `dial` is evaluated, it gives this instead. In a term, the dial itself stands for its own value.
struct Rule {
  int dial = 0;
  Step step = Step::first;
  Term a;
  Term b;
};
using Rules = std::vector<Rule>;

struct Reading {
  static constexpr std::int64_t kSamples = 12;

  std::int64_t count = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::array<std::int64_t, kSamples> samples{};  ///< The first values.
  int order = 0;                                 ///< Among the first evaluations of all dials.
  int launches_before = 0;                       ///< Its first evaluation.
  int bits = 0;                                  ///< Negative for a signed type.
  bool in_kernel = false;

  [[nodiscard]] bool is_steady() const { return count > 0 && least == most; }
};

/// What an integer type makes of a value.
std::int64_t held_in(int bits, std::int64_t value);

struct TensorPrint {
  std::int64_t bytes = 0;
  std::uint64_t contents = 0;  ///< A hash, from before the launch.
  bool is_blank = false;       ///< It held one word throughout.
  std::int64_t written = 0;
  std::int64_t stored = 0;  ///< Counts a byte each time that it is written.
  std::int64_t garbage = 0;
  std::string name;
  std::string viewed_as;

  void carry(Wire& wire) { wire(bytes, contents, is_blank, written, stored, garbage, name, viewed_as); }
};

struct LaunchPrint {
  std::int64_t blocks = 0;
  std::uint64_t key = 0;
  std::uint64_t values = 0;  ///< A hash of the arguments that are no pointers.
  std::vector<TensorPrint> tensors;
  std::uint64_t results = 0;  ///< A hash of what it wrote.
  std::int64_t writing_cores = 0;
  std::int64_t wrong_samples = 0;
  bool is_faulty = false;

  void carry(Wire& wire) { wire(blocks, key, values, tensors, results, writing_cores, wrong_samples, is_faulty); }
};

/// One element of a golden, at its place in a launch's tensor. A few tell a fork whether its results may be right.
struct Sample {
  std::int32_t launch = 0;
  std::int32_t tensor = 0;
  std::int64_t offset = 0;  ///< In bytes.
  DType dtype = DType::f32;
  double golden = 0;
  double allowed = 0;
};

/// Hashes of what a comparison was given.
struct Compared {
  std::uint64_t golden = 0;
  std::uint64_t or_golden = 0;  ///< The other side if neither is a launch's tensor, else the same.

  [[nodiscard]] bool may_share_golden(const Compared& other) const {
    return golden == other.golden || or_golden == other.or_golden || golden == other.or_golden ||
           or_golden == other.golden;
  }
};

struct Run {
  std::vector<Reading> readings;  ///< By dial. Empty for a run that was given up.
  std::vector<LaunchPrint> launches;
  std::vector<Compared> goldens;

  [[nodiscard]] bool is_faulty() const;
  [[nodiscard]] std::int64_t wrong_samples() const;
  /// How many bytes it writes that are no garbage.
  [[nodiscard]] std::int64_t yield() const;

  void carry(Wire& wire) { wire(readings, launches, goldens); }
};

struct Plan {
  int dials = 0;
  Rules rules;
  /// Each is tried in a fork of the test, which ends with launch number `launches`, or at the first fault.
  std::vector<Rules> screened;
  int launches = 0;
  std::vector<Sample> samples;
  bool is_of_host = false;  ///< Then a fork also ends if the kernels are handed nothing new, or other data.
  double seconds = 0;       ///< For all the forks.

  void carry(Wire& wire) { wire(dials, rules, screened, launches, samples, is_of_host, seconds); }
};

struct Answer {
  Run run;
  std::vector<Sample> samples;  ///< Of the comparisons that failed.
  Run control;                  ///< Of a fork with no rules.
  /// Of the first few rules: until the time was up, or a little after some gave right results. None if a fork cannot
  /// do what the test does.
  std::vector<Run> screened;

  void carry(Wire& wire) { wire(run, samples, control, screened); }
};

template <typename T>
std::string to_bytes(T value) {
  std::string bytes;
  Wire([&](void* data, std::size_t count) { bytes.append(static_cast<const char*>(data), count); })(value);
  return bytes;
}

/// What is missing at the end stays empty.
template <typename T>
T from_bytes(std::string_view bytes) {
  T value;
  Wire([&](void* data, std::size_t count) {
    if (count == 0) return;
    std::memset(data, 0, count);
    bytes.remove_prefix(bytes.copy(static_cast<char*>(data), count));
  })(value);
  return value;
}

}  // namespace tileprobe::tiling
