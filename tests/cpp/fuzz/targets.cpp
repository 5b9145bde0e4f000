#include "fuzz/targets.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/error.h"
#include "bundle/format/format.h"
#include "casts/chain.h"
#include "driver/saved_stages.h"
#include "dumps/catalog.h"
#include "dumps/kinds.h"
#include "formats/pl/args_dump.h"
#include "formats/pypto/description.h"
#include "formats/read.h"
#include "graphs/reading/settings.h"
#include "graphs/reading/translation.h"
#include "ir/forms/json.h"
#include "ir/forms/text.h"
#include "onboard/dump_config.h"
#include "report/json.h"
#include "tiling/panel.h"
#include "toolchain/diagnostics.h"
#include "toolchain/narrow_scalars.h"
#include "toolchain/probes.h"
#include "toolchain/rewrite.h"
#include "toolchain/rewrite_stubs.h"
#include "toolchain/unused.h"
#include "view/view.h"

namespace tileprobe::fuzz {
namespace {

namespace fs = std::filesystem;

template <typename Action>
void unless_refused(const Action& action) {
  try {
    action();
  } catch (const InputError&) {
    return;
  } catch (const CompileError&) {
    return;
  }
}

/// For the readers that take a path.
class Folder {
 public:
  Folder() { fs::create_directories(path_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code error;
    fs::remove_all(path_, error);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  std::string write(std::string_view name, std::string_view content) const {  // NOLINT(modernize-use-nodiscard)
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("tileprobe-fuzz-{}", ::getpid());
};

/// A fuzzer cannot guess a checksum, and our zip reader takes 0 for none.
std::string without_checksums(std::string_view zip) {
  constexpr std::string_view kDirectoryEntry = "PK\1\2";
  constexpr std::size_t kChecksumAt = 16, kChecksumBytes = 4;
  std::string text(zip);
  for (std::size_t at = 0; (at = text.find(kDirectoryEntry, at)) != text.npos; ++at) {
    if (at + kChecksumAt + kChecksumBytes <= text.size()) std::fill_n(&text[at + kChecksumAt], kChecksumBytes, 0);
  }
  return text;
}

void touch_ends(const Tensor& tensor) {
  if (tensor.count() == 0) return;
  static_cast<void>(tensor.at(0));
  static_cast<void>(tensor.at(tensor.count() - 1));
}

void tensor_file(std::string_view input) {
  const std::string content = without_checksums(input);
  // A block of exactly the file's size, so that a read past its end is seen.
  const std::vector<char> exact(content.begin(), content.end());
  for (const char* name : {"tensor.txt", "tensor"}) {
    unless_refused([&] {
      for (const NamedTensor& each : parse_tensors(name, {{exact.data(), exact.size()}})) touch_ends(each.tensor);
    });
  }
}

void device_dump(std::string_view input) {
  const Folder folder;
  const std::string elements(1024, 1);
  std::set<const dumps::Kind*> tried;
  for (const std::string_view name : {std::string_view("dump.json"), formats::kArgsManifest, formats::kMetainfoFile,
                                      std::string_view("a.tdump"), std::string_view("dump")}) {
    const dumps::Kind* kind = dumps::kind_claiming(folder.path() / name, input);
    if (kind == nullptr || !tried.insert(kind).second) continue;
    if (name == formats::kArgsManifest) folder.write("args.bin", elements);
    unless_refused([&] {
      const std::string path = folder.write(name, input);
      dumps::Catalog catalog;
      kind->read(path, {input}, catalog);
      for (const dumps::Entry& entry : catalog.entries) {
        if (entry.load) unless_refused([&] { touch_ends(entry.load()); });
      }
    });
  }
  folder.write("saved.csv", input);
  unless_refused([&] { touch_ends(read_tensors(folder.write("saved.data", elements)).front().tensor); });
}

void graph(std::string_view input) {
  unless_refused([&] {
    const std::string text = ir::to_text(input.starts_with('{') ? ir::from_json(input) : ir::from_text(input));
    try {
      invariant(ir::to_text(ir::from_json(ir::to_json(ir::from_text(text)))) == text, "both forms keep a graph");
    } catch (const InputError& refusal) {
      invariant(false, refusal.what());
    }
  });
}

/// The graph file of a pass, with its text form after a zero byte, as far as the graph that `bisect` runs.
void pass_dump(std::string_view input) {
  namespace reading = graphs::reading;
  const Folder folder;
  const std::size_t end = std::min(input.find('\0'), input.size());
  if (end < input.size()) folder.write("body.tifwkgr", input.substr(end + 1));
  unless_refused([&] {
    const reading::BodyDump dump = reading::DumpReader().read({folder.write("body.json", input.substr(0, end))}, {});
    if (dump.is_own() && !dump.top().function().context) return;  // As `read_own_kernel` requires.
    const std::vector<reading::Parameter> parameters = reading::parameters_of(std::array{&dump});
    for (const reading::Iterations& iterations : reading::candidate_settings(dump, "body", nullptr, {})) {
      if (!iterations.empty()) return void(reading::translate(dump, parameters, iterations.back()));
    }
  });
}

/// Reports, the vendor's graph files, traces and topologies.
void viewed_file(std::string_view input) {
  const Folder folder;
  const bool is_json = input.starts_with('{') || input.starts_with('[');
  if (!is_json) folder.write("dyn_topo.txt", input);
  constexpr std::string_view kTimings =
      R"([{"blockIdx": 0, "coreType": "AIV", "tasks": [{"taskId": 0, "execStart": 1, "execEnd": 2}]}])";
  unless_refused([&] { view::page_of({folder.write("file.json", is_json ? input : kTimings)}); });
}

/// Bundles, the manifest of saved stages, acl.json and chains of casts.
void stored_file(std::string_view input) {
  const Folder folder;
  if (input.starts_with("PK")) {
    unless_refused([&] { bundle::read_bundle(folder.write("launch.bundle", without_checksums(input))); });
  } else if (input.starts_with('{')) {
    fs::copy(fs::path(TILEPROBE_TESTS) / "python/data/stages-1", folder.path());
    const std::string file = folder.write(driver::kStagesManifest, input);
    unless_refused([&] { driver::load_stages(folder.path()); });
    unless_refused([&] { onboard::read_dump_config(file); });
  } else {
    std::istringstream stream{std::string(input)};
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    unless_refused([&] { casts::parse_chain(words, {}); });
  }
}

/// The `<<<>>>` rewriter, and what else reads a kernel, its assembly or a compiler's messages.
void compiled_text(std::string_view input) {
  const std::string own_headers = "/own";
  unless_refused([&] { rewrite(input, own_headers); });
  unless_refused([&] { with_watched_scalars(input, own_headers, {}); });
  unless_refused([&] { without_unused_library(input, own_headers); });
  unless_refused([&] { with_launch_stubs(std::string(input), {}); });
  with_probes(input);
  parse_diagnostics(input, {.own_headers = own_headers, .opens_vendor_namespace = true});
}

/// The outlines of C++ and Python from which repairs are proposed.
void edited_source(std::string_view input) {
  for (const char* name : {"kernel.cpp", "test.py"}) {
    unless_refused([&] { static_cast<void>(tiling::Panel({{name, std::string(input)}}).texts()); });
  }
}

constexpr Target kTargets[] = {
    {"tensor_file", tensor_file},     {"device_dump", device_dump},     {"graph", graph},
    {"pass_dump", pass_dump},         {"viewed_file", viewed_file},     {"stored_file", stored_file},
    {"compiled_text", compiled_text}, {"edited_source", edited_source},
};

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

}  // namespace tileprobe::fuzz
