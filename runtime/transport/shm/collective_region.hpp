#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/transport/shm/endpoint.hpp"

namespace berth::shm {

class Stage;

// Where some processes of a machine show data to each other, with no packets. All go through the same
// numbered steps. In each, a process may post once, then reads what it wants of the others' posts, and says
// that it is done. A post stays until all are done with its step. No call blocks: one that fails is to be
// tried again, and has arranged for a sleeper to be woken.
class Board {
 public:
  using Step = std::uint64_t;
  // What each member tells the others beforehand.
  struct Place {
    ProcessId process;
    // Negative if it has none, and then there can be no board.
    int seat;
    Step last_step;
  };

  Board(Stage& stage, const std::vector<Place>& places, int own_rank);

  Step next_step() { return ++last_step_; }

  // Where to write the step's post, or null if an earlier one is still being read.
  std::byte* try_claim(Step step, std::size_t length);
  // `check` is for readers to compare with their own.
  void post(Step step, std::uint32_t check) {
    Post& post = own_->seat->posts[step % posts_per_seat];
    post.check = check;
    post.steps_undone = static_cast<std::uint32_t>(step - own_->done);
    post.step.store(step, std::memory_order_release);
    endpoint_.alert_watchers(*own_->mailbox);
  }

  // Null if it is not there yet.
  const Post* try_read(Step step, int rank) {
    Member& member = members_[static_cast<std::size_t>(rank)];
    const Post& post = member.seat->posts[step % posts_per_seat];
    if (!endpoint_.watch(*member.mailbox, [&] { return post.step.load(std::memory_order_acquire) == step; }))
      return nullptr;
    member.done = std::max(member.done, step - post.steps_undone);
    return &post;
  }
  // The data of a post of this length.
  std::byte* data(Step step, int rank, std::size_t length) const {
    const Member& member = members_[static_cast<std::size_t>(rank)];
    const std::size_t index = step % posts_per_seat;
    return length <= Post::capacity ? member.seat->posts[index].data.data()
                                    : member.mailbox->rooms[index].data();
  }

  // With this step and all before it.
  void done(Step step) {
    own_->done = step;
    own_->seat->done.store(step, std::memory_order_release);
    endpoint_.alert_watchers(*own_->mailbox);
  }

 private:
  friend Stage;
  struct Member {
    Seat* seat;
    Mailbox* mailbox;
    // As last seen.
    Step done;
  };

  bool all_done(Step step) { return step <= least_done_ || look_again(step); }
  bool look_again(Step step);

  Stage& stage_;
  Endpoint& endpoint_;
  std::vector<Member> members_;
  Member* own_;
  Step last_step_ = 0;
  Step least_done_ = 0;
};

// A process's side of all its boards: a seat at each, and the rooms for long posts, which they share.
class Stage {
 public:
  Stage(const Segment& segment, Endpoint& endpoint, ProcessId self)
      : segment_(segment), endpoint_(endpoint), self_(self) {}

  // It holds until the next offer.
  Board::Place offer();
  // Null unless all have a seat. The seat is free again once the caller has dropped the board.
  std::shared_ptr<Board> sit(const std::vector<Board::Place>& places, int own_rank);

 private:
  friend Board;
  struct Use {
    Board* board = nullptr;
    Board::Step step = 0;
  };

  const Segment& segment_;
  Endpoint& endpoint_;
  ProcessId self_;
  std::array<std::shared_ptr<Board>, seats_per_process> boards_;
  std::array<Use, posts_per_seat> last_uses_;
};

inline std::byte* Board::try_claim(Step step, std::size_t length) {
  if (!all_done(step - std::min<Step>(step, posts_per_seat))) return nullptr;
  if (length > Post::capacity) {
    Stage::Use& use = stage_.last_uses_[step % posts_per_seat];
    if (use.board != nullptr && !use.board->all_done(use.step)) return nullptr;
    use = {this, step};
  }
  return data(step, static_cast<int>(own_ - members_.data()), length);
}

}  // namespace berth::shm
