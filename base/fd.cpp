#include "base/fd.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/compat/memory_file.hpp"
#include "base/error.hpp"

namespace berth {

Fd::~Fd() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Fd open_file(const std::filesystem::path& path, int flags, mode_t mode) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw_errno("open " + path.string());
  return file;
}

std::pair<Fd, Fd> pipe_pair() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd lock(Fd file, const std::filesystem::path& name) {
  if (TEMP_FAILURE_RETRY(::flock(file.get(), LOCK_EX)) != 0) throw_errno("lock " + name.string());
  return file;
}

Fd memory_file(std::string_view bytes) {
  Fd file(compat::open_memory_file("berth"));
  if (!file) throw_errno("make a file in memory");
  write_all(file.get(), bytes, "a file in memory");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

Fd inherited_socket(int descriptor, std::string_view starter) {
  if (::isfdtype(descriptor, S_IFSOCK) != 1)
    throw Error(fmt::format("only {} can start this command.", starter));
  return Fd(descriptor);
}

void allow_open_files(std::size_t count) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count) return;
  limit.rlim_cur = std::min<rlim_t>(count, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) throw_errno(fmt::format("write to {}", name));
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void limit_reads(const Fd& socket, std::chrono::seconds timeout) {
  const timeval limit{.tv_sec = timeout.count()};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

std::string read_up_to(int descriptor, std::size_t most, std::string_view name) {
  std::string bytes;
  std::array<char, 65536> chunk;
  while (bytes.size() < most) {
    const std::size_t wanted = std::min(chunk.size(), most - bytes.size());
    const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor, chunk.data(), wanted));
    if (got < 0 && errno != ECONNRESET) throw_errno(fmt::format("read {}", name));
    if (got <= 0) break;
    bytes.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return bytes;
}

}  // namespace berth
