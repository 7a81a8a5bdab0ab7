#include "runtime/mpi/messages/matcher.hpp"

namespace berth::runtime::mpi {

Matcher::~Matcher() { unexpected_.clear_and_dispose(std::default_delete<UnexpectedMessage>()); }

[[gnu::noinline]] void Matcher::post_with_wildcards(Transfer& receive) {
  receive.posting_order = postings_++;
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
    if (receive != nullptr && (oldest == nullptr || receive->posting_order < oldest->posting_order))
      oldest = receive;
  }
  return oldest;
}

[[gnu::noinline]] UnexpectedMessage* Matcher::search(Envelope pattern) {
  switch (wildcards_in(pattern)) {
    case Wildcards::none: return by_peer_and_tag_.find(pattern);
    case Wildcards::peer: return by_tag_.find(pattern);
    case Wildcards::tag: return by_peer_.find(pattern);
    default: return by_context_.find(pattern);
  }
}

[[gnu::noinline]] UnexpectedMessage& Matcher::keep(const Envelope& envelope, std::size_t size,
                                                   std::span<const std::byte> payload) {
  if (spares_.empty()) spares_.push_back(std::make_unique<UnexpectedMessage>());
  UnexpectedMessage& message = *spares_.back().release();
  spares_.pop_back();
  message.envelope = envelope;
  message.size = size;
  message.rts.send_id = 0;
  // A short message must not keep the memory of a long one, since flow control counts only its own size.
  if (message.payload.capacity() > payload.size() + payload.size() / 4 + 64)
    message.payload = std::vector<std::byte>();
  message.payload.assign(payload.begin(), payload.end());
  unexpected_.push_back(message);
  by_peer_and_tag_.push(message);
  by_tag_.push(message);
  by_peer_.push(message);
  by_context_.push(message);
  return message;
}

std::unique_ptr<UnexpectedMessage> Matcher::take(UnexpectedMessage& message) {
  message.ListHook<>::unlink();
  message.ListHook<ForReceivesWith<Wildcards::none>>::unlink();
  message.ListHook<ForReceivesWith<Wildcards::peer>>::unlink();
  message.ListHook<ForReceivesWith<Wildcards::tag>>::unlink();
  message.ListHook<ForReceivesWith<Wildcards::both>>::unlink();
  return std::unique_ptr<UnexpectedMessage>(&message);
}

void Matcher::recycle(std::unique_ptr<UnexpectedMessage> message) {
  constexpr std::size_t max_spares = 256;
  if (spares_.size() < max_spares) spares_.push_back(std::move(message));
}

}  // namespace berth::runtime::mpi
