#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "formats/cursor.h"

namespace tileprobe::formats {

/// What a pickle says about one object. A call is only ever written down, never made.
struct Pickled {
  enum class Kind : std::uint8_t {
    other,    ///< None, a float or a huge integer.
    integer,  ///< Or a bool.
    string,
    bytes,
    global,      ///< A class or a function.
    container,   ///< A list, tuple, set or dict.
    call,        ///< Of the global `module`.`text`. What it returns may be filled like a container.
    persistent,  ///< A reference to data outside the pickle, which `arguments` describes.
  };

  Kind kind = Kind::other;
  bool keyed = false;  ///< Whether `items` holds keys and values in turn.
  std::int64_t integer = 0;
  std::string_view text;  ///< A string's UTF-8, the bytes, or a global's name.
  std::string_view module;
  std::vector<const Pickled*> items;
  const Pickled* arguments = nullptr;
  const Pickled* state = nullptr;  ///< What __setstate__ would be given.

  // These refuse an object that is not of the form asked for.
  [[nodiscard]] const Pickled& item(std::size_t index) const;
  [[nodiscard]] const Pickled& argument(std::size_t index) const;
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] std::vector<std::int64_t> as_shape() const;
};

/// The objects of one pickle, of protocol 1 to 5. They may share parts and form cycles, and they view its bytes.
struct Pickle {
  /// Reads up to the STOP opcode, and leaves the cursor after it.
  explicit Pickle(Cursor& cursor);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  std::deque<Pickled> objects;
  const Pickled* root = nullptr;
};

[[noreturn]] void refuse_damaged_pickle();

}  // namespace tileprobe::formats
