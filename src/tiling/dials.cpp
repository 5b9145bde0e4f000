// Carries out a Plan, in the test's process.
#include <sys/mman.h>

#include <chrono>
#include <limits>
#include <map>
#include <span>

#include "ascendc/calls/call.h"
#include "base/error.h"
#include "device/bystander.h"
#include "tileprobe/dial.h"
#include "tiling/forks.h"
#include "tiling/prints.h"
#include "tiling/search.h"

namespace tileprobe::tiling {
namespace {

// A changed integer may make a loop endless. The unchanged one may do next to nothing, so the tensors count too.
constexpr double kPatienceInRuns = 4;
constexpr double kLeastPatience = 0.5;
constexpr double kSlowestBytesPerSecond = 2e6;
constexpr std::int64_t kMostTurnsInRuns = 8;
constexpr std::int64_t kFewestBytesPerTurn = 256;
constexpr std::int64_t kMostBytesOneByOne = 1 << 16;
// Right results may yet be unfair, and starting again costs as much as several forks.
constexpr std::size_t kForksAfterSuccess = 6;

// What a fork says in place of a Run. A dial that has only ever done this is soon left alone.
constexpr const char* kNothingNew = "-";
constexpr const char* kOtherData = "--";
constexpr int kMostStrikes = 4;

/// Memory that the processes of launches write too.
template <typename T>
std::span<T> shared_zeros(std::size_t count) {
  void* memory = mmap(nullptr, (count + 1) * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) refuse("there is not enough memory to watch the test's integers");
  return {static_cast<T*>(memory), count};
}

class Dials {
 public:
  explicit Dials(Plan plan) : plan_(std::move(plan)), latest_(plan_.dials) { start(plan_.rules); }

  std::int64_t turn(int number, std::int64_t value, int bits) {
    if (number < 0 || number >= plan_.dials) return value;
    if (!in_kernel()) screen();
    latest_[number] = value;
    if (const Rule* rule = rules_[number])
      value = latest_[number] = held_in(bits, compute(rule->step, value_of(rule->a), value_of(rule->b)));
    Reading& reading = readings_[number];
    if (reading.count == 0) {
      reading = {.least = value, .most = value, .order = ++seen_.front(), .launches_before = launched(), .bits = bits};
    }
    if (reading.count < Reading::kSamples) reading.samples[reading.count] = value;
    ++reading.count;
    reading.least = std::min(reading.least, value);
    reading.most = std::max(reading.most, value);
    reading.in_kernel |= in_kernel();
    if (reading.count > most_turns_ && reading.in_kernel) fork_->abandon();
    return value;
  }

  void before_launch(const LaunchRecord& record) {
    screen();
    given_ = print_of(record);
    const std::vector<LaunchPrint>& control = answer_.control.launches;
    if (!is_as_control_ || launched() >= std::ssize(control)) return;
    if (have_other_data(given_, control[launched()])) fork_->send(kOtherData);
    is_as_control_ = are_given_the_same(given_, control[launched()]);
    if (is_as_control_ && launched() + 1 == plan_.launches) fork_->send(kNothingNew);
  }

  void after_launch(const LaunchRecord& record) {
    complete(given_, record, plan_.samples);
    answer_.run.launches.push_back(given_);
    if (!fork_) return;
    if (given_.is_faulty && !answer_.control.launches.empty()) fork_->send({});
    if (launched() == plan_.launches) fork_->send(to_bytes(answer().run));
  }

  void compared(const Spectacle& spectacle) {
    const std::uint64_t golden = hash_of(spectacle.golden);
    answer_.run.goldens.push_back({golden, spectacle.map != nullptr ? golden : hash_of(spectacle.actual)});
    if (answer_.samples.empty()) answer_.samples = samples_of(spectacle);
  }

  const Answer& answer() {
    answer_.run.readings.assign(readings_.begin(), readings_.end());
    return answer_;
  }

 private:
  [[nodiscard]] int launched() const { return static_cast<int>(answer_.run.launches.size()); }
  [[nodiscard]] std::int64_t value_of(const Term& term) const {
    return term.dial < 0 ? term.constant : latest_[term.dial];
  }

  void start(const Rules& rules) {
    readings_ = shared_zeros<Reading>(plan_.dials);
    seen_ = shared_zeros<int>(1);
    rules_.assign(plan_.dials, nullptr);
    for (const Rule& rule : rules) rules_[rule.dial] = &rule;
  }

  /// At the host's first integer, the test has done its slow start, and no rule could have mattered yet.
  void screen() {
    if (plan_.screened.empty() || std::exchange(has_screened_, true)) return;
    const auto began = std::chrono::steady_clock::now();
    const auto spent = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(); };
    Forks forks;
    if (forks.start()) return become(forks, plan_.rules, false);
    answer_.control = from_bytes<Run>(forks.finish(plan_.seconds));
    const double patience =
        kLeastPatience + kPatienceInRuns * spent() + static_cast<double>(bytes_of_control()) / kSlowestBytesPerSecond;
    const bool shows_failure = answer_.control.is_faulty() || answer_.control.wrong_samples() > 0;
    std::size_t most = answer_.control.launches.empty() ? 0 : plan_.screened.size();
    std::map<int, int> strikes;
    while (answer_.screened.size() < most && spent() < plan_.seconds) {
      const Rules& rules = plan_.screened[answer_.screened.size()];
      Run& run = answer_.screened.emplace_back();
      int& own_strikes = strikes[rules.front().dial];
      if (own_strikes >= kMostStrikes) continue;
      if (forks.start()) return become(forks, rules, plan_.is_of_host);
      const std::string message = forks.finish(patience);
      if (message == kNothingNew || message == kOtherData) {
        own_strikes += static_cast<int>(message.size());
        continue;
      }
      own_strikes = std::numeric_limits<int>::min();
      run = from_bytes<Run>(message);
      if (shows_failure && !run.readings.empty() && run.wrong_samples() == 0)
        most = std::min(most, answer_.screened.size() + kForksAfterSuccess);
    }
  }

  void become(const Forks& forks, const Rules& rules, bool is_of_host) {
    fork_ = forks;
    is_as_control_ = is_of_host;
    start(rules);
    if (answer_.control.readings.empty()) return;
    std::int64_t turns = Reading::kSamples;
    for (const Reading& reading : answer_.control.readings)
      turns = std::max(turns, reading.in_kernel ? reading.count : 0);
    const std::int64_t bytes = bytes_of_control();
    most_turns_ = kMostTurnsInRuns * turns + bytes / kFewestBytesPerTurn;
    // A kernel that has written nothing tells nothing of its pace.
    if (answer_.control.yield() == 0 && !answer_.control.is_faulty() && turns < kFewestBytesPerTurn)
      most_turns_ += std::min(bytes, kMostBytesOneByOne);
  }

  [[nodiscard]] std::int64_t bytes_of_control() const {
    std::int64_t bytes = 0;
    for (const LaunchPrint& launch : answer_.control.launches) {
      for (const TensorPrint& tensor : launch.tensors) bytes += tensor.bytes;
    }
    return bytes;
  }

  const Plan plan_;
  std::vector<std::int64_t> latest_;
  std::vector<const Rule*> rules_;
  std::span<Reading> readings_;
  std::span<int> seen_;
  LaunchPrint given_;
  Answer answer_;
  std::int64_t most_turns_ = std::numeric_limits<std::int64_t>::max();
  bool has_screened_ = false;
  std::optional<Forks> fork_;   // Set if this process is one.
  bool is_as_control_ = false;  // So far.
};

Dials* dials = nullptr;  // Never freed: a static destructor of the test's may still evaluate one.

}  // namespace

void begin(const std::string& plan) {
  dials = new Dials(from_bytes<Plan>(plan));
  usher() = [](const LaunchRecord& record) { dials->before_launch(record); };
  bystanders()["tiling"] = [](const LaunchRecord& record, auto) { dials->after_launch(record); };
  spectator() = [](const Spectacle& spectacle) { dials->compared(spectacle); };
}

std::int64_t dial(int number, std::int64_t value) { return tileprobe_dial(number, value, -64); }

std::string end() { return to_bytes(dials->answer()); }

}  // namespace tileprobe::tiling

TILEPROBE_API std::int64_t tileprobe_dial(int number, std::int64_t value, int bits) {
  using tileprobe::tiling::dials;
  return dials != nullptr ? dials->turn(number, value, bits) : value;
}
