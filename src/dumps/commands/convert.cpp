#include "dumps/commands/convert.h"

#include <unistd.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "dumps/listing.h"
#include "dumps/output.h"
#include "dumps/reading.h"
#include "formats/npy.h"
#include "formats/pypto/description.h"
#include "formats/raw.h"
#include "formats/wording.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {
namespace {

namespace fs = std::filesystem;

/// NumPy lacks the others.
DType saved_as(DType dtype) {
  if (dtype == DType::i4) return DType::i8;
  return is_float(dtype) && (dtype == DType::bf16 || bits(dtype) == 8) ? DType::f32 : dtype;
}

std::string npy_descr(DType dtype) {
  const char letter = dtype == DType::boolean ? 'b' : is_float(dtype) ? 'f' : is_signed(dtype) ? 'i' : 'u';
  return fmt::format("{}{}{}", bits(dtype) == 8 ? '|' : '<', letter, bits(dtype) / 8);
}

std::string npy_header(std::string_view descr, const Shape& shape) {
  constexpr std::size_t kAlignment = 64, kBeforeText = 10;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr,
                                 formats::joined(shape, ','), shape.size() == 1 ? "," : "");
  text.append(kAlignment - 1 - (kBeforeText + text.size()) % kAlignment, ' ') += '\n';
  const char version_and_size[] = {1, 0, static_cast<char>(text.size() & 0xFF), static_cast<char>(text.size() >> 8)};
  return std::string(formats::kNpyMagic).append(version_and_size, sizeof version_and_size) + text;
}

/// Widens elements that need not be aligned, a cache's worth at a time.
void write_widened(NewFile& file, std::string_view elements, DType dtype, std::int64_t count) {
  Tensor chunk = allocate(dtype, {std::min<std::int64_t>(count, 1 << 16)});
  for (; count > 0; count -= chunk.shape[0]) {
    chunk.shape[0] = std::min(count, chunk.shape[0]);
    elements.remove_prefix(elements.copy(mutable_data<char>(chunk), bytes_of(dtype, chunk.shape[0])));
    formats::write_raw(file, chunk, saved_as(dtype));
  }
}

bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code error;
  return fs::equivalent(one, other, error);
}

/// The folders of a batch, each made when it is first needed.
class Folders {
 public:
  void need(const std::string& folder) {
    const std::lock_guard lock(mutex_);
    if (made_.insert(folder).second) make_folder(folder);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> made_;
};

class FileConverter {
 public:
  FileConverter(const ConvertJob& job, const ConvertOptions& options, Folders& folders)
      : options_(options), folders_(folders), outcome_{.job = job} {}

  ConvertOutcome convert() && {
    const FileCatalog file = read_dump_file(outcome_.job.source, &content_);
    outcome_.kind = file.kind;
    for (const Skipped& skipped : file.found.skipped) outcome_.reasons.push_back(skipped.sentence());
    for (const Entry& entry : file.found.entries) {
      if (!entry.data_file.empty()) outcome_.data_files.push_back(entry.data_file);
      if (!options_.slot || entry.slot() == options_.slot) convert(entry);
    }
    return std::move(outcome_);
  }

 private:
  void convert(const Entry& entry) {
    const std::string_view stored = entry.place ? content_.view.substr(entry.place->begin, entry.place->size()) : "";
    if (entry.role == Role::buffer || entry.role == Role::workspace) {
      const char* kind = entry.role == Role::buffer ? "l1buffer" : "space";
      return save(entry, fmt::format("{}.{}.{}", entry.run, kind, entry.index), ".bin",
                  [&](NewFile& file) { file.write(stored); });
    }
    if (!entry.dtype && entry.place) return save_lacking(entry, stored);
    if (!entry.load) return;  // Only its shape or its statistics were recorded.
    if (!options_.layout.layout.empty() && save_loaded(entry, options_.layout)) return;
    if (!entry.place) {
      save_loaded(entry, {});
      return;
    }
    const DType dtype = *entry.dtype;
    const Shape shape = entry.dumped ? Shape{*entry.dumped} : entry.shape;
    save(entry, entry.label(), ".npy", [&](NewFile& file) {
      file.write(npy_header(npy_descr(saved_as(dtype)), shape));
      if (saved_as(dtype) == dtype) file.copy(stored, entry.file, entry.place->begin);
      if (saved_as(dtype) != dtype) write_widened(file, stored, dtype, count_of(shape));
    });
  }

  void save_lacking(const Entry& entry, std::string_view stored) {
    const std::size_t width = entry.type_name == "complex64" ? 8 : entry.type_name == "complex128" ? 16 : 0;
    const std::size_t size = width * count_of(entry.shape);
    if (width > 0 && size <= stored.size()) {
      return save(entry, entry.label(), ".npy", [&](NewFile& file) {
        file.write(npy_header(fmt::format("<c{}", width), entry.shape)).write(stored.substr(0, size));
      });
    }
    save(entry, entry.label(), ".bin", [&](NewFile& file) { file.write(stored); });
    outcome_.reasons.push_back(formats::printable(
        fmt::format("`{}` is saved as bare bytes, since its type is {}", entry.label(), entry.type_name)));
  }

  bool save_loaded(const Entry& entry, const LayoutRequest& layout) {
    Tensor tensor;
    try {
      tensor = load_as(entry, layout);
    } catch (const InputError& cause) {
      outcome_.reasons.emplace_back(cause.what());
      return false;
    }
    const std::string shape = layout.layout.empty() ? "" : "." + formats::joined(tensor.shape, 'x');
    save(entry, entry.label() + shape, ".npy", [&](NewFile& file) {
      file.write(npy_header(npy_descr(saved_as(tensor.dtype)), tensor.shape));
      formats::write_raw(file, tensor, saved_as(tensor.dtype));
    });
    return true;
  }

  void save(const Entry& entry, std::string stem, std::string_view extension, const auto& fill) {
    std::ranges::replace_if(stem, [](unsigned char c) { return c < ' ' || c == '/'; }, '_');
    if (stem.starts_with('.')) stem[0] = '_';
    if (const int earlier = uses_[stem + std::string(extension)]++; earlier > 0) stem += fmt::format("~{}", earlier);
    const std::string name = stem + std::string(extension), kept = short_name(name, extension);
    const std::string path = fmt::format("{}/{}", outcome_.job.folder, kept);
    if (!entry.data_file.empty() && is_same_file(path, entry.data_file)) return;  // It is an input.
    folders_.need(outcome_.job.folder);
    NewFile file(path);
    fill(file);
    file.commit();
    ++outcome_.written;
    if (kept != name) outcome_.long_names.push_back(name);
  }

  const ConvertOptions& options_;
  Folders& folders_;
  Bytes content_;
  std::map<std::string, int> uses_;  ///< Two labels may become one name.
  ConvertOutcome outcome_;
};

}  // namespace

ConvertPlan plan_conversion(std::span<const std::string> paths, const std::string& out) {
  if (out.empty()) refuse("--out names no folder");
  ConvertPlan plan;
  std::vector<Skipped> unlisted;
  std::map<std::string, std::string> sources;  // By the name that their files begin with.
  for (const std::string& path : paths) {
    const std::size_t root = is_folder(path) ? path.size() + (path.ends_with('/') ? 0 : 1) : folder_of(path).size();
    for (std::string& file : list_files(path, unlisted)) {
      if (paths.size() > 1) {
        const auto [other, is_new] = sources.try_emplace(file.substr(root), file);
        if (!is_new && is_same_file(other->second, file)) continue;
        if (!is_new)
          refuse("{} and {} would be converted to the same files", formats::printable(other->second),
                 formats::printable(file));
      }
      const std::string_view inner = folder_of(file).substr(root);
      std::string folder = inner.empty() ? out : fmt::format("{}/{}", out, inner.substr(0, inner.size() - 1));
      plan.jobs.push_back({std::move(file), std::move(folder)});
    }
  }
  for (const Skipped& skipped : unlisted)
    plan.unlisted.push_back({.job = {skipped.file}, .reasons = {skipped.sentence()}});
  return plan;
}

std::vector<ConvertOutcome> convert(std::span<const ConvertJob> jobs, const ConvertOptions& options) {
  std::vector<ConvertOutcome> outcomes(jobs.size());
  Folders folders;
  parallel_tasks(std::ssize(jobs),
                 [&](std::int64_t i) { outcomes[i] = FileConverter(jobs[i], options, folders).convert(); });
  return outcomes;
}

Converted finish_conversion(std::span<const ConvertOutcome> outcomes) {
  Belongings belongings;
  for (const ConvertOutcome& outcome : outcomes) {
    belongings.add_kind(outcome.kind);
    for (const std::string& file : outcome.data_files) belongings.add_data_file(file);
  }
  Converted converted;
  std::map<std::string, std::string> mappings;
  for (const ConvertOutcome& outcome : outcomes) {
    if (belongings.includes(outcome.job.source, outcome.kind)) continue;
    converted.dumps += outcome.kind.empty() ? 0 : 1;
    converted.written += outcome.written;
    converted.reasons.insert(converted.reasons.end(), outcome.reasons.begin(), outcome.reasons.end());
    for (const std::string& name : outcome.long_names) {
      // The dumps' own table is an input.
      const bool is_in_place = is_same_file(outcome.job.folder, std::string(folder_of(outcome.job.source)) + ".");
      const auto [table, is_new] =
          mappings.try_emplace(fmt::format("{}/{}{}", outcome.job.folder, is_in_place ? "npy_" : "", kMappingFile));
      if (is_new && ::access(table->first.c_str(), F_OK) == 0) table->second = read_file(table->first);
      add_mapping(table->second, short_name(name, name.substr(name.rfind('.'))), name);
    }
  }
  for (const auto& [path, table] : mappings) NewFile(path).write(table).commit();
  return converted;
}

}  // namespace tileprobe::dumps
