#include "runtime/mpi/messages/matcher.hpp"

namespace berth::mpi {

Matcher::~Matcher() { arrivals_.clear_and_dispose(std::default_delete<Arrival>()); }

[[gnu::noinline]] void Matcher::post_with_wildcards(Transfer& receive) {
  receive.ticket = postings_++;
  may_have_wildcards_ = true;
  switch (wildcards_in(receive.envelope)) {
    case Wildcards::peer: return posted_for_any_peer_.push(receive);
    case Wildcards::tag: return posted_for_any_tag_.push(receive);
    default: return posted_for_anything_.push(receive);
  }
}

[[gnu::noinline]] Transfer* Matcher::oldest_of(Transfer* exact, Envelope message) {
  may_have_wildcards_ = !posted_for_any_peer_.is_surely_empty() || !posted_for_any_tag_.is_surely_empty() ||
                        !posted_for_anything_.is_surely_empty();
  Transfer* oldest = exact;
  for (Transfer* const receive : {posted_for_any_peer_.find(message), posted_for_any_tag_.find(message),
                                  posted_for_anything_.find(message)}) {
    if (receive != nullptr && (oldest == nullptr || receive->ticket < oldest->ticket)) oldest = receive;
  }
  return oldest;
}

[[gnu::noinline]] Arrival* Matcher::search(Envelope pattern) {
  switch (wildcards_in(pattern)) {
    case Wildcards::none: return by_peer_and_tag_.find(pattern);
    case Wildcards::peer: return by_tag_.find(pattern);
    case Wildcards::tag: return by_peer_.find(pattern);
    default: return by_context_.find(pattern);
  }
}

[[gnu::noinline]] Arrival& Matcher::keep(const Envelope& message, std::size_t size,
                                         std::span<const std::byte> payload) {
  if (spares_.empty()) spares_.push_back(std::make_unique<Arrival>());
  Arrival& arrival = *spares_.back().release();
  spares_.pop_back();
  arrival.envelope = message;
  arrival.size = size;
  arrival.offer.ticket = 0;
  // A short message must not keep the memory of a long one, since flow control counts only its own size.
  if (arrival.payload.capacity() > payload.size() + payload.size() / 4 + 64)
    arrival.payload = std::vector<std::byte>();
  arrival.payload.assign(payload.begin(), payload.end());
  arrivals_.push_back(arrival);
  by_peer_and_tag_.push(arrival);
  by_tag_.push(arrival);
  by_peer_.push(arrival);
  by_context_.push(arrival);
  return arrival;
}

std::unique_ptr<Arrival> Matcher::take(Arrival& arrival) {
  arrival.ListHook<>::unlink();
  arrival.ListHook<Ignoring<Wildcards::none>>::unlink();
  arrival.ListHook<Ignoring<Wildcards::peer>>::unlink();
  arrival.ListHook<Ignoring<Wildcards::tag>>::unlink();
  arrival.ListHook<Ignoring<Wildcards::both>>::unlink();
  return std::unique_ptr<Arrival>(&arrival);
}

void Matcher::recycle(std::unique_ptr<Arrival> arrival) {
  constexpr std::size_t most_spares = 256;
  if (spares_.size() < most_spares) spares_.push_back(std::move(arrival));
}

}  // namespace berth::mpi
