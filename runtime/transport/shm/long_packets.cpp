#include <algorithm>
#include <bit>
#include <cstddef>
#include <new>

#include "runtime/transport/shm/endpoint.hpp"

// Packets whose payload lies in the sender's pool. The ring carries only a reference, so a receiver's rings
// hold many long packets, and the room for them grows with the number of senders.
namespace berth::runtime::shm {
namespace {

// The payload of a packet of the kind pool_reference. It stands for a packet of another kind.
struct PoolReference {
  std::uint32_t offset;
  std::uint32_t length;
  std::uint8_t kind;
  bool is_partial;
  // It is about the end of the payload, which no partial packet has had.
  WriteRecord write;
};
static_assert(sizeof(PoolReference) <= inline_capacity &&
              offsetof(Cell, payload) % alignof(PoolReference) == 0);

// The receiver starts when the first part is written, but each part also costs both sides a cache miss.
std::size_t part_length_for(std::size_t length) {
  return std::clamp(std::bit_floor(length / 4), page, 2 * page);
}

}  // namespace

bool Endpoint::try_send_long(ProcessId to, const LongPacket& packet) {
  std::optional<std::size_t> offset = pool_.find(packet.length);
  if (!offset && pool_.is_mostly_held_by(to)) {
    if (wakeup_.start_watching(mailbox_of(to))) offset = pool_.find(packet.length);
    if (!offset) return false;
  }
  if (offset) return try_send_in_pool(to, packet, *offset);
  // Other receivers hold the pool. They may compute for hours, so this packet must not wait for them.
  const auto fill = [&](std::byte* payload) { packet.write(payload, 0, packet.length); };
  return try_send(to, packet.kind, packet.header, packet.length, fill);
}

bool Endpoint::try_send_in_pool(ProcessId to, const LongPacket& packet, std::size_t offset) {
  Peer& receiver = peer(to);
  // Once a partial packet has gone, the rest must follow. Only a fastbox can promise the room for that.
  const bool goes_in_parts =
      packet.partial_kind && receiver.has_fastbox && receiver.fastbox.has_free_cells(largest_packet / page);
  const std::size_t part_length = goes_in_parts ? part_length_for(packet.length) : packet.length;
  std::byte* const payload = mailbox_of(self_).send_pool.data() + offset;

  for (std::size_t start = 0;; start += part_length) {
    const RingEntry entry = goes_in_parts ? receiver.fastbox.claim(sizeof(PoolReference))
                                          : claim_slowly(receiver, sizeof(PoolReference));
    if (entry.cell == nullptr) return false;
    const std::size_t length = std::min(part_length, packet.length - start);
    const bool is_last = start + length == packet.length;
    const auto write = [&] { packet.write(payload + start, start, length); };
    WriteRecord record{};
    if (packet.contiguous != nullptr) {
      record = store_choice_.write(to, payload + start, packet.contiguous + start, length, write);
    } else {
      write();
    }
    new (entry.payload)
        PoolReference{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(start + length),
                      is_last ? packet.kind : packet.partial_kind.value_or(0), !is_last, record};
    publish_and_notify(entry, *receiver.mailbox, pool_reference, packet.header, sizeof(PoolReference));
    if (!is_last) continue;
    pool_.take(offset, packet.length, to,
               receiver.has_fastbox ? receiver.fastbox.ring() : RingView(receiver.mailbox->inbox), entry.end);
    return true;
  }
}

bool Endpoint::deliver_from_pool(Packet packet, const RingReader& reader, const PacketHandler& handler) {
  const auto& reference = *reinterpret_cast<const PoolReference*>(packet.payload);
  // A receiver that has fallen behind catches up with one long copy, unless it is timing the parts.
  if (reference.is_partial && reference.write.length == 0 && reader.has_second_packet()) return true;
  packet.kind = reference.kind;
  packet.payload = mailbox_of(packet.sender).send_pool.data() + reference.offset;
  packet.length = reference.length;
  bool wants_more = false;
  store_choice_.read(packet.sender, reference.write, [&] { wants_more = handler(packet); });
  return wants_more;
}

}  // namespace berth::runtime::shm
