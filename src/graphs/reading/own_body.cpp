#include "graphs/reading/own_body.h"

#include <algorithm>
#include <cctype>

#include "formats/wording.h"
#include "graphs/reading/occupancy.h"
#include "graphs/vocabulary.h"
#include "ir/operation.h"

namespace tileprobe::graphs::reading {
namespace {

using Values = std::map<model::Magic, ir::Value>;

// The writer leaves these attributes to the result's tensor.
constexpr std::string_view kTyped[] = {"declare", "full", "iota", "uniform", "bitcast", "cast", "matmul"};
constexpr std::string_view kShaped[] = {"declare", "full", "uniform", "alias", "reshape", "expand", "pad"};
constexpr std::string_view kIdle[] = {"set_flag", "wait_flag", "barrier", "print", "save"};

const model::Attribute* own_attribute(const model::Operation& operation, std::string_view name) {
  return operation.find(std::string(kOwnKeyPrefix).append(name));
}

/// Gives the attribute that its opcode stands for, too.
const ir::Operation& meaning_of(const model::Operation& operation, bool encloses, ir::Attributes& attributes) {
  const model::Attribute* variant = operation.find(kVariantKey);
  for (const Opcode& row : opcodes()) {
    if (encloses || row.opcode != operation.opcode ||
        row.variant != (variant != nullptr ? variant->expression.number : -1))
      continue;
    if (!row.key.empty()) attributes.set(row.key, std::string(row.value));
    return *ir::find_operation(row.operation);
  }
  std::string name;
  if (operation.opcode.starts_with(kOwnOpcodePrefix)) {
    for (const unsigned char letter : operation.opcode.substr(kOwnOpcodePrefix.size()))
      name += static_cast<char>(std::tolower(letter));
  }
  const ir::Operation* found = ir::find_operation(name);
  if (found == nullptr || (found->blocks > 0) != encloses || (encloses && name != "loop" && name != "if") ||
      name == "argument" || name == "call")
    refuse("tileprobe does not know this opcode");
  return *found;
}

/// One run of one function.
class OwnRun {
 public:
  OwnRun(const BodyDump& dump, const Sheet& sheet, Values& values, Emitter& emitter)
      : dump_(dump), sheet_(sheet), function_(sheet.function()), values_(values), emitter_(emitter) {}

  /// Leaves the loops and branches that are open and not around this body, and opens the others that are.
  void take_place(std::vector<model::Magic>& open) {
    const auto& enclosures = function_.context->enclosures;
    std::size_t kept = 0;
    while (kept < std::min(open.size(), enclosures.size()) && open[kept] == enclosures[kept].first.magic) ++kept;
    for (; open.size() > kept; open.pop_back()) emitter_.leave();
    if (kept > 0) emitter_.choose_block(enclosures[kept - 1].second);
    for (const auto& [operation, block] : std::span(enclosures).subspan(kept)) {
      emitter_.enter({&sheet_, &operation});
      add(operation, true);
      emitter_.descend();
      emitter_.choose_block(block);
      open.push_back(operation.magic);
    }
  }

  void run() {
    for (const model::Operation& operation : function_.operations) {
      emitter_.enter({&sheet_, &operation});
      operation.call ? call(operation) : add(operation);
    }
  }

 private:
  /// A tensor that the function neither takes nor makes is fresh.
  ir::Value value_of(model::Magic tensor) {
    if (const auto found = values_.find(tensor); found != values_.end()) return found->second;
    if (!function_.tensors.contains(tensor)) refuse("the function has no tensor {}", tensor);
    const model::RawTensor& raw = function_.raw_of(tensor);
    return values_[tensor] = emitter_.garbage(dtype_of(raw), raw.shape);
  }

  ir::Value read(model::Magic tensor) {
    const ir::Value value = value_of(tensor);
    return occupancy_.finds_overwritten(tensor) ? emitter_.garbage(emitter_.dtype(value), emitter_.shape(value))
                                                : value;
  }

  ir::Attribute own_form(const model::Attribute& attribute) {
    using enum model::Attribute::Kind;
    if (attribute.kind == real) return attribute.real;
    if (attribute.kind == text) return attribute.characters;
    if (attribute.kind == null || attribute.kind == lost) refuse("the file lacks the value of an attribute");
    if (attribute.kind != list) return emitter_.scalars.expr(attribute.expression);
    ir::Exprs items;
    for (const model::Attribute& item : attribute.items) items.push_back(emitter_.scalars.expr(item.expression));
    return items;
  }

  void add_attributes(const model::Operation& operation, std::string_view name, ir::Attributes& attributes) {
    if (operation.transfer) {
      attributes.set("offsets", emitter_.scalars.exprs(operation.transfer->offset));
      if (!operation.transfer->valid.empty())
        attributes.set("valid", emitter_.scalars.exprs(operation.transfer->valid));
    }
    if (name == "reduce" && !operation.vec_tile.empty()) attributes.set("vec_tile", as_exprs(operation.vec_tile));
    for (const auto& [key, attribute] : operation.attributes) {
      if (!key.starts_with(kOwnKeyPrefix)) {
        add_known_attribute(key, attribute, attributes);
      } else if (&attribute != own_attribute(operation, "symbol")) {
        attributes.set(key.substr(kOwnKeyPrefix.size()), own_form(attribute));
      }
    }
    if (operation.outputs.empty() || ir::find_operation(name)->writes_operand) return;
    const model::Magic result = operation.outputs.front();
    if (std::ranges::count(kTyped, name) > 0)
      attributes.set("dtype", std::string(tileprobe::name(dtype_of(function_.raw_of(result)))));
    if (!attributes.has("shape") && (std::ranges::count(kShaped, name) > 0 || attributes.has("offsets")))
      attributes.set("shape", as_exprs(function_.tensor(result).shape));
  }

  ir::Value variable(const std::string& symbol) {
    const auto found = emitter_.scalars.defined.find(symbol);
    if (found == emitter_.scalars.defined.end()) refuse("nothing defines {}", formats::excerpt(symbol));
    return found->second.scalar();
  }

  void add(const model::Operation& operation, bool encloses = false) {
    ir::Attributes attributes;
    const ir::Operation& meaning = meaning_of(operation, encloses, attributes);
    if (std::ranges::count(kIdle, meaning.name) > 0) return;
    add_attributes(operation, meaning.name, attributes);
    const model::Attribute* symbol = own_attribute(operation, "symbol");
    std::vector<ir::Value> operands;
    if (meaning.name == "set_scalar" && symbol != nullptr) {
      operands.push_back(variable(symbol->characters));
    } else if (meaning.writes_operand && !operation.outputs.empty()) {
      operands.push_back(value_of(operation.outputs.front()));
    }
    const bool reads_bytes = meaning.name != "size" && meaning.name != "valid_size";
    for (const model::Magic tensor : operation.inputs)
      operands.push_back(reads_bytes ? read(tensor) : value_of(tensor));
    const std::vector<ir::Value> results = emitter_.add_node(meaning.name, std::move(operands), std::move(attributes));
    if (symbol != nullptr && operation.outputs.empty() && results.size() == 1) {
      emitter_.scalars.defined[symbol->characters] = ir::Expr::symbol(results.front());
    } else if (!meaning.writes_operand && results.size() != operation.outputs.size()) {
      refuse("it has {} outputs, and should have {}", operation.outputs.size(), results.size());
    }
    for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
      const model::LogicalTensor& tensor = function_.tensor(operation.outputs[i]);
      if (i < results.size()) values_[tensor.magic] = results[i];
      if (meaning.name == "alias") {
        occupancy_.name(tensor, function_.storage_of(tensor.magic));
      } else if (meaning.name != "declare" && meaning.name != "set_valid") {
        occupancy_.write(tensor, function_.storage_of(tensor.magic));
      }
    }
  }

  void call(const model::Operation& operation) {
    const auto leaf = dump_.leaves.find(operation.call->callee);
    if (!function_.context) refuse("a LEAF cannot call");
    if (leaf == dump_.leaves.end())
      refuse("the LEAF file of its callee {} is missing", formats::printable(operation.call->callee));
    const model::Attribute* arguments = own_attribute(operation, "arguments");
    const model::Function& callee = leaf->second.function();
    Values bound;
    for (const auto* ports : {&callee.incasts, &callee.outcasts}) {
      for (const model::Port& port : *ports) {
        if (arguments == nullptr || port.slots.empty() ||
            std::cmp_greater_equal(port.slots[0], arguments->items.size()) || port.slots[0] < 0)
          refuse("it lacks an argument of its callee");
        const model::Magic tensor = arguments->items[port.slots[0]].expression.number;
        if (!function_.tensors.contains(tensor)) continue;  // The callee does not touch it.
        bound.try_emplace(port.tensor, ports == &callee.incasts ? read(tensor) : value_of(tensor));
      }
    }
    for (const model::Magic tensor : operation.outputs)
      occupancy_.write(function_.tensor(tensor), function_.storage_of(tensor));
    emitter_.scalars.arguments = emitter_.scalars.exprs(operation.call->arguments);
    if (callee.context) refuse("its callee is no LEAF");
    OwnRun(dump_, leaf->second, bound, emitter_).run();
  }

  const BodyDump& dump_;
  const Sheet& sheet_;
  const model::Function& function_;
  Values& values_;
  Emitter& emitter_;
  Occupancy occupancy_{emitter_};
};

}  // namespace

bool add_known_attribute(std::string_view key, const model::Attribute& attribute, ir::Attributes& attributes) {
  const auto row = std::ranges::find(attribute_names(), key, &AttributeName::theirs);
  if (row == attribute_names().end()) return false;
  const std::int64_t number = attribute.expression.number;
  if (attribute.kind == model::Attribute::Kind::real) {
    attributes.set(row->key, attribute.real);
  } else if (attribute.kind != model::Attribute::Kind::integer) {
    refuse("the file lacks the value of {}", key);
  } else if (row->choices.empty()) {
    attributes.set(row->key, number);
  } else if (number < 0 || number >= std::ssize(row->choices)) {
    refuse("{} is no value of {}", number, key);
  } else if (!row->choices[number].empty()) {
    attributes.set(row->key, std::string(row->choices[number]));
  }
  return true;
}

void translate_own(const BodyDump& dump, std::span<const Parameter> parameters, Emitter& emitter) {
  Values values;
  const std::vector<model::Magic>& magics = dump.top().function().context->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].slot >= std::ssize(magics)) refuse("the kernel has lost a parameter");
    values[magics[parameters[i].slot]] = emitter.parameter(i);
  }
  std::vector<model::Magic> open;
  for (const Sheet& sheet : dump.tops) {
    OwnRun body(dump, sheet, values, emitter);
    if (!sheet.function().operations.empty()) body.take_place(open);
    body.run();
  }
}

}  // namespace tileprobe::graphs::reading
