#include "runtime/shmem/collectives.hpp"

#include <boost/container/small_vector.hpp>
#include <numeric>

namespace berth::runtime::shmem {
namespace {

// While all operands together are this short, each member reduces them all, which saves a synchronization.
constexpr std::size_t max_flat_reduction = 4096;
// In a reduce-scatter, fewer members take a part if the parts would otherwise be shorter than this.
constexpr std::size_t min_part = 1024;
// How much a member gathers from all the others together, before it combines that.
constexpr std::size_t gathering_size = std::size_t{1} << 18;

using Scratch =
    boost::container::small_vector<std::max_align_t, max_flat_reduction / sizeof(std::max_align_t)>;

Scratch scratch_for(std::size_t bytes) {
  return {bytes / sizeof(std::max_align_t) + 1, boost::container::default_init};
}

std::byte* after(void* start, std::size_t bytes) { return static_cast<std::byte*>(start) + bytes; }
const std::byte* after(const void* start, std::size_t bytes) {
  return static_cast<const std::byte*>(start) + bytes;
}

void start_get(const Team& team, void* to, const void* from, std::size_t length, int member) {
  if (to != from || member != team.own_number())
    get(inner_call(), to, from, length, team.members()[member], When::by_quiet);
}

// Each member starts with itself, so that they do not all read from the same one at once.
template <class Each>
void for_members(const Team& team, Each each) {
  for (int step = 0; step < team.size(); ++step) {
    const int member = (team.own_number() + step) % team.size();
    each(member, static_cast<std::size_t>(member));
  }
}

// Combines the members' operands at `from`, in the order of their numbers. `result` may be the same address.
void combine(const Team& team, void* result, const void* from, std::size_t count, std::size_t element,
             Kernel kernel) {
  const auto members = static_cast<std::size_t>(team.size());
  const std::size_t batch = std::min(count, std::max<std::size_t>(gathering_size / members / element, 1));
  Scratch scratch = scratch_for(batch * element * members);
  boost::container::small_vector<std::byte*, 64> parts(members);
  for (std::size_t first = 0; first < count; first += batch) {
    const std::size_t elements = std::min(batch, count - first);
    const std::size_t length = elements * element;
    const std::byte* const source = after(from, first * element);
    for_members(team, [&](int member, std::size_t index) {
      if (find_on_machine(inner_call(), source, length, team.members()[member], Direction::read,
                          parts[index]))
        return;
      parts[index] = after(scratch.data(), index * length);
      start_get(team, parts[index], source, length, member);
    });
    complete_remote();
    const void* so_far = parts.front();
    for (std::size_t index = 1; index < members; ++index) {
      kernel(so_far, parts[index], scratch.data(), elements);
      so_far = scratch.data();
    }
    if (members > 1 || result != from) std::memcpy(after(result, first * element), so_far, length);
  }
}

}  // namespace

std::size_t count_of(int elements) {
  if (elements < 0) fail("nreduce is " + std::to_string(elements) + ", which is negative");
  return static_cast<std::size_t>(elements);
}

// A flat-tree broadcast in two levels. The root serves its own machine and each other machine's leader, and
// the leaders serve the rest. Each member gets n bytes once.
void broadcast(const Team& team, void* to, const void* from, std::size_t length, int root, Root own_copy) {
  if (root < 0 || root >= team.size())
    fail("the root is " + std::to_string(root) + ", and there are " + std::to_string(team.size()) +
         " members");
  const bool from_leader =
      address_map.mappings[team.members()[root]].memory == nullptr && team.leader() != team.own_number();
  team.sync();
  if (!from_leader && (team.own_number() != root || own_copy == Root::included))
    start_get(team, to, from, length, root);
  barrier(team);
  if (!team.spans_machines() || team.is_active_set()) return;
  if (from_leader) start_get(team, to, to, length, team.leader());
  team.sync();
}

// The next three are direct exchanges, in which each member makes p gets of n bytes. This one first needs
// another p gets, for the lengths.
void collect(const Team& team, void* to, const void* from, std::size_t length) {
  std::uint64_t& own_length = team.words().length;
  own_length = length;
  team.sync();
  std::vector<std::uint64_t> starts(static_cast<std::size_t>(team.size()) + 1);
  for_members(team, [&](int member, std::size_t index) {
    start_get(team, &starts[index + 1], &own_length, sizeof own_length, member);
  });
  complete_remote();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for_members(team, [&](int member, std::size_t index) {
    start_get(team, after(to, starts[index]), from, starts[index + 1] - starts[index], member);
  });
  barrier(team);
  own_length = 0;
}

void fcollect(const Team& team, void* to, const void* from, std::size_t length) {
  team.sync();
  for_members(team, [&](int member, std::size_t index) {
    start_get(team, after(to, index * length), from, length, member);
  });
  barrier(team);
}

void alltoall(const Team& team, void* to, const void* from, const Strided& block) {
  if (block.to_stride < 1 || block.from_stride < 1) fail("the strides must be at least 1");
  const auto* const source =
      static_cast<const std::byte*>(from) +
      block.distance(block.count * static_cast<std::size_t>(team.own_number()), block.from_stride);
  team.sync();
  for_members(team, [&](int member, std::size_t index) {
    get_strided(inner_call(),
                static_cast<std::byte*>(to) + block.distance(block.count * index, block.to_stride), source,
                block, team.members()[member], When::by_quiet);
  });
  barrier(team);
}

// Short data on one machine has a flat reduction, in which each member reads p n bytes. Otherwise this is a
// reduce-scatter and an allgather, in which each reads about 2 n.
void reduce(const Team& team, void* to, const void* from, std::size_t count, std::size_t element,
            Kernel kernel) {
  if (count == 0) return team.sync();
  const auto members = static_cast<std::size_t>(team.size());
  const std::size_t length = bytes_in(count, element);
  symmetric_offset(to, length);
  team.sync();
  if (!team.spans_machines() && length <= max_flat_reduction / members) {
    Scratch result = scratch_for(length);
    combine(team, result.data(), from, count, element, kernel);
    team.sync();
    std::memcpy(to, result.data(), length);
    return;
  }
  // Only one member reads each part of the operands, so the result may overwrite its own.
  const std::size_t part = std::max((count + members - 1) / members, min_part / element) * element;
  const auto part_length_at = [&](std::size_t start) { return std::min(part, length - start); };
  if (const std::size_t start = part * static_cast<std::size_t>(team.own_number()); start < length)
    combine(team, after(to, start), after(from, start), part_length_at(start) / element, element, kernel);
  team.sync();
  for_members(team, [&](int member, std::size_t index) {
    if (const std::size_t start = part * index; start < length)
      start_get(team, after(to, start), after(to, start), part_length_at(start), member);
  });
  barrier(team);
}

// The scan of Hillis and Steele, in which each member makes log_2(p) gets of n bytes. For an exclusive scan,
// the results then move up by one member.
void scan(const Team& team, void* to, const void* from, std::size_t count, std::size_t element, Kernel kernel,
          Scan kind) {
  if (count == 0) return team.sync();
  const std::size_t length = bytes_in(count, element);
  symmetric_offset(to, length);
  Scratch earlier = scratch_for(length);
  // Returns false if no member is that far before this one.
  const auto get_from_before = [&](int distance) {
    team.sync();
    const int member = team.own_number() - distance;
    if (member >= 0) start_get(team, earlier.data(), to, length, member);
    barrier(team);
    return member >= 0;
  };
  std::memmove(to, from, length);
  for (int distance = 1; distance < team.size(); distance *= 2) {
    if (get_from_before(distance)) kernel(earlier.data(), to, to, count);
  }
  if (kind == Scan::exclusive)
    get_from_before(1) ? std::memcpy(to, earlier.data(), length) : std::memset(to, 0, length);
}

}  // namespace berth::runtime::shmem
