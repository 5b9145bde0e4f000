#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "base/error.h"
#include "base/wire.h"
#include "diagnose/dumped/reports.h"
#include "dumps/cann/operator_dump.h"
#include "dumps/commands/show.h"
#include "path.h"
#include "tensor.h"
#include "tensor/layout.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tileprobe {
namespace {

using dumps::ConvertOutcome;

std::optional<std::string> optional_path(nb::handle path) {
  return path.is_none() ? std::nullopt : std::optional(to_path(path));
}

nb::bytes as_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

void construct_listing(dumps::Listing* listing, nb::handle path, nb::handle match, nb::handle role, nb::handle core,
                       std::optional<std::int64_t> desc, nb::handle dtype, const std::string& layout, bool measures,
                       bool only_nonfinite) {
  const std::string file = to_path(path);
  dumps::ShowOptions options{
      {optional_path(match), optional_path(role), optional_path(core), desc, optional_path(dtype)},
      dumps::LayoutRequest::of(layout),
      measures,
      only_nonfinite};
  const nb::gil_scoped_release release;
  new (listing) dumps::Listing(file, std::move(options));
}

/// The dtype, the shape, and the elements as read-only bytes that keep their file mapped.
nb::tuple entry_elements(const dumps::Listing& listing, std::size_t number, const std::string& layout,
                         std::optional<Shape> shape) {
  Tensor tensor =
      dumps::load_as(listing.catalog().entries.at(number), dumps::LayoutRequest::of(layout, std::move(shape)));
  if (tensor.dtype == DType::i4 || tensor.dtype == DType::hif8) {  // NumPy has no packed type, and no HiFloat8.
    const Tensor widened = allocate(tensor.dtype == DType::i4 ? DType::i8 : DType::f32, tensor.shape);
    tensor.read(0, tensor.count(), widened.dtype, mutable_data(widened));
    tensor = widened;
  }
  auto* const kept = new Tensor(tensor.contiguous() ? tensor : tensor.clone());
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  const nb::ndarray<nb::numpy, const std::uint8_t> elements(kept->data, {bytes_of(kept->dtype, kept->count())}, owner);
  return nb::make_tuple(std::string(name(kept->dtype)), kept->shape, elements);
}

nb::bytes pack_outcomes(std::vector<ConvertOutcome>& outcomes) {
  std::string packed;
  Wire([&](void* data, std::size_t size) { packed.append(static_cast<const char*>(data), size); })(outcomes);
  return as_bytes(packed);
}

std::pair<nb::list, nb::bytes> plan_given_conversion(const nb::list& paths, nb::handle out) {
  std::vector<std::string> sources;
  for (const nb::handle path : paths) sources.push_back(to_path(path));
  dumps::ConvertPlan plan = dumps::plan_conversion(sources, to_path(out));
  nb::list jobs;
  for (const dumps::ConvertJob& job : plan.jobs)
    jobs.append(nb::make_tuple(as_bytes(job.source), as_bytes(job.folder)));
  return {jobs, pack_outcomes(plan.unlisted)};
}

nb::bytes convert_batch(const nb::list& batch, const std::string& layout, std::optional<Shape> shape,
                        std::optional<std::string> slot) {
  std::vector<dumps::ConvertJob> jobs;
  for (const nb::handle job : batch) jobs.push_back({to_path(job[0]), to_path(job[1])});
  const dumps::ConvertOptions options{dumps::LayoutRequest::of(layout, std::move(shape)), std::move(slot)};
  std::vector<ConvertOutcome> outcomes;
  {
    const nb::gil_scoped_release release;
    outcomes = dumps::convert(jobs, options);
  }
  return pack_outcomes(outcomes);
}

Report report_conversion(const std::vector<nb::bytes>& batches, nb::handle out) {
  std::vector<ConvertOutcome> all;
  for (const nb::bytes& batch : batches) {
    std::string_view rest(batch.c_str(), batch.size());
    std::vector<ConvertOutcome> outcomes;
    Wire([&](void* data, std::size_t size) {
      invariant(size <= rest.size(), "a batch's outcome arrives whole");
      rest.remove_prefix(rest.copy(static_cast<char*>(data), size));
    })(outcomes);
    std::ranges::move(outcomes, std::back_inserter(all));
  }
  return conversion_report(all, to_path(out));
}

Report parse_given_dumps(nb::handle path, nb::handle out, nb::handle verify) {
  const std::string folder = to_path(path);
  const dumps::ParseOptions options{optional_path(out), optional_path(verify)};
  const nb::gil_scoped_release release;
  return parse_report(folder, options);
}

nb::bytes write_given_operator(nb::handle folder, const std::string& op_type, const std::string& op_name,
                               const nb::list& inputs, const nb::list& outputs, std::int64_t task, std::int64_t stream,
                               std::int64_t time) {
  dumps::OperatorDump dump{op_type, op_name, task, stream, time};
  for (const nb::handle array : inputs)
    dump.inputs.push_back({.tensor = to_tensor(array), .argument = std::ssize(dump.inputs)});
  for (const nb::handle array : outputs)
    dump.outputs.push_back(
        {.tensor = to_tensor(array), .argument = std::ssize(dump.inputs) + std::ssize(dump.outputs)});
  return as_bytes(dumps::write_operator_dump(to_path(folder), dump));
}

}  // namespace

void init_dumps(nb::module_& core) {
  nb::module_ module = core.def_submodule("dumps", "Reads, converts and writes the dumps of a device.");
  nb::class_<dumps::Listing>(module, "Listing", "The chosen entries of a dump.")
      .def("__init__", construct_listing, "path"_a, "match"_a = nb::none(), "role"_a = nb::none(),
           "core"_a = nb::none(), "desc"_a = nb::none(), "dtype"_a = nb::none(), "layout"_a = "", "measures"_a = true,
           "only_nonfinite"_a = false)
      .def_prop_ro("is_complete", &dumps::Listing::is_complete)
      .def("to_text", &dumps::Listing::to_text, "limit"_a, "with_values"_a)
      .def("to_json", &dumps::Listing::to_json)
      .def("elements", entry_elements, "number"_a, "layout"_a, "shape"_a.none());
  module.def("parse", parse_given_dumps, "path"_a, "out"_a = nb::none(), "verify"_a = nb::none());
  module.def("plan_conversion", plan_given_conversion, "paths"_a, "out"_a,
             "The jobs, and a first outcome that tells what could not be listed. Both can be pickled.");
  module.def("convert", convert_batch, "jobs"_a, "layout"_a = "", "shape"_a = nb::none(), "slot"_a = nb::none(),
             "Runs any batch of a plan's jobs on this machine's threads, and gives its outcome.");
  module.def("conversion_report", report_conversion, "outcomes"_a, "out"_a, "From all the outcomes, in order.");
  module.def("write_operator_dump", write_given_operator, "folder"_a, "op_type"_a, "op_name"_a, "inputs"_a, "outputs"_a,
             "task"_a = 0, "stream"_a = 0, "time"_a = 0, "Gives the file's path.");
}

}  // namespace tileprobe
