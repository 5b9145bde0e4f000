#pragma once

// One record of how every number of a test came about: in the code that makes its inputs, in its kernels of whatever
// language, in what it does with their outputs, and in its reference. Diagnosis reads nothing but this.

#include <deque>

#include "flow/event.h"

namespace tileprobe::flow {

class Tape {
 public:
  /// Past either limit the tape is full: it takes no more, and gives unknown ids.
  static constexpr std::size_t kMaxBytes = std::size_t{6} << 30;
  static constexpr std::size_t kMaxEvents = 4'000'000;

  /// Each has its lines known outright.
  Sites sites;

  /// Appends an event with a copy of its results, which are in row-major order. Gives their ids.
  Ids add(Event event, const Tensor& values);
  /// The same for an event that has its values already, or is a move and needs none.
  Ids add(Event event);
  Ids add_source(const Tensor& values, Place place, Role role = Role::none);
  Ids add_move(Ids from, DType dtype, Place place, Role role = Role::none, std::shared_ptr<const Label> label = {});
  /// `count` times the id of a new constant.
  Ids add_constant(double exact, DType dtype, Place place, std::int64_t count = 1);

  /// The ids that these values are believed to have, with a new source for those that are unknown or hold other values.
  Ids identify(const Ids& believed, const Tensor& values, Place place, Role role = Role::none);

  [[nodiscard]] bool is_full() const { return bytes_ > kMaxBytes || events_.size() >= kMaxEvents; }
  [[nodiscard]] Id next_id() const { return firsts_.back(); }
  [[nodiscard]] const std::deque<Event>& events() const { return events_; }
  /// For a recorder that learns more of an event later. Its ids, values and operands must stay.
  Event& revise(std::size_t index) { return events_[index]; }

  [[nodiscard]] std::size_t index_of(Id id) const {
    const std::size_t stretch = std::min<std::size_t>(id / kStretch, stretches_.size() - 1);
    const auto begin = firsts_.begin() + stretches_[stretch];
    const auto end = stretch + 1 < stretches_.size() ? firsts_.begin() + stretches_[stretch + 1] + 1 : firsts_.end();
    return std::upper_bound(begin, end, id) - firsts_.begin() - 1;
  }
  [[nodiscard]] const Event& event_of(Id id) const { return events_[index_of(id)]; }

  /// The indices of the events that hold an event's operands, in their order, and perhaps more than once. The span
  /// lasts until the tape grows.
  [[nodiscard]] std::span<const std::uint32_t> sources_of(std::size_t index) const;

  /// Whether the tape keeps these elements with the very bytes of the array. It is quick, and computes nothing.
  [[nodiscard]] bool keeps_bytes_of(const Ids& ids, const Tensor& array) const;

  /// The recorded values; NaN for an unknown id.
  [[nodiscard]] double value(Id id) const;
  void read(Run run, double* out) const;
  [[nodiscard]] std::vector<double> values(const Ids& ids) const;

  /// The element that a chain of moves started from.
  [[nodiscard]] Id unmoved(Id id) const;
  /// What an element is made from: for each operand, its line.
  [[nodiscard]] std::vector<Ids> operands_of(Id id) const;

  /// Calls `visitor(index of the event, part, place of the part in the run)` for each known part of a run that lies in
  /// one event.
  template <typename Visitor>
  void split(Run run, Visitor&& visitor) const {
    for (std::int64_t done = 0; run.first != kUnknown && done < run.count;) {
      const Id id = run.at(done);
      const std::size_t index = index_of(id);
      const std::int64_t room = run.step > 0 ? firsts_[index + 1] - 1 - id : firsts_[index] - id;
      const std::int64_t count = std::min(run.count - done, run.step == 0 ? run.count : room / run.step + 1);
      visitor(index, Run{id, run.step, count}, done);
      done += count;
    }
  }

  /// Calls `visitor` with the index of each event that holds one of the ids, perhaps more than once.
  template <typename Visitor>
  void for_each_event_in(const Ids& ids, Visitor&& visitor) const {
    for (const Run& run : ids.runs()) split(run, [&](std::size_t index, Run, std::int64_t) { visitor(index); });
  }

 private:
  static constexpr Id kStretch = 1024;

  [[nodiscard]] bool keeps_bytes(Run run, DType dtype, const std::byte* bytes) const;
  void keep_briefly(const Event& event);

  std::deque<Event> events_;
  std::vector<Id> firsts_{1};                // Of each event, and of the next.
  std::vector<std::uint32_t> stretches_{0};  // The event of every kStretch-th id, which shortens a search.
  // Those of all events, end to end. Only a diagnosis asks, so they are listed on demand.
  mutable std::vector<std::uint32_t> sources_;
  mutable std::vector<std::size_t> first_sources_{0};
  std::deque<std::uint32_t> spare_;  // Events that still have values, though they can do without.
  std::size_t spare_bytes_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tileprobe::flow
