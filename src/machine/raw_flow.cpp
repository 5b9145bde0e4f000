#include "machine/raw_flow.h"

#include <bit>
#include <cstring>

#include "machine/scalar_flow.h"

namespace tileprobe {
namespace {

bool is_one_element(std::int64_t bytes) { return bytes <= 8 && std::has_single_bit(static_cast<std::uint64_t>(bytes)); }

}  // namespace

void RawFlow::point_at(const Local& place) {
  pointer_types_.assign({place.address, core_.layout.buffers[place.buffer].range.end}, place.dtype);
}

void RawFlow::read(Instruction& instruction, const Values& bytes) {
  if (is_one_element(bytes.count()))
    return core_.scalars->read(instruction.site, instruction.recorder.get(), bytes, false);
  last_block_ = Values(DType::u8, bytes.count());
  last_block_.assign(0, bytes, 0, bytes.count());
}

void RawFlow::announce_write(Instruction& instruction, Region* region, Range bytes) {
  const Memory& memory = region != nullptr ? *region : core_.ub;
  if (!memory.all().contains(bytes)) return;
  const std::byte* address = memory.data + bytes.begin;
  write_ = {instruction.site, std::move(instruction.recorder),  region, bytes,
            address,          {address, address + bytes.size()}};
}

std::optional<DType> RawFlow::dtype_of(const Write& write) const {
  if (!is_one_element(write.bytes.size())) return std::nullopt;
  const auto declared = write.region != nullptr ? write.region->dtype() : pointer_types_.at(write.bytes.begin);
  for (const DType dtype : {declared.value_or(DType::u8), DType::u8, DType::f16, DType::f32, DType::i64}) {
    if (bits(dtype) == 8 * write.bytes.size()) return dtype;
  }
  return std::nullopt;
}

void RawFlow::settle() {
  if (!write_) return;
  const Write write = *std::exchange(write_, std::nullopt);
  const std::int64_t size = write.bytes.size();
  Values written = Values::over(DType::u8, size, write.address);
  if (const std::optional<DType> dtype = dtype_of(write)) {
    written = Values::over(*dtype, 1, write.address);
    core_.scalars->use(write.site, write.recorder.get(), written);
  } else if (last_block_.count() == size && std::memcmp(last_block_.data(), write.address, size) == 0) {
    written = std::exchange(last_block_, {});
  }
  if (!write.recorder) return;
  if (write.region != nullptr) return write.recorder->store(*write.region, {write.bytes}, written);
  write.recorder->store({write.bytes}, written);
}

void RawFlow::settle_before_read(const std::byte* address) {
  if (!write_) return;
  const std::span target(write_->address, write_->before.size());
  const bool reads_it = address >= target.data() && address < target.data() + target.size();
  if (reads_it || !std::ranges::equal(target, write_->before)) settle();
}

}  // namespace tileprobe
