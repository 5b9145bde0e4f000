#include "tiling/prints.h"

#include <cmath>
#include <set>

#include "ascendc/process/kernel.h"
#include "ascendc/process/native_kernel.h"
#include "diagnose/output_map.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe::tiling {
namespace {

constexpr std::int64_t kSamplesOfGolden = 1021;  // A prime, so that they fall all over the tiles.
// A wrong tiling errs grossly, and the test's own tolerance may be a guess.
constexpr double kGrossError = 0.02;

double element_at(const std::byte* data, DType dtype) {
  double value = 0;
  cast(DType::f64, &value, dtype, data, 1);
  return value;
}

std::uint64_t mixed(std::uint64_t hash, const void* data, std::size_t bytes) {
  return hash * 0x100000001B3 + std::hash<std::string_view>{}({static_cast<const char*>(data), bytes});
}

bool holds_one_word(const LaunchTensor& tensor) {
  constexpr std::size_t kWord = 4;
  return tensor.bytes <= kWord || std::memcmp(tensor.data, tensor.data + kWord, tensor.bytes - kWord) == 0;
}

}  // namespace

LaunchPrint print_of(const LaunchRecord& record) {
  LaunchPrint print{.blocks = record.launch.blocks};
  if (const auto* kernel = dynamic_cast<const NativeKernel*>(record.launch.executable.get())) {
    print.key = kernel->tiling_key;
    if (const auto* call = kernel->body.target<KernelCall>()) {
      for (const KernelCall::Argument& argument : call->arguments()) {
        print.values = mixed(print.values, argument.value.data(), argument.bytes);
        print.values = mixed(print.values, &argument.offset, sizeof argument.offset);
      }
    }
  }
  for (const LaunchTensor& tensor : record.tensors) {
    print.tensors.push_back({.bytes = static_cast<std::int64_t>(tensor.bytes),
                             .contents = mixed(0, tensor.data, tensor.bytes),
                             .is_blank = holds_one_word(tensor),
                             .name = tensor.name});
  }
  return print;
}

void complete(LaunchPrint& print, const LaunchRecord& record, const std::vector<Sample>& samples) {
  for (const Sample& sample : samples) {
    if (sample.launch != record.number || sample.tensor >= std::ssize(record.tensors)) continue;
    const LaunchTensor& tensor = record.tensors[sample.tensor];
    const bool is_there = sample.offset >= 0 && sample.offset + byte_size(sample.dtype) <= tensor.addresses().size();
    if (!is_there ||
        !(std::abs(element_at(tensor.data + sample.offset, sample.dtype) - sample.golden) <= sample.allowed))
      ++print.wrong_samples;
  }
  std::set<std::uint32_t> cores;
  for (std::size_t i = 0; i < record.trace.regions.size() && i < print.tensors.size(); ++i) {
    const RegionTrace& region = record.trace.regions[i];
    TensorPrint& tensor = print.tensors[i];
    tensor.viewed_as = region.viewed_as;
    tensor.written = total_size(region.written);
    for (const Range range : region.written) {
      print.results = mixed(print.results, &range, sizeof range);
      print.results = mixed(print.results, record.tensors[i].data + range.begin, range.size());
    }
    for (const Store& store : region.stores) {
      tensor.stored += store.rows * store.row_bytes;
      cores.insert(store.core);
    }
    for (const auto& [range, taint] : region.tainted) {
      if (record.trace.origins[taint].is_undefined()) tensor.garbage += total_size(intersect({range}, region.written));
    }
  }
  print.writing_cores = std::ssize(cores);
  print.is_faulty = !record.faults.empty() || record.trace.ending != LaunchEnd::completed;
}

std::vector<Sample> samples_of(const Spectacle& compared) {
  const Comparison& comparison = compared.comparison;
  if (compared.map == nullptr || !comparison.first_mismatch || !comparison.last_mismatch) return {};
  const DType dtype = compared.map->dtype();
  const Tensor golden = packed(compared.golden);
  if (byte_size(dtype, 2) < 2 || byte_size(golden.dtype, 2) < 2) return {};
  std::set<std::int64_t> elements{comparison.first_mismatch->flat, comparison.last_mismatch->flat};
  for (std::int64_t i = 0; i < kSamplesOfGolden; ++i) elements.insert(i * comparison.count / kSamplesOfGolden);
  const Output& output = compared.map->unwritten();
  std::vector<Sample> samples;
  for (const std::int64_t element : elements) {
    const double value = element_at(golden.data + byte_size(golden.dtype, element), golden.dtype);
    if (!std::isfinite(value)) continue;
    samples.push_back({output.record->number, static_cast<std::int32_t>(output.region),
                       compared.map->offset_of(output, element), dtype, value,
                       comparison.tolerance.atol + std::max(comparison.tolerance.rtol, kGrossError) * std::abs(value)});
  }
  return samples;
}

std::uint64_t hash_of(const Tensor& tensor) {
  const Tensor dense = packed(tensor);
  return mixed(0, dense.data, byte_size(dense.dtype, dense.count()));
}

bool are_given_the_same(const LaunchPrint& one, const LaunchPrint& other) {
  return one.blocks == other.blocks && one.key == other.key && one.values == other.values &&
         std::ranges::equal(one.tensors, other.tensors, {}, &TensorPrint::contents, &TensorPrint::contents);
}

bool have_other_data(const LaunchPrint& one, const LaunchPrint& other) {
  return !std::ranges::equal(one.tensors, other.tensors, [](const TensorPrint& a, const TensorPrint& b) {
    return a.contents == b.contents || (a.is_blank && b.is_blank) || (a.bytes == b.bytes && a.bytes <= kLargestTiling);
  });
}

}  // namespace tileprobe::tiling
