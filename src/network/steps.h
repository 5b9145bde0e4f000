#pragma once

// Two dumps, laid side by side.

#include <span>

#include "network/gap.h"

namespace tileprobe::network {

/// An actual operator with its partner. Its tensors are measured as one job.
struct Step {
  const Operator* actual = nullptr;
  const Operator* golden = nullptr;  ///< May be null.
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Gap> gaps;  ///< Of the inputs, then the outputs.

  [[nodiscard]] const Gap& input_gap(std::size_t i) const { return gaps[i]; }
  [[nodiscard]] const Gap& output_gap(std::size_t i) const { return gaps[inputs.size() + i]; }
  [[nodiscard]] std::span<const Gap> input_gaps() const { return std::span(gaps).first(inputs.size()); }
  [[nodiscard]] std::span<const Gap> output_gaps() const { return std::span(gaps).last(outputs.size()); }

  /// Sets `gaps`, and gives the obstacles that it met.
  std::vector<Obstacle> measure(const CompareOptions& options);
};

/// One part of the actual dump, with its golden.
struct Course {
  std::string name;
  const Operators* golden = nullptr;
  std::vector<Step> steps;
};

/// Everything in it points into its own catalogs.
class Network {
 public:
  Network(const std::string& actual, const std::string& golden, const CompareOptions& options);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() = default;

  std::vector<Course> courses;
  std::vector<Obstacle> obstacles;  ///< Files that were skipped, and parts without a partner.

 private:
  struct Dump {
    std::string root;
    dumps::Catalog catalog;
    std::vector<Part> parts;
  };

  void open(Dump& dump, const std::string& root);
  std::vector<const Part*> pair_parts(const Dump& dump);

  Dump actual_;
  Dump golden_;
  Dump peer_;
};

}  // namespace tileprobe::network
