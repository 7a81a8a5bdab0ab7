#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/transport/packet.hpp"

// The packets of the message protocol. protocol.hpp shows the order in which they are sent.
namespace berth::runtime::mpi {

enum class PacketKind : std::uint8_t {
  // From the sender of a message.
  eager,          // The whole message.
  partial_eager,  // The start of a long eager message, while the sender is writing the rest.
  long_eager,     // The whole message, which partial packets may have gone ahead of.
  rts,            // Request to send: the envelope and the size. The data is still with the sender.
  fragment,       // A part of the data, after a CTS.
  cancel,         // Asks the receiver to forget an RTS.
  // From its receiver.
  cts,         // Clear to send: the sender is to send the data in fragments.
  direct_cts,  // Clear to send from `start` on, as a direct transfer over the network.
  fin,         // The receiver has all the data, and the send is complete.
  cancel_ack,  // The RTS is forgotten. There is no reply if a receive had matched it.
  // Flow control over the network. See network_channel.hpp.
  credit
};

inline PacketKind kind_of(const Packet& packet) { return static_cast<PacketKind>(packet.kind); }

// Identifies a send at its sender. No send has the id zero.
using RequestId = std::uint64_t;

// The payload of every packet of a rendezvous, except the fragments. In an RTS, the shm::AllocationName of
// the send buffer follows, if that came from MPI_Alloc_mem.
struct RendezvousHeader {
  RequestId send_id = 0;
  // In an RTS, the size of the message. In a reply, how much of it fits in the receive buffer.
  std::uint64_t size = 0;
  // In a direct CTS, the offset of the part that it asks for.
  std::uint64_t start = 0;
  // In an RTS, the send buffer. It is null if the buffer is not contiguous. A CTS repeats it if the receiver
  // may read the buffer itself. The send is then complete only when a FIN says so.
  std::byte* buffer = nullptr;
  // In a CTS, a number that grows from one to the next. The fragments have its low half as their context.
  // In a direct CTS, the tag under which the network expects the data.
  std::uint64_t tag = 0;
};

}  // namespace berth::runtime::mpi
