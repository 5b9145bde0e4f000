#include "compare/patterns/locate.h"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <span>
#include <tuple>

#include "base/parallel.h"
#include "compare/stream.h"

namespace tileprobe {
namespace {

constexpr std::int64_t kNear = 1 << 16;
constexpr std::int64_t kWindow = 2048;     // Of the golden, searched at a time.
constexpr std::int64_t kSpan = 256;        // The longest stretch.
constexpr std::size_t kNearStretches = 8;  // One may straddle the edge of what was shifted.
constexpr std::size_t kFarStretches = 3;
constexpr std::size_t kMostFits = 8;  // Kept for each stretch.

// A few wrong elements that lie close together. The rarest value comes first, and rules out most places by itself.
struct Stretch {
  std::int64_t first;
  std::vector<Landmark> landmarks;
};

struct Fit {
  float misfit;
  std::int64_t shift;

  bool operator<(const Fit& other) const {
    return std::tuple(misfit, std::abs(shift), shift) < std::tuple(other.misfit, std::abs(other.shift), other.shift);
  }
};

Stretch stretch_from(const Survey& survey, std::int64_t first, std::size_t most) {
  Stretch stretch{first, {}};
  const std::int64_t end = std::min(first + kSpan, survey.end);
  for (std::int64_t flat = first; flat < end && stretch.landmarks.size() < most; flat = survey.wrong.next(flat + 1)) {
    const Probe probe{flat, peek(survey.pair.actual, flat), peek(survey.pair.golden, flat)};
    if (!std::isfinite(probe.error()) || probe.error() == 0) continue;
    const double noise = is_float(survey.dtype) ? std::max(0.03, epsilon(survey.dtype)) : 1e-6;
    const double radius = std::min(survey.reach(probe), noise * (std::abs(probe.actual) + survey.typical / 2));
    stretch.landmarks.push_back(
        {flat - first, static_cast<float>(probe.actual), static_cast<float>(std::min(1 / radius, 1e37))});
  }
  std::ranges::stable_sort(stretch.landmarks, std::greater(),
                           [](const Landmark& mark) { return std::abs(mark.value); });
  return stretch;
}

std::vector<Stretch> stretches_of(const Survey& survey, std::size_t most) {
  std::vector<Stretch> stretches;
  for (const Probe& probe : std::span(survey.probes).first(std::min<std::size_t>(survey.probes.size(), 64))) {
    // Long ones tell apart data with few values; short ones fit into short rows.
    Stretch stretch = stretch_from(survey, probe.flat, stretches.size() % 2 == 0 ? 32 : 6);
    const auto& marks = stretch.landmarks;
    const bool is_fill =
        marks.size() > 1 && std::ranges::count(marks, marks[0].value, &Landmark::value) == std::ssize(marks);
    if (!is_fill && stretches.size() < most) stretches.push_back(std::move(stretch));
  }
  return stretches;
}

// kWindow places of the golden, and the elements that a stretch at the last of them reaches.
class Window {
 public:
  explicit Window(const Tensor& golden)
      : golden_(golden), count_(golden.count()), in_place_(golden.dtype == DType::f32 && golden.contiguous()) {}

  void move_to(std::int64_t first) {
    first_ = first;
    const std::int64_t length = std::min(std::ssize(buffer_), count_ - first);
    if (in_place_ && length == std::ssize(buffer_)) {
      values_ = reinterpret_cast<const float*>(golden_.data) + first;
      return;
    }
    golden_.read(first, length, DType::f32, buffer_.data());
    std::fill(buffer_.begin() + length, buffer_.end(), std::numeric_limits<float>::quiet_NaN());
    values_ = buffer_.data();
  }

  void search(const Stretch& stretch, std::vector<Fit>& fits) {
    const float least = at_simd_level([&](auto level) {
      return measure_misfits<level>(values_, kWindow, stretch.landmarks.data(), std::ssize(stretch.landmarks),
                                    misfits_.data());
    });
    if (least > 1 || (fits.size() == kMostFits && least > fits.back().misfit)) return;
    Fit best{2, 0};
    for (std::int64_t i = 0; i < kWindow; ++i) {
      if (misfits_[i] == least) best = std::min(best, Fit{least, stretch.first - (first_ + i)});
    }
    keep(best, fits);
  }

  static void keep(const Fit& fit, std::vector<Fit>& fits) {
    fits.insert(std::lower_bound(fits.begin(), fits.end(), fit), fit);
    if (fits.size() > kMostFits) fits.pop_back();
  }

 private:
  const Tensor& golden_;
  std::int64_t count_;
  bool in_place_;
  std::int64_t first_ = 0;
  const float* values_ = nullptr;
  alignas(64) std::array<float, kWindow + kSpan> buffer_;
  alignas(64) std::array<float, kWindow> misfits_;
};

void add_shifts(const std::vector<Fit>& fits, std::vector<std::int64_t>& shifts) {
  for (const Fit& fit : fits) {
    if (std::ranges::find(shifts, fit.shift) == shifts.end()) shifts.push_back(fit.shift);
  }
}

}  // namespace

std::vector<std::int64_t> locate_near(const Survey& survey) {
  std::vector<std::int64_t> shifts;
  Window window(survey.pair.golden);
  for (const Stretch& stretch : stretches_of(survey, kNearStretches)) {
    std::vector<Fit> fits;
    const std::int64_t end = std::min(stretch.first + kNear, survey.wrong.size());
    for (std::int64_t first = std::max<std::int64_t>(stretch.first - kNear, 0); first < end; first += kWindow) {
      window.move_to(first);
      window.search(stretch, fits);
    }
    add_shifts(fits, shifts);
  }
  return shifts;
}

std::vector<std::int64_t> locate_far(const Survey& survey) {
  const std::int64_t size = survey.wrong.size();
  std::vector<Stretch> stretches = stretches_of(survey, kFarStretches);
  // One value or two fit somewhere in any large tensor.
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.landmarks.size() < 3; });
  if (size <= kNear || stretches.empty()) return {};

  std::vector<std::vector<Fit>> fits(stretches.size());
  std::mutex fits_mutex;
  parallel_for((size + kNear - 1) / kNear, [&](std::int64_t part) {
    Window window(survey.pair.golden);
    std::array<std::vector<Fit>, kFarStretches> found;
    for (std::int64_t first = part * kNear; first < std::min(size, (part + 1) * kNear); first += kWindow) {
      window.move_to(first);
      for (std::size_t i = 0; i < stretches.size(); ++i) window.search(stretches[i], found[i]);
    }
    done_with(survey.pair.golden, part * kNear, std::min(size, (part + 1) * kNear));
    const std::scoped_lock lock(fits_mutex);  // Fits have a total order, so the best are the same whoever comes first.
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      for (const Fit& fit : found[i]) Window::keep(fit, fits[i]);
    }
  });
  std::vector<std::int64_t> shifts;
  for (const auto& best : fits) add_shifts(best, shifts);
  return shifts;
}

}  // namespace tileprobe
