#include "diagnose/unwritten.h"

#include <fmt/core.h>

#include <map>

#include "diagnose/graph/blame.h"
#include "machine/operand.h"

namespace tileprobe {
namespace {

constexpr const char* kNoStore = "no store of this launch touches these elements";

/// What one core stored.
struct Work {
  Range extent;
  std::int64_t bytes = 0;
  Range share;
};

class Gap {
 public:
  /// `offset` is that of the first of `bytes` missing bytes.
  Gap(const Output& output, DType dtype, std::int64_t offset, std::int64_t bytes, bool stored_is_wrong)
      : output_(output),
        dtype_(dtype),
        name_(output.tensor().name),
        offset_(offset),
        bytes_(bytes),
        stored_is_wrong_(stored_is_wrong) {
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
    for (const Store& store : output_.trace().stores) {
      if (is_cut_off_by(store)) return cut_off(store);
    }
    const std::int64_t past_row = offset_ - row_end(*nearest_);
    if (past_row >= 0 && past_row < nearest_->dropped) return rounded();
    if (2 * (stored_bytes_ - total_size(output_.trace().written)) >= bytes_) return stored_twice();
    if (nearest_->source_had_more && past_row >= 0 && past_row < kRepeatBytes) return short_store();
    if (stored_is_wrong_ || offset_ < nearest_->end()) return misplaced();
    return did_whole_shares() ? shares_fall_short() : stopped_short();
  }

 private:
  [[nodiscard]] bool is_nearer(const Store& store) const {
    if (nearest_ == nullptr) return true;
    if (store.begin > offset_) return nearest_->begin > store.begin;
    return nearest_->begin > offset_ || store.begin >= nearest_->begin;
  }

  /// Whether the gap lies in what a Matmul's tail took off its core's share, which that core stores nothing else of.
  [[nodiscard]] bool is_cut_off_by(const Store& store) const {
    if (!store.share.contains(offset_) || cores_.at(store.core).bytes != store.rows * store.row_bytes) return false;
    const std::string& setter = output_.record->trace.sites.call(store.share_site);
    if (setter != "SetTail" && setter != "SetSingleShape") return false;
    return store.rows == 1 || (offset_ - store.begin) % store.row_stride <= (store.share.size() - 1) % store.row_stride;
  }

  /// The end of the store's last row that starts before the gap.
  [[nodiscard]] std::int64_t row_end(const Store& store) const {
    const std::int64_t row =
        store.rows > 1 && store.row_stride > 0
            ? std::clamp<std::int64_t>((offset_ - store.begin) / store.row_stride, 0, store.rows - 1)
            : 0;
    return store.begin + row * store.row_stride + store.row_bytes;
  }

  /// Whether the gap begins where one more core would have, after cores that all did as much.
  [[nodiscard]] bool is_next_cores_turn() const {
    const std::int64_t blocks = output_.record->launch.blocks;
    if (blocks < 2 || std::ssize(cores_) < blocks) return false;
    const Work& first = cores_.at(0);
    const std::int64_t step = cores_.at(1).extent.begin - first.extent.begin;
    return offset_ == first.extent.begin + blocks * step && std::ranges::all_of(cores_, [&](const auto& core) {
             return core.second.bytes == first.bytes &&
                    core.second.extent.begin == first.extent.begin + core.first * step;
           });
  }

  [[nodiscard]] bool did_whole_shares() const {
    const auto shares_differ = std::ranges::any_of(
        cores_, [&](const auto& core) { return core.second.share != cores_.begin()->second.share; });
    if (shares_differ || (output_.record->launch.blocks == 1 && !nearest_->share.empty())) {
      return std::ranges::none_of(cores_, [&](const auto& core) { return core.second.share.contains(offset_); });
    }
    return is_next_cores_turn();
  }

  [[nodiscard]] const std::string& call() const { return output_.record->trace.sites.call(nearest_->site); }
  [[nodiscard]] std::int64_t elements(std::int64_t bytes) const { return element_count(dtype_, bytes); }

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

  [[nodiscard]] Finding cut_off(const Store& store) const {
    const std::string& setter = output_.record->trace.sites.call(store.share_site);
    return output_.record->finding(
        Cause::wrong_length, store.share_site,
        {.message = fmt::format("{} cuts a core's share short, and a part of `{}` is never written", setter, name_),
         .label = fmt::format("leaves {} elements to compute", elements(store.rows * store.row_bytes)),
         .fix = "give the rows and the columns that are left of the matrix, up to the tiling's share",
         .related = {{store.site, "stores only those"}}},
        store.core);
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
         .fix = across_cores ? "make the offset depend on GetBlockIdx()"
                             : "check that the offset advances by one tile each time, and that each core starts where "
                               "the last one ends",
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
               .label = fmt::format("stores a run of {} from element {} on", elements(nearest_->row_bytes),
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
    Finding finding = at(Cause::unwritten_output, nearest_->site,
                         {.message = fmt::format("the kernel stops short of a part of `{}`, or skips it", name_),
                          .label = fmt::format("stores up to element {}", elements(nearest_->end()) - 1),
                          .fix = offset_ >= extent(output_.trace().written).end || nearest_->share.contains(offset_)
                                     ? "check the loop's bound and any guard in it; a last, shorter tile needs a round "
                                       "and a length of its own"
                                     : "check the loop's bound, its step and any guard in it"});
    const std::vector<Location>& lines = output_.record->trace.sites.lines(nearest_->site);
    for (const Location& line : lines) {
      const auto loop = output_.record->launch.executable->loop_around(line);
      if (!loop) continue;
      finding.related.push_back({lines.front(), std::exchange(finding.label, "never stores the missing elements")});
      finding.location = loop;
      finding.callers.clear();
      break;
    }
    return finding;
  }

  const Output& output_;
  DType dtype_;
  const std::string& name_;
  std::int64_t offset_;
  std::int64_t bytes_;
  bool stored_is_wrong_;
  std::map<std::uint32_t, Work> cores_;
  std::int64_t stored_bytes_ = 0;
  const Store* nearest_ = nullptr;  // The last that starts before the gap, or else the first.
};

Finding blame_gap(const Output& output, DType dtype, std::int64_t offset, std::int64_t bytes, bool stored_is_wrong) {
  if (output.record->launch.graph) return blame_graph_gap(output, offset, bytes);
  return Gap(output, dtype, offset, bytes, stored_is_wrong).blame();
}

/// What an earlier run of the same kernel on the same tensor left, where the last run got all its own part right.
Ranges left_from_earlier_runs(const Compared& compared) {
  const Output& last = compared.map.unwritten();
  Ranges left;
  for (const OutputMap::Part& part : compared.map.parts()) {
    if (part.record == last.record) {
      if (!intersect(part.elements, compared.wrong).empty()) return {};
    } else if (part.record->launch.kernel == last.record->launch.kernel &&
               part.tensor().addresses() == last.tensor().addresses() &&
               !intersect(part.trace().written, last.trace().written).empty()) {
      left = unite(left, part.elements);
    }
  }
  return left;
}

bool expects_zeros(const Compared& compared, const Ranges& elements) {
  for (const Range run : elements) {
    for (std::int64_t i = run.begin; i < run.end; ++i) {
      if (compared.golden.at(i) != 0) return false;
    }
  }
  return true;
}

/// Whether some other fault already accounts for stores that went missing.
bool is_accounted_for(const Output& output) {
  const Faults& faults = output.record->trace.faults;
  if (output.record->trace.ending != LaunchEnd::completed) return true;
  // Stores to an address in no tensor may well have been meant for this one.
  if (output.trace().written.empty() && faults.first_of(Family::memory) >= 0) return true;
  return std::ranges::any_of(faults.all(), [&](const Fault& fault) {
    return fault.subject == output.subject() && !fault.check->is_note && fault.check != &check::kPipeRace;
  });
}

}  // namespace

Ranges unwritten_elements(const Compared& compared) {
  return intersect(unite(compared.map.unwritten().elements, left_from_earlier_runs(compared)), compared.wrong);
}

std::optional<Finding> unwritten_in(const Compared& compared) {
  const OutputMap::Part& output = compared.map.unwritten();
  const Ranges missing = unwritten_elements(compared);
  if (missing.empty() || is_accounted_for(output)) return std::nullopt;

  const std::int64_t count = total_size(missing);
  const bool stored_is_wrong =
      4 * (total_size(compared.wrong) - count) > compared.actual.count() - total_size(output.elements);
  const DType dtype = compared.map.dtype();
  Finding finding = blame_gap(output, dtype, compared.map.offset_of(output, missing.front().begin),
                              byte_size(dtype, count), stored_is_wrong);
  finding.seen = "nothing writes " + compared.describe(missing);
  if (output.tensor().may_be_unwritten && expects_zeros(compared, missing)) {
    finding.seen += "; the golden is 0 in all of them";
    finding.fix =
        "if the kernel is meant to leave them alone, clear the tensor before the launch, since neither `empty` "
        "nor aclrtMalloc does; otherwise " +
        finding.fix;
  }
  finding.confirmed = true;
  finding.experiment = kNoStore;
  finding.evidence.emplace_back("elements", count);
  return finding;
}

std::optional<Finding> unwritten_in(const Output& output, bool shows_poison) {
  const LaunchTensor& tensor = output.tensor();
  Ranges dropped;
  for (const Store& store : output.trace().stores) dropped.push_back({store.end(), store.end() + store.dropped});
  const Ranges unwritten = subtract({{0, tensor.addresses().size()}}, output.trace().written);
  // Bytes that the kernel asked to store are meant to be there, whatever the test does with them.
  Ranges missing = intersect(as_set(dropped), unwritten);
  const bool was_asked_for = !missing.empty();
  if (!was_asked_for && tensor.may_be_unwritten) {
    missing = intersect(unwritten,
                        find_word(tensor.after.get(), extent(unwritten), poison_word(output.record->options.seed)));
  }
  if (missing.empty() || is_accounted_for(output)) return std::nullopt;

  Finding finding = blame_gap(output, output.dtype(), missing.front().begin, total_size(missing), false);
  finding.seen = fmt::format("nothing writes {} bytes of `{}`, from element {} on", total_size(missing), tensor.name,
                             element_count(output.dtype(), missing.front().begin));
  finding.confirmed = was_asked_for || shows_poison;
  if (finding.confirmed)
    finding.experiment =
        was_asked_for ? kNoStore : "they still hold the poison of fresh memory, and the test's error is of that size";
  return finding;
}

}  // namespace tileprobe
