#include "passes/blocks/ooo_schedule.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "ir/operation.h"
#include "passes/blocks/call_accesses.h"
#include "passes/blocks/placement.h"
#include "passes/hardware.h"

namespace tileprobe::passes {
namespace blocks {
namespace {

/// How far a node may move up.
constexpr std::size_t kLookahead = 48;

using SpaceBytes = std::array<std::int64_t, kSpaceCount>;

struct Job {
  std::size_t pipe = 0;
  std::int64_t duration = 0;
  SpaceBytes takes{};  ///< For its results.
  SpaceBytes live{};   ///< While it runs, in the order of the text.
  std::vector<std::size_t> successors;
  std::size_t waits_for = 0;
  std::int64_t ready_at = 0;
  bool is_issued = false;
};

/// It only ranks nodes, so all that counts is that time grows with size and that GM is the slower side.
std::int64_t duration_of(Pipe pipe, std::int64_t bytes) {
  return 1 + bytes / (pipe == Pipe::v || pipe == Pipe::m || pipe == Pipe::mte1 ? kRepeatBytes : kCacheLineBytes);
}

std::vector<Job> jobs_of(const ir::Block& block, const ir::Graph& graph, Predecessors predecessors) {
  const Lives lives(block, graph);
  std::vector<Job> jobs(block.size());
  std::vector<SpaceBytes> changes(block.size() + 1);
  std::vector<std::int64_t> sizes(block.size());
  for (const Life& life : lives.all) {
    const auto space = static_cast<std::size_t>(life.space);
    changes[life.first + (life.host ? 1 : 0)][space] += life.bytes;
    changes[life.last() + 1][space] -= life.bytes;
    sizes[life.first] += life.bytes;
    for (const std::size_t reader : life.readers) {
      sizes[reader] += life.bytes;
      predecessors[reader].push_back(life.first);
    }
    if (life.host) {
      const std::vector<std::size_t>& readers = lives.all[*life.host].readers;
      predecessors[life.first].insert(predecessors[life.first].end(), readers.begin(), readers.end() - 1);
    } else {
      jobs[life.first].takes[space] += life.bytes;
    }
  }
  std::optional<std::size_t> last_store;
  SpaceBytes live{};
  for (std::size_t place = ir::arguments_of(block).size(); place < block.size(); ++place) {
    const Pipe pipe = pipe_of(block[place], graph);
    std::ranges::transform(live, changes[place], live.begin(), std::plus());
    if (block[place].operation->writes_operand) {
      if (last_store) predecessors[place].push_back(*last_store);
      last_store = place;
    }
    jobs[place].pipe = Ordering::index(pipe);
    jobs[place].duration = duration_of(pipe, sizes[place]);
    jobs[place].live = live;
    jobs[place].waits_for = predecessors[place].size();
    for (const std::size_t earlier : predecessors[place]) jobs[earlier].successors.push_back(place);
  }
  return jobs;
}

/// The first node of the text that has not been issued can always go next, so memory never brings it to a halt.
class ListScheduler {
 public:
  ListScheduler(std::vector<Job> jobs, const SpaceBytes& limits) : jobs_(std::move(jobs)), limits_(limits) {}

  std::vector<std::size_t> run(std::size_t first) {
    std::vector<std::size_t> order(first);
    std::iota(order.begin(), order.end(), 0);
    while (first < jobs_.size()) {
      order.push_back(choose(first));
      issue(order.back(), first);
      while (first < jobs_.size() && jobs_[first].is_issued) ++first;
    }
    return order;
  }

 private:
  [[nodiscard]] std::int64_t start_of(const Job& job) const { return std::max(job.ready_at, free_at_[job.pipe]); }

  [[nodiscard]] bool fits(std::size_t place, std::size_t first) const {
    for (std::size_t space = 0; space < kSpaceCount; ++space) {
      const std::int64_t bytes = jobs_[place].takes[space];
      for (std::size_t passed = first; bytes > 0 && passed < place; ++passed) {
        if (jobs_[passed].live[space] + bytes > limits_[space]) return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::size_t choose(std::size_t first) const {
    std::size_t best = first;
    std::array<bool, kPipeCount> is_full{};
    for (std::size_t place = first + 1; place < std::min(first + kLookahead, jobs_.size()); ++place) {
      const Job& job = jobs_[place];
      if (job.is_issued || job.waits_for > 0 || is_full[job.pipe] || start_of(job) >= start_of(jobs_[best])) continue;
      // A later node that took the room would only delay this one, which is needed sooner.
      is_full[job.pipe] = !fits(place, first);
      if (!is_full[job.pipe]) best = place;
    }
    return best;
  }

  void issue(std::size_t place, std::size_t first) {
    Job& job = jobs_[place];
    job.is_issued = true;
    free_at_[job.pipe] = start_of(job) + job.duration;
    for (const std::size_t next : job.successors) {
      --jobs_[next].waits_for;
      jobs_[next].ready_at = std::max(jobs_[next].ready_at, free_at_[job.pipe]);
    }
    for (std::size_t passed = first; passed < place; ++passed)
      std::ranges::transform(jobs_[passed].live, job.takes, jobs_[passed].live.begin(), std::plus());
  }

  std::vector<Job> jobs_;
  SpaceBytes limits_;
  std::array<std::int64_t, kPipeCount> free_at_{};
};

bool needs_no_spill(const ir::Block& block, const ir::Graph& graph, const Chip& chip) {
  const Lives lives(block, graph);
  for (std::size_t space = 1; space < kSpaceCount; ++space) {
    if (!place(lives, static_cast<ir::Space>(space), chip)) return false;
  }
  return true;
}

void schedule_function(ir::Block& block, const ir::Graph& graph, const Chip& chip, Predecessors in_gm) {
  const std::size_t first = ir::arguments_of(block).size();
  // A user's pass may have put in what depends on the present order.
  const auto is_fixed = [&](const ir::Node& node) {
    return is_sync(node) || std::ranges::any_of(node.results, [&](ir::Value result) {
             return graph.type(result).is_scalar || graph.type(result).address.has_value();
           });
  };
  if (std::ranges::any_of(std::span(block).subspan(first), is_fixed)) return;
  const std::vector<Job> jobs = jobs_of(block, graph, std::move(in_gm));
  for (const std::int64_t quarters : {4, 3, 2}) {
    SpaceBytes limits{};  // Work on scratch in GM stays where it is.
    for (std::size_t space = 1; space < kSpaceCount; ++space)
      limits[space] = capacity(static_cast<ir::Space>(space), chip) / 4 * quarters;
    const std::vector<std::size_t> order = ListScheduler(jobs, limits).run(first);
    if (std::ranges::is_sorted(order)) return;
    ir::Block reordered;
    for (const std::size_t place : order) reordered.push_back(block[place]);
    if (needs_no_spill(reordered, graph, chip)) return void(block = std::move(reordered));
  }
}

}  // namespace
}  // namespace blocks

ir::Graph ooo_schedule(ir::Graph graph, const Chip& chip) {
  auto in_gm = blocks::gm_order_in_functions(graph);
  for (ir::Node& node : graph.body) {
    if (node.is("function"))
      blocks::schedule_function(node.blocks.front(), graph, chip, std::move(in_gm[node.attributes.integer("id")]));
  }
  return graph;
}

}  // namespace tileprobe::passes
