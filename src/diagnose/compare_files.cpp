#include "diagnose/compare_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "compare/wording.h"
#include "diagnose/dumped/reports.h"
#include "diagnose/pair_files.h"
#include "formats/read.h"
#include "formats/wording.h"

namespace tileprobe {
namespace {

using formats::excerpt;
using formats::printable;
using Tensors = std::vector<NamedTensor>;

DType dtype_of_flag(const std::string& flag) {
  if (const auto dtype = parse_dtype(flag)) return *dtype;
  std::string known;
  for (const DType dtype : all_dtypes()) known.append(known.empty() ? "" : ", ").append(name(dtype));
  refuse("--dtype {} is not a type that tileprobe knows: they are {}", excerpt(flag), known);
}

// "4,64", and also "4x64", "[4, 64]" and "(256,)".
Shape shape_of_flag(const std::string& flag) {
  constexpr const char* kSeparators = ",xX* []()";
  Shape shape;
  bool valid = flag.find(",,") == std::string::npos && !flag.empty();
  for (std::size_t at = 0; valid && (at = flag.find_first_not_of(kSeparators, at)) != std::string::npos;) {
    const std::size_t end = std::min(flag.find_first_of(kSeparators, at), flag.size());
    const auto parsed = std::from_chars(&flag[at], &flag[end], shape.emplace_back());
    valid = parsed.ec == std::errc() && parsed.ptr == &flag[end] && shape.back() >= -1;
    at = end;
  }
  if (!valid || std::ranges::count(shape, -1) > 1) {
    refuse("--shape {} is not a shape: give whole numbers such as 4,64, of which one may be -1", excerpt(flag));
  }
  return shape;
}

bool is_folder(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) refuse("cannot read {}: {}", printable(path), std::strerror(errno));
  return S_ISDIR(status.st_mode);
}

std::string stem_of(const std::string& path) {
  const std::string file = path.substr(path.rfind('/') + 1);
  return file.substr(0, file.rfind('.'));
}

std::string names_of(const Tensors& tensors) {
  std::string names;
  for (std::size_t i = 0; i < std::min<std::size_t>(tensors.size(), 4); ++i) {
    names.append(i == 0 ? "" : ", ").append(tensors[i].name.empty() ? "one without a name" : excerpt(tensors[i].name));
  }
  return tensors.size() > 4 ? fmt::format("{} and {} more", names, tensors.size() - 4) : names;
}

class FileComparer {
 public:
  FileComparer(const CompareOptions& options, Report& report) : options_(options), report_(report) {
    options.check();
    if (options.dtype) layout_.dtype = dtype_of_flag(*options.dtype);
    if (options.shape) layout_.shape = shape_of_flag(*options.shape);
  }

  /// Refuses if nothing in the files can be compared.
  void compare(const FilePair& files) {
    auto [actual, golden] = read_both(files);
    if (peer_file)
      peers_ = is_raw(*peer_file) ? read_like(*peer_file, actual, files.actual) : read_tensors(*peer_file, layout_);
    if (actual.size() == 1 && golden.size() == 1)
      return add(files, files.name, actual[0].tensor, golden[0].tensor, peer_of(golden[0].name, true));
    // A bare tensor goes by the name of its file.
    if (actual.size() == 1 && actual[0].name.empty()) actual[0].name = stem_of(files.actual);
    if (golden.size() == 1 && golden[0].name.empty()) golden[0].name = stem_of(files.golden);
    compare_by_name(files, actual, golden);
  }

  void attempt(const auto& action) {
    try {
      action();
    } catch (const InputError& error) {
      report_.obstacles.push_back({"unreadable", error.what()});
    }
  }

  [[nodiscard]] const RawLayout& layout() const { return layout_; }

  bool in_folder = false;
  std::optional<std::string> peer_file;

 private:
  std::pair<Tensors, Tensors> read_both(const FilePair& files) {
    const bool actual_is_raw = is_raw(files.actual);
    const bool golden_is_raw = is_raw(files.golden);
    if (actual_is_raw && !golden_is_raw) {
      Tensors golden = read_tensors(files.golden, layout_);
      return {read_like(files.actual, golden, files.golden), golden};
    }
    Tensors actual = read_tensors(files.actual, layout_);
    if (golden_is_raw && !actual_is_raw) return {actual, read_like(files.golden, actual, files.actual)};
    return {actual, read_tensors(files.golden, layout_)};
  }

  // What the flags do not say about a raw file, its partner does.
  Tensors read_like(const std::string& path, const Tensors& partner, const std::string& partner_path) {
    if (partner.size() != 1 || (layout_.dtype && layout_.shape)) return read_tensors(path, layout_);
    const Tensor& model = partner[0].tensor;
    const RawLayout layout{layout_.dtype.value_or(model.dtype), layout_.shape.value_or(model.shape)};
    const char* taken = layout_.dtype ? "shape" : layout_.shape ? "type" : "type and shape";
    try {
      Tensors tensors = read_tensors(path, layout);
      const std::string assumption = fmt::format("a raw file has the {} of its partner", taken);
      if (std::ranges::count(report_.assumptions, assumption) == 0) report_.assumptions.push_back(assumption);
      return tensors;
    } catch (const InputError& error) {
      refuse("{} (it was given the {} of {}; --dtype and --shape say otherwise)", error.what(), taken,
             printable(partner_path));
    }
  }

  void compare_by_name(const FilePair& files, const Tensors& actual, const Tensors& golden) {
    std::map<std::string, const Tensor*> unpaired;
    for (const NamedTensor& entry : golden) unpaired[entry.name] = &entry.tensor;
    if (std::ranges::none_of(actual, [&](const NamedTensor& entry) { return unpaired.contains(entry.name); })) {
      refuse("no tensor has the same name in {} ({}) and in {} ({})", printable(files.actual), names_of(actual),
             printable(files.golden), names_of(golden));
    }
    const auto report_unpaired = [&](const std::string& name, const std::string& path, const std::string& other) {
      report_.obstacles.push_back(
          {"unpaired", fmt::format("the tensor `{}` is in {} but not in {}", name, printable(path), printable(other))});
    };
    for (const NamedTensor& entry : actual) {
      const auto partner = unpaired.extract(entry.name);
      const std::string name = in_folder ? files.name + ":" + entry.name : entry.name;
      if (partner)
        attempt([&] { add(files, name, entry.tensor, *partner.mapped(), peer_of(entry.name, actual.size() == 1)); });
      if (!partner) report_unpaired(entry.name, files.actual, files.golden);
    }
    for (const auto& entry : unpaired) report_unpaired(entry.first, files.golden, files.actual);
  }

  [[nodiscard]] const Tensor* peer_of(const std::string& name, bool is_alone) const {
    if (!peer_file) return nullptr;
    const auto found =
        is_alone && peers_.size() == 1 ? peers_.begin() : std::ranges::find(peers_, name, &NamedTensor::name);
    if (found == peers_.end()) refuse("the tensor `{}` is not in the peer {}", name, printable(*peer_file));
    return &found->tensor;
  }

  void add(const FilePair& files, const std::string& name, const Tensor& actual, const Tensor& golden,
           const Tensor* peer) {
    if (actual.shape != golden.shape) {
      refuse("the shapes{} differ: {} has {} and {} has {}", name == files.name ? "" : " of `" + name + "`",
             printable(files.actual), to_string(actual.shape), printable(files.golden), to_string(golden.shape));
    }
    try {
      report_.comparisons.push_back(analyse(actual, golden, peer, options_));
    } catch (const InputError& cause) {
      refuse("cannot judge `{}`: {}", printable(name), cause.what());
    }
    report_.comparisons.back().comparison.name = name;
  }

  const CompareOptions& options_;
  Tensors peers_;
  RawLayout layout_;
  Report& report_;
};

void gather(Report& report, std::vector<Report> parts) {
  for (Report& part : parts) {
    std::ranges::move(part.comparisons, std::back_inserter(report.comparisons));
    std::ranges::move(part.obstacles, std::back_inserter(report.obstacles));
    for (const std::string& assumption : part.assumptions) {
      if (std::ranges::count(report.assumptions, assumption) == 0) report.assumptions.push_back(assumption);
    }
    part = {};
  }
}

}  // namespace

FolderComparison::FolderComparison(const std::string& actual, const std::string& golden, CompareOptions options)
    : options_(std::move(options)) {
  Report unused;
  const FileComparer checks_the_flags(options_, unused);
  pairing_ = pair_files(actual, golden);
  if (pairing_.pairs.empty() && pairing_.obstacles.empty())
    refuse("there is no tensor file in {} or in {}", printable(actual), printable(golden));
  if (!options_.peer) return;
  if (!is_folder(*options_.peer))
    refuse("the peer {} is a file, and the others are folders", printable(*options_.peer));
  for (const FilePair& files : pair_files(*options_.peer, golden).pairs) peers_[files.golden] = files.actual;
}

Report FolderComparison::compare(const FilePair& files) const {
  Report part;
  FileComparer comparer(options_, part);
  comparer.in_folder = true;
  comparer.attempt([&] {
    if (options_.peer && !peers_.contains(files.golden))
      refuse("{} has no partner in the peer {}", printable(files.golden), printable(*options_.peer));
    if (options_.peer) comparer.peer_file = peers_.at(files.golden);
    comparer.compare(files);
  });
  return part;
}

Report FolderComparison::conclude(std::vector<Report> parts) const {
  Report report{.obstacles = pairing_.obstacles};
  gather(report, std::move(parts));
  if (!pairing_.skipped.empty()) {
    const std::size_t others = pairing_.skipped.size() - 1;
    report.assumptions.push_back(
        fmt::format("there is no tensor in {}{}", printable(pairing_.skipped.front()),
                    others == 0 ? "" : " or in " + counted(static_cast<std::int64_t>(others), "other file")));
  }
  judge_comparisons(report);
  return report;
}

Report compare_files(const std::string& actual, const std::string& golden, const CompareOptions& options) {
  Report report;
  FileComparer comparer(options, report);
  if (auto checked = check_tasks(actual, golden, options)) return std::move(*checked);
  if (auto parts = compare_dumps(actual, golden, options, comparer.layout())) {
    gather(report, std::move(*parts));
    judge_comparisons(report);
    return report;
  }
  const bool folders = is_folder(actual);
  if (folders != is_folder(golden)) {
    refuse("{} is a folder and {} is a file: give two files or two folders", printable(folders ? actual : golden),
           printable(folders ? golden : actual));
  }
  if (folders) {
    const FolderComparison comparison(actual, golden, options);
    std::vector<Report> parts(comparison.pairs().size());
    parallel_tasks(std::ssize(parts), [&](std::int64_t i) { parts[i] = comparison.compare(comparison.pairs()[i]); });
    return comparison.conclude(std::move(parts));
  }
  comparer.peer_file = options.peer;
  comparer.compare({stem_of(actual), actual, golden});
  judge_comparisons(report);
  return report;
}

}  // namespace tileprobe
