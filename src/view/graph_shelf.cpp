#include "view/graph_shelf.h"

#include <fmt/format.h>

#include <ranges>

#include "base/error.h"
#include "formats/pypto/dtypes.h"
#include "graphs/vocabulary.h"
#include "ir/spelling.h"

namespace tileprobe::view {
namespace {

namespace model = graphs::model;

constexpr std::size_t kMostShelvedMiB = 200;

std::string dtype_name(int code) {
  const std::string_view known = formats::pypto_name_of_code(code);
  return known.empty() ? fmt::format("dtype {}", code) : std::string(known);
}

std::string memory_name(std::optional<int> code) {
  if (!code) return "";
  for (const auto& known : graphs::memory_codes()) {
    if (known.theirs != *code) continue;
    std::string text(known.ours == ir::Space::global ? "gm" : ir::name(known.ours));
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
  }
  return fmt::format("memory {}", *code);
}

std::string pipe_name(int code) {
  for (const auto& known : graphs::pipe_codes()) {
    if (known.theirs == code) return std::string(known.ours);
  }
  return fmt::format("pipe {}", code);
}

/// The oldest files do not say, so their kind is told from what they hold.
std::string_view kind_of(const model::Function& function) {
  constexpr std::string_view kKinds[] = {"Tensor Graph", "Tile Graph", "Execute Graph", "Block Graph"};
  if (function.graph_type) {
    const int type = *function.graph_type;
    return type >= 0 && type < std::ssize(kKinds) ? kKinds[type] : "Program";
  }
  if (function.name == "PROGRAM_ENTRY") return "Program";
  if (function.name.find("_root_") != std::string::npos) return kKinds[2];
  if (function.name.find("_leaf") != std::string::npos) return kKinds[3];
  const auto is_tile = [&](const auto& entry) {
    return entry.second.memory || entry.second.shape != function.raw_of(entry.first).shape;
  };
  return kKinds[std::ranges::any_of(function.tensors, is_tile) ? 1 : 0];
}

std::string listed_or_empty(const model::Expressions& list) { return list.empty() ? "" : model::text_of(list); }

std::string facts_of(const model::Operation& operation) {
  std::string facts;
  add_fact(facts, "label", operation.label);
  if (const auto& transfer = operation.transfer) {
    add_fact(facts, "offset", listed_or_empty(transfer->offset));
    add_fact(facts, "shape", listed_or_empty(transfer->shape));
    add_fact(facts, "valid shape", listed_or_empty(transfer->valid));
  }
  if (operation.call) add_fact(facts, "arguments", listed_or_empty(operation.call->arguments));
  if (const auto& flag = operation.flag)
    add_fact(facts, "flag", fmt::format("{} to {}, event {}", pipe_name(flag->from), pipe_name(flag->to), flag->id));
  if (!operation.vec_tile.empty()) add_fact(facts, "vector tile", to_string(operation.vec_tile));
  if (!operation.cube_tile.empty()) add_fact(facts, "cube tile", to_string(operation.cube_tile));
  if (operation.subgraph >= 0) add_fact(facts, "subgraph", std::to_string(operation.subgraph));
  for (const auto& [key, value] : operation.attributes) add_fact(facts, key, value.text());
  return facts;
}

std::string facts_of(const model::LogicalTensor& tensor, const model::RawTensor& raw) {
  std::string facts;
  add_fact(facts, "offset",
           tensor.dynamic_offset.empty() ? to_string(tensor.offset) : model::text_of(tensor.dynamic_offset));
  add_fact(facts, "valid shape", listed_or_empty(tensor.valid));
  add_fact(facts, "raw shape", to_string(raw.shape));
  add_fact(facts, "format", raw.format == 1 ? "NZ" : "");
  return facts;
}

/// Rows, as page/graph_model.js reads them.
Json function_json(const model::Function& function, Sources& sources) {
  Texts texts;
  std::map<model::Magic, std::size_t> places;
  Json tensors = Json::array(), operations = Json::array();
  for (const auto& [magic, tensor] : function.tensors) {
    const model::RawTensor& raw = function.raw_of(magic);
    places[magic] = tensors.size();
    Json& row = tensors.emplace_back(Json{magic, texts(readable(raw.symbol)), texts(to_string(tensor.shape)),
                                          texts(dtype_name(raw.dtype)), texts(memory_name(tensor.memory)),
                                          texts(memory_name(tensor.memory_to_be)), texts(facts_of(tensor, raw))});
    if (tensor.address) row.insert(row.end(), {tensor.address->first, tensor.address->second});
  }
  const auto places_of = [&](const std::vector<model::Magic>& magics) {
    Json list = Json::array();
    for (const model::Magic magic : magics) list.push_back(places.at(magic));
    return list;
  };
  for (const model::Operation& operation : function.operations) {
    const Location source = operation.source.value_or(Location{});
    if (operation.source) sources.want(source.file, source.line, 0);
    operations.push_back({operation.magic, texts(readable(operation.opcode)), places_of(operation.inputs),
                          places_of(operation.outputs), texts(source.file), source.line, texts(facts_of(operation)),
                          texts(operation.call ? operation.call->callee : "")});
  }
  return {{"name", readable(function.name)},
          {"kind", kind_of(function)},
          {"hash", function.hash},
          {"texts", texts.all()},
          {"tensors", tensors},
          {"operations", operations}};
}

std::filesystem::path identity_of(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::weakly_canonical(path, error);
}

Json step_of(const std::string& body, const std::string& pass) {
  return {{"body", readable(body)}, {"pass", readable(pass)}, {"before", Json::array()}, {"after", Json::array()}};
}

}  // namespace

std::size_t GraphShelf::shelve(const Json& function) {
  const std::string text = inert(function);
  const std::size_t number = functions_(text);
  if (number == headings_.size()) {
    headings_.push_back({{"name", function["name"]},
                         {"kind", function["kind"]},
                         {"hash", function["hash"]},
                         {"operations", function["operations"].size()}});
    bytes_ += text.size();
  }
  return number;
}

void GraphShelf::read_into(Json& step, const char* side, const std::filesystem::path& path) {
  const model::File file = model::read_graph_file(path);
  const std::size_t first = step[side].size();
  for (const model::Function& function : file.functions)
    step[side].push_back(shelve(function_json(function, sources_)));
  places_[identity_of(path)] = {{"step", steps_.size()}, {"side", side}, {"function", step[side][first]}};
}

void GraphShelf::add_file(const std::string& path) {
  Json step = step_of(std::filesystem::path(path).filename(), "");
  read_into(step, "after", path);
  steps_.push_back(std::move(step));
}

void GraphShelf::add_passes(const model::KernelFolder& kernel, std::vector<std::string>& problems) {
  for (const model::PassFolder& pass : kernel.passes) {
    for (const auto& [body, sides] : pass.bodies) {
      Json step = step_of(body, fmt::format("{:02} {}", pass.number, pass.name));
      step["kernel"] = readable(kernel.path.filename().native());
      for (const auto& [side, files] : {std::pair{"before", &sides.before}, {"after", &sides.after}}) {
        std::vector<std::filesystem::path> paths{files->root, files->plain};
        paths.insert(paths.end(), files->leaves.begin(), files->leaves.end());
        for (const std::filesystem::path& path : paths) {
          try {
            if (!path.empty()) read_into(step, side, path);
          } catch (const InputError& error) {
            problems.emplace_back(error.what());
          }
        }
      }
      if (!step["before"].empty() || !step["after"].empty()) steps_.push_back(std::move(step));
      if (bytes_ > kMostShelvedMiB << 20) {
        refuse("the graphs of {} would make a page larger than the limit of {} MiB; name one Pass_* folder",
               readable(kernel.path.native()), kMostShelvedMiB);
      }
    }
  }
}

void GraphShelf::add_tasks(const std::string& path, const Json& function) {
  Json step = step_of(std::filesystem::path(path).filename(), "");
  step["after"].push_back(shelve(function));
  steps_.push_back(std::move(step));
}

Json GraphShelf::place_of(const std::string& path, model::Magic operation) const {
  const auto found = places_.find(identity_of(path));
  if (found == places_.end()) return {};
  Json place = found->second;
  place["magic"] = operation;
  return place;
}

Json GraphShelf::place_in_pass(const std::string& pass, const char* side, model::Magic operation) const {
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    if (!steps_[step]["pass"].get<std::string>().ends_with(' ' + pass)) continue;
    // From the back, so that a Block Graph wins over the Tile Graph that it was cut from.
    for (const Json& number : std::views::reverse(steps_[step][side])) {
      const Json operations = Json::parse(functions()[number.get<std::size_t>()])["operations"];
      if (std::ranges::any_of(operations, [&](const Json& row) { return row[0] == operation; }))
        return {{"step", step}, {"side", side}, {"function", number}, {"magic", operation}};
    }
  }
  return {};
}

}  // namespace tileprobe::view
