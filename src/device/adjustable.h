#pragma once

// A cube call takes a dozen sizes and strides in as many units, and a wrong one shows far from its line. A retrial
// finds it by running the launch again with one of them changed.

#include <string_view>

#include "device/launch.h"

namespace tileprobe {

/// One parameter at one site, over all its executions. Its texts are literals, which a fork shares with its parent.
struct ParameterUse {
  enum class Role : std::uint8_t { length, stride, offset, option };

  Site site = kNoSite;
  std::string_view name;
  Role role = Role::length;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::string_view usual;  ///< What it is in most kernels, if it was ever something else.
};

struct Adjustment {
  enum class How : std::uint8_t { to_usual, to, plus, times, over };

  std::vector<Location> lines;  ///< It holds where a call stack begins with these.
  std::string_view name;
  How how = How::to_usual;
  std::int64_t operand = 0;
};

/// An Executable whose cube calls can be given other parameters.
class Adjustable {
 public:
  virtual ~Adjustable() = default;

  [[nodiscard]] virtual const std::vector<ParameterUse>& parameters() const = 0;

  /// As `replay`. Also empty if an access then goes astray.
  [[nodiscard]] virtual std::vector<Snapshot> replay_with(const LaunchRecord& record,
                                                          const Adjustment& adjustment) const = 0;

  /// The line that sets this member of the struct which the call on `line` is given.
  [[nodiscard]] virtual std::optional<Location> assignment_for(const Location& line, std::string_view member) const = 0;
};

}  // namespace tileprobe
