#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tileprobe {

enum class Cause : std::uint8_t {
  tolerance,
  accumulation_order,
  tie_break,
  wrong_golden,
  formula,
  low_precision,
  approximate_instruction,
  cancellation,
  overflow,
  domain,
  round_mode,
  padding,
  wrong_offset,
  wrong_length,
  misaligned,
  out_of_bounds,
  uninitialized,
  unwritten_output,
  core_overlap,
  missing_sync,
  queue_misuse,
  clobbered_source,
  buffer_capacity,
  integer_overflow,
  api_misuse,
  argument_mismatch,
  stale_state,
  crash,
  stale_binary,
  compiler_pass,
  device_data,
};

/// As reports spell it: "out-of-bounds".
std::string_view name(Cause cause);
std::optional<Cause> parse_cause(std::string_view text);

/// A line of the user's source. The path is absolute; reports shorten it.
struct Location {
  std::string file;
  int line = 0;

  bool operator==(const Location&) const = default;
};

struct Related {
  Location location;
  std::string role;  ///< What that line does, as a predicate: "creates the padding".
};

using Evidence = std::vector<std::pair<std::string, std::variant<std::int64_t, double, std::string>>>;

/// One fault, or one note. The terminal and the JSON report are both drawn from this.
struct Finding {
  Cause cause = Cause::crash;
  std::string message;  ///< A headline that stands alone.
  std::optional<Location> location;
  std::string label;              ///< What the line at `location` does, as a predicate.
  std::vector<Location> callers;  ///< The user's frames above `location`, innermost first.
  std::vector<Related> related;
  std::string seen;  ///< What was observed: which core, how often, which elements.
  std::string fix;
  bool confirmed = false;
  std::string experiment;  ///< What confirmed it.
  Evidence evidence;
  std::string patch;  ///< A unified diff with which the whole test was seen to pass.
};

}  // namespace tileprobe
