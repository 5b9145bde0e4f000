#include "toolchain/kernel_cores.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "trace/user_code.h"

namespace tileprobe {
namespace kernel_cores {
namespace {

constexpr auto kCubeWords = std::to_array<std::string_view>(
    {"Mmad", "MmadWithSparse", "Fixpipe", "LoadData", "LoadDataWithTranspose", "Gemm", "mad"});
constexpr auto kCubePositions = std::to_array<std::string_view>({"A1", "A2", "B1", "B2", "CO1"});
constexpr auto kVectorWords = std::to_array<std::string_view>(
    {"VECIN", "VECOUT", "VECCALC", "LCM", "UB", "tileprobe_matmul_clients", "tileprobe_vector_core"});

template <std::size_t N>
bool has(const std::array<std::string_view, N>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

bool is_scope(const Tokens& tokens, std::size_t first, std::size_t brace) {
  return tokens[first] == "namespace" || tokens[first + 1] == "namespace" ||
         (tokens[first] == "extern" && brace == first + 2);
}

/// A class for its members too, wherever they are defined, since many classes have an `Init` and a `Process`.
std::string_view declared_name(const Tokens& tokens, std::size_t first, std::size_t end) {
  std::string_view last;
  std::string_view owner;
  int angles = 0;
  for (std::size_t at = first; at < end; at = tokens.step_over(at)) {
    const std::string_view token = tokens[at];
    angles += token == "<" ? 1 : token == ">" ? -1 : 0;
    if (angles > 0) continue;
    const bool is_attribute = tokens[at - 1].starts_with("__") && tokens[at - 1].ends_with("__");
    if ((token == "(" && !is_attribute) || token == "{" || token == "=" || token == ":") break;
    if (!tokens.is_word(at) || token == "final" || token.starts_with("__")) continue;
    owner = tokens[at - 1] == "::" || tokens[at - 1] == "~" ? last : "";
    last = token;
  }
  return owner.empty() ? last : owner;
}

/// A vector kernel may have a `LoadData` of its own, or a queue in L1 that it never uses, but hardly both.
struct Evidence {
  bool cube_call = false;
  bool cube_position = false;
  bool matmul = false;
  bool vector = false;

  void add(const Tokens& tokens, std::size_t at) {
    const std::string_view word = tokens[at];
    cube_call |= has(kCubeWords, word);
    cube_position |= (has(kCubePositions, word) && tokens[at - 1] == "::") || word == "L0C" || word == "mad";
    matmul |= word.starts_with("tileprobe_matmul_") || word == "MatmulImpl";
    vector |= has(kVectorWords, word) || (word == "TBuf" && tokens[at + 2] == ">");
  }

  [[nodiscard]] bool cube() const { return matmul || (cube_position && (cube_call || !vector)); }
};

}  // namespace
}  // namespace kernel_cores

DeclarationIndex::DeclarationIndex(const Tokens& tokens, std::string_view own_headers) : tokens_(tokens) {
  std::size_t first = 0;
  for (std::size_t at = 0; at < tokens.size();) {
    const std::string_view token = tokens[at];
    const bool opens_scope = token == "{" && kernel_cores::is_scope(tokens, first, at);
    at = opens_scope ? at + 1 : tokens.step_over(at);
    // After a brace, a constructor's list of initialisers or a class's declarators may go on.
    const bool ends = token == "{" ? opens_scope || (tokens[at] != "," && tokens[at] != "{" && tokens[at] != ";")
                                   : token == ";" || token == "}";
    if (!ends) continue;
    if (!opens_scope && is_users_file(tokens.location(at - 1).file, own_headers))
      declarations_.emplace(kernel_cores::declared_name(tokens, first, at), Span{first, at});
    first = at;
  }
}

std::vector<DeclarationIndex::Span> DeclarationIndex::reached_from(Span kernel) const {
  std::vector<Span> reached{kernel};
  std::set<std::string_view> seen;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (std::size_t at = reached[next].first; at < reached[next].end; ++at) {
      if (!tokens_.is_word(at) || !seen.insert(tokens_[at]).second) continue;
      const auto [begin, end] = declarations_.equal_range(tokens_[at]);
      for (auto found = begin; found != end; ++found) {
        if (found->second.first != kernel.first) reached.push_back(found->second);
      }
    }
  }
  return reached;
}

KernelCores DeclarationIndex::cores_of(std::size_t first, std::size_t end) const {
  const Tokens& tokens = tokens_;
  KernelCores cores;
  std::string by_key;
  bool is_stated = false;
  kernel_cores::Evidence evidence;
  const auto state = [&](std::string& statements, std::string_view condition, std::string_view type) {
    statements += fmt::format(" if ({}) asked->type = {};", condition, type);
    cores.may_use_cubes |=
        type.find("_AIC_") != type.npos || (type.starts_with("::") && !type.starts_with("::tileprobe_mix(0"));
  };
  for (const Span span : reached_from({first, end})) {
    for (std::size_t at = span.first; at < span.end; ++at) {
      if (!tokens.is_word(at)) continue;
      evidence.add(tokens, at);
      const std::string_view word = tokens[at];
      const std::size_t close = tokens[at + 1] == "(" ? tokens.partner(at + 1) : Tokens::kNone;
      std::string type;
      if (span.first == first && word == "__vector__") type = "KERNEL_TYPE_AIV_ONLY";
      if (span.first == first && word == "__cube__") type = "KERNEL_TYPE_AIC_ONLY";
      if (span.first == first && word == "__mix__")
        type = fmt::format("::tileprobe_mix({})", close == Tokens::kNone ? "1, 2" : tokens.spell(at + 2, close));
      if (word == "tileprobe_task_type" && close != Tokens::kNone && tokens[close - 1].starts_with("KERNEL_TYPE_")) {
        std::size_t comma = at + 2;
        while (comma < close && tokens[comma] != ",") comma = tokens.step_over(comma);
        if (comma >= close) type = tokens[close - 1];
        if (comma < close && span.first == first)
          state(by_key, fmt::format("asked->tiling_key == ({})", tokens.spell(at + 2, comma)), tokens[close - 1]);
      }
      if (!type.empty()) state(cores.answer, "true", type);
      is_stated |= !type.empty();
    }
  }
  cores.answer += by_key;
  if (is_stated) return cores;
  if (evidence.cube()) cores.answer += " asked->uses_cubes = true;";
  if (evidence.vector) cores.answer += " asked->uses_vectors = true;";
  cores.may_use_cubes |= evidence.cube();
  return cores;
}

}  // namespace tileprobe
