#pragma once

// Puts a run on the tape. Beside the run goes a twin whose tensors hold ids: an operation that only moves elements is
// simply run on those too, and one that computes becomes an event.

#include "ir/run/state.h"
#include "ir/taping/scribe.h"

namespace tileprobe::ir {

class Taper : public Observer {
 public:
  /// `arguments` hold the ids of the parameters' elements, and are kept up to date. The run must track.
  Taper(const Graph& graph, std::vector<Argument> arguments, flow::Tape& tape, std::int32_t launch);

  void entered(Step& step) override;
  void executed(Step& step) override;
  void left(const Node& loop) override { twin_.release_after(loop); }

 private:
  /// The boxes that the twin's present step has written.
  struct Writes : Observer {
    void accessed(const Access& access, Trace& trace) override;
    std::vector<std::pair<Shape, Box>> boxes;
  };

  flow::Place next_place(const Node& node);
  void follow_move(Step& step, Scribe& scribe);
  void run_twin(Step& step, const Node& node, Scribe& scribe);
  void record_load(Step& step, Scribe& scribe);
  void record_stores(Step& step, Scribe& scribe);
  std::shared_ptr<const flow::Label> label_of(const Step& step);

  const Graph& graph_;
  flow::Tape& tape_;
  const std::int32_t launch_;
  const Graph id_graph_;  // The values alone, retyped.
  const Usage usage_;
  const std::vector<Argument> arguments_;
  Writes writes_;
  const RunOptions options_;
  State twin_;
  std::unordered_map<const Node*, flow::Place> places_;
  std::unordered_map<Value, std::shared_ptr<const flow::Label>> labels_;
};

}  // namespace tileprobe::ir
