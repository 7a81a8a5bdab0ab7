#pragma once

#include <algorithm>
#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <vector>

#include "runtime/mpi/datatype_engine/data.hpp"
#include "runtime/transport/packet.hpp"

// What the Messenger keeps for each message.
namespace berth::mpi {

inline constexpr ProcessId any_process = MPI_ANY_SOURCE;
inline constexpr ProcessId no_process = MPI_PROC_NULL;

// The other end of a message, and what is matched: the label's context and tag. Its source is the
// sender's rank in the communicator, for the status.
struct Envelope {
  ProcessId peer;
  Label label;
};

// A communicator has a run of contexts, so that none of these can take another's message.
enum class Channel : std::uint32_t { program, collective, tagged_collective, one_sided };
inline constexpr std::uint32_t contexts_per_comm = 4;

inline Envelope on_channel(Envelope envelope, Channel channel) {
  envelope.label.context += static_cast<std::uint32_t>(channel);
  return envelope;
}

inline bool is_internal(const Label& label) { return label.context % contexts_per_comm != 0; }

enum class Wildcards { none, peer, tag, both };

inline Wildcards wildcards_in(const Envelope& pattern) {
  return static_cast<Wildcards>((pattern.peer == any_process ? 1 : 0) |
                                (pattern.label.tag == MPI_ANY_TAG ? 2 : 0));
}

template <Wildcards>
struct Ignoring;

template <class Tag = void>
using ListHook = boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                                  boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <class Item, class Tag = void>
using List = boost::intrusive::list<Item, boost::intrusive::base_hook<ListHook<Tag>>,
                                    boost::intrusive::constant_time_size<false>>;

// One send or receive. It must stay where it is until it is done.
struct Transfer : ListHook<> {
  enum class Step : std::uint8_t {
    done,
    cancelled,
    // A send.
    to_send_whole,
    to_offer,
    awaiting_acceptance,
    to_withdraw,
    streaming,
    // Its last bytes are with the network. A receive ends so too, if its acceptance is all.
    leaving,
    // A receive.
    posted,
    to_accept,
    filling,
    // The network has its buffer.
    landing
  };

  Transfer(const Data& data, const Envelope& envelope) : data(data), envelope(envelope) {}

  bool finished() const { return step <= Step::cancelled; }
  bool truncated() const { return message_size > data.size(); }
  std::size_t bytes_to_move() const { return std::min(message_size, data.size()); }

  Data data;
  // For a receive, it becomes that of the message.
  Envelope envelope;
  Step step = Step::done;
  // For a receive: the size that was sent.
  std::size_t message_size = 0;
  // The bytes from `moved` to `stream_end` have yet to go through the ring. Only the sender knows the end.
  std::size_t moved = 0;
  std::size_t stream_end = 0;
  // While posted: its place in the order of posting. Then: the sender's name for the message.
  std::uint64_t ticket = 0;
};

// The payload of the packets that arrange a long message.
struct Control {
  std::uint64_t ticket = 0;
  std::uint64_t size = 0;
  // The sender of the packet sees to the bytes before this one.
  std::uint64_t start = 0;
  // Its own buffer, if that is dense.
  std::byte* buffer = nullptr;
  // Where the network expects the data.
  std::uint64_t tag = 0;
};

// A message that arrived before its receive was posted.
struct Arrival : ListHook<>,
                 ListHook<Ignoring<Wildcards::none>>,
                 ListHook<Ignoring<Wildcards::peer>>,
                 ListHook<Ignoring<Wildcards::tag>>,
                 ListHook<Ignoring<Wildcards::both>> {
  Envelope envelope{};
  std::size_t size = 0;
  // The ticket is not 0 for an offer, whose data is still with the sender.
  Control offer{};
  std::vector<std::byte> payload;
};

// Work of several messages that goes on during any MPI call, until it unlinks itself.
class Task : public ListHook<> {
 public:
  virtual ~Task() = default;

  // Does what it can without waiting. False if that was nothing.
  virtual bool advance() = 0;
};

}  // namespace berth::mpi
