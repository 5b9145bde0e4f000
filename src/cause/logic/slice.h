#pragma once

#include "cause/logic/edit.h"
#include "cause/logic/node_index.h"

namespace tileprobe::cause::logic {

using UseIndex = std::int32_t;

/// One computed number, or one that is given.
struct Node {
  const Event* event = nullptr;
  Id id = kUnknown;
  StepId step = kNoStep;
  UseIndex first_use = 0;  ///< Its operands' lines, end to end.
  std::int32_t use_count = 0;
  std::uint64_t steps_behind = 0;  ///< A bit for each, modulo 64.
  double value = 0;                ///< In fp64.

  [[nodiscard]] bool is_leaf() const { return use_count == 0; }
  [[nodiscard]] bool is_data() const { return is_leaf() && !is_number(*event); }
};

/// One operand of a node, or the compared element itself.
struct Use {
  NodeIndex node = kNoNode;
  NodeIndex user = kNoNode;
  Id via = kUnknown;       ///< What the user took, which moves and casts may have handed on.
  Id load = kUnknown;      ///< The one of those that read it from a tensor.
  Id argument = kUnknown;  ///< And its place in the tensor.
};

/// Another value for one use.
struct Swap {
  UseIndex use = 0;
  double value = 0;
  Id origin = kUnknown;        ///< Where on the tape it is, if anywhere.
  NodeIndex wanted = kNoNode;  ///< Where in the reference's slice.
};

/// How one element came about, as a graph of single numbers in fp64 without its moves and roundings. Unlike a tape it
/// can be rewired, and it computes again only what a change reaches.
class Slice {
 public:
  static constexpr UseIndex kRoot = 0;
  static constexpr std::size_t kMaxUses = 3'000'000;

  enum class Inputs : std::uint8_t { recorded, shaken };

  Slice(const Program& program, Id element, Inputs inputs = Inputs::recorded);

  std::vector<Node> nodes;
  std::vector<Use> uses;
  std::vector<NodeIndex> computed;  ///< The nodes that the element needs, other than leaves, in the tape's order.
  std::int64_t work = 0;            ///< Operands evaluated so far.

  /// False if it is too large, or rests on something that the tape lacks.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] const Node& used(UseIndex use) const { return nodes[uses[use].node]; }
  [[nodiscard]] double value() const { return used(kRoot).value; }
  /// Whether it rounds something to a whole number.
  [[nodiscard]] bool rounds() const { return rounds_; }
  /// The uses that the element needs come before this one.
  [[nodiscard]] UseIndex own_uses() const { return own_uses_; }
  [[nodiscard]] NodeIndex find(Id id) const { return index_.find(id); }
  [[nodiscard]] bool needs(Id id) const { return find(id) != kNoNode && find(id) < own_nodes_; }
  /// A use by which a step takes a number for an operand, or -1.
  [[nodiscard]] UseIndex number_taken_by(StepId step, int slot) const;
  [[nodiscard]] int slot_of(UseIndex use) const;
  /// From the user back to the node that is used.
  [[nodiscard]] std::vector<Hop> hops_of(UseIndex use) const;
  /// For each node, the use by which `top` first reaches it, or -1. With `only_live`, it leaves out what a selection or
  /// a factor of zero discards.
  [[nodiscard]] std::vector<UseIndex> reached_from(UseIndex top, bool only_live = false) const;
  /// The sorted ids of the data that a node is made from.
  [[nodiscard]] std::vector<Id> data_behind(NodeIndex node, bool only_live = false) const;

  /// Takes in any other element of the tape, with what it needs. Gives no node if that fails. A later trial may drop
  /// it.
  NodeIndex add(Id id);

  /// The element's value under changes.
  double try_out(std::span<const Edit> edits, std::span<const Swap> swaps = {}, bool is_smooth = false);
  /// A node's value in the last trial.
  double tried(NodeIndex node, int depth = 0);
  /// Makes changes part of the slice.
  void adopt(std::span<const Edit> edits, std::span<const Swap> swaps);

 private:
  /// And the element that it comes from.
  [[nodiscard]] std::pair<Use, Id> use_of(Id via) const;
  /// How many uses a trial may take in for its partners.
  [[nodiscard]] std::size_t room_for_partners() const;
  void cut_back(std::size_t node_count, std::size_t use_count);
  NodeIndex node_at(Id id);
  double taken(UseIndex use, int depth);
  double compute(NodeIndex index, int depth);
  double amended(const Edit& edit, const Node& node, std::int64_t position, std::int64_t count, double value,
                 int depth);
  void walk(std::vector<NodeIndex> pending, bool only_live, std::vector<UseIndex>& reached) const;

  const Program* program_;
  Inputs inputs_;
  bool is_whole_ = true;
  bool rounds_ = false;
  NodeIndex own_nodes_ = 0;
  UseIndex own_uses_ = 0;
  std::size_t lasting_nodes_ = 0, lasting_uses_ = 0;  // The own, and those that adopted changes need.
  NodesById index_;
  std::vector<Edit> adopted_;

  // The trial under way.
  struct Stamped {
    std::uint32_t trial = 0;
    double value = 0;
  };
  std::uint32_t trial_ = 0;
  std::uint64_t changed_steps_ = 0;
  bool is_smooth_ = false;
  std::vector<Edit> edits_;
  std::vector<Stamped> node_values_, use_values_;
  std::vector<double> stack_;
  std::vector<NodeIndex> fresh_;  // What `add` has taken in.
};

}  // namespace tileprobe::cause::logic
