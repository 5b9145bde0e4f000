#include "bundle/replay.h"

#include <filesystem>

#include "ascendc/module/module.h"
#include "ascendc/process/native_kernel.h"
#include "base/error.h"
#include "device/graph_launch.h"
#include "device/submit.h"

namespace tileprobe::bundle {
namespace {

Bundle placed_in(Bundle bundle, const std::filesystem::path& folder) {
  return with_files_renamed(std::move(bundle), [&](const std::string& file) { return (folder / file).string(); });
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse("cannot unpack the bundle's sources: {}", error.message());
}

Kernel saved_kernel(const Module& module, const Bundle& bundle) {
  try {
    const Kernel& kernel = module.find(bundle.kernel);
    const auto fits = [](const KernelParameter& parameter, const Argument& argument) {
      if (argument.tensor) return parameter.is_pointer;
      return argument.value.size() == (parameter.is_pointer ? sizeof(void*) : parameter.size);
    };
    if (std::ranges::equal(kernel.parameters, bundle.arguments, fits)) return kernel;
  } catch (const InputError&) {
    if (bundle.native.entry_symbol.empty()) throw;
    return module.find(bundle.kernel, bundle.native.entry_symbol, bundle.native.call_symbol);
  }
  refuse("the bundle's arguments do not fit the parameters of `{}`", bundle.kernel);
}

}  // namespace

void unpack(const Bundle& bundle, const std::string& folder) {
  const Bundle placed = placed_in(bundle, folder);
  std::ranges::for_each(placed.native.include_dirs, make_folder);
  for (const auto& [file, text] : placed.files) {
    make_folder(std::filesystem::path(file).parent_path());
    write_file(file, text);
  }
}

Replay::Replay(Bundle bundle, const Workshop& workshop, std::vector<ir::Observer*> observers)
    : bundle_(placed_in(std::move(bundle), workshop.sources)) {
  Device& device = Device::instance();
  invariant(device.options().keep_history, "a replay needs the device's history");
  for (const Memory& memory : bundle_.memories) {
    const std::string_view contents = memory.contents.view;
    memories_.push_back(std::make_shared<GuardedMemory>(std::max<std::size_t>(contents.size(), 1), memory.skew,
                                                        GuardedMemory::Guards::narrow));
    std::ranges::copy(contents, reinterpret_cast<char*>(memories_.back()->data()));
    for (const Range range : memory.unwritten) device.poison(memories_.back()->data() + range.begin, range.size());
  }
  submit(bundle_.graph ? graph_launch(observers) : native_launch(workshop.own_headers));
  record_ = device.history().back();
}

Launch Replay::graph_launch(std::vector<ir::Observer*> observers) const {
  std::vector<GraphArgument> arguments;
  for (const Argument& argument : bundle_.arguments) {
    const TensorArgument tensor = argument.tensor.value_or(TensorArgument{});
    arguments.push_back(
        {Tensor::over(tensor.dtype.value_or(DType::u8), tensor.shape, start_of(tensor)), tensor.writable});
  }
  return launch_of(bundle_.graph, arguments, std::move(observers), bundle_.location);
}

Launch Replay::native_launch(const std::string& own_headers) const {
  const NativeProgram& program = bundle_.native;
  const Module module({.sources = {program.sources.begin(), program.sources.end()},
                       .include_dirs = {program.include_dirs.begin(), program.include_dirs.end()},
                       .defines = program.defines,
                       .own_headers = own_headers},
                      bundle_.auto_sync);
  Launch launch{
      .kernel = bundle_.kernel, .blocks = bundle_.blocks, .auto_sync = bundle_.auto_sync, .location = bundle_.location};
  KernelCall call(saved_kernel(module, bundle_));
  for (const auto& [name, tensor, value] : bundle_.arguments) {
    if (!tensor) {
      call.add_value(value.data(), value.size());
      continue;
    }
    call.add_pointer(launch.arguments.size(), tensor->pointer);
    launch.arguments.push_back({name, start_of(*tensor), static_cast<std::size_t>(tensor->bytes), tensor->dtype,
                                tensor->shape, tensor->contiguous, tensor->writable});
  }
  const auto native = std::make_shared<NativeKernel>(std::move(call), program.tiling_key);
  native->exact_arguments = program.exact_floats;
  launch.executable = native;
  return launch;
}

std::optional<std::size_t> Replay::region_of(std::size_t memory) const {
  const auto found = std::ranges::find(record_->tensors, data(memory), &LaunchTensor::data);
  return found == record_->tensors.end() ? std::nullopt : std::optional<std::size_t>(found - record_->tensors.begin());
}

Ranges Replay::written(std::size_t memory) const {
  const auto region = region_of(memory);
  return region ? record_->trace.regions[*region].written : Ranges{};
}

std::string Replay::hash(std::size_t memory) const {
  return written(memory).empty() ? "" : hash_of(data(memory), bundle_.memories[memory].contents.view.size());
}

Bundle Replay::hashed(Bundle bundle) const {
  for (std::size_t i = 0; i < bundle.memories.size(); ++i) bundle.memories[i].hash = hash(i);
  bundle.finished = record_->trace.ending != LaunchEnd::out_of_time;
  return bundle;
}

bool Replay::compare_in(Session& session) const {
  if (record_->trace.ending != LaunchEnd::completed) return false;
  bool all_pass = true;
  for (const Golden& golden : bundle_.goldens) {
    const Tensor actual = golden.actual_in(data(golden.memory));
    const bool passes = compare(actual, golden.expected, golden.tolerance).mismatches == 0;
    session.observe({actual, golden.expected, golden.tolerance, passes, golden.location, /*is_final=*/true});
    all_pass = all_pass && passes;
  }
  return all_pass;
}

Report Replay::amend(Report report) const {
  Replayed replayed{bundle_.kernel};
  for (std::size_t i = 0; i < bundle_.memories.size(); ++i) {
    Replayed::Output output{bundle_.memories[i].name, bundle_.memories[i].hash, hash(i)};
    if (!output.saved_hash.empty() || !output.hash.empty()) replayed.outputs.push_back(std::move(output));
  }
  if (bundle_.finished && record_->trace.ending != LaunchEnd::out_of_time)
    replayed.same_bits =
        std::ranges::all_of(replayed.outputs, [](const auto& each) { return each.hash == each.saved_hash; });

  if (report.verdict == Verdict::pass) {
    const bool is_doubtful = replayed.same_bits != true || bundle_.failed;
    if (is_doubtful) report.verdict = Verdict::inconclusive;
    report.summary =
        fmt::format("The checks find no fault in the launch, {}.",
                    bundle_.goldens.empty() ? "and the bundle holds no golden" : "and it matches its golden");
    if (bundle_.failed)
      report.summary += " The test that it comes from failed, for a reason that the bundle does not show.";
  }
  if (replayed.same_bits == false) report.summary += " The outputs differ from those that were saved.";
  report.replay = std::move(replayed);
  return report;
}

std::vector<NamedTensor> Replay::outputs() const {
  std::vector<NamedTensor> outputs;
  for (const auto& [name, tensor, value] : bundle_.arguments) {
    if (!tensor ||
        intersect(written(tensor->memory), as_set({{tensor->offset, tensor->offset + tensor->bytes}})).empty())
      continue;
    const DType dtype = tensor->dtype.value_or(record_->dtype_of(region_of(tensor->memory).value_or(0)));
    const Shape shape = tensor->dtype && tensor->contiguous ? tensor->shape : Shape{tensor->bytes * 8 / bits(dtype)};
    outputs.push_back({name, Tensor::over(dtype, shape, start_of(*tensor), memories_[tensor->memory])});
  }
  return outputs;
}

}  // namespace tileprobe::bundle
