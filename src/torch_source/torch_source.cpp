#include "torch_source/torch_source.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "base/error.h"
#include "ir/operation.h"
#include "ir/spelling.h"
#include "ir/usage.h"
#include "torch_source/bindings.h"
#include "torch_source/computing.h"
#include "torch_source/prelude.h"

namespace tileprobe::torch_source {
namespace {

constexpr std::string_view kOpening = R"("""Written by tileprobe.

A tile's variable holds its valid box. Padding and unwritten memory read as 0, and sums take PyTorch's order.
"""

import collections
import itertools
import math

import torch
)";

using FunctionNames = std::map<const ir::Node*, std::string>;

/// One Python function, as it is being written.
struct Function {
  std::string text;
  int depth = 0;
  bool uses_pipes = false;
  bool may_yield = false;
  Location last_line;
};

class GraphWriter {
 public:
  GraphWriter(const ir::Graph& graph, const FunctionNames& functions, const Names& names, bool checks_shapes)
      : graph_(graph), words_(graph, names), bindings_(graph), functions_(functions), checks_shapes_(checks_shapes) {}

  std::string write() {
    const std::string entry = function(fmt::format("{}({})", graph_.name, joined(graph_.parameters)), nullptr, [&] {
      for (const ir::Value parameter : graph_.parameters) take(parameter);
      block(graph_.body);
      give_back();
    });
    return tasks_ + entry;
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    open_.text.append(4 * static_cast<std::size_t>(open_.depth), ' ');
    open_.text.append(fmt::format(text, std::forward<Args>(args)...)) += '\n';
    ++statements_;
  }

  void indented(const std::function<void()>& body) {
    ++open_.depth;
    const std::size_t before = statements_;
    body();
    if (statements_ == before) line("pass");
    --open_.depth;
  }

  std::string function(const std::string& head, const ir::Node* task, const std::function<void()>& body) {
    Function outer = std::exchange(open_, {});
    indented([&] {
      for (const ir::Value value : variables(bindings_.declared_in(task))) declare(value);
      body();
    });
    const Function done = std::exchange(open_, std::move(outer));
    return fmt::format("\n\ndef {}:\n{}{}", head, done.uses_pipes ? "    pipes = _Pipes()\n" : "", done.text);
  }

  [[nodiscard]] Values variables(Values values) const {
    std::erase_if(values, [&](ir::Value value) { return words_.is_inlined(value); });
    return values;
  }

  [[nodiscard]] std::string joined(const Values& values) const {
    std::string text;
    for (const ir::Value value : variables(values)) text.append(text.empty() ? "" : ", ") += words_.of(value);
    return text;
  }

  void declare(ir::Value value) {
    const ir::Type& type = graph_.type(value);
    if (type.is_scalar) return line("{} = 0", words_.of(value));
    Shape shape = type.shape;
    std::ranges::replace(shape, ir::kDynamic, 0);
    line("{} = torch.zeros({}, dtype={})", words_.of(value), to_string(shape), held_type(type.dtype));
  }

  void take(ir::Value parameter) {
    const ir::Type& type = graph_.type(parameter);
    const std::string name = words_.of(parameter);
    if (type.shape.empty()) {
      const char* wide = is_float(type.dtype) ? "float64" : "int64";
      return line("{} = {}", name, held_as(fmt::format("torch.as_tensor({}, dtype=torch.{})", name, wide), type.dtype));
    }
    if (type.dtype == DType::i4) {
      line("{0}__bytes, {0} = {0}.view(torch.uint8), _unpacked({0})", name);
    } else if (held_type(type.dtype) != torch_type(type.dtype)) {
      line("{0} = {0}.view({1})", name, held_type(type.dtype));
    }
    check(parameter);
  }

  void give_back() {
    const ir::Usage usage(graph_);
    for (const ir::Value parameter : graph_.parameters) {
      if (graph_.type(parameter).dtype == DType::i4 && usage.is_written[parameter])
        line("{0}__bytes.copy_(_packed({0}))", words_.of(parameter));
    }
    if (!returned_.empty()) line("return {}", fmt::join(returned_, ", "));
  }

  [[nodiscard]] std::string as_result(ir::Value value) const {
    const DType dtype = graph_.type(value).dtype;
    std::string text = words_.of(value);
    if (!words_.extents.is_whole(value)) text = fmt::format("_fit({}, {})", text, words_.shape(value));
    if (dtype == DType::i4) return fmt::format("_packed({})", text);
    return held_type(dtype) == torch_type(dtype) ? text : fmt::format("{}.view({})", text, torch_type(dtype));
  }

  void check(ir::Value value) {
    const ir::Type& type = graph_.type(value);
    if (!checks_shapes_) return;
    Texts shape;
    for (const std::int64_t extent : type.shape)
      shape.push_back(extent == ir::kDynamic ? "None" : std::to_string(extent));
    line(R"(_check("{0}", {0}, {1}, {2}{3}))", words_.of(value), listed(shape), held_type(type.dtype),
         words_.extents.is_whole(value) ? "" : ", is_whole=False");
  }

  void block(const ir::Block& nodes) {
    for (const ir::Node& node : nodes) statement(node);
  }

  void statement(const ir::Node& node) {
    if (node.is("save") && node.attributes.has("returned")) returned_.push_back(as_result(node.operands.front()));
    const bool is_inlined = node.blocks.empty() && !node.results.empty() && words_.is_inlined(node.results.front());
    if (is_inlined || node.is("save") || node.is("print") || node.attributes.flag("frozen")) return;
    if (node.is("strand")) return block(node.blocks.front());
    const std::vector<Location>& lines = graph_.sites.lines(node.site);
    const Location where = lines.empty() ? Location{} : lines.front();
    if (!lines.empty() && std::exchange(open_.last_line, where) != where) {
      line("# {}:{}", ir::escaped(where.file.substr(where.file.rfind('/') + 1)), where.line);
      --statements_;
    }
    if (!node.blocks.empty()) return control(node);
    try {
      if (!scalar(node) && !exchange(node) && !is_about_addresses(node)) tensors(node);
    } catch (const InputError& cause) {
      refuse("{}:{}: `{}` cannot be written as PyTorch: {}", where.file, where.line, node.operation->name,
             cause.what());
    }
  }

  [[nodiscard]] std::string expr(const ir::Node& node, std::string_view key) const {
    return words_.of(node.attributes.expr(key));
  }

  void control(const ir::Node& node) {
    if (node.is("loop")) return loop(node);
    if (node.is("task")) return task(node);
    if (node.is("together")) return together(node);
    if (!node.is("if")) refuse("`{}` cannot be written as PyTorch", node.operation->name);
    line("if {}:", expr(node, "condition"));
    indented([&] { block(node.blocks[0]); });
    if (node.blocks[1].empty()) return;
    line("else:");
    indented([&] { block(node.blocks[1]); });
  }

  void loop(const ir::Node& node) {
    Texts bounds{expr(node, "start"), expr(node, "stop"), expr(node, "step")};
    if (bounds.back() == "1") bounds.pop_back();
    if (bounds.size() == 2 && bounds.front() == "0") bounds.erase(bounds.begin());
    line("for {} in range({}):", words_.of(node.results.front()), fmt::join(bounds, ", "));
    indented([&] {
      if (node.attributes.has("while")) {
        line("if not {}:", as_operand(expr(node, "while")));
        indented([&] { line("break"); });
      }
      block(node.blocks.front());
    });
  }

  void task(const ir::Node& node) {
    const std::string call = fmt::format("{}({})", functions_.at(&node), joined(bindings_.taken_by(node)));
    const std::string given = joined(bindings_.given_by(node));
    tasks_ += function(call, &node, [&] {
      block(node.blocks.front());
      if (!given.empty()) line("return {}", given);
    });
    // Tasks run in the order of the text, so an id has only to be valid.
    if (!node.results.empty()) line("{} = 0", words_.of(node.results.front()));
    line("{}{}{}", given, given.empty() ? "" : " = ", call);
  }

  void together(const ir::Node& node) {
    Texts cores;
    const bool may_yield = std::exchange(open_.may_yield, true);
    for (const ir::Node& core : node.blocks.front()) {
      line("def {}():", cores.emplace_back(functions_.at(&core)));
      indented([&] {
        if (const std::string given = joined(bindings_.given_by(core)); !given.empty()) line("nonlocal {}", given);
        statement(core);
      });
    }
    open_.may_yield = may_yield;
    line("{}", awaited(fmt::format("together({})", fmt::join(cores, ", "))));
  }

  std::string awaited(const std::string& call) {
    open_.uses_pipes = true;
    return open_.may_yield ? "yield from pipes." + call : fmt::format("pipes.run(pipes.{})", call);
  }

  bool exchange(const ir::Node& node) {
    if (!node.is("push") && !node.is("pop") && !node.is("signal") && !node.is("await")) return false;
    const std::string channel = expr(node, "channel");
    open_.uses_pipes = true;
    if (node.is("push")) line("pipes.push({}, {})", channel, words_.of(node.operands.front()));
    if (node.is("signal")) line("pipes.signal({})", channel);
    if (node.is("await")) line("{}", awaited(fmt::format("wait({}, {})", channel, expr(node, "least"))));
    if (!node.is("pop")) return true;
    const std::string tile = as_operand(awaited(fmt::format("pop({})", channel)));
    const std::string shape = words_.of(node.attributes.exprs("shape"));
    assign(node, node.attributes.has("valid")
                     ? fmt::format("_fit({}, _within({}, {}))", tile, words_.of(node.attributes.exprs("valid")), shape)
                     : fmt::format("_cut({}, {})", tile, shape));
    return true;
  }

  /// A variable has no address.
  static bool is_about_addresses(const ir::Node& node) { return node.is("occupy") || node.is("inspect"); }

  bool scalar(const ir::Node& node) {
    const bool is_set = node.is("set_scalar");
    if (!is_set && (node.results.empty() || !graph_.type(node.results.front()).is_scalar)) return false;
    const std::string name = words_.of(is_set ? node.operands.front() : node.results.front());
    if (is_set || node.is("scalar")) return line("{} = {}", name, expr(node, "value")), true;
    if (node.operands.empty()) return false;
    const ir::Value tensor = node.operands.front();
    if (node.is("element")) {
      const std::string held =
          words_.extents.is_whole(tensor) ? words_.of(tensor) : "_padded(" + words_.of(tensor) + ')';
      const ir::Exprs& index = node.attributes.exprs("index");
      line("{} = int({})", name, numbers_in(index.empty() ? held : held + words_.of(index), graph_.type(tensor).dtype));
    } else {
      line("{} = {}[{}]", name, node.is("size") ? words_.shape(tensor) : words_.of(tensor) + ".shape",
           expr(node, "axis"));
    }
    return true;
  }

  void tensors(const ir::Node& node) {
    if (const auto text = written(words_, node)) return line("{}", *text);
    std::optional<std::string> text = arranged(words_, node);
    if (!text) text = computed(words_, node);
    if (!text) refuse("the `pl` dialect has no such operation");
    assign(node, *text);
  }

  /// What is going to be written needs memory of its own, with room for its padding.
  void assign(const ir::Node& node, const std::string& text) {
    const bool has_own = node.is("declare") || node.is("full") || node.is("alias") || text.starts_with("_view(");
    const bool is_single = node.results.size() == 1;
    const auto own = [&](const std::string& made, ir::Value result) {
      return words_.is_mutable(result) && !has_own ? copied(words_, made, result) : made;
    };
    line("{} = {}", joined(node.results), is_single ? own(text, node.results.front()) : text);
    for (const ir::Value result : node.results) {
      if (!is_single && words_.is_mutable(result)) line("{} = {}", words_.of(result), own(words_.of(result), result));
      check(result);
    }
  }

  const ir::Graph& graph_;
  const Words words_;
  const Bindings bindings_;
  const FunctionNames& functions_;
  const bool checks_shapes_;
  Function open_;
  std::size_t statements_ = 0;
  std::string tasks_;
  Texts returned_;
};

void name_functions(const ir::Graph& graph, Names& names, FunctionNames& functions) {
  const auto hint = [](const ir::Node& node, std::string_view key, const std::string& otherwise) {
    const auto* text = std::get_if<std::string>(node.attributes.find(key));
    return text != nullptr ? *text : otherwise;
  };
  ir::walk(graph.body, [&](const ir::Node& node) {
    if (node.is("task")) functions[&node] = names.fresh(hint(node, "name", graph.name + "_task"));
    if (!node.is("together")) return;
    for (const ir::Node& core : node.blocks.front()) functions[&core] = names.fresh(hint(core, "name", "core"));
  });
}

}  // namespace

std::string write(std::span<const ir::Graph> graphs, bool checks_shapes) {
  Names names;
  FunctionNames functions;
  for (const ir::Graph& graph : graphs) names.reserve(graph.name);
  for (const ir::Graph& graph : graphs) name_functions(graph, names, functions);
  std::string source;
  for (const ir::Graph& graph : graphs) source += GraphWriter(graph, functions, names, checks_shapes).write();
  return std::string(kOpening) + source + helpers_for(source);
}

}  // namespace tileprobe::torch_source
