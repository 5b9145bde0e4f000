#include "driver/pl_dumps/launch.h"

#include <map>

#include "base/parallel.h"
#include "formats/wording.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe::driver {
namespace {

constexpr std::int64_t kAssumedExtent = 128;
constexpr std::int64_t kMostMadeElements = std::int64_t{1} << 28;

struct Recipe {
  float lowest, highest;
  int integers;  ///< They count from 0.
  std::int64_t scalar;
};

constexpr Recipe kRecipes[kInputRecipes] = {{-2, 2, 16, 8}, {0.25F, 1, 4, 2}, {0.01F, 0.1F, 2, 1}};

/// SplitMix64, which gives any element of its stream at once.
float unit_at(std::uint64_t index) {
  std::uint64_t z = index * 0x9E37'79B9'7F4A'7C15;
  z = (z ^ z >> 30) * 0xBF58'476D'1CE4'E5B9;
  z = (z ^ z >> 27) * 0x94D0'49BB'1331'11EB;
  return static_cast<float>(z >> 40) * 0x1p-24F;
}

Tensor made_up(DType dtype, const Shape& shape, const Recipe& recipe, std::uint64_t stream) {
  constexpr std::int64_t kChunk = 1 << 12;
  Tensor tensor = allocate(dtype, shape);
  const std::int64_t count = tensor.count();
  const auto integers = static_cast<float>(dtype == DType::boolean ? 2 : std::min(recipe.integers, 2 * bits(dtype)));
  const float lowest = dtype == DType::f8e8m0 ? std::abs(recipe.lowest) / 4 : recipe.lowest;
  parallel_for((count + kChunk - 1) / kChunk, [&, has_fraction = is_float(dtype)](std::int64_t chunk) {
    float numbers[kChunk];
    const std::int64_t first = chunk * kChunk, length = std::min(kChunk, count - first);
    for (std::int64_t i = 0; i < length; ++i) {
      const float unit = unit_at((stream << 40) + first + i);
      numbers[i] = has_fraction ? lowest + unit * (recipe.highest - lowest)
                                : static_cast<float>(static_cast<int>(unit * integers));
    }
    cast(dtype, mutable_data(tensor) + bytes_of(dtype, first), DType::f32, numbers, length, {});
  });
  return tensor;
}

/// The files that there are. A tensor without memory stands for each of the others.
std::vector<Tensor> read_given(const DumpSignature& signature, const std::string& file, GivenInputs& given) {
  ir::Graph graph{.name = signature.entry};
  graph.site = graph.sites.intern({Location{file, signature.line}}, signature.entry);
  std::vector<Tensor> tensors;
  for (const DumpParameter& parameter : signature.parameters) {
    graph.parameters.push_back(graph.add_value(parameter.type, parameter.name));
    tensors.push_back({.shape = parameter.type.shape});
  }
  given.apply(graph, tensors);
  return tensors;
}

std::map<std::string, std::int64_t> given_extents(const DumpSignature& signature, const std::string& file,
                                                  std::span<const Tensor> tensors) {
  std::map<std::string, std::int64_t> extents;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const DumpParameter& parameter = signature.parameters[i];
    for (std::size_t axis = 0; tensors[i].owner && axis < parameter.extents.size(); ++axis) {
      const std::string& label = parameter.extents[axis];
      const std::int64_t extent = tensors[i].shape[axis];
      if (!label.empty() && extents.try_emplace(label, extent).first->second != extent) {
        refuse("the input `{}` has the shape {}, but an earlier input makes {} {} ({}:{})", parameter.name,
               to_string(tensors[i].shape), label, extents[label], formats::printable(file), signature.line);
      }
    }
  }
  return extents;
}

}  // namespace

DumpLaunch launch_for(const DumpSignature& signature, const std::string& file, GivenInputs& given, int recipe) {
  const Recipe& chosen = kRecipes[recipe];
  std::vector<Tensor> tensors = read_given(signature, file, given);
  std::map<std::string, std::int64_t> extents = given_extents(signature, file, tensors);
  DumpLaunch launch;
  std::string generated;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const auto& [parameter, type, labels, is_scalar] = signature.parameters[i];
    Tensor& tensor = tensors[i];
    if (is_scalar) {
      const double number = tensor.owner           ? tensor.at(0)
                            : is_float(type.dtype) ? 0.75
                                                   : static_cast<double>(chosen.scalar);
      if (is_float(type.dtype)) {
        launch.arguments.emplace_back(number);
      } else {
        launch.arguments.emplace_back(static_cast<std::int64_t>(number));
      }
      if (!tensor.owner) launch.assumptions.push_back(fmt::format("`{}` is {}", parameter, number));
      continue;
    }
    if (!tensor.owner) {
      for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
        if (tensor.shape[axis] != ir::kDynamic) continue;
        const auto [extent, is_new] = extents.try_emplace(labels[axis], kAssumedExtent);
        tensor.shape[axis] = extent->second;
        if (is_new) launch.assumptions.push_back(fmt::format("the extent `{}` is {}", labels[axis], kAssumedExtent));
      }
      if (count_of(tensor.shape) > kMostMadeElements) {
        refuse("`{}` has the shape {}, and no more than {} elements are generated ({}:{})", parameter,
               to_string(tensor.shape), kMostMadeElements, formats::printable(file), signature.line);
      }
      tensor = made_up(type.dtype, tensor.shape, chosen, i + 1);
      generated += fmt::format("{}`{}`", generated.empty() ? "" : ", ", parameter);
    }
    launch.arguments.emplace_back(tensor.shape);
    launch.tensors.push_back(tensor);
  }
  if (!generated.empty()) {
    launch.assumptions.push_back(fmt::format("generated, with floats from {} to {} and integers from 0 to {}: {}",
                                             chosen.lowest, chosen.highest, chosen.integers - 1, generated));
  }
  return launch;
}

}  // namespace tileprobe::driver
