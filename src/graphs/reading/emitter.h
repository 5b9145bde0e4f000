#pragma once

#include "graphs/reading/translation.h"

namespace tileprobe::graphs::reading {

/// Refuses a type that we lack.
DType dtype_of(const model::RawTensor& raw);
ir::Exprs as_exprs(const Shape& shape);

/// Builds the graph of a translation. Each node belongs to the operation that was last entered.
class Emitter {
 public:
  Emitter(std::span<const Parameter> parameters, const Setting& setting);

  Scalars scalars;
  Translation made;

  void enter(Source source);
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] ir::Value parameter(std::size_t index) const { return graph_.parameters[index]; }
  [[nodiscard]] Shape shape(ir::Value value) const { return graph_.type(value).shape; }
  [[nodiscard]] DType dtype(ir::Value value) const { return graph_.type(value).dtype; }

  /// Gives the results.
  std::vector<ir::Value> add_node(std::string_view operation, std::vector<ir::Value> operands,
                                  ir::Attributes attributes = {});
  /// Of an operation with one result.
  ir::Value add(std::string_view operation, std::vector<ir::Value> operands, ir::Attributes attributes = {}) {
    return add_node(operation, std::move(operands), std::move(attributes)).front();
  }

  /// Later nodes go into a block of the loop or branch that was added last, until it is left.
  void descend();
  void choose_block(std::int64_t block);
  void leave();

  ir::Value garbage(DType dtype, const Shape& shape);
  ir::Value constant(DType dtype, const Shape& shape, ir::Attribute value);
  ir::Value converted(ir::Value value, DType dtype);
  /// A copy of a box. What the source lacks of it is garbage.
  ir::Value box(ir::Value source, const Shape& offsets, const Shape& extents);
  /// The same at the origin, or the value itself if it has these extents.
  ir::Value fitted(ir::Value value, const Shape& extents);
  void put(ir::Value target, ir::Value value, const Shape& offsets, bool adds = false);

  Translation finish();

 private:
  ir::Block& block() { return open_.empty() ? graph_.body : open_.back().first->blocks[open_.back().second]; }

  ir::Graph graph_;
  std::vector<std::pair<ir::Node*, std::size_t>> open_;
  Source source_;
  Site site_ = kNoSite;
};

}  // namespace tileprobe::graphs::reading
