#include "bisect/tiles/tile_memory.h"

#include <cstring>

#include "base/error.h"

namespace tileprobe::bisect {
namespace {

// Far beyond any core's memory, and far from where sums overflow.
constexpr std::int64_t kLastAddress = std::int64_t{1} << 40;

const std::string& tile_of(const ir::Node& node) { return node.attributes.text("tile"); }

bool is_used_as(const ir::Node& node, std::string_view use) {
  return node.operands.empty() && node.attributes.text("use") == use;
}

Range range_of(const ir::Step& step) {
  const std::int64_t address = step.integer("address");
  const std::int64_t size = step.operand_count() == 0
                                ? step.integer("bytes")
                                : static_cast<std::int64_t>(bytes_of(step.held(0).data.dtype, count_of(step.shape(0))));
  if (address < 0 || address > kLastAddress || size < 0 || size > kLastAddress)
    refuse("`{}` cannot lie at the address {}", tile_of(step.node()), address);
  return {address, address + size};
}

std::string worded(Range bytes) { return fmt::format("bytes {} to {}", bytes.begin, bytes.end - 1); }

/// Calls `visit` with the addresses of each row of the valid box, and with that row's offset in the packed box.
template <typename Visit>
void for_each_row(const ir::Held& held, std::int64_t address, Visit visit) {
  const std::int64_t width = bits(held.data.dtype), length = held.valid.empty() ? 1 : held.valid.back();
  for (std::int64_t first = 0, count = count_of(held.valid); first < count; first += length) {
    const Shape at = coordinates_of(held.valid, first);
    std::int64_t element = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) element = element * held.shape[axis] + at[axis];
    const std::int64_t begin = address + element * width / 8;
    visit(Range{begin, begin + length * width / 8}, first * width / 8);
  }
}

/// The bytes of a range, and which node wrote each.
struct Image {
  explicit Image(Range range) : range(range), bytes(range.size()), writers(range.size()) {}

  /// Without a source, only the writer is noted.
  void paint(Range where, const std::byte* source, const ir::Node* writer) {
    const Range common = where & range;
    if (common.empty()) return;
    const std::int64_t offset = common.begin - range.begin;
    if (source != nullptr) std::memcpy(&bytes[offset], source + (common.begin - where.begin), common.size());
    std::fill_n(writers.begin() + offset, common.size(), writer);
  }

  Range range;
  std::vector<std::byte> bytes;
  std::vector<const ir::Node*> writers;
};

void report_overlap(ir::Step& step, const ir::Node& writer, Range written, Range live, Site maker) {
  const std::string &tile = tile_of(step.node()), &space = step.attributes().text("space");
  const bool is_scratch = is_used_as(writer, "scratch");
  step.state().trace.faults.raise(kTileOverlap, writer.site, {}, 0, [&] {
    return Wording{
        .message = fmt::format("two live tiles lie at one address: {}`{}` takes {} of {}, while `{}` is in {}",
                               is_scratch ? "the scratch tile " : "", tile_of(writer), worded(written), space, tile,
                               worded(live)),
        .label = fmt::format("writes `{}` over `{}`, which is still live at the same address", tile_of(writer), tile),
        .related = {{maker, fmt::format("makes `{}`", tile)},
                    {step.node().site, fmt::format("is the first to read `{}` afterwards", tile)}}};
  });
}

void report_misplaced(ir::Step& step, Range bytes, Site maker) {
  const std::string& tile = tile_of(step.node());
  step.state().trace.faults.raise(kTileMisplaced, step.node().site, {}, 0, [&] {
    return Wording{.message = fmt::format("`{}` is read from {} of {}, and its value was never put there", tile,
                                          worded(bytes), step.attributes().text("space")),
                   .label = fmt::format("reads `{}` at an address that does not hold it", tile),
                   .related = {{maker, "makes that value"}}};
  });
}

void report_freed(ir::Step& step, const ir::Node& free) {
  const std::string& tile = tile_of(step.node());
  step.state().trace.faults.raise(kFreedSlot, step.node().site, {}, 0, [&] {
    return Wording{.message = fmt::format("`{}` is read after its slot was given back to the other core", tile),
                   .label = fmt::format("reads `{}` from a slot that is free", tile),
                   .related = {{free.site, "frees the slot"}}};
  });
}

}  // namespace

void TileMemory::executed(ir::Step& step) {
  const bool writes = step.node().is("occupy");
  if (!writes && !step.node().is("inspect")) return;
  Memory& memory = memories_[{step.integer("core"), step.attributes().text("space")}];
  writes ? occupy(step, memory) : inspect(step, memory);
}

void TileMemory::occupy(ir::Step& step, Memory& memory) {
  const ir::Node& node = step.node();
  Write write{&node, range_of(step)};
  if (is_used_as(node, "pipe")) return memory.pipes.push_back(write);
  if (!node.operands.empty()) {
    if (count_of(step.valid(0)) == 0) return;
    write.cell = step.state().cell_of(node.operands[0]);
    memory.filled.emplace(write.bytes.begin, step.held(0).site);
    write.is_whole = step.valid(0) == step.shape(0);
  }
  for (const Write& pipe : memory.pipes) {
    if (!pipe.bytes.overlaps(write.bytes)) continue;
    step.state().trace.faults.raise(kTileOverlap, node.site, {}, 0, [&] {
      return Wording{.message = fmt::format(
                         "two live tiles lie at one address: `{}` takes {} of {}, while a pipe's slots are in {}",
                         tile_of(node), worded(write.bytes), node.attributes.text("space"), worded(pipe.bytes)),
                     .label = fmt::format("writes `{}` at the same address as the live slots of a pipe", tile_of(node)),
                     .related = {{pipe.node->site, "reserves the slots"}}};
    });
  }
  // Beneath its own earlier write lies only padding.
  std::erase_if(memory.writes, [&](const Write& old) {
    return (write.is_whole || old.node == &node) && write.bytes.contains(old.bytes);
  });
  memory.writes.push_back(std::move(write));
}

void TileMemory::inspect(ir::Step& step, const Memory& memory) const {
  const ir::Held& held = step.held(0);
  if (count_of(held.valid) == 0) return;
  const Range bytes = range_of(step);
  const auto last = std::find_if(memory.writes.rbegin(), memory.writes.rend(),
                                 [&](const Write& write) { return write.bytes.overlaps(bytes); });
  if (last != memory.writes.rend() && last->cell && last->bytes == bytes) {
    const ir::Held& there = last->cell->held;
    if (there.data.data == held.data.data && !there.data.owner.owner_before(held.data.owner) &&
        !held.data.owner.owner_before(there.data.owner) && there.data.strides == held.data.strides &&
        there.valid == held.valid)
      return;
  }
  compare(step, memory, bytes);
}

void TileMemory::compare(ir::Step& step, const Memory& memory, Range bytes) const {
  Image image(bytes);
  for (const Write& write : memory.writes) {
    if (!write.bytes.overlaps(bytes)) continue;
    if (!write.cell) {
      image.paint(write.bytes, nullptr, write.node);
      continue;
    }
    const ir::Held& held = write.cell->held;
    const Tensor box = packed(crop(numbers_of_(held.data), held.valid));
    for_each_row(held, write.bytes.begin,
                 [&](Range row, std::int64_t offset) { image.paint(row, box.data + offset, write.node); });
  }

  ir::State& state = step.state();
  ir::Held held = step.held(0);
  held.data = crop(numbers_of_(held.data), held.valid).clone();
  held.marks = {};
  const std::int64_t width = std::max(bits(held.data.dtype) / 8, 1);
  const Tensor garbage = packed(state.garbage(held.data.dtype, {2}, {}).data);
  std::optional<const ir::Node*> culprit;
  for_each_row(held, bytes.begin, [&](Range row, std::int64_t offset) {
    std::byte* own = mutable_data(held.data) + offset;
    for (std::int64_t at = row.begin - bytes.begin; at < row.end - bytes.begin; at += width, own += width) {
      const ir::Node* writer = image.writers[at];
      const bool is_known = writer != nullptr && !writer->operands.empty();
      const std::byte* there = is_known ? &image.bytes[at] : garbage.data;
      if (std::memcmp(own, there, width) == 0 || std::memcmp(own, garbage.data, width) == 0) continue;
      std::memcpy(own, there, width);
      if (!culprit) culprit = writer;
    }
  });
  if (!culprit) return;

  const ir::Node* writer = *culprit;
  const Site maker = held.site;
  state.set(step.node().operands[0], std::move(held));
  const auto write = std::ranges::find(memory.writes, writer, &Write::node);
  if (writer != nullptr && is_used_as(*writer, "freed")) return report_freed(step, *writer);
  if (writer == nullptr || !memory.filled.contains({bytes.begin, maker})) return report_misplaced(step, bytes, maker);
  report_overlap(step, *writer, write->bytes, bytes, maker);
}

}  // namespace tileprobe::bisect
