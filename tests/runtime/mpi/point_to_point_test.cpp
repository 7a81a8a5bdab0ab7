#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

// In ints: each side of a cell, of a payload in a ring, of a direct copy and of a packet, and more than a
// ring holds.
constexpr std::array message_counts = {0, 1, 10, 11, 1024, 1025, 5119, 5120, 16'384, 16'385, 100'003};

bool cancelled(MPI_Request& request) {
  MPI_Status status;
  MPI_Wait(&request, &status);
  int flag = 0;
  MPI_Test_cancelled(&status, &flag);
  return flag != 0;
}

}  // namespace

TEST_CASE_FIXTURE(Isolated, "every send mode delivers every size") {
  Ints buffer = filled(2 * message_counts.back() + MPI_BSEND_OVERHEAD);
  for (const int count : message_counts) {
    MPI_Buffer_attach(buffer.data(), static_cast<int>(buffer.size() * sizeof(int)));
    const Ints out = counting(count, rank());
    const auto deliver = [&](auto send) {
      Ints in = filled(count + 1);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Irecv(in.data(), count + 1, MPI_INT, left(), 7, world, &request);
      MPI_Barrier(world);
      send();
      MPI_Status status;
      MPI_Wait(&request, &status);
      CHECK(std::tuple(status.MPI_SOURCE, status.MPI_TAG, count_in(status), request) ==
            std::tuple(left(), 7, count, MPI_REQUEST_NULL));
      Ints expected = counting(count, left());
      expected.push_back(-1);
      CHECK(in == expected);
      MPI_Barrier(world);
    };
    for (const auto send : {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend}) {
      deliver([&] { send(out.data(), count, MPI_INT, right(), 7, world); });
    }
    for (const auto send : {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend}) {
      deliver([&] {
        MPI_Request request = MPI_REQUEST_NULL;
        send(out.data(), count, MPI_INT, right(), 7, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      });
    }
    for (const auto init : {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init}) {
      MPI_Request request = MPI_REQUEST_NULL;
      init(out.data(), count, MPI_INT, right(), 7, world, &request);
      for (int round = 0; round < 2; ++round) {
        deliver([&] {
          MPI_Start(&request);
          MPI_Wait(&request, MPI_STATUS_IGNORE);
        });
      }
      MPI_Request_free(&request);
    }
    void* address = nullptr;
    int bytes = 0;
    MPI_Buffer_detach(&address, &bytes);
    CHECK(address == buffer.data());
  }
}

TEST_CASE_FIXTURE(Isolated, "messages do not overtake, across sizes, full rings and the move to a fastbox") {
  constexpr int messages = 900;
  const Ints out = counting(20'000);
  const auto count_of = [](int number) { return number % 50 == 49 ? 20'000 : number % 30; };
  Requests requests = filled(messages, MPI_REQUEST_NULL);
  MPI_Request* next = requests.data();
  for (int number = 0; number < messages; ++number)
    MPI_Isend(out.data(), count_of(number), MPI_INT, right(), number, world, next++);
  Ints in = filled(20'000);
  int wrong = 0;
  for (int number = 0; number < messages; ++number) {
    MPI_Status status;
    MPI_Recv(in.data(), 20'000, MPI_INT, number % 2 == 0 ? left() : MPI_ANY_SOURCE, MPI_ANY_TAG, world,
             &status);
    if (status.MPI_TAG != number || count_in(status) != count_of(number)) ++wrong;
  }
  MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(wrong == 0);
}

TEST_CASE_FIXTURE(Isolated, "receives match in the order they were posted, wildcards among them") {
  Ints in = filled(4);
  Requests requests = filled(4, MPI_REQUEST_NULL);
  for (std::size_t index = 0; index < 4; ++index) {
    MPI_Irecv(&in[index], 1, MPI_INT, index % 3 == 0 ? MPI_ANY_SOURCE : left(), 1, world, &requests[index]);
  }
  MPI_Barrier(world);
  for (const int value : counting(4)) MPI_Send(&value, 1, MPI_INT, right(), 1, world);
  MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
  CHECK(in == counting(4));
}

TEST_CASE_FIXTURE(Isolated, "a synchronous send waits for its receive, and a probe leaves the message") {
  const Ints out = counting(3);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(out.data(), 3, MPI_INT, right(), 5, world, &request);
  MPI_Status status;
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
  CHECK(std::tuple(status.MPI_SOURCE, status.MPI_TAG, count_in(status)) == std::tuple(left(), 5, 3));
  CHECK(count_in(status, MPI_DOUBLE) == MPI_UNDEFINED);
  MPI_Barrier(world);
  int flag = 1;
  MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 0);
  MPI_Iprobe(left(), 6, world, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 0);
  MPI_Barrier(world);
  Ints in = filled(3);
  MPI_Recv(in.data(), 3, MPI_INT, left(), 5, world, MPI_STATUS_IGNORE);
  while (flag == 0) MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(in == out);
}

TEST_CASE_FIXTURE(Isolated, "any, some and all") {
  Ints in = filled(3);
  Requests requests = filled(4, MPI_REQUEST_NULL);
  for (const int tag : counting(3))
    MPI_Irecv(in.data() + tag, 1, MPI_INT, left(), tag, world, requests.data() + tag + 1);
  const auto send = [](int tag) {
    MPI_Barrier(world);
    MPI_Send(&tag, 1, MPI_INT, right(), tag, world);
  };
  int flag = 1;
  int index = 0;
  int count = -1;
  Ints indices = filled(4);
  std::array<MPI_Status, 4> statuses{};
  MPI_Testany(4, requests.data(), &index, &flag, MPI_STATUS_IGNORE);
  MPI_Testsome(4, requests.data(), &count, indices.data(), statuses.data());
  CHECK(std::tuple(flag, index, count) == std::tuple(0, MPI_UNDEFINED, 0));

  send(2);
  MPI_Waitany(4, requests.data(), &index, statuses.data());
  CHECK(std::tuple(index, statuses[0].MPI_TAG) == std::tuple(3, 2));
  send(1);
  MPI_Testall(4, requests.data(), &flag, statuses.data());
  CHECK(flag == 0);
  MPI_Waitsome(4, requests.data(), &count, indices.data(), statuses.data());
  CHECK(std::tuple(count, indices[0], statuses[0].MPI_TAG) == std::tuple(1, 2, 1));
  send(0);
  while (flag == 0) MPI_Testall(4, requests.data(), &flag, statuses.data());
  CHECK(std::tuple(statuses[0].MPI_SOURCE, statuses[1].MPI_SOURCE) == std::tuple(MPI_ANY_SOURCE, left()));
  CHECK(in == counting(3));

  MPI_Waitany(4, requests.data(), &index, MPI_STATUS_IGNORE);
  MPI_Waitsome(4, requests.data(), &count, indices.data(), MPI_STATUSES_IGNORE);
  CHECK(std::tuple(index, count) == std::tuple(MPI_UNDEFINED, MPI_UNDEFINED));
}

TEST_CASE_FIXTURE(Isolated, "a persistent receive keeps its wildcards, and a freed send still arrives") {
  const Ints out = counting(30'000);
  Ints in = filled(30'000);
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Recv_init(in.data(), 30'000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &receive);
  for (const int tag : counting(20)) {
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Isend(out.data(), 30'000, MPI_INT, right(), tag, world, &send);
    MPI_Request_free(&send);
    MPI_Startall(1, &receive);
    MPI_Status status;
    MPI_Wait(&receive, &status);
    CHECK(status.MPI_TAG == tag);
  }
  MPI_Request_free(&receive);
  CHECK(in == out);
  MPI_Barrier(world);
}

TEST_CASE_FIXTURE(Isolated, "sendrecv_replace, and the null process") {
  Ints values = counting(50'000, rank());
  MPI_Sendrecv_replace(values.data(), 50'000, MPI_INT, right(), 0, left(), 0, world, MPI_STATUS_IGNORE);
  CHECK(values == counting(50'000, left()));
  MPI_Status status;
  MPI_Sendrecv(values.data(), 1, MPI_INT, MPI_PROC_NULL, 0, &values[1], 1, MPI_INT, MPI_PROC_NULL, 0, world,
               &status);
  CHECK(std::tuple(status.MPI_SOURCE, status.MPI_TAG, count_in(status)) ==
        std::tuple(MPI_PROC_NULL, MPI_ANY_TAG, 0));
}

TEST_CASE_FIXTURE(Isolated, "a receive can be cancelled") {
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, left(), 9, world, &request);
  MPI_Cancel(&request);
  CHECK(cancelled(request));
}

TEST_CASE_FIXTURE(Isolated, "long messages arrive whole, whenever their sender is in MPI") {
  Dice shared_dice(5);
  Dice own_dice(static_cast<unsigned>(rank()));
  for (int round = 0; round < 30; ++round) {
    const Ints counts{shared_dice.between(4000, 400'000), shared_dice.between(4000, 40'000)};
    std::vector<Ints> sent;
    std::vector<Ints> got;
    Requests requests = filled(4, MPI_REQUEST_NULL);
    for (std::size_t index = 0; index < 2; ++index) {
      MPI_Irecv(got.emplace_back(filled(counts[index])).data(), counts[index], MPI_INT, left(), 0, world,
                &requests[index]);
      MPI_Isend(sent.emplace_back(counting(counts[index], round + rank())).data(), counts[index], MPI_INT,
                right(), 0, world, &requests[2 + index]);
    }
    for (int pending = 4, index = 0, flag = 0; pending > 0; pending -= flag) {
      if (round % size() == rank() && own_dice.one_in(2)) ::usleep(50);
      MPI_Testany(4, requests.data(), &index, &flag, MPI_STATUS_IGNORE);
      // The buffer of a complete send is the program's again.
      if (flag != 0 && index >= 2) std::ranges::fill(sent[static_cast<std::size_t>(index - 2)], -2);
    }
    for (std::size_t index = 0; index < 2; ++index)
      CHECK(got[index] == counting(counts[index], round + left()));
  }
}

TEST_CASE_FIXTURE(Isolated, "berth: an offered send can be cancelled") {
  const int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(&value, 1, MPI_INT, right(), 9, world, &request);
  MPI_Cancel(&request);
  CHECK(cancelled(request));
  MPI_Barrier(world);
  int flag = 1;
  MPI_Iprobe(left(), 9, world, &flag, MPI_STATUS_IGNORE);
  CHECK(flag == 0);
}

TEST_CASE_FIXTURE(Isolated, "berth: a rank sleeps while it waits for a message, or for room to send") {
  if (size() < 2) return;
  int pid = ::getpid();
  MPI_Bcast(&pid, 1, MPI_INT, 1, world);
  const auto await_sleep = [&] {
    for (std::string state; state != "S"; ::usleep(1000)) {
      std::ifstream("/proc/" + std::to_string(pid) + "/stat") >> state >> state >> state;
    }
  };
  constexpr int flood = 2000;
  int value = 0;
  if (rank() == 0) {
    await_sleep();
    MPI_Send(&value, 1, MPI_INT, 1, 0, world);
    MPI_Recv(&value, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
    await_sleep();
    for (int left = flood - 1; left > 0; --left) MPI_Recv(&value, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
    CHECK(value == flood - 1);
  } else if (rank() == 1) {
    MPI_Recv(&value, 1, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
    for (const int number : counting(flood)) MPI_Send(&number, 1, MPI_INT, 0, 0, world);
  }
}

}  // namespace berth::test
