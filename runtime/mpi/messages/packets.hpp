#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/transport/packet.hpp"

// The packets of the message protocol. protocol.hpp shows the order in which they are sent.
namespace berth::runtime::mpi {

enum class PacketKind : std::uint8_t {
  // From the sender of a message.
  eager,          // The whole message.
  rts,            // Request to send: the envelope and the size. The data is still with the sender.
  fragment,       // A part of the data, after a CTS.
  last_fragment,  // The last part, which may be empty.
  cancel,         // Asks the receiver to forget an RTS.
  // From its receiver.
  put,         // Asks the sender to write the data from `start` on, by cross-memory attach.
  cts,         // Clear to send: the sender is to send fragments from `start` on.
  direct_cts,  // Clear to send from `start` on, as a direct transfer over the network.
  fin,         // The receiver has all the data, and the send is complete.
  cancel_ack,  // The RTS is forgotten. There is no reply if a receive had matched it.
  // Flow control over the network. See network_channel.hpp.
  credit
};

inline PacketKind kind_of(const Packet& packet) { return static_cast<PacketKind>(packet.kind); }

// Identifies a send at its sender. No send has the id zero.
using RequestId = std::uint64_t;

// The payload of every packet of a rendezvous, except the fragments.
struct RendezvousHeader {
  RequestId send_id = 0;
  // In an RTS, the size of the message. In a reply, how much of it fits in the receive buffer.
  std::uint64_t size = 0;
  // The receiver has got the bytes before this offset, or is getting them itself.
  std::uint64_t start = 0;
  // In an RTS the send buffer, and in a PUT the receive buffer. It is null if the buffer is not contiguous.
  std::byte* buffer = nullptr;
  // In a direct CTS, the tag under which the network expects the data.
  std::uint64_t network_tag = 0;
};

}  // namespace berth::runtime::mpi
