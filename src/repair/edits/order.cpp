#include <algorithm>

#include "repair/edits/edits.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

bool gives_back(const Statement* statement) { return statement->value.is(Form::call, "EnQue FreeTensor"); }

/// A tensor's way from AllocTensor or DeQue to the end of its block, or to where it is taken anew.
class Lease {
 public:
  Lease(const Lead& lead, const Expr& taking)
      : lead_(lead), taking_(taking), tensor_(taking.statement->defined()), queue_(taking.object()->text) {
    for (const Statement* each : lead.program.statements_in(taking.statement->scope)) {
      if (!precedes(taking.statement->text, each->text)) continue;
      if (each->defined() == tensor_) break;
      if (each->mentions(tensor_)) (gives_back(each) ? returns_ : uses_).push_back(each);
    }
  }

  void offer_repairs() const {
    const Statement& last = uses_.empty() ? *taking_.statement : at_own_depth(*uses_.back());
    const bool is_fresh = taking_.word == "AllocTensor";
    const bool is_awaited = !calls_on(lead_.program, taking_.object()->word, "DeQue").empty();
    if (returns_.empty()) {
      if (is_fresh && is_awaited) lead_.offer(0, {insert_after(last, {call("EnQue")})});
      lead_.offer(0.2, {insert_after(last, {call("FreeTensor")})});
    }
    for (const Statement* given : returns_) {
      const Expr& call = given->value;
      if (call.object() != nullptr) lead_.offer(0, {replace(*call.object(), queue_)});
      if (returns_.size() > 1) lead_.offer(1, {erase(*given)});
      const bool is_early = precedes(given->text, last.text);
      if (is_early || &at_own_depth(*given) != given)
        lead_.offer(0.3, {insert_after(last, {std::string(given->text)}), erase(*given)});
      if (is_early && call.word == "EnQue") lead_.offer(0, {insert_after(*given, {dequeue()})});
    }
    for (std::size_t i = 1; i < uses_.size() && is_fresh; ++i) {
      if (pipe_of(lead_.program, *uses_[i - 1]) != pipe_of(lead_.program, *uses_[i]))
        lead_.offer(0.1, {insert_after(at_own_depth(*uses_[i - 1]), {call("EnQue"), dequeue()})});
    }
    if (is_fresh && !is_awaited && !uses_.empty() && pipe_of(lead_.program, *uses_.front()) != "MTE2")
      lead_.offer(0.5, {respell(taking_.word, "DeQue")});
  }

 private:
  [[nodiscard]] std::string call(Text method) const { return fmt::format("{}.{}({});", queue_, method, tensor_); }
  [[nodiscard]] std::string dequeue() const {
    return fmt::format("{} = {}.DeQue<{}>();", tensor_, queue_, taking_.types);
  }

  /// The statement itself, or the outermost loop or branch that holds it and not the taking.
  [[nodiscard]] const Statement& at_own_depth(const Statement& statement) const {
    const Statement* outer = &statement;
    for (const Statement* head : lead_.program.heads_around(statement)) {
      if (!encloses(head->scope, taking_.text)) outer = head;
    }
    return *outer;
  }

  Lead lead_;
  const Expr& taking_;
  Text tensor_;
  Text queue_;
  std::vector<const Statement*> uses_;
  std::vector<const Statement*> returns_;
};

Text event_of(const Expr& call) { return call.types.substr(call.types.find_last_of(':') + 1); }

bool is_sync(const Statement& statement) { return contains(statement.value.types, "HardEvent::"); }

void complete_pair(const Lead& lead) {
  const Expr& call = lead.at.value;
  if (!call.is(Form::call, "SetFlag WaitFlag")) return;
  const bool sets = call.word == "SetFlag";
  const std::string partner = fmt::format("{}{}{}", Text(lead.at.text.begin(), call.word.begin()),
                                          sets ? "WaitFlag" : "SetFlag", Text(call.word.end(), lead.at.text.end()));
  lead.offer(0, {sets ? insert_after(lead.at, {partner}) : insert_before(lead.at, {partner})});
  for (const Expr* other : lead.program.calls_of(sets ? "WaitFlag" : "SetFlag")) {
    if (other->statement->function != lead.at.function) continue;
    lead.offer(0.5, {respell(other->statement->text, partner)});
    lead.offer(0.5, {respell(Text(call.word.end(), call.text.end()), Text(other->word.end(), other->text.end()))});
  }
  lead.offer(1.5, {erase(lead.at)});
}

}  // namespace

void queue_handoff(const Lead& lead) {
  for (const Text method : {"AllocTensor", "DeQue"}) {
    for (const Expr* taking : lead.program.calls_of(method)) {
      if (taking->object() == nullptr || taking->statement->defined().empty()) continue;
      const bool is_near = lead.at.mentions(taking->object()->word) || lead.at.mentions(taking->statement->defined());
      Lease(lead.moved(*taking->statement, is_near ? 0 : 1), *taking).offer_repairs();
    }
  }
}

void flag_pair(const Lead& lead) {
  if (lead.is_python()) return;
  complete_pair(lead);
  if (lead.finding.cause != Cause::missing_sync || is_sync(lead.at) || lead.at.role != Role::plain) return;
  const Text to = pipe_of(lead.program, lead.at);
  for (const Related& related : lead.finding.related) {
    for (const Statement* earlier : lead.program.statements_at(related.location)) {
      if (earlier == &lead.at || earlier->value.is(Form::call, "InitBuffer AllocTensor Get DeQue")) continue;
      const Text from = pipe_of(lead.program, *earlier);
      const Lines sync = sync_lines(lead, from, to);
      lead.offer(0.6, {insert_before(lead.at, sync)});
      if (earlier->role == Role::plain)
        lead.offer(precedes(earlier->text, lead.at.text) ? 0.5 : 0.7, {insert_after(*earlier, sync)});
      // A pair that stands between the two, and names other pipes.
      Changes renamed;
      for (const Statement* each : lead.program.statements_in(lead.at.scope)) {
        if (is_sync(*each) && precedes(earlier->text, each->text) && precedes(each->text, lead.at.text))
          renamed.push_back(respell(event_of(each->value), fmt::format("{}_{}", from, to)));
      }
      if (!renamed.empty() && from != to) lead.offer(0.4, renamed);
    }
  }
}

void ordered_cores(const Lead& lead) {
  if (lead.is_python()) {
    for (const Expr* node : lead.at.nodes()) {
      if (node->is(Form::keyword, "parallel")) lead.offer(1, {replace(node->parts[0], "False")});
    }
    return;
  }
  if (lead.at.role != Role::plain) return;
  const std::string space = library(lead.program, lead.at);
  lead.offer(2.5, {insert_before(lead.at, {space + "SyncAll();"})});
  for (const Statement* head : lead.program.heads_around(lead.at))
    lead.offer(2.6, {insert_before(*head, {space + "SyncAll();"})});
  if (pipe_of(lead.program, lead.at) != "MTE3") return;
  const Text type = element_type(lead.program, lead.at.value.parts[1]);
  lead.offer(lead.at.value.parts[1].is(Form::name) ? 0 : 2.5,
             {insert_before(lead.at, {fmt::format("{}SetAtomicAdd<{}>();", space, type)}),
              insert_after(lead.at, {space + "SetAtomicNone();"})});
}

}  // namespace tileprobe::repair::edits
