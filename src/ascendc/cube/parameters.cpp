#include "ascendc/cube/parameters.h"

namespace tileprobe {

ParameterLog parameter_log;

abi::Local Parameters::tensor(std::string_view name, abi::Local given) const {
  const Local operand = operand_of(given);
  const std::int64_t start = call_.core.layout.buffers[operand.buffer].range.begin;
  given.address = start + adjusted(name, Role::offset, operand.address - start, {});
  return given;
}

std::int64_t Parameters::adjusted(std::string_view name, Role role, std::int64_t value, Usual usual) const {
  ParameterUse& use =
      parameter_log.uses.try_emplace({call_.site, name}, ParameterUse{call_.site, name, role, value, value})
          .first->second;
  use.least = std::min(use.least, value);
  use.most = std::max(use.most, value);
  if (value != usual.value) use.usual = usual.rule;

  const Adjustment& adjustment = parameter_log.adjustment;
  if (name != adjustment.name || std::ranges::count(parameter_log.adjusted_sites, call_.site) == 0) return value;
  switch (adjustment.how) {
    case Adjustment::How::to_usual:
      return usual.value;
    case Adjustment::How::to:
      return adjustment.operand;
    case Adjustment::How::plus:
      return value + adjustment.operand;
    case Adjustment::How::times:
      return value * adjustment.operand;
    case Adjustment::How::over:
      return value / adjustment.operand;
  }
  return value;
}

}  // namespace tileprobe
