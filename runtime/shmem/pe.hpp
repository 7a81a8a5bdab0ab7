#pragma once

#include <shmem.h>

#include <memory>
#include <string>

#include "runtime/shmem/remote.hpp"
#include "runtime/shmem/settings.hpp"
#include "runtime/transport/shm/wait_policy.hpp"

// shmem/ is the OpenSHMEM library. A PE, or processing element, is what MPI calls a rank.
//
// One shmem_put takes this path:
//  1. The entry point, which is generated from bindings/functions.txt, calls put() in access.hpp.
//  2. The AddressMap (symmetric_memory.hpp) turns the address into an offset in symmetric memory.
//  3. Each PE maps the symmetric memory of all PEs on its machine, so a put to one of those is a memcpy.
//  4. A put to another machine goes through remote.hpp to the layer that MPI's windows use too
//     (transport/remote/engine.hpp). shmem_quiet waits until it is confirmed.
// Collectives, locks and team splits are built on those puts, gets and atomics.
//
// These always hold:
//  - An access completes whatever the target's program is doing.
//  - OpenSHMEM has no error handlers, so a wrong call ends the job, with a message that names the call.
namespace berth::runtime::shmem {

class Heap;
class Teams;

// The function that this thread is in.
[[gnu::tls_model("initial-exec")]] inline thread_local const char* current_call = "";

// These two print a message that names the PE and the call. The second then ends the job.
void report(const std::string& words);
[[noreturn]] void fail(const std::string& cause);
[[noreturn]] void exit_job(int status);

// All of the library's state, from shmem_init to shmem_finalize.
class Pe {
 public:
  // What a wait on this PE's own memory is waiting for, since any PE may write there.
  static constexpr ProcessId anyone = -1;

  explicit Pe(int thread_level);
  Pe(const Pe&) = delete;
  Pe& operator=(const Pe&) = delete;
  ~Pe();

  // `met()` is not called again once it was true. `awaited` is for the report of a deadlock.
  template <class Condition>
  void wait_until(Condition&& met, ProcessId awaited) {
    if (!met() && (has_threads() || remote || !wait_policy_.spin_briefly(met)))
      wait_longer(std::ref(met), awaited);
    // Accesses send no packets that the launcher could count, so this shows it that the job makes progress.
    if (!has_threads()) record_.count_sent(), record_.count_received();
  }
  // Call this after a test that failed, in a call that must not block.
  void poll_and_yield();

  bool has_threads() const { return thread_level == SHMEM_THREAD_MULTIPLE; }

  const Settings settings = read_settings();
  const int thread_level;
  Process& process = Process::acquire();
  const ProcessId number = process.pmi.rank();
  // The segment is used only for sleeping and waking. It carries no packets.
  const std::unique_ptr<shm::Segment> segment = process.open_segment(ProgrammingModel::shmem);
  shm::Wakeup wakeup{*segment, number};
  SymmetricMemory memory;
  // It is null for a job on one machine.
  std::unique_ptr<Remote> remote;
  std::unique_ptr<Heap> heap;
  std::unique_ptr<Teams> teams;

 private:
  void wait_longer(const std::function<bool()>& met, ProcessId awaited);

  shm::WaitPolicy wait_policy_{*segment, wakeup, !process.machines.is_one()};
  RankRecord& record_ = process.record_mapping.record();
};

// This is a plain pointer, because a program may call shmem_finalize from an exit handler, after static
// objects have been destroyed.
inline Pe* running_pe = nullptr;

inline Pe& self() { return *running_pe; }

[[noreturn]] void fail_not_running();

inline void enter(const char* call) {
  current_call = call;
  if (running_pe == nullptr) fail_not_running();
}

// These are shmem_init_thread, which returns the thread level, and shmem_finalize. The calls may nest, and
// the library runs until each start has had its finish.
int start(int wanted_level);
void finish_one();

}  // namespace berth::runtime::shmem
