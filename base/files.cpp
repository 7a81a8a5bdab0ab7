#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"

namespace berth {

std::string read_all(int descriptor, std::string_view name, std::size_t limit) {
  struct stat file {};
  const bool is_long = ::fstat(descriptor, &file) == 0 && std::cmp_greater(file.st_size, limit);
  std::string bytes = is_long ? "" : read_up_to(descriptor, limit + 1, name);
  if (is_long || bytes.size() > limit) {
    throw Error(fmt::format("{} is larger than the limit of {} MiB.", name, limit / mebibytes(1)));
  }
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  return read_all(open_file(path, O_RDONLY).get(), path.native(), limit);
}

void write_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode) {
  const std::string draft = path.native() + ".new";
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode);
  ::fchmod(file.get(), mode);
  write_all(file.get(), bytes, draft);
  std::filesystem::rename(draft, path);
}

void share_with_user(const std::filesystem::path& path, uid_t user) {
  const auto entry = [](std::uint16_t tag, std::uint16_t rights, uid_t id = 0) {
    return posix_acl_xattr_entry{htole16(tag), htole16(rights), htole32(id)};
  };
  constexpr std::uint16_t read_and_run = ACL_READ | ACL_EXECUTE;
  const struct {
    posix_acl_xattr_header header;
    std::array<posix_acl_xattr_entry, 5> entries;
  } list{{htole32(POSIX_ACL_XATTR_VERSION)},
         {entry(ACL_USER_OBJ, read_and_run), entry(ACL_USER, read_and_run, user), entry(ACL_GROUP_OBJ, 0),
          entry(ACL_MASK, read_and_run), entry(ACL_OTHER, 0)}};
  if (::setxattr(path.c_str(), "system.posix_acl_access", &list, sizeof list, 0) != 0)
    throw_errno("give an access control list to " + path.string());
}

void flush_to_disk(const std::filesystem::path& path) {
  // Some file systems cannot flush a directory, and answer EINVAL.
  if (::fsync(open_file(path, O_RDONLY).get()) != 0 && errno != EINVAL) throw_errno("write " + path.string());
}

void refuse_to_overwrite(const std::filesystem::path& input, const std::filesystem::path& output,
                         std::string_view option) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(input, absent) || !std::filesystem::equivalent(input, output, absent))
    return;
  throw Error(fmt::format("{} would overwrite {}, which is an input.", option, quote(output.native())),
              "Name another file.");
}

std::filesystem::path unnamed_file(std::string_view bytes) {
  // Shell scripts redirect the low descriptors, which would replace this file.
  constexpr int lowest_descriptor = 100;
  return fmt::format("/proc/{}/fd/{}", ::getpid(),
                     ::fcntl(memory_file(bytes).get(), F_DUPFD, lowest_descriptor));
}

void make_private_directory(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) return;
  if (path.has_parent_path()) make_private_directory(path.parent_path());
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("make directory " + path.string());
}

}  // namespace berth
