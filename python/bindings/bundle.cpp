#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <set>

#include "bundle/capture.h"
#include "bundle/format/format.h"
#include "bundle/keeper.h"
#include "bundle/reduce/cut.h"
#include "bundle/reduce/part.h"
#include "bundle/sweep/operator_sizes.h"
#include "bundle/sweep/sizes.h"
#include "bundle/sweep/sweep.h"
#include "device/device.h"
#include "path.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {
namespace bundle_bindings {

using bundle::Bundle;
using bundle::Extent;
using bundle::Keeper;
using bundle::Replay;
using bundle::Sweep;
using bundle::Workshop;
using Changes = std::vector<std::tuple<std::string, std::int64_t, std::int64_t>>;
using Counts = std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t>;

nb::list outputs(const Replay& replay) {
  nb::list all;
  for (const auto& [key, tensor] : replay.outputs()) {
    const nb::bytes elements(tensor.data, bytes_of(tensor.dtype, tensor.count()));
    all.append(nb::make_tuple(key, std::string(name(tensor.dtype)), tensor.shape, elements));
  }
  return all;
}

nb::list compiled_files() {
  std::set<std::string> files;
  for (const auto& record : Device::instance().history()) {
    for (std::string& file : bundle::files_behind(*record)) files.insert(std::move(file));
  }
  nb::list all;
  for (const std::string& file : files) all.append(nb::steal(PyUnicode_DecodeFSDefault(file.c_str())));
  return all;
}

Counts extent() {
  const auto [launches, elements, cores, stores] = bundle::extent_so_far();
  return {launches, elements, cores, stores};
}

Report with_reduction(Report report, const Changes& changes, const Counts& before, const Counts& after,
                      const std::string& command, const std::string& file, bool is_verified,
                      const std::string& cut_file, const std::string& cut) {
  Reduced reduced{
      {},          changes_between(std::make_from_tuple<Extent>(before), std::make_from_tuple<Extent>(after)),
      command,     file,
      is_verified, cut_file,
      cut};
  for (const auto& [key, old_value, new_value] : changes) reduced.changes.push_back({key, old_value, new_value});
  report.reduction = std::move(reduced);
  return report;
}

Report with_remark(Report report, bool is_inconclusive, const std::string& sentence) {
  if (is_inconclusive) report.verdict = Verdict::inconclusive;
  report.summary += " " + sentence;
  return report;
}

void define_format(nb::module_& module) {
  nb::class_<Bundle>(module, "Bundle", "A saved launch.")
      .def_static("read", [](nb::handle path) { return bundle::read_bundle(to_path(path)); })
      .def("write", [](const Bundle& self, nb::handle path) { write_bundle(self, to_path(path)); })
      .def("unpack", [](const Bundle& self, nb::handle folder) { unpack(self, to_path(folder)); })
      .def("drop_goldens", [](Bundle& self) { self.goldens.clear(); })
      .def_prop_ro("is_graph", [](const Bundle& self) { return self.graph != nullptr; })
      .def_ro("soc", &Bundle::soc)
      .def_ro("seed", &Bundle::seed)
      .def_ro("auto_sync", &Bundle::auto_sync);
  nb::class_<Keeper>(module, "Keeper")
      .def(nb::init<Session&>())
      .def("save",
           [](const Keeper& self, const Report& report, nb::handle path) { return self.save(report, to_path(path)); });
  nb::class_<Workshop>(module, "Workshop").def("__init__", [](Workshop* self, nb::handle sources, nb::handle headers) {
    new (self) Workshop{to_path(sources), to_path(headers)};
  });
  nb::class_<Replay>(module, "Replay")
      .def(nb::init<Bundle, const Workshop&>())
      .def("compare_in", &Replay::compare_in)
      .def("amend", &Replay::amend)
      .def("outputs", outputs);
}

void define_searches(nb::module_& module) {
  module.def("compiled_files", compiled_files, "The user's files behind this process's launches of Ascend C.");
  module.def("extent", extent, "The launches, elements, cores and stores of this process.");
  module.def("keeps_failure", bundle::keeps_failure);
  module.def("shrink", bundle::shrink);
  module.def("counts_of", bundle::counts_of);
  module.def("part_of", bundle::part_of);
  module.def("cut_after_fault", [](const Bundle& whole, const Report& report, const Workshop& workshop) {
    const std::optional<bundle::Cut> cut = cut_after_fault(whole, report, workshop);
    return cut ? std::optional(std::pair(cut->bundle, cut->sentence)) : std::nullopt;
  });
  module.def("with_reduction", with_reduction);
  module.def("with_remark", with_remark, "report"_a, "is_inconclusive"_a, "sentence"_a);
  module.def("sizes_around", bundle::sizes_around);
  module.def("free_lengths", bundle::free_lengths);
  module.def("operator_sizes_around", bundle::operator_sizes_around);
  nb::class_<Sweep>(module, "Sweep")
      .def(nb::init<Report>())
      .def("add", &Sweep::add)
      .def("skip", &Sweep::skip)
      .def("size_between", &Sweep::size_between)
      .def("conclude", &Sweep::conclude);
  module.attr("INPUTS") = Sweep::kInputs;
  module.attr("AS_WRITTEN") = Sweep::kAsWritten;
}

}  // namespace bundle_bindings
}  // namespace

void init_bundle(nb::module_& module) {
  nb::module_ own = module.def_submodule("bundle", "Saving, replaying, reducing and sweeping.");
  bundle_bindings::define_format(own);
  bundle_bindings::define_searches(own);
}

}  // namespace tileprobe
