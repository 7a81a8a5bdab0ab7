#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

// Every third rank on one side, and the rest on the other.
struct TwoSides : Isolated {
  TwoSides() {
    if (size() == 1) return;
    MPI_Comm side = MPI_COMM_NULL;
    MPI_Comm_split(world, few ? 0 : 1, 0, &side);
    MPI_Intercomm_create(side, 0, world, few ? 1 : 0, 9, &inter);
    MPI_Comm_free(&side);
    for (const int other : counting(size())) ((other % 3 == 0) == few ? ours : theirs).push_back(other);
  }
  ~TwoSides() {
    if (inter != MPI_COMM_NULL) MPI_Comm_free(&inter);
  }

  // The last of the few is the root.
  int root() const {
    if (!few) return static_cast<int>(theirs.size()) - 1;
    return rank() == ours.back() ? MPI_ROOT : MPI_PROC_NULL;
  }
  int their_sum() const { return std::accumulate(theirs.begin(), theirs.end(), 0); }

  bool few = rank() % 3 == 0;
  int own = rank();
  MPI_Comm inter = MPI_COMM_NULL;
  // Their ranks in the world.
  Ints ours;
  Ints theirs;
};

Ints world_ranks_in(MPI_Comm comm, int count) {
  Ints ranks = filled(count);
  const int own = rank();
  MPI_Allgather(&own, 1, MPI_INT, ranks.data(), 1, MPI_INT, comm);
  return ranks;
}

}  // namespace

TEST_CASE_FIXTURE(TwoSides, "an intercommunicator's collectives carry data to the other side") {
  if (size() == 1) return;
  const auto others = static_cast<int>(theirs.size());
  CHECK(world_ranks_in(inter, others) == theirs);
  Ints got = filled(others);
  MPI_Alltoall(filled(others, own).data(), 1, MPI_INT, got.data(), 1, MPI_INT, inter);
  CHECK(got == theirs);

  int value = own;
  MPI_Bcast(&value, 1, MPI_INT, root(), inter);
  CHECK(value == (few ? own : theirs.back()));
  MPI_Scatter(theirs.data(), 1, MPI_INT, &value, 1, MPI_INT, root(), inter);
  CHECK(value == own);
  got = filled(others);
  MPI_Gather(&own, 1, MPI_INT, got.data(), 1, MPI_INT, root(), inter);
  CHECK(got == (root() == MPI_ROOT ? theirs : filled(others)));

  MPI_Reduce(&own, &value, 1, MPI_INT, MPI_SUM, root(), inter);
  CHECK(value == (root() == MPI_ROOT ? their_sum() : own));
  MPI_Allreduce(&own, &value, 1, MPI_INT, MPI_SUM, inter);
  CHECK(value == their_sum());
  MPI_Reduce_scatter_block(counting(others * size(inter), own).data(), got.data(), others, MPI_INT, MPI_MAX,
                           inter);
  CHECK(got == counting(others, theirs.back() + others * rank(inter)));
}

TEST_CASE_FIXTURE(TwoSides, "an intercommunicator can be copied, split and merged") {
  if (size() == 1) return;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_dup(inter, &made);
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(inter, made, &likeness);
  CHECK(likeness == MPI_CONGRUENT);
  if (rank(made) == 0) {
    int value = -1;
    MPI_Sendrecv(&own, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, MPI_ANY_SOURCE, 0, made, MPI_STATUS_IGNORE);
    CHECK(value == theirs.front());
  }
  MPI_Comm_free(&made);

  MPI_Comm_split(inter, rank(inter), 0, &made);
  CHECK((made != MPI_COMM_NULL) == (rank(inter) < std::ssize(theirs)));
  if (made != MPI_COMM_NULL) {
    CHECK(world_ranks_in(made, 1) == Ints{theirs[static_cast<std::size_t>(rank(inter))]});
    MPI_Comm_free(&made);
  }

  MPI_Intercomm_merge(inter, few ? 1 : 0, &made);
  Ints expected = few ? theirs : ours;
  for (const int other : few ? ours : theirs) expected.push_back(other);
  CHECK(world_ranks_in(made, size()) == expected);
  MPI_Comm_free(&made);
}

}  // namespace berth::test
