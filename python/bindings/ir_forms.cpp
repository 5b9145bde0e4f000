#include <nanobind/nanobind.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "ir/forms/json.h"
#include "ir/forms/text.h"
#include "ir/operation.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {

void init_ir_forms(nb::module_& module) {
  nb::borrow<nb::module_>(module.attr("ir")).def("operations", [] {
    std::vector<std::string_view> names;
    for (const ir::Operation* operation : ir::all_operations()) names.push_back(operation->name);
    return names;
  });
  nb::borrow<nb::class_<ir::Graph>>(module.attr("ir").attr("Graph"))
      .def("text", ir::to_text)
      .def("json", ir::to_json)
      .def_static(
          "from_text", [](std::string_view text) { return std::make_shared<ir::Graph>(ir::from_text(text)); }, "text"_a)
      .def_static(
          "from_json", [](std::string_view text) { return std::make_shared<ir::Graph>(ir::from_json(text)); },
          "text"_a);
}

}  // namespace tileprobe
