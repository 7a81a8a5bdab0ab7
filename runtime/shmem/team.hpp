#pragma once

#include <array>
#include <atomic>

#include "runtime/bootstrap/machines.hpp"
#include "runtime/shmem/members.hpp"

namespace berth::runtime::shmem {

// Symmetric, and all zero between collectives. An active set's pSync is this.
struct SyncWords {
  // Signals not yet taken, for each round of a barrier.
  std::array<std::uint64_t, 24> rounds;
  // Bytes that this PE gives to a collect.
  std::uint64_t length;
};
static_assert(std::uint64_t{1} << std::tuple_size_v<decltype(SyncWords::rounds)> >= max_job_size);

// How far a member has come, for those on its machine to read. It only grows.
using Step = std::atomic<std::uint64_t>;

// PEs that do a collective together.
class Team {
 public:
  // An active set, which stores nothing.
  Team(Members members, ProcessId self, SyncWords& words);
  // `step` is symmetric, and on no member is it above `last_step`.
  Team(Members members, ProcessId self, SyncWords& words, const Machines& machines, int level, Step& step,
       std::uint64_t last_step);

  const Members& members() const { return members_; }
  int size() const { return members_.size; }
  int own_number() const { return own_number_; }
  SyncWords& words() const { return words_; }
  const PackedNumbers& order() const { return order_; }

  bool is_active_set() const { return step_ == nullptr; }
  // The first member on this machine. In an active set, each stands for itself.
  int leader() const { return leader_of(own_machine_); }
  bool spans_machines() const { return machines_ > 1; }

  // Returns once all members have called it.
  void sync() const;

 private:
  int leader_of(int machine) const { return is_active_set() ? machine : order_[machine]; }
  void await_step(int member) const;
  void signal_in_rounds() const;

  Members members_;
  int own_number_;
  SyncWords& words_;
  // Each machine's first member, and then the others, machine by machine.
  PackedNumbers order_;
  int machines_;
  int own_machine_;
  // Where this machine's others are in `order_`.
  int first_follower_ = 0;
  int followers_ = 0;
  Step* step_ = nullptr;
  mutable std::uint64_t last_step_ = 0;
};

}  // namespace berth::runtime::shmem
