#include "runtime/shmem/splits.hpp"

#include <boost/container_hash/hash.hpp>
#include <optional>
#include <utility>

#include "runtime/shmem/collectives.hpp"
#include "runtime/shmem/team_table.hpp"

namespace berth::runtime::shmem {
namespace {

struct CombineProposals {
  Proposal operator()(const Proposal& a, const Proposal& b) const {
    return {a.taken_slots | b.taken_slots, std::max(a.last_step, b.last_step), a.arguments | b.arguments,
            a.inverse_arguments | b.inverse_arguments, std::max(a.failed_member, b.failed_member)};
  }
};

Proposal combine_proposals(shmem_team_t team, const Proposal& own) {
  TeamSlot& slot = self().teams->slot(Teams::slot_of(team));
  slot.proposal = own;
  reduce<CombineProposals>(team_of(team), &slot.sum, &slot.proposal, 1);
  return slot.sum;
}

bool have_same_arguments(shmem_team_t parent, const std::array<int, 3>& arguments) {
  const std::uint64_t hash = boost::hash_value(arguments);
  const Proposal sum = combine_proposals(parent, {.arguments = hash, .inverse_arguments = ~hash});
  if ((sum.arguments & sum.inverse_arguments) == 0) return true;
  report("the parent team's PEs gave different numbers");
  return false;
}

std::string fault_in_triplet(const Split& split, int parent_size) {
  const std::int64_t last = split.start + std::int64_t{split.stride} * (std::int64_t{split.size} - 1);
  const auto is_inside = [&](std::int64_t number) { return number >= 0 && number < parent_size; };
  if (split.size > 0 && is_inside(split.start) && is_inside(last) && (split.stride != 0 || split.size == 1))
    return "";
  return "start " + std::to_string(split.start) + ", stride " + std::to_string(split.stride) + " and size " +
         std::to_string(split.size) + " do not name different PEs among the parent's " +
         std::to_string(parent_size);
}

bool is_level(int level) { return level >= 0 && level <= highest_level; }
bool fits(int size, int level) { return size <= PackedNumbers::max_size_at(level); }
bool asks(const Split& split, long field) { return (split.mask & field) != 0; }

// The caller must have checked that there is a config if there is a mask.
shmem_team_config_t config_of(const Split& split) {
  const Settings& settings = self().settings;
  shmem_team_config_t config{asks(split, SHMEM_TEAM_NUM_CONTEXTS) ? split.config->num_contexts : 0,
                             settings.default_level};
  if (!settings.team_levels || split.config == nullptr) return config;
  // Cray's programs give a level with no mask. A standard program may leave anything there, so that is only a
  // hint.
  if (const int level = split.config->opt_level;
      asks(split, SHMEM_TEAM_OPT_LEVEL) ||
      (split.mask == 0 && level != 0 && is_level(level) && fits(split.size, level)))
    config.opt_level = level;
  return config;
}

std::string fault_in_config(const Split& split) {
  if (asks(split, ~(SHMEM_TEAM_NUM_CONTEXTS | SHMEM_TEAM_OPT_LEVEL)))
    return "the mask " + std::to_string(split.mask) +
           " has bits besides SHMEM_TEAM_NUM_CONTEXTS and SHMEM_TEAM_OPT_LEVEL";
  if (split.mask != 0 && split.config == nullptr) return "there is a mask, but the config is null";
  const auto [num_contexts, level] = config_of(split);
  if (num_contexts < 0) return "num_contexts is " + std::to_string(num_contexts) + ", which is negative";
  if (!is_level(level)) return "opt_level must be 0, 1, 2 or 3, not " + std::to_string(level);
  if (fits(split.size, level)) return "";
  return "a team of " + std::to_string(split.size) + " PEs is too large for level " + std::to_string(level) +
         ", which holds " + std::to_string(PackedNumbers::max_size_at(level)) + ". Lower " +
         (asks(split, SHMEM_TEAM_OPT_LEVEL) ? "opt_level" : "SHMEM_TEAM_OPT_LEVEL");
}

std::optional<std::size_t> first_free(const std::bitset<max_teams>& taken, std::size_t start) {
  for (std::size_t step = 0; step < max_teams; ++step) {
    if (const std::size_t slot = (start + step) % max_teams; !taken[slot]) return slot;
  }
  return std::nullopt;
}

// Teams that are made in one call share a slot. Returns false if none is free on all their members.
bool make_team(shmem_team_t parent, const Split& split) {
  Teams& teams = *self().teams;
  const PeSet members = team_of(parent).members().part(split.start, split.stride, split.size);
  const bool is_member = members.number_of(self().number) >= 0;
  // Threads that split different parents may want the same slot. Then each looks elsewhere.
  for (std::size_t start = 0;; start += Teams::slot_of(parent) + 1) {
    const auto slot = first_free(
        combine_proposals(parent, is_member ? Proposal{teams.taken_slots()} : Proposal{}).taken_slots, start);
    if (!slot) {
      report("no slot for a team is free on all its PEs, which have " + std::to_string(max_teams) +
             ". Destroy some teams");
      return false;
    }
    const bool claimed = is_member && teams.claim(*slot);
    const Proposal sum = combine_proposals(parent, {.last_step = claimed ? teams.slot(*slot).step.load() : 0,
                                                    .failed_member = is_member && !claimed ? 1 : 0});
    if (sum.failed_member == 0) {
      if (is_member) *split.made = teams.fill(*slot, members, config_of(split), sum.last_step);
      break;
    }
    if (claimed) teams.release(*slot);
  }
  if (is_member && self().settings.debug) {
    const PackedNumbers& order = team_of(*split.made).order();
    report("a team of " + std::to_string(split.size) + " at level " + std::to_string(order.level()) +
           " stores " + std::to_string(order.bytes()) + " bytes");
  }
  return true;
}

}  // namespace

bool report_any_fault(shmem_team_t team, const std::string& own_fault) {
  auto& failure_text = self().teams->slot(Teams::slot_of(team)).failure_text;
  if (!own_fault.empty()) failure_text[own_fault.copy(failure_text.data(), failure_text.size() - 1)] = '\0';
  const Team& all = team_of(team);
  const int failed_member =
      combine_proposals(team, {.failed_member = own_fault.empty() ? 0 : all.own_number() + 1}).failed_member -
      1;
  if (failed_member < 0) return false;
  const ProcessId pe = all.members()[failed_member];
  std::remove_reference_t<decltype(failure_text)> words{};
  get(inner_call(), words.data(), failure_text.data(), words.size(), pe, When::now);
  report(own_fault.empty() ? "on PE " + std::to_string(pe) + ", " + words.data() : own_fault);
  all.sync();
  return true;
}

int split_strided(shmem_team_t parent, const Split& split) {
  *split.made = SHMEM_TEAM_INVALID;
  if (parent == SHMEM_TEAM_INVALID || !have_same_arguments(parent, {split.start, split.stride, split.size}))
    return 1;
  const Team& all = team_of(parent);
  std::string fault = fault_in_triplet(split, all.size());
  if (fault.empty() &&
      all.members().part(split.start, split.stride, split.size).number_of(self().number) >= 0)
    fault = fault_in_config(split);
  return !report_any_fault(parent, fault) && make_team(parent, split) ? 0 : 1;
}

int split_2d(shmem_team_t parent, int width, Split row, Split column) {
  *row.made = *column.made = SHMEM_TEAM_INVALID;
  if (parent == SHMEM_TEAM_INVALID || !have_same_arguments(parent, {width})) return 1;
  if (width < 1) {
    report("xrange is " + std::to_string(width) + ", not a positive number");
    return 1;
  }
  const int size = team_of(parent).size();
  const int own = team_of(parent).own_number();
  width = std::min(width, size);
  row.start = own - own % width;
  row.size = std::min(width, size - row.start);
  column.start = own % width;
  column.stride = width;
  column.size = (size - column.start + width - 1) / width;
  const std::string fault = fault_in_config(row);
  if (report_any_fault(parent, fault.empty() ? fault_in_config(column) : fault) || !make_team(parent, row))
    return 1;
  if (make_team(parent, column)) return 0;
  destroy_team(std::exchange(*row.made, SHMEM_TEAM_INVALID));
  return 1;
}

}  // namespace berth::runtime::shmem
