#include "diagnose/retrial/slips.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "ir/usage.h"
#include "trace/fault.h"

namespace tileprobe::retrial {
namespace {

using ir::Node;
using ir::Value;
using Latest = Spelling::Latest;

// The costs.
constexpr double kIdleAxis = 0.3, kOtherAxis = 0.5, kOddOffsets = 0.9, kOtherValidShape = 1.2, kOtherOffsets = 1.5,
                 kSwappedOperands = 1.8, kSwappedParameters = 1.9;
constexpr double kUnusedValue = 0.2, kValueOfOtherShape = 1, kValueOfSameShape = 2, kWholeTensor = 2.5;
constexpr double kPerValueBetween = 0.04, kLeavesValueUnused = 3;
constexpr std::size_t kMostValuesInReach = 32;

bool has_axis(const Node& node) {
  return node.attributes.has("axis") && !node.operands.empty() && !node.is("size") && !node.is("valid_size");
}

class SlipFinder {
 public:
  explicit SlipFinder(const Spelling& spelling) : spelling_(spelling), graph_(spelling.graph) {
    ir::walk(graph_.body, [&](const Node& node) {
      if (!met_.insert(spelling_.name_of(node)).second) return;
      if (node.attributes.has("offsets")) boxes_.push_back(&node);
    });
    met_.clear();
    in_scope_ = graph_.parameters;
    visit(graph_.body);
    swapped_parameters();
  }

  std::vector<Slip> slips;

 private:
  void visit(const ir::Block& block) {
    const std::size_t outer = in_scope_.size();
    for (const Node& node : block) {
      if (!spelling_.lines_of(node).empty() && !node.is("bind")) look_at(node);
      std::ranges::copy_if(node.results, std::back_inserter(in_scope_),
                           [&](Value value) { return spelling_.source_of(value) == value; });
      for (const ir::Block& inner : node.blocks) visit(inner);
    }
    in_scope_.resize(outer);
  }

  void look_at(const Node& node) {
    const bool is_new = met_.insert(spelling_.name_of(node)).second;
    const bool has_operands = !node.is("size") && !node.is("valid_size");
    for (std::size_t slot = node.operation->writes_operand ? 1 : 0; has_operands && slot < node.operands.size(); ++slot)
      other_operands(node, slot, is_new);
    if (!is_new) return;
    if (has_axis(node)) other_axes(node);
    if (node.is("matmul")) transpositions(node);
    if (node.is("sub") || node.is("div")) swapped_operands(node);
    if (node.attributes.has("offsets")) other_offsets(node);
    if (node.is("view")) other_valid_shapes(node);
  }

  [[nodiscard]] std::string call(const Node& node) const { return fmt::format("`{}`", graph_.sites.call(node.site)); }
  [[nodiscard]] int line(const Node& node) const { return spelling_.lines_of(node).front().line; }

  [[nodiscard]] std::string describe(Value value) const {
    const Node* definer = spelling_.definer(value);
    if (definer == nullptr) return fmt::format("`{}`", graph_.values[spelling_.source_of(value)].name);
    if (spelling_.lines_of(*definer).empty()) return "another value";
    return fmt::format("the result of {} in line {}", call(*definer), line(*definer));
  }

  Slip& add(Slip::Kind kind, double cost, const Node& node, Cause cause, const Wording& wording, std::string condition,
            Spelling::Change change) {
    Finding finding = to_finding(cause, node.site, wording, graph_.sites);
    finding.experiment = std::move(condition);
    return slips.emplace_back(Slip{kind, cost, std::move(change), std::move(finding)});
  }

  /// A change of the nodes of one name.
  [[nodiscard]] Spelling::Change at(const Node& node, std::function<void(Node&)> edit) const {
    return
        [name = spelling_.name_of(node), edit](const Spelling& own, const Latest&, const Node& original, Node& copy) {
          if (own.name_of(original) == name) edit(copy);
          return own.name_of(original) == name;
        };
  }

  /// The values that could stand in for one, the latest first, with their costs.
  [[nodiscard]] std::vector<std::pair<Value, double>> stand_ins(const Node& node, Value used) const {
    std::vector<std::pair<Value, double>> found;
    const ir::Type& type = graph_.type(used);
    const Node* maker = spelling_.definer(used);
    for (auto value = in_scope_.rbegin(); value != in_scope_.rend() && found.size() < kMostValuesInReach; ++value) {
      const ir::Type& other = graph_.type(*value);
      const Node* definer = spelling_.definer(*value);
      if (*value == spelling_.source_of(used) || other.is_scalar || other.dtype != type.dtype ||
          other.shape.size() != type.shape.size() || (definer != nullptr && definer->site == node.site) ||
          (node.is("view") && (definer == nullptr) != (maker == nullptr)))
        continue;
      // Where all of a tensor will do in place of a view of it, the mistake is in the view.
      if (maker != nullptr && maker->is("view") && spelling_.source_of(maker->operands[0]) == *value) continue;
      const double cost = spelling_.uses_of(*value) == 0                                        ? kUnusedValue
                          : definer == nullptr && maker != nullptr && other.shape != type.shape ? kWholeTensor
                          : other.shape != type.shape                                           ? kValueOfOtherShape
                                                                                                : kValueOfSameShape;
      found.emplace_back(*value, cost + kPerValueBetween * static_cast<double>(found.size()));
    }
    return found;
  }

  Slip& add_operand(const Node& node, Value used, Value wanted, double cost, Spelling::Change change) {
    const Node* maker = spelling_.definer(wanted);
    const bool is_unused = spelling_.uses_of(wanted) == 0;
    Slip& slip =
        add(Slip::Kind::operand, cost, node, Cause::formula,
            {.message = fmt::format("{} takes {} where {} is wanted", call(node), describe(used), describe(wanted)),
             .label = "takes the wrong operand",
             .fix = fmt::format("give it {} in place of {}", describe(wanted), describe(used)),
             .related = {{maker != nullptr ? maker->site : kNoSite,
                          is_unused ? "gives that value, which nothing uses" : "gives the value that is wanted"}}},
            "with that operand", std::move(change));
    slip.finding.evidence = {{"edit", "operand"}};
    for (const auto& [key, value] : {std::pair("used_line", used), std::pair("wanted_line", wanted)}) {
      const Node* definer = spelling_.definer(value);
      if (definer != nullptr && !spelling_.lines_of(*definer).empty())
        slip.finding.evidence.emplace_back(key, std::int64_t{line(*definer)});
    }
    return slip;
  }

  void other_operands(const Node& node, std::size_t slot, bool is_new) {
    const Value used = node.operands[slot];
    const Node* maker = spelling_.definer(used);
    if (graph_.type(used).shape.empty() || (maker != nullptr && maker->site == node.site)) return;
    for (const auto& [wanted, cost] : is_new ? stand_ins(node, used) : std::vector<std::pair<Value, double>>()) {
      const bool cancels = (node.is("sub") || node.is("div")) && spelling_.source_of(node.operands[1 - slot]) == wanted;
      if (cancels) continue;
      const auto change = [name = spelling_.name_of(node), slot, other = spelling_.name_of(wanted)](
                              const Spelling& own, const Latest& latest, const Node& original, Node& copy) {
        const std::optional<Value> value = own.name_of(original) == name ? latest(other) : std::nullopt;
        if (value) copy.operands.at(slot) = *value;
        return value.has_value();
      };
      add_operand(node, used, wanted, cost + (spelling_.uses_of(used) == 1 ? kLeavesValueUnused : 0), change)
          .finding.evidence.emplace_back("operand", static_cast<std::int64_t>(slot));
    }
    other_arguments(node, used);
  }

  /// A call that is made of several nodes, the user's own helper included, takes its argument in all of them.
  void other_arguments(const Node& node, Value used) {
    const std::vector<Location>& lines = spelling_.lines_of(node);
    const Node* maker = spelling_.definer(used);
    const auto outside = std::ranges::find_if(lines, [&](const Location& line) {
      return maker != nullptr && std::ranges::count(spelling_.lines_of(*maker), line) > 0;
    });
    if (outside == lines.begin()) return;
    const Location& caller = outside[-1];
    const std::string key = fmt::format("{}:{} {}", caller.file, caller.line, spelling_.name_of(used));
    const bool is_helper = outside - lines.begin() > 1;
    if (++uses_by_call_[key] != (is_helper ? 1 : 2)) return;
    for (const auto& [wanted, cost] : stand_ins(node, used)) {
      const Node* other_maker = spelling_.definer(wanted);
      if (other_maker != nullptr && std::ranges::count(spelling_.lines_of(*other_maker), caller) > 0) continue;
      const auto change = [caller, from = spelling_.name_of(used), to = spelling_.name_of(wanted)](
                              const Spelling& own, const Latest& latest, const Node& original, Node& copy) {
        const std::optional<Value> value = latest(to);
        if (!value || std::ranges::count(own.lines_of(original), caller) == 0) return false;
        std::ranges::replace_if(copy.operands, [&](Value operand) { return own.name_of(operand) == from; }, *value);
        return copy.operands != original.operands;
      };
      Finding& finding = add_operand(node, used, wanted, cost - kPerValueBetween / 2, change).finding;
      if (is_helper)
        finding.message = fmt::format("a call is given {} where {} is wanted", describe(used), describe(wanted));
      finding.location = caller;
      finding.callers.assign(outside, lines.end());
    }
  }

  void swapped_operands(const Node& node) {
    add(Slip::Kind::operand, kSwappedOperands, node, Cause::formula,
        {.message = fmt::format("{} has its operands the wrong way round", call(node)),
         .label = "has its operands swapped",
         .fix = fmt::format("swap the operands of {}", call(node))},
        "with them swapped", at(node, [](Node& copy) { std::swap(copy.operands[0], copy.operands[1]); }))
        .finding.evidence = {{"edit", "swap"}, {"used", std::string(node.operation->name)}};
  }

  /// The finding has no line, since the graph does not know its launch.
  void swapped_parameters() {
    const ir::Usage usage(graph_);
    const std::vector<Value>& all = graph_.parameters;
    for (std::size_t second = 0; second < all.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const ir::Type &one = graph_.type(all[first]), &other = graph_.type(all[second]);
        // The tape finds the swap of tensors that are alike.
        if (usage.is_written[all[first]] || usage.is_written[all[second]] || one.dtype != other.dtype ||
            one.shape.size() != other.shape.size() || one.shape == other.shape)
          continue;
        const auto change = [first, second](const Spelling& own, const Latest&, const Node& original, Node& copy) {
          const std::vector<Value>& given = own.graph.parameters;
          for (Value& operand : copy.operands) {
            if (second < given.size() && (operand == given[first] || operand == given[second]))
              operand = operand == given[first] ? given[second] : given[first];
          }
          return copy.operands != original.operands;
        };
        slips.push_back({Slip::Kind::arguments, kSwappedParameters, change,
                         swap_finding(graph_.values[all[first]].name, graph_.values[all[second]].name)});
      }
    }
  }

  void other_axes(const Node& node) {
    const std::int64_t used = node.attributes.integer("axis");
    for (std::int64_t axis = 0; axis < std::ssize(graph_.type(node.operands[0]).shape); ++axis) {
      if (axis == used) continue;
      const auto add_axis = [&](double cost, Spelling::Change change) {
        add(Slip::Kind::axis, cost, node, Cause::formula,
            {.message = fmt::format("{} runs along the wrong axis", call(node)),
             .label = fmt::format("runs along axis {}", used),
             .fix = fmt::format("take axis {}", axis)},
            fmt::format("with axis {}", axis), std::move(change))
            .finding.evidence = {{"edit", "axis"}, {"used", used}, {"wanted", axis}};
      };
      const bool is_idle = graph_.type(node.operands[0]).shape.at(used) == 1;
      add_axis(is_idle ? kIdleAxis : kOtherAxis,
               at(node, [axis](Node& copy) { copy.attributes.set("axis", ir::Expr(axis)); }));
      // One call, such as a softmax, may reduce several times.
      if (++uses_by_call_[fmt::format("{} {}", node.site, axis)] != 2) continue;
      add_axis(kOtherAxis, [line = spelling_.lines_of(node).front(), name = graph_.sites.call(node.site), used, axis](
                               const Spelling& own, const Latest&, const Node& original, Node& copy) {
        const bool is_part = has_axis(original) && own.graph.sites.call(original.site) == name &&
                             !own.lines_of(original).empty() && own.lines_of(original).front() == line &&
                             original.attributes.integer("axis") == used;
        if (is_part) copy.attributes.set("axis", ir::Expr(axis));
        return is_part;
      });
    }
  }

  void transpositions(const Node& node) {
    for (const auto& [flag, side] : {std::pair("b_trans", "second"), std::pair("a_trans", "first")}) {
      const bool is_set = node.attributes.flag(flag);
      add(Slip::Kind::axis, kOtherAxis, node, Cause::formula,
          {.message = fmt::format("{} sums over the wrong axis of its {} operand", call(node), side),
           .label = is_set ? "transposes it" : "does not transpose it",
           .fix = fmt::format("pass {}={}", flag, is_set ? "False" : "True")},
          is_set ? "without the transposition" : "with it transposed",
          at(node, [key = flag, is_set](Node& copy) { copy.attributes.set(key, ir::Expr(is_set ? 0 : 1)); }))
          .finding.evidence = {{"edit", "axis"}};
    }
  }

  [[nodiscard]] bool is_in_scope(const ir::Expr& expr) const {
    bool holds = true;
    expr.for_each_symbol([&](Value symbol) { holds &= std::ranges::count(in_scope_, symbol) > 0; });
    return holds;
  }

  /// Sets a list, whose symbols are looked up by their names.
  [[nodiscard]] Spelling::Change setting(const Node& node, const char* key, const ir::Exprs& list) const {
    std::map<Value, std::string> symbols;
    for (const ir::Expr& expr : list)
      expr.for_each_symbol([&](Value each) { symbols[each] = spelling_.name_of(each); });
    return [name = spelling_.name_of(node), key, list, symbols](const Spelling& own, const Latest& latest,
                                                                const Node& original, Node& copy) {
      if (own.name_of(original) != name) return false;
      if (!std::ranges::all_of(symbols, [&](const auto& each) { return latest(each.second).has_value(); }))
        return false;
      ir::Exprs there;
      for (const ir::Expr& expr : list)
        there.push_back(expr.substituted([&](Value each) { return ir::Expr::symbol(*latest(symbols.at(each))); }));
      copy.attributes.set(key, std::move(there));
      return true;
    };
  }

  /// The lists that differ from `own` by taking one entry, or all, from that of another box.
  [[nodiscard]] std::vector<std::pair<ir::Exprs, const Node*>> borrowed(const ir::Exprs& own, const char* key) const {
    std::vector<std::pair<ir::Exprs, const Node*>> lists;
    const auto offer = [&](const ir::Exprs& list, const Node* lender) {
      const bool is_new =
          list != own && std::ranges::none_of(lists, [&](const auto& each) { return each.first == list; });
      if (is_new && std::ranges::all_of(list, [&](const ir::Expr& expr) { return is_in_scope(expr); }))
        lists.emplace_back(list, lender);
    };
    for (const Node* box : boxes_) {
      if (!box->attributes.has(key) || spelling_.lines_of(*box).empty()) continue;
      const ir::Exprs& other = box->attributes.exprs(key);
      if (other.size() == own.size()) offer(other, box);
      for (std::size_t axis = 0; axis < own.size(); ++axis) {
        for (const ir::Expr& entry : other) {
          ir::Exprs list = own;
          list[axis] = entry;
          offer(list, box);
        }
      }
    }
    return lists;
  }

  void other_offsets(const Node& node) {
    const char* verb = node.operation->writes_operand ? "writes" : "reads";
    const auto has_the_same = [&](const Node* box) {
      return box->attributes.exprs("offsets") == node.attributes.exprs("offsets");
    };
    double cost = std::ranges::count_if(boxes_, has_the_same) > 1 ? kOtherOffsets : kOddOffsets;
    for (const auto& [list, lender] : borrowed(node.attributes.exprs("offsets"), "offsets")) {
      add(Slip::Kind::offsets, cost += kPerValueBetween, node, Cause::wrong_offset,
          {.message = fmt::format("{} {} {} at the wrong place", call(node), verb, describe(node.operands[0])),
           .label = fmt::format("{} other elements than are wanted", verb),
           .fix = fmt::format("take the offset that line {} uses", line(*lender)),
           .related = {{lender->site, "has the offset that is wanted"}}},
          "with that offset", setting(node, "offsets", list))
          .finding.evidence = {{"edit", "offset"}};
    }
  }

  void other_valid_shapes(const Node& node) {
    const bool is_stated = node.attributes.has("valid");
    double cost = kOtherValidShape;
    for (const auto& [list, lender] : borrowed(node.attributes.exprs(is_stated ? "valid" : "shape"), "valid")) {
      add(Slip::Kind::valid_shape, cost += kPerValueBetween, node, is_stated ? Cause::wrong_length : Cause::padding,
          {.message = fmt::format("{} disagrees with line {} on how much data there is", call(node), line(*lender)),
           .label = is_stated ? "has another valid shape" : "has no valid shape, so all that it covers counts as data",
           .fix = fmt::format("give it the valid length that line {} uses", line(*lender)),
           .related = {{lender->site, "has the valid length that is wanted"}}},
          "with that valid shape", setting(node, "valid", list));
    }
  }

  const Spelling& spelling_;
  const ir::Graph& graph_;
  std::vector<const Node*> boxes_;  // The nodes that have offsets.
  std::vector<Value> in_scope_;
  std::set<std::string> met_;
  std::map<std::string, int> uses_by_call_;
};

}  // namespace

Finding swap_finding(const std::string& one, const std::string& other) {
  Finding finding{.cause = Cause::argument_mismatch};
  finding.message = fmt::format("the arguments for `{}` and `{}` are passed the wrong way round", one, other);
  finding.label = fmt::format("passes as `{}` what is meant for `{}`", one, other);
  finding.fix = "swap the two arguments";
  finding.experiment = "with them swapped";
  finding.evidence = {{"edit", "swap"}, {"used", one}, {"wanted", other}};
  return finding;
}

std::vector<Slip> slips_in(const Spelling& spelling) { return std::move(SlipFinder(spelling).slips); }

}  // namespace tileprobe::retrial
