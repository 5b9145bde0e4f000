#pragma once

#include "graphs/survey.h"

namespace tileprobe::graphs {

/// Some nodes as the text of a graph of their own, which `ir::from_text` reads. It has the functions that they call.
/// The tensors that they take from outside are its parameters, and the scalars are elements of one more, `symbols`.
std::string excerpt_text(std::span<const ir::Node> nodes, const std::string& name, const Survey& survey);

}  // namespace tileprobe::graphs
