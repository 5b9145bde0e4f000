#include "base/file.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"

namespace tileprobe {
namespace {

namespace fs = std::filesystem;

class File : public testing::Test {
 protected:
  File() { fs::create_directories(folder_); }
  ~File() override { fs::remove_all(folder_); }

  const fs::path folder_ = fs::temp_directory_path() / fmt::format("tileprobe 文件 {}", ::getpid());
  const fs::path path_ = folder_ / "a";
};

TEST_F(File, AMappingOutlivesTheFilesReplacement) {
  write_file(path_, "old");
  const Bytes mapped = map_file(path_);
  write_file(path_, "");
  EXPECT_EQ(mapped.view, "old");
  EXPECT_EQ(map_file(path_).view, "");
}

TEST_F(File, WritingKeepsLinksAndPermissions) {
  write_file(path_, "old");
  fs::permissions(path_, fs::perms::owner_all);
  fs::create_symlink(path_, folder_ / "link");
  write_file(folder_ / "link", "new");
  EXPECT_EQ(read_file(path_), "new");
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_all);
}

TEST_F(File, AFailedWriteLeavesTheOldFileAndNothingElse) {
  write_file(path_, "old");
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{4, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_file(path_, "more than fits"), InputError);
  ::setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(read_file(path_), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(File, WhatIsNoFileIsRefused) {
  EXPECT_THROW(map_file(path_), InputError);
  EXPECT_THROW(map_file(folder_), InputError);
  EXPECT_THROW(read_file("/dev/zero"), InputError);
  EXPECT_THROW(write_file(folder_, ""), InputError);
  EXPECT_THROW(write_file(path_ / "below", ""), InputError);
}

}  // namespace
}  // namespace tileprobe
