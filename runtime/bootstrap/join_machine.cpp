#include "runtime/bootstrap/join_machine.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "runtime/support/secret.hpp"

namespace berth::runtime {
namespace {

struct FirstRankContact {
  std::uint64_t name;
  Secret secret;
};

// `call` is bind or connect.
template <class Call>
bool use_abstract_name(Call call, const Descriptor& socket, std::uint64_t name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = ("berth-" + std::to_string(name)).copy(address.sun_path + 1, 64);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(sizeof address.sun_family + 1 + length)) == 0;
}

DescriptorPair make_and_hand_out(const Descriptor& socket, const Secret& secret, std::size_t others) {
  DescriptorPair exchange = connected_sockets();
  while (others > 0) {
    Secret shown{};
    DescriptorPair reply;
    if (receive_descriptors(socket.get(), std::as_writable_bytes(std::span(&shown, 1)), reply) < 0)
      throw_system_error("hear from the node's other ranks");
    if (shown != secret) continue;
    if (!send_descriptors(reply[0].get(), std::array<std::byte, 1>{}, {exchange[0].get(), exchange[1].get()}))
      throw_system_error("answer another rank of this node");
    --others;
  }
  return exchange;
}

DescriptorPair ask_first_rank(const Descriptor& socket, const FirstRankContact& contact) {
  if (!use_abstract_name(::connect, socket, contact.name)) {
    throw std::runtime_error(
        "the node's first rank has ended, or is in another network namespace. Let containers use the "
        "host's network, or start them with berth's mpirun");
  }
  DescriptorPair reply = connected_sockets();
  if (!send_descriptors(socket.get(), std::as_bytes(std::span(&contact.secret, 1)), {reply[1].get()}))
    throw_system_error("reach the node's first rank");
  // With this copy closed, the wait below ends if the first rank does.
  reply[1] = Descriptor();
  std::array<std::byte, 1> answer{};
  DescriptorPair exchange;
  receive_descriptors(reply[0].get(), answer, exchange);
  if (!exchange[1])
    throw std::runtime_error("the node's first rank has ended, or this rank has too many open files");
  return exchange;
}

}  // namespace

shm::MemoryExchange join_machine(const PmiClient& pmi, const Machines& machines, Descriptor socket) {
  const ProcessId first = machines.here.front();
  const std::size_t others = machines.here.size() - 1;
  FirstRankContact contact{};
  if (others > 0 && !socket) socket = Descriptor(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (others > 0 && !socket) throw_system_error("make a socket for the node's other ranks");
  if (others > 0 && pmi.rank() == first) {
    contact = random_value<FirstRankContact>();
    if (!use_abstract_name(::bind, socket, contact.name))
      throw_system_error("name a socket for the node's other ranks");
  }
  contact = pmi.bcast_value("berth-contact", contact, first);
  if (others == 0) return {{}, pmi.rank()};
  return {pmi.rank() == first ? make_and_hand_out(socket, contact.secret, others)
                              : ask_first_rank(socket, contact),
          pmi.rank()};
}

}  // namespace berth::runtime
