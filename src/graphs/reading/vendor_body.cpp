#include "graphs/reading/vendor_body.h"

#include <algorithm>
#include <numeric>

#include "formats/wording.h"
#include "graphs/reading/occupancy.h"
#include "graphs/reading/vendor_memory.h"
#include "graphs/reading/vendor_operations.h"
#include "tensor/layout.h"

namespace tileprobe::graphs::reading {
namespace {

using model::Magic;

// clang-format off
constexpr std::string_view kLoads[] = {
    "VIEW", "SLICE", "COPY_IN", "TRANSPOSE_MOVEIN", "L1_TO_L0A", "L1_TO_L0B", "L1_TO_L0At", "L1_TO_L0Bt", "L1_TO_BT",
};
constexpr std::string_view kCopies[] = {
    "REGISTER_COPY", "CONVERT", "UB_COPY_ND2NZ", "UB_COPY_L1", "UB_COPY_L1_ND", "L0C_COPY_UB",
};
// clang-format on

bool computes_nothing(const model::Operation& operation) {
  const std::string_view opcode = operation.opcode;
  return opcode == "NOP" || opcode == "PRINT" || opcode.ends_with("_ALLOC") || opcode.starts_with("PHASE") ||
         opcode.starts_with("BAR.") || opcode.ends_with("SYNC_SRC") || opcode.ends_with("SYNC_DST");
}

/// Each after all that write its inputs, and otherwise as listed. Once tiles have addresses, the list is the schedule.
std::vector<const model::Operation*> in_running_order(const model::Function& function) {
  const std::vector<model::Operation>& listed = function.operations;
  const bool is_scheduled = std::ranges::any_of(
      function.tensors, [](const auto& entry) { return entry.second.address && is_on_chip(entry.second); });
  std::map<Magic, std::set<std::size_t>> writers, readers;
  std::vector<std::size_t> waits(listed.size());
  for (std::size_t i = 0; i < listed.size() && !is_scheduled; ++i) {
    for (const Magic tensor : listed[i].outputs) writers[tensor].insert(i);
    for (const Magic tensor : listed[i].inputs) {
      if (std::ranges::count(listed[i].outputs, tensor) == 0) readers[tensor].insert(i);
    }
  }
  for (const auto& [tensor, waiting] : readers) {
    for (const std::size_t i : waiting) waits[i] += writers.count(tensor);
  }
  std::set<std::size_t> ready;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (waits[i] == 0) ready.insert(i);
  }
  std::vector<const model::Operation*> order;
  while (!ready.empty()) {
    const std::size_t next = ready.extract(ready.begin()).value();
    order.push_back(&listed[next]);
    for (const Magic tensor : listed[next].outputs) {
      if (writers[tensor].erase(next) == 0 || !writers[tensor].empty()) continue;
      for (const std::size_t i : readers[tensor]) {
        if (--waits[i] == 0) ready.insert(i);
      }
    }
  }
  if (order.size() < listed.size())
    refuse("the operations of {} wait for each other", formats::printable(function.name));
  return order;
}

/// Where a copy's entries lie among the arguments of its call.
std::int64_t place_in_call(const model::Operation& copy) {
  std::int64_t place = -1;
  if (!copy.transfer || copy.transfer->shape.empty()) return place;
  copy.transfer->shape.front().walk([&](const model::Expression& part) { place = part.number; });
  return place;
}

/// One run of the body's own graph, or of a LEAF.
class VendorRun {
 public:
  VendorRun(const BodyDump& dump, const Sheet& sheet, Emitter& emitter, LostAttributes& lost)
      : dump_(dump), sheet_(sheet), function_(sheet.function()), emitter_(emitter), lost_(lost) {}

  VendorMemory& memory() { return memory_; }

  void run() {
    for (const model::Operation& operation : function_.operations) {
      if (operation.call) ++calls_[operation.call->callee];
    }
    for (const model::Operation* operation : in_running_order(function_)) {
      if (computes_nothing(*operation)) continue;
      emitter_.enter({&sheet_, operation});
      screen_attributes(*operation, emitter_.made);
      operation->call ? call(*operation) : execute(*operation);
    }
  }

 private:
  /// A tensor of this function, or of its caller.
  struct Operand {
    VendorMemory& memory;
    Magic tensor = 0;
  };

  /// A LEAF has a port for each copy from or to its caller's memory. Two may be one tensor here, and two in a call.
  Operand operand(const model::Operation& operation, Magic tensor, bool is_output) {
    if (caller_ == nullptr) return {memory_, tensor};
    for (const bool among_outputs : {is_output, !is_output}) {
      const auto& ports = among_outputs ? function_.outcasts : function_.incasts;
      std::vector<Magic> theirs;
      for (std::size_t i = 0; i < ports.size(); ++i) {
        if (ports[i].tensor == tensor) theirs.push_back((among_outputs ? call_->outputs : call_->inputs)[i]);
      }
      if (theirs.empty()) continue;
      const bool has_own_box =
          operation.opcode.starts_with("COPY_") && operation.transfer &&
          std::ranges::count(operation.transfer->shape, model::Expression::Kind::call, &model::Expression::kind) == 0;
      if (has_own_box && is_called_again_) refuse("its LEAF has several calls, and it has the offset of only one");
      if (std::ranges::count(theirs, theirs.front()) == std::ssize(theirs)) return {*caller_, theirs.front()};
      std::set<std::int64_t> places;
      for (const model::Operation& other : function_.operations) {
        if (std::ranges::count(among_outputs ? other.outputs : other.inputs, tensor) > 0)
          places.insert(place_in_call(other));
      }
      if (places.size() != theirs.size() || among_outputs != is_output)
        refuse("the files do not say which operand of the call its tensor {} is", tensor);
      return {*caller_, theirs[std::distance(places.begin(), places.find(place_in_call(operation)))]};
    }
    return {memory_, tensor};
  }

  Operand input(const model::Operation& operation, std::size_t index) {
    if (index >= operation.inputs.size()) refuse("it has no input");
    return operand(operation, operation.inputs[index], false);
  }

  ir::Value unless_overwritten(Magic tensor, ir::Value value) {
    return occupancy_.finds_overwritten(tensor) ? emitter_.garbage(emitter_.dtype(value), emitter_.shape(value))
                                                : value;
  }

  ir::Value read(const model::Operation& operation, std::size_t index) {
    const auto [memory, tensor] = input(operation, index);
    return unless_overwritten(operation.inputs[index], memory.read(tensor));
  }

  const model::Transfer& transfer_of(const model::Operation& operation) {
    if (!operation.transfer) refuse("its \"attr\" is missing, or has a layout that tileprobe does not know");
    return *operation.transfer;
  }

  [[nodiscard]] bool is_spill(const Operand& operand) const {
    return caller_ != nullptr && &operand.memory == &memory_ && !is_on_chip(function_.tensor(operand.tensor));
  }

  /// Within the chip, a LEAF's copy keeps the valid shape of the first call, and the tensor has that of this call.
  std::optional<Shape> valid_of_transfer(const model::Operation& operation, const Operand& source, const Shape& most) {
    const model::Expressions& stated = transfer_of(operation).valid;
    if (stated.size() != most.size() || (caller_ != nullptr && &source.memory == &memory_)) return std::nullopt;
    Shape extents = emitter_.scalars.integers(stated);
    for (std::size_t axis = 0; axis < most.size(); ++axis)
      extents[axis] = std::clamp<std::int64_t>(extents[axis], 0, most[axis] < 0 ? INT64_MAX : most[axis]);
    return extents;
  }

  ir::Value load(const model::Operation& operation, const Operand& result) {
    const Operand source = input(operation, 0);
    const model::LogicalTensor& tile = function_.tensor(operation.outputs.front());
    const bool is_turned = operation.opcode.ends_with('t') || operation.opcode == "TRANSPOSE_MOVEIN" ||
                           is_set(operation, "op_attr_l1_to_l0_transpose");
    // Before it is tiled, and in older releases, such a move takes all of its input.
    if (!operation.transfer && (is_turned || operation.opcode.starts_with("L1_TO")))
      return is_turned ? transposed(operation, read(operation, 0), emitter_) : read(operation, 0);
    std::optional<Shape> extents = is_turned ? std::nullopt : valid_of_transfer(operation, source, tile.shape);
    for (std::size_t axis = 0; extents && axis < tile.valid.size() && axis < extents->size(); ++axis) {
      if (parse_valid_symbol(tile.valid[axis].name) == std::pair(tile.magic, axis))
        emitter_.scalars.defined[tile.valid[axis].name] = (*extents)[axis];
    }
    if (!extents) extents = result.memory.valid(result.tensor);
    if (is_spill(source)) return source.memory.read(source.tensor, Shape(extents->size()), *extents);
    const Shape raw_shape = is_on_chip(function_.tensor(operation.inputs.front()))
                                ? Shape()
                                : emitter_.scalars.integers(transfer_of(operation).raw_shape);
    const ir::Value box =
        unless_overwritten(operation.inputs.front(),
                           source.memory.read(source.tensor, emitter_.scalars.integers(transfer_of(operation).offset),
                                              is_turned ? transposed(operation, *extents) : *extents, raw_shape));
    return is_turned ? transposed(operation, box, emitter_) : box;
  }

  void store(const model::Operation& operation, const Operand& target) {
    const model::Transfer& transfer = transfer_of(operation);
    ir::Value value = read(operation, 0);
    if (operation.opcode == "TRANSPOSE_MOVEOUT") {
      value = transposed(operation, value, emitter_);
    } else if (operation.opcode == "COPY_OUT") {
      const Shape& most = function_.tensor(operation.inputs.front()).shape;
      if (const auto extents = valid_of_transfer(operation, target, most)) value = emitter_.fitted(value, *extents);
    }
    if (is_spill(target)) return emitter_.put(memory_.memory(target.tensor), value, Shape(transfer.offset.size()));
    emitter_.put(target.memory.memory(target.tensor, emitter_.scalars.integers(transfer.raw_shape)), value,
                 emitter_.scalars.integers(transfer.offset), is_set(operation, "op_attr_atomic_add"));
  }

  /// Where both valid boxes hold as many elements, one fills the other. Otherwise the padding takes part.
  ir::Value reshape(const model::Operation& operation, const Operand& result) {
    ir::Value value = read(operation, 0);
    Shape shape = result.memory.valid(result.tensor);
    if (count_of(shape) != count_of(emitter_.shape(value))) {
      shape = function_.tensor(operation.outputs.front()).shape;
      value = emitter_.fitted(value, function_.tensor(operation.inputs.front()).shape);
    }
    return emitter_.add("reshape", {value}, {{"shape", as_exprs(shape)}});
  }

  /// Its "attr" has the offset in the source, and not that in the target.
  ir::Value accumulators_to_l1(const model::Operation& operation, const Operand& result) {
    const auto fills_it = [&](const model::Operation& each) {
      return each.outputs == operation.outputs && !computes_nothing(each);
    };
    if (std::ranges::count_if(function_.operations, fills_it) > 1)
      refuse("the files lack the offset at which it writes its part of tensor {}", operation.outputs.front());
    return emitter_.converted(load(operation, result), dtype_of(function_.raw_of(operation.outputs.front())));
  }

  ir::Value result_of(const model::Operation& operation, const Operand& result) {
    if (operation.opcode == "L0C_COPY_L1") return accumulators_to_l1(operation, result);
    if (std::ranges::count(kLoads, operation.opcode) > 0) return load(operation, result);
    if (std::ranges::count(kCopies, operation.opcode) > 0) return read(operation, 0);
    if (operation.opcode == "RESHAPE") return reshape(operation, result);
    if (operation.opcode == "TRANSPOSE_MOVEOUT") return transposed(operation, read(operation, 0), emitter_);
    Computation computation{function_,
                            operation,
                            {},
                            dtype_of(function_.raw_of(operation.outputs.front())),
                            result.memory.valid(result.tensor),
                            emitter_,
                            lost_};
    for (std::size_t i = 0; i < operation.inputs.size(); ++i) computation.operands.push_back(read(operation, i));
    return count_of(computation.valid) == 0 ? emitter_.garbage(computation.dtype, computation.valid)
                                            : compute(computation);
  }

  void write(const model::Operation& operation, const Operand& result) {
    ir::Value value = result_of(operation, result);
    const DType dtype = dtype_of(function_.raw_of(operation.outputs.front()));
    if (emitter_.dtype(value) != dtype)
      refuse("it gives {}, and its output is {}", name(emitter_.dtype(value)), name(dtype));
    if (const auto extents = result.memory.declared_valid(result.tensor)) value = emitter_.fitted(value, *extents);
    emitter_.made.results.emplace_back(emitter_.source(), emitter_.shape(value));
    result.memory.write(result.tensor, value);
  }

  void execute(const model::Operation& operation) {
    if (operation.outputs.empty()) refuse("tileprobe does not know this opcode");
    const Magic output = operation.outputs.front();
    const Operand result = operand(operation, output, true);
    const bool is_view = operation.opcode == "VIEW" || operation.opcode == "SLICE";
    const bool may_be_in_place = !operation.inputs.empty() &&
                                 (is_view || operation.opcode == "RESHAPE" || operation.opcode.starts_with("ASSEMBLE"));
    const bool is_in_place = may_be_in_place && memory_.share_bytes(operation.inputs.front(), output);
    if (is_in_place && is_view) memory_.set_offset(output, emitter_.scalars.integers(transfer_of(operation).offset));
    if (is_in_place && (memory_.is_memory(output) || &result.memory != &memory_)) {
      occupancy_.finds_overwritten(operation.inputs.front());
    } else if (is_in_place && is_view) {
      memory_.write(output, unless_overwritten(
                                operation.inputs.front(),
                                memory_.read(operation.inputs.front(), memory_.offset(output), memory_.valid(output))));
    } else {
      writes_a_part(operation) ? store(operation, result) : write(operation, result);
    }
    for (const Magic tensor : operation.outputs) {
      const Magic storage = function_.storage_of(tensor);
      is_in_place ? occupancy_.name(function_.tensor(tensor), storage)
                  : occupancy_.write(function_.tensor(tensor), storage);
    }
  }

  /// The table of these symbols is not in the files. Each stands for what its tensor's valid shape was before.
  std::optional<ir::Expr> valid_symbol(const std::string& symbol) {
    const auto named = parse_valid_symbol(symbol);
    if (!named) return std::nullopt;
    const auto [tensor, axis] = *named;
    if (const auto earlier = dump_.earlier_leaves.find(function_.name); earlier != dump_.earlier_leaves.end()) {
      const auto& tensors = earlier->second.function().tensors;
      if (tensors.contains(tensor) && axis < tensors.at(tensor).valid.size()) {
        // The earlier expression may use no such symbol itself.
        auto resolve = std::exchange(emitter_.scalars.resolve, {});
        const ir::Expr extent = emitter_.scalars.expr(tensors.at(tensor).valid[axis]);
        emitter_.scalars.resolve = std::move(resolve);
        return extent;
      }
    }
    refuse("the files lack the value of {}; the dump of the pass SubgraphToFunction would give it",
           formats::printable(symbol));
  }

  void call(const model::Operation& operation) {
    if (caller_ != nullptr) refuse("a LEAF cannot call");
    const auto found = dump_.leaves.find(operation.call->callee);
    if (found == dump_.leaves.end())
      refuse("the LEAF file of its callee {} is missing", formats::printable(operation.call->callee));
    VendorRun leaf(dump_, found->second, emitter_, lost_);
    if (leaf.function_.incasts.size() != operation.inputs.size() ||
        leaf.function_.outcasts.size() != operation.outputs.size())
      refuse("it has other operands than its callee has ports");
    leaf.caller_ = &memory_;
    leaf.call_ = &operation;
    leaf.is_called_again_ = calls_[operation.call->callee] > 1;
    Scalars& scalars = emitter_.scalars;
    scalars.arguments = scalars.exprs(operation.call->arguments);
    scalars.resolve = [&leaf](const std::string& symbol) { return leaf.valid_symbol(symbol); };
    leaf.run();
    scalars.resolve = {};
    scalars.defined.clear();
  }

  const BodyDump& dump_;
  const Sheet& sheet_;
  const model::Function& function_;
  Emitter& emitter_;
  LostAttributes& lost_;
  VendorMemory memory_{function_, emitter_};
  Occupancy occupancy_{emitter_};
  std::map<std::string, int> calls_;  // By callee.
  bool is_called_again_ = false;
  VendorMemory* caller_ = nullptr;
  const model::Operation* call_ = nullptr;
};

}  // namespace

void translate_vendors(const BodyDump& dump, std::span<const Parameter> parameters, Emitter& emitter) {
  const model::Function& function = dump.top().function();
  std::vector<model::Port> ports = function.incasts;
  ports.insert(ports.end(), function.outcasts.begin(), function.outcasts.end());
  const auto outputs = static_cast<std::size_t>(std::ranges::count(parameters, true, &Parameter::is_output));
  if (ports.size() != parameters.size() || function.outcasts.size() != outputs)
    refuse("it has {} incasts and {} outcasts, and the body had {} and {}", function.incasts.size(),
           function.outcasts.size(), parameters.size() - outputs, outputs);

  LostAttributes lost;
  VendorRun body(dump, dump.top(), emitter, lost);
  VendorMemory& memory = body.memory();
  // An outcast that lies in another port gets its contents at the end. An incast must stay as it is.
  std::vector<std::size_t> lodgers;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const auto is_lodger = [&](const model::Port& port) { return memory.share_bytes(port.tensor, ports[i].tensor); };
    const bool is_written = !parameters[i].is_output && std::ranges::any_of(function.outcasts, is_lodger);
    const ir::Value given = is_written ? emitter.add("clone", {emitter.parameter(i)}) : emitter.parameter(i);
    if (memory.bind(ports[i].tensor, given)) continue;
    if (!parameters[i].is_output) emitter.made.guesses.insert("two incasts in one memory");
    if (parameters[i].is_output) lodgers.push_back(i);
  }
  body.run();
  for (const std::size_t i : lodgers) {
    const Shape shape = emitter.shape(emitter.parameter(i));
    emitter.put(emitter.parameter(i), memory.memory(ports[i].tensor, shape), Shape(shape.size()));
  }
}

}  // namespace tileprobe::graphs::reading
