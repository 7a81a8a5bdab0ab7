#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/bootstrap/process.hpp"

namespace berth::runtime::shmem {

// A place in a PE's symmetric memory, which has the library's own words, the heap and then the globals.
using Offset = std::size_t;

// Both are null for a PE on another machine.
struct Neighbour {
  std::byte* memory = nullptr;
  shm::Mailbox* mailbox = nullptr;
};

// All that a put needs, a load away. It is empty while the library does not run.
struct AddressMap {
  bool has(int pe) const { return static_cast<unsigned>(pe) < pes; }

  // There is always room for one byte, which the compiler does not see.
  static bool fits(std::size_t length, std::size_t room) {
    return (__builtin_constant_p(length) != 0 && length == 1) || length <= room;
  }

  // False unless all the bytes are symmetric.
  bool find(const void* start, std::size_t length, Offset& offset) const {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    offset = address - first;
    if (offset < heap_end) [[likely]] {
      return fits(length, heap_end - offset);
    }
    const std::size_t place = address - globals;
    offset = heap_end + place;
    return place < globals_size && fits(length, globals_size - place);
  }
  bool is_symmetric(const void* start, std::size_t length) const {
    Offset ignored = 0;
    return find(start, length, ignored);
  }

  std::uintptr_t first = 0;
  Offset heap_end = 0;
  std::uintptr_t globals = 0;
  std::size_t globals_size = 0;
  const Neighbour* neighbours = nullptr;
  unsigned pes = 0;
};
inline AddressMap address_map;

// Maps the symmetric memory of all of a machine's PEs into each, and fills in `address_map`.
class SymmetricMemory {
 public:
  // The heap has the same address on every PE, modulo this.
  static constexpr std::size_t greatest_alignment = std::size_t{1} << 30;

  // Every PE makes one. PE 0's sizes count.
  SymmetricMemory(Process& process, const shm::Segment& segment, std::size_t own_words,
                  std::size_t heap_size);
  SymmetricMemory(const SymmetricMemory&) = delete;
  SymmetricMemory& operator=(const SymmetricMemory&) = delete;
  ~SymmetricMemory();

  std::byte* own_words() const { return own_.data(); }
  std::span<std::byte> heap() const { return own_.subspan(heap_start_); }
  // Empty, or how this PE's sizes differ from PE 0's.
  const std::string& fault() const { return fault_; }

 private:
  std::unique_ptr<shm::SharedMemory> memory_;
  std::span<std::byte> reserved_;
  std::span<std::byte> own_;
  Offset heap_start_;
  std::vector<Neighbour> neighbours_;
  std::string fault_;
};

}  // namespace berth::runtime::shmem
