#include "diagnose/arguments.h"

#include <fmt/core.h>

#include "machine/operand.h"

namespace tileprobe {
namespace {

/// The kernel covers as many elements as the tensor has, but of its own size.
bool counts_other_elements(const LaunchRecord& record, std::uint32_t region, DType used) {
  const LaunchTensor& tensor = record.tensors[region];
  const RegionTrace& trace = record.trace.regions[region];
  const std::int64_t expected = byte_size(used, element_count(*tensor.dtype, tensor.addresses().size()));
  if (expected > tensor.addresses().size())
    return record.trace.faults.has(Family::memory, {Subject::Kind::region, region});
  return expected < tensor.addresses().size() && total_size(unite(trace.read, trace.written)) == expected;
}

/// Floats that are only copied as words would be written somewhere as such, too.
bool is_taken_for_indices(const LaunchRecord& record, std::uint32_t region, DType used) {
  const DType passed = *record.tensors[region].dtype;
  const auto is_copy = [&](const RegionTrace& other) {
    return other.viewed_as == name(used) && !other.written.empty();
  };
  return is_float(passed) && (used == DType::i32 || used == DType::i64) && bits(used) > bits(passed) &&
         record.trace.faults.first_of(Family::memory) >= 0 && std::ranges::none_of(record.trace.regions, is_copy);
}

Finding other_type(const LaunchRecord& record, std::uint32_t region, DType used) {
  const LaunchTensor& tensor = record.tensors[region];
  Finding finding = record.finding(Cause::argument_mismatch, kNoSite,
                                   {.message = fmt::format("`{}` is passed as {}, and the kernel uses it as {}",
                                                           tensor.name, name(*tensor.dtype), name(used)),
                                    .label = "passes it",
                                    .fix = "convert the tensor, or build the kernel for its type"},
                                   0);
  finding.confirmed = counts_other_elements(record, region, used);
  if (finding.confirmed) finding.experiment = "the kernel's accesses fit the tensor's length only in the kernel's type";
  return finding;
}

}  // namespace

std::vector<Finding> argument_mismatches(const LaunchRecord& record) {
  std::vector<Finding> findings;
  for (std::uint32_t region = 0; region < record.tensors.size(); ++region) {
    const LaunchTensor& tensor = record.tensors[region];
    const std::optional<DType> used = parse_dtype(record.trace.regions[region].viewed_as);
    if (!used || !tensor.dtype) continue;
    // Integers often stand for floats that NumPy lacks, or for mere bytes.
    if (used != tensor.dtype && is_float(*used) && is_float(*tensor.dtype))
      findings.push_back(other_type(record, region, *used));
    if (is_taken_for_indices(record, region, *used)) {
      Finding& finding = findings.emplace_back(other_type(record, region, *used));
      finding.confirmed = true;
      finding.experiment = "the kernel reads its floats as wider integers, and its accesses then go astray";
    }
    if (tensor.contiguous) continue;
    findings.push_back(record.finding(
        Cause::argument_mismatch, kNoSite,
        {.message = fmt::format("`{}` is not contiguous, and the kernel gets only its address", tensor.name),
         .label = "passes a view with strides of its own",
         .fix = "pass a contiguous copy, unless the kernel is given the strides"},
        0));
  }
  return findings;
}

}  // namespace tileprobe
