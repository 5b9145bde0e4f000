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

/// The kernel's, as far as any body touches them. Their places last through the passes, and their numbers need not.
std::vector<Parameter> own_parameters(std::span<const BodyDump* const> dumps) {
  std::map<std::int64_t, Parameter> by_place;
  for (const BodyDump* dump : dumps) {
    for (const Sheet& sheet : dump->tops) {
      const model::Function& function = sheet.function();
      const std::vector<model::Magic>& magics = function.context->parameters;
      for (std::int64_t place = 0; place < std::ssize(magics); ++place) {
        if (!function.tensors.contains(magics[place])) continue;
        Parameter& parameter =
            by_place.try_emplace(place, parameter_at(function, {magics[place], {place}}, false, 0)).first->second;
        parameter.is_output |= std::ranges::count(function.outcasts, magics[place], &model::Port::tensor) > 0;
      }
    }
  }
  std::vector<Parameter> all;
  for (const auto& [place, parameter] : by_place) all.push_back(parameter);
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

std::vector<Parameter> parameters_of(std::span<const BodyDump* const> dumps) {
  return dumps.front()->is_own() ? own_parameters(dumps) : vendor_parameters(dumps.front()->top().function());
}

Translation translate(const BodyDump& dump, std::span<const Parameter> parameters, const Setting& setting) {
  Emitter emitter(parameters, setting);
  try {
    (dump.is_own() ? translate_own : translate_vendors)(dump, parameters, emitter);
    return emitter.finish();
  } catch (const InputError& error) {
    const Source& at = emitter.source();
    if (at.operation == nullptr) refuse("{}: {}", formats::printable(dump.top().path.native()), error.what());
    refuse("{}: {}: {}", at.place(), at.mention(), error.what());
  }
}

}  // namespace tileprobe::graphs::reading
