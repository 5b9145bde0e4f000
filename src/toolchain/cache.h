#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tileprobe {

/// A 128-bit FNV-1a hash of a list of texts. It tells versions of a text apart; it does not resist forgery.
class Digest {
 public:
  Digest& add(std::string_view text);
  [[nodiscard]] std::string hex() const;

 private:
  __uint128_t state_ = (__uint128_t{0x6c62272e07bb0142} << 64) | 0x62b821756295c58d;
};

/// A private folder that goes away with this object.
class ScratchFolder {
 public:
  /// Made in `parent`, or among the system's temporary files if that fails.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// The path of a file in it.
  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Compiled code by the digest of what made it. An entry appears whole or not at all, and carries a checksum, so any
/// number of processes may share the folder and die at any moment. A cache that cannot be written only costs time.
class Cache {
 public:
  static constexpr std::uintmax_t kCapacity = std::uintmax_t{512} << 20;

  /// TILEPROBE_CACHE, else the user's cache folder; a temporary folder if that one cannot be written.
  static Cache from_environment();

  explicit Cache(std::filesystem::path folder, std::uintmax_t capacity = kCapacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;

  /// First drops the least recently used entries beyond the capacity, and what killed builds left behind.
  void publish(const std::string& key, const std::string& contents) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] ScratchFolder scratch() const { return ScratchFolder(folder_); }

 private:
  [[nodiscard]] std::filesystem::path entry(const std::string& key) const;
  void trim() const;

  std::filesystem::path folder_;  ///< Empty if there is none.
  std::uintmax_t capacity_;
};

}  // namespace tileprobe
