#pragma once

#include <map>

#include "ascendc/calls/call.h"
#include "device/adjustable.h"

namespace tileprobe {

/// What the cube calls of the running launch are given, and what a retrial changes in that.
struct ParameterLog {
  std::map<std::pair<Site, std::string_view>, ParameterUse> uses;
  Adjustment adjustment;
  std::vector<Site> adjusted_sites;
};
extern ParameterLog parameter_log;

/// A value that follows from a call's other parameters in most kernels, and the rule in words.
struct Usual {
  std::int64_t value = 0;
  std::string_view rule;
};

/// Logs the parameters of one call, and adjusts each in place if a retrial asks for it.
class Parameters {
 public:
  explicit Parameters(const Call& call) : call_(call) {}

  void length(std::string_view name, std::uint32_t& value) const { pass(name, Role::length, value, {}); }
  void stride(std::string_view name, std::uint32_t& value, Usual usual = {}) const {
    pass(name, Role::stride, value, usual);
  }
  void option(std::string_view name, bool& value, Usual usual = {}) const { pass(name, Role::option, value, usual); }

  /// Its offset in its buffer counts as a parameter.
  [[nodiscard]] abi::Local tensor(std::string_view name, abi::Local given) const;

 private:
  using Role = ParameterUse::Role;

  template <typename T>
  void pass(std::string_view name, Role role, T& value, Usual usual) const {
    value = static_cast<T>(adjusted(name, role, value, usual));
  }
  [[nodiscard]] std::int64_t adjusted(std::string_view name, Role role, std::int64_t value, Usual usual) const;

  const Call& call_;
};

}  // namespace tileprobe
