#include "bundle/capture.h"

#include <filesystem>
#include <set>
#include <sstream>

#include "ascendc/process/kernel.h"
#include "ascendc/process/native_kernel.h"
#include "base/error.h"
#include "device/device.h"
#include "toolchain/library.h"

namespace tileprobe::bundle {
namespace {
namespace capturing {

namespace fs = std::filesystem;

const NativeKernel* native_of(const LaunchRecord& record) {
  return dynamic_cast<const NativeKernel*>(record.launch.executable.get());
}

const KernelCall* call_of(const LaunchRecord& record) {
  return native_of(record) != nullptr ? native_of(record)->body.target<KernelCall>() : nullptr;
}

std::shared_ptr<const SourceFiles> sources_of(const LaunchRecord& record) {
  const KernelCall* call = call_of(record);
  return call != nullptr ? source_files_at(reinterpret_cast<const void*>(call->kernel().entry)) : nullptr;
}

Memory memory_of(const LaunchRecord& record, std::size_t region) {
  const LaunchTensor& tensor = record.tensors[region];
  Memory memory{.name = tensor.name,
                .contents = {{reinterpret_cast<const char*>(tensor.before.get()), tensor.bytes}, tensor.before},
                .skew = address_of(tensor.data) % kWordBytes};
  if (!record.trace.regions[region].written.empty()) memory.hash = hash_of(tensor.after.get(), tensor.bytes);
  if (!tensor.may_be_unwritten) return memory;
  // The snapshot is aligned, whereas poison is in step with the address that it had.
  const std::uint32_t poison = std::rotr(poison_word(record.options.seed), static_cast<int>(8 * memory.skew));
  const std::int64_t size = tensor.addresses().size();
  memory.unwritten = find_word(tensor.before.get(), {0, size}, poison);
  std::erase_if(memory.unwritten, [&](Range run) { return is_poison_by_chance(run, size); });
  return memory;
}

class Capture {
 public:
  explicit Capture(const LaunchRecord& record) : record_(record) {}

  Bundle finish(std::vector<Golden> goldens) {
    const Launch& launch = record_.launch;
    bundle_ = {.kernel = launch.kernel,
               .soc = Device::instance().options().soc,
               .seed = record_.options.seed,
               .blocks = launch.blocks,
               .auto_sync = record_.options.auto_sync,
               .finished = record_.trace.ending != LaunchEnd::out_of_time,
               .location = record_.location(),
               .graph = launch.graph};
    if (launch.graph) {
      for (const GmArgument& each : launch.arguments) bundle_.arguments.push_back({each.name, tensor_of(each)});
    } else {
      add_native();
    }
    for (Golden& golden : goldens) {
      if (!memories_.contains(golden.memory)) continue;
      golden.memory = memories_[golden.memory];
      bundle_.goldens.push_back(std::move(golden));
    }
    return std::move(bundle_);
  }

 private:
  TensorArgument tensor_of(const GmArgument& argument) {
    TensorArgument tensor{{.memory = bundle_.memories.size(), .dtype = argument.dtype, .shape = argument.shape},
                          static_cast<std::int64_t>(argument.bytes)};
    tensor.contiguous = argument.contiguous;
    tensor.writable = argument.writable;
    if (argument.bytes == 0) {
      bundle_.memories.push_back({.name = argument.name});
      return tensor;
    }
    const std::size_t region = record_.region_of(argument);
    if (memories_.emplace(region, tensor.memory).second) bundle_.memories.push_back(memory_of(record_, region));
    tensor.memory = memories_[region];
    tensor.offset = argument.data - record_.tensors[region].data;
    return tensor;
  }

  void add_native() {
    const KernelCall* call = call_of(record_);
    const std::shared_ptr<const SourceFiles> files = sources_of(record_);
    if (call == nullptr || !files) refuse("the sources of `{}` are not known", bundle_.kernel);
    const Kernel& kernel = call->kernel();
    bundle_.files = files->texts;
    bundle_.native = {.sources = files->sources,
                      .include_dirs = files->include_dirs,
                      .defines = files->defines,
                      .entry_symbol = symbol_at(reinterpret_cast<const void*>(kernel.entry)),
                      .call_symbol = symbol_at(reinterpret_cast<const void*>(kernel.call)),
                      .tiling_key = native_of(record_)->tiling_key,
                      .exact_floats = native_of(record_)->exact_arguments};
    for (const KernelCall::Argument& given : call->arguments()) {
      const std::size_t position = bundle_.arguments.size();
      Argument argument{position < kernel.parameters.size() ? kernel.parameters[position].name : ""};
      if (given.value.empty()) {
        argument.tensor = tensor_of(record_.launch.arguments[given.memory]);
        argument.tensor->pointer = given.offset;
      } else {
        argument.value.assign(reinterpret_cast<const char*>(given.value.data()), given.bytes);
      }
      bundle_.arguments.push_back(std::move(argument));
    }
    for (std::size_t region = 0; region < record_.tensors.size(); ++region) {
      const RegionTrace& trace = record_.trace.regions[region];
      if (!memories_.contains(region) && !(trace.read.empty() && trace.written.empty()))
        refuse("`{}` reaches memory through an address that it finds in its data", bundle_.kernel);
    }
  }

  const LaunchRecord& record_;
  Bundle bundle_;
  std::map<std::size_t, std::size_t> memories_;  // By region.
};

/// The test's other lines are not the bundle's business, so they are left empty.
void add_named_lines(Bundle& bundle) {
  std::map<std::string, std::set<int>> named;
  for (const Location& line : lines_of(bundle)) named[line.file].insert(line.line);
  for (const auto& [file, numbers] : named) {
    if (std::error_code error; bundle.files.contains(file) || !fs::is_regular_file(file, error)) continue;
    std::istringstream lines(read_file(file));
    std::string& kept = bundle.files[file];
    std::string line;
    for (int number = 1; number <= *numbers.rbegin() && std::getline(lines, line); ++number)
      kept.append(numbers.contains(number) ? line : "").append("\n");
  }
}

fs::path common_folder(const Bundle& bundle) {
  std::optional<fs::path> common;
  std::ignore = with_files_renamed(bundle, [&](const std::string& file) {
    if (!common) common = fs::path(file).parent_path();
    while (!file.starts_with((*common / "").string()) && common->has_relative_path()) common = common->parent_path();
    return file;
  });
  return common.value_or("/");
}

/// A header that is included by its absolute path must be found in the bundle too.
void make_includes_relative(Bundle& bundle) {
  for (auto& [file, text] : bundle.files) {
    for (const auto& [header, unused] : bundle.files) {
      const std::string absolute = fmt::format("include \"{}\"", header);
      if (const std::size_t at = text.find(absolute); at != text.npos) {
        const fs::path relative = fs::path(header).lexically_relative(fs::path(file).parent_path());
        text.replace(at, absolute.size(), fmt::format("include \"{}\"", relative.string()));
      }
    }
  }
}

}  // namespace capturing
}  // namespace

Bundle capture(const LaunchRecord& record, std::vector<Golden> goldens) {
  using namespace capturing;
  if (!record.is_replayable) refuse("the inputs of launch {} have made room for those of later ones", record.number);
  Bundle bundle = Capture(record).finish(std::move(goldens));
  add_named_lines(bundle);
  bundle = with_files_renamed(
      std::move(bundle), [](const std::string& file) { return outside_mirror(fs::absolute(file).lexically_normal()); });
  make_includes_relative(bundle);
  const fs::path root = common_folder(bundle);
  return with_files_renamed(std::move(bundle),
                            [&](const std::string& file) { return fs::path(file).lexically_relative(root).string(); });
}

std::vector<std::string> files_behind(const LaunchRecord& record) {
  std::vector<std::string> paths;
  if (const auto files = capturing::sources_of(record)) {
    for (const auto& [path, text] : files->texts) paths.push_back(path);
  }
  return paths;
}

}  // namespace tileprobe::bundle
