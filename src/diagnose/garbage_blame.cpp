#include "diagnose/garbage_blame.h"

#include <fmt/core.h>

#include "diagnose/graph/blame.h"
#include "diagnose/unwritten.h"
#include "machine/chip.h"
#include "machine/memory.h"

namespace tileprobe {
namespace {

using Kind = Origin::Kind;

struct Blame {
  Cause cause;
  Site site;
  Wording wording;
};

bool is_padding(const Origin& origin) {
  return origin.kind == Kind::filler || origin.kind == Kind::pad_value || origin.kind == Kind::pad_garbage;
}

/// The load stopped before data that no core ever read.
bool is_short_load(const Root& root) {
  const PrecedingWrite& load = root.origin.preceding;
  if (load.region < 0 || load.next_offset >= root.record.tensors[load.region].addresses().size()) return false;
  return !contains(root.record.trace.regions[load.region].read, load.next_offset);
}

bool is_cube_call(std::string_view call) {
  return call.starts_with("Mmad") || call.starts_with("LoadData") || call == "Fixpipe";
}

class Blamer {
 public:
  Blamer(const Root& root, const Exit& exit)
      : root_(root), origin_(root.origin), write_(root.origin.preceding), exit_(exit) {}

  [[nodiscard]] Blame blame() const {
    if (origin_.kind == Kind::scratch) return clobbered();
    if (origin_.kind == Kind::unset_variable) return unset_variable();
    if (is_outvoted()) return short_write();
    if (exit_.mixing_is_proven) return mixed();
    if (origin_.kind == Kind::unwritten_gm) return unwritten_gm();
    if (exit_.should_not_be_stored && origin_.mixer == kNoSite && write_.site != kNoSite) return long_store();
    if (origin_.kind == Kind::beyond_tensor && origin_.mixer == kNoSite) return overread();
    if (write_.dropped > 0) return rounded();
    if (is_short_load(root_) || write_.source_had_more) return short_write();
    if (takes_number_for_tile()) return single_number();
    if (origin_.mixer != kNoSite && (write_.site != kNoSite || origin_.kind == Kind::beyond_tensor)) return mixed();
    if (write_.site == kNoSite) return never_written();
    if (write_.is_fill && origin_.reader != exit_.store) return short_fill();
    return exit_.is_wanted ? short_write() : long_store();
  }

 private:
  [[nodiscard]] const std::string& call(Site site) const { return root_.record.trace.sites.call(site); }
  [[nodiscard]] const std::string& tensor(std::int32_t region) const { return root_.record.tensors[region].name; }
  [[nodiscard]] RelatedSite reader() const {
    return {origin_.reader, fmt::format("reads {} bytes", origin_.bytes_read)};
  }
  [[nodiscard]] RelatedSite writer() const { return {write_.site, fmt::format("writes only {} bytes", write_.bytes)}; }

  /// The step before a write and two steps after it agree on a greater length. A maximum that is then right without
  /// the rest is so by luck.
  [[nodiscard]] bool is_outvoted() const {
    const std::string& mixer = call(origin_.mixer);
    const bool takes_extreme = mixer.find("Max") != mixer.npos || mixer.find("Min") != mixer.npos;
    return takes_extreme && write_.source_had_more && write_.dropped == 0 && origin_.reader != origin_.mixer;
  }

  [[nodiscard]] bool takes_number_for_tile() const {
    return write_.site != kNoSite && write_.region < 0 && !write_.is_fill && write_.bytes <= kWordBytes &&
           origin_.bytes_read > kBlockBytes && origin_.reader != origin_.mixer && origin_.reader != exit_.store &&
           call(write_.site).find("Reduce") != std::string::npos;
  }

  [[nodiscard]] Blame single_number() const {
    return {Cause::uninitialized,
            origin_.reader,
            {.message = fmt::format("{} takes a whole tile from where {} has put one number", call(origin_.reader),
                                    call(write_.site)),
             .label = reader().role,
             .fix = "check the operand; spread a single number with Duplicate or Brcb, or pass it as a scalar",
             .related = {writer()}}};
  }

  [[nodiscard]] Blame clobbered() const {
    return {Cause::clobbered_source,
            origin_.maker,
            {.message = fmt::format("{} overwrites data with its partial results, and {} reads it later",
                                    call(origin_.maker), call(origin_.reader)),
             .label = "uses it as its work buffer",
             .fix = "give the reduction a work buffer of its own",
             .related = {{origin_.reader, "reads it afterwards"}}}};
  }

  [[nodiscard]] Blame unset_variable() const {
    return {Cause::uninitialized,
            origin_.maker,
            {.message = "a variable that nothing has set reaches the output",
             .label = "uses it",
             .fix = "set the variable before its first use"}};
  }

  [[nodiscard]] Blame unwritten_gm() const {
    return {Cause::uninitialized,
            origin_.maker,
            {.message = fmt::format("{} uses a part of `{}` that nothing has written", call(origin_.maker),
                                    tensor(origin_.region)),
             .label = "gets whatever the allocation held",
             .fix = "write it first, in the test or in the kernel: `empty` and aclrtMalloc do not clear memory, and "
                    "neither does an atomic copy"}};
  }

  [[nodiscard]] Blame overread() const {
    return {Cause::out_of_bounds,
            origin_.maker,
            {.message = fmt::format("{} reads past the end of `{}`, and those bytes reach the output",
                                    call(origin_.maker), tensor(origin_.region)),
             .label = "reads the rest of the last block",
             .fix = "check the offset, and load the exact length with DataCopyPad"}};
  }

  [[nodiscard]] Blame rounded() const {
    const bool is_copy = call(write_.site) == "DataCopy";
    return {is_copy ? Cause::misaligned : Cause::wrong_length,
            write_.site,
            {.message = fmt::format("{} rounds its length down, and what it leaves out is used", call(write_.site)),
             .label = fmt::format("writes {} bytes of the {} that it is asked for", write_.bytes,
                                  write_.bytes + write_.dropped),
             .fix = write_.region >= 0 ? "use DataCopyPad, which takes any length in bytes"
                    : is_copy          ? "round the count up to 32 bytes"
                              : "round the count up to whole repeats of 256 bytes, and make the buffers that long",
             .related = {reader()}}};
  }

  [[nodiscard]] Blame short_write() const {
    const bool is_load = write_.region >= 0;
    const bool leaves_data = is_load ? is_short_load(root_) : write_.source_had_more;
    return {
        Cause::wrong_length,
        write_.site,
        {.message = fmt::format("{} stops short, and what the buffer held before is used in place of the rest",
                                call(write_.site)),
         .label = !leaves_data ? fmt::format("writes {} bytes, and more are needed", write_.bytes)
                  : is_load ? fmt::format("loads {} bytes, and nothing reads what follows them in `{}`", write_.bytes,
                                          tensor(write_.region))
                            : fmt::format("writes {} bytes, and its source holds more", write_.bytes),
         .fix =
             is_load
                 ? "check the length and the gaps: DataCopyPad counts bytes, DataCopyParams counts blocks, and a plain "
                   "count is in elements"
                 : "make its count, mask and repeats cover as much as the steps before and after it",
         .related = {reader()}}};
  }

  [[nodiscard]] Blame mixed() const {
    std::string fix =
        "reduce over the valid length only, or first set the rest to a value that does not count: 0 for a sum, the "
        "lowest number for a maximum";
    if (origin_.kind == Kind::filler)
      fix += ". With both pads 0, DataCopyPad ignores paddingValue and repeats the row's first element";
    const bool is_product = is_cube_call(call(origin_.mixer));
    if (is_product)
      fix = "give Mmad the true k, not one that is rounded up; or first fill the rest of both factors with 0";
    const bool padded = is_padding(origin_) || origin_.kind == Kind::beyond_tensor || is_product;
    const RelatedSite source =
        origin_.kind == Kind::unwritten_gm
            ? RelatedSite{origin_.maker,
                          fmt::format("loads a part of `{}` that nothing has written", tensor(origin_.region))}
        : padded && !is_product ? RelatedSite{origin_.maker, "creates the padding"}
                                : writer();
    return {
        padded ? Cause::padding : Cause::wrong_length,
        origin_.mixer,
        {.message = fmt::format("{} takes in {}", call(origin_.mixer), padded ? "padding" : "elements beyond the data"),
         .label = "reduces more elements than hold data",
         .fix = fix,
         .related = {source}}};
  }

  [[nodiscard]] Blame never_written() const {
    const bool is_leftover = origin_.kind == Kind::leftover;
    if (is_cube_call(call(origin_.reader))) {
      return {Cause::uninitialized,
              origin_.reader,
              {.message = fmt::format("{} reads fractals that {}", call(origin_.reader),
                                      is_leftover ? "an earlier tile left in their buffer" : "nothing has written"),
               .label = "gets whatever the buffer held",
               .fix = "check that the step before fills all that this one reads, and that the first Mmad of a sum has "
                      "cmatrixInitVal or a bias",
               .related = {{origin_.maker, is_leftover ? "hands the buffer out again" : "makes the buffer"}}}};
    }
    return {Cause::uninitialized,
            origin_.reader,
            {.message =
                 fmt::format("{} reads {}", call(origin_.reader),
                             is_leftover ? "what an earlier tile left in its buffer" : "UB that nothing has written"),
             .label = "gets whatever the buffer held",
             .fix = "write the tensor first; clear an accumulator with Duplicate, since neither InitBuffer nor "
                    "AllocTensor clears memory",
             .related = {{origin_.maker, is_leftover ? "hands the buffer out again" : "makes the buffer"}}}};
  }

  [[nodiscard]] Blame short_fill() const {
    return {Cause::uninitialized,
            write_.site,
            {.message = fmt::format("{} sets fewer elements than {} reads", call(write_.site), call(origin_.reader)),
             .label = writer().role,
             .fix = "set every element that is read",
             .related = {reader()}}};
  }

  [[nodiscard]] Blame long_store() const {
    const Site site = exit_.store != kNoSite ? exit_.store : origin_.reader;
    return {
        Cause::wrong_length,
        site,
        {.message = fmt::format("{} carries {} out to GM", call(site),
                                is_padding(origin_) ? "padding" : "leftovers from beyond the data"),
         .label = "takes more elements than hold data",
         .fix = "use this tile's own length, not the full or the rounded one; DataCopyPad stores any number of bytes",
         .related = {writer()}}};
  }

  const Root& root_;
  const Origin& origin_;
  const PrecedingWrite& write_;
  const Exit& exit_;
};

/// The gap that the launch before left in a tensor, if this one hands it on element by element.
std::optional<Finding> gap_before(const Root& root) {
  const Origin& origin = root.origin;
  if (origin.kind != Kind::unwritten_gm || origin.mixer != kNoSite) return std::nullopt;
  for (const Output& output : recent_outputs()) {
    if (output.record->number >= root.record.number || output.record->launch.kernel == root.record.launch.kernel ||
        output.trace().written.empty() || output.tensor().addresses() != root.record.tensors[origin.region].addresses())
      continue;
    std::optional<Finding> finding = unwritten_in(output, true);
    if (const std::vector<Location>& lines = root.record.trace.sites.lines(origin.reader); finding && !lines.empty())
      finding->related.push_back({lines.front(), "reads that part in a later launch"});
    return finding;
  }
  return std::nullopt;
}

}  // namespace

Finding blame_garbage(const Root& root, const Exit& exit) {
  if (std::optional<Finding> finding = gap_before(root)) return std::move(*finding);
  if (root.record.launch.graph) return blame_graph_garbage(root, exit.store);
  const Blame blame = Blamer(root, exit).blame();
  Finding finding = root.record.finding(blame.cause, blame.site, blame.wording, root.origin.core);
  if (is_cube_call(root.record.trace.sites.call(root.origin.reader))) finding.evidence.emplace_back("memory", "cube");
  return finding;
}

bool displaces_data(const Root& root) {
  const Origin& origin = root.origin;
  if (origin.kind == Kind::beyond_tensor) return origin.mixer != kNoSite;
  if (root.record.launch.graph) return (is_padding(origin) ? origin.mixer : origin.reader) != kNoSite;
  return origin.mixer != kNoSite || origin.preceding.site == kNoSite || origin.preceding.dropped > 0 ||
         is_short_load(root);
}

}  // namespace tileprobe
