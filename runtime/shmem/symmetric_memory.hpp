#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/bootstrap/process.hpp"

namespace berth::runtime::shmem {

// An offset in a PE's symmetric memory, which is laid out in the same way on every PE:
//
//   | the library's team slots | the heap | the program's globals |
using Offset = std::size_t;

// Where this process sees a PE's symmetric memory and its mailbox. Both are null for a PE on another machine.
struct PeMapping {
  std::byte* memory = nullptr;
  shm::Mailbox* mailbox = nullptr;
};

// All that a put needs to find its target. It is a global variable, so that each field is one load away. It
// is empty while the library is not running, which sends every call down the slow path.
struct AddressMap {
  bool has(int pe) const { return static_cast<unsigned>(pe) < pes; }

  // The callers' `room` is never zero. The compiler cannot see that, so this spares it the test for one byte.
  static bool fits(std::size_t length, std::size_t room) {
    return (__builtin_constant_p(length) != 0 && length == 1) || length <= room;
  }

  // Sets the offset of the bytes. Returns false unless they are all symmetric.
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
  const PeMapping* mappings = nullptr;
  unsigned pes = 0;
};
inline AddressMap address_map;

// Maps the symmetric memory of all of a machine's PEs into each, and fills in `address_map`.
class SymmetricMemory {
 public:
  // The heap has the same address on every PE, modulo this.
  static constexpr std::size_t max_alignment = std::size_t{1} << 30;

  // This is collective. All PEs use the sizes that PE 0 gives.
  SymmetricMemory(Process& process, const shm::Segment& segment, std::size_t own_words,
                  std::size_t heap_size);
  SymmetricMemory(const SymmetricMemory&) = delete;
  SymmetricMemory& operator=(const SymmetricMemory&) = delete;
  ~SymmetricMemory();

  std::byte* own_words() const { return own_.data(); }
  std::span<std::byte> heap() const { return own_.subspan(heap_start_); }
  // Returns "", or says how this PE's sizes differ from PE 0's.
  const std::string& fault() const { return fault_; }

 private:
  std::unique_ptr<shm::SharedMemory> memory_;
  std::span<std::byte> reserved_;
  std::span<std::byte> own_;
  Offset heap_start_;
  std::vector<PeMapping> mappings_;
  std::string fault_;
};

}  // namespace berth::runtime::shmem
