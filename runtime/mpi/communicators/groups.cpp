#include <algorithm>
#include <iterator>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

ProcessId member(const Group& group, long rank) {
  if (rank < 0 || rank >= std::ssize(group)) reject(MPI_ERR_RANK, "a rank", rank, "outside the group");
  return group[static_cast<std::size_t>(rank)];
}

Group selected(const Group& group, std::span<const int> ranks) {
  Group chosen;
  std::vector<bool> seen(group.size());
  for (const int rank : ranks) {
    chosen.push_back(member(group, rank));
    if (seen[static_cast<std::size_t>(rank)]) reject(MPI_ERR_RANK, "a rank", rank, "which is listed twice");
    seen[static_cast<std::size_t>(rank)] = true;
  }
  return chosen;
}

std::vector<int> expanded(const Group& group, std::span<RankRange> ranges) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : ranges) {
    if (stride == 0) fail(MPI_ERR_ARG, "a range has a stride of 0");
    for (long rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
      member(group, rank);
      ranks.push_back(static_cast<int>(rank));
    }
  }
  return ranks;
}

}  // namespace

void api::group_size(const Group& group, int& size) { size = static_cast<int>(group.size()); }
void api::group_rank(const Group& group, int& rank) { rank = rank_in(group, world().self()); }
void api::group_compare(const Group& a, const Group& b, int& result) { result = compare(a, b); }

void api::group_translate_ranks(const Group& from, int count, InputArray<int> ranks, const Group& to,
                                OutputArray<int> translated) {
  if (count > 0 && (!ranks || !translated)) fail(MPI_ERR_ARG, "an array is a null pointer");
  const std::vector<int> there = ranks_by_process(to);
  for (std::size_t index = 0; index < checked_count(count, "n"); ++index) {
    const int rank = ranks[index];
    translated.set(index, rank == MPI_PROC_NULL ? rank : there[static_cast<std::size_t>(member(from, rank))]);
  }
}

void api::group_union(const Group& a, const Group& b, MPI_Group& result) {
  Group all = a;
  std::ranges::copy(filtered(b, a, false), std::back_inserter(all));
  result = handle_for(std::move(all), a.empty() ? b.session : a.session);
}

void api::group_intersection(const Group& a, const Group& b, MPI_Group& result) {
  result = handle_for(filtered(a, b, true), a.session);
}

void api::group_difference(const Group& a, const Group& b, MPI_Group& result) {
  result = handle_for(filtered(a, b, false), a.session);
}

void api::group_incl(const Group& group, std::span<const int> ranks, MPI_Group& result) {
  result = handle_for(selected(group, ranks), group.session);
}

void api::group_excl(const Group& group, std::span<const int> ranks, MPI_Group& result) {
  group_difference(group, selected(group, ranks), result);
}

void api::group_range_incl(const Group& group, std::span<RankRange> ranges, MPI_Group& result) {
  group_incl(group, expanded(group, ranges), result);
}

void api::group_range_excl(const Group& group, std::span<RankRange> ranges, MPI_Group& result) {
  group_excl(group, expanded(group, ranges), result);
}

void api::group_free(MPI_Group& group) {
  if (!group_of(group).empty()) world().handles.groups.remove(group);
  group = MPI_GROUP_NULL;
}

}  // namespace berth::runtime::mpi
