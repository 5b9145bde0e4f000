#include <nanobind/nanobind.h>

#include "base/error.h"

namespace nb = nanobind;

namespace tileprobe {
void init_compare(nb::module_& module);
void init_ascendc(nb::module_& module);
void init_bundle(nb::module_& module);
void init_casts(nb::module_& module);
void init_device(nb::module_& module);
void init_driver(nb::module_& module);
void init_dumps(nb::module_& module);
void init_extension(nb::module_& module);
void init_file(nb::module_& module);
void init_formats(nb::module_& module);
void init_graph_launch(nb::module_& module);
void init_guide(nb::module_& module);
void init_host(nb::module_& module);
void init_ir(nb::module_& module);
void init_ir_forms(nb::module_& module);
void init_numeric(nb::module_& module);
void init_onboard(nb::module_& module);
void init_padding(nb::module_& module);
void init_tiling(nb::module_& module);
void init_passes(nb::module_& module);
void init_pl_debugging(nb::module_& module);
void init_runtime(nb::module_& module);
void init_report(nb::module_& module);
void init_repair(nb::module_& module);
void init_session(nb::module_& module);
void init_tape(nb::module_& module);
void init_verify(nb::module_& module);
void init_view(nb::module_& module);
}  // namespace tileprobe

NB_MODULE(_core, module) {
  const nb::exception<tileprobe::InputError> input_error(module, "InputError", PyExc_ValueError);
  tileprobe::init_ir(module);
  tileprobe::init_ir_forms(module);
  tileprobe::init_passes(module);
  tileprobe::init_runtime(module);
  tileprobe::init_ascendc(module);
  tileprobe::init_device(module);
  tileprobe::init_file(module);
  tileprobe::init_formats(module);
  tileprobe::init_graph_launch(module);
  tileprobe::init_host(module);
  tileprobe::init_numeric(module);
  tileprobe::init_report(module);
  tileprobe::init_repair(module);
  tileprobe::init_extension(module);
  tileprobe::init_casts(module);
  tileprobe::init_dumps(module);
  tileprobe::init_compare(module);
  tileprobe::init_session(module);
  tileprobe::init_tape(module);
  tileprobe::init_verify(module);
  tileprobe::init_view(module);
  tileprobe::init_guide(module);
  tileprobe::init_bundle(module);
  tileprobe::init_onboard(module);
  tileprobe::init_padding(module);
  tileprobe::init_tiling(module);
  tileprobe::init_driver(module);
  tileprobe::init_pl_debugging(module);
}
