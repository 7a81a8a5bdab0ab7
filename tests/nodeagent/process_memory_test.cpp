#include "nodeagent/process_memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("smaps counts a shared page once, and no page of a file") {
  std::istringstream smaps(
      "00400000-00500000 r-xp 00000000 08:01 12 /usr/bin/solver\nRss: 900 kB\nPss: 900 kB\nAnonymous: 0 kB\n"
      "00600000-00700000 rw-p 00100000 08:01 12 /usr/bin/solver\nRss: 40 kB\nPss: 40 kB\nAnonymous: 8 kB\n"
      "VmFlags: rd wr mr\n"
      "7f0000000000-7f0000100000 rw-s 00000000 00:11 34 /dev/shm/berth.a1b2c3 (deleted)\n"
      "Rss: 800 kB\nPss: 200 kB\nAnonymous: 0 kB\n"
      "7f0000100000-7f0000200000 rw-p 00000000 00:00 0\nRss: 100 kB\nPss: 50 kB\nAnonymous: 100 kB\n");
  CHECK(proportional_memory_in(smaps) == Bytes{(8 + 200 + 50) << 10});
}

TEST_CASE("this kernel's smaps shows new private and shared pages") {
  const auto measure = [] {
    std::ifstream smaps("/proc/self/smaps");
    return proportional_memory_in(smaps).count;
  };
  constexpr std::int64_t size = 32 << 20;
  for (const int kind : {MAP_PRIVATE, MAP_SHARED}) {
    const std::int64_t before = measure();
    void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, kind | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    std::memset(memory, 1, size);
    CHECK(std::abs(measure() - before - size) < size / 2);
    ::munmap(memory, size);
  }
}

}  // namespace berth
