#include "runtime/transport/shm/memory_exchange.hpp"

#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <span>
#include <stdexcept>
#include <utility>

namespace berth::runtime::shm {
namespace {

struct MemoryOffer {
  MemoryExchange::OfferId id;
  std::uint64_t takers_left;
};

// If the descriptor is lost, the offer goes back without it. Its takers then fail, and do not wait for ever.
void put_back(int socket, const MemoryOffer& offer, const Descriptor& memory) {
  if (memory && send_descriptors(socket, std::as_bytes(std::span(&offer, 1)), {memory.get()})) return;
  if (TEMP_FAILURE_RETRY(::send(socket, &offer, sizeof offer, MSG_NOSIGNAL)) < 0)
    throw_system_error("pass on shared memory");
}

// A Unix socket counts as writable while it is under a quarter full. New offers wait for that, so that there
// is room to put back the others. A blocking poll would wake all who wait each time that a message is taken.
void await_room(int socket) {
  constexpr int max_sleeps = 2000;
  pollfd room{socket, POLLOUT};
  for (int sleeps = 0; sleeps < max_sleeps && ::poll(&room, 1, 0) <= 0; ++sleeps) ::usleep(5000);
}

}  // namespace

MemoryExchange::MemoryExchange(DescriptorPair sockets, ProcessId self)
    : sockets_(std::move(sockets)), last_id_(static_cast<OfferId>(self) * (~OfferId{0} / max_job_size)) {}

MemoryExchange::OfferId MemoryExchange::offer(const SharedMemory& memory, std::size_t takers) {
  const MemoryOffer offer{++last_id_, takers};
  if (takers == 0) return offer.id;
  await_room(sockets_[0].get());
  if (!send_descriptors(sockets_[0].get(), std::as_bytes(std::span(&offer, 1)), {memory.descriptor()}))
    throw_system_error("offer shared memory to other ranks");
  return offer.id;
}

Descriptor MemoryExchange::take(OfferId id) const {
  // After this many messages the search has probably gone round the whole queue. Then another process has
  // taken the offer out, and needs a CPU to put it back.
  constexpr int looks_between_yields = 128;
  for (int looks = 1;; ++looks) {
    if (looks % looks_between_yields == 0) ::sched_yield();
    MemoryOffer offer{};
    DescriptorPair attached;
    if (receive_descriptors(sockets_[1].get(), std::as_writable_bytes(std::span(&offer, 1)), attached) <= 0)
      throw_system_error("take shared memory from another rank");
    if (offer.id != id || --offer.takers_left > 0) put_back(sockets_[0].get(), offer, attached[0]);
    if (offer.id != id) continue;
    if (!attached[0]) throw std::runtime_error("cannot share memory, since a rank has too many open files");
    return std::move(attached[0]);
  }
}

}  // namespace berth::runtime::shm
