#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "flow/tape.h"
#include "machine/values.h"

namespace tileprobe {

class Core;

/// What a machine needs to put its launch on a tape. Its events name the machine's sites, not the tape's.
struct Taping {
  flow::Tape& tape;
  std::int32_t launch = 0;
  std::vector<std::shared_ptr<const flow::Label>> labels;  ///< By region.
  std::vector<double> exact_arguments;                     ///< The kernel's float arguments, before they were rounded.
  /// A literal is one event, however often it is used: by the operand that it is, and its bits.
  std::map<std::pair<std::uint32_t, std::uint64_t>, flow::Id> constants;
};

/// Puts one execution of one site on the tape. Ids travel with the bytes of Values, whatever type these are copied
/// as; only where they are used does it matter whether they were written as that type.
class Recorder {
 public:
  /// Null unless the launch is being recorded.
  static std::unique_ptr<Recorder> at(Core& core, Site site);

  Recorder(Core& core, Site site);

  /// After a `gather` or a `scatter`, the same for the ids. In GM each is an event. In UB a store is one, if it is all
  /// that the instruction does.
  static void fetch(const Memory& memory, const Ranges& footprint, Values& values);
  void load(const Region& region, const Ranges& footprint, Values& values);
  void store(Region& region, const Ranges& footprint, const Values& values);
  void store(const Ranges& footprint, const Values& values);

  /// An event that works element by element, and gives `result` its ids.
  void computed(flow::Recipe recipe, std::span<const Values> operands, Values& result);
  void compared(Relation relation, const Values& left, const Values& right, std::int64_t count, Values& bits);
  void selected(flow::Ids conditions, const Values& left, const Values& right, Values& result);
  /// Each of `offsets` chose an equal share of the values.
  void gathered(const Values& offsets, Values& values);

  /// The ids of values as what they are now taken for. A scalar counts `count` times, and is a constant if it has none.
  flow::Ids ids_of(const Values& values, std::int64_t count);
  flow::Ids ids_of(const Values& values) { return ids_of(values, values.count()); }
  flow::Ids ids_of_bits(const Values& bytes);
  /// The first element as it was written, if it has this width.
  [[nodiscard]] static flow::Id first_id(const Values& values, int width);

  /// Any other event, at this place.
  flow::Ids add(flow::Event event, const Tensor& values);
  flow::Ids add_source(const Values& values, flow::Role role);

  /// The number that a constant was probably rounded from.
  [[nodiscard]] double unrounded(double value, DType dtype) const;

  Taping& taping;
  flow::Tape& tape;
  const flow::Place place;

 private:
  /// How bytes are cut into elements. A compare's results are single bits.
  struct Form {
    DType dtype;
    int width = bits(dtype);

    bool operator==(const Form&) const = default;
  };
  static constexpr Form kBits{DType::boolean, 1};

  static Tensor elements_of(const Values& values, Form form);
  [[nodiscard]] Form written_form(const Values& values) const;
  flow::Ids identified(const Values& values, Form form);
  flow::Ids ids_as(const Values& values, Form form, std::int64_t count);
  void add_result(flow::Event event, Form form, Values& result);
  flow::IdMap moved(const Values& values, flow::Role role, const Region* region, const Values* offsets = nullptr);

  Core& core_;
  bool has_results_ = false;  // Since the last store.
};

}  // namespace tileprobe
