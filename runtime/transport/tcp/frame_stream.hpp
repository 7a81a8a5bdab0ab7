#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "runtime/support/secret.hpp"
#include "runtime/transport/tcp/sockets.hpp"

namespace berth::runtime::tcp {

// Carries frames over a connected socket. A frame is a run of bytes with its length before it. No call
// blocks.
class FrameStream {
 public:
  explicit FrameStream(Descriptor socket) : socket_(std::move(socket)) {}

  // Queues a frame, and returns the place for its bytes. That is valid until the next call.
  std::byte* append(std::size_t length);
  void append(std::span<const std::byte> frame);
  // Gives the kernel as much as it takes. Returns false if that was nothing.
  bool flush();
  std::size_t unsent() const { return output_.size(); }
  // Counts the bytes that the kernel has taken so far.
  std::uint64_t sent() const { return sent_; }

  // Returns the next frame once all of it has arrived. It is valid until the next call. Nothing is read
  // beyond it, because the socket of MPI_Comm_join is the program's. A longer frame than `limit` breaks the
  // stream.
  std::optional<std::span<const std::byte>> receive(std::size_t limit);

  // Whether the other end has closed, or an error has occurred.
  bool is_broken() const { return broken_; }
  // Whether the other end has closed, even if not all that it sent has been read.
  bool has_hung_up() const;
  int descriptor() const { return socket_.get(); }

 private:
  using Length = std::uint32_t;

  bool read_until(std::size_t size);

  Descriptor socket_;
  std::vector<std::byte> output_;
  std::uint64_t sent_ = 0;
  // This holds first the length of the next frame, and then the frame.
  std::vector<std::byte> input_;
  std::size_t received_ = 0;
  std::optional<Length> frame_length_;
  bool broken_ = false;
};

// Listens for callers who know a secret, which must be their first frame. Anyone can reach the port, so
// nothing else is read from a caller before that, and one who says nothing holds up no other.
class GuardedListener {
 public:
  const Secret& secret() const { return secret_; }
  std::uint16_t port() const { return listener_.port(); }
  int descriptor() const { return listener_.descriptor(); }
  bool has_unproven_callers() const { return !unproven_.empty(); }

  // Returns the next caller who has given the secret, if there is one now.
  std::optional<FrameStream> accept();

 private:
  Listener listener_;
  Secret secret_ = random_value<Secret>();
  std::list<FrameStream> unproven_;
};

// Connects to a GuardedListener, and queues the secret.
FrameStream call(const std::string& host, std::uint16_t port, const Secret& secret);

}  // namespace berth::runtime::tcp
