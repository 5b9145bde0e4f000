#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "trace/site.h"

namespace tileprobe {

/// Bytes that hold no sound value carry the index of the Origin that says why.
using Taint = std::uint32_t;
inline constexpr Taint kClean = 0;

/// The write that ended just before some garbage: the first suspect when that garbage is used.
struct PrecedingWrite {
  Site site = kNoSite;
  std::int64_t bytes = 0;
  std::int64_t dropped = 0;      ///< Bytes that the call asked for, and lost by rounding down.
  bool source_had_more = false;  ///< It stopped before the end of the fresh data in its source.
  bool is_fill = false;          ///< It had no source.
  std::int32_t region = -1;      ///< For a load: the tensor, and the offset at which the load stopped.
  std::int64_t next_offset = 0;
};

struct Origin {
  /// In rising order of precedence: a result takes the highest among its operands.
  enum class Kind : std::uint8_t {
    clean,
    nonfinite,  ///< A NaN or an infinity that an op made.
    // Defined values that were probably not meant to be used.
    pad_value,  ///< Padding that holds what the kernel asked for.
    filler,     ///< Padding that repeats the row's first element.
    leftover,   ///< What a queue's buffer held before AllocTensor handed it out again.
    scratch,    ///< Data that an op overwrote with its partial results.
    // Values that nothing defines.
    pad_garbage,
    beyond_tensor,  ///< The rest of a block that was read past the end of a tensor.
    unwritten_gm,
    unwritten,
    unset_variable,
    consequence,  ///< The result of an instruction that already has a fault.
  };

  Kind kind = Kind::clean;
  Site maker = kNoSite;   ///< The InitBuffer, AllocTensor, copy or op that made it.
  Site reader = kNoSite;  ///< The first instruction that used it.
  Site mixer = kNoSite;   ///< The reduction that folded it together with sound values.
  std::uint32_t core = 0;
  std::int64_t bytes_read = 0;  ///< By `reader`, sound bytes included.
  PrecedingWrite preceding;
  std::int32_t fault = -1;   ///< For `consequence`.
  std::int32_t region = -1;  ///< For the kinds that come from GM.

  /// Set if it came in with a tensor that an earlier launch wrote: the rest of the story is in that launch's origin.
  std::int32_t earlier_launch = -1;
  Taint earlier_taint = kClean;

  // For `nonfinite`: the first case of it.
  Cause cause = Cause::overflow;
  std::array<double, 3> operands{};
  std::uint8_t operand_count = 0;
  double result = 0;
  double largest = 0;  ///< Of the result's type.

  [[nodiscard]] bool is_undefined() const { return kind >= Kind::pad_garbage && kind < Kind::consequence; }
  [[nodiscard]] bool is_unintended() const { return kind >= Kind::pad_value && kind <= Kind::scratch; }
};

class Origins {
 public:
  /// Origins with the same kind and sites are one, and keep the details of the first.
  Taint add(const Origin& origin);

  const Origin& operator[](Taint taint) const { return all_[taint]; }
  [[nodiscard]] Taint size() const { return static_cast<Taint>(all_.size()); }

  [[nodiscard]] Taint worse(Taint left, Taint right) const { return all_[right].kind > all_[left].kind ? right : left; }

  void carry(Wire& wire) { wire(all_); }

 private:
  std::vector<Origin> all_{Origin{}};
  std::map<std::tuple<Origin::Kind, Site, Site, Site, Site, Cause, std::int32_t, std::int32_t, Taint>, Taint> index_;
};

}  // namespace tileprobe
