#include "diagnose/compare_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/error.h"
#include "compare/wording.h"
#include "diagnose/pair_files.h"
#include "diagnose/suspects.h"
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
  FileComparer(const CompareOptions& options, Report& report) : tolerance_(options.tolerance), report_(report) {
    tolerance_.check();
    if (options.dtype) layout_.dtype = dtype_of_flag(*options.dtype);
    if (options.shape) layout_.shape = shape_of_flag(*options.shape);
  }

  /// Refuses if nothing in the files can be compared.
  void compare(const FilePair& files) {
    auto [actual, golden] = read_both(files);
    if (actual.size() == 1 && golden.size() == 1) return add(files, files.name, actual[0].tensor, golden[0].tensor);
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

  bool in_folder = false;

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
      if (partner) attempt([&] { add(files, name, entry.tensor, *partner.mapped()); });
      if (!partner) report_unpaired(entry.name, files.actual, files.golden);
    }
    for (const auto& entry : unpaired) report_unpaired(entry.first, files.golden, files.actual);
  }

  void add(const FilePair& files, const std::string& name, const Tensor& actual, const Tensor& golden) {
    if (actual.shape != golden.shape) {
      refuse("the shapes{} differ: {} has {} and {} has {}", name == files.name ? "" : " of `" + name + "`",
             printable(files.actual), to_string(actual.shape), printable(files.golden), to_string(golden.shape));
    }
    report_.comparisons.push_back(analyse(actual, golden, tolerance_));
    report_.comparisons.back().comparison.name = name;
  }

  ToleranceRequest tolerance_;
  RawLayout layout_;
  Report& report_;
};

void compare_folders(const std::string& actual, const std::string& golden, FileComparer& comparer, Report& report) {
  const FolderPairing pairing = pair_files(actual, golden);
  if (pairing.pairs.empty() && pairing.obstacles.empty()) {
    refuse("there is no tensor file in {} or in {}", printable(actual), printable(golden));
  }
  report.obstacles = pairing.obstacles;
  comparer.in_folder = true;
  for (const FilePair& files : pairing.pairs) comparer.attempt([&] { comparer.compare(files); });
  if (!pairing.skipped.empty()) {
    const std::size_t others = pairing.skipped.size() - 1;
    report.assumptions.push_back(
        fmt::format("there is no tensor in {}{}", printable(pairing.skipped.front()),
                    others == 0 ? "" : " or in " + counted(static_cast<std::int64_t>(others), "other file")));
  }
}

std::string summary_of(const Report& report, const ComparisonResult* first_failed, std::int64_t failed) {
  const std::int64_t count = std::ssize(report.comparisons);
  std::string summary = fmt::format("All {} tensors match.", count);
  if (count == 0) summary = "Nothing was compared.";
  if (count == 1) summary = headline(report.comparisons[0].comparison) + ".";
  if (count > 1 && failed > 0) {
    summary = fmt::format("{} of {} tensors {} `{}`.", failed, count,
                          failed == 1 ? "differs:" : "differ, the first being", first_failed->comparison.name);
  }
  if (count == 1 && failed == 1) {
    const Pattern& pattern = first_failed->comparison.patterns.front();
    summary += fmt::format(" The pattern is {}: {}.", name(pattern.kind), pattern.description);
  }
  if (!report.obstacles.empty())
    summary += fmt::format(" {} could not be compared.", counted(std::ssize(report.obstacles), "item"));
  summary[0] = static_cast<char>(std::toupper(summary[0]));
  return summary;
}

void conclude(Report& report) {
  const auto has_failed = [](const ComparisonResult& result) { return result.comparison.mismatches > 0; };
  const auto failed = std::ranges::count_if(report.comparisons, has_failed);
  report.verdict = failed > 0 ? Verdict::bug : report.obstacles.empty() ? Verdict::pass : Verdict::inconclusive;
  report.summary =
      summary_of(report, failed > 0 ? &*std::ranges::find_if(report.comparisons, has_failed) : nullptr, failed);
}

}  // namespace

ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const ToleranceRequest& tolerance) {
  ComparisonResult result{.comparison = compare(actual, golden, tolerance.resolve(actual.dtype, golden.dtype))};
  result.suspects = suspects_of(result.comparison);
  return result;
}

Report compare_files(const std::string& actual, const std::string& golden, const CompareOptions& options) {
  Report report;
  FileComparer comparer(options, report);
  const bool folders = is_folder(actual);
  if (folders != is_folder(golden)) {
    refuse("{} is a folder and {} is a file: give two files or two folders", printable(folders ? actual : golden),
           printable(folders ? golden : actual));
  }
  if (folders) {
    compare_folders(actual, golden, comparer, report);
  } else {
    comparer.compare({stem_of(actual), actual, golden});
  }
  conclude(report);
  return report;
}

}  // namespace tileprobe
