// The lexer, the rewriter and the outline.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/file.h"
#include "toolchain/cache.h"
#include "toolchain/compile_error.h"
#include "toolchain/outline.h"
#include "toolchain/rewrite.h"

namespace tileprobe {
namespace {

std::string split(std::string_view text) {
  const Tokens tokens(text);
  std::string joined;
  for (std::size_t at = 0; at < tokens.size(); ++at) (joined += at == 0 ? "" : "|") += tokens[at];
  return joined;
}

std::string without_blanks(std::string text) {
  std::erase(text, ' ');
  return text;
}

CompileProblem problem_of(std::string_view text) {
  try {
    rewrite(text);
  } catch (const CompileError& error) {
    return error.problems().at(0);
  }
  ADD_FAILURE() << "accepted: " << text;
  return {.location = Location{}};
}

TEST(Lexer, KeepsLiteralsWholeAndDropsComments) {
  EXPECT_EQ(split(R"(a::b->c("x\"<<<", '\'', '"'); /* "  */ 1'000u .5e-3f 0x1p+2 // it's)"),
            R"(a|::|b|->|c|(|"x\"<<<"|,|'\''|,|'"'|)|;|1'000u|.5e-3f|0x1p+2)");
  EXPECT_EQ(split("u8R\"x(a)\" <<<\n# 1 \"f\")x\" R b"), "u8R\"x(a)\" <<<\n# 1 \"f\")x\"|R|b");
  EXPECT_EQ(split("\xEF\xBB\xBF#define A \\\r\n {\r\n变量 \\U00004e2d // \\\n hidden\nT..."), "变量|\\U00004e2d|T|...");
}

TEST(Lexer, FollowsLineMarkers) {
  const Tokens tokens("a\n# 40 \"/x y/\\344\\270\\255\\\".h\" 1 3\nb R\"(\n)\" c\n#pragma once\nd", "/main.cpp");
  EXPECT_EQ(tokens.location(0), (Location{"/main.cpp", 1}));
  EXPECT_EQ(tokens.location(1), (Location{"/x y/中\".h", 40}));
  EXPECT_EQ(tokens.line(3), 41);
  EXPECT_EQ(tokens.line(4), 43);
}

TEST(Lexer, PairsBrackets) {
  const Tokens tokens("{ ( ] ) } [");
  EXPECT_EQ(tokens.partner(0), 4U);
  EXPECT_EQ(tokens.partner(3), 1U);
  EXPECT_EQ(tokens.partner(2), Tokens::kNone);
  EXPECT_EQ(tokens.step_over(5), tokens.size());
}

TEST(Rewriter, FindsWhatIsLaunched) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "k"},           {"return ", "::a::b::k"},     {"if (x) ", "k<float, (3 > 2)>"},
      {"if (x) ", "::k"},  {"else ", "k<A<B<int>>>"},    {"case 1: ", "a::template k<1 << 4>"},
      {"{ ", "(*chosen)"}, {"if (x) ", "(chosen)"},      {"x ? y : ", "table[i + 1].run"},
      {"(void)", "k<>"},   {"do ", "pick<int>(1)->run"}, {"a < b; ", "S<int>::k"},
  };
  for (const auto& [before, kernel] : cases) {
    EXPECT_EQ(without_blanks(rewrite(before + kernel + "<<<8, 0, s>>>(x, T{1, 2});")),
              without_blanks(before + "(::tileprobe_configure_launch(8, 0, s), " + kernel +
                             "(x, T{1, 2}), ::tileprobe_finish_launch());"));
  }
}

TEST(Rewriter, FindsTheEndOfTheConfiguration) {
  for (const std::string configuration : {"n >> 1", "cores<A<B<int>>>(), 0", "f(\">>>(\"), 0, s<int>", "p->n"}) {
    EXPECT_EQ(
        without_blanks(rewrite("k<<<" + configuration + ">>>();")),
        without_blanks("(::tileprobe_configure_launch(" + configuration + "), k(), ::tileprobe_finish_launch());"));
  }
}

TEST(Rewriter, LeavesOtherChevronsAlone) {
  for (const char* text : {"friend O& operator<<<T>(O&, const A<T>&);", "A<B<C<int>>>(x);", "puts(\"k<<<1>>>()\");",
                           "s = R\"(\nk<<<1>>>() __global__\n)\";", "x = a << b < c;"}) {
    EXPECT_EQ(rewrite(text), text);
  }
}

TEST(Rewriter, KeepsEachArgumentOnItsLine) {
  const std::string text = rewrite("k\n<<<8,\n# 3 \"a.cpp\" 3 4\n__null\n# 3 \"a.cpp\"\n>>>(first,\nsecond); last");
  const Tokens tokens(text);
  std::vector<int> lines;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "first" || tokens[at] == "second" || tokens[at] == "last") lines.push_back(tokens.line(at));
  }
  EXPECT_EQ(lines, (std::vector{3, 4, 4}));
}

TEST(Rewriter, NamesKernelsAndParameters) {
  const auto has = [](std::string_view source, std::string_view part) {
    return rewrite(source).find(part) != part.npos;
  };
  EXPECT_TRUE(has("namespace a { namespace b::c { extern \"C\" { __global__ void k() {} } } }", R"("a::b::c::k", "")"));
  EXPECT_TRUE(has("namespace a {} namespace { __global__ __attribute__((cold)) void k(void) {} }", R"("k", "")"));
  EXPECT_TRUE(
      has("__global__ void k(const T, unsigned int, a::T, struct S s, P<1, 2> p, T* __restrict__ x, int v[4], "
          "long n = f(1, 2), T*) {}",
          R"("?, ?, ?, s, p, x, v, n, ?")"));
  EXPECT_TRUE(has("template <class... A> __global__ void k(A... a) {}", "Entry<void(decltype(a)...)>"));
  EXPECT_TRUE(has("template <> __global__ void k<sizeof(int)>(int n) {}", R"(("k", "n", nullptr))"));
  EXPECT_EQ(without_blanks(rewrite("__mix__(0, 1) __global__ void k(int);")), "voidk(int);");
}

TEST(Rewriter, NamesWhatItCannotTake) {
  for (const char* text : {"\nk<<<8>>(x);", "\nk<<<>>>(x);", "\n<<<8>>>(x);", "\nk<<<8>>>(x;", "\n__global__ int x;"}) {
    EXPECT_EQ(problem_of(text).kind, CompileProblem::Kind::compile_error);
    EXPECT_EQ(problem_of(text).location->line, 2);
  }
}

TEST(Rewriter, NeverMovesALineOfAnyText) {
  const std::vector<std::string> pieces = {
      "k",   " ",     "\n",    "<<<",      ">>>(",       "<",       ">",           "(",
      ")",   "{",     "}",     "[",        "]",          ";",       ",",           "::",
      "\"",  "'",     "\\",    "/*",       "*/",         "//",      "#",           "1",
      "=",   "R\"(",  ")\"",   "...",      "namespace ", "__mix__", "__global__ ", "__global__ void k(",
      ") {", "k<<<1", ">>>()", "template", "# 5 \"f\"\n"};
  std::mt19937 random(1);
  int changed = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (std::size_t count = random() % 14; count > 0; --count) text += pieces[random() % pieces.size()];
    try {
      const std::string rewritten = rewrite(text);
      ASSERT_EQ(std::ranges::count(rewritten, '\n'), std::ranges::count(text, '\n')) << text;
      changed += rewritten != text ? 1 : 0;
    } catch (const CompileError& error) {
      ASSERT_TRUE(error.problems().at(0).location) << text;
    }
  }
  EXPECT_GT(changed, 50);
}

TEST(Outline, FindsTheInnermostLoop) {
  const ScratchFolder folder("");
  const std::string file = folder / "loops.cpp";
  write_file(file, R"(void f() {                // 1 for (;;) {
    for (int i = 0; i < n;                      // 2
         ++i) {                                 // 3
      while (a) if (b) c();                     // 4
                else d("}");                    // 5
      e();                                      // 6
      do {                                      // 7
        g();                                    // 8
      } while (h);                              // 9
    }                                           // 10
    k();                                        // 11
  })");
  std::vector<int> loops;
  for (int line = 1; line <= 11; ++line) loops.push_back(enclosing_loop({file, line}).value_or(Location{}).line);
  EXPECT_EQ(loops, (std::vector{0, 2, 2, 4, 4, 2, 7, 7, 7, 2, 0}));
  EXPECT_FALSE(enclosing_loop({folder / "absent.cpp", 1}));
}

}  // namespace
}  // namespace tileprobe
