#pragma once

// Most passes leave the matrix products alone, and these are most of the work. So a product is put off until its
// numbers are needed, and a chain of them that an earlier stage has made from the same operands is not made again.

#include <map>
#include <mutex>

#include "base/ranges.h"
#include "bisect/tiles/lent_memory.h"

namespace tileprobe::bisect {

/// Shared by the stages, on any threads.
class KnownProducts {
 public:
  /// No run writes the memory of `inputs`, so a box of it is known by its place.
  explicit KnownProducts(std::span<const Tensor> inputs) : inputs_(inputs.begin(), inputs.end()) {}

  [[nodiscard]] Fingerprint fingerprint_of(const Tensor& tensor) const;
  [[nodiscard]] std::optional<Tensor> find(const Fingerprint& key);
  void keep(const Fingerprint& key, const Tensor& result);

 private:
  std::vector<Tensor> inputs_;
  std::mutex mutex_;
  std::map<Fingerprint, Tensor> results_;
  std::size_t kept_bytes_ = 0;
};

/// Of one run that tracks no taint, and whose observers look at no numbers but through `numbers_of`.
class LazyProducts {
 public:
  LazyProducts(KnownProducts& known, ir::State& state);

  /// For the `Walker`. It puts a product off, and gives any other node the numbers that it needs.
  bool takes_over(const ir::Node& node);

  /// The tensor itself, unless it stands for a product.
  Tensor numbers_of(const Tensor& data);

 private:
  struct Pending;

  [[nodiscard]] bool is_worth_putting_off(const ir::Node& node);
  [[nodiscard]] bool only_hands_on(const ir::Node& node) const;
  Fingerprint fingerprint_of(const Tensor& tensor);
  void put_off(const ir::Node& node);
  void settle(ir::Value value);
  Tensor multiplied(Pending& pending);

  KnownProducts& known_;
  ir::State& state_;
  ir::State scratch_;
  LentMemory lent_;
};

}  // namespace tileprobe::bisect
