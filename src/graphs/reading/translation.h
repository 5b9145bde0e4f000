#pragma once

// One dump of a body as a graph of the IR, for one setting. Calls are inlined, so the interpreter can run any stage.

#include "graphs/reading/dump.h"
#include "graphs/reading/scalars.h"

namespace tileprobe::graphs::reading {

/// A tensor that a body takes or gives. Every stage of the body has the same.
struct Parameter {
  std::string name;
  DType dtype = DType::f32;
  Shape shape;               ///< -1 where it is dynamic.
  model::Expressions valid;  ///< Gives the dynamic extents, where the files have it.
  std::int64_t slot = 0;     ///< Parameters of one slot start with the same contents.
  bool is_output = false;

  [[nodiscard]] Shape shape_in(const Setting& setting) const;
};

/// An operation of a file.
struct Source {
  const Sheet* sheet = nullptr;
  const model::Operation* operation = nullptr;

  /// "FILE:LINE"
  [[nodiscard]] std::string place() const;
  /// "ADD 10022"
  [[nodiscard]] std::string mention() const;
};

/// A tile is read after another has taken its bytes.
struct Overlap {
  Source reader;
  Source maker;
  Source overwriter;
  model::Magic tensor = 0;
  model::Magic other = 0;
  int memory = 0;
  model::Span bytes;
};

struct Translation {
  std::shared_ptr<const ir::Graph> graph;
  std::vector<Source> sources;  ///< Of each node. They point into the dump.
  /// The valid shape that each run of an operation gives its result, in the vendor's files.
  std::vector<std::pair<Source, Shape>> results;
  std::optional<Overlap> overlap;  ///< The first. Such a tile is garbage in the graph.
  /// What may have a meaning that the graph lacks. Two stages that differ in these cannot be held against each other.
  std::set<std::string> guesses;
  std::int64_t index_limit = INT64_MAX;  ///< Integers below this are in range wherever they serve as indices.
};

/// Those of the dumps of one body.
std::vector<Parameter> parameters_of(std::span<const BodyDump* const> dumps);

/// Refuses, with the file and the line, an operation that we do not know or that the files do not give in full.
Translation translate(const BodyDump& dump, std::span<const Parameter> parameters, const Setting& setting);

}  // namespace tileprobe::graphs::reading
