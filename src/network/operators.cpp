#include "network/operators.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>

#include "dumps/layouts.h"
#include "dumps/listing.h"

namespace tileprobe::network {
namespace {

bool is_number(std::string_view text) { return text.find_first_not_of("0123456789") == text.npos; }

bool is_folded(const Entry& entry) { return dumps::is_private_layout(entry.layout) && !entry.original_shape.empty(); }

/// Two runs never share the time stamp that names a folder of operator dumps.
std::string part_name(std::string_view folder, const std::string& root) {
  constexpr std::size_t kStampDigits = 14;
  std::string name;
  for (const auto& piece : std::filesystem::path(folder.substr(std::min(root.size(), folder.size())))) {
    const std::string& text = piece.native();
    if (text.empty() || text == "/" || (text.size() == kStampDigits && is_number(text))) continue;
    name += (name.empty() ? "" : "/") + text;
  }
  return name;
}

std::string bare_type(const std::string& type) {
  std::string bare;
  for (const std::string& word : words_of(type)) {
    constexpr std::string_view kNoise[] = {"npu", "aclnn", "fused", "v", "d"};
    if (!is_number(word) && std::ranges::count(kNoise, word) == 0) bare += word;
  }
  constexpr std::string_view kProducts[] = {"linear", "dense", "gemm", "addmm", "mm", "bmm", "batchmatmul"};
  return std::ranges::count(kProducts, bare) > 0 ? "matmul" : bare;
}

}  // namespace

const dumps::Call& Operator::call() const {
  static const dumps::Call unknown;
  return first->call ? *first->call : unknown;
}

std::vector<Part> parts_of(const dumps::Catalog& catalog, const std::string& root) {
  using dumps::Role;
  const auto by_version = [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  };
  std::map<std::string, Operators, decltype(by_version)> by_name;
  std::string_view folder;
  Operators* operators = nullptr;
  for (const Entry& entry : catalog.entries) {
    if (entry.role != Role::input && entry.role != Role::parameter && entry.role != Role::output) continue;
    if (operators == nullptr || folder_of(entry.file) != folder) {
      folder = folder_of(entry.file);
      operators = &by_name[part_name(folder, root)];
    }
    if (operators->empty() || operators->back().first->order != entry.order) operators->push_back({&entry});
    (entry.role == Role::output ? operators->back().outputs : operators->back().inputs).push_back(&entry);
  }
  std::vector<Part> parts;
  parts.reserve(by_name.size());
  for (auto& [name, found] : by_name) parts.push_back({name, std::move(found)});
  return parts;
}

const Shape& logical_shape(const Entry& entry) { return is_folded(entry) ? entry.original_shape : entry.shape; }

std::int64_t logical_count(const Entry& entry) {
  const Shape& shape = logical_shape(entry);
  // Unsigned, since the extents of a tensor that is never loaded may be anything.
  return static_cast<std::int64_t>(std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies<>()));
}

Tensor load_logical(const Entry& entry) { return is_folded(entry) ? dumps::load_as(entry, {"ND"}) : entry.load(); }

std::vector<std::string> words_of(const std::string& type) {
  const auto is = [&](int (*kind)(int), std::size_t at) {
    return at < type.size() && kind(static_cast<unsigned char>(type[at])) != 0;
  };
  std::vector<std::string> words;
  for (std::size_t at = 0; at < type.size(); ++at) {
    if (!is(std::isalnum, at)) continue;
    const bool starts = at == 0 || !is(std::isalnum, at - 1) || is(std::isdigit, at) != is(std::isdigit, at - 1) ||
                        (is(std::isupper, at) && (is(std::islower, at - 1) || is(std::islower, at + 1)));
    if (starts) words.emplace_back();
    words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(type[at])));
  }
  return words;
}

bool are_alike(const std::string& type, const std::string& other) {
  if (type == other) return true;
  const std::string one = bare_type(type), two = bare_type(other);
  const auto holds = [](const std::string& whole, const std::string& part) {
    return part.size() >= 4 && whole.find(part) != whole.npos;
  };
  return one == two || holds(one, two) || holds(two, one);
}

}  // namespace tileprobe::network
