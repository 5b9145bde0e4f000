#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "machine/recorder.h"
#include "machine/scalar_habits.h"

namespace tileprobe {

/// Follows numbers through one core's scalar code. A launch that is recorded runs twice: the first run has no
/// Recorder, and only learns the machine's Habits.
class ScalarFlow {
 public:
  explicit ScalarFlow(Core& core) : core_(core) {}

  /// Scalar code gets hold of one element. Through a raw pointer, only its width is known.
  void read(Site site, Recorder* recorder, const Values& element, bool is_typed = true);
  /// One step of its arithmetic, on one or two operands of type `from`.
  void computed(Site site, const flow::Recipe& recipe, DType from, std::span<const double> operands, double result);
  void compared(Site site, DType dtype, double left, double right);
  /// It hands a number to an instruction, which this gives an id.
  void use(Site site, Recorder* recorder, Values& scalar, bool is_second = false);

 private:
  struct Number {
    double value = 0;
    Maker maker;
    flow::Id id = flow::kUnknown;
    std::int64_t earlier = -1;  ///< The last number before it of the same magnitude.
    std::int64_t step = 0;
    std::int64_t choice = -1;  ///< For the outcome of a comparison, which gets an id only when it is used.
  };
  struct Choice {
    flow::Place place;
    DType dtype;
    flow::Id left;
    flow::Id right;
  };
  /// One operand of one execution.
  struct Operand {
    Site site;
    std::uint32_t position;
    DType dtype;
    double value;

    [[nodiscard]] std::uint32_t key() const { return 2 * site + position; }
  };

  Habit& habit_of(std::uint32_t key);
  void begin_step(Site site);
  void remember(Number number);
  /// The id of the earlier number that the operand is; unknown if there is none, and in the first run.
  flow::Id link(const Operand& operand, Recorder* recorder);
  flow::Id id_of(Number& number, flow::Tape& tape);
  flow::Id unexplained(const Operand& operand, Recorder& recorder);
  flow::Id resolve(const Operand& operand, Recorder* recorder);

  Core& core_;
  std::vector<Number> numbers_;
  std::vector<Choice> choices_;
  std::unordered_map<std::uint64_t, std::int64_t> last_of_magnitude_;
  std::int64_t step_ = 0;
  std::vector<std::int64_t> last_step_of_site_;
  // What has been read since the last use.
  flow::Ids reads_;
  flow::Ids integer_reads_;
  bool are_reads_used_ = false;
};

}  // namespace tileprobe
