#include "runtime/mpi/core/group.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>

#include "runtime/mpi/core/world.hpp"

namespace berth::runtime::mpi {

Group process_set(std::string_view name) {
  const auto is_named = [&](std::string_view known) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return std::ranges::equal(name, known, {}, lower, lower);
  };
  if (is_named("mpi://SELF")) return {world().self()};
  if (is_named("mpi://WORLD")) return group_of(world().handles.comms.find(MPI_COMM_WORLD)->peers);
  throw Failure(MPI_ERR_ARG,
                "the process set " + std::string(name) + " is neither mpi://WORLD nor mpi://SELF");
}

Group filtered(const Group& group, const Group& other, bool in_other) {
  const std::vector<int> ranks = ranks_by_process(other);
  Group kept;
  std::ranges::copy_if(group, std::back_inserter(kept), [&](ProcessId process) {
    return (ranks[static_cast<std::size_t>(process)] != MPI_UNDEFINED) == in_other;
  });
  return kept;
}

std::vector<int> ranks_by_process(const Group& group) {
  std::vector<int> ranks(world().transports().process_count(), MPI_UNDEFINED);
  for (std::size_t rank = 0; rank < group.size(); ++rank)
    ranks[static_cast<std::size_t>(group[rank])] = static_cast<int>(rank);
  return ranks;
}

Group group_of(const Members& members) {
  Group group;
  std::ranges::transform(members, std::back_inserter(group), &Member::process);
  return group;
}

int rank_in(const Group& group, ProcessId process) {
  const auto found = std::ranges::find(group, process);
  return found == group.end() ? MPI_UNDEFINED : static_cast<int>(found - group.begin());
}

int compare(const Group& a, const Group& b) {
  if (a == b) return MPI_IDENT;
  return a.size() == b.size() && filtered(a, b, false).empty() ? MPI_SIMILAR : MPI_UNEQUAL;
}

MPI_Group handle_for(Group group, MPI_Session session) {
  group.session = session;
  return group.empty() ? MPI_GROUP_EMPTY : world().handles.groups.add(std::move(group)).handle;
}

}  // namespace berth::runtime::mpi
