#pragma once

#include <array>
#include <atomic>

#include "runtime/bootstrap/machines.hpp"
#include "runtime/shmem/members.hpp"

namespace berth::runtime::shmem {

// The symmetric words that a team's collectives use. They are all zero between collectives. For an active
// set, the program's pSync array holds them.
struct SyncWords {
  // For each round of the dissemination barrier, how many signals have come and are not yet used.
  std::array<std::uint64_t, 24> rounds;
  // How many bytes this PE gives to a collect.
  std::uint64_t length;
};
static_assert(std::uint64_t{1} << std::tuple_size_v<decltype(SyncWords::rounds)> >= max_job_size);

// Counts a member's barriers, for the members on its machine to read. It only grows.
using BarrierCounter = std::atomic<std::uint64_t>;

// A team, or the active set of one of OpenSHMEM's older collectives.
class Team {
 public:
  // Makes an active set, which allocates nothing.
  Team(PeSet members, ProcessId self, SyncWords& words);
  // Makes a team. `step` is symmetric, and on no member is it above `last_step`.
  Team(PeSet members, ProcessId self, SyncWords& words, const Machines& machines, int level,
       BarrierCounter& step, std::uint64_t last_step);

  const PeSet& members() const { return members_; }
  int size() const { return members_.size; }
  int own_number() const { return own_number_; }
  SyncWords& words() const { return words_; }
  const PackedNumbers& order() const { return order_; }

  bool is_active_set() const { return step_ == nullptr; }
  // The first member on this machine. In an active set, each stands for itself.
  int leader() const { return leader_of(own_machine_); }
  bool spans_machines() const { return machines_ > 1; }

  // A barrier, which does not complete puts. It is flat on each machine, and a dissemination barrier of
  // log_2(machines) rounds among the leaders.
  void sync() const;

 private:
  int leader_of(int machine) const { return is_active_set() ? machine : order_[machine]; }
  void await_step(int member) const;
  void dissemination_barrier() const;

  PeSet members_;
  int own_number_;
  SyncWords& words_;
  // The members' numbers. Each machine's leader comes first, and then the followers, machine by machine.
  PackedNumbers order_;
  int machines_;
  int own_machine_;
  // Where this machine's followers are in `order_`.
  int first_follower_ = 0;
  int followers_ = 0;
  BarrierCounter* step_ = nullptr;
  mutable std::uint64_t last_step_ = 0;
};

}  // namespace berth::runtime::shmem
