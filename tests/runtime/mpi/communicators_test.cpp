#include <algorithm>
#include <array>
#include <climits>
#include <string>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

MPI_Group group_of(MPI_Comm comm) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  return group;
}

// The world ranks of the members. Frees the group.
Ints members(MPI_Group group) {
  int count = 0;
  MPI_Group_size(group, &count);
  Ints ranks = filled(count);
  MPI_Group all = group_of(world);
  if (count > 0) MPI_Group_translate_ranks(group, count, counting(count).data(), all, ranks.data());
  MPI_Group_free(&all);
  MPI_Group_free(&group);
  return ranks;
}

Ints every_other(int first) {
  Ints ranks;
  for (int r = first; r < size(); r += 2) ranks.push_back(r);
  return ranks;
}

int compared(MPI_Comm a, MPI_Comm b) {
  int result = -1;
  MPI_Comm_compare(a, b, &result);
  return result;
}

}  // namespace

TEST_CASE("groups") {
  MPI_Group all = group_of(world);
  MPI_Group evens = MPI_GROUP_NULL;
  int range[1][3] = {{0, size() - 1, 2}};  // NOLINT(modernize-avoid-c-arrays)
  MPI_Group_range_incl(all, 1, range, &evens);
  const auto result = [](auto function, auto... arguments) {
    MPI_Group group = MPI_GROUP_NULL;
    function(arguments..., &group);
    return members(group);
  };
  const int last = size() - 1;
  CHECK(result(MPI_Group_range_excl, all, 1, range) == every_other(1));
  CHECK(result(MPI_Group_difference, all, evens) == every_other(1));
  CHECK(result(MPI_Group_intersection, all, evens) == every_other(0));
  CHECK(result(MPI_Group_incl, all, 1, &last) == Ints{last});
  CHECK(result(MPI_Group_excl, all, 1, &last) == counting(last));
  Ints evens_first = every_other(0);
  std::ranges::copy(every_other(1), std::back_inserter(evens_first));
  CHECK(result(MPI_Group_union, evens, all) == evens_first);

  int own = 0;
  MPI_Group_rank(evens, &own);
  CHECK(own == (rank() % 2 == 0 ? rank() / 2 : MPI_UNDEFINED));

  for (const bool by_members_alone : {false, true}) {
    MPI_Comm comm = MPI_COMM_NULL;
    by_members_alone ? MPI_Comm_create_group(world, evens, 3, &comm) : MPI_Comm_create(world, evens, &comm);
    CHECK((comm == MPI_COMM_NULL) == (rank() % 2 == 1));
    if (comm == MPI_COMM_NULL) continue;
    Ints gathered = filled(size(comm));
    own = rank();
    MPI_Allgather(&own, 1, MPI_INT, gathered.data(), 1, MPI_INT, comm);
    CHECK(gathered == every_other(0));
    MPI_Comm_free(&comm);
  }
  MPI_Group_free(&evens);
  MPI_Group_free(&all);
}

TEST_CASE("a split orders by key, and a status gives the rank in the new communicator") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world, rank() % 2, -rank(), &half);
  Ints expected = every_other(rank() % 2);
  std::ranges::reverse(expected);
  CHECK(members(group_of(half)) == expected);

  const int own = rank(half);
  int received = -1;
  MPI_Status status;
  MPI_Sendrecv(&own, 1, MPI_INT, (own + 1) % size(half), 0, &received, 1, MPI_INT, MPI_ANY_SOURCE, 0, half,
               &status);
  CHECK(status.MPI_SOURCE == received);
  MPI_Comm_free(&half);

  MPI_Comm_split(world, MPI_UNDEFINED, 0, &half);
  CHECK(half == MPI_COMM_NULL);
}

TEST_CASE_FIXTURE(Isolated, "the ranks that share memory are those with the same processor name") {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  MPI_Comm named = MPI_COMM_NULL;
  MPI_Comm sharing = MPI_COMM_NULL;
  MPI_Comm_split(world, static_cast<int>(std::hash<std::string>()(name.data()) % INT_MAX), -rank(), &named);
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, -rank(), MPI_INFO_NULL, &sharing);
  CHECK(compared(sharing, named) == MPI_CONGRUENT);
  MPI_Comm_free(&named);
  MPI_Comm_free(&sharing);
}

TEST_CASE_FIXTURE(Isolated,
                  "a duplicate has messages of its own, even if ranks have made different numbers before") {
  MPI_Comm copy = MPI_COMM_NULL;
  for (int made = 0; made < rank(); ++made) {
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_free(&copy);
  }
  MPI_Comm_dup(world, &copy);
  CHECK(compared(copy, world) == MPI_CONGRUENT);
  CHECK(compared(copy, copy) == MPI_IDENT);
  const Ints out = {1, 2};
  Ints in = filled(2);
  Requests requests = filled(2, MPI_REQUEST_NULL);
  MPI_Isend(out.data(), 1, MPI_INT, right(), 0, world, requests.data());
  MPI_Isend(&out[1], 1, MPI_INT, right(), 0, copy, &requests[1]);
  MPI_Recv(&in[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, MPI_STATUS_IGNORE);
  MPI_Recv(in.data(), 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(in == out);

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Comm_set_name(copy, "rows");
  MPI_Comm_get_name(copy, name.data(), &length);
  CHECK(std::string(name.data(), static_cast<std::size_t>(length)) == "rows");
  MPI_Comm_free(&copy);
  CHECK(copy == MPI_COMM_NULL);
}

TEST_CASE_FIXTURE(Isolated, "the largest tag works") {
  int* largest = nullptr;
  int flag = 0;
  MPI_Comm_get_attr(world, MPI_TAG_UB, &largest, &flag);
  REQUIRE(flag == 1);
  MPI_Status status;
  MPI_Sendrecv_replace(&flag, 1, MPI_INT, right(), *largest, left(), MPI_ANY_TAG, world, &status);
  CHECK(status.MPI_TAG == *largest);
  CHECK(*largest >= 32767);
}

}  // namespace berth::test
