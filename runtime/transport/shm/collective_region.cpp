#include "runtime/transport/shm/collective_region.hpp"

#include <algorithm>

namespace berth::shm {

// A seat's steps only grow, from one board to the next. So nothing that is left in it looks new, and a slow
// member of the old board still sees that this process was done.
Board::Board(Stage& stage, const std::vector<Place>& places, int own_rank)
    : stage_(stage),
      endpoint_(stage.endpoint_),
      last_step_(std::ranges::max(places, {}, &Place::last_step).last_step),
      least_done_(last_step_) {
  members_.reserve(places.size());
  for (const Place& place : places) {
    members_.push_back({&stage.segment_.seat(place.process, static_cast<std::size_t>(place.seat)),
                        &stage.segment_.mailbox(place.process), last_step_});
  }
  own_ = &members_[static_cast<std::size_t>(own_rank)];
}

bool Board::look_again(Step step) {
  Step least = own_->done;
  for (Member& member : members_) {
    const auto is_done = [&] {
      member.done = std::max(member.done, member.seat->done.load(std::memory_order_acquire));
      return member.done >= step;
    };
    if (member.done < step && !endpoint_.watch(*member.mailbox, is_done)) return false;
    least = std::min(least, member.done);
  }
  least_done_ = least;
  return true;
}

Board::Place Stage::offer() {
  for (std::size_t seat = 0; seat < boards_.size(); ++seat) {
    std::shared_ptr<Board>& old = boards_[seat];
    if (old && (old.use_count() > 1 || !old->all_done(old->last_step_))) continue;
    for (Use& use : last_uses_) {
      if (use.board == old.get()) use = {};
    }
    old.reset();
    return {self_, static_cast<int>(seat), segment_.seat(self_, seat).done.load(std::memory_order_relaxed)};
  }
  return {self_, -1, 0};
}

std::shared_ptr<Board> Stage::sit(const std::vector<Board::Place>& places, int own_rank) {
  if (std::ranges::any_of(places, [](const Board::Place& place) { return place.seat < 0; })) return nullptr;
  const auto seat = static_cast<std::size_t>(places[static_cast<std::size_t>(own_rank)].seat);
  return boards_[seat] = std::make_shared<Board>(*this, places, own_rank);
}

}  // namespace berth::shm
