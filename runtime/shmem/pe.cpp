#include "runtime/shmem/pe.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "runtime/shmem/allocation.hpp"
#include "runtime/shmem/collectives.hpp"
#include "runtime/shmem/splits.hpp"
#include "runtime/shmem/team_table.hpp"
#include "runtime/support/backoff.hpp"

namespace berth::runtime::shmem {
namespace {

// The process that called shmem_init, or zero. A child of fork() must not finalize when it exits.
pid_t starter = 0;
int unfinished_starts = 0;

void finish() {
  if (running_pe == nullptr) return;
  Pe& pe = self();
  Process& process = pe.process;
  barrier(pe.teams->finalize_team());
  try {
    process.drain_network(ProgrammingModel::shmem);
    delete std::exchange(running_pe, nullptr);
    process.release();
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

// The standard allows a program that called start_pes just to end, and others do it too.
void finish_at_exit(int status, void* /*unused*/) {
  if (status != 0 || ::getpid() != starter) return;
  current_call = "shmem_finalize at exit";
  finish();
}

void show_settings(const Pe& pe) {
  const Settings& settings = pe.settings;
  if (settings.debug) {
    report("on " + node_name() + ", which has " + std::to_string(pe.process.machines.here.size()) + " of " +
           std::to_string(pe.process.pmi.size()) + " PEs. Globals take " +
           std::to_string(address_map.globals_size) + " bytes");
  }
  if (pe.number != 0) return;
  if (settings.show_version || settings.show_info)
    std::printf("%s, OpenSHMEM %d.%d\n", SHMEM_VENDOR_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
  if (settings.show_info) std::fputs(describe(settings).c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

void report(const std::string& words) {
  const std::string who = running_pe != nullptr ? "PE " + std::to_string(self().number) + ": " : "";
  std::fprintf(stderr, "berth: %s%s: %s.\n", who.c_str(), current_call, words.c_str());
}

void fail(const std::string& cause) {
  report(cause);
  exit_job(1);
}

void fail_not_running() { fail("it was called before shmem_init or after shmem_finalize"); }

void exit_job(int status) {
  if (running_pe != nullptr) self().process.pmi.abort(status);
  std::fflush(nullptr);
  ::_exit(status);
}

Pe::Pe(int thread_level)
    : thread_level(thread_level),
      memory(process, *segment, sizeof(TeamSlots), settings.heap_size + Heap::overhead),
      heap(std::make_unique<Heap>(memory.heap())),
      teams(std::make_unique<Teams>(process, *reinterpret_cast<TeamSlots*>(memory.own_words()))) {
  if (!process.join_network()) return;
  remote = std::make_unique<Remote>(process.remote_access(), address_map.mappings[number],
                                    address_map.heap_end + address_map.globals_size);
  // No request may come before this PE's memory is exposed.
  process.pmi.barrier();
}

Pe::~Pe() = default;

void Pe::wait_longer(const std::function<bool()>& met, ProcessId awaited) {
  const auto progress = [this] { return remote && remote->poll(); };
  if (has_threads()) {
    for (Backoff backoff; !met();) progress() ? backoff.reset() : backoff.pause();
    return;
  }
  for (bool slept_long = false; !met();) {
    if (progress()) {
      wait_policy_.reset();
      slept_long = false;
      continue;
    }
    if (slept_long) {
      const std::string what = awaited == anyone ? "another PE's write" : "PE " + std::to_string(awaited);
      record_.report_blocked(std::string(current_call) + ", waiting for " + what, false);
    }
    slept_long = wait_policy_.pause();
  }
  wait_policy_.reset();
}

void Pe::poll_and_yield() {
  if (remote && remote->poll()) return;
  has_threads() ? std::this_thread::yield() : wait_policy_.yield_if_needed();
}

int start(int wanted_level) {
  ++unfinished_starts;
  if (running_pe != nullptr) return self().thread_level;
  if (starter != 0) fail("OpenSHMEM cannot start again after its last shmem_finalize");
  starter = ::getpid();
  try {
    running_pe = new Pe(std::clamp(wanted_level, SHMEM_THREAD_SINGLE, SHMEM_THREAD_MULTIPLE));
  } catch (const std::system_error& error) {
    const bool too_large =
        error.code() == std::errc::not_enough_memory || error.code() == std::errc::file_too_large;
    fail(error.what() +
         std::string(too_large ? ". A lower SHMEM_SYMMETRIC_SIZE needs less address space" : ""));
  } catch (const std::exception& error) {
    fail(error.what());
  }
  Pe& pe = self();
  if (report_any_fault(SHMEM_TEAM_WORLD, pe.settings.fault.empty() ? pe.memory.fault() : pe.settings.fault)) {
    // An abort would kill the other PEs before they had printed their messages.
    finish();
    std::exit(1);
  }
  show_settings(pe);
  ::on_exit(finish_at_exit, nullptr);
  return pe.thread_level;
}

void finish_one() {
  if (running_pe != nullptr) --unfinished_starts > 0 ? barrier(world()) : finish();
}

}  // namespace berth::runtime::shmem
