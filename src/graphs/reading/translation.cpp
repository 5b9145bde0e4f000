#include "graphs/reading/translation.h"

#include <algorithm>

#include "formats/wording.h"
#include "graphs/reading/emitter.h"
#include "graphs/reading/own_body.h"
#include "graphs/reading/vendor_body.h"

namespace tileprobe::graphs::reading {
namespace {

Parameter parameter_at(const model::Function& function, const model::Port& port, bool is_output, std::size_t place) {
  const model::RawTensor& raw = function.raw_of(port.tensor);
  const auto number = static_cast<std::int64_t>(place);
  return {.name = raw.symbol.empty() ? fmt::format("tensor {}", port.tensor) : raw.symbol,
          .dtype = dtype_of(raw),
          .shape = raw.shape,
          .valid = function.tensor(port.tensor).valid,
          .slot = port.slots.empty() ? -1 - number : port.slots.front(),
          .is_output = is_output};
}

/// The incasts and then the outcasts. Only their places last through the passes.
std::vector<Parameter> vendor_parameters(const model::Function& function) {
  std::vector<Parameter> all;
  for (const model::Port& port : function.incasts) all.push_back(parameter_at(function, port, false, all.size()));
  for (const model::Port& port : function.outcasts) all.push_back(parameter_at(function, port, true, all.size()));
  return all;
}

/// One for each slot. A pass may drop a temporary that no other body needs, so only those that last are outputs.
std::vector<Parameter> own_parameters(std::span<const BodyDump* const> dumps, std::span<const model::Magic> arguments) {
  std::map<model::Magic, Parameter> by_slot;
  std::map<model::Magic, std::size_t> outcasts;
  for (const BodyDump* dump : dumps) {
    const model::Function& function = dump->top.function();
    for (const auto* ports : {&function.incasts, &function.outcasts}) {
      for (const model::Port& port : *ports) by_slot.try_emplace(port.tensor, parameter_at(function, port, false, 0));
    }
    for (const model::Port& port : function.outcasts) ++outcasts[port.tensor];
  }
  std::vector<Parameter> all;
  for (auto& [slot, parameter] : by_slot) {
    parameter.slot = slot;
    parameter.is_output = outcasts[slot] >= (std::ranges::count(arguments, slot) > 0 ? 1 : dumps.size());
    parameter.valid.clear();
    all.push_back(std::move(parameter));
  }
  return all;
}

}  // namespace

Shape Parameter::shape_in(const Setting& setting) const {
  Shape extents = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0) continue;
    const bool is_stated = valid.size() == shape.size() && !setting.given.contains(name);
    extents[axis] =
        is_stated ? std::max<std::int64_t>(Scalars(setting).integer(valid[axis]), 0) : setting.size_of(name, axis);
  }
  return extents;
}

std::string Source::place() const {
  return fmt::format("{}:{}", formats::printable(sheet->path.native()), operation->line);
}

std::string Source::mention() const {
  return fmt::format("{} {}", formats::printable(operation->opcode), operation->magic);
}

std::vector<Parameter> parameters_of(std::span<const BodyDump* const> dumps, std::span<const model::Magic> arguments) {
  return dumps.front()->is_own() ? own_parameters(dumps, arguments) : vendor_parameters(dumps.front()->top.function());
}

Translation translate(const BodyDump& dump, std::span<const Parameter> parameters, const Setting& setting) {
  Emitter emitter(parameters, setting);
  try {
    (dump.is_own() ? translate_own : translate_vendors)(dump, parameters, emitter);
    return emitter.finish();
  } catch (const InputError& error) {
    const Source& at = emitter.source();
    if (at.operation == nullptr) refuse("{}: {}", formats::printable(dump.top.path.native()), error.what());
    refuse("{}: {}: {}", at.place(), at.mention(), error.what());
  }
}

}  // namespace tileprobe::graphs::reading
