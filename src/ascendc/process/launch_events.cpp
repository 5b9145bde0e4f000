#include "ascendc/process/launch_events.h"

#include <deque>

#include "machine/recorder.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

/// All of an event that is no pointer. A machine makes no formulas.
void carry_plain_parts(Wire& wire, flow::Event& event) {
  flow::Recipe& recipe = event.recipe;
  wire(recipe.kind, recipe.dtype, recipe.op, recipe.relation, recipe.reduction, recipe.order, recipe.chunk,
       recipe.accumulator, recipe.round, recipe.overflow, recipe.is_approximate, recipe.is_descending,
       recipe.gives_places, recipe.constant, event.place, event.role, event.count, event.length, event.kept, event.rows,
       event.columns, event.written);
  wire(event.operands);
}

}  // namespace

void start_taping(Machine& machine, const LaunchRecord& record, std::vector<double> exact_arguments) {
  machine.taping =
      std::make_unique<Taping>(Taping{flow::recording()->tape, record.number, {}, std::move(exact_arguments)});
  for (std::size_t i = 0; i < machine.regions.size(); ++i) {
    const TensorFlow& tensor = record.flow.tensors[i];
    machine.taping->labels.push_back(tensor.label);
    machine.regions[i].ids.assign(0, tensor.dtype, tensor.initial);
  }
}

void send_events(Wire& wire, const Machine& machine, const LaunchRecord& record, std::size_t first) {
  Taping& taping = *machine.taping;
  std::size_t count = taping.tape.events().size() - first;
  wire(count);
  for (std::size_t index = first; index < first + count; ++index) {
    flow::Event& event = taping.tape.revise(index);
    carry_plain_parts(wire, event);
    std::size_t label = std::ranges::find(taping.labels, event.label) - taping.labels.begin();
    std::size_t bytes = event.values ? bytes_of(event.recipe.dtype, event.count) : 0;
    wire(label, bytes);
    wire.bytes(const_cast<void*>(event.values.get()), bytes);
  }
  // They outlive this call: the pipe is lent their pages, which the parent reads later.
  static std::deque<flow::Ids> finals;
  for (std::size_t i = 0; i < machine.regions.size(); ++i) {
    const TensorFlow& tensor = record.flow.tensors[i];
    flow::Ids& ids = finals.emplace_back();
    if (!machine.trace.regions[i].written.empty())
      machine.regions[i].ids.read(0, tensor.dtype, tensor.initial.size(), ids);
    wire(ids);
  }
}

void receive_events(Wire& wire, const Sites& sites, LaunchRecord& record) {
  flow::Tape& tape = flow::recording()->tape;
  std::vector<Site> tape_sites(sites.size(), kNoSite);
  std::size_t count = 0;
  for (wire(count); count > 0; --count) {
    flow::Event event;
    carry_plain_parts(wire, event);
    std::size_t label = 0;
    std::size_t bytes = 0;
    wire(label, bytes);
    if (label < record.flow.tensors.size()) event.label = record.flow.tensors[label].label;
    if (bytes > 0) {
      const Tensor values = allocate(event.recipe.dtype, {event.count});
      wire.bytes(mutable_data(values), bytes);
      event.values = values.owner;
    }
    Site& site = tape_sites[event.place.site];
    if (site == kNoSite) site = tape.sites.intern(sites.lines(event.place.site), sites.call(event.place.site));
    event.place.site = site;
    tape.add(std::move(event));
  }
  for (TensorFlow& tensor : record.flow.tensors) wire(tensor.final);
}

}  // namespace tileprobe
