#pragma once

#include "graphs/survey.h"

namespace tileprobe::graphs {

/// What every operation has. A tensor that is written in place counts among `written` alone.
JsonObject operation_json(std::string_view opcode, std::size_t opmagic, std::span<const ir::Value> read,
                          std::span<const ir::Value> written, std::int64_t subgraph);

/// Adds the positional list of a CALL, and the hash by which it is joined to its callee.
void add_callee(JsonObject& operation, std::uint64_t hash, std::uint64_t hash_of_root, const ir::Exprs& scalars,
                const Survey& survey);

/// Adds all else that the node says: its line, its attributes and its sync.
void add_details(JsonObject& operation, const ir::Node& node, const Survey& survey);

void add_line(JsonObject& object, Site site, const ir::Graph& graph);

std::string own_key(std::string_view name);

}  // namespace tileprobe::graphs
