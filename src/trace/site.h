#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/wire.h"
#include "trace/call_stack.h"

namespace tileprobe {

/// A call in the user's kernel, with the stack that led to it.
using Site = std::uint32_t;
inline constexpr Site kNoSite = 0;

class Sites {
 public:
  Site intern(const CallStack& stack, std::string_view call);
  /// For a language whose lines are known outright. One table holds sites of one kind.
  Site intern(std::vector<Location> lines, std::string_view call);

  [[nodiscard]] Site size() const { return static_cast<Site>(stacks_.size()); }

  [[nodiscard]] bool has(Site site) const { return site < stacks_.size(); }

  /// What the user called there: "DataCopy".
  [[nodiscard]] const std::string& call(Site site) const { return calls_[site]; }

  /// The user's lines, innermost first; empty if there are none. The first use resolves every site.
  [[nodiscard]] const std::vector<Location>& lines(Site site) const;

  void carry(Wire& wire) { wire(stacks_, calls_); }

 private:
  struct Hash {
    std::size_t operator()(const CallStack& stack) const;
  };

  Site find_or_add(const CallStack& stack, std::string_view call);

  std::vector<CallStack> stacks_{CallStack{}};
  std::vector<std::string> calls_{""};
  std::unordered_multimap<CallStack, Site, Hash> index_;
  std::array<Site, 128> recent_{};  // By their hashes. A kernel asks at every call.
  mutable std::vector<std::vector<Location>> lines_;
};

}  // namespace tileprobe
