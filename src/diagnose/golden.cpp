#include "diagnose/golden.h"

#include <cctype>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "compare/compare.h"
#include "diagnose/output_map.h"
#include "machine/operand.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kLikenessSamples = 4096;
constexpr double kConvincingLikeness = 0.25;
constexpr double kLikenessOfRoundings = 1.45;  // Of at most 1.5.

Tensor tensor_of(const Output& output, DType dtype) {
  const LaunchTensor& tensor = output.tensor();
  const bool has_shape = tensor.dtype == dtype && tensor.contiguous && !tensor.shape.empty();
  return Tensor::over(dtype, has_shape ? tensor.shape : Shape{element_count(dtype, tensor.addresses().size())},
                      tensor.after.get(), tensor.after);
}

bool is_an_input(const Tensor& candidate, const LaunchRecord& record) {
  for (const LaunchTensor& tensor : record.tensors) {
    if (tensor.addresses().contains(address_of(candidate.data))) return true;
    // A native program has a host copy of each input.
    const bool is_its_size = byte_size(candidate.dtype, candidate.count()) == tensor.addresses().size();
    if (tensor.after || !tensor.resident || !is_its_size || !candidate.contiguous()) continue;
    if (std::memcmp(tensor.data, candidate.data, tensor.bytes) == 0) return true;
  }
  return false;
}

/// The share of elements that nearly agree, and the cosine, on a sample.
double likeness(const Tensor& actual, const Tensor& candidate) {
  double agreeing = 0, sampled = 0, product = 0, actual_squares = 0, candidate_squares = 0;
  // An odd step does not fall in with a period of tiles.
  for (std::int64_t i = 0; i < actual.count(); i += actual.count() / kLikenessSamples | 1) {
    const double a = actual.at(i);
    const double c = candidate.at(i);
    ++sampled;
    if (!std::isfinite(a) || !std::isfinite(c)) continue;
    agreeing += c != 0 && std::abs(a - c) <= 0.01 * std::abs(c) ? 1 : 0;
    product += a * c;
    actual_squares += a * a;
    candidate_squares += c * c;
  }
  const double norms = std::sqrt(actual_squares * candidate_squares);
  return agreeing / sampled + (norms > 0 ? std::abs(product) / norms / 2 : 0);
}

bool is_named_like_a_golden(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::any_of(std::array{"gold", "ref", "expect", "want"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

std::optional<GoldenPair> pair_up(const Output& output, const NamedTensor& candidate) {
  Tensor actual = tensor_of(output, output.dtype());
  Tensor golden = candidate.tensor;
  if (golden.dtype == DType::u8 && golden.contiguous() && golden.count() == output.tensor().addresses().size()) {
    golden = Tensor::over(actual.dtype, actual.shape, golden.data, golden.owner);
  }
  if (golden.count() != actual.count() || golden.count() == 0 || is_float(golden.dtype) != is_float(actual.dtype))
    return std::nullopt;
  if (is_an_input(golden, *output.record)) return std::nullopt;
  actual = reshaped(actual, golden.shape);
  bool differs = false;
  for_each_mismatch_run(actual, golden, {}, [&](std::int64_t, std::int64_t) { differs = true; });
  if (!differs) return std::nullopt;
  const char* quote = candidate.name.find(' ') == std::string::npos ? "`" : "";  // A variable, or a description.
  return GoldenPair{
      actual, golden,
      fmt::format("the test compares by hand, so {0}{1}{0} was taken as the golden", quote, candidate.name)};
}

/// Whether the test has a copy of the output: the sign that this is the one it looked at.
bool is_held(const Output& output, const std::vector<NamedTensor>& candidates) {
  return std::ranges::any_of(candidates, [&](const NamedTensor& candidate) {
    const Tensor& tensor = candidate.tensor;
    return tensor.contiguous() && byte_size(tensor.dtype, tensor.count()) == output.tensor().addresses().size() &&
           std::memcmp(tensor.data, output.tensor().after.get(), output.tensor().bytes) == 0;
  });
}

/// A tensor that a launch neither reads nor writes, and that holds data: an ignored input, or state that is not
/// updated.
bool is_ignored_data(const Output& output) {
  const LaunchTensor& tensor = output.tensor();
  const auto period = static_cast<std::size_t>(byte_size(output.dtype(), 8));
  return output.trace().written.empty() && !tensor.may_be_unwritten && tensor.bytes > period &&
         std::memcmp(tensor.after.get(), tensor.after.get() + period, tensor.bytes - period) != 0;
}

/// Whether an output that was written has no likelier golden than this one.
bool is_meant_for(const Output& output, const NamedTensor& candidate, const std::vector<NamedTensor>& candidates) {
  const std::optional<GoldenPair> pair = output.trace().written.empty() ? std::nullopt : pair_up(output, candidate);
  return pair && std::ranges::none_of(candidates, [&](const NamedTensor& other) {
           return other.tensor.count() == pair->actual.count() && !is_an_input(other.tensor, *output.record) &&
                  (is_named_like_a_golden(other.name) || pair_up(output, other)) &&
                  likeness(pair->actual, other.tensor) > likeness(pair->actual, pair->golden);
         });
}

bool nearly_agree(const GoldenPair& pair) { return likeness(pair.actual, pair.golden) >= kLikenessOfRoundings; }

/// Among several outputs, one that is right but for roundings is the most like its golden, and is not why the test
/// fails if another is far from every golden. This finds such an output, and a golden that fits no output.
std::optional<GoldenPair> unmatched_pair(const std::vector<Output>& outputs,
                                         const std::vector<NamedTensor>& candidates) {
  const auto agree = [](const Output& output, const NamedTensor& candidate) {
    const std::optional<GoldenPair> pair = pair_up(output, candidate);
    return is_named_like_a_golden(candidate.name) && (pair ? nearly_agree(*pair) : is_held(output, {candidate}));
  };
  std::vector<GoldenPair> pairs;
  for (const NamedTensor& golden : candidates) {
    const auto fits = [&](const Output& output) { return agree(output, golden); };
    if (!is_named_like_a_golden(golden.name) || std::ranges::any_of(outputs, fits)) continue;
    for (const Output& output : outputs) {
      const auto serves = [&](const NamedTensor& candidate) { return agree(output, candidate); };
      if (output.trace().written.empty() || std::ranges::any_of(candidates, serves)) continue;
      if (std::optional<GoldenPair> pair = pair_up(output, golden)) pairs.push_back(std::move(*pair));
    }
  }
  if (pairs.empty()) return std::nullopt;
  return std::ranges::max(pairs, {}, [](const GoldenPair& pair) { return likeness(pair.actual, pair.golden); });
}

Tensor read_one(const std::string& file, const RawLayout& layout) {
  const std::vector<NamedTensor> tensors = read_tensors(file, is_raw(file) ? layout : RawLayout{});
  if (tensors.size() != 1) refuse("{} holds {} tensors, and --golden needs a file with one", file, tensors.size());
  return tensors.front().tensor;
}

/// The type of a raw file that the test wrote: that of the output which has the same bytes, or else the golden's.
DType dtype_of_raw(const std::string& file, const std::string& golden) {
  if (const auto map = OutputMap::find(read_one(file, {DType::u8}))) return map->unwritten().dtype();
  if (is_raw(golden))
    refuse("{} holds no kernel's output, so its element type is unknown; give the golden as .npy", file);
  return read_one(golden, {}).dtype;
}

}  // namespace

std::optional<GoldenPair> likeliest_golden(const std::vector<NamedTensor>& candidates) {
  std::optional<GoldenPair> best;
  double best_score = -1;
  std::int64_t pairs = 0;
  std::vector<Output> outputs = recent_outputs();
  const LaunchRecord* last = outputs.empty() ? nullptr : outputs.front().record;
  std::erase_if(outputs, [&](const Output& output) { return output.record != last; });
  const auto is_unheld = [&](const Output& output) { return !is_held(output, candidates); };
  // The test has a copy of every input, which says nothing.
  if (std::ranges::any_of(outputs, [&](const Output& each) { return !is_ignored_data(each) && !is_unheld(each); }))
    std::erase_if(outputs, is_unheld);
  for (const Output& output : outputs) {
    const bool is_ignored = is_ignored_data(output);
    for (const NamedTensor& candidate : candidates) {
      auto pair = pair_up(output, candidate);
      const auto has_claim = [&](const Output& other) { return is_meant_for(other, candidate, candidates); };
      if (!pair || (is_ignored && std::ranges::any_of(outputs, has_claim))) continue;
      ++pairs;
      const double score = likeness(pair->actual, pair->golden) + (is_named_like_a_golden(candidate.name) ? 0.5 : 0) -
                           (output.trace().written.empty() ? 0.125 : 0);
      if (score <= best_score) continue;
      best_score = score;
      best = std::move(pair);
    }
  }
  if (best && nearly_agree(*best)) {
    if (std::optional<GoldenPair> other = unmatched_pair(outputs, candidates)) return other;
  }
  return pairs == 1 || best_score >= kConvincingLikeness ? best : std::nullopt;
}

GoldenPair golden_from_file(const std::string& output, const std::string& file) {
  const std::vector<Output> outputs = recent_outputs();
  const auto named = std::ranges::find_if(outputs, [&](const Output& each) { return each.tensor().name == output; });
  GoldenPair pair{.source = fmt::format("the golden is {}", file)};
  if (named != outputs.end()) {
    pair.actual = tensor_of(*named, named->dtype());
  } else if (std::filesystem::is_regular_file(output)) {
    pair.actual = read_one(output, {is_raw(output) ? std::optional(dtype_of_raw(output, file)) : std::nullopt});
  } else {
    std::string names;
    for (const Output& each : outputs) {
      if (each.record == outputs.front().record)
        names += fmt::format("{}`{}`", names.empty() ? "; the outputs are " : ", ", each.tensor().name);
    }
    refuse("--golden names `{}`, which is neither an output of a kernel nor a file that the test wrote{}", output,
           names);
  }
  pair.golden = read_one(file, {pair.actual.dtype});
  if (pair.golden.count() != pair.actual.count()) {
    refuse("`{}` has {} elements, and its golden {} has {}", output, pair.actual.count(), file, pair.golden.count());
  }
  if (pair.actual.shape.size() <= 1) pair.actual = reshaped(pair.actual, pair.golden.shape);
  if (pair.golden.shape.size() <= 1) pair.golden = reshaped(pair.golden, pair.actual.shape);
  return pair;
}

}  // namespace tileprobe
