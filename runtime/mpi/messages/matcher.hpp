#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "runtime/mpi/messages/match_queue.hpp"
#include "runtime/mpi/messages/transfer.hpp"

namespace berth::runtime::mpi {

// Tags the hook that links an unexpected message into the queue for receives with these wildcards.
template <Wildcards>
struct ForReceivesWith;

// A message, or the RTS of one, that arrived before its receive was posted.
struct UnexpectedMessage : ListHook<>,
                           ListHook<ForReceivesWith<Wildcards::none>>,
                           ListHook<ForReceivesWith<Wildcards::peer>>,
                           ListHook<ForReceivesWith<Wildcards::tag>>,
                           ListHook<ForReceivesWith<Wildcards::both>> {
  bool is_eager() const { return rts.send_id == 0; }

  Envelope envelope{};
  std::size_t size = 0;
  // This is set only for a rendezvous.
  RendezvousHeader rts{};
  // The data of an eager message, or what follows the RendezvousHeader in an RTS.
  std::vector<std::byte> payload;
};

// Holds the posted receives and the unexpected messages, and matches them by MPI's rules: a message matches
// the oldest receive that fits it, and a receive the oldest message.
//
// There are four queues of each, one for each combination of wildcards, so that a queue can be hashed. A
// receive is in the queue for its own wildcards, and a message is in all four. So the cost of matching does
// not grow with the length of the queues.
class Matcher {
 public:
  Matcher() = default;
  Matcher(const Matcher&) = delete;
  Matcher& operator=(const Matcher&) = delete;
  ~Matcher();

  void post(Transfer& receive) {
    wildcards_in(receive.envelope) == Wildcards::none ? post_exact(receive) : post_with_wildcards(receive);
  }
  void post_exact(Transfer& receive) {
    receive.posting_order = postings_++;
    posted_.push(receive);
  }

  // Removes and returns the oldest receive that matches the message, or returns null.
  Transfer* take_posted(const Envelope& message) {
    Transfer* receive = posted_.find(message);
    if (may_have_wildcards_) receive = oldest_of(receive, message);
    if (receive != nullptr) receive->unlink();
    return receive;
  }

  // Adds an unexpected message, with a copy of the payload.
  UnexpectedMessage& keep(const Envelope& envelope, std::size_t size, std::span<const std::byte> payload);
  bool has_unexpected() const { return !unexpected_.empty(); }
  UnexpectedMessage* find_unexpected(const Envelope& pattern) {
    return unexpected_.empty() ? nullptr : search(pattern);
  }
  // This one scans all unexpected messages, so it is for rare events only.
  template <class Predicate>
  UnexpectedMessage* first_unexpected(Predicate wanted) {
    const auto found = std::find_if(unexpected_.begin(), unexpected_.end(), wanted);
    return found == unexpected_.end() ? nullptr : &*found;
  }
  // Removes a message from the queues, so that no receive or probe finds it any more.
  static std::unique_ptr<UnexpectedMessage> take(UnexpectedMessage& message);
  // Keeps a message's memory for a later one.
  void recycle(std::unique_ptr<UnexpectedMessage> message);

  // These three are quick tests for the fast paths. The first leaves out receives with wildcards, and the
  // other two may return false when the exact answer is true.
  bool may_have_posted() const { return !posted_.is_surely_empty(); }
  bool is_surely_oldest(const Transfer& receive) const {
    return posted_.is_surely_first(receive) && !may_have_wildcards_;
  }
  bool is_surely_empty() const { return !has_unexpected() && !may_have_posted() && !may_have_wildcards_; }

 private:
  template <Wildcards wildcards>
  using UnexpectedQueue = MatchQueue<UnexpectedMessage, wildcards, ForReceivesWith<wildcards>>;

  void post_with_wildcards(Transfer& receive);
  Transfer* oldest_of(Transfer* exact, Envelope message);
  UnexpectedMessage* search(Envelope pattern);

  // This list owns the unexpected messages, and is in order of arrival.
  List<UnexpectedMessage> unexpected_;
  std::uint64_t postings_ = 0;
  bool may_have_wildcards_ = false;
  MatchQueue<Transfer, Wildcards::none> posted_;
  MatchQueue<Transfer, Wildcards::peer> posted_for_any_peer_;
  MatchQueue<Transfer, Wildcards::tag> posted_for_any_tag_;
  MatchQueue<Transfer, Wildcards::both> posted_for_anything_;
  UnexpectedQueue<Wildcards::none> by_peer_and_tag_;
  UnexpectedQueue<Wildcards::peer> by_tag_;
  UnexpectedQueue<Wildcards::tag> by_peer_;
  UnexpectedQueue<Wildcards::both> by_context_;
  std::vector<std::unique_ptr<UnexpectedMessage>> spares_;
};

}  // namespace berth::runtime::mpi
