#pragma once

#include <cstdint>
#include <string>

namespace tileprobe::verify {

/// Microseconds since 1970. No two calls give the same, so a name that holds it is unique.
std::int64_t next_timestamp();

/// In local time, as `strftime` has the pattern.
std::string format_time(std::int64_t timestamp, const char* pattern);

/// "20260101_120000_123456"
std::string folder_stamp();

}  // namespace tileprobe::verify
