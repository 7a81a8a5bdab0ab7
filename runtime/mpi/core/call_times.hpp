#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <unordered_map>

namespace berth::runtime::mpi {

// Adds up the time that a process spends in each MPI function, for `mpirun -M`.
class CallTimes {
 public:
  // `function` must be a string literal, since its address is the key.
  void add(const char* function, std::chrono::nanoseconds time) { totals_[function].add({1, time}); }

  // Returns at most `room` bytes of words that read time:FUNCTION=CALLS,NANOSECONDS, the costliest first. The
  // functions that do not fit are summed up as "other".
  std::string to_text(std::size_t room) const;

 private:
  struct Total {
    std::uint64_t calls = 0;
    std::chrono::nanoseconds time{};

    void add(const Total& more) {
      calls += more.calls;
      time += more.time;
    }
  };

  std::unordered_map<const char*, Total> totals_;
};

}  // namespace berth::runtime::mpi
