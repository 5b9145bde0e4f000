#pragma once

#include "graphs/reading/emitter.h"

namespace tileprobe::graphs::reading {

/// Undoes our own writer, whose operations are the IR's, in the order in which they run. Each body has a context.
void translate_own(const BodyDump& dump, std::span<const Parameter> parameters, Emitter& emitter);

/// An attribute that has a row in the vocabulary. False if it has none.
bool add_known_attribute(std::string_view key, const model::Attribute& attribute, ir::Attributes& attributes);

}  // namespace tileprobe::graphs::reading
