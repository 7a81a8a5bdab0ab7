#pragma once

#include <shmem.h>

#include <memory>
#include <string>

#include "runtime/shmem/backoff.hpp"
#include "runtime/shmem/remote.hpp"
#include "runtime/shmem/settings.hpp"
#include "runtime/transport/shm/wait_policy.hpp"

namespace berth::runtime::shmem {

class Heap;
class Teams;

// The function that this thread is in.
[[gnu::tls_model("initial-exec")]] inline thread_local const char* current_call = "";

// Both name the PE and the call.
void report(const std::string& words);
[[noreturn]] void fail(const std::string& cause);
[[noreturn]] void exit_job(int status);

// All of the library's state, from shmem_init to shmem_finalize.
class Pe {
 public:
  // For a wait on this PE's own memory.
  static constexpr ProcessId anyone = -1;

  explicit Pe(int thread_level);
  Pe(const Pe&) = delete;
  Pe& operator=(const Pe&) = delete;
  ~Pe();

  // `met()` is not called again once it has held.
  template <class Condition>
  void wait_until(Condition&& met, ProcessId awaited) {
    if (!met() && (has_threads() || remote || !wait_policy_.spin_briefly(met)))
      wait_longer(std::ref(met), awaited);
    // So the launcher sees a job that moves.
    if (!has_threads()) record_.count_sent(), record_.count_received();
  }
  // After a look that found nothing, in a call that must return.
  void give_way();

  bool has_threads() const { return thread_level == SHMEM_THREAD_MULTIPLE; }

  const Settings settings = read_settings();
  const int thread_level;
  Process& process = Process::acquire();
  const ProcessId number = process.pmi.rank();
  // Only for sleeping and waking. It carries no packets.
  const std::unique_ptr<shm::Segment> segment = process.open_segment(ProgrammingModel::shmem);
  shm::Wakeup wakeup{*segment, number};
  SymmetricMemory memory;
  // Null for a job on one machine.
  std::unique_ptr<Remote> remote;
  std::unique_ptr<Heap> heap;
  std::unique_ptr<Teams> teams;

 private:
  void wait_longer(const std::function<bool()>& met, ProcessId awaited);

  shm::WaitPolicy wait_policy_{*segment, wakeup, !process.machines.is_one()};
  RankRecord& record_ = process.record_mapping.record();
};

// A plain pointer: a program may call shmem_finalize from an exit handler, after static objects are gone.
inline Pe* running_pe = nullptr;

inline Pe& self() { return *running_pe; }

[[noreturn]] void fail_outside();

inline void enter(const char* call) {
  current_call = call;
  if (running_pe == nullptr) fail_outside();
}

// Gives the thread level.
int start(int wanted_level);
void finish();

}  // namespace berth::runtime::shmem
