#pragma once

// A DumpTensor call on the tape: a move that nothing uses, whose constant is the call's `desc`.

#include "flow/tape.h"

namespace tileprobe::flow {

inline Event probe(Ids shown, DType dtype, Place place, std::uint32_t desc) {
  Event event{
      {.kind = Kind::move, .dtype = dtype, .constant = static_cast<double>(desc)}, place, Role::none, shown.size()};
  event.operands.push_back(std::move(shown));
  return event;
}

inline std::optional<std::int64_t> desc_of(const Tape& tape, const Event& event) {
  if (event.recipe.kind != Kind::move || tape.sites.call(event.place.site) != "DumpTensor") return std::nullopt;
  return static_cast<std::int64_t>(event.recipe.constant);
}

}  // namespace tileprobe::flow
