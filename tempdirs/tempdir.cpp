#include "tempdirs/tempdir.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "base/compat/random.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/users.hpp"

namespace berth {
namespace {

struct DirectoryId {
  dev_t device;
  ino_t inode;

  bool operator==(const DirectoryId&) const = default;
};

DirectoryId directory_id(const Fd& directory) {
  struct stat status {};
  if (::fstat(directory.get(), &status) != 0) throw_errno("examine a scratch directory");
  return {status.st_dev, status.st_ino};
}

Owner owner_of(const Fd& directory) {
  struct stat status {};
  if (::fstat(directory.get(), &status) != 0) throw_errno("examine a scratch directory");
  return {status.st_uid, status.st_gid};
}

// Empty if the name is not a directory, or is a link to one.
Fd open_below(const Fd& parent, const char* name) {
  return Fd(::openat(parent.get(), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Removes a directory if it is empty, and opens it if it is not. It never opens a mount point, for which
// rmdir answers EBUSY. Comparing device numbers would miss a bind mount from the same file system, and older
// kernels give no mount ids.
Fd remove_or_open(const Fd& parent, const char* name) {
  const bool has_entries =
      ::unlinkat(parent.get(), name, AT_REMOVEDIR) != 0 && (errno == ENOTEMPTY || errno == EEXIST);
  return has_entries ? open_below(parent, name) : Fd();
}

// Unlinks what it can, and returns the names of the subdirectories.
std::vector<std::string> remove_files(const Fd& directory) {
  // This path leads to the open directory itself, even if the job has moved it.
  const std::string handle = fmt::format("/proc/self/fd/{}", directory.get());
  ::chmod(handle.c_str(), 0700);
  std::vector<std::string> subdirectories;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(handle, unreadable)) {
    std::string name = entry.path().filename();
    if (::unlinkat(directory.get(), name.c_str(), 0) != 0 && errno == EISDIR)
      subdirectories.push_back(std::move(name));
  }
  return subdirectories;
}

// The start of the names of one ledger's tempdirs. The hash is FNV-1a. It must never change, or a new release
// would not find the directories that an old one has left.
std::string ledger_prefix(const std::filesystem::path& ledger_file) {
  std::uint32_t hash = 2166136261U;
  const std::string path = ledger_file.lexically_normal();
  for (const char c : path) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return fmt::format("berth.{:08x}.", hash);
}

bool has_room(const std::filesystem::path& root) {
  struct statvfs space {};
  return std::filesystem::is_directory(root) && ::access(root.c_str(), W_OK | X_OK) == 0 &&
         ::statvfs(root.c_str(), &space) == 0 && (space.f_bavail > 0 || space.f_blocks == 0);
}

// Removes the directory's contents, depth first. std::filesystem::remove_all would not do: it crosses mounts,
// stops at an unreadable directory, and holds a descriptor for each level. This holds only the current
// level's, and climbs by "..". It stops if that leads somewhere new, because a directory has been moved.
void empty_directory(Fd here) {
  struct Level {
    DirectoryId id;
    std::vector<std::string> subdirectories;
  };
  std::vector<Level> levels = {{directory_id(here), remove_files(here)}};
  while (levels.size() > 1 || !levels.back().subdirectories.empty()) {
    if (levels.back().subdirectories.empty()) {
      levels.pop_back();
      here = open_below(here, "..");
      if (!here || directory_id(here) != levels.back().id) return;
    } else if (Fd child = remove_or_open(here, levels.back().subdirectories.back().c_str())) {
      levels.push_back({directory_id(child), remove_files(child)});
      // The walk descends only if it can climb back. Without search permission, ".." cannot be opened.
      if (open_below(child, "..")) {
        here = std::move(child);
        continue;
      }
      levels.pop_back();
    }
    ::unlinkat(here.get(), levels.back().subdirectories.back().c_str(), AT_REMOVEDIR);
    levels.back().subdirectories.pop_back();
  }
}

}  // namespace

Owner owner_named(const std::string& user) {
  const UserAccount account = account_named(user);
  return {account.user, account.group};
}

Paths scratch_roots() {
  Paths roots;
  const std::string list = variable("BERTH_SCRATCH").value_or("");
  for (const std::string_view root : split(list, ':')) {
    if (!root.empty()) roots.push_back(std::filesystem::absolute(root));
  }
  if (!roots.empty()) return roots;
  const auto root = std::filesystem::absolute(variable("TMPDIR").value_or("/tmp"));
  // Inside a job, TMPDIR is that job's own tempdir, which is removed when it ends. So its parent is used.
  return {root.filename() == variable("BERTH_GRANT") ? root.parent_path() : root};
}

std::filesystem::path name_tempdir(const Paths& roots, const std::filesystem::path& ledger_file,
                                   std::string_view label) {
  const auto root = std::ranges::find_if(roots, has_room);
  if (root == roots.end()) {
    throw Error(fmt::format("there is no room for a scratch directory in {}.",
                            listed({roots.begin(), roots.end()}, "or")),
                "Name a writable directory in BERTH_SCRATCH.");
  }
  constexpr std::size_t longest_label = 24;
  std::string name(label.substr(0, longest_label));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  std::uint64_t random_part = 0;
  if (!compat::fill_randomly(random_part)) throw_errno("get a random name");
  return *root / fmt::format("{}{}.{:012x}", ledger_prefix(ledger_file), name, random_part >> 16);
}

Paths tempdirs_of(const Paths& roots, const std::filesystem::path& ledger_file) {
  const std::string prefix = ledger_prefix(ledger_file);
  Paths found;
  std::error_code absent;
  for (const std::filesystem::path& root : roots) {
    for (const auto& entry : std::filesystem::directory_iterator(root, absent)) {
      if (entry.path().filename().native().starts_with(prefix)) found.push_back(entry.path());
    }
  }
  return found;
}

void make_tempdir(const std::filesystem::path& path, Owner owner) {
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("make " + path.string());
  const Fd directory = open_file(path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  const uid_t found = owner_of(directory).user;
  if (found == owner.user) return;
  if (found != ::geteuid()) throw Error(path.string() + " is another user's.");
  if (::fchownat(directory.get(), "", owner.user, owner.group, AT_EMPTY_PATH) != 0)
    throw_errno("hand over " + path.string());
}

void remove_tempdir(const std::filesystem::path& path) {
  const Fd root(::open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root && errno == ENOENT) return;
  if (!root) throw_errno("open " + path.parent_path().string());
  const std::string name = path.filename();
  const auto removed = [&](int flags) {
    return ::unlinkat(root.get(), name.c_str(), flags) == 0 || errno == ENOENT;
  };
  if (removed(AT_REMOVEDIR) || removed(0)) return;
  if (Fd top = remove_or_open(root, name.c_str())) {
    const Owner owner = owner_of(top);
    const ScopedFsIds as_owner(owner.user, owner.group);
    empty_directory(std::move(top));
  }
  if (!removed(AT_REMOVEDIR))
    throw Error(fmt::format("cannot remove all of {}.", path.native()),
                "Look in it for a mount, or for another user's files.");
}

}  // namespace berth
