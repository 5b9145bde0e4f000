#include <fmt/core.h>

#include "diagnose/graph/blame.h"
#include "diagnose/graph/writes.h"

namespace tileprobe {
namespace {

/// "i = 2, j = 0"
std::string indices_of(const GraphWrite& write, const ir::Graph& graph) {
  std::string text;
  for (const Iteration& iteration : write.iterations) {
    const ir::Node& loop = *iteration.loop;
    std::string name = loop.attributes.has("index_name") ? loop.attributes.text("index_name") : "";
    if (const auto& lines = graph.sites.lines(loop.site); name.empty())
      name = lines.empty() ? "index" : fmt::format("the index of line {}", lines.front().line);
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name, iteration.index);
  }
  return text;
}

}  // namespace

std::optional<Provenance> graph_provenance(const Compared& compared, const Output& output, std::int64_t element) {
  const LaunchRecord& record = *output.record;
  const std::int64_t offset = compared.map.offset_of(output, element);
  Provenance provenance{.sentence = fmt::format("Nothing wrote {}.", compared.element(element)),
                        .evidence = {{"launch", std::int64_t{record.number}}}};
  if (!contains(output.trace().written, offset)) return provenance;
  const std::optional<GraphWrites> writes = writes_around(output, offset);
  if (!writes) return std::nullopt;
  const auto write = std::find_if(writes->all.rbegin(), writes->all.rend(), [&](const GraphWrite& each) {
    return std::ranges::none_of(each.distances_to(writes->element), std::identity{});
  });
  if (write == writes->all.rend()) return std::nullopt;

  const std::string indices = indices_of(*write, *record.launch.graph);
  const std::string extents = to_string(write->box.extents), offsets = to_string(write->box.offsets);
  provenance.sentence =
      fmt::format("{} lies in the box of {} at {} that {} wrote{}{}.", compared.element(element), extents, offsets,
                  record.trace.sites.call(write->node->site), indices.empty() ? "" : " with ", indices);
  if (output.record != compared.map.unwritten().record)
    provenance.sentence += fmt::format(" That was in launch {}, not the last.", record.number);
  provenance.evidence.insert(provenance.evidence.end(),
                             {{"loop_indices", indices}, {"offsets", offsets}, {"extents", extents}});
  if (const auto& lines = record.trace.sites.lines(write->node->site); !lines.empty()) provenance.store = lines.front();
  return provenance;
}

}  // namespace tileprobe
