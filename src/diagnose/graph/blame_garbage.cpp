#include <fmt/core.h>

#include "diagnose/graph/blame.h"
#include "diagnose/graph/outline.h"

namespace tileprobe {
namespace {

class GraphBlamer {
 public:
  GraphBlamer(const Root& root, Site store)
      : record_(root.record), origin_(root.origin), user_(origin_.reader != kNoSite ? origin_.reader : store) {}

  [[nodiscard]] Finding blame() const {
    switch (origin_.kind) {
      case Origin::Kind::unwritten_gm:
        return unwritten_argument();
      case Origin::Kind::beyond_tensor:
        return overread();
      case Origin::Kind::pad_garbage:
        return padding();
      default:
        return only_declared();
    }
  }

 private:
  [[nodiscard]] std::string call(Site site) const {
    return site != kNoSite ? record_.trace.sites.call(site) : "the kernel";
  }
  [[nodiscard]] const std::string& tensor() const { return record_.tensors[origin_.region].name; }

  [[nodiscard]] bool user_is(std::string_view operation) const {
    const auto is_it = [&](const ir::Node& node) { return node.site == user_ && node.is(operation); };
    return !sites_where(*record_.launch.graph, is_it).empty();
  }

  [[nodiscard]] Finding only_declared() const {
    return record_.finding(
        Cause::uninitialized, user_ != kNoSite ? user_ : origin_.maker,
        {.message = fmt::format("{} uses elements of a tensor before anything has written them", call(user_)),
         .label = "gets whatever the memory held",
         .fix = is_pl_ ? "start from pl.full, or write every element first: create_tile and create_tensor clear nothing"
                       : "start from pypto.full or pypto.zeros, or write every element first: pypto.tensor only "
                         "declares a name",
         .related = {{origin_.maker, "declares the tensor, and gives it no contents"}}});
  }

  [[nodiscard]] Finding unwritten_argument() const {
    return record_.finding(
        Cause::uninitialized, user_,
        {.message = fmt::format("{} uses a part of `{}` that nothing has written", call(user_), tensor()),
         .label = "gets whatever the allocation held",
         .fix = fmt::format("write it first, in the test or in the kernel: `empty` does not clear memory, and {} adds "
                            "to what is there",
                            is_pl_ ? "an atomic store" : "pypto.atomic_add")});
  }

  [[nodiscard]] Finding overread() const {
    return record_.finding(
        Cause::out_of_bounds, origin_.maker,
        {.message =
             fmt::format("{} reads outside `{}`, and what it finds reaches the output", call(origin_.maker), tensor()),
         .label = "declares more valid than the tensor has",
         .fix = "check the offsets, and take the valid_shape and the loop's bound from the tensor's own shape",
         .related = {{user_, "uses it"}}});
  }

  [[nodiscard]] Finding padding() const {
    Wording wording{.related = {{origin_.maker, "leaves padding beyond its valid shape"},
                                {origin_.mixer, "folds it together with data"}}};
    if (user_is("reshape") && !is_pl_) {
      wording.message = "a reshape turns padding into data";
      wording.label = "makes more valid than its operand has";
      wording.fix = "call pypto.reshape with a valid_shape; a slice with an integer index is a reshape without one";
    } else {
      wording.message = fmt::format("{} takes in padding", call(user_));
      wording.label = "reads an operand beyond its valid shape";
      wording.fix = fmt::format("give the operands the same valid shape, or set the padding with {}.fillpad",
                                is_pl_ ? "pl" : "pypto");
    }
    return record_.finding(Cause::padding, user_ != kNoSite ? user_ : origin_.maker, wording);
  }

  const LaunchRecord& record_;
  const Origin& origin_;
  Site user_;
  bool is_pl_ = is_of_pl(*record_.launch.graph);
};

}  // namespace

Finding blame_graph_garbage(const Root& root, Site store) { return GraphBlamer(root, store).blame(); }

}  // namespace tileprobe
