#include "repair/edits/tensors.h"

#include <algorithm>

namespace tileprobe::repair {

bool is_global(const Program& program, const Expr& tensor) {
  return contains(program.type_of(tensor.base().word, *tensor.statement), "GlobalTensor");
}

Text element_type(const Program& program, const Expr& tensor) {
  if (!tensor.base().types.empty()) return tensor.base().types;
  const Text type = program.type_of(tensor.base().word, *tensor.statement);
  const std::size_t open = type.find('<'), close = type.rfind('>');
  if (open < close && close != Text::npos) return type.substr(open + 1, close - open - 1);
  const Expr* taking = taking_of(program, tensor);
  return taking != nullptr ? taking->types : Text();
}

const Expr* taking_of(const Program& program, const Expr& tensor) {
  for (const auto& [expr, distance] : ingredients(program, {&tensor.base()}, Kind::tensor)) {
    const Expr& base = expr->base();
    if (base.is(Form::call, "Get GetWithOffset AllocTensor DeQue") && base.object() != nullptr) return &base;
  }
  return nullptr;
}

std::vector<const Expr*> calls_on(const Program& program, Text object, Text method) {
  std::vector<const Expr*> calls = program.calls_of(method);
  std::erase_if(calls, [&](const Expr* call) { return call->object() == nullptr || call->object()->word != object; });
  return calls;
}

const Expr* allocation_of(const Program& program, const Expr& tensor) {
  const Expr* taking = taking_of(program, tensor);
  for (const Expr* call : program.calls_of("InitBuffer")) {
    if (taking != nullptr && call->arguments().size() > 1 && call->argument(0) != nullptr &&
        call->argument(0)->word == taking->object()->word && call->object() != nullptr)
      return call;
  }
  return nullptr;
}

bool is_vector_call(const Program& program, const Statement& statement) {
  const Expr& call = statement.value;
  return !statement.source->is_python() && is_step(statement) && statement.assignment.empty() && call.is(Form::call) &&
         call.object() == nullptr && call.arguments().size() >= 3 && !call.word.starts_with("DataCopy") &&
         program.callee(call) == nullptr && program.kind_of(call.parts[1]) == Kind::tensor;
}

Text pipe_of(const Program& program, const Statement& statement) {
  const Expr& call = statement.value;
  if (call.word.starts_with("DataCopy") && call.arguments().size() >= 2) {
    if (is_global(program, call.parts[1])) return "MTE3";
    return is_global(program, call.parts[2]) ? "MTE2" : "V";
  }
  return statement.mentions("GetValue") || statement.mentions("SetValue") ? "S" : "V";
}

Lines sync_lines(const Lead& lead, Text from, Text to) {
  const std::string space = library(lead.program, lead.at);
  if (from == to) return {fmt::format("{}PipeBarrier<PIPE_{}>();", space, from)};
  const std::string event = fmt::format("{}HardEvent::{}_{}", space, from, to);
  for (const Function& own : lead.at.source->functions()) {
    const bool is_pair = own.parameters.empty() && contains(own.text, "SetFlag") && contains(own.text, "WaitFlag");
    if (is_pair && !contains(own.text, "HardEvent::")) return {fmt::format("{}<{}>();", own.name, event)};
  }
  const std::string id = fresh_name("eventId", *lead.at.source);
  return {fmt::format("event_t {} = static_cast<event_t>(GetTPipePtr()->FetchEventID({}));", id, event),
          fmt::format("{}SetFlag<{}>({});", space, event, id), fmt::format("{}WaitFlag<{}>({});", space, event, id)};
}

Lines vector_steps(const Lead& lead, const Lines& steps) {
  Lines lines;
  for (const std::string& step : steps) {
    lines.push_back(library(lead.program, lead.at) + step);
    if (contains(lead.at.source->text(), "PipeBarrier<PIPE_V>")) lines.push_back(sync_lines(lead, "V", "V").front());
  }
  return lines;
}

std::optional<Scratch> scratch_like(const Lead& lead, const Expr& tensor, Text name, Text type) {
  const Expr* allocation = allocation_of(lead.program, tensor);
  if (allocation == nullptr) return std::nullopt;
  const auto declared = lead.program.definitions(allocation->parts[1].word, *allocation->statement);
  if (declared.empty()) return std::nullopt;
  const Source& source = *lead.at.source;
  const std::string space = library(lead.program, lead.at);
  const std::string own = fresh_name(name, source), buffer = fresh_name(own + "Buf", source);

  std::string bytes(allocation->parts.back().text);
  if (const Text old = element_type(lead.program, tensor); old != type) {
    const std::string unit = fmt::format("sizeof({})", old);
    const std::size_t at = bytes.find(unit);
    bytes = at != Text::npos ? bytes.replace(at, unit.size(), fmt::format("sizeof({})", type))
                             : join(bytes, "*", "2", source);
  }
  const Text pipe(allocation->text.begin(), allocation->word.end());
  return Scratch{
      own,
      fmt::format("{}LocalTensor<{}> {} = {}.Get<{}>();", space, type, own, buffer, type),
      {insert_after(*allocation->statement, {fmt::format("{}({}, {});", pipe, buffer, bytes)}),
       insert_after(*declared.front(), {fmt::format("{0}TBuf<{0}TPosition::VECCALC> {1};", space, buffer)})}};
}

}  // namespace tileprobe::repair
