#include "onboard/launch_dumps.h"

#include <filesystem>

#include "base/error.h"
#include "device/bystander.h"
#include "device/submit.h"
#include "dumps/cann/operator_dump.h"
#include "dumps/elements.h"
#include "onboard/dump_config.h"
#include "tensor/layout.h"
#include "verify/clock.h"

namespace tileprobe::onboard {
namespace {

using Operand = dumps::OperatorDump::Operand;

constexpr const char* kName = "operator dump";

/// `memory` holds the bytes of the tensor in which the argument lies.
Operand operand_of(const LaunchRecord& record, std::size_t index, const std::byte* memory) {
  const GmArgument& argument = record.launch.arguments[index];
  const std::size_t region = record.region_of(argument);
  const DType dtype = argument.dtype.value_or(record.dtype_of(region));
  const bool has_shape = argument.dtype && argument.contiguous;
  const Shape flat{static_cast<std::int64_t>(argument.bytes) * 8 / bits(dtype)};
  return {.tensor = Tensor::over(dtype, has_shape ? argument.shape : flat,
                                 memory + (argument.data - record.tensors[region].data)),
          .address = static_cast<std::uint64_t>(address_of(argument.data)),
          .argument = static_cast<std::int64_t>(index)};
}

bool has_nonfinite(const Operand& operand) {
  const dumps::Measured measured = dumps::measure(operand.tensor);
  return measured.nans + measured.infinities > 0;
}

/// An argument is an input if the launch read it, and an output if it wrote it.
dumps::OperatorDump dump_of(const LaunchRecord& record, std::span<const Snapshot> before) {
  const std::string name = (record.launch.graph ? "TENSOR_" : "") + record.launch.kernel;
  dumps::OperatorDump dump{.op_type = name, .op_name = name, .time = verify::next_timestamp()};
  for (std::size_t i = 0; i < record.launch.arguments.size(); ++i) {
    const GmArgument& argument = record.launch.arguments[i];
    const std::size_t region = record.region_of(argument);
    const std::int64_t first = argument.data - record.tensors[region].data;
    const Ranges own{{first, first + static_cast<std::int64_t>(argument.bytes)}};
    const bool is_written = !intersect(record.trace.regions[region].written, own).empty();
    if (!intersect(record.trace.regions[region].read, own).empty())
      dump.inputs.push_back(operand_of(record, i, before[region].get()));
    if (is_written) dump.outputs.push_back(operand_of(record, i, record.tensors[region].data));
  }
  return dump;
}

}  // namespace

void start_dumping(const std::string& config_file, bool is_rerun) {
  const DumpConfig config = read_dump_config(config_file);
  stop_dumping();
  for (const std::string& key : config.ignored) warn(fmt::format("`{}` has no effect on the simulated NPU", key));
  if (!config.every_launch && !config.only_overflows)
    return warn("nothing is dumped, since `dump_op_switch` is off and kernels are launched one at a time");
  if (is_rerun) return;
  const std::filesystem::path folder =
      std::filesystem::absolute(config.path) / verify::format_time(verify::next_timestamp(), "%Y%m%d%H%M%S") / "0";
  bystanders()[kName] = [config, folder, task = std::int64_t{0}](const LaunchRecord& record,
                                                                 std::span<const Snapshot> before) mutable {
    dumps::OperatorDump dump = dump_of(record, before);
    dump.task = task++;
    if (config.only_overflows && std::ranges::none_of(dump.outputs, has_nonfinite)) return;
    if (!config.inputs) dump.inputs.clear();
    if (!config.outputs) dump.outputs.clear();
    dumps::write_operator_dump(folder, dump);
  };
}

void stop_dumping() { bystanders().erase(kName); }

}  // namespace tileprobe::onboard
