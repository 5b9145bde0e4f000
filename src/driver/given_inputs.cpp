#include "driver/given_inputs.h"

#include "formats/read.h"
#include "formats/wording.h"
#include "ir/forms/spelling.h"
#include "tensor/layout.h"

namespace tileprobe::driver {

using formats::printable;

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
    if (entry->path().extension() == ".npy" && entry->is_regular_file(error))
      files_[entry->path().stem()] = {entry->path(), option};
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
    const std::vector<NamedTensor> read = read_tensors(path, {type.dtype, inputs[i].shape});
    if (read.size() > 1)
      refuse("{} holds {} tensors, and `{}` takes one", printable(path), read.size(), printable(parameter));
    const Tensor& tensor = read.front().tensor;
    if (!type.admits(tensor.dtype, tensor.shape)) {
      refuse("{} is {}{}, but `{}` of `{}` is {}", printable(path), name(tensor.dtype), to_string(tensor.shape),
             printable(parameter), printable(graph.name), ir::spelling(type));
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
