#include "device/onlooker.h"

#include "device/record.h"
#include "review/review.h"

namespace tileprobe {
namespace {

// A test that passes should not pay for a review, so only a small launch is recorded for one.
constexpr std::size_t kMostReviewedBytes = std::size_t{1} << 20;
constexpr std::size_t kMostSightings = 100;

class BriefRecording {
 public:
  BriefRecording() { flow::start_recording(); }
  BriefRecording(const BriefRecording&) = delete;
  BriefRecording& operator=(const BriefRecording&) = delete;
  ~BriefRecording() { flow::stop_recording(); }
};

bool is_small(const LaunchRecord& record) {
  std::size_t bytes = 0;
  for (const LaunchTensor& tensor : record.tensors) bytes += tensor.bytes;
  return bytes <= kMostReviewedBytes;
}

}  // namespace

void Onlooker::enable(std::vector<Watch> watches) {
  is_enabled_ = true;
  has_seen_.assign(watches.size(), false);
  watches_ = std::move(watches);
}

void Onlooker::look_at(const LaunchRecord& record, const std::function<void()>& run) {
  const bool is_recorded = flow::recording() != nullptr;
  const bool reviews =
      is_enabled_ && (is_recorded || is_small(record)) && reviewed_.insert(record.launch.kernel).second;
  const bool watches = !watches_.empty() && sightings_.size() < kMostSightings;
  if (!reviews && !watches) return run();

  std::optional<BriefRecording> brief;
  if (!is_recorded) brief.emplace();
  const flow::Tape& tape = flow::recording()->tape;
  const std::size_t first_event = tape.events().size();
  run();
  if (reviews && record.trace.ending == LaunchEnd::completed)
    std::ranges::move(review(tape, first_event), std::back_inserter(notes_));
  for (std::size_t i = 0; watches && i < watches_.size(); ++i) {
    for (Sighting& sighting : sightings_of(watches_[i], tape, first_event)) {
      has_seen_[i] = true;
      if (sightings_.size() < kMostSightings) sightings_.push_back(std::move(sighting));
    }
  }
}

std::vector<Watch> Onlooker::idle_watches() const {
  std::vector<Watch> idle;
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    if (!has_seen_[i]) idle.push_back(watches_[i]);
  }
  return idle;
}

}  // namespace tileprobe
