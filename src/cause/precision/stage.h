#pragma once

#include "cause/failure.h"
#include "flow/cone.h"

namespace tileprobe::cause::precision {

using Numbers = std::vector<double>;
using Positions = std::vector<std::int64_t>;

/// What an event is to one comparison.
enum class Part : std::uint8_t {
  input,      ///< Behind both sides or neither, so it stays as recorded.
  feed,       ///< The test makes a kernel's argument, in a way that the reference does not share.
  kernel,     ///< Tensors that pass from launch to launch count too.
  output,     ///< The last launch's tensor, whose type the kernel cannot choose.
  post,       ///< The test works on an output.
  reference,  ///< Behind the golden alone.
};

struct Step {
  Part part = Part::input;
  Site line = kNoSite;              ///< One site stands for all on its line of source.
  DType from = DType::f32;          ///< The type of the first operand.
  bool follows_arithmetic = false;  ///< Whether that is the result of an op, with at most moves in between.

  bool operator==(const Step&) const = default;
};

using Change = std::function<void(const Step&, flow::Recipe&)>;

struct Values {
  Numbers actual;
  Numbers golden;
};

/// A tape with the two sides of a comparison marked out on it.
class Stage {
 public:
  /// The whole comparison. The failure keeps it, and so do its copies.
  static const Stage& of(const Failure& failure);
  /// Some positions of the comparison, on an excerpt that holds them.
  Stage(const Stage& whole, const flow::Excerpt& excerpt, const Positions& positions);

  const flow::Tape& tape;
  flow::Ids actual;
  flow::Ids golden;
  Tolerance tolerance;
  bool is_tolerance_guessed;
  Values recorded;

  [[nodiscard]] const Step& step(const flow::Event& event) const { return steps_[event.index]; }
  /// The events, in order, less most of those that only repeat the step and the recipe of an earlier one.
  [[nodiscard]] const std::vector<const flow::Event*>& examples() const;
  [[nodiscard]] Values evaluate(const Change& change) const;

  /// The first event of a part for which the predicate holds, or null.
  [[nodiscard]] const flow::Event* find(Part part, const std::function<bool(const flow::Event&)>& holds) const;

  /// How far the test lets an element be from this golden value.
  [[nodiscard]] double slack(double expected) const;
  [[nodiscard]] bool matches(double value, double expected) const;
  [[nodiscard]] bool matches(const Values& values, std::size_t i) const {
    return matches(values.actual[i], values.golden[i]);
  }

 private:
  explicit Stage(const Failure& failure);

  std::vector<Step> steps_;
  mutable std::vector<const flow::Event*> examples_;
};

/// 0 for two NaNs or equal infinities, and infinite between any other pair that is not finite.
double distance(double one, double other);

/// The largest relative error of one rounding; 0 for integers.
double unit_roundoff(DType dtype);

/// Whether an event computes, rather than brings or moves values.
bool computes(const flow::Recipe& recipe);
/// Whether it can give a float that it had to round.
bool rounds(const Step& step, const flow::Recipe& recipe);
bool rounds_to_whole(const Step& step, const flow::Recipe& recipe);
/// Whether the smallest change of an operand can make the result jump.
bool decides(const Step& step, const flow::Recipe& recipe);
/// A sum of a line, its running sums, or a dot.
bool sums(const flow::Recipe& recipe);

}  // namespace tileprobe::cause::precision
