#include "network/plan.h"

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/parallel.h"
#include "base/wire.h"
#include "compare/sampling.h"
#include "dumps/commands/pairing.h"
#include "network/conclude.h"
#include "report/json.h"

namespace tileprobe::network {
namespace {

void mix(std::uint64_t& fingerprint, std::string_view text) {
  for (const char letter : text) fingerprint = 131 * fingerprint + static_cast<unsigned char>(letter);
  fingerprint = scramble(fingerprint);
}

class NetworkPlan final : public Plan {
 public:
  NetworkPlan(const std::string& actual, const std::string& golden, const CompareOptions& options)
      : options_(options), network_(actual, golden, options) {
    for (Course& course : network_.courses) {
      for (Step& step : course.steps) steps_.push_back(&step);
    }
  }

  [[nodiscard]] std::int64_t size() const override { return std::ssize(steps_); }
  [[nodiscard]] std::uint64_t fingerprint() const override {
    std::uint64_t fingerprint = sizeof(Gap);
    for (const Step* step : steps_) {
      mix(fingerprint, step->actual->run());
      mix(fingerprint, step->golden != nullptr ? step->golden->run() : "");
    }
    return fingerprint;
  }
  Report conclude() override { return network::conclude(network_, options_); }

 private:
  void run_job(std::int64_t job) override { steps_[job]->measure(options_); }

  std::string give_result(std::int64_t job) override {
    const std::vector<Gap>& gaps = steps_[job]->gaps;
    return {reinterpret_cast<const char*>(gaps.data()), gaps.size() * sizeof(Gap)};
  }

  void take_result(std::int64_t job, std::string_view result) override {
    Step& step = *steps_[job];
    step.gaps.resize(step.inputs.size() + step.outputs.size());
    invariant(result.size() == step.gaps.size() * sizeof(Gap), "a job has a gap for each tensor");
    std::memcpy(step.gaps.data(), result.data(), result.size());
  }

  CompareOptions options_;
  Network network_;
  std::vector<Step*> steps_;
};

/// Each of its jobs gives a part of the report.
class PlanOfParts : public Plan {
 public:
  [[nodiscard]] std::int64_t size() const override { return std::ssize(parts_); }

 protected:
  std::vector<Report> parts_;

 private:
  std::string give_result(std::int64_t job) override { return to_json(std::exchange(parts_[job], {})); }
  void take_result(std::int64_t job, std::string_view result) override { parts_[job] = report_from_json(result); }
};

class FolderPlan final : public PlanOfParts {
 public:
  FolderPlan(const std::string& actual, const std::string& golden, const CompareOptions& options)
      : folders_(actual, golden, options) {
    parts_.resize(folders_.pairs().size());
  }

  [[nodiscard]] std::uint64_t fingerprint() const override {
    std::uint64_t fingerprint = 0;
    for (const FilePair& files : folders_.pairs()) mix(fingerprint, files.name);
    return fingerprint;
  }
  Report conclude() override { return folders_.conclude(std::move(parts_)); }

 private:
  void run_job(std::int64_t job) override { parts_[job] = folders_.compare(folders_.pairs()[job]); }

  FolderComparison folders_;
};

class SinglePlan final : public PlanOfParts {
 public:
  SinglePlan(std::string actual, std::string golden, CompareOptions options)
      : actual_(std::move(actual)), golden_(std::move(golden)), options_(std::move(options)) {
    parts_.resize(1);
  }

  [[nodiscard]] std::uint64_t fingerprint() const override { return 0; }
  Report conclude() override { return std::move(parts_[0]); }

 private:
  void run_job(std::int64_t /*job*/) override { parts_[0] = compare_files(actual_, golden_, options_); }

  std::string actual_;
  std::string golden_;
  CompareOptions options_;
};

}  // namespace

void Plan::run(std::int64_t begin, std::int64_t end) {
  invariant(begin >= 0 && end <= size(), "a batch lies within its plan");
  if (end - begin == 1) return run_job(begin);  // It has the threads to itself.
  parallel_tasks(end - begin, [&](std::int64_t i) { run_job(begin + i); });
}

std::string Plan::give(std::int64_t begin, std::int64_t end) {
  invariant(begin >= 0 && end <= size(), "a batch lies within its plan");
  std::string results;
  Wire wire([&](void* data, std::size_t count) { results.append(static_cast<const char*>(data), count); });
  for (std::int64_t job = begin; job < end; ++job) {
    std::string result = give_result(job);
    wire(result);
  }
  return results;
}

void Plan::take(std::int64_t begin, std::int64_t end, std::string_view results) {
  invariant(begin >= 0 && end <= size(), "a batch lies within its plan");
  Wire wire([&](void* data, std::size_t count) {
    invariant(count <= results.size(), "a batch's results arrive whole");
    results.remove_prefix(results.copy(static_cast<char*>(data), count));
  });
  for (std::int64_t job = begin; job < end; ++job) {
    std::string result;
    wire(result);
    take_result(job, result);
  }
}

std::unique_ptr<Plan> plan_comparison(const std::string& actual, const std::string& golden,
                                      const CompareOptions& options) {
  options.check();
  std::error_code error;
  const auto is_folder = [&](const std::string& path) { return std::filesystem::is_directory(path, error); };
  const auto is_network = [&](const std::string& path, std::string_view kind) {
    return (kind == "msprobe" && std::filesystem::exists(path, error)) || (kind == "operator" && is_folder(path));
  };
  const std::string_view actual_kind = dumps::kind_of_side(actual), golden_kind = dumps::kind_of_side(golden);
  if (is_network(actual, actual_kind) && is_network(golden, golden_kind))
    return std::make_unique<NetworkPlan>(actual, golden, options);
  if (actual_kind.empty() && golden_kind.empty() && is_folder(actual) && is_folder(golden))
    return std::make_unique<FolderPlan>(actual, golden, options);
  return std::make_unique<SinglePlan>(actual, golden, options);
}

}  // namespace tileprobe::network
