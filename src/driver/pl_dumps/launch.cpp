#include "driver/pl_dumps/launch.h"

#include <map>

#include "base/error.h"
#include "driver/generated_input.h"
#include "formats/wording.h"
#include "tensor/layout.h"

namespace tileprobe::driver {
namespace {

constexpr std::int64_t kAssumedExtent = 128;

struct Recipe {
  InputRange range;
  std::int64_t scalar;
};

constexpr Recipe kRecipes[kInputRecipes] = {{{}, 8}, {{0.25F, 1, 4}, 2}, {{0.01F, 0.1F, 2}, 1}};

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
      if (count_of(tensor.shape) > kMostGeneratedElements) {
        refuse("`{}` has the shape {}, and no more than {} elements are generated ({}:{})", parameter,
               to_string(tensor.shape), kMostGeneratedElements, formats::printable(file), signature.line);
      }
      tensor = generated_input(type.dtype, tensor.shape, chosen.range, i + 1);
      generated += fmt::format("{}`{}`", generated.empty() ? "" : ", ", parameter);
    }
    launch.arguments.emplace_back(tensor.shape);
    launch.tensors.push_back(tensor);
  }
  if (!generated.empty()) {
    launch.assumptions.push_back(fmt::format("generated, with floats from {} to {} and integers from 0 to {}: {}",
                                             chosen.range.lowest, chosen.range.highest, chosen.range.integers - 1,
                                             generated));
  }
  return launch;
}

}  // namespace tileprobe::driver
