#include "runtime/shmem/team.hpp"

#include <map>

#include "runtime/shmem/access.hpp"
#include "runtime/shmem/waits.hpp"
#include "runtime/support/flatten.hpp"

namespace berth::runtime::shmem {

static_assert(sizeof(SyncWords) <= SHMEM_SYNC_SIZE * sizeof(long) && SHMEM_SYNC_VALUE == 0);

Team::Team(PeSet members, ProcessId self, SyncWords& words)
    : members_(members),
      own_number_(members.number_of(self)),
      words_(words),
      machines_(members.size),
      own_machine_(own_number_) {}

Team::Team(PeSet members, ProcessId self, SyncWords& words, const Machines& machines, int level,
           BarrierCounter& step, std::uint64_t last_step)
    : Team(members, self, words) {
  std::map<ProcessId, std::vector<int>> by_machine;
  for (int member = 0; member < size(); ++member)
    by_machine[machines.leader_of[static_cast<std::size_t>(members[member])]].push_back(member);
  std::vector<int> order(by_machine.size());
  machines_ = 0;
  for (const auto& [machine, present] : by_machine) {
    if (machine == machines.here.front()) {
      own_machine_ = machines_;
      first_follower_ = static_cast<int>(order.size());
      followers_ = static_cast<int>(present.size()) - 1;
    }
    order[static_cast<std::size_t>(machines_++)] = present.front();
    order.insert(order.end(), present.begin() + 1, present.end());
  }
  order_ = PackedNumbers(order, level);
  step_ = &step;
  last_step_ = last_step;
}

void Team::await_step(int member) const {
  if (member == own_number_) return;
  const ProcessId pe = members_[member];
  const auto [memory, mailbox] = address_map.mappings[pe];
  const auto& step = *reinterpret_cast<BarrierCounter*>(
      memory + (reinterpret_cast<std::uintptr_t>(step_) - address_map.first));
  const auto has_come = [&step, wanted = last_step_] {
    return step.load(std::memory_order_acquire) >= wanted;
  };
  self().wait_until([&, mailbox = mailbox] { return self().wakeup.watch(*mailbox, has_come); }, pe);
}

// A dissemination barrier among the leaders. A signal is counted, so one for the next barrier may come early.
void Team::dissemination_barrier() const {
  auto* round = words_.rounds.data();
  for (int distance = 1; distance < machines_; distance *= 2, ++round) {
    const ProcessId next = members_[leader_of((own_machine_ + distance) % machines_)];
    if (address_map.mappings[next].memory != nullptr) {
      update<AtomicOp::add>(inner_call(), round, 1, next);
    } else {
      self().remote->notify(next, symmetric_offset(round, sizeof *round),
                            {AtomicOp::add, sizeof *round, 1, 0});
    }
    self().wait_until([round] { return load_acquire(*round) > 0; },
                      members_[leader_of((own_machine_ + machines_ - distance) % machines_)]);
    std::atomic_ref(*round).fetch_sub(1);
  }
}

BERTH_FLATTEN void Team::sync() const {
  if (is_active_set()) return dissemination_barrier();
  ++last_step_;
  const auto take_step = [this] {
    step_->store(last_step_, std::memory_order_release);
    self().wakeup.notify_watchers(*address_map.mappings[self().number].mailbox);
  };
  const auto await_followers = [this] {
    for (int place = 0; place < followers_; ++place) await_step(order_[first_follower_ + place]);
  };
  // Across machines, a leader's step says that everyone has come.
  if (spans_machines() && leader() == own_number_) {
    await_followers();
    dissemination_barrier();
    return take_step();
  }
  take_step();
  await_step(leader());
  if (!spans_machines()) await_followers();
}

}  // namespace berth::runtime::shmem
