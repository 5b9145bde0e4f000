#pragma once

#include <map>
#include <vector>

#include "base/interval_map.h"
#include "ir/run/interpreter.h"

namespace tileprobe {

/// The row-major indices of a box.
Ranges runs_of(const Shape& shape, const Box& box);

/// Holds a graph to what its `parallel` hints promise. The interpreter runs iterations in order, so the numbers come
/// out right; a race is found by which iteration touched each element last.
class IterationRaces : public ir::Observer {
 public:
  explicit IterationRaces(const ir::Graph& graph) : graph_(graph) {}

  /// Whether the graph makes any such promise.
  static bool applies_to(const ir::Graph& graph);

  void executed(ir::Step& step) override;
  void iterating(const ir::Node& loop, std::int64_t index) override;
  void left(const ir::Node& loop) override;
  void accessed(const ir::Access& access, Trace& trace) override;

 private:
  using Time = std::int64_t;

  struct Touch {
    const ir::Node* node = nullptr;
    Time time = 0;

    bool operator==(const Touch&) const = default;
  };
  struct Past {
    Touch write;
    Touch read;  ///< Since that write.

    bool operator==(const Past&) const = default;
  };
  struct ParallelLoop {
    const ir::Node* node;
    Time began;
    Time iteration_began;
    std::int64_t index;
  };

  /// The open parallel loop in an earlier iteration of which this happened, or null.
  [[nodiscard]] const ParallelLoop* unordered_with(const Touch& touch) const;
  void check(const ir::Access& access, const Past& past, std::int64_t element, Trace& trace) const;
  void report(const ir::Access& access, const ir::Node& earlier, const ParallelLoop* loop, std::int64_t element,
              Trace& trace) const;

  const ir::Graph& graph_;
  std::vector<ParallelLoop> loops_;
  std::map<ir::Value, IntervalMap<Past>> pasts_;
  Time now_ = 1;
  Time submitted_ = 1;  ///< All before it has ended.
};

}  // namespace tileprobe
