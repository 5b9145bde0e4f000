#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

std::string indexed(std::string_view name, const Shape& shape, std::int64_t position) {
  std::string index;
  for (std::size_t axis = shape.size(); axis-- > 1 && shape[axis] > 0; position /= shape[axis])
    index = fmt::format(", {}{}", position % shape[axis], index);
  return fmt::format("{}[{}{}]", name, position, index);
}

}  // namespace

Finding finding_at(const Program& program, const Event& event, Cause cause) {
  Finding finding{.cause = cause};
  const std::vector<Location>& lines = program.tape.sites.lines(event.place.site);
  if (lines.empty()) return finding;
  finding.location = lines.front();
  finding.callers.assign(lines.begin() + 1, lines.end());
  return finding;
}

void relate_to(Finding& finding, const Program& program, const Event& event, std::string role) {
  const std::vector<Location>& lines = program.tape.sites.lines(event.place.site);
  if (lines.empty() || lines.front() == finding.location) return;
  if (std::ranges::count(finding.related, lines.front(), &Related::location) == 0)
    finding.related.push_back({lines.front(), std::move(role)});
}

void move_to_caller(Finding& finding, const Program& program, StepId twin) {
  const std::vector<Location>& lines = program.tape.sites.lines(program.steps[twin].event().place.site);
  if (finding.location != lines.front()) return;
  const auto caller = std::ranges::mismatch(finding.callers, std::span(lines).subspan(1)).in1;
  if (caller == finding.callers.end()) return;
  finding.related.insert(finding.related.begin(), {*finding.location, finding.label});
  finding.location = *caller;
  finding.label = fmt::format("calls line {}, which {}", lines.front().line, finding.label);
  finding.callers.erase(finding.callers.begin(), caller + 1);
}

std::string call_of(const Program& program, const Event& event) {
  const std::string& call = program.tape.sites.call(event.place.site);
  if (call.find(' ') != std::string::npos) return call;
  return fmt::format("`{}`", call.empty() ? operation_of(event.recipe) : call);
}

std::string operation_of(const flow::Recipe& recipe) {
  constexpr std::string_view kRelations[] = {"lt", "gt", "eq", "le", "ge", "ne"};
  constexpr std::string_view kRounds[] = {"nearest_even", "nearest_away", "down", "up", "toward_zero", "odd"};
  switch (recipe.kind) {
    case Kind::map:
      return std::string(name(recipe.op));
    case Kind::relate:
      return std::string(kRelations[static_cast<int>(recipe.relation)]);
    case Kind::reduce:
    case Kind::scan:
      return std::string(name(recipe.reduction));
    case Kind::cast:
    case Kind::whole:
      return std::string(kRounds[static_cast<int>(recipe.round)]);
    case Kind::rank:
      return recipe.is_descending ? "descending" : "ascending";
    case Kind::formula:
      return recipe.formula->text;
    case Kind::select:
      return "select";
    case Kind::dot:
      return "matmul";
    default:
      return "copy";
  }
}

int line_of(const Program& program, const Event& event) {
  const std::vector<Location>& lines = program.tape.sites.lines(event.place.site);
  return lines.empty() ? 0 : lines.front().line;
}

std::string tensor_name(const Event& tensor) { return tensor.label ? tensor.label->name : "tile"; }

std::string element_of(const Event& tensor, Id id) {
  return indexed(tensor_name(tensor), tensor.label ? tensor.label->shape : Shape{}, id - tensor.first);
}

std::string element_of(const Failure& failure, std::int64_t position) {
  return indexed(failure.comparison.name.empty() ? "actual" : failure.comparison.name, failure.comparison.shape,
                 position);
}

double to_digits(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

std::string number(double value) { return fmt::format("{:.7g}", value); }

}  // namespace tileprobe::cause::logic
