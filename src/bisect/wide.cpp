#include "bisect/wide.h"

#include "base/error.h"
#include "ir/well_formed.h"

namespace tileprobe::bisect {
namespace {

class Widener {
 public:
  Widener(const ir::Graph& narrow, double sine_error) : narrow_(narrow), wide_(narrow), sine_error_(sine_error) {}

  ir::Graph run() {
    for (ir::ValueInfo& value : wide_.values) {
      if (is_float(value.type.dtype)) value.type.dtype = DType::f64;
    }
    widen(wide_.body);
    return std::move(wide_);
  }

 private:
  void widen(ir::Block& block) {
    ir::Block done;
    for (ir::Node& node : block) {
      for (ir::Block& inner : node.blocks) widen(inner);
      if (std::optional<ir::Attributes> attributes = wide_attributes(node)) {
        node.attributes = std::move(*attributes);
        const bool is_disturbed = sine_error_ > 0 && (node.is("sin") || node.is("cos"));
        done.push_back(std::move(node));
        if (is_disturbed) disturb_last(done);
      } else {
        keep_narrow(std::move(node), done);
      }
    }
    block = std::move(done);
  }

  /// The error swings so quickly with the argument that those of two elements do not cancel.
  void disturb_last(ir::Block& done) {
    constexpr double kFrequency = 997;
    const Site site = done.back().site;
    const ir::Value argument = done.back().operands.front(), exact = wide_.add_value(wide_.type(argument));
    const ir::Value result = std::exchange(done.back().results.front(), exact);
    const auto add = [&](std::string_view operation, std::vector<ir::Value> operands, ir::Attributes attributes = {}) {
      return done.emplace_back(wide_.make(operation, std::move(operands), std::move(attributes), site)).results.front();
    };
    const auto times = [&](ir::Value value, double factor) {
      const std::string dtype(tileprobe::name(DType::f64));
      return add("mul", {value, add("full", {}, {{"dtype", dtype}, {"shape", ir::Exprs()}, {"value", factor}})});
    };
    const ir::Value error = times(add("cos", {times(argument, kFrequency)}), sine_error_);
    done.push_back({ir::find_operation("add"), {exact, error}, {result}, {}, {}, site});
  }

  [[nodiscard]] std::optional<ir::Attributes> wide_attributes(const ir::Node& node) const {
    if (node.is("bitcast")) return std::nullopt;
    ir::Attributes attributes = node.attributes;
    if (node.results.empty()) return attributes;
    const DType dtype = narrow_.type(node.results.front()).dtype;
    if (attributes.has("dtype") && is_float(dtype)) attributes.set("dtype", std::string(tileprobe::name(DType::f64)));
    // Between equal types, `round` means to whole numbers.
    if (node.is("cast") && is_float(dtype) && narrow_.type(node.operands.front()).dtype != dtype)
      attributes.erase("round");
    try {
      ir::infer(*node.operation, wide_, node.operands, attributes);
    } catch (const InputError&) {
      return std::nullopt;
    }
    return attributes;
  }

  void keep_narrow(ir::Node node, ir::Block& done) {
    const auto to = [](DType dtype) { return ir::Attributes{{"dtype", std::string(tileprobe::name(dtype))}}; };
    for (ir::Value& operand : node.operands) {
      if (const DType dtype = narrow_.type(operand).dtype; is_float(dtype))
        operand = done.emplace_back(wide_.make("cast", {operand}, to(dtype), node.site)).results.front();
    }
    ir::Block casts;
    for (ir::Value& result : node.results) {
      if (!is_float(narrow_.type(result).dtype)) continue;
      const ir::Value own = wide_.add_value(narrow_.type(result));
      casts.push_back({ir::find_operation("cast"), {own}, {std::exchange(result, own)}, to(DType::f64), {}, node.site});
    }
    done.push_back(std::move(node));
    done.insert(done.end(), casts.begin(), casts.end());
  }

  const ir::Graph& narrow_;
  ir::Graph wide_;
  double sine_error_;
};

/// Empty if one memory is seen as floats and as something else.
std::optional<std::vector<Tensor>> wide_inputs(const Placement& inputs) {
  std::vector<std::optional<DType>> dtypes(inputs.memories.size());
  std::vector<Tensor> memories(inputs.memories.size()), tensors;
  for (const auto& [tensor, region, offset, taints] : inputs.arguments) {
    const bool is_first = !dtypes[region];
    if (!is_first && *dtypes[region] != tensor.dtype && (is_float(*dtypes[region]) || is_float(tensor.dtype)))
      return std::nullopt;
    dtypes[region] = tensor.dtype;
    if (!is_float(tensor.dtype)) {
      tensors.push_back(tensor);
      continue;
    }
    const std::int64_t width = bits(tensor.dtype) / 8, count = inputs.memories[region].count() / width;
    Tensor& memory = memories[region];
    if (is_first) {
      memory = allocate(DType::f64, {count});
      if (count > 0)
        Tensor::over(tensor.dtype, {count}, inputs.memories[region].data)
            .read(0, count, DType::f64, mutable_data(memory));
    }
    tensors.push_back(Tensor::over(DType::f64, tensor.shape, data_as<double>(memory) + offset / width, memory.owner));
  }
  return tensors;
}

}  // namespace

Run run_wide(const ir::Graph& graph, const Placement& inputs, const ir::RunOptions& options, double sine_error) {
  const ir::Graph wide = Widener(graph, sine_error).run();
  if (const auto flaw = ir::find_flaw(wide)) return {.obstacle = flaw->message};
  const auto tensors = wide_inputs(inputs);
  if (!tensors) return {.obstacle = "arguments of different types overlap"};
  return run_on_copies(wide, {}, Placement(*tensors), options);
}

}  // namespace tileprobe::bisect
