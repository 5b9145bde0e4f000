#include "diagnose/provenance.h"

#include <fmt/core.h>

#include "diagnose/graph/blame.h"
#include "machine/operand.h"

namespace tileprobe {
namespace {

/// Where a store stands among those of its core.
struct Tiling {
  std::int64_t tile = 0;
  std::int64_t core_start = 0;
  std::int64_t core_bytes = 0;
  std::int64_t largest_tile = 0;
};

Tiling tiling_of(const Output& output, const Store& store) {
  Tiling tiling{.core_start = store.begin};
  for (const Store& other : output.trace().stores) {
    tiling.largest_tile = std::max(tiling.largest_tile, other.rows * other.row_bytes + other.dropped);
    if (other.core != store.core) continue;
    tiling.tile += &other < &store ? 1 : 0;
    tiling.core_start = std::min(tiling.core_start, other.begin);
    tiling.core_bytes += other.rows * other.row_bytes + other.dropped;
  }
  return tiling;
}

void explain_period(const Compared& compared, const Output& output, const Tiling& tiling, Provenance& provenance) {
  const Pattern* periodic = compared.comparison.find(PatternKind::periodic);
  if (periodic == nullptr) return;
  struct Unit {
    std::string_view key;
    std::int64_t bytes;
    std::string_view meaning;
  };
  const Unit units[] = {
      {"tile", tiling.largest_tile, "the length of a tile, which points to a copy's offset or length"},
      {"core", output.record->launch.blocks > 1 ? tiling.core_bytes : 0,
       "a core's share, which points to how the cores divide the work"},
      {"vector", kRepeatBytes, "the vector width, which points to a mask or a repeat"},
      {"block", kBlockBytes, "a 32-byte block, which points to a stride or to alignment"},
  };
  std::string keys;
  std::string meanings;
  for (const Unit& unit : units) {
    if (unit.bytes != byte_size(compared.map.dtype(), periodic->period)) continue;
    keys += fmt::format("{}{}", keys.empty() ? "" : ",", unit.key);
    meanings += fmt::format("{}{}", meanings.empty() ? "" : ", and also ", unit.meaning);
  }
  provenance.sentence += fmt::format(" The period of {} is {}.", periodic->period,
                                     keys.empty() ? "not that of a tile, a vector or a core's share" : meanings);
  provenance.evidence.emplace_back("period_matches", keys.empty() ? "none" : keys);
}

Provenance stored_by(const Compared& compared, const Output& output, const Store& store, std::int64_t first) {
  const auto elements = [&](std::int64_t bytes) { return element_count(compared.map.dtype(), bytes); };
  const Tiling tiling = tiling_of(output, store);
  const Sites& sites = output.record->trace.sites;
  const std::int64_t place = elements(compared.map.offset_of(output, first) - store.begin);
  Provenance provenance{
      .sentence = fmt::format("{} is element {} of tile {} of core {}, whose part of `{}` starts at element {}. {} "
                              "wrote that tile: {} bytes from element {} on.",
                              compared.element(first), place, tiling.tile, store.core, output.tensor().name,
                              elements(tiling.core_start), store.is_scalar ? "Scalar code" : sites.call(store.site),
                              store.rows * store.row_bytes, elements(store.begin)),
      .evidence = {{"launch", std::int64_t{output.record->number}},
                   {"core", std::int64_t{store.core}},
                   {"tile", tiling.tile},
                   {"index_in_tile", place},
                   {"core_offset", elements(tiling.core_start)},
                   {"copy_offset", elements(store.begin)},
                   {"copy_bytes", store.rows * store.row_bytes}}};
  if (const auto& lines = sites.lines(store.site); !lines.empty()) provenance.store = lines.front();
  if (output.record != compared.map.unwritten().record)
    provenance.sentence += fmt::format(" That was in launch {}, not the last.", output.record->number);
  explain_period(compared, output, tiling, provenance);
  return provenance;
}

}  // namespace

const Store* last_store_at(const Output& output, std::int64_t offset) {
  const std::vector<Store>& stores = output.trace().stores;
  const auto found =
      std::find_if(stores.rbegin(), stores.rend(), [&](const Store& store) { return store.covers(offset); });
  return found == stores.rend() ? nullptr : &*found;
}

std::optional<Provenance> provenance_of(const Compared& compared) {
  if (compared.wrong.empty()) return std::nullopt;
  const std::int64_t first = compared.wrong.front().begin;
  for (const OutputMap::Part& part : compared.map.parts()) {
    if (!contains(part.elements, first)) continue;
    if (part.record->launch.graph) return graph_provenance(compared, part, first);
    const Store* store = last_store_at(part, compared.map.offset_of(part, first));
    if (store != nullptr) return stored_by(compared, part, *store, first);
  }
  const OutputMap::Part& output = compared.map.unwritten();
  if (!contains(output.elements, first)) return std::nullopt;
  if (output.record->launch.graph) return graph_provenance(compared, output, first);
  Provenance provenance{.sentence = fmt::format("No core wrote {}.", compared.element(first)),
                        .evidence = {{"launch", std::int64_t{output.record->number}}}};
  if (const Store* before = last_store_at(output, compared.map.offset_of(output, first) - 1)) {
    const Tiling tiling = tiling_of(output, *before);
    provenance.sentence += fmt::format(" Tile {} of core {} ends just before it.", tiling.tile, before->core);
    provenance.evidence.emplace_back("core", std::int64_t{before->core});
    provenance.evidence.emplace_back("tile", tiling.tile);
    if (const auto& lines = output.record->trace.sites.lines(before->site); !lines.empty())
      provenance.store = lines.front();
    explain_period(compared, output, tiling, provenance);
  }
  return provenance;
}

}  // namespace tileprobe
