#include "runtime/shmem/team_table.hpp"

#include "runtime/shmem/access.hpp"

namespace berth::runtime::shmem {

Teams::Teams(const Process& process, TeamSlots& slots) : process_(process), slots_(slots) {
  const PeSet everyone{.size = process.pmi.size()};
  const PeSet here{.size = static_cast<int>(process.machines.here.size()), .list = process.machines.here};
  for (std::size_t slot = 0; slot < predefined; ++slot) {
    claim(slot);
    fill(slot, slot == slot_of(SHMEM_TEAM_SHARED) ? here : everyone, {}, 0);
  }
}

void Teams::refuse(shmem_team_t team) {
  fail(team == SHMEM_TEAM_INVALID ? "the team is SHMEM_TEAM_INVALID. Only its members may use a team"
                                  : "there is no such team, or it was destroyed");
}

std::bitset<max_teams> Teams::taken_slots() {
  const std::lock_guard lock(mutex);
  return taken_;
}

bool Teams::claim(std::size_t slot) {
  const std::lock_guard lock(mutex);
  if (taken_[slot]) return false;
  taken_.set(slot);
  return true;
}

shmem_team_t Teams::fill(std::size_t slot, PeSet members, shmem_team_config_t config,
                         std::uint64_t last_step) {
  entries_[slot] =
      std::make_unique<Entry>(Entry{{members, process_.pmi.rank(), slots_[slot].words, process_.machines,
                                     config.opt_level, slots_[slot].step, last_step},
                                    config.num_contexts,
                                    {}});
  return reinterpret_cast<shmem_team_t>(slot + 1);  // NOLINT(performance-no-int-to-ptr)
}

void Teams::release(std::size_t slot) {
  const std::lock_guard lock(mutex);
  entries_[slot].reset();
  taken_.reset(slot);
}

Team active_set(int start, int log_stride, int size, long* sync) {
  const auto words = [&] {
    return "the active set of " + std::to_string(size) + " PEs from " + std::to_string(start) +
           " with logPE_stride " + std::to_string(log_stride);
  };
  if (start < 0 || log_stride < 0 || log_stride > 30 || size < 1 ||
      start + (std::int64_t{size - 1} << log_stride) >= address_map.pes)
    fail(words() + " is not within the job's " + std::to_string(address_map.pes));
  symmetric_offset(sync, sizeof(SyncWords));
  Team set({start, 1 << log_stride, size, {}}, self().number, *reinterpret_cast<SyncWords*>(sync));
  if (set.own_number() < 0) fail("this PE is not in " + words());
  return set;
}

int get_config(shmem_team_t team, long mask, shmem_team_config_t* config) {
  if (team == SHMEM_TEAM_INVALID || (mask != 0 && config == nullptr)) return 1;
  const Teams::Entry& entry = self().teams->at(team);
  if ((mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) config->num_contexts = entry.num_contexts;
  if ((mask & SHMEM_TEAM_OPT_LEVEL) != 0) config->opt_level = entry.team.order().level();
  return (mask & ~(SHMEM_TEAM_NUM_CONTEXTS | SHMEM_TEAM_OPT_LEVEL)) != 0 ? 1 : 0;
}

int get_storage(shmem_team_t team, int& level, std::size_t& bytes) {
  if (team == SHMEM_TEAM_INVALID) return 1;
  level = team_of(team).order().level();
  bytes = team_of(team).order().bytes();
  return 0;
}

int translate(shmem_team_t from, int number, shmem_team_t to) {
  if (from == SHMEM_TEAM_INVALID || to == SHMEM_TEAM_INVALID || number < 0 || number >= team_of(from).size())
    return -1;
  return team_of(to).members().number_of(team_of(from).members()[number]);
}

// This need not wait for the other members. A slot's counter only grows, and its other words are zero again.
void destroy_team(shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID) return;
  if (Teams::is_predefined(team)) fail("a predefined team cannot be destroyed");
  if (!self().teams->at(team).contexts.empty()) quiet(inner_call());
  self().teams->release(Teams::slot_of(team));
}

}  // namespace berth::runtime::shmem
