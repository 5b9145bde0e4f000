#include <filesystem>

#include <gtest/gtest.h>

#include "base/file.h"
#include "fuzz/targets.h"

namespace tileprobe::fuzz {
namespace {

namespace fs = std::filesystem;

void expect_read_or_refused(const fs::path& folder) {
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(fs::path(TILEPROBE_TESTS) / folder)) {
    if (!file.is_regular_file()) continue;
    const std::string whole = read_file(file.path());
    for (const Target& target : all_targets()) {
      for (const std::string& input : {whole, whole.substr(0, whole.size() / 2)})
        EXPECT_NO_THROW(target.parse(input)) << target.name << " on " << file;
    }
  }
}

TEST(Parsers, ReadOrRefuseEveryStoredFormatWholeOrCutShort) {
  expect_read_or_refused("python/data");
  expect_read_or_refused("python/reproducing/version1");
}

TEST(Parsers, ReadOrRefuseWhatOnceBrokeThem) { expect_read_or_refused("cpp/fuzz/crashes"); }

}  // namespace
}  // namespace tileprobe::fuzz
