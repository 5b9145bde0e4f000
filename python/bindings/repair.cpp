#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "path.h"
#include "repair/search.h"
#include "report/paths.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

nb::dict edits_of(const repair::Search& search, std::size_t index) {
  nb::dict edits;
  for (const auto& [path, text] : search.edits(index))
    edits[nb::bytes(path.data(), path.size())] = nb::bytes(text.data(), text.size());
  return edits;
}

}  // namespace

void init_repair(nb::module_& module) {
  using repair::Search;
  nb::enum_<repair::Effect>(module, "RepairEffect")
      .value("NONE", repair::Effect::none)
      .value("PROGRESS", repair::Effect::progress)
      .value("CURE", repair::Effect::cure);

  nb::class_<Search>(module, "RepairSearch", "The source edits that follow from a report, the likeliest first.")
      .def(
          "__init__",
          [](Search* self, const Report& report, bool passed, nb::handle target) {
            new (self) Search(report, passed, to_path(target));
          },
          "report"_a, "passed"_a, "target"_a)
      .def("has", &Search::has, "index"_a)
      .def("edits", edits_of, "index"_a)
      .def("judge", &Search::judge, "trial"_a, "passed"_a)
      .def("after", &Search::after, "index"_a, "trial"_a)
      .def(
          "conclude", [](const Search& search, std::size_t index) { return search.conclude(index, working_folder()); },
          "index"_a);
}

}  // namespace tileprobe
