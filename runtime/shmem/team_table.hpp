#pragma once

#include <bitset>
#include <mutex>

#include "runtime/shmem/contexts.hpp"
#include "runtime/shmem/pe.hpp"
#include "runtime/shmem/team.hpp"

// The teams that a PE is in.
namespace berth::runtime::shmem {

inline constexpr std::size_t max_teams = 1024;

// What the members of a team combine in a reduction, in order to agree on a split.
struct Proposal {
  std::bitset<max_teams> taken_slots;
  std::uint64_t last_step = 0;
  // A bit that is in both shows that members gave different arguments.
  std::uint64_t arguments = 0;
  std::uint64_t inverse_arguments = 0;
  // One more than the highest number of a member that has failed, or zero.
  int failed_member = 0;
};

// A team's symmetric words. It has the same slot on all its members, and its handle is that number plus one.
struct TeamSlot {  // NOLINT(*.Padding): others write the words, so they have lines of their own.
  alignas(shm::line_pair) BarrierCounter step;
  alignas(shm::line_pair) SyncWords words;
  Proposal proposal;
  Proposal sum;
  std::array<char, 256> failure_text;
};
using TeamSlots = std::array<TeamSlot, max_teams>;

class Teams {
 public:
  struct Entry {
    Team team;
    int num_contexts = 0;
    std::list<shmem_context> contexts;
  };

  Teams(const Process& process, TeamSlots& slots);

  static std::size_t slot_of(shmem_team_t team) { return reinterpret_cast<std::uintptr_t>(team) - 1; }
  static bool is_predefined(shmem_team_t team) { return slot_of(team) < predefined; }

  // Ends the job if there is none.
  Entry& at(shmem_team_t team) const {
    if (slot_of(team) >= max_teams || !entries_[slot_of(team)]) refuse(team);
    return *entries_[slot_of(team)];
  }
  // shmem_finalize has its own team of all PEs. So a PE that ends early is not mistaken for one that has
  // reached the program's barrier.
  const Team& finalize_team() const { return entries_[predefined - 1]->team; }
  TeamSlot& slot(std::size_t number) const { return slots_[number]; }

  std::bitset<max_teams> taken_slots();
  // Returns false if another thread has just taken it.
  bool claim(std::size_t slot);
  shmem_team_t fill(std::size_t slot, PeSet members, shmem_team_config_t config, std::uint64_t last_step);
  void release(std::size_t slot);

  // The mutex guards the slots and the lists of contexts.
  std::mutex mutex;

 private:
  static constexpr std::size_t predefined = 3;

  [[noreturn]] static void refuse(shmem_team_t team);

  const Process& process_;
  TeamSlots& slots_;
  std::bitset<max_teams> taken_;
  std::array<std::unique_ptr<Entry>, max_teams> entries_;
};

inline const Team& team_of(shmem_team_t team) { return self().teams->at(team).team; }
inline const Team& world() { return team_of(SHMEM_TEAM_WORLD); }

Team active_set(int start, int log_stride, int size, long* sync);

int get_config(shmem_team_t team, long mask, shmem_team_config_t* config);
int get_storage(shmem_team_t team, int& level, std::size_t& bytes);
int translate(shmem_team_t from, int number, shmem_team_t to);
void destroy_team(shmem_team_t team);

}  // namespace berth::runtime::shmem
