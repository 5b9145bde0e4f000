#include "dumps/commands/pairing.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>

#include "base/error.h"
#include "dumps/commands/selection.h"
#include "dumps/kinds.h"
#include "dumps/layouts.h"
#include "dumps/listing.h"
#include "dumps/pypto/task_files.h"
#include "formats/pypto/description.h"
#include "formats/wording.h"
#include "tensor/layout.h"

namespace tileprobe::dumps {
namespace {

using formats::printable;

constexpr std::string_view kPatternMark = "::";

std::pair<std::string, std::optional<std::string>> split_side(const std::string& side) {
  const std::size_t mark = side.rfind(kPatternMark);
  if (std::error_code error; mark == std::string::npos || std::filesystem::exists(side, error)) return {side, {}};
  return {side.substr(0, mark), side.substr(mark + kPatternMark.size())};
}

std::string file_stem(const std::string& path) { return std::filesystem::path(path).stem(); }

std::string name_of(const Entry& entry) { return printable(entry.kind.empty() ? entry.run : entry.label()); }

std::string some_names(const std::vector<Entry>& entries) {
  constexpr std::size_t kMost = 4;
  std::string names;
  for (const Entry& entry : std::span(entries).first(std::min(entries.size(), kMost)))
    names.append(names.empty() ? "" : ", ") += name_of(entry);
  return entries.size() > kMost ? fmt::format("{} and {} more", names, entries.size() - kMost) : names;
}

bool is_one_run(const std::vector<Entry>& entries) { return entries.front().order == entries.back().order; }

/// What stays the same from one run of a program to the next: not task ids, times or addresses.
std::string place_of(const Entry& entry, bool is_alone) {
  if (entry.desc) return fmt::format("{} {} {}", is_alone ? "" : entry.core, *entry.desc, entry.index);
  if (is_alone) return entry.slot();
  if (entry.kind == kTaskDumpKind)
    return fmt::format("{} {} {} {}", entry.op, entry.slot(), entry.raw_magic.value_or(0), to_string(entry.offsets));
  return fmt::format("{} {}", entry.op, entry.slot());
}

/// Without the shape that a conversion to another layout puts at its end.
std::string without_shape(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  const bool has_one = dot != std::string::npos && name.find_first_not_of("0123456789x", dot + 1) == std::string::npos;
  return has_one ? name.substr(0, dot) : name;
}

Tensor load_plain(const Entry& plain, const Entry& partner, RawLayout layout) {
  if (plain.load) return plain.load();
  if (is_raw(plain.file)) layout = {layout.dtype ? layout.dtype : partner.dtype, layout.shape.value_or(Shape{-1})};
  const std::vector<NamedTensor> tensors = read_tensors(plain.file, layout);
  if (tensors.size() > 1) refuse("{} holds several tensors", printable(plain.file));
  return tensors[0].tensor;
}

std::vector<Entry> tensor_files(const std::string& folder, std::vector<Skipped>& skipped) {
  constexpr Kind kBesideArrays{.companions = "*mapping.csv *.space.*.bin *.l1buffer.*.bin"};  // From a conversion.
  std::vector<Entry> entries;
  for (const std::string& file : list_files(folder, skipped)) {
    if (kBesideArrays.is_companion(file) || formats::is_description(file)) continue;
    if (looks_like_tensor_file(file)) {
      entries.push_back({.file = file, .run = file_stem(file)});
    } else {
      skipped.push_back({file, "it is no kind of tensor file that tileprobe knows"});
    }
  }
  return entries;
}

/// In the layout whose shape the other side has. Padding holds anything, so it is dropped wherever it can be.
Tensor load_like(const Entry& entry, const std::optional<Shape>& wanted, std::string& assumption) {
  if (is_private_layout(entry.layout) && entry.load && wanted != entry.shape) {
    const bool guesses = entry.original_shape.empty() && wanted;
    for (const char* layout : {"ND", "NCHW", "NHWC", "HWCN"}) {
      try {
        Tensor undone = load_as(entry, {layout, guesses ? wanted : std::nullopt});
        if (wanted && wanted != undone.shape && wanted != Shape{undone.count()}) continue;
        assumption = fmt::format("the layout {} is undone", entry.layout);
        return undone;
      } catch (const InputError&) {
        continue;  // If none fits, the shapes are refused.
      }
    }
  }
  return load_as(entry, {});
}

/// The part of `whole` that a dumped tensor stands for, if it stands for a part.
bool take_part(const Entry& entry, Tensor& dumped, Tensor& whole, LoadedPair& pair) {
  const auto is_inside = [&](std::size_t axis) {
    return entry.offsets[axis] >= 0 && entry.offsets[axis] <= whole.shape[axis] - dumped.shape[axis];
  };
  if (!entry.offsets.empty() && whole.shape == entry.raw_shape) {
    for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
      if (!is_inside(axis)) return false;
    }
    whole = slice(whole, {entry.offsets, dumped.shape});
    pair.assumption = "a task's box is held against its place in the whole tensor";
    return true;
  }
  if ((!entry.dumped && !entry.desc) || dumped.count() >= whole.count() || dumped.count() == 0) return false;
  pair.partial = fmt::format("`{}` holds {} of its partner's {} elements, which are taken to be the first",
                             name_of(entry), dumped.count(), whole.count());
  whole = reshaped(crop(reshaped(whole, {whole.count()}), {dumped.count()}), dumped.shape);
  return true;
}

}  // namespace

std::string_view kind_of_side(const std::string& side) {
  const auto [path, pattern] = split_side(side);
  const std::string_view kind = kind_of(path);
  if (pattern) return kind.empty() ? "tensors" : kind;
  if (kind == kVerifyKind || kind == kSavedKind) return {};
  if (kind != kLogKind || !is_folder(path)) return kind;
  // A folder of results may well hold the log of their run.
  std::vector<Skipped> unlisted;
  const auto is_result = [](const std::string& file) { return kind_of(file).empty() && looks_like_tensor_file(file); };
  return std::ranges::any_of(list_files(path, unlisted), is_result) ? std::string_view() : kind;
}

Pairing::Pairing(const std::string& actual, const std::string& golden, RawLayout layout)
    : layout_(std::move(layout)), actual_(open(actual)), golden_(open(golden)) {
  if (!actual_.is_dump && !golden_.is_dump) refuse("neither {} nor {} is a dump", printable(actual), printable(golden));
  const Side& dump = actual_.is_dump ? actual_ : golden_;
  const Side& other = actual_.is_dump ? golden_ : actual_;
  if (dump.entries.size() == 1 && other.entries.size() == 1) {
    add(dump, 0, 0);
    return;
  }
  if (other.is_dump) pair_by_place();
  if (!other.is_dump) pair_by_name(dump, other);
  if (pairs_.empty() && (pair_sole_output(dump, other) || (other.is_dump && pair_sole_output(other, dump)))) return;
  if (pairs_.empty()) {
    refuse("no tensor of {} ({}) pairs with one of {} ({}): choose one as PATH::LABEL", printable(actual_.path),
           some_names(actual_.entries), printable(golden_.path), some_names(golden_.entries));
  }
  std::ranges::sort(pairs_, {}, [&](auto pair) { return actual_.is_dump ? pair.first : pair.second; });
  note_unpaired();
}

Pairing::Side Pairing::open(const std::string& side) {
  const auto [path, pattern] = split_side(side);
  Side opened{.path = path, .is_dump = !kind_of_side(side).empty()};
  if (opened.is_dump) {
    Catalog catalog = open_catalog(path);
    const std::string all = some_names(catalog.entries);
    select(catalog, {.match = pattern});
    if (catalog.entries.empty() && !all.empty())
      refuse("no tensor of {} matches {}: it has {}", printable(path), formats::excerpt(*pattern), all);
    if (!pattern) {  // Scratch memory holds anything.
      std::erase_if(catalog.entries,
                    [](const Entry& entry) { return entry.role == Role::buffer || entry.role == Role::workspace; });
    }
    opened.entries = std::move(catalog.entries);
    skipped.insert(skipped.end(), catalog.skipped.begin(), catalog.skipped.end());
  } else if (is_folder(path)) {
    opened.entries = tensor_files(path, skipped);
  } else if (is_raw(path)) {
    opened.entries.push_back({.file = path, .run = file_stem(path)});
  } else {
    for (const NamedTensor& found : read_tensors(path, layout_)) {
      opened.entries.push_back({.file = path,
                                .run = found.name.empty() ? file_stem(path) : found.name,
                                .load = [tensor = found.tensor] { return tensor; }});
    }
  }
  if (opened.entries.empty())
    refuse("there is no tensor in {}{}", printable(path),
           skipped.empty() ? "" : fmt::format(" ({})", skipped.back().sentence()));
  return opened;
}

void Pairing::add(const Side& first, std::size_t in_first, std::size_t in_other) {
  pairs_.push_back(&first == &actual_ ? std::pair(in_first, in_other) : std::pair(in_other, in_first));
}

void Pairing::pair_by_place() {
  const bool is_alone = is_one_run(actual_.entries) && is_one_run(golden_.entries);
  std::unordered_map<std::string, std::vector<std::size_t>> waiting;  // The earliest is at the back.
  for (std::size_t i = golden_.entries.size(); i-- > 0;) waiting[place_of(golden_.entries[i], is_alone)].push_back(i);
  for (std::size_t i = 0; i < actual_.entries.size(); ++i) {
    std::vector<std::size_t>& partners = waiting[place_of(actual_.entries[i], is_alone)];
    if (partners.empty()) continue;
    add(actual_, i, partners.back());
    partners.pop_back();
  }
}

void Pairing::pair_by_name(const Side& dump, const Side& plain) {
  std::unordered_multimap<std::string, std::size_t> named;
  for (std::size_t i = 0; i < dump.entries.size(); ++i) {
    const Entry& entry = dump.entries[i];
    named.emplace(entry.label(), i);
    named.emplace(entry.slot(), i);
    if (entry.kind == kTaskDumpKind) named.emplace(file_stem(entry.file), i);
  }
  for (std::size_t i = 0; i < plain.entries.size(); ++i) {
    const std::string& name = plain.entries[i].run;
    const auto [first, last] = named.equal_range(named.contains(name) ? name : without_shape(name));
    if (first != last && std::next(first) == last) add(dump, first->second, i);
  }
}

bool Pairing::pair_sole_output(const Side& dump, const Side& other) {
  if (other.entries.size() != 1 || std::ranges::count(dump.entries, Role::output, &Entry::role) != 1) return false;
  const auto output = std::ranges::find(dump.entries, Role::output, &Entry::role);
  add(dump, output - dump.entries.begin(), 0);
  assumptions.push_back(fmt::format("{} stands for its only output, `{}`", printable(dump.path), name_of(*output)));
  return true;
}

void Pairing::note_unpaired() {
  for (const Side* side : {&actual_, &golden_}) {
    const Side& other = side == &actual_ ? golden_ : actual_;
    if (!other.is_dump && other.entries.size() == 1) continue;  // One file asks about one tensor.
    std::vector<bool> is_paired(side->entries.size());
    for (const auto& pair : pairs_) is_paired[side == &actual_ ? pair.first : pair.second] = true;
    for (std::size_t i = 0; i < is_paired.size(); ++i) {
      if (is_paired[i]) continue;
      unpaired.push_back(fmt::format("`{}` of {} has no partner in {}", name_of(side->entries[i]),
                                     printable(side->path), printable(other.path)));
    }
  }
}

std::string Pairing::name(std::size_t pair) const {
  return name_of(actual_.is_dump ? actual_.entries[pairs_[pair].first] : golden_.entries[pairs_[pair].second]);
}

LoadedPair Pairing::load(std::size_t number) const {
  const Entry& actual = actual_.entries[pairs_[number].first];
  const Entry& golden = golden_.entries[pairs_[number].second];
  LoadedPair pair{.text_error = actual.text_error + golden.text_error};
  // The side without a private layout tells the other what to become.
  const bool actual_leads = !actual_.is_dump || (golden_.is_dump && !is_private_layout(actual.layout));
  const Entry& leader = actual_leads ? actual : golden;
  const Entry& follower = actual_leads ? golden : actual;
  Tensor& first = actual_leads ? pair.actual : pair.golden;
  Tensor& second = actual_leads ? pair.golden : pair.actual;
  first = leader.kind.empty() ? load_plain(leader, follower, layout_) : load_like(leader, {}, pair.assumption);
  second = load_like(follower, first.shape, pair.assumption);
  if (first.shape == second.shape) {
    if (leader.dumped && follower.dumped) pair.assumption = "only the elements that were dumped are compared";
    return pair;
  }
  if (first.count() == second.count() && (first.shape.size() == 1 || second.shape.size() == 1)) {
    Tensor& flat = first.shape.size() == 1 ? first : second;
    flat = reshaped(flat, &flat == &first ? second.shape : first.shape);
  } else if (!take_part(follower, second, first, pair) && !take_part(leader, first, second, pair)) {
    refuse("the shapes of `{}` differ: {} has {} and {} has {}", name(number), printable(actual_.path),
           to_string(pair.actual.shape), printable(golden_.path), to_string(pair.golden.shape));
  }
  return pair;
}

}  // namespace tileprobe::dumps
