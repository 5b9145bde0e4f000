#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "path.h"
#include "tiling/search.h"
#include "toolchain/library.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {
namespace tiling_bindings {

nb::bytes as_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
std::string as_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::optional<Report> trace_to_host(const Report& report, const nb::iterable& files, bool patch, double seconds,
                                    const nb::callable& run) {
  tiling::Subject subject{.wants_patch = patch, .seconds = seconds};
  for (const nb::handle file : files) subject.files.push_back(to_path(file));
  subject.run = [&](const tiling::Rerun& rerun) {
    nb::dict edits;
    for (const auto& [path, text] : rerun.edits) edits[as_bytes(path)] = as_bytes(text);
    const nb::object outcome = run(edits, as_bytes(rerun.plan), rerun.extra_seconds, rerun.is_whole);
    return tiling::Outcome{nb::cast<Report>(outcome[0]), nb::cast<bool>(outcome[1]),
                           as_string(nb::cast<nb::bytes>(outcome[2]))};
  };
  return tiling::trace_to_host(report, subject);
}

nb::list compiled_files() {
  nb::list files;
  for (const std::string& file : loaded_source_files()) files.append(as_bytes(file));
  return files;
}

}  // namespace tiling_bindings
}  // namespace

void init_tiling(nb::module_& module) {
  using namespace tiling_bindings;
  nb::module_ inner = module.def_submodule("tiling", "Faults in the tiling that the host computes.");
  inner.def("compiled_files", compiled_files);
  inner.def("trace_to_host", trace_to_host);
  inner.def("blames_host", tiling::blames_host);
  inner.def("begin", [](const nb::bytes& plan) { tiling::begin(as_string(plan)); });
  inner.def("dial", tiling::dial);
  inner.def("end", [] { return as_bytes(tiling::end()); });
}

}  // namespace tileprobe
