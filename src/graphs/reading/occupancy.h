#pragma once

#include "graphs/reading/emitter.h"

namespace tileprobe::graphs::reading {

/// Which tensors of one run of a function still have their bytes, once they have addresses.
class Occupancy {
 public:
  explicit Occupancy(Emitter& emitter) : emitter_(emitter) {}

  /// The present operation writes a tensor. Those of one `storage` are names for the same bytes.
  void write(const model::LogicalTensor& tensor, model::Magic storage);
  /// It makes another name for bytes that are there.
  void name(const model::LogicalTensor& tensor, model::Magic storage);
  /// Whether the present operation, which reads the tensor, finds another's bytes. The translation keeps the first.
  bool finds_overwritten(model::Magic tensor);

 private:
  struct Tenant {
    const model::LogicalTensor* tensor = nullptr;
    model::Magic storage = 0;
    Source maker;
  };

  Emitter& emitter_;
  std::map<model::Magic, Tenant> tenants_;
  std::map<model::Magic, Overlap> overwritten_;
};

}  // namespace tileprobe::graphs::reading
