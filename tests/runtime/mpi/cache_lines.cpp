// Counts the cache lines of other ranks that each rank touches in a short collective. It runs on 128 ranks,
// whose BERTH_LOCALITY describes two sockets. It traces the real library: the shared segment is protected, so
// each access faults, is noted, and is then let through for one instruction.
//
// The first page of each mailbox is left out. Only sleeping and flow control change it, and ranks that each
// have a core do neither in a run of short collectives.
#include <mpi.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <string>

#include "runtime/transport/shm/segment.hpp"
#include "tests/runtime/mpi/world.hpp"

namespace berth::test {
namespace {

using runtime::shm::cache_line;
using runtime::shm::CollectiveSlot;
using runtime::shm::Mailbox;
using runtime::shm::page;

constexpr std::size_t ranks = 128;
constexpr greg_t trap_flag = 0x100;

// The signal handlers use these, and must not allocate.
std::uintptr_t slots = 0;
std::uintptr_t mailboxes = 0;
std::array<std::uintptr_t, 4096> touched;
std::size_t touched_count = 0;
std::array<std::uintptr_t, 4> open_pages;
std::size_t open_count = 0;

void protect(std::uintptr_t start, std::size_t length, int protection) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (::mprotect(reinterpret_cast<void*>(start), length, protection) != 0) std::abort();
}

void on_fault(int /*signal*/, siginfo_t* fault, void* context) {
  const std::uintptr_t line = reinterpret_cast<std::uintptr_t>(fault->si_addr) & -cache_line;
  if (line < slots || line >= mailboxes + ranks * sizeof(Mailbox)) std::abort();
  if (std::count(touched.data(), touched.data() + touched_count, line) == 0)
    touched.at(touched_count++) = line;
  protect(open_pages.at(open_count++) = line & -page, page, PROT_READ | PROT_WRITE);
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] |= trap_flag;
}

void after_instruction(int /*signal*/, siginfo_t* /*trap*/, void* context) {
  while (open_count > 0) protect(open_pages[--open_count], page, PROT_NONE);
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
}

void prepare_tracing() {
  // The segment shows as up to three lines, because this rank's mailbox has a NUMA policy of its own.
  std::map<ino_t, std::pair<std::uintptr_t, std::uintptr_t>> files;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:berth") == std::string::npos) continue;
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    ino_t inode = 0;
    std::string skipped;
    char dash = 0;
    std::istringstream(line) >> std::hex >> start >> dash >> end >> skipped >> skipped >> skipped >>
        std::dec >> inode;
    files.try_emplace(inode, start, end).first->second.second = end;
  }
  for (const auto& [inode, range] : files) {
    const std::size_t length = range.second - range.first;
    if (length < ranks * sizeof(Mailbox)) continue;
    if (length > ranks << 21) std::abort();  // That would be more than 2 MiB for each rank.
    slots = range.first + sizeof(runtime::shm::SegmentHeader);
    mailboxes = range.second - ranks * sizeof(Mailbox);
  }
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = on_fault;
  ::sigaction(SIGSEGV, &action, nullptr);
  action.sa_sigaction = after_instruction;
  ::sigaction(SIGTRAP, &action, nullptr);
}

void protect_segment(int protection) {
  protect(slots, mailboxes - slots, protection);
  for (std::size_t owner = 0; owner < ranks; ++owner) {
    if (static_cast<int>(owner) != rank())
      protect(mailboxes + owner * sizeof(Mailbox) + page, sizeof(Mailbox) - page, protection);
  }
}

int owner_of(std::uintptr_t line) {
  return static_cast<int>(line < mailboxes ? (line - slots) / sizeof(CollectiveSlot) % ranks
                                           : (line - mailboxes) / sizeof(Mailbox));
}

struct Counts {
  // The most that any rank touches, and the most ranks that it touches them of.
  int lines = 0;
  int neighbours = 0;
  // The sum over all ranks.
  int lines_across_sockets = 0;
};

template <class Collective>
Counts count_one(Collective collective) {
  touched_count = 0;
  protect_segment(PROT_NONE);
  collective();
  protect_segment(PROT_READ | PROT_WRITE);

  const char* const locality = std::getenv("BERTH_LOCALITY");
  const int socket = locality != nullptr ? std::stoi(locality) : 0;
  Ints sockets = filled(size());
  MPI_Allgather(&socket, 1, MPI_INT, sockets.data(), 1, MPI_INT, world);
  Counts counts;
  std::set<int> owners;
  for (std::size_t index = 0; index < touched_count; ++index) {
    const int owner = owner_of(touched[index]);
    if (owner == rank()) continue;
    ++counts.lines;
    owners.insert(owner);
    if (sockets[static_cast<std::size_t>(owner)] != socket) ++counts.lines_across_sockets;
  }
  counts.neighbours = static_cast<int>(owners.size());
  MPI_Allreduce(MPI_IN_PLACE, &counts.lines, 1, MPI_INT, MPI_MAX, world);
  MPI_Allreduce(MPI_IN_PLACE, &counts.neighbours, 1, MPI_INT, MPI_MAX, world);
  MPI_Allreduce(MPI_IN_PLACE, &counts.lines_across_sockets, 1, MPI_INT, MPI_SUM, world);
  return counts;
}

// Each collective has a communicator of its own, so that the exchange of the counts does not show it who is
// done. There are enough rounds for every flag to be reused.
template <class Collective>
bool stays_within(Counts limits, const char* name, Collective collective) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  for (int round = 0; round < 6; ++round) collective(comm, round);
  Counts most;
  for (int round = 0; round < 6; ++round) {
    const Counts counts = count_one([&] { collective(comm, round); });
    most = {std::max(most.lines, counts.lines), std::max(most.neighbours, counts.neighbours),
            std::max(most.lines_across_sockets, counts.lines_across_sockets)};
  }
  MPI_Comm_free(&comm);
  if (rank() == 0) {
    std::printf("%s: %d lines of %d ranks, and %d lines across the sockets\n", name, most.lines,
                most.neighbours, most.lines_across_sockets);
  }
  return most.lines_across_sockets > 0 && most.lines <= limits.lines &&
         most.neighbours <= limits.neighbours && most.lines_across_sockets <= limits.lines_across_sockets;
}

bool all_stay_within_limits() {
  constexpr Counts limits{.lines = 32, .neighbours = 32, .lines_across_sockets = 8};
  // A packet through an inbox takes a cell and the ring's two counters.
  constexpr Counts message_limits{.lines = 3 * 16, .neighbours = 16, .lines_across_sockets = 8};
  double value = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  const auto root_in = [](int round) { return round * 25; };
  const std::array results{
      stays_within(limits, "barrier", [](MPI_Comm comm, int /*round*/) { MPI_Barrier(comm); }),
      stays_within(limits, "allreduce",
                   [&](MPI_Comm comm, int /*round*/) {
                     MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, comm);
                   }),
      stays_within(limits, "broadcast",
                   [&](MPI_Comm comm, int round) { MPI_Bcast(&value, 1, MPI_DOUBLE, root_in(round), comm); }),
      stays_within(message_limits, "nonblocking allreduce",
                   [&](MPI_Comm comm, int /*round*/) {
                     MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, comm, &request);
                     MPI_Wait(&request, MPI_STATUS_IGNORE);
                   }),
      stays_within(message_limits, "persistent barrier", [&](MPI_Comm comm, int /*round*/) {
        MPI_Barrier_init(comm, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
      })};
  return std::ranges::count(results, false) == 0;
}

}  // namespace
}  // namespace berth::test

int main() {
  MPI_Init(nullptr, nullptr);
  berth::test::prepare_tracing();
  const bool holds = berth::test::all_stay_within_limits();
  MPI_Finalize();
  return holds ? 0 : 1;
}
