#include "network/conclude.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "compare/wording.h"
#include "formats/wording.h"
#include "network/accusation.h"

namespace tileprobe::network {
namespace {

constexpr std::size_t kMostShown = 5;  // Of notes, and of the analyses that a standard asks for.

using Standing = Gap::Standing;

/// A row of the report that has an actual operator.
struct Seat {
  const Course* course = nullptr;
  const Step* step = nullptr;
  Ruling ruling;
  std::int64_t row = 0;

  [[nodiscard]] Result result() const { return ruling.grade.result; }
  [[nodiscard]] bool is_compared() const { return result() <= Result::wrong_input; }
  [[nodiscard]] bool has_output(Standing standing) const {
    return is_compared() && std::ranges::count(step->output_gaps(), standing, &Gap::standing) > 0;
  }
};

std::string_view step_folder(std::string_view part) {
  return part.starts_with("step") ? part.substr(0, part.find('/')) : "";
}

bool are_too_few(std::int64_t pairs, const Course& course) {
  return 2 * pairs < std::min(std::ssize(course.steps), std::ssize(*course.golden));
}

/// Where few operators pair, those may pair by chance, and the others may have made any difference. Only identical
/// inputs still count as evidence.
void doubt_chance_pairs(const Course& course, std::vector<Ruling>& rulings) {
  const auto is_pair = [](const Ruling& ruling) { return ruling.grade.result != Result::unpaired; };
  if (!are_too_few(std::ranges::count_if(rulings, is_pair), course)) return;
  for (Ruling& ruling : rulings) {
    const Result result = ruling.grade.result;
    if (result == Result::wrong_input || (result == Result::wrong && !ruling.has_exact_inputs))
      ruling.grade = {Result::diverged, 0, "too few operators pair to tell why"};
  }
}

class Concluder {
 public:
  Concluder(Network& network, const CompareOptions& options) : network_(network), options_(options) {
    report.obstacles = network.obstacles;
    for (Course& course : network.courses) {
      collect_obstacles(course);
      add_rows(course, walk(course, {.is_later_step = step_folder(course.name) != step_folder(network.courses[0].name),
                                     .has_tolerance = options.tolerance.rtol || options.tolerance.atol}));
    }
    judge();
    find_nonfinite();
    if (options.standard) apply_standard(*options.standard);
    add_caveats();
    report.network = std::move(aligned_);
  }

  Report report;

 private:
  /// A job's result is plain bytes, so the words for its trouble come from meeting it again.
  void collect_obstacles(Course& course) {
    for (Step& step : course.steps) {
      if (std::ranges::none_of(step.gaps, &Gap::is_troubled)) continue;
      for (Obstacle& obstacle : step.measure(options_)) {
        if (told_.insert(obstacle.message).second) report.obstacles.push_back(std::move(obstacle));
      }
    }
  }

  void obstruct(const char* kind, const std::string& message) {
    report.obstacles.push_back({kind, formats::printable(message)});
  }

  void add_rows(const Course& course, std::vector<Ruling> rulings) {
    doubt_chance_pairs(course, rulings);
    const Operators& golden = *course.golden;
    std::vector<bool> is_paired(golden.size());
    for (const Step& step : course.steps) {
      if (step.golden != nullptr) is_paired[step.golden - golden.data()] = true;
    }
    std::size_t next = 0;
    const auto add_golden_rows_up_to = [&](std::size_t end) {
      for (; next < end; ++next) {
        if (!is_paired[next]) aligned_.operators.push_back({course.name, "", golden[next].run(), "unpaired"});
      }
    };
    const std::size_t first_row = aligned_.operators.size();
    for (std::size_t i = 0; i < rulings.size(); ++i) {
      const Step& step = course.steps[i];
      if (step.golden != nullptr) add_golden_rows_up_to(step.golden - golden.data());
      const Seat& seat =
          seats_.emplace_back(Seat{&course, &step, std::move(rulings[i]), std::ssize(aligned_.operators)});
      const bool from_statistics = std::ranges::count(step.output_gaps(), Gap::Basis::statistics, &Gap::basis) > 0;
      aligned_.operators.push_back({course.name, step.actual->run(), step.golden != nullptr ? step.golden->run() : "",
                                    std::string(name(seat.result())), seat.ruling.input_error, seat.ruling.output_error,
                                    from_statistics, seat.ruling.grade.reason});
      check_outputs_pair(seat);
    }
    add_golden_rows_up_to(golden.size());
    check_coverage(course, std::span(aligned_.operators).subspan(first_row));
  }

  void check_outputs_pair(const Seat& seat) {
    const Step& step = *seat.step;
    if (step.golden == nullptr || step.outputs.empty() || step.golden->outputs.empty()) return;
    const Entry& output = *step.outputs[0].actual;
    if (std::ranges::none_of(step.outputs, [](const Operand& each) { return each.golden != nullptr; })) {
      obstruct("unpaired",
               fmt::format("{} gives {}, and its partner gives {}", title(seat), to_string(logical_shape(output)),
                           to_string(logical_shape(*step.golden->outputs[0]))));
    } else if (!output.dtype && !step.output_gap(0).is_known()) {
      obstruct("unsupported",
               fmt::format("{} gives the type {}, which tileprobe lacks", title(seat), output.type_name));
    }
  }

  /// An operator without a partner is checked by those that read its output. After the last pair, there are none.
  void check_coverage(const Course& course, std::span<const Aligned::Row> rows) {
    const auto is_pair = [](const Aligned::Row& row) { return row.result != "unpaired"; };
    const std::int64_t pairs = std::ranges::count_if(rows, is_pair);
    const std::int64_t trailing = std::find_if(rows.rbegin(), rows.rend(), is_pair) - rows.rbegin();
    const std::string where = course.name.empty() ? "" : " in " + course.name;
    if (are_too_few(pairs, course)) {
      obstruct("unpaired", fmt::format("only {} of {}{} found a partner: are these runs of one network?", pairs,
                                       counted(std::ssize(course.steps), "operator"), where));
    } else if (trailing > 0) {
      const Aligned::Row& first = rows[rows.size() - trailing];
      obstruct("unpaired",
               fmt::format("nothing checks the last {}{}, from `{}` on, which only the {} has",
                           counted(trailing, "operator"), where, first.actual.empty() ? first.golden : first.actual,
                           first.actual.empty() ? "golden" : "actual"));
    }
  }

  [[nodiscard]] std::string title(const Seat& seat) const {
    return title_of(*seat.course, *seat.step, network_.courses.size() > 1);
  }

  [[nodiscard]] const Seat* first_where(const auto& holds) const {
    const auto found = std::ranges::find_if(seats_, holds);
    return found == seats_.end() ? nullptr : &*found;
  }
  [[nodiscard]] const Seat* first_with(Result result) const {
    return first_where([&](const Seat& seat) { return seat.result() == result; });
  }

  void analyse_operand(const Operand& operand, const CompareOptions& options) {
    try {
      const auto tensors = operand.load();
      if (!tensors) return;
      report.comparisons.push_back(
          analyse(tensors->actual, tensors->golden, tensors->peer ? &*tensors->peer : nullptr, options));
      report.comparisons.back().comparison.name = formats::printable(operand.actual->label());
    } catch (const InputError& cause) {
      if (told_.insert(cause.what()).second) obstruct("unreadable", cause.what());
    }
  }

  Finding accuse(const Seat& seat) {
    const Ruling& ruling = seat.ruling;
    if (report.comparisons.empty() && !options_.standard) {
      const Tolerance beyond = tolerance_beyond(*ruling.gap, ruling.grade.allowed);
      analyse_operand(*ruling.operand, {.tolerance = {beyond.rtol, beyond.atol}});
    }
    return accusation(*seat.course, *seat.step, ruling, title(seat));
  }

  void judge() {
    const Seat* wrong = first_where(
        [](const Seat& seat) { return seat.result() == Result::wrong || seat.result() == Result::wrong_input; });
    if (wrong != nullptr) {
      aligned_.first_wrong = wrong->row;
      report.findings.push_back(accuse(*wrong));
    }
    for (const Seat& seat : seats_) {
      if (&seat == wrong || report.notes.size() == kMostShown) break;
      if (seat.result() == Result::suspect) report.notes.push_back(accuse(seat));
    }
    std::tie(report.verdict, report.summary) = verdict_of(wrong);
  }

  [[nodiscard]] std::pair<Verdict, std::string> verdict_of(const Seat* wrong) const {
    const auto sentence = [](std::string text) {
      return text.starts_with('t') ? "T" + text.substr(1) + "." : text + ".";
    };
    if (wrong != nullptr) return {Verdict::bug, sentence(report.findings[0].message)};
    if (!report.notes.empty())
      return {Verdict::inconclusive, "No operator is shown to be wrong. " + sentence(report.notes[0].message)};
    if (const Seat* seat = first_with(Result::diverged)) {
      const std::string& reason = seat->ruling.grade.reason;
      return {
          Verdict::inconclusive,
          fmt::format("No operator is shown to be wrong, but the runs part at {}{}, and what follows cannot be judged.",
                      title(*seat), reason.empty() ? "" : " (" + reason + ")")};
    }
    const std::int64_t compared = std::ranges::count_if(seats_, &Seat::is_compared);
    if (compared == 0) return {Verdict::inconclusive, "No operator's output could be compared."};
    if (first_with(Result::follows) == nullptr)
      return {Verdict::pass, fmt::format("The outputs of {} match.", counted(compared, "operator"))};
    const auto error = [](const Seat& seat) {
      return seat.is_compared() && seat.ruling.grade.reason.empty() ? seat.ruling.output_error.value_or(0) : 0;
    };
    return {
        Verdict::acceptable,
        fmt::format(
            "None of {} adds more error than rounding and its inputs explain. The runs drift apart by up to {:.2g}.",
            counted(compared, "operator"), error(*std::ranges::max_element(seats_, {}, error)))};
  }

  void find_nonfinite() {
    const auto first_having = [&](bool Nonfinite::* kind) {
      return first_where([&](const Seat& seat) {
        return habit_of(seat.step->actual->type()) != Habit::uninitialised &&
               std::ranges::any_of(seat.step->output_gaps(), [&](const Gap& gap) { return gap.actual.*kind; });
      });
    };
    if (const Seat* infinite = first_having(&Nonfinite::infinity)) aligned_.first_infinity = infinite->row;
    const Seat* seat = first_having(&Nonfinite::nan);
    if (seat == nullptr) return;
    aligned_.first_nan = seat->row;
    const auto any = [](std::span<const Gap> gaps, Nonfinite Gap::* side, bool Nonfinite::* kind) {
      return std::ranges::any_of(gaps, [&](const Gap& gap) { return gap.*side.*kind; });
    };
    const Step& step = *seat->step;
    const bool is_shared = any(step.output_gaps(), &Gap::golden, &Nonfinite::nan);
    const char* source = !step.inputs.empty() ? ", whose inputs are finite" : "";
    if (any(step.input_gaps(), &Gap::actual, &Nonfinite::infinity)) source = ", which was given an infinity";
    if (any(step.input_gaps(), &Gap::actual, &Nonfinite::nan)) source = ", which was given one";
    const std::string message = fmt::format("first NaN is in the output of {}{}", title(*seat), source);
    const std::string sentence = fmt::format("The {}{}.", message, is_shared ? "; the golden has it too" : "");
    if (report.verdict == Verdict::bug || is_shared || step.golden == nullptr) {
      report.summary += " " + sentence;
      return;
    }
    report.verdict = Verdict::bug;
    report.summary = sentence + " " + report.summary;
    report.findings.push_back(
        {.cause = Cause::device_data,
         .message = "the " + message,
         .seen = "the golden has none there",
         .fix = "the runs had parted before it: look at how the error grows, and at the first infinity",
         .evidence = {{"operator", step.actual->run()}, {"part", seat->course->name}}});
  }

  /// The standard gives the verdict. What the walk has found says whether a failure is more than drift.
  void apply_standard(const Standard& standard) {
    const auto is_unmet = [](const Seat& seat) {
      return seat.has_output(Standing::fails) &&
             std::ranges::count(seat.step->input_gaps(), Standing::fails, &Gap::standing) == 0;
    };
    const Seat* unmet = first_where(is_unmet);
    if (unmet != nullptr) aligned_.first_unmet = unmet->row;
    const bool is_about_operators = standard.name() == Standard::kFirstBadOperator;
    std::int64_t judged = 0, failed = 0, unjudged = 0;
    std::size_t shown[2] = {};
    for (const Seat& seat : seats_) {
      const bool fails = is_about_operators ? is_unmet(seat) : seat.has_output(Standing::fails);
      const bool is_judged =
          seat.has_output(Standing::fails) || seat.has_output(Standing::meets) || seat.has_output(Standing::hides);
      failed += fails ? 1 : 0;
      (is_judged ? judged : unjudged) += seat.is_compared() ? 1 : 0;
      for (std::size_t i = 0; seat.is_compared() && i < seat.step->outputs.size(); ++i) {
        const Standing standing = seat.step->output_gap(i).standing;
        if (standing != Standing::hides && !(fails && standing == Standing::fails)) continue;
        if (shown[standing == Standing::hides ? 0 : 1]++ < kMostShown) analyse_operand(seat.step->outputs[i], options_);
      }
    }
    if (unjudged > 0)
      obstruct(
          "unsupported",
          fmt::format("the standard {} could not be applied to {}: it needs the tensors, and limits for their type",
                      standard.name(), counted(unjudged, "operator")));
    std::string summary = fmt::format("{} of {} {} the standard {}.", failed > 0 ? failed : judged,
                                      counted(judged, "operator"), failed > 0 ? "fail" : "meet", standard.name());
    if (judged == 0) summary = fmt::format("No operator could be held to the standard {}.", standard.name());
    if (unmet != nullptr)
      summary += fmt::format(" The first whose inputs meet it and whose output does not is {}.", title(*unmet));
    if (failed > 0 || report.verdict > Verdict::acceptable || aligned_.first_nan)
      summary += " Apart from the standard: " + report.summary;
    report.summary = summary;
    report.verdict = failed > 0 ? Verdict::bug : judged > 0 ? Verdict::pass : Verdict::inconclusive;
    if (failed == 0) report.notes.insert(report.notes.begin(), report.findings.begin(), report.findings.end());
    if (failed == 0) report.findings.clear();
    point_out_hidden_patterns(report);
  }

  void add_caveats() {
    const auto& rows = aligned_.operators;
    if (const auto count = std::ranges::count(rows, "unpaired", &Aligned::Row::result); count > 0)
      report.assumptions.push_back(
          fmt::format("{} without a partner can matter only through those that follow", counted(count, "operator")));
    if (const auto count = std::ranges::count_if(rows, &Aligned::Row::from_statistics); count > 0) {
      report.assumptions.push_back(fmt::format(
          "statistics stand for the tensors of {}; they show neither a few wrong elements nor a wrong order, which "
          "the next operator is then blamed for",
          counted(count, "operator")));
    }
    if (report.obstacles.empty()) return;
    if (report.verdict != Verdict::bug) report.verdict = Verdict::inconclusive;
    report.summary += fmt::format(" {} could not be compared.", counted(std::ssize(report.obstacles), "item"));
  }

  Network& network_;
  const CompareOptions& options_;
  Aligned aligned_;
  std::vector<Seat> seats_;
  std::unordered_set<std::string> told_;
};

}  // namespace

Report conclude(Network& network, const CompareOptions& options) { return Concluder(network, options).report; }

}  // namespace tileprobe::network
