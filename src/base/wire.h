#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace tileprobe {

/// Carries values between a process and its own fork. Nothing is stored, so there is no version and no byte order.
/// A type that is not plain bytes lists its members once, for both directions, in `void carry(Wire&)`.
class Wire {
 public:
  /// `transfer` either sends the bytes or fills them.
  explicit Wire(std::function<void(void*, std::size_t)> transfer) : transfer_(std::move(transfer)) {}

  template <typename... Values>
  void operator()(Values&... values) {
    if constexpr ((std::is_trivially_copyable_v<Values> && ...) && (sizeof(Values) + ...) <= kMostPacked) {
      std::array<std::byte, (sizeof(Values) + ...)> packed;  // NOLINT(cppcoreguidelines-pro-type-member-init)
      std::byte* to = packed.data();
      const std::byte* from = to;
      (std::memcpy(std::exchange(to, to + sizeof(Values)), &values, sizeof(Values)), ...);
      transfer_(packed.data(), packed.size());
      (std::memcpy(static_cast<void*>(&values), std::exchange(from, from + sizeof(Values)), sizeof(Values)), ...);
    } else {
      (carry(values), ...);
    }
  }

  void bytes(void* data, std::size_t count) { transfer_(data, count); }

 private:
  static constexpr std::size_t kMostPacked = 256;  // Small values go together, so both sides must group them alike.

  template <typename T>
  void carry(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      transfer_(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      carry(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        transfer_(value.data(), size * sizeof(typename T::value_type));
      } else {
        for (auto& element : value) carry(element);
      }
    } else {
      value.carry(*this);
    }
  }

  std::function<void(void*, std::size_t)> transfer_;
};

}  // namespace tileprobe
