#pragma once

// All that one run of a graph did: each execution of a node, with what it read and what it gave.

#include <deque>
#include <unordered_map>

#include "bisect/run.h"
#include "ir/usage.h"

namespace tileprobe::bisect {

/// The valid box of a tensor at some moment.
struct Content {
  std::uint64_t digest = 0;  ///< Of its type, its extents and its bytes.
  DType dtype = DType::f32;
  Shape valid;
  std::optional<Tensor> data;  ///< Row-major. Only the digest is kept once a history has grown large.
  Ranges garbage;
};
using Contents = std::shared_ptr<const Content>;

/// The loops and the call around an execution.
struct Moment {
  std::vector<std::pair<const ir::Node*, std::int64_t>> loops;
  const ir::Node* call = nullptr;
};

struct Event;

struct Input {
  Contents content;                 ///< As it was read. Null for the memory that a view takes a box of.
  const Event* producer = nullptr;  ///< Null for memory.
  std::optional<ir::Value> memory;  ///< The parameter or the variable that it lies in.
  const Event* resizer = nullptr;   ///< The `set_valid` that gave the memory its valid shape.
  ir::Value value = 0;
  bool is_clobbered = false;  ///< It no longer holds what its producer gave.
};

/// A box of a parameter or of a variable.
struct Place {
  ir::Value memory = 0;
  Shape shape;  ///< Of the memory, as the node sees it.
  Box box;

  [[nodiscard]] bool covers(std::int64_t element) const;
  /// The memory's element for the one with this row-major index in the box. Empty if it lies outside.
  [[nodiscard]] std::optional<std::int64_t> element(std::int64_t index) const;
};

struct Event {
  std::size_t time = 0;
  const ir::Node* node = nullptr;
  std::shared_ptr<const Moment> moment;
  std::vector<Input> inputs;  ///< Without the target of a write.
  std::vector<Contents> results;
  std::optional<Place> read;  ///< By a view of memory.
  std::optional<Place> written;
  bool is_update = false;  ///< The write keeps a share of what was there.
};

class History : ir::Observer {
 public:
  History(const Stage& stage, const Placement& inputs, ir::RunOptions options);

  const ir::Graph& graph;
  std::vector<std::unique_ptr<Event>> events;

  /// The last write to an element before some time, or null.
  [[nodiscard]] const Event* last_write(ir::Value memory, std::int64_t element, std::size_t time) const;
  [[nodiscard]] std::span<const Event* const> writes_to(ir::Value memory) const;
  /// The position of the parameter that a memory is; -1 for a variable.
  [[nodiscard]] std::int64_t position_of(ir::Value memory) const;

 private:
  void executed(ir::Step& step) override;
  void iterating(const ir::Node& loop, std::int64_t index) override;
  void left(const ir::Node& loop) override;
  void calling(const ir::Node& call) override;
  void finished(const ir::Node& /*task*/) override { sent_.clear(); }

  [[nodiscard]] std::optional<ir::Value> memory_of(ir::Value value) const;
  Contents content_of(const ir::Held& held);
  Input input_of(const ir::Step& step, std::size_t operand);
  void note_write(Event& event, Place place);

  ir::Usage usage_;
  std::vector<const ir::Node*> definers_;
  Moment now_;
  std::shared_ptr<const Moment> moment_;  // A copy of `now_`, if one has been made.
  std::vector<const Event*> producers_;
  std::vector<Contents> latest_;
  std::unordered_map<ir::Value, std::vector<const Event*>> writes_;
  std::unordered_map<ir::Value, const Event*> resizers_;
  std::unordered_map<std::int64_t, std::deque<Input>> sent_;  // By channel. A `pop` has what was pushed as its input.
  std::size_t kept_bytes_ = 0;
};

}  // namespace tileprobe::bisect
