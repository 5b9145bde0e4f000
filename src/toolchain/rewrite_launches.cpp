#include <fmt/core.h>

#include "toolchain/compile_error.h"
#include "toolchain/rewrite.h"

namespace tileprobe {
namespace {

// Blanks may part the three, as some formatters leave them.
bool is_triple(const Tokens& tokens, std::size_t at, std::string_view chevron) {
  return tokens[at] == chevron && tokens[at + 1] == chevron && tokens[at + 2] == chevron;
}

bool opens_launch(const Tokens& tokens, std::size_t at) {
  return is_triple(tokens, at, "<") && tokens[at - 1] != "operator";
}

// The last `>>>(` of the expression, since the configuration may hold one: `<<<cores<A<B<int>>>(), 0, s>>>(x)`.
std::size_t end_of_configuration(const Tokens& tokens, std::size_t first) {
  std::size_t end = Tokens::kNone;
  for (std::size_t at = first; at < tokens.size(); at = tokens.step_over(at)) {
    if (tokens[at] == ";" || tokens.closes(at) || opens_launch(tokens, at)) break;
    if (is_triple(tokens, at, ">") && tokens[at + 3] == "(") end = at;
  }
  return end;
}

}  // namespace

void rewrite_launches(const Tokens& tokens, Edits& edits) {
  std::size_t rewritten = 0;
  for (std::size_t open = 0; open < tokens.size(); ++open) {
    if (!opens_launch(tokens, open)) continue;
    const std::size_t kernel = start_of_name(tokens, open - 1);
    const std::size_t close = end_of_configuration(tokens, open + 3);
    if (kernel == Tokens::kNone || kernel < rewritten || close == Tokens::kNone || close == open + 3 ||
        tokens.partner(close + 3) == Tokens::kNone) {
      throw CompileError({.message = "a launch must read kernel<<<blocks, nullptr, stream>>>(arguments)",
                          .location = tokens.location(open)});
    }
    edits.insert_before(kernel, fmt::format("(::tileprobe_configure_launch({}), ", tokens.spell(open + 3, close)));
    edits.erase(open, close + 3);
    edits.insert_after(tokens.partner(close + 3), ", ::tileprobe_finish_launch())");
    rewritten = close + 3;
    open = close + 2;
  }
}

}  // namespace tileprobe
