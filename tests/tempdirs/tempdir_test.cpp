#include "tempdirs/tempdir.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "tests/support/checks.hpp"

namespace berth {
namespace fs = std::filesystem;

namespace {

fs::path new_tempdir(const fs::path& root, std::string_view label) {
  fs::path path = name_tempdir({root / "absent", root}, "/keeper", label);
  make_tempdir(path, {});
  return path;
}

}  // namespace

TEST_CASE("a tempdir is private, new, and under the first usable root whatever the label") {
  const test::ScratchDirectory root;
  const fs::path first = new_tempdir(root.path, "../../1.host");
  CHECK(first.parent_path() == root.path);
  CHECK(fs::status(first).permissions() == fs::perms::owner_all);
  CHECK(tempdirs_of({root.path}, "/keeper") == Paths{first});
  CHECK(tempdirs_of({root.path}, "/another").empty());
  CHECK(new_tempdir(root.path, "../../1.host") != first);
  CHECK_FAILS(name_tempdir({root.path / "absent"}, "/keeper", "job"), "no room for a scratch directory");
}

TEST_CASE("a link is not taken for the directory") {
  const test::ScratchDirectory root;
  fs::create_directory_symlink(root.path, root.path / "link");
  CHECK_FAILS(make_tempdir(root.path / "link", {}), "cannot open");
}

TEST_CASE("removal follows no link") {
  const test::ScratchDirectory root;
  fs::create_directory(root.path / "precious");
  write_file(root.path / "precious/file", "kept");
  const fs::path tempdir = new_tempdir(root.path, "job");
  SUBCASE("inside") { fs::create_directory_symlink(root.path / "precious", tempdir / "link"); }
  SUBCASE("in its place") {
    fs::remove(tempdir);
    fs::create_directory_symlink(root.path / "precious", tempdir);
  }
  remove_tempdir(tempdir);
  CHECK_FALSE(fs::exists(fs::symlink_status(tempdir)));
  CHECK(read_file(root.path / "precious/file") == "kept");
  CHECK_NOTHROW(remove_tempdir(tempdir));
}

TEST_CASE("removal copes with a tree that is deeper than a path can be, and locked") {
  const test::ScratchDirectory root;
  const fs::path tempdir = new_tempdir(root.path, "job");
  Fd level = open_file(tempdir, O_DIRECTORY);
  // NOLINTBEGIN(clang-analyzer-unix.StdCLibraryFunctions): an invalid descriptor fails the first REQUIRE.
  for (int depth = 0; depth < 3000; ++depth) {
    REQUIRE(::mkdirat(level.get(), "down", 0700) == 0);
    REQUIRE(::mkdirat(level.get(), "aside", 0) == 0);
    Fd below(::openat(level.get(), "down", O_DIRECTORY));
    ::fchmod(level.get(), 0);
    level = std::move(below);
  }
  // NOLINTEND(clang-analyzer-unix.StdCLibraryFunctions)
  remove_tempdir(tempdir);
  CHECK(fs::is_empty(root.path));
}

}  // namespace berth
