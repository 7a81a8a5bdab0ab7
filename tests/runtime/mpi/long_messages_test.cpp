#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

std::span<int> allocate(int count) {
  int* memory = nullptr;
  MPI_Alloc_mem(count * MPI_Aint{sizeof(int)}, MPI_INFO_NULL, &memory);
  return {memory, static_cast<std::size_t>(count)};
}

// Returns a type that takes every other int.
MPI_Datatype spread_out(int count) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

Ints every_other(const Ints& values) {
  Ints taken;
  for (std::size_t index = 0; index < values.size(); index += 2) taken.push_back(values[index]);
  return taken;
}

}  // namespace

// There are enough rounds for a fastbox to open, and for both kinds of stores to be tried.
TEST_CASE_FIXTURE(Isolated, "long messages arrive whole, whether or not their receives come first") {
  Dice dice(7);
  int wrong = 0;
  for (int round = 0; round < 200; ++round) {
    const int count = dice.between(900, 20'000);
    const Ints out = counting(count, round + rank());
    Ints in = filled(count + 1);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    if (dice.one_in(2)) {
      MPI_Irecv(in.data(), count + 1, MPI_INT, dice.one_in(2) ? left() : MPI_ANY_SOURCE, round, world,
                &request);
      MPI_Send(out.data(), count, MPI_INT, right(), round, world);
      MPI_Wait(&request, &status);
    } else {
      MPI_Isend(out.data(), count, MPI_INT, right(), round, world, &request);
      if (dice.one_in(2)) MPI_Probe(left(), round, world, &status);
      MPI_Recv(in.data(), count + 1, MPI_INT, left(), round, world, &status);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    Ints expected = counting(count, round + left());
    expected.push_back(-1);
    if (in != expected || count_in(status) != count) ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE_FIXTURE(Isolated, "berth: a long message that is cut short fills its buffer, and no more") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  constexpr int count = 15'000;
  Ints from_heap = counting(count);
  const std::span allocated = allocate(count);
  std::ranges::copy(from_heap, allocated.begin());
  for (const int* const out : {from_heap.data(), allocated.data()}) {
    for (const int room : {0, 1, 5000, count - 1}) {
      Ints in = filled(room + 1);
      int error_class = MPI_SUCCESS;
      MPI_Error_class(MPI_Sendrecv(out, count, MPI_INT, right(), 0, in.data(), room, MPI_INT, left(), 0, comm,
                                   MPI_STATUS_IGNORE),
                      &error_class);
      CHECK(error_class == MPI_ERR_TRUNCATE);
      Ints expected = counting(room);
      expected.push_back(-1);
      CHECK(in == expected);
    }
  }
  MPI_Free_mem(allocated.data());
  MPI_Comm_free(&comm);
}

TEST_CASE_FIXTURE(Isolated, "a message from MPI_Alloc_mem has the data of the current allocation") {
  constexpr int count = 30'000;
  MPI_Datatype spread = spread_out(count);
  for (int round = 0; round < 6; ++round) {
    // Each allocation is likely to get the address and the descriptor of the one before.
    const std::span memory = allocate(count + 100);
    const std::span out = memory.subspan(static_cast<std::size_t>(round));
    for (const int first : {round, 50 + round}) {
      std::iota(out.begin(), out.end(), first + rank());
      Ints in = filled(2 * count);
      MPI_Sendrecv(out.data(), count, MPI_INT, right(), 0, in.data(), 1, spread, left(), 0, world,
                   MPI_STATUS_IGNORE);
      CHECK(every_other(in) == counting(count, first + left()));
    }
    MPI_Free_mem(memory.data());
  }
  MPI_Type_free(&spread);
}

TEST_CASE_FIXTURE(Isolated, "berth: MPI_Free_mem gives the pages back, although a receiver has mapped them") {
  constexpr int count = 1 << 18;
  const std::span out = allocate(count);
  std::ranges::fill(out, 1);
  Ints in = filled(count);
  MPI_Sendrecv(out.data(), count, MPI_INT, right(), 0, in.data(), count, MPI_INT, left(), 0, world,
               MPI_STATUS_IGNORE);
  CHECK(in == filled(count, 1));
  // A second descriptor keeps the allocation's file in sight. Memory from the heap has none.
  Ints files;
  struct stat status {};
  for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (::stat(link.path().c_str(), &status) == 0 && status.st_nlink == 0 && status.st_size == count * 4L)
      files.push_back(std::stoi(link.path().filename()));
  }
  for (int& file : files) file = ::dup(file);
  MPI_Free_mem(out.data());
  for (const int file : files) {
    CHECK((::fstat(file, &status) == 0 && status.st_blocks == 0));
    ::close(file);
  }
}

TEST_CASE("a long broadcast and reduce, with different datatypes on different ranks") {
  constexpr int count = 100'003;
  MPI_Datatype spread = spread_out(count);
  for (const int root : {0, size() - 1}) {
    const bool is_spread = (rank() + root) % 2 == 1;
    Ints values = filled(is_spread ? 2 * count : count);
    for (int index = 0; rank() == root && index < count; ++index)
      values[static_cast<std::size_t>(is_spread ? 2 * index : index)] = index;
    MPI_Bcast(values.data(), is_spread ? 1 : count, is_spread ? spread : MPI_INT, root, world);
    CHECK(((is_spread ? every_other(values) : values) == counting(count)));

    values = counting(count, rank());
    Ints largest = filled(count);
    MPI_Reduce(values.data(), largest.data(), count, MPI_INT, MPI_MAX, root, world);
    if (rank() == root) CHECK((largest == counting(count, size() - 1)));
  }
  MPI_Type_free(&spread);
}

TEST_CASE("long sums are right, however often they are repeated") {
  Dice dice(3);
  for (int round = 0; round < 20; ++round) {
    const int count = dice.between(1000, 200'000);
    const Ints own = counting(count, rank());
    Ints sums = round % 2 == 0 ? own : filled(count);
    MPI_Allreduce(round % 2 == 0 ? MPI_IN_PLACE : own.data(), sums.data(), count, MPI_INT, MPI_SUM, world);
    Ints expected = counting(count);
    for (int& sum : expected) sum = sum * size() + size() * (size() - 1) / 2;
    CHECK((sums == expected));
  }
}

}  // namespace berth::test
