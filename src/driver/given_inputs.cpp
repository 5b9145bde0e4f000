#include "driver/given_inputs.h"

#include <charconv>

#include "formats/characters.h"
#include "formats/read.h"
#include "formats/wording.h"
#include "ir/spelling.h"
#include "tensor/layout.h"

namespace tileprobe::driver {

using formats::printable;

namespace {

std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Where the type cannot be had as it is: NumPy saves Python's numbers in 64 bits and lacks bf16, and PyTorch lacks
/// unsigned words.
Tensor as_parameter(Tensor tensor, const ir::Type& type) {
  const DType dtype = type.dtype;
  if (type.shape.empty() && tensor.count() == 1 && (is_float(dtype) || !is_float(tensor.dtype)))
    return repeated(dtype, {}, tensor.at(0));
  if ((dtype == DType::u16 && tensor.dtype == DType::i16) || (dtype == DType::u32 && tensor.dtype == DType::i32))
    tensor.dtype = dtype;
  if (dtype != DType::bf16 || tensor.dtype != DType::f32) return tensor;
  Tensor narrow = allocate(dtype, tensor.shape);
  tensor.read(0, tensor.count(), dtype, mutable_data(narrow));
  return narrow;
}

}  // namespace

GivenInputs::GivenInputs(const std::filesystem::path& folder, const std::vector<std::string>& options) {
  add_folder(folder / "inputs", "");
  for (const std::string& option : options) {
    const std::size_t equals = option.find('=');
    if (std::error_code error; std::filesystem::is_directory(option, error)) {
      add_folder(option, option);
      if (std::ranges::none_of(files_, [&](const auto& entry) { return entry.second.option == option; }))
        refuse("--inputs {} holds no .npy file", printable(option));
    } else if (equals != option.npos) {
      files_[option.substr(0, equals)] = {option.substr(equals + 1), option};
    } else {
      refuse("--inputs {} is neither a folder nor PARAMETER=FILE", printable(option));
    }
  }
}

void GivenInputs::add_folder(const std::filesystem::path& folder, const std::string& option) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (!formats::has_extension(entry->path().native(), ".npy") || !entry->is_regular_file(error)) continue;
    File& file = files_[entry->path().stem()];
    if (!option.empty() || file.option.empty()) file = {entry->path(), option};
  }
}

void GivenInputs::apply(const ir::Graph& graph, std::vector<Tensor>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [type, parameter] = graph.values[graph.parameters[i]];
    parameters_.insert(parameter);
    const auto found = files_.find(parameter);
    if (found == files_.end()) continue;
    found->second.is_used = true;
    const std::string path = found->second.path;
    if (const std::optional<double> number = type.shape.empty() ? number_in(path) : std::nullopt) {
      inputs[i] = repeated(type.dtype, {}, *number).clone();
      continue;
    }
    const std::vector<NamedTensor> read = read_tensors(path, {type.dtype, inputs[i].shape});
    if (read.size() > 1)
      refuse("{} holds {} tensors, and `{}` takes one", printable(path), read.size(), printable(parameter));
    const Tensor tensor = as_parameter(read.front().tensor, type);
    if (!type.admits(tensor.dtype, tensor.shape)) {
      const std::vector<Location>& lines = graph.sites.lines(graph.site);
      refuse("{} is {}{}, but `{}` of `{}` is {}{}", printable(path), name(tensor.dtype), to_string(tensor.shape),
             printable(parameter), printable(graph.name), ir::spelling(type),
             lines.empty() ? "" : fmt::format(" ({}:{})", printable(lines[0].file), lines[0].line));
    }
    inputs[i] = tensor.clone();
  }
}

void GivenInputs::require_all_used() const {
  for (const auto& [parameter, file] : files_) {
    const auto is_served = [&option = file.option](const auto& entry) {
      return entry.second.option == option && entry.second.is_used;
    };
    if (file.option.empty() || std::ranges::any_of(files_, is_served)) continue;
    std::string known;
    for (const std::string& each : parameters_) known.append(known.empty() ? "" : ", ") += each;
    refuse("--inputs {} names no parameter; they are {}", printable(file.option), printable(known));
  }
}

std::vector<std::string> GivenInputs::sources() const {
  std::vector<std::string> sentences;
  for (const auto& [parameter, file] : files_) {
    if (file.is_used) sentences.push_back(fmt::format("`{}` is {}", parameter, file.path.native()));
  }
  return sentences;
}

}  // namespace tileprobe::driver
