#pragma once

#include "machine/flags.h"
#include "machine/order.h"
#include "trace/fault.h"

namespace tileprobe {

/// What every core has, of either kind and whatever drives it: pipes, the order among them, and their flags.
class Pipes {
 public:
  Pipes(std::uint32_t id, Ordering& order, Faults& faults) : id(id), order(order), faults_(faults) {}
  Pipes(const Pipes&) = delete;
  Pipes& operator=(const Pipes&) = delete;
  virtual ~Pipes() = default;

  template <typename Describe>
  std::int32_t raise(const Check& check, Site site, Subject subject, Describe&& describe, std::int32_t cause = -1) {
    return faults_.raise(check, site, subject, id, describe, cause);
  }

  /// What a message calls the instruction at a site.
  [[nodiscard]] virtual const std::string& call(Site site) const = 0;

  const std::uint32_t id;
  Ordering& order;
  Flags flags{*this};

 private:
  Faults& faults_;
};

}  // namespace tileprobe
