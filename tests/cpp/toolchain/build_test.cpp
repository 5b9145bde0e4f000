// Diagnostics, the cache, and the running of tools.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <chrono>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "toolchain/cache.h"
#include "toolchain/diagnostics.h"

namespace tileprobe {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

Lines problems_in(std::string_view output, bool opens_vendor_namespace = false) {
  Lines lines;
  for (const auto& [kind, message, location] : parse_diagnostics(output, {"/ours", opens_vendor_namespace})) {
    const Location place = location.value_or(Location{});
    lines.push_back(fmt::format("{} {}:{} {}", name(kind), place.file, place.line, message));
  }
  return lines;
}

TEST(Diagnostics, MovesAnErrorOfGccToTheUsersLine) {
  EXPECT_EQ(problems_in("In file included from /a b/k.cpp:1:\n"
                        "/ours/v.h: In instantiation of 'void f(T) [with T = int]':\n"
                        "/ours/v.h:9:3:   required from 'void g(T) [with T = int]'\n"
                        "/a b/k.h:7:5:   required from 'void h(T) [with T = int]'\n"
                        "/a b/k.cpp:20:5:   required from here\n"
                        "/ours/v.h:3:1: error: first\n"
                        "/ours/v.h:4:1: error: second\n"
                        "/ours/v.h:4:1: note: why\n"
                        "/a b/k.cpp: In function 'int main()':\n"
                        "/a b/k.cpp:30:1: error: third\n"),
            (Lines{"compile-error /a b/k.h:7 first", "compile-error /a b/k.cpp:30 third"}));
  EXPECT_EQ(problems_in("In file included from /ours/a.h:4,\n"
                        "                 from /u/k.h:2,\n"
                        "                 from /u/k.cpp:1:\n"
                        "/ours/v.h:3:1: error: clash\n"),
            Lines{"compile-error /u/k.h:2 clash"});
}

TEST(Diagnostics, MovesAnErrorOfClangToTheUsersLine) {
  EXPECT_EQ(
      problems_in("In file included from /u/k.cpp:1:\n"
                  "/usr/include/c++/12/vector:3:1: error: first\n"
                  "/ours/v.h:9:3: note: in instantiation of function template specialization 'f<int>' requested here\n"
                  "/u/k.cpp:7:5: note: in instantiation of function template specialization 'g<int>' requested here\n"
                  "/u/k.cpp:20:5: note: in instantiation of function template specialization 'h<int>' requested here\n"
                  "1 error generated.\n"),
      Lines{"compile-error /u/k.cpp:7 first"});
}

TEST(Diagnostics, TellsTheVendorsNamesFromOthers) {
  const std::vector<std::pair<std::string, std::string>> vendors = {
      {"'Gelu' is not a member of 'AscendC'; did you mean 'Relu'?", "AscendC::Gelu"},
      {"'Matmul' in namespace 'AscendC' does not name a template type", "AscendC::Matmul"},
      {"'using Q = class AscendC::TQue<AscendC::TPosition::VECIN, 2>' {aka 'class AscendC::TQue<1, 2>'} has no member "
       "named 'Peek'",
       "AscendC::TQue::Peek"},
      {"no member named 'Peek' in 'AscendC::TQue<AscendC::TPosition::VECIN, 2>'", "AscendC::TQue::Peek"},
      {"'AscendC::Conv' has not been declared", "AscendC::Conv"},
      {"use of undeclared identifier 'aclrtMapMem'", "aclrtMapMem"},
      {"lib/matmul_intf.h: No such file or directory", "the header lib/matmul_intf.h"},
      {"'tiling/tiling_api.h' file not found", "the header tiling/tiling_api.h"},
  };
  for (const auto& [error, missing] : vendors) {
    EXPECT_EQ(problems_in("/k.cpp:2:1: error: " + error),
              Lines{"unsupported /k.cpp:2 tileprobe does not support " + missing + " (or it is misspelt)"});
  }
  for (const std::string error : {"'tile' was not declared in this scope", "'Gelu' was not declared in this scope",
                                  "no member named 'Run' in 'Op<AscendC::TPipe>'", "'mine.h' file not found"}) {
    EXPECT_EQ(problems_in("/k.cpp:2:1: fatal error: " + error), Lines{"compile-error /k.cpp:2 " + error});
  }
  EXPECT_TRUE(problems_in("/k.cpp:2:1: error: unknown type name 'Gelu'", true).at(0).starts_with("unsupported"));
}

TEST(Diagnostics, StaysShortAndPrintable) {
  std::string many;
  for (int line = 1; line < 100; ++line)
    many += fmt::format("/k.cpp:{}:1: error: \x1b[2J{}\n", line, std::string(999, 'x'));
  const Lines lines = problems_in(many);
  EXPECT_EQ(lines.size(), 10U);
  EXPECT_LT(lines[0].size(), 500U);
  EXPECT_EQ(lines[0].find('\x1b'), std::string::npos);
  EXPECT_EQ(problems_in("/k.cpp:1:1: error: unknown type name 'aclTensor'\n/k.cpp:2:1: error: follows\n").size(), 1U);
  EXPECT_EQ(problems_in("g++: out of luck\nmore"), Lines{"compile-error :0 the compiler failed: g++: out of luck"});
}

TEST(Cache, DigestsTellListsApart) { EXPECT_NE(Digest().add("ab").add("c").hex(), Digest().add("a").add("bc").hex()); }

TEST(Cache, RejectsEveryDamagedEntry) {
  const ScratchFolder folder("");
  const Cache cache(folder / "");
  cache.publish("key", "contents");
  EXPECT_EQ(cache.find("key"), "contents");
  EXPECT_FALSE(cache.find("other"));
  const std::string entry = fs::directory_iterator(folder / "")->path();
  const std::string whole = read_file(entry);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& damaged : {whole.substr(0, at), flipped}) {
      write_file(entry, damaged);
      EXPECT_FALSE(cache.find("key")) << at;
    }
  }
}

TEST(Cache, DropsTheLeastRecentlyUsedAndNothingOfTheUsers) {
  const ScratchFolder folder("");
  const Cache cache(folder / "", 2500);
  write_file(folder / "mine.so", std::string(9000, 'x'));
  fs::create_directory(folder / "tileprobe-scratch-killed");
  for (const char* key : {"a", "b", "c"}) cache.publish(key, std::string(1000, 'x'));
  for (const fs::directory_entry& file : fs::directory_iterator(folder / "")) {
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(24));
  }
  ASSERT_TRUE(cache.find("a") && cache.find("c"));
  cache.publish("d", "");
  EXPECT_TRUE(cache.find("a") && cache.find("c") && cache.find("d"));
  EXPECT_FALSE(cache.find("b"));
  EXPECT_TRUE(fs::exists(folder / "mine.so"));
  EXPECT_FALSE(fs::exists(folder / "tileprobe-scratch-killed"));
}

TEST(Process, PassesArgumentsAsTheyAre) {
  const CommandResult result = run({.arguments = {"echo", "$HOME; *", "中"}});
  EXPECT_TRUE(result.succeeded);
  EXPECT_EQ(result.output, "$HOME; * 中\n");
  EXPECT_FALSE(run({.arguments = {"false"}}).succeeded);
  EXPECT_THROW(run({.arguments = {"/no/such/program"}}), InputError);
}

TEST(Process, EndsTheToolWhenThePollThrows) {
  EXPECT_THROW(run({.arguments = {"sleep", "1000"}, .poll = [] { throw std::range_error("stop"); }}), std::range_error);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);  // No child is left, dead or alive.
}

}  // namespace
}  // namespace tileprobe
