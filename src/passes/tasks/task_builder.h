#pragma once

#include <array>

#include "passes/tasks/overflow.h"
#include "passes/tasks/units.h"
#include "passes/value_map.h"

namespace tileprobe::passes::tasks {

/// Fills one task at a time, and counts what each of its nodes needs of each space. A tile that another task takes
/// costs nothing for that, since it is stored as soon as it is made.
class TaskBuilder {
 public:
  TaskBuilder(const Units& units, ir::Graph& graph, const GmTensors& gm, const Chip& chip)
      : units_(units), graph_(graph), gm_(gm), chip_(chip) {}

  [[nodiscard]] std::size_t size() const { return steps_.size(); }

  /// Appends a member of a unit, after the cheap nodes that it needs. If it does not fit, nothing changes. `dying` are
  /// the tiles that no later node of the task can want.
  std::optional<Overflow> add(const ir::Node& node, std::span<const ir::Value> dying);

  /// Gives the `task` node, and starts another.
  ir::Node finish();

 private:
  using Bytes = std::array<std::int64_t, static_cast<std::size_t>(ir::Space::bias) + 1>;
  static constexpr std::size_t kElsewhere = SIZE_MAX;

  struct Tile {
    ir::Value original = 0;
    ir::Type type;
    std::size_t last_step = 0;
    bool is_copy = false;  ///< It can be had again.
    bool is_overwritten = false;
  };
  struct Step {
    const ir::Node* node = nullptr;
    bool is_fetch = false;  ///< It loads a tile of another task for `node`.
    std::vector<std::size_t> operands;
    std::size_t first_result = 0;
    Bytes bytes{};
  };
  /// One try to add a node. A frugal one keeps no earlier copy alive for its sake, and computes in place.
  struct Attempt {
    bool is_frugal = false;
    std::size_t first_step = 0, first_tile = 0;
    std::vector<std::pair<std::size_t, std::size_t>> prolonged;  ///< Tiles, and the last steps that they had.
  };

  [[nodiscard]] std::optional<std::size_t> find(ir::Value value) const;
  std::size_t tile_for(ir::Value value, const ir::Node& user);
  void add_step(const ir::Node& node, bool is_cheap, std::span<const ir::Value> dying);
  void add_tile(ir::Value original, ir::Type type, bool is_copy, bool takes_room);
  bool takes_a_place(const ir::Node& node, std::size_t first_own_tile, std::span<const ir::Value> dying);
  void set_last_step(std::size_t tile, std::size_t step);
  [[nodiscard]] std::optional<Overflow> find_overflow(const ir::Node& node) const;
  void take_back();

  const Units& units_;
  ir::Graph& graph_;
  const GmTensors& gm_;
  const Chip& chip_;
  std::vector<Step> steps_;
  std::vector<Tile> tiles_;
  std::unordered_map<ir::Value, std::size_t> latest_tile_;
  Attempt attempt_;
  ValueSet defined_;  ///< A cheap node keeps its value's number the first time.
};

}  // namespace tileprobe::passes::tasks
