#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tiling/python_hosts.h"
#include "tiling/slip.h"

namespace tileprobe::tiling {
namespace {

struct Record {
  Text name;
  std::vector<const Statement*> members;

  [[nodiscard]] const Statement* find(Text member) const {
    const auto found = std::ranges::find(members, member, &Statement::defined);
    return found == members.end() ? nullptr : *found;
  }
};

std::vector<Record> records_in(const Program& program) {
  std::map<const char*, Record> by_body;
  for (const Statement* each : program.statements()) {
    if (each->source->is_python() || each->function != nullptr || each->type.empty() || each->defined().empty() ||
        !each->scope.starts_with('{') || each->value.text.starts_with('('))
      continue;
    const std::vector<Text>& words = each->source->words().all();
    const auto open = std::ranges::lower_bound(words, each->scope, repair::precedes);
    if (open - words.begin() < 2 || (open[-2] != "struct" && open[-1] != "struct")) continue;
    Record& record = by_body[each->scope.data()];
    record.name = open[-1];
    record.members.push_back(each);
  }
  std::vector<Record> records;
  for (auto& [body, record] : by_body) records.push_back(std::move(record));
  return records;
}

/// Whether a kernel names it, and can see this declaration.
bool is_kernels(const Program& program, const Record& record) {
  const repair::Source& source = *record.members.front()->source;
  const std::string file = std::filesystem::path(source.path()).filename();
  return std::ranges::any_of(program.statements(), [&](const Statement* each) {
    if (each->source->is_python() || each->function == nullptr || !each->function->is_kernel) return false;
    const bool sees_it = each->source == &source || repair::contains(each->source->text(), file);
    return sees_it && repair::contains(each->function->text, record.name);
  });
}

std::string declaration_of(const Statement& member) {
  return fmt::format("{} {}{}", member.type, member.defined(), member.assignment.empty() ? member.value.text : "");
}

/// The host's declaration with the kernel's members, and then with those that only the host has.
std::optional<Slip> as_kernel_has_it(const Record& host, const Record& kernel) {
  const auto is_shared = [&](const Statement* member) { return host.find(member->defined()) != nullptr; };
  const auto [ours, theirs] = std::ranges::mismatch(host.members, kernel.members, [](const auto* a, const auto* b) {
    return declaration_of(*a) == declaration_of(*b);
  });
  if (2 * std::ranges::count_if(kernel.members, is_shared) <= std::ssize(kernel.members) ||
      ours == host.members.end() || theirs == kernel.members.end())
    return std::nullopt;
  const Statement &first = *host.members.front(), &wrong = **ours, &wanted = **theirs;
  const repair::Source& source = *first.source;
  const bool has_lines = source.line_of(first.text) != source.line_of(first.scope);
  const std::string gap = has_lines ? fmt::format("{}{}", source.line_end(), source.indent_of(first.text)) : " ";
  std::string text;
  const auto add = [&](const Statement* member) { text += (text.empty() ? "" : gap) + declaration_of(*member) + ";"; };
  std::ranges::for_each(kernel.members, add);
  for (const Statement* member : host.members) {
    if (kernel.find(member->defined()) == nullptr) add(member);
  }
  return Slip{
      .kind = Slip::Kind::layout,
      .cost = -1,
      .location = location_of(wrong, wrong.target.text),
      .label = fmt::format("has `{}` where the kernel reads `{}`", declaration_of(wrong), declaration_of(wanted)),
      .changes = {{repair::through(first.text, host.members.back()->text), text}},
      .related = {{location_of(wanted, wanted.target.text), "is the kernel's member at that place"}}};
}

/// The integers of a Python call that packs them, with 32 bits in place of 64, or the reverse.
void add_other_widths(const Expr& call, std::vector<Slip>& slips) {
  const auto add = [&](Text word, std::string other) {
    slips.push_back({.kind = Slip::Kind::layout,
                     .cost = 2,
                     .location = location_of(*call.statement, word),
                     .label = fmt::format("packs as {} what the kernel reads as {}", word, other),
                     .changes = {{word, std::move(other)}}});
  };
  for (const Expr* node : call.nodes()) {
    if (is_variable(*node) && repair::is_among(node->word, "int32 uint32 int64 uint64"))
      add(node->word,
          std::string(node->word.substr(0, node->word.size() - 2)) + (node->word.ends_with('2') ? "64" : "32"));
  }
  const Text format = call.word == "pack" && !call.arguments().empty() ? call.parts[1].text : "";
  if (!format.starts_with('"') && !format.starts_with('\'')) return;
  constexpr Text kCodes = "iIqQ", kOthers = "qQiI";
  std::string all(format);
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t code = kCodes.find(format[at]);
    if (code == Text::npos) continue;
    std::string one(format);
    all[at] = one[at] = kOthers[code];
    add(format, one);
  }
  if (all != format && all != slips.back().changes.front().text) add(format, all);
}

}  // namespace

std::vector<Slip> layout_slips(const Panel& panel) {
  const Program& program = panel.program();
  std::vector<Slip> slips;
  const std::vector<Record> records = records_in(program);
  for (const Record& host : records) {
    for (const Record& kernel : records) {
      std::optional<Slip> slip = as_kernel_has_it(host, kernel);
      if (slip && is_kernels(program, kernel) && !is_kernels(program, host)) slips.push_back(std::move(*slip));
    }
  }
  const std::set<const Statement*> launching = python_behind_launches(program);
  for (const Statement* statement : program.statements()) {
    for (const Expr* node : launching.contains(statement) ? statement->nodes() : std::vector<const Expr*>()) {
      if (packs_numbers(*node)) add_other_widths(*node, slips);
    }
  }
  return slips;
}

}  // namespace tileprobe::tiling
