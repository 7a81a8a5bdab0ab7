#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

constexpr int window_length = 30'000;

// Runs the test on a window of each flavour, whose ints are all -1. It is told each rank's first
// displacement.
template <class Test>
void with_each_flavour(Test test) {
  constexpr MPI_Aint bytes = window_length * sizeof(int);
  enum Flavour { created, created_from_alloc_mem, created_from_both, allocated, dynamic };
  for (const Flavour flavour : {created, created_from_alloc_mem, created_from_both, allocated, dynamic}) {
    CAPTURE(flavour);
    Ints own = filled(window_length);
    int* memory = own.data();
    MPI_Win win = MPI_WIN_NULL;
    std::vector<MPI_Aint> starts(static_cast<std::size_t>(size()));
    int* allocation = nullptr;
    if (flavour == created_from_alloc_mem || (flavour == created_from_both && rank() % 2 == 0)) {
      MPI_Alloc_mem(2 * bytes, MPI_INFO_NULL, &allocation);
      memory = allocation + 4 * (1L + rank());
    }
    if (flavour < allocated) MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, world, &win);
    if (flavour == allocated) MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, world, &memory, &win);
    if (flavour == dynamic) {
      MPI_Win_create_dynamic(MPI_INFO_NULL, world, &win);
      MPI_Win_attach(win, memory, bytes);
      MPI_Get_address(memory, &starts[static_cast<std::size_t>(rank())]);
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, starts.data(), 1, MPI_AINT, world);
    }
    std::fill_n(memory, window_length, -1);
    MPI_Barrier(world);
    test(win, std::span(memory, window_length), [&](int other, int index) {
      return starts[static_cast<std::size_t>(other)] + index * MPI_Aint{sizeof(int)};
    });
    MPI_Win_free(&win);
    if (allocation != nullptr) MPI_Free_mem(allocation);
  }
}

// Gives the first int of rank 0's window, after a call that can complete without any other rank.
int poll_own_window(int way, MPI_Win win, std::span<int> own, MPI_Aint first) {
  const MPI_Aint second = first + MPI_Aint{sizeof(int)};
  MPI_Request request = MPI_REQUEST_NULL;
  int seen = -1;
  switch (way) {
    case 0: MPI_Rget(&seen, 1, MPI_INT, 0, first, 1, MPI_INT, win, &request); break;
    case 1:
      MPI_Rget_accumulate(nullptr, 0, MPI_INT, &seen, 1, MPI_INT, 0, first, 1, MPI_INT, MPI_NO_OP, win,
                          &request);
      break;
    case 2: MPI_Rput(&way, 1, MPI_INT, 0, second, 1, MPI_INT, win, &request); break;
    case 3: MPI_Raccumulate(&way, 1, MPI_INT, 0, second, 1, MPI_INT, MPI_REPLACE, win, &request); break;
    default: MPI_Iprobe(0, 9, world, &seen, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return way < 2 ? seen : std::atomic_ref(own[0]).load();
}

}  // namespace

TEST_CASE_FIXTURE(Isolated, "puts and gets of each size and layout take effect by the next fence") {
  with_each_flavour([](MPI_Win win, std::span<int> own, auto at) {
    for (const int count : {1, 3000, 9000}) {
      for (const int stride : {1, 3}) {
        MPI_Datatype spaced = MPI_DATATYPE_NULL;
        MPI_Type_vector(count, 1, stride, MPI_INT, &spaced);
        MPI_Type_commit(&spaced);
        const Ints sent = counting(count, rank() + stride);
        MPI_Win_fence(0, win);
        MPI_Put(sent.data(), count, MPI_INT, right(), at(right(), 2), 1, spaced, win);
        MPI_Win_fence(0, win);
        CHECK(Ints{own[1], own[2], own[static_cast<std::size_t>(2 + (count - 1) * stride)]} ==
              Ints{-1, left() + stride, left() + stride + count - 1});
        Ints got = filled(count);
        MPI_Get(got.data(), count, MPI_INT, right(), at(right(), 2), 1, spaced, win);
        MPI_Type_free(&spaced);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        CHECK(got == sent);
      }
    }
  });
}

TEST_CASE_FIXTURE(Isolated, "berth: long accesses are complete after an unlock, in one piece and in many") {
  with_each_flavour([](MPI_Win win, std::span<int> own, auto at) {
    constexpr int count = 18'000;
    for (const int most_in_piece : {count, 9}) {
      Dice dice(1);
      Ints lengths;
      Ints starts;
      Ints places;
      for (int start = 0; std::ssize(places) < count; start += lengths.back() + dice.between(1, 2)) {
        const int wanted = most_in_piece == count ? count : dice.between(1, most_in_piece);
        lengths.push_back(std::min(wanted, count - static_cast<int>(places.size())));
        starts.push_back(start);
        for (const int place : counting(lengths.back(), start)) places.push_back(place);
      }
      MPI_Datatype pieces = MPI_DATATYPE_NULL;
      MPI_Type_indexed(static_cast<int>(starts.size()), lengths.data(), starts.data(), MPI_INT, &pieces);
      MPI_Type_commit(&pieces);
      const MPI_Aint target = at(right(), 0);

      Ints sent = counting(count, rank());
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right(), 0, win);
      MPI_Rput(sent.data(), count, MPI_INT, right(), target, 1, pieces, win, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      std::ranges::fill(sent, 5);
      MPI_Win_flush(right(), win);
      Ints before = filled(count);
      MPI_Get_accumulate(sent.data(), count, MPI_INT, before.data(), count, MPI_INT, right(), target, 1,
                         pieces, MPI_SUM, win);
      MPI_Win_flush(right(), win);
      Ints after = filled(count);
      MPI_Get(after.data(), count, MPI_INT, right(), target, 1, pieces, win);
      MPI_Win_unlock(right(), win);
      CHECK(before == counting(count, rank()));
      CHECK(after == counting(count, rank() + 5));

      MPI_Barrier(world);
      MPI_Win_lock(MPI_LOCK_SHARED, rank(), 0, win);
      for (int& place : places) place = own[static_cast<std::size_t>(place)];
      MPI_Win_unlock(rank(), win);
      CHECK(places == counting(count, left() + 5));
      MPI_Type_free(&pieces);
      MPI_Barrier(world);
    }
  });
}

TEST_CASE_FIXTURE(Isolated, "berth: an allocated window has the alignment that its hint asks for") {
  for (const std::uintptr_t alignment : {1024U, 65536U}) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpi_minimum_memory_alignment", std::to_string(alignment).c_str());
    int* own = nullptr;
    MPI_Win win = MPI_WIN_NULL;
    MPI_Win_allocate(sizeof(int), 1, hints, world, &own, &win);
    CHECK(reinterpret_cast<std::uintptr_t>(own) % alignment == 0);
    const int sent = rank();
    MPI_Win_fence(0, win);
    MPI_Put(&sent, 1, MPI_INT, right(), 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(*own == left());
    MPI_Win_free(&win);
    MPI_Info_free(&hints);
  }
}

// An adapter's registration of the old pages would carry the old data.
TEST_CASE_FIXTURE(Isolated, "messages and windows use the new pages of a buffer that was freed or unmapped") {
  constexpr int count = 100'000;
  constexpr std::size_t bytes = 3 * sizeof(int) * count;
  for (int round = 0; round < 6; ++round) {
    const bool is_mapped = round < 3;
    auto* const outgoing = static_cast<int*>(
        is_mapped ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                  : std::malloc(bytes));
    int* const incoming = outgoing + count;
    int* const exposed = incoming + count;
    std::iota(outgoing, incoming, rank() + round);
    MPI_Sendrecv(outgoing, count, MPI_INT, right(), 0, incoming, count, MPI_INT, left(), 0, world,
                 MPI_STATUS_IGNORE);
    MPI_Win win = MPI_WIN_NULL;
    MPI_Win_create(exposed, count * sizeof(int), 1, MPI_INFO_NULL, world, &win);
    MPI_Win_fence(0, win);
    MPI_Put(outgoing, count, MPI_INT, right(), 0, count, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_free(&win);
    CHECK(Ints(incoming, exposed) == counting(count, left() + round));
    CHECK(Ints(exposed, exposed + count) == counting(count, left() + round));
    is_mapped ? void(::munmap(outgoing, bytes)) : std::free(outgoing);
    ::malloc_trim(0);
  }
}

TEST_CASE_FIXTURE(Isolated, "a program may have more allocations than it may have open files") {
  std::vector<int*> allocations(2000);
  for (int number = 0; int*& memory : allocations) {
    MPI_Alloc_mem(sizeof(int), MPI_INFO_NULL, &memory);
    *memory = number++;
  }
  for (int number = 0; int* const memory : allocations) {
    CHECK(*memory == number++);
    MPI_Free_mem(memory);
  }
}

TEST_CASE_FIXTURE(Isolated, "atomic accesses from all ranks lose nothing, and an exclusive lock excludes") {
  with_each_flavour([](MPI_Win win, std::span<int> /*own*/, auto at) {
    constexpr int rounds = 10;
    const Ints ones = filled(5000, 1);
    Ints tickets = filled(rounds);
    int before = 0;
    const int unset = -1;
    const int own = rank();
    MPI_Win_lock_all(0, win);
    for (int& ticket : tickets) MPI_Fetch_and_op(ones.data(), &ticket, MPI_INT, 0, at(0, 0), MPI_SUM, win);
    MPI_Compare_and_swap(&own, &unset, &before, MPI_INT, 0, at(0, 1), win);
    MPI_Accumulate(ones.data(), 5000, MPI_INT, 0, at(0, 3), 5000, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock_all(win);
    for (int round = 0; round < rounds; ++round) {
      int value = 0;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Rget(&value, 1, MPI_INT, 0, at(0, 2), 1, MPI_INT, win, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      ++value;
      MPI_Put(&value, 1, MPI_INT, 0, at(0, 2), 1, MPI_INT, win);
      MPI_Win_unlock(0, win);
    }

    CHECK(std::ranges::is_sorted(tickets));
    Ints all = filled(rounds * size());
    MPI_Allgather(tickets.data(), rounds, MPI_INT, all.data(), rounds, MPI_INT, world);
    std::ranges::sort(all);
    CHECK(all == counting(rounds * size(), -1));
    Ints got = filled(5003);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Get_accumulate(nullptr, 0, MPI_INT, got.data(), 5003, MPI_INT, 0, at(0, 0), 5003, MPI_INT, MPI_NO_OP,
                       win);
    MPI_Win_unlock(0, win);
    CHECK((before == -1) == (got[1] == own));
    CHECK(Ints{got[2], got[3], got.back()} == Ints{rounds * size() - 1, size() - 1, size() - 1});
  });
}

TEST_CASE_FIXTURE(Isolated, "a target that has waited sees its origin's accumulation of pairs with padding") {
  with_each_flavour([](MPI_Win win, std::span<int> own, auto at) {
    struct Pair {
      long value;
      int index;
    };
    const auto only = [](int member) {
      MPI_Group all = MPI_GROUP_NULL;
      MPI_Group one = MPI_GROUP_NULL;
      MPI_Comm_group(world, &all);
      MPI_Group_incl(all, 1, &member, &one);
      MPI_Group_free(&all);
      return one;
    };
    std::vector groups = {only(left()), only(right())};
    const std::vector<Pair> pairs = {{-5, 8}, {7, rank()}};
    MPI_Win_post(groups[0], 0, win);
    MPI_Win_start(groups[1], 0, win);
    MPI_Accumulate(pairs.data(), 2, MPI_LONG_INT, right(), at(right(), 0), 2, MPI_LONG_INT, MPI_MAXLOC, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(Ints(own.begin(), own.begin() + 8) == Ints{-1, -1, -1, -1, 7, 0, left(), -1});
    for (MPI_Group& group : groups) MPI_Group_free(&group);
  });
}

TEST_CASE_FIXTURE(Isolated,
                  "berth: MPI_Win_lock_all waits for exclusive locks, and never sees half of their work") {
  with_each_flavour([](MPI_Win win, std::span<int> /*own*/, auto at) {
    for (int round = 0; round < 6; ++round) {
      const int target = (rank() + round) % size();
      Ints pair = filled(2, 10 * rank() + round);
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
      for (const int index : {0, 1}) {
        MPI_Put(pair.data(), 1, MPI_INT, target, at(target, index), 1, MPI_INT, win);
        MPI_Win_flush(target, win);
      }
      MPI_Win_unlock(target, win);
      const int next = (target + 1) % size();
      MPI_Win_lock_all(0, win);
      MPI_Get(pair.data(), 2, MPI_INT, next, at(next, 0), 2, MPI_INT, win);
      MPI_Win_unlock_all(win);
      CHECK(pair[0] == pair[1]);
    }
  });
}

TEST_CASE_FIXTURE(Isolated, "a shared window is one array, which every rank of the node can read") {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int* own = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, &own, &win);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  *own = rank(node);
  MPI_Win_sync(win);
  MPI_Barrier(node);
  MPI_Win_sync(win);
  MPI_Aint bytes = 0;
  int unit = 0;
  int* first = nullptr;
  MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
  CHECK(Ints(first, first + size(node)) == counting(size(node)));
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Comm_free(&node);
}

TEST_CASE_FIXTURE(Isolated, "an empty part of a shared window has no address") {
  int* own = nullptr;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_allocate_shared(0, 1, MPI_INFO_NULL, MPI_COMM_SELF, &own, &win);
  MPI_Aint bytes = -1;
  int unit = 0;
  own = &unit;
  MPI_Win_shared_query(win, 0, &bytes, &unit, &own);
  CHECK((bytes == 0 && own == nullptr));
  MPI_Win_free(&win);
}

TEST_CASE_FIXTURE(Isolated, "berth: a bad access is refused at the origin, by the window's handler") {
  int own = 0;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(&own, sizeof own, sizeof own, MPI_INFO_NULL, world, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  const auto put_at = [&](MPI_Aint place) {
    return MPI_Put(&own, 1, MPI_INT, right(), place, 1, MPI_INT, win);
  };
  CHECK(put_at(0) == MPI_ERR_RMA_SYNC);
  CHECK(MPI_Win_unlock(right(), win) == MPI_ERR_RMA_SYNC);
  MPI_Win_lock(MPI_LOCK_SHARED, right(), 0, win);
  for (const MPI_Aint place : {-1L, 1L, 1L << 62}) CHECK(put_at(place) == MPI_ERR_RMA_RANGE);
  CHECK(MPI_Accumulate(&own, 1, MPI_FLOAT, right(), 0, 1, MPI_FLOAT, MPI_BOR, win) == MPI_ERR_OP);
  CHECK(MPI_Win_free(&win) == MPI_ERR_RMA_SYNC);
  MPI_Win_unlock(right(), win);
  CHECK(MPI_Win_free(&win) == MPI_SUCCESS);
}

TEST_CASE_FIXTURE(Isolated, "berth: a rank that only polls its own window still serves the others") {
  if (size() == 1) return;
  // It is there for a probe that always finds it.
  MPI_Request stray = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_INT, rank(), 9, world, &stray);
  with_each_flavour([](MPI_Win win, std::span<int> own, auto at) {
    MPI_Win_lock_all(0, win);
    for (int way = 0; way < 5; ++way) {
      // Rank 1 writes only after a long message from rank 0, which may need rank 0's help to arrive.
      Ints token = filled(100'000);
      MPI_Request sending = MPI_REQUEST_NULL;
      if (rank() == 1) {
        MPI_Recv(token.data(), 100'000, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
        MPI_Accumulate(&way, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, MPI_REPLACE, win);
        MPI_Win_flush(0, win);
      }
      if (rank() == 0) MPI_Isend(token.data(), 100'000, MPI_INT, 1, 0, world, &sending);
      while (rank() == 0 && poll_own_window(way, win, own, at(0, 0)) != way) continue;
      MPI_Wait(&sending, MPI_STATUS_IGNORE);
      if (rank() == 0) CHECK(own[0] == way);
      MPI_Barrier(world);
    }
    MPI_Win_unlock_all(win);
  });
  MPI_Recv(nullptr, 0, MPI_INT, rank(), 9, world, MPI_STATUS_IGNORE);
  MPI_Wait(&stray, MPI_STATUS_IGNORE);
}

}  // namespace berth::test
