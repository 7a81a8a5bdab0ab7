#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <system_error>
#include <utility>

// File descriptors, and their passing over Unix sockets.
namespace berth::runtime {

[[noreturn]] inline void throw_system_error(const std::string& action, int error = errno) {
  throw std::system_error(error, std::generic_category(), "cannot " + action);
}

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

using DescriptorPair = std::array<Descriptor, 2>;

// Each end keeps the boundaries of messages, and learns when the other closes.
inline DescriptorPair connected_sockets() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("make a pair of sockets");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Sends one message, with copies of one or two descriptors. Returns false on an error, and sets errno.
inline bool send_descriptors(int socket, std::span<const std::byte> bytes,
                             std::initializer_list<int> numbers) {
  const std::size_t size = numbers.size() * sizeof(int);
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(DescriptorPair))> control{};
  iovec data{const_cast<std::byte*>(bytes.data()), bytes.size()};
  const msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = CMSG_SPACE(size)};
  cmsghdr* const rights = CMSG_FIRSTHDR(&message);
  *rights = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), numbers.begin(), size);
  // Linux limits a user's descriptors in transit to the limit on open files, which the ranks of a large
  // machine can reach for a moment.
  constexpr int max_attempts = 10'000;
  for (int attempt = 1; TEMP_FAILURE_RETRY(::sendmsg(socket, &message, MSG_NOSIGNAL)) < 0; ++attempt) {
    if (errno != ETOOMANYREFS || attempt == max_attempts) return false;
    ::usleep(1000);
  }
  return true;
}

// This works like recv(). Descriptors that came with the bytes replace those in `attached`.
inline ssize_t receive_descriptors(int socket, std::span<std::byte> bytes, DescriptorPair& attached) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(DescriptorPair))> control{};
  iovec data{bytes.data(), bytes.size()};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t got = TEMP_FAILURE_RETRY(::recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  const cmsghdr* const rights = got >= 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::array numbers{-1, -1};
    std::memcpy(numbers.data(), CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    attached = {Descriptor(numbers[0]), Descriptor(numbers[1])};
  }
  return got;
}

}  // namespace berth::runtime
