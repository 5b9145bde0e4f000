#include "verify/probes.h"

#include "base/error.h"
#include "formats/pypto/description.h"
#include "formats/pypto/dtypes.h"
#include "ir/run/state.h"

namespace tileprobe::verify {
namespace {

/// Not through `Step::input`, which would count as a read by the kernel.
Tensor valid_box(const ir::Step& step, std::size_t operand) {
  return crop(step.held(operand).data, step.valid(operand));
}

/// "<64x64xFP16/40x64xFP16>"
std::string type_line(const ir::Held& held) {
  const auto type = [&](const Shape& shape) {
    return fmt::format("{}{}{}", formats::joined(shape, 'x'), shape.empty() ? "" : "x",
                       formats::pypto_name(held.data.dtype));
  };
  return fmt::format("<{}/{}>", type(held.shape), type(held.valid));
}

}  // namespace

void Probes::executed(ir::Step& step) {
  const ir::Node& node = step.node();
  if (!node.is("print") && !node.is("save")) return;
  if (node.attributes.has("condition") && step.integer("condition") == 0) return;
  if (node.is("print")) return print_(formatted(step));
  save(safe_file_name(formatted(step)), valid_box(step, 0));
}

std::string Probes::formatted(const ir::Step& step) const {
  const std::string& format = step.attributes().text("format");
  const Shape scalars = step.attributes().has("scalars") ? step.integers("scalars") : Shape();
  std::string text;
  std::size_t tensor = 0;
  std::size_t scalar = 0;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '$' || format[++at] == '$') {
      text += format[at];
    } else if (format[at] == 's' && scalar < scalars.size()) {
      text += std::to_string(scalars[scalar++]);
    } else if (format[at] == 't' && tensor < step.operand_count()) {
      // A tensor that the user has not introduced goes by its name.
      const std::string& name = step.state().graph.values[step.node().operands[tensor]].name;
      if (text.empty() && !name.empty()) text = name + ':';
      text += type_line(step.held(tensor)) + '\n' + print_values(valid_box(step, tensor), options_);
      ++tensor;
    } else {
      refuse("the format of `{}` has a `$` that stands for nothing", step.node().operation->name);
    }
  }
  return text;
}

void Probes::save(const std::string& name, const Tensor& tensor) {
  invariant(output_ != nullptr, "a graph that saves has an output folder");
  std::string stem;
  do stem = formats::repeated_name(name, repeats_[name]++);
  while (!stems_.insert(stem).second);
  output_->write("tensor/" + stem + ".data", tensor);
  output_->write("tensor/" + stem + ".csv", formats::describe(tensor));
}

}  // namespace tileprobe::verify
