#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/mpi/common/failure.hpp"

namespace berth::mpi {

// Objects that a program names by handle. They never move, and a freed slot is used again, so a steady
// state allocates nothing. A handle is `base` plus an index; MPICH keeps the kind in the top bits too.
template <class Object, std::uint32_t base>
class HandleTable {
 public:
  struct Entry {
    int handle;
    Object& object;
  };

  // Then add() allocates nothing.
  bool has_vacancy() const { return vacant_ != nullptr; }

  template <class... Arguments>
  Entry add(Arguments&&... arguments) {
    if (!has_vacancy()) [[unlikely]] {
      grow();
    }
    Slot& slot = *vacant_;
    Slot* const next = slot.next_vacant;
    if (slot.object) __builtin_unreachable();
    Object& object = slot.object.emplace(std::forward<Arguments>(arguments)...);
    vacant_ = next;
    return {slot.handle, object};
  }

  Object* find(int handle) const {
    const std::uint32_t index = static_cast<std::uint32_t>(handle) - base;
    return index < size_ && slots_[index]->object ? &*slots_[index]->object : nullptr;
  }

  // The handle must be one that find() knows.
  void remove(int handle) {
    Slot& slot = *slots_[static_cast<std::uint32_t>(handle) - base];
    slot.object.reset();
    slot.next_vacant = vacant_;
    vacant_ = &slot;
  }

 private:
  struct Slot {
    std::optional<Object> object;
    int handle = 0;
    Slot* next_vacant = nullptr;
  };

  [[gnu::noinline]] void grow() {
    constexpr std::uint32_t most = 1 << 26;
    if (size_ == most) fail(MPI_ERR_NO_MEM, "too many objects of one kind have not been freed");
    vacant_ = slots_.emplace_back(std::make_unique<Slot>()).get();
    vacant_->handle = static_cast<int>(base + size_++);
  }

  std::vector<std::unique_ptr<Slot>> slots_;
  std::uint32_t size_ = 0;
  Slot* vacant_ = nullptr;
};

}  // namespace berth::mpi
