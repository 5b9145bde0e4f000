#include "graphs/graph_files.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "graphs/stage.h"

namespace tileprobe::graphs {
namespace {

using Counts = std::map<std::string, std::int64_t>;

/// By opcode. A function counts once, however often it is called.
Counts counts_of(const Part* body, const ir::Graph& graph) {
  Counts counts;
  if (body == nullptr) return counts;
  const auto count = [&](const ir::Node& node) {
    if (!node.is("argument")) ++counts[node.is("task") ? "tasks" : opcode_of(node, graph)];
  };
  ir::walk(body->nodes, count);
  const std::vector<std::int64_t> callees = Stage::callees(*body);
  const std::set ids(callees.begin(), callees.end());
  for (auto node = graph.body.begin(); !ids.empty() && node != graph.body.end(); ++node) {
    if (node->is("function") && ids.contains(node->attributes.integer("id"))) ir::walk(node->blocks.front(), count);
  }
  return counts;
}

std::string table_of(Counts before, Counts after) {
  for (const auto& [opcode, count] : after) before.try_emplace(opcode);
  std::string table = fmt::format("{:<24}{:>10}{:>10}\n", "", "before", "after");
  for (const auto& [opcode, count] : before) table += fmt::format("{:<24}{:>10}{:>10}\n", opcode, count, after[opcode]);
  return table;
}

const Part* find_body(const Stage* stage, int magic) {
  return stage != nullptr && stage->bodies().contains(magic) ? stage->bodies().at(magic) : nullptr;
}

}  // namespace

GraphFiles::GraphFiles(const ir::Graph& captured, Write write, std::vector<std::string> wanted)
    : write_(std::move(write)),
      wanted_(std::move(wanted)),
      names_(std::make_unique<Names>()),
      latest_(std::make_shared<Stage>(captured, GraphType::tensor, *names_, nullptr)) {}

GraphFiles::~GraphFiles() = default;

void GraphFiles::add_pass(std::size_t number, const passes::Pass& pass, const ir::Graph& after) {
  if (!latest_->has_calls()) before_calls_ = latest_;
  const GraphType type = pass.level == passes::Level::tensor ? GraphType::tensor : GraphType::tile;
  const auto stage = std::make_shared<Stage>(after, type, *names_, before_calls_);
  write_folder(number, pass.name, stage.get(), "");
  latest_ = stage;
}

void GraphFiles::add_failed_pass(std::size_t number, const passes::Pass& pass, std::string_view cause) {
  write_folder(number, pass.name, nullptr, fmt::format("The pass failed: {}\n", cause));
}

void GraphFiles::add_program() { write_("program.json", latest_->program()); }

void GraphFiles::write_folder(std::size_t number, const std::string& pass_name, Stage* after, std::string_view ending) {
  if (!wanted_.empty() && std::ranges::count(wanted_, pass_name) == 0) return;
  const std::string pass = plain_name(pass_name), folder = fmt::format("Pass_{:02}_{}/", number, pass);
  std::map<int, std::string> functions;
  for (const Stage* stage : {latest_.get(), after}) {
    if (stage == nullptr) continue;
    for (const auto& [magic, body] : stage->bodies()) {
      if (!body->nodes.empty()) functions[magic] = body->identity.magicname();
    }
  }
  for (const auto& [magic, function] : functions) {
    const Part *old = find_body(latest_.get(), magic), *made = find_body(after, magic);
    std::string log =
        fmt::format("{} on {}. The pass is tileprobe's, and not the vendor's.\n{}", pass, function, ending);
    if (after != nullptr) log += table_of(counts_of(old, latest_->graph()), counts_of(made, after->graph()));
    if (bytes_ > kMostGiB << 30) {
      log += fmt::format(
          "Its graphs are left out: those of a kernel may take {} GiB. `dump_pass_graph` picks passes.\n", kMostGiB);
    } else {
      const std::string rest = fmt::format("_{:03}_{}_{}", number, pass, function);
      if (old != nullptr) write_body(folder + "Before" + rest, *latest_, *old);
      if (made != nullptr) write_body(folder + "After" + rest, *after, *made);
    }
    write_(folder + pass + function + ".log", log);
  }
}

void GraphFiles::write_body(const std::string& stem, Stage& stage, const Part& body) {
  const auto write = [&](const std::string& suffix, const Dump& dump) {
    write_(stem + suffix + ".json", document(JsonArray().add(dump.function.json), dump.function));
    write_(stem + suffix + ".tifwkgr", dump.text);
    bytes_ += dump.function.json.text.size() + dump.text.size();
  };
  write("", stage.plain(body));
  if (const Dump* root = stage.root(body)) write("_ROOT", *root);
  int program = 0;
  for (const std::int64_t id : Stage::callees(body)) {
    const Dump& leaf = stage.leaf(id);
    write(fmt::format("_LEAF_program_id_{:02}_{}", program++, leaf.function.hash), leaf);
  }
}

}  // namespace tileprobe::graphs
