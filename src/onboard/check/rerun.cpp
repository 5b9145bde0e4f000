#include "onboard/check/rerun.h"

#include <cstring>

#include "device/bystander.h"
#include "device/fault_findings.h"
#include "device/graph_launch.h"
#include "device/iteration_races.h"
#include "ir/run/state.h"

namespace tileprobe::onboard {
namespace {

/// Notes what the tape leaves out: the shape of each result, and where each store went. It hears of a node just before
/// the tape does.
class Layouts : public ir::Observer {
 public:
  explicit Layouts(Rerun& rerun) : rerun_(rerun) {}

  void entered(ir::Step& step) override {
    if (step.node().is("task")) ++depth_;
  }

  void finished(const ir::Node& /*task*/) override {
    settle();
    if (--depth_ > 0) return;
    for (auto& [value, written] : written_) {
      written.ids = flow::Ids(std::exchange(ids_[value], {}));
      rerun_.task_writes.push_back(std::move(written));
    }
    written_.clear();
  }

  void accessed(const ir::Access& access, Trace& /*trace*/) override {
    if (access.is_write && depth_ > 0) coming_.push_back({access.value, access.shape, access.box});
  }

  void executed(ir::Step& step) override {
    settle();
    stores_ = std::exchange(coming_, {});
    if (step.node().results.empty() || step.result_type().is_scalar) return;
    result_shapes_ = {step.result().valid, step.result().data.shape};
  }

  /// Looks at the events of the node before.
  void settle() {
    const auto& events = rerun_.tape.events();
    for (std::size_t store = 0; next_event_ < events.size(); ++next_event_) {
      const flow::Event& event = events[next_event_];
      if (event.role == flow::Role::store && store < stores_.size()) add_store(stores_[store++], event);
      for (const Shape& shape : result_shapes_) {
        if (count_of(shape) == event.count && !event.operands.empty()) rerun_.shapes.try_emplace(next_event_, shape);
      }
    }
    stores_.clear();
    result_shapes_.clear();
  }

 private:
  struct Store {
    ir::Value tensor;
    Shape shape;
    Box box;
  };

  void add_store(const Store& store, const flow::Event& event) {
    std::vector<flow::Id>& ids = ids_[store.tensor];
    if (ids.empty()) ids.resize(count_of(store.shape), flow::kUnknown);
    if (count_of(store.box.extents) != event.count || count_of(store.shape) != std::ssize(ids)) return;
    TaskWrites& written = written_.try_emplace(store.tensor, TaskWrites{store.shape, store.box}).first->second;
    for (std::size_t axis = 0; written.shape == store.shape && axis < store.shape.size(); ++axis) {
      std::int64_t &first = written.bounds.offsets[axis], &extent = written.bounds.extents[axis];
      const std::int64_t end = std::max(first + extent, store.box.offsets[axis] + store.box.extents[axis]);
      first = std::min(first, store.box.offsets[axis]);
      extent = end - first;
    }
    written.last_store = next_event_;
    flow::Id id = event.first;
    for (const Range run : runs_of(store.shape, store.box)) {
      for (std::int64_t i = run.begin; i < run.end; ++i) ids[i] = id++;
    }
  }

  Rerun& rerun_;
  int depth_ = 0;
  std::size_t next_event_ = 0;
  std::vector<Shape> result_shapes_;
  std::vector<Store> coming_, stores_;
  std::map<ir::Value, TaskWrites> written_;
  std::map<ir::Value, std::vector<flow::Id>> ids_;
};

void restore(const LaunchRecord& record, std::span<const Snapshot> snapshots) {
  for (std::size_t i = 0; i < snapshots.size(); ++i) {
    const LaunchTensor& tensor = record.tensors[i];
    if (tensor.writable && tensor.bytes > 0) std::memcpy(tensor.data, snapshots[i].get(), tensor.bytes);
  }
}

void apply_patch(const Patch& patch, const LaunchTensor& tensor) {
  const DType dtype = patch.values.dtype;
  std::int64_t done = 0;
  for (const Range run : patch.elements) {
    patch.values.read(done, run.size(), dtype, tensor.data + bytes_of(dtype, run.begin));
    done += run.size();
  }
}

Launch with_observer(const Launch& launch, ir::Observer& observer) {
  std::vector<GraphArgument> arguments;
  for (const GmArgument& each : launch.arguments)
    arguments.push_back({Tensor::over(*each.dtype, each.shape, each.data), each.writable});
  return launch_of(launch.graph, arguments, {&observer}, launch.location);
}

/// Gives the test's tensors back, however the run ends.
class Borrowed {
 public:
  explicit Borrowed(const LaunchRecord& record) : record_(record), snapshots_(snapshots_of(record)) {}
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { restore(record_, snapshots_); }

 private:
  const LaunchRecord& record_;
  std::vector<Snapshot> snapshots_;
};

}  // namespace

Rerun::Rerun(const LaunchRecord& original, std::span<const Snapshot> before, const Feed& feed)
    : tape(flow::start_recording().tape), record{original.number, original.launch, original.options} {
  const Borrowed borrowed(original);
  restore(original, before);
  for (const Patch& patch : feed) apply_patch(patch, original.tensors[patch.region]);
  Layouts layouts(*this);
  if (original.launch.graph) record.launch = with_observer(original.launch, layouts);
  record.tensors = tensors_of(record.launch);
  for (std::size_t i = 0; i < record.tensors.size(); ++i)
    record.tensors[i].may_be_unwritten = original.tensors[i].may_be_unwritten;
  record.launch.executable->run(record);
  layouts.settle();
  record.faults = faults_of(record);
  for (std::size_t region = 0; region < record.flow.tensors.size(); ++region) {
    TensorFlow& flow = record.flow.tensors[region];
    if (flow.final.size() != flow.initial.size()) continue;
    const Tensor values = Tensor::over(flow.dtype, {flow.final.size()}, record.tensors[region].data);
    flow.final = tape.identify(flow.final, values, record.flow.place, flow::Role::lost);
  }
}

Rerun::~Rerun() { flow::stop_recording(); }

flow::Ids Rerun::results(std::size_t region) const {
  const int width = bits(tensor(region).dtype);
  Ranges elements;
  for (const Range bytes : record.trace.regions[region].written)
    append(elements, {divide_up(bytes.begin * 8, width), bytes.end * 8 / width});
  return keep_only(tensor(region).final, elements);
}

flow::Ids pick(const flow::Ids& ids, const Ranges& positions) {
  flow::Ids picked;
  for (const Range run : positions) picked.append(ids, run);
  return picked;
}

flow::Ids keep_only(const flow::Ids& ids, const Ranges& positions) {
  flow::Ids kept;
  const auto skip_to = [&](std::int64_t end) {
    if (end > kept.size()) kept.append(flow::Run{flow::kUnknown, 0, end - kept.size()});
  };
  for (const Range run : intersect(positions, {{0, ids.size()}})) {
    skip_to(run.begin);
    kept.append(ids, run);
  }
  skip_to(ids.size());
  return kept;
}

}  // namespace tileprobe::onboard
