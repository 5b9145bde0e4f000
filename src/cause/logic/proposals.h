#pragma once

#include "cause/logic/study.h"

namespace tileprobe::cause::logic {

/// An edit that is worth a trial. Its cost says how unlikely such a slip is, given what the reference holds.
struct Proposal {
  Edit edit;
  double cost = 0;
  bool is_fitted = false;
};

/// The least cost of a regrouping.
inline constexpr double kRegrouping = 1.6;

/// The edits of the steps that lie between what still agrees with the reference and the wrong results.
class Proposals {
 public:
  using Try = std::function<void(const Proposal&)>;

  /// Without `solves`, constants come from the reference alone.
  Proposals(Study& study, const Mates& mates, bool solves);

  /// Another op, order, constant or operand, and a step less.
  void changes(const Try& attempt);
  /// A step more.
  void insertions(const Try& attempt);
  /// Other brackets in a statement, and two steps in the other order.
  void regroupings(const Try& attempt);

  /// The same for the steps that these leave out.
  [[nodiscard]] Proposals others() const;

 private:
  /// A step, and one of its nodes in a wrong sample.
  struct Suspect {
    Sample* sample;
    NodeIndex node;
    bool is_mated;
    bool covers_twins;

    [[nodiscard]] Node get() const { return sample->tested.nodes[node]; }
    [[nodiscard]] Edit edit(Edit::Form form, int slot = kResult) const;
  };
  /// Which elements of an event an edit is about.
  struct Lanes {
    std::int64_t position, count;
  };

  void find_suspects(const Mates& mates);
  void read_reference();
  [[nodiscard]] bool is_known(double constant) const;
  void other_recipes(const Suspect& suspect, const Try& attempt) const;
  void other_constants(const Suspect& suspect, int slot, const Try& attempt);
  void inserted_functions(Edit edit, const Try& attempt);
  void with_partners(const Suspect& suspect, Edit edit, const Try& attempt) const;
  [[nodiscard]] Try charged(const Suspect& suspect, const Try& attempt, double extra = 0) const;

  Study& study_;
  bool solves_;
  std::vector<Suspect> suspects_;
  std::vector<double> constants_;                       // The reference's, in the forms that a kernel may give them.
  std::vector<std::pair<Op, double>> reference_steps_;  // Those that have one operand, or a constant for a second.
  std::vector<Op> reference_ops_;
};

}  // namespace tileprobe::cause::logic
