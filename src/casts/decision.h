#pragma once

#include <optional>

#include "casts/chain.h"

namespace tileprobe::casts {

/// A source value for which a chain and the direct cast give other bits.
struct Counterexample {
  std::uint64_t code = 0;
  std::vector<Exact> values;  ///< The source, and the result of each hop.
  Exact direct;
  std::size_t hop = 0;        ///< The first that changes the value.
  bool leaves_range = false;  ///< That hop's type cannot hold the value, as opposed to its digits.
};

struct Decision {
  enum class Proof : std::uint8_t {
    none,         ///< There is a counterexample, or the question is open.
    exact_hops,   ///< Every hop but the last keeps every value.
    every_value,  ///< All values of the source were tried.
    every_step,   ///< The values at which either side changes were tried, until their pattern repeats.
  };

  Proof proof = Proof::none;
  std::optional<Counterexample> counterexample;

  [[nodiscard]] bool is_equal() const { return proof != Proof::none; }
};

/// Whether the chain gives the bits of the direct cast for every source value. It leaves that open only for a source of
/// more than 16 bits that an early hop wraps, where no counterexample turns up. docs/casts.md has the argument.
Decision decide(const Chain& chain);

/// Of a chain that is equal: "the fp32 hop is exact for every fp16 value".
std::string reason(const Chain& chain, const Decision& decision);

/// "1.4999 becomes 1.5 in fp16 and then 2 in int8, but the direct cast gives 1"
std::string story(const Chain& chain, const Counterexample& example);

/// With enough digits to be read back exactly as a double, or as an integer.
std::string spelling(Exact value);

}  // namespace tileprobe::casts
