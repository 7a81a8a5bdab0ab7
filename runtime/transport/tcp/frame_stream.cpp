#include "runtime/transport/tcp/frame_stream.hpp"

#include <poll.h>

#include <algorithm>
#include <cstring>

namespace berth::runtime::tcp {
namespace {

// Strangers must not use up this process's descriptors. A real caller sends the secret as it connects.
constexpr std::size_t max_unproven_callers = 128;

bool may_succeed_later() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

std::byte* FrameStream::append(std::size_t length) {
  const auto prefix = static_cast<Length>(length);
  const std::size_t start = output_.size();
  output_.resize(start + sizeof prefix + length);
  std::memcpy(&output_[start], &prefix, sizeof prefix);
  return output_.data() + start + sizeof prefix;
}

void FrameStream::append(std::span<const std::byte> frame) { std::ranges::copy(frame, append(frame.size())); }

bool FrameStream::flush() {
  if (output_.empty() || broken_) return false;
  const ssize_t taken = ::send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (taken < 0) {
    broken_ = !may_succeed_later();
    return false;
  }
  output_.erase(output_.begin(), output_.begin() + taken);
  sent_ += static_cast<std::size_t>(taken);
  return true;
}

bool FrameStream::has_hung_up() const {
  pollfd socket{socket_.get(), POLLRDHUP, 0};
  return ::poll(&socket, 1, 0) > 0;
}

bool FrameStream::read_until(std::size_t size) {
  if (input_.size() < size) input_.resize(size);
  while (received_ < size) {
    const ssize_t got = ::recv(socket_.get(), &input_[received_], size - received_, MSG_DONTWAIT);
    if (got <= 0) {
      broken_ = broken_ || got == 0 || !may_succeed_later();
      return false;
    }
    received_ += static_cast<std::size_t>(got);
  }
  received_ = 0;
  return true;
}

std::optional<std::span<const std::byte>> FrameStream::receive(std::size_t limit) {
  if (!frame_length_) {
    if (!read_until(sizeof(Length))) return std::nullopt;
    std::memcpy(&frame_length_.emplace(), input_.data(), sizeof(Length));
  }
  const Length length = *frame_length_;
  broken_ = broken_ || length > limit;
  if (length > limit || !read_until(length)) return std::nullopt;
  frame_length_.reset();
  return std::span(input_).first(length);
}

std::optional<FrameStream> GuardedListener::accept() {
  if (Descriptor socket = listener_.accept()) unproven_.emplace_back(std::move(socket));
  for (auto caller = unproven_.begin(); caller != unproven_.end();) {
    const auto frame = caller->receive(sizeof(Secret));
    Secret given{};
    if (frame) std::ranges::copy(*frame, std::as_writable_bytes(std::span(given.words)).begin());
    if (given == secret_) {
      FrameStream proven = std::move(*caller);
      unproven_.erase(caller);
      return proven;
    }
    const bool is_refused = frame || caller->is_broken() || unproven_.size() > max_unproven_callers;
    caller = is_refused ? unproven_.erase(caller) : std::next(caller);
  }
  return std::nullopt;
}

FrameStream call(const std::string& host, std::uint16_t port, const Secret& secret) {
  FrameStream stream(connect_to(host, port));
  stream.append(std::as_bytes(std::span(secret.words)));
  return stream;
}

}  // namespace berth::runtime::tcp
