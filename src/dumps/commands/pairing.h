#pragma once

// What `compare` holds against what, when a side is a dump. A side is PATH, or PATH::PATTERN for some of its entries.

#include "dumps/catalog.h"
#include "formats/read.h"

namespace tileprobe::dumps {

/// The kind of dump that a side is; empty for tensor files, and for a verify folder, which is a folder of them.
std::string_view kind_of_side(const std::string& side);

/// Two tensors of one shape.
struct LoadedPair {
  Tensor actual;
  Tensor golden;
  double text_error = 0;
  std::string assumption;  ///< What was done to give them one shape.
  std::string partial;     ///< A sentence, if one side has elements that the other lacks.
};

class Pairing {
 public:
  /// `layout` describes a side that is a raw file. Refuses sides of which nothing pairs.
  Pairing(const std::string& actual, const std::string& golden, RawLayout layout);

  [[nodiscard]] std::size_t size() const { return pairs_.size(); }
  [[nodiscard]] std::string name(std::size_t pair) const;
  /// The same in each pairing that has this side.
  [[nodiscard]] std::size_t actual_number(std::size_t pair) const { return pairs_[pair].first; }
  [[nodiscard]] std::size_t golden_number(std::size_t pair) const { return pairs_[pair].second; }
  /// On any thread. Refuses with a whole sentence.
  [[nodiscard]] LoadedPair load(std::size_t pair) const;

  std::vector<Skipped> skipped;
  std::vector<std::string> unpaired;  ///< Sentences.
  std::vector<std::string> assumptions;

 private:
  struct Side {
    std::string path;
    bool is_dump = false;
    std::vector<Entry> entries;  ///< A plain tensor has no `kind`, and its `run` is its name.
  };

  Side open(const std::string& side);
  void pair_by_place();
  void pair_by_name(const Side& dump, const Side& plain);
  bool pair_sole_output(const Side& dump, const Side& other);
  void add(const Side& first, std::size_t in_first, std::size_t in_other);
  void note_unpaired();

  RawLayout layout_;
  Side actual_;
  Side golden_;
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
};

}  // namespace tileprobe::dumps
