#include "machine/instruction.h"

#include <fmt/core.h>

#include <cstring>
#include <span>

#include "machine/races.h"
#include "machine/scalar_cache.h"

namespace tileprobe {
namespace {

using Kind = Origin::Kind;

void note_unread_load(Instruction& instruction, const Buffer& buffer) {
  instruction.core.raise(check::kUnreadLoad, buffer.last_write.site, buffer.subject(), [&] {
    return Wording{.message = "data is loaded and overwritten before anything reads it",
                   .label = "loads data that is never used",
                   .fix = "check that the next step reads this tensor, and that each load has a tensor of its own",
                   .related = {{instruction.site, "overwrites it"}}};
  });
}

void make_owned(Values& values) {
  Values copy(values.dtype(), values.count());
  copy.assign(0, values, 0, values.count());
  values = std::move(copy);
}

}  // namespace

Instruction::Instruction(Core& core, Site site, Pipe pipe, std::initializer_list<Local> sources)
    : core(core), site(site), pipe(pipe), recorder(Recorder::at(core, site)), number_(++core.instructions) {
  for (const Local& source : sources) depends_on(source);
  const Intervention& intervention = core.machine.options.intervention;
  if (intervention.barriers_everywhere || std::ranges::count(intervention.barriers, site) > 0) core.order.drain();
}

std::int32_t Instruction::earlier_fault() const {
  if (spoiled_ != kClean) return origins()[spoiled_].fault;
  for (std::size_t i = 0; i < operand_count_; ++i) {
    const Origin& origin = origins()[core.ub.taint.at(operands_[i].address)];
    if (origin.kind == Kind::consequence) return origin.fault;
  }
  return -1;
}

void Instruction::spoil_results(std::int32_t fault) {
  if (spoiled_ == kClean) spoiled_ = origins().add({.kind = Kind::consequence, .maker = site, .fault = fault});
}

void Instruction::skip(const Local& destination) {
  const Buffer& target = buffer(destination);
  core.ub.taint.assign(Range{destination.address, target.range.end} & core.extent_of(target.space), spoiled_);
}

void Instruction::skip(const Global& destination) {
  const Region* region = core.machine.region_at(destination.address);
  if (region == nullptr) region = core.machine.region_at(destination.share);
  if (region != nullptr && earlier_fault() >= 0) core.machine.trace.faults.implicate(earlier_fault(), subject(*region));
}

bool Instruction::has_fresh_data_at(const Local& operand, std::int64_t address) const {
  return buffer(operand).fresh.contains(address) && core.ub.taint.at(address) == kClean;
}

Taint Instruction::first_use(Taint taint, const Local& operand, const Ranges& footprint, std::int64_t address) {
  Origin origin = origins()[taint];
  if (origin.reader != kNoSite || !(origin.is_undefined() || origin.is_unintended())) return taint;
  const Buffer& source = buffer(operand);
  origin.reader = site;
  origin.core = core.id;
  origin.bytes_read = total_size(footprint);
  if (origin.maker == kNoSite) origin.maker = source.site;
  if (address >= source.fresh.begin || address > footprint.front().begin) origin.preceding = source.last_write;
  if (address > footprint.front().begin && !source.fresh.contains(address)) {
    if (const PrecedingWrite* write = source.write_ending_at(address)) origin.preceding = *write;
  }
  return origins().add(origin);
}

Values Instruction::load(const Local& operand, const Ranges& footprint) {
  Values values = gather(core.ub, footprint, operand.dtype, core.machine.garbage_word());
  Buffer& source = buffer(operand);
  source.read_since = true;
  if (recorder) Recorder::fetch(core.ub, footprint, values);
  walk(footprint, [&](Range range, std::int64_t offset) {
    track_ub(*this, source, range, Access::read, nullptr);
    core.ub.taint.visit(range, [&](Range run, Taint taint) {
      if (taint == kClean) return;
      const std::int64_t shift = offset - range.begin;
      values.set_taint(elements_in(operand.dtype, {run.begin + shift, run.end + shift}),
                       first_use(taint, operand, footprint, run.begin));
    });
  });
  return values;
}

void Instruction::store(const Local& operand, const Ranges& footprint, const Values& values, PrecedingWrite how) {
  Buffer& target = buffer(operand);
  walk(footprint, [&](Range range, std::int64_t offset) {
    track_ub(*this, target, range, Access::write, knows_values ? values.data() + offset : nullptr);
  });
  if (recorder && knows_values) recorder->store(footprint, values);
  scatter(core.ub, footprint, values, spoiled_);

  const Range written = footprint.empty() ? Range{operand.address, operand.address} : extent(footprint);
  if (footprint.size() == 1 && target.has_unread_load_within(written) && spoiled_ == kClean) {
    note_unread_load(*this, target);
  }
  // What lies in the part that was rounded off is not what the call meant to put there.
  if (how.dropped > 0) core.mark_leftovers(site, Range{written.end, written.end + how.dropped} & target.range);
  // Work in place, on a part of the data, does not change how much data there is.
  const bool is_in_place =
      std::ranges::count(std::span(operands_).first(operand_count_), operand.buffer, &Local::buffer) > 0;
  if (is_in_place && pipe == Pipe::v && !written.empty() && target.fresh.contains(written)) return;
  how.site = site;
  if (how.bytes == 0) how.bytes = total_size(footprint);
  target.note_write(how, written);
}

void Instruction::taint_garbage(Region& region, Range range, std::int64_t offset, Values& values) {
  const auto mark = [&](Range run, Kind kind) {
    const std::int64_t shift = offset - range.begin;
    const Origin origin{
        .kind = kind, .maker = site, .reader = site, .core = core.id, .region = core.machine.index_of(region)};
    values.set_taint(elements_in(values.dtype(), {run.begin + shift, run.end + shift}), origins().add(origin));
  };
  if (range.end > region.size) mark({std::max(range.begin, region.size), range.end}, Kind::beyond_tensor);
  if (!region.may_be_unwritten) return;
  region.history.visit(range & region.all(), [&](Range run, const History& history) {
    if (history.was_written) return;
    for (const Range unwritten : find_word(region.data, run, core.machine.poison)) {
      if (is_poison_by_chance(unwritten, region.size)) continue;
      mark(unwritten, Kind::unwritten_gm);
      if (core.machine.garbage_word() == core.machine.poison) continue;
      if (values.data() == region.data + range.begin) make_owned(values);
      fill_with_word(values.mutable_data() + offset + (unwritten.begin - range.begin), unwritten.size(),
                     core.machine.garbage_word());
    }
  });
}

Values Instruction::peek(Region& region, DType dtype, const Ranges& footprint) {
  Values values = gather(region, footprint, dtype, core.machine.garbage_word());
  walk(footprint, [&](Range range, std::int64_t offset) {
    taint_garbage(region, range, offset, values);
    region.taint.visit(range & region.all(), [&](Range run, Taint taint) {
      const std::int64_t shift = offset - range.begin;
      if (taint != kClean) values.set_taint(elements_in(dtype, {run.begin + shift, run.end + shift}), taint);
    });
  });
  if (recorder) recorder->load(region, footprint, values);
  return values;
}

Values Instruction::load(Region& region, DType dtype, const Ranges& footprint) {
  const bool is_poll = !footprint.empty() && yield_if_polling(*this, region.data + footprint.front().begin);
  for (const Range range : footprint) {
    track_gm(*this, region, range & region.all(), Access::read, nullptr, is_poll);
    track_cache(*this, region, range & region.all(), Access::read);
  }
  return peek(region, dtype, footprint);
}

void Instruction::store(Region& region, const Ranges& footprint, const Values& values, Access access) {
  walk(footprint, [&](Range range, std::int64_t offset) {
    const Range inside = range & region.all();
    const bool comparable = knows_values && access == Access::write;
    track_gm(*this, region, inside, access,
             comparable ? values.data() + offset + (inside.begin - range.begin) : nullptr, false);
    track_cache(*this, region, inside, access);
    if (!inside.empty()) region.storage->unshare(inside.begin, inside.size());
  });
  if (recorder && knows_values) recorder->store(region, footprint, values);
  scatter(region, footprint, values, spoiled_);
}

}  // namespace tileprobe
