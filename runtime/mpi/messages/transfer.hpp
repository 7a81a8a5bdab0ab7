#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/mpi/datatype_engine/data.hpp"
#include "runtime/mpi/messages/envelope.hpp"
#include "runtime/mpi/messages/intrusive_list.hpp"
#include "runtime/mpi/messages/packets.hpp"

namespace berth::runtime::mpi {

// One send or receive. The Protocol links it into its queues, so it must not move until it is finished.
//
//   state                 in the queue         event                                  next state
//   --------------------  -------------------  -------------------------------------  -------------------
//   a send:
//   eager_queued          outbox               sends the eager packet                 done *
//                                              the receiver throttles this process    rts_queued
//   rts_queued            outbox               sends the RTS                          awaiting_reply
//   awaiting_reply                             gets a FIN                             done
//                                              gets a CTS                             sending_fragments
//                                              gets a direct CTS                      in_network
//                                              MPI_Cancel                             cancel_queued
//                                              gets the cancel's acknowledgement      cancelled
//   cancel_queued         outbox               sends the cancel                       awaiting_reply
//                                              gets a FIN or a CTS                    as above
//   sending_fragments     sending_fragments    sends the last fragment                done *
//                                              the same, if a FIN is to come          awaiting_reply
//                                              gets a FIN                             done
//   in_network                                 the network has sent the last bytes    done
//
//   a receive:
//   posted                the Matcher's        matches an eager packet                done
//                                              matches a partial eager packet         receiving_eager
//                                              matches an RTS                         reply_queued
//                                              the same, and sends a direct CTS       receiving_direct
//                                              the same, but too many are under way   direct_queued
//   receiving_eager                            gets the whole eager packet            done
//   reply_queued          outbox               has all the data, and sends a FIN      done *
//                                              sends a CTS                            receiving_fragments
//   receiving_fragments   receiving_fragments  gets the last fragment                 done
//                                              the same, if it owes a FIN             reply_queued
//                                              reads the rest itself                  reply_queued
//   direct_queued         its sender's         sends a direct CTS                     receiving_direct
//   receiving_direct                           the network has filled the buffer      done
//
//   * If the peer is on another machine, the next state is in_network.
//   MPI_Cancel takes eager_queued, rts_queued and posted straight to cancelled.
struct Transfer : ListHook<> {
  enum class State : std::uint8_t {
    done,
    cancelled,
    eager_queued,
    rts_queued,
    awaiting_reply,
    cancel_queued,
    sending_fragments,
    in_network,
    posted,
    receiving_eager,
    reply_queued,
    receiving_fragments,
    direct_queued,
    receiving_direct
  };

  Transfer(const Data& data, const Envelope& envelope) : data(data), envelope(envelope) {}

  bool finished() const { return state <= State::cancelled; }
  bool is_pending_receive() const { return state >= State::posted; }
  bool truncated() const { return message_size > data.size(); }
  std::size_t bytes_to_receive() const { return std::min(message_size, data.size()); }

  Data data;
  // When a receive is matched, this becomes the message's envelope, which has no wildcards.
  Envelope envelope;
  State state = State::done;
  // These two are what the CTS says.
  bool ends_with_fin = false;
  std::uint64_t fragment_tag = 0;
  // The size of the message that a receive has matched.
  std::size_t message_size = 0;
  // In a rendezvous, the bytes from `moved` to `fragments_end` have yet to go as fragments. The receiver
  // lowers its own end as it reads parts itself.
  std::size_t moved = 0;
  std::size_t fragments_end = 0;
  // A posted receive's position among all that have been posted. A message matches the oldest.
  std::uint64_t posting_order = 0;
  // The send whose RTS a receive has matched.
  RequestId send_id = 0;
  // That send's buffer, while the receiver may read it by cross-memory attach.
  std::byte* send_buffer = nullptr;
};

}  // namespace berth::runtime::mpi
