#include "runtime/shmem/collectives.hpp"

#include <boost/container/small_vector.hpp>
#include <numeric>

namespace berth::runtime::shmem {
namespace {

// Up to this much from all members together, each reduces it all and saves a meeting.
constexpr std::size_t most_to_reduce_alone = 4096;
constexpr std::size_t least_share = 1024;
// What one member gathers from all at a time.
constexpr std::size_t gathering_size = std::size_t{1} << 18;

using Scratch =
    boost::container::small_vector<std::max_align_t, most_to_reduce_alone / sizeof(std::max_align_t)>;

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

// Each starts with itself, so that they do not all ask the same one at once.
template <class Each>
void for_members(const Team& team, Each each) {
  for (int step = 0; step < team.size(); ++step) {
    const int member = (team.own_number() + step) % team.size();
    each(member, static_cast<std::size_t>(member));
  }
}

// `result` may be `from`.
void combine(const Team& team, void* result, const void* from, std::size_t count, std::size_t element,
             Kernel kernel) {
  const auto members = static_cast<std::size_t>(team.size());
  const std::size_t most = std::min(count, std::max<std::size_t>(gathering_size / members / element, 1));
  Scratch scratch = scratch_for(most * element * members);
  boost::container::small_vector<std::byte*, 64> parts(members);
  for (std::size_t first = 0; first < count; first += most) {
    const std::size_t elements = std::min(most, count - first);
    const std::size_t length = elements * element;
    const std::byte* const source = after(from, first * element);
    for_members(team, [&](int member, std::size_t index) {
      if (find_nearby(inner_call(), source, length, team.members()[member], Access::read, parts[index]))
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

void broadcast(const Team& team, void* to, const void* from, std::size_t length, int root, Root own_copy) {
  if (root < 0 || root >= team.size())
    fail("the root is " + std::to_string(root) + ", and there are " + std::to_string(team.size()) +
         " members");
  // The data crosses the network once for each machine.
  const bool from_leader =
      address_map.neighbours[team.members()[root]].memory == nullptr && team.leader() != team.own_number();
  team.sync();
  if (!from_leader && (team.own_number() != root || own_copy == Root::included))
    start_get(team, to, from, length, root);
  barrier(team);
  if (!team.spans_machines() || team.is_active_set()) return;
  if (from_leader) start_get(team, to, to, length, team.leader());
  team.sync();
}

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

void collect_equal(const Team& team, void* to, const void* from, std::size_t length) {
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

void reduce(const Team& team, void* to, const void* from, std::size_t count, std::size_t element,
            Kernel kernel) {
  if (count == 0) return team.sync();
  const auto members = static_cast<std::size_t>(team.size());
  const std::size_t length = bytes_in(count, element);
  symmetric_offset(to, length);
  team.sync();
  if (!team.spans_machines() && length <= most_to_reduce_alone / members) {
    Scratch result = scratch_for(length);
    combine(team, result.data(), from, count, element, kernel);
    team.sync();
    std::memcpy(to, result.data(), length);
    return;
  }
  // Only a share's owner reads it, so the result may take its place.
  const std::size_t share = std::max((count + members - 1) / members, least_share / element) * element;
  const auto share_at = [&](std::size_t start) { return std::min(share, length - start); };
  if (const std::size_t start = share * static_cast<std::size_t>(team.own_number()); start < length)
    combine(team, after(to, start), after(from, start), share_at(start) / element, element, kernel);
  team.sync();
  for_members(team, [&](int member, std::size_t index) {
    if (const std::size_t start = share * index; start < length)
      start_get(team, after(to, start), after(to, start), share_at(start), member);
  });
  barrier(team);
}

}  // namespace berth::runtime::shmem
