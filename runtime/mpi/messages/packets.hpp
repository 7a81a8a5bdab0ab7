#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/transport/packet.hpp"

// The packets of the message protocol. protocol.hpp shows the order in which they are sent.
namespace berth::runtime::mpi {

enum class PacketKind : std::uint8_t {
  // From the sender of a message.
  eager,     // The whole message.
  rts,       // Request to send: the envelope and the size. The data is still with the sender.
  fragment,  // A part of the data, after a CTS.
  cancel,    // Asks the receiver to forget an RTS.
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

// A CTS and a fragment have no envelope. Each has one of these two in the place of its match header.
struct FragmentTerms {
  // The receiver may read the send buffer itself, so the send is complete only when a FIN says so.
  std::uint32_t ends_with_fin = 0;
  // The fragments are to be written with non-temporal stores (transport/shm/streaming_copy.hpp).
  std::uint32_t prefers_streaming = 0;
  std::uint32_t unused = 0;
};
struct FragmentHeader {
  // The low half of the tag of the CTS that it answers.
  std::uint32_t tag = 0;
  std::uint32_t is_streaming = 0;
  // How long the sender took to write the fragment, if it is a sample, and otherwise zero.
  std::uint32_t sample_ns = 0;
};

// The payload of every packet of a rendezvous, except the fragments.
struct RendezvousHeader {
  RequestId send_id = 0;
  // In an RTS, the size of the message. In a reply, how much of it fits in the receive buffer.
  std::uint64_t size = 0;
  // In a direct CTS, the offset of the part that it asks for.
  std::uint64_t start = 0;
  // In an RTS, the send buffer. It is null if the buffer is not contiguous.
  std::byte* buffer = nullptr;
  // In a CTS, the tag of its fragments, which grows from one to the next. In a direct CTS, the tag under
  // which the network expects the data.
  std::uint64_t tag = 0;
};

}  // namespace berth::runtime::mpi
