#include "diagnose/unwritten.h"

#include <fmt/core.h>

#include <map>

#include "machine/operand.h"
#include "toolchain/outline.h"

namespace tileprobe {
namespace {

/// What one core stored.
struct Work {
  Range extent;
  std::int64_t bytes = 0;
  Range share;
};

class Gap {
 public:
  Gap(const Compared& compared, const Ranges& missing)
      : compared_(compared),
        output_(compared.map.unwritten()),
        name_(output_.tensor().name),
        offset_(compared.map.offset_of(output_, missing.front().begin)),
        bytes_(byte_size(compared.map.dtype(), total_size(missing))) {
    for (const Store& store : output_.trace().stores) {
      const Range stored{store.begin, store.end()};
      Work& work = cores_.try_emplace(store.core, Work{stored, 0, store.share}).first->second;
      work = {extent({work.extent, stored}), work.bytes + store.rows * store.row_bytes, work.share};
      stored_bytes_ += store.rows * store.row_bytes;
      if (is_nearer(store)) nearest_ = &store;
    }
  }

  [[nodiscard]] Finding blame() const {
    if (nearest_ == nullptr) return never_stored();
    const std::int64_t past_row = offset_ - row_end(*nearest_);
    if (past_row >= 0 && past_row < nearest_->dropped) return rounded();
    if (2 * (stored_bytes_ - total_size(output_.trace().written)) >= bytes_) return stored_twice();
    if (nearest_->source_had_more && past_row >= 0 && past_row < kRepeatBytes) return short_store();
    if (are_stored_elements_wrong() || offset_ < nearest_->end()) return misplaced();
    return did_whole_shares() ? shares_fall_short() : stopped_short();
  }

 private:
  [[nodiscard]] bool is_nearer(const Store& store) const {
    if (nearest_ == nullptr) return true;
    if (store.begin > offset_) return nearest_->begin > store.begin;
    return nearest_->begin > offset_ || store.begin >= nearest_->begin;
  }

  /// The end of the store's last row that starts before the gap.
  [[nodiscard]] std::int64_t row_end(const Store& store) const {
    const std::int64_t row =
        store.rows > 1 && store.row_stride > 0
            ? std::clamp<std::int64_t>((offset_ - store.begin) / store.row_stride, 0, store.rows - 1)
            : 0;
    return store.begin + row * store.row_stride + store.row_bytes;
  }

  [[nodiscard]] bool are_stored_elements_wrong() const {
    const std::int64_t missing = total_size(intersect(output_.elements, compared_.wrong));
    const std::int64_t stored = compared_.actual.count() - total_size(output_.elements);
    return 4 * (total_size(compared_.wrong) - missing) > stored;
  }

  [[nodiscard]] bool did_whole_shares() const {
    const auto shares_differ = std::ranges::any_of(
        cores_, [&](const auto& core) { return core.second.share != cores_.begin()->second.share; });
    if (shares_differ || (output_.record->launch.blocks == 1 && !nearest_->share.empty())) {
      return std::ranges::none_of(cores_, [&](const auto& core) { return core.second.share.contains(offset_); });
    }
    // With no shares declared: the cores took equal turns along the tensor, and only its end is left.
    const Work& last = cores_.at(nearest_->core);
    return output_.record->launch.blocks > 1 && offset_ >= extent(output_.trace().written).end &&
           std::ranges::all_of(cores_, [&](const auto& core) {
             return core.second.bytes == last.bytes &&
                    (core.first == nearest_->core || !core.second.extent.overlaps(last.extent));
           });
  }

  [[nodiscard]] const std::string& call() const { return output_.record->trace.sites.call(nearest_->site); }
  [[nodiscard]] std::int64_t elements(std::int64_t bytes) const { return element_count(compared_.map.dtype(), bytes); }

  [[nodiscard]] Finding at(Cause cause, Site site, const Wording& wording) const {
    return output_.record->finding(cause, site, wording, nearest_ != nullptr ? nearest_->core : 0);
  }

  [[nodiscard]] Finding never_stored() const {
    return at(Cause::unwritten_output, kNoSite,
              {.message = fmt::format("`{}` never writes `{}`", output_.record->launch.kernel, name_),
               .label = "launches it",
               .fix = "check that the copy out is reached, that it goes to this argument, and that the arguments are "
                      "in the right order"});
  }

  [[nodiscard]] Finding rounded() const {
    Wording wording{
        .message = fmt::format("DataCopy rounds its length down, and leaves a part of `{}` unwritten", name_),
        .label = fmt::format("stores {} of the {} elements that it is given", elements(nearest_->row_bytes),
                             elements(nearest_->row_bytes + nearest_->dropped)),
        .fix = "use DataCopyPad, which takes any length in bytes"};
    for (const Fault& fault : output_.record->trace.faults.all()) {
      if (fault.check == &check::kRoundedDown) wording.related.push_back({fault.site, "rounds down too"});
    }
    return at(Cause::misaligned, nearest_->site, wording);
  }

  [[nodiscard]] Finding stored_twice() const {
    const Work& own = cores_.at(nearest_->core);
    const bool across_cores = std::ranges::any_of(
        cores_, [&](const auto& core) { return core.first != nearest_->core && core.second.extent == own.extent; });
    const bool is_shares_fault = across_cores && own.share == own.extent;
    return at(
        across_cores ? Cause::core_overlap : Cause::wrong_offset,
        is_shares_fault ? nearest_->share_site : nearest_->site,
        {.message = fmt::format("{} the same part of `{}`, and another part is never written",
                                across_cores ? "several cores store" : "several tiles are stored to", name_),
         .label = is_shares_fault ? "gives every core the same share" : "stores to a place that is already written",
         .fix =
             across_cores ? "make the offset depend on GetBlockIdx()" : "make the offset advance by one tile each time",
         .related = {{nearest_->site, "stores there"}, {nearest_->share_site, "sets where the core's share starts"}}});
  }

  [[nodiscard]] Finding short_store() const {
    return at(
        Cause::wrong_length, nearest_->site,
        {.message = fmt::format("{} stores less than was computed, and leaves a part of `{}` unwritten", call(), name_),
         .label = fmt::format("stores {} elements at a time, and its source holds more", elements(nearest_->row_bytes)),
         .fix = "check the length: DataCopyPad counts bytes, DataCopyParams counts blocks, and a plain count is in "
                "elements"});
  }

  [[nodiscard]] Finding misplaced() const {
    return at(Cause::unwritten_output, nearest_->site,
              {.message = fmt::format("the stores of {} leave holes in `{}`", call(), name_),
               .label = fmt::format("stores {} elements from element {} on", elements(nearest_->row_bytes),
                                    elements(nearest_->begin)),
               .fix = "check its offset, its gaps and its length",
               .related = {{nearest_->share_site, "sets where the core's share starts"}}});
  }

  [[nodiscard]] Finding shares_fall_short() const {
    return at(Cause::unwritten_output, kNoSite,
              {.message = fmt::format("the shares of the cores do not cover `{}`", name_),
               .label = fmt::format("launches {} cores, which together write {} of {} elements",
                                    output_.record->launch.blocks, elements(total_size(output_.trace().written)),
                                    elements(output_.tensor().addresses().size())),
               .fix = "round the work of each core up and guard the last, or give the remainder to some of the cores",
               .related = {{nearest_->site, "stores each core's share in full"}}});
  }

  [[nodiscard]] Finding stopped_short() const {
    Finding finding =
        at(Cause::unwritten_output, nearest_->site,
           {.message = fmt::format("core {} stops short, and leaves a part of `{}` unwritten", nearest_->core, name_),
            .label = fmt::format("stores up to element {}", elements(nearest_->end()) - 1),
            .fix = "round the number of tiles up, and give the last tile its own length"});
    const std::vector<Location>& lines = output_.record->trace.sites.lines(nearest_->site);
    for (const Location& line : lines) {
      const auto loop = enclosing_loop(line);
      if (!loop) continue;
      finding.related.push_back({lines.front(), std::exchange(finding.label, "ends too early")});
      finding.location = loop;
      finding.callers.clear();
      break;
    }
    return finding;
  }

  const Compared& compared_;
  const OutputMap::Part& output_;
  const std::string& name_;
  std::int64_t offset_;  // Of the first missing element.
  std::int64_t bytes_;
  std::map<std::uint32_t, Work> cores_;
  std::int64_t stored_bytes_ = 0;
  const Store* nearest_ = nullptr;  // The last that starts before the gap, or else the first.
};

}  // namespace

std::optional<Finding> unwritten_in(const Compared& compared) {
  const OutputMap::Part& output = compared.map.unwritten();
  const Trace& trace = output.record->trace;
  const Ranges missing = intersect(output.elements, compared.wrong);
  if (missing.empty() || trace.ending != LaunchEnd::completed) return std::nullopt;
  if (trace.faults.has(Family::memory, output.subject()) || trace.faults.has(Family::cores, output.subject()))
    return std::nullopt;
  // Stores to an address in no tensor may well have been meant for this one.
  if (output.trace().written.empty() && trace.faults.first_of(Family::memory) >= 0) return std::nullopt;

  Finding finding = Gap(compared, missing).blame();
  finding.seen = "nothing writes " + compared.describe(missing);
  finding.confirmed = true;
  finding.experiment = "no store of any launch touches these elements";
  finding.evidence.emplace_back("elements", total_size(missing));
  return finding;
}

}  // namespace tileprobe
