#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/mpi/messages/match_queue.hpp"

namespace berth::mpi {

// The receives that wait for a message, and the messages that wait for a receive. No call's cost grows
// with their number.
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
    receive.ticket = postings_++;
    posted_.push(receive);
  }

  bool has_arrivals() const { return !arrivals_.empty(); }
  bool expects_more() const { return !posted_.is_surely_empty(); }
  // These may say no when the answer is yes.
  bool is_next(const Transfer& receive) const {
    return posted_.is_surely_first(receive) && !may_have_wildcards_;
  }
  bool is_idle() const { return !has_arrivals() && !expects_more() && !may_have_wildcards_; }

  // The oldest receive that wants this message.
  Transfer* take_posted(const Envelope& message) {
    Transfer* receive = posted_.find(message);
    if (may_have_wildcards_) receive = oldest_of(receive, message);
    if (receive != nullptr) receive->unlink();
    return receive;
  }

  Arrival* find_arrival(const Envelope& pattern) { return arrivals_.empty() ? nullptr : search(pattern); }
  Arrival& keep(const Envelope& message, std::size_t size, std::span<const std::byte> payload);
  // No receive or probe finds it any more.
  static std::unique_ptr<Arrival> take(Arrival& arrival);
  void recycle(std::unique_ptr<Arrival> arrival);

  template <class Predicate>
  Arrival* first_arrival(Predicate wanted) {
    const auto found = std::find_if(arrivals_.begin(), arrivals_.end(), wanted);
    return found == arrivals_.end() ? nullptr : &*found;
  }

 private:
  template <Wildcards wildcards>
  using Arrivals = MatchQueue<Arrival, wildcards, Ignoring<wildcards>>;

  void post_with_wildcards(Transfer& receive);
  Transfer* oldest_of(Transfer* exact, Envelope message);
  Arrival* search(Envelope pattern);

  // Owns them, in order of arrival. Each is also in all four queues below, and a receive is in one.
  List<Arrival> arrivals_;
  std::uint64_t postings_ = 0;
  bool may_have_wildcards_ = false;
  MatchQueue<Transfer, Wildcards::none> posted_;
  MatchQueue<Transfer, Wildcards::peer> posted_for_any_peer_;
  MatchQueue<Transfer, Wildcards::tag> posted_for_any_tag_;
  MatchQueue<Transfer, Wildcards::both> posted_for_anything_;
  Arrivals<Wildcards::none> by_peer_and_tag_;
  Arrivals<Wildcards::peer> by_tag_;
  Arrivals<Wildcards::tag> by_peer_;
  Arrivals<Wildcards::both> by_context_;
  std::vector<std::unique_ptr<Arrival>> spares_;
};

}  // namespace berth::mpi
