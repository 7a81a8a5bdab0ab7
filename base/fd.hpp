#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace berth {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int descriptor) : descriptor_(descriptor) {}
  Fd(Fd&& other) noexcept : descriptor_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Fd();

  int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

// These three functions give descriptors that close on exec.
Fd open_file(const std::filesystem::path& path, int flags, mode_t mode = 0600);
std::pair<Fd, Fd> socket_pair(int type = SOCK_STREAM);
// The end to read from comes first.
std::pair<Fd, Fd> pipe_pair();

// A file with no name that holds these bytes, to be read from its start.
Fd memory_file(std::string_view bytes = {});

// Waits for an exclusive flock on the file, which is held until the returned descriptor closes.
Fd lock(Fd file, const std::filesystem::path& name);

// Takes over a socket that the parent should have passed. If there is none, the error says that only
// `starter` can start this command.
Fd inherited_socket(int descriptor, std::string_view starter);

// Raises this process's limit on open files to at least `count`, as far as it may.
void allow_open_files(std::size_t count);

// `name` says in an error what the descriptor is.
void write_all(int descriptor, std::string_view bytes, std::string_view name);
// Makes a read from this socket fail if it has to wait longer.
void limit_reads(const Fd& socket, std::chrono::seconds timeout);
// Stops at the end of input or after `most` bytes. A peer that dies with bytes unread resets its socket, and
// that also counts as the end.
std::string read_up_to(int descriptor, std::size_t most, std::string_view name);

}  // namespace berth
