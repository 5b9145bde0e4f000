#include "diagnose/graph/writes.h"

#include "device/graph_launch.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxLoggedWrites = 1 << 18;

class WriteLog : public ir::Observer {
 public:
  explicit WriteLog(GraphWrites& writes) : writes_(writes) {}

  void iterating(const ir::Node& loop, std::int64_t index) override {
    const bool is_first = open_.empty() || open_.back().loop != &loop;
    if (!is_first) close();
    open_.push_back({&loop, index, is_first});
    first_writes_.push_back(writes_.all.size());
  }

  void left(const ir::Node& loop) override {
    if (open_.empty() || open_.back().loop != &loop) return;
    for (GraphWrite& write : std::span(writes_.all).subspan(first_writes_.back()))
      write.iterations[open_.size() - 1].is_last = true;
    close();
  }

  void accessed(const ir::Access& access, Trace& /*trace*/) override {
    if (access.is_write && access.value == writes_.parameter && writes_.all.size() < kMaxLoggedWrites)
      writes_.all.push_back({&access.node, access.shape, access.box, open_});
  }

 private:
  void close() {
    open_.pop_back();
    first_writes_.pop_back();
  }

  GraphWrites& writes_;
  std::vector<Iteration> open_;
  std::vector<std::size_t> first_writes_;  // Of each open iteration.
};

}  // namespace

Shape GraphWrite::distances_to(std::int64_t element) const {
  Shape distances = coordinates_of(shape, element);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t place = distances[axis] - box.offsets[axis];
    distances[axis] = place < 0 ? place : std::max<std::int64_t>(place - box.extents[axis] + 1, 0);
  }
  return distances;
}

std::optional<GraphWrites> writes_around(const Output& output, std::int64_t offset) {
  const Launch& launch = output.record->launch;
  const std::int64_t address = output.tensor().addresses().begin + offset;
  std::optional<GraphWrites> found;
  // A tensor that is passed twice may be written under either name.
  for (std::size_t i = 0; i < launch.arguments.size() && (!found || found->all.empty()); ++i) {
    const Range addresses = LaunchTensor{launch.arguments[i]}.addresses();
    if (!addresses.contains(address)) continue;
    found = {launch.graph->parameters[i], (address - addresses.begin) * 8 / bits(*launch.arguments[i].dtype)};
    WriteLog log(*found);
    if (!rerun(*output.record, *launch.graph, {.observers = {&log}})) return std::nullopt;
  }
  return found && found->all.size() < kMaxLoggedWrites ? found : std::nullopt;
}

}  // namespace tileprobe
