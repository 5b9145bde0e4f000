#include "runtime/runtime.h"

#include <chrono>

#include "ir/operations/bounds.h"
#include "ir/run/walker.h"
#include "machine/memory.h"
#include "runtime/cores.h"
#include "runtime/device_task.h"
#include "runtime/hazards.h"
#include "runtime/schedulers.h"

namespace tileprobe::runtime {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);

struct OutOfTime {};

/// Runs the control nodes as the interpreter does, but hands each call to the device, and goes on without it.
class ControlCpu : public ir::Observer {
 public:
  ControlCpu(Program& program, ir::State& state, const Options& options)
      : program_(program),
        state_(state),
        options_(options),
        device_task_(state, options),
        schedulers_(options.chip, options.seed),
        cores_(state, options) {}

  void run() {
    try {
      if (ir::Walker(state_, [this](const ir::Node& node) { return takes_over(node); }).run(state_.graph.body))
        wait_for_device();
    } catch (const OutOfTime&) {
      state_.run_out_of_time(state_.graph.site);
    }
  }

  void iterating(const ir::Node& loop, std::int64_t index) override {
    left(loop);
    loops_.emplace_back(&loop, index);
  }

  void left(const ir::Node& loop) override {
    if (!loops_.empty() && loops_.back().first == &loop) loops_.pop_back();
  }

 private:
  bool takes_over(const ir::Node& node) {
    const auto found = program_.roles.find(&node);
    if (found == program_.roles.end()) {
      if (node.is("element") || node.is("set_element")) wait_for_element(node);
      if (!node.is("declare")) return false;
      const ir::Held& made = declare(node);
      device_task_.hold(static_cast<std::int64_t>(bytes_of(made.data.dtype, made.data.count())));
      return true;
    }
    const Role& role = found->second;
    if (role.opens) open(*role.body);
    role.call ? call(*role.body, *role.call) : declare_in_frame(node);
    if (role.closes) frame_ = {};
    if (role.closes && device_task_.is_full()) wait_for_device();
    return true;
  }

  void wait_for_element(const ir::Node& node) {
    const Shape& shape = state_.read(node.operands.front()).shape;
    Box box{{}, Shape(shape.size(), 1)};
    for (const ir::Expr& index : node.attributes.exprs("index"))
      box.offsets.push_back(index.evaluate(state_.scalars).value_or(0));
    const passes::Use use = node.operation->writes_operand ? passes::Use::write : passes::Use::read;
    if (device_task_.holds_up(node.operands.front(), ir::clipped(box, shape), use)) wait_for_device();
  }

  ir::Held& declare(const ir::Node& node) {
    ir::Step step(state_, node);
    step.execute();
    return step.result();
  }

  void open(Body& body) {
    for (const Hazard& hazard : std::exchange(body.hazards, {})) report(hazard, state_.trace, options_);
    if (body.workspace.empty()) return;
    frame_ = allocate(DType::u8, {body.frame_bytes});
    fill_with_word(mutable_data(frame_), body.frame_bytes, options_.garbage);
    device_task_.hold(body.frame_bytes);
  }

  void declare_in_frame(const ir::Node& node) {
    ir::Held& made = declare(node);
    // An owner of its own, since the state moves memory that it takes to be shared before writing it.
    made.data =
        Tensor::over(made.data.dtype, made.shape, frame_.data + *state_.graph.type(node.results.front()).address,
                     std::make_shared<std::shared_ptr<const void>>(frame_.owner));
  }

  void call(Body& body, std::uint32_t place) {
    const auto& [node, routine, is_cube] = body.calls[place];
    for (Hazard& hazard : std::exchange(routine->hazards, {})) {
      hazard.call = node;
      if (hazard.other != nullptr) hazard.other_call = node;
      hazard.wording.seen = fmt::format("first in {}", describe(*node));
      report(hazard, state_.trace, options_);
    }
    device_task_.stitch(
        {.call = node, .function = &routine->function, .loops = loops_, .serial = calls_++, .is_cube = is_cube}, body,
        place);
  }

  void wait_for_device() {
    schedulers_.run(device_task_.jobs, [this](Job& job) {
      poll();
      if (!options_.computes && !program_.reads_results) return cores_.pass_over(job);
      cores_.execute(job);
      for (const Hazard& hazard : device_task_.confirm(job)) report(hazard, state_.trace, options_);
    });
    device_task_.clear();
  }

  void poll() {
    if (!options_.may_go_on || std::chrono::steady_clock::now() < next_poll_) return;
    next_poll_ = std::chrono::steady_clock::now() + kPollInterval;
    if (!options_.may_go_on()) throw OutOfTime{};
  }

  Program& program_;
  ir::State& state_;
  const Options& options_;
  DeviceTask device_task_;
  Schedulers schedulers_;
  Cores cores_;
  std::vector<std::pair<const ir::Node*, std::int64_t>> loops_;
  Tensor frame_;  // Of the body that is being stitched.
  std::int64_t calls_ = 0;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace

Trace run(const ir::Graph& graph, std::span<const ir::Argument> arguments, const Options& options) {
  const ir::Usage usage(graph);
  Program program(graph, usage, options);
  ir::RunOptions run_options{.garbage = options.garbage, .tracks = options.tracks, .may_go_on = options.may_go_on};
  ir::State state(graph, usage, run_options);
  state.bind(arguments);
  ControlCpu control(program, state, options);
  run_options.observers = {&control};
  control.run();
  return state.finish();
}

}  // namespace tileprobe::runtime
