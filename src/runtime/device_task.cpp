#include "runtime/device_task.h"

#include <fmt/core.h>

#include "base/address.h"
#include "runtime/hazards.h"
#include "runtime/rehearsal.h"

namespace tileprobe::runtime {
namespace {

// A device task takes no further body once it has this much. They bound the simulator's memory too.
constexpr std::size_t kTasksStitched = 1024;
constexpr std::int64_t kCommandsStitched = std::int64_t{1} << 18;
constexpr std::int64_t kBytesStitched = std::int64_t{64} << 20;

Range addresses_of(const Tensor& dense) {
  return {address_of(dense.data),
          address_of(dense.data) + static_cast<std::int64_t>(bytes_of(dense.dtype, dense.count()))};
}

Access access_of(passes::Use use) {
  return use == passes::Use::read ? Access::read : use == passes::Use::write ? Access::write : Access::atomic;
}

/// The elements of a box, in row-major order.
Ranges elements_of(const Touched& touched) {
  const Tensor part = crop(Tensor::over(DType::u8, touched.shape, nullptr), touched.box.extents);
  const Rows rows({&part, 1});
  const std::int64_t first = span_of(touched.box, touched.shape).begin, run = rows.step(0) == 1 ? rows.length() : 1;
  Ranges elements;
  for (std::int64_t row = 0; row < rows.count(); ++row) {
    for (std::int64_t i = 0; i < rows.length(); i += run) {
      const std::int64_t begin = first + rows.offsets(row)[0] + i * rows.step(0);
      append(elements, {begin, begin + run});
    }
  }
  return elements;
}

bool meet(const Touched& a, const Touched& b) {
  return a.shape == b.shape ? overlap(a.box, b.box) : !intersect(elements_of(a), elements_of(b)).empty();
}

}  // namespace

DeviceTask::DeviceTask(ir::State& state, const Options& options)
    : state_(state), options_(options), is_constant_(state.graph.values.size()) {
  Ranges written;
  for (const ir::Value parameter : state.graph.parameters) {
    if (state.usage.is_written[parameter]) written.push_back(addresses_of(state.read(parameter).data));
  }
  for (const ir::Value parameter : state.graph.parameters) {
    const Range own = addresses_of(state.read(parameter).data);
    is_constant_[parameter] = std::ranges::none_of(written, [&](Range range) { return range.overlaps(own); });
  }
}

Binding DeviceTask::bind(ir::Value tensor) {
  const ir::Held& held = state_.read(tensor);
  return {state_.cell_of(tensor), held.shape, held.valid};
}

/// Null if it needs no order. Arguments are one memory, since they may overlap; any other tensor is its own.
Ledger::View* DeviceTask::view_of(const Binding& tensor) {
  const ir::State::Cell& cell = *tensor.cell;
  if (is_constant_[cell.owner]) return nullptr;
  const bool is_argument = cell.argument != nullptr;
  return &ledger_.view(is_argument ? nullptr : &cell, is_argument ? address_of(cell.held.data.data) : 0,
                       cell.held.data.dtype, tensor.shape);
}

void DeviceTask::wait_for(std::uint32_t earlier) {
  Job& job = jobs.back();
  std::vector<std::int64_t>& successors = jobs[earlier].task.successors;
  if (!successors.empty() && successors.back() == job.task.id) return;
  successors.push_back(job.task.id);
  ++job.waits;
}

/// No compiler can know that two arguments are the same memory, so those are ordered without a complaint.
bool DeviceTask::names_same_tensor(const Suspicion& suspicion) const {
  const auto cell = [](const Job& job, std::uint32_t reach) {
    return job.tensors[job.routine->reaches[reach].operand].cell.get();
  };
  return cell(jobs[suspicion.earlier.task], suspicion.earlier.reach) == cell(jobs.back(), suspicion.reach);
}

void DeviceTask::suspect(Suspicion suspicion) {
  if (!names_same_tensor(suspicion)) return;
  jobs.back().suspicions.push_back(suspicion);
  for (Job* job : {&jobs.back(), &jobs[suspicion.earlier.task]}) job->touched.resize(job->routine->reaches.size());
}

void DeviceTask::stitch(Task task, Body& body, std::uint32_t place) {
  const auto id = static_cast<std::uint32_t>(jobs.size());
  const Routine& routine = *body.calls[place].routine;
  task.sequence = sequence_;
  task.id = id;
  Job& job = jobs.emplace_back(Job{std::move(task), &routine});
  job.scalars = ir::Step(state_, *job.task.call).integers("scalars");
  for (const ir::Value operand : job.task.call->operands) job.tensors.push_back(bind(operand));
  commands_ += std::ssize(routine.commands);

  // Negative if the control CPU has waited for the device since the body began.
  const std::int64_t first_of_body = std::int64_t{id} - place;
  for (const std::uint32_t earlier : body.order.after(place)) {
    if (first_of_body + earlier >= 0) wait_for(first_of_body + earlier);
  }
  if (options_.settled < passes::Settled::dependencies && id > 0) wait_for(id - 1);

  std::vector<Ledger::View*> views;
  for (const Binding& tensor : job.tensors) views.push_back(view_of(tensor));
  job.pass_scalars(state_);
  std::vector<Suspicion> in_body;
  std::vector<Ledger::Entry> found;
  for (std::uint32_t index = 0; index < routine.reaches.size(); ++index) {
    const passes::Reach& reach = routine.reaches[index];
    if (views[reach.operand] == nullptr) continue;
    found.clear();
    ledger_.enter(*views[reach.operand], reach.within(job.tensors[reach.operand].shape, state_.scalars), reach.use,
                  {id, index}, found);
    for (const Ledger::Entry earlier : found) {
      if (earlier.task == id) {
        const std::size_t other = routine.reaches[earlier.reach].node;
        if (other != reach.node && !routine.commands[reach.node].follows(routine.commands[other]))
          suspect({earlier, index});
      } else if (earlier.task < first_of_body) {
        wait_for(earlier.task);
      } else if (options_.settled == passes::Settled::dependencies) {
        in_body.push_back({earlier, index});
      }
    }
  }

  Precedence::Calls others;
  for (const Suspicion& each : in_body) others.push_back(each.earlier.task - first_of_body);
  std::ranges::sort(others);
  others.erase(std::ranges::unique(others).begin(), others.end());
  others = body.order.unordered(std::move(others), place);
  for (const Suspicion& each : in_body) {
    if (!std::ranges::binary_search(others, each.earlier.task - first_of_body)) continue;
    wait_for(each.earlier.task);  // As the repair would.
    suspect(each);
  }
}

bool DeviceTask::holds_up(ir::Value tensor, const Box& box, passes::Use use) {
  std::vector<Ledger::Entry> found;
  if (Ledger::View* view = view_of(bind(tensor))) ledger_.find(*view, box, use, found);
  return !found.empty();
}

bool DeviceTask::is_full() const {
  return jobs.size() >= kTasksStitched || commands_ >= kCommandsStitched || bytes_held_ >= kBytesStitched;
}

Hazard DeviceTask::race(const Job& job, const Suspicion& suspicion) const {
  const Job& other = jobs[suspicion.earlier.task];
  const passes::Reach &reach = job.routine->reaches[suspicion.reach],
                      &first = other.routine->reaches[suspicion.earlier.reach];
  const Command &later = job.routine->commands[reach.node], &earlier = other.routine->commands[first.node];
  const Box& box = job.touched[suspicion.reach].box;
  const std::string& tensor = state_.graph.values[job.task.call->operands[reach.operand]].name;
  const std::string where = fmt::format("a box of {} at {} of {}", to_string(box.extents), to_string(box.offsets),
                                        tensor.empty() ? "a tensor in GM" : fmt::format("`{}`", tensor));
  Hazard hazard = pipe_race(later, access_of(reach.use), earlier, access_of(first.use), where);
  hazard.call = job.task.call;
  hazard.other_call = other.task.call;
  if (&other == &job) return hazard;
  const std::string task = describe(*job.task.call), other_task = describe(*other.task.call);
  const std::string_view other_verb = verb(access_of(first.use));
  hazard.check = &check::kCoreRace;
  hazard.wording = {
      .message = fmt::format("nothing makes {} wait for {}, which {} the same data", task, other_task, other_verb),
      .label = fmt::format("{} {} {}", describe(*later.node), verb(access_of(reach.use)), where),
      .seen = "the schedulers may hand the two to any cores, in any order",
      .fix = fmt::format("add {} to the `after` of {}", other_task, task),
      .related = {
          {earlier.node->site, fmt::format("{} of {} {} it first", describe(*earlier.node), other_task, other_verb)}}};
  return hazard;
}

std::vector<Hazard> DeviceTask::confirm(const Job& job) const {
  std::vector<Hazard> hazards;
  for (const Suspicion& each : job.suspicions) {
    const Job& other = jobs[each.earlier.task];
    if (hazards.size() == kMostHazardsOfOne) break;
    if (std::ranges::count(hazards, other.task.call, &Hazard::other_call) == 0 &&
        meet(job.touched[each.reach], other.touched[each.earlier.reach]))
      hazards.push_back(race(job, each));
  }
  return hazards;
}

void DeviceTask::clear() {
  if (!jobs.empty()) ++sequence_;
  jobs.clear();
  ledger_.clear();
  bytes_held_ = commands_ = 0;
}

}  // namespace tileprobe::runtime
