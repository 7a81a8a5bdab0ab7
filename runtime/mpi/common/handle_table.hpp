#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi {

// Holds the objects of one kind that a program names by handles. A handle is `base` plus an index, and the
// top bits of `base` show the kind, as in MPICH. The objects never move. A freed slot is used again, so a
// program in a steady state allocates nothing.
template <class Object, auto base>
class HandleTable {
 public:
  using Handle = decltype(base);

  struct Entry {
    Handle handle;
    Object& object;
  };

  // If this is true, add() allocates nothing.
  bool has_free_slot() const { return first_free_ != nullptr; }

  template <class... Arguments>
  Entry add(Arguments&&... arguments) {
    if (!has_free_slot()) [[unlikely]] {
      grow();
    }
    Slot& slot = *first_free_;
    Slot* const next = slot.next_free;
    // This spares emplace() the code for destroying an old object.
    if (slot.object) __builtin_unreachable();
    Object& object = slot.object.emplace(std::forward<Arguments>(arguments)...);
    first_free_ = next;
    return {slot.handle, object};
  }

  Object* find(Handle handle) const {
    const std::uint32_t index = number_of(handle) - number_of(base);
    return index < size_ && slots_[index]->object ? &*slots_[index]->object : nullptr;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& slot : slots_) {
      if (slot->object) visit(*slot->object);
    }
  }

  // The handle must be one that find() knows.
  void remove(Handle handle) {
    Slot& slot = *slots_[number_of(handle) - number_of(base)];
    slot.object.reset();
    slot.next_free = first_free_;
    first_free_ = &slot;
  }

 private:
  struct Slot {
    std::optional<Object> object;
    Handle handle{};
    Slot* next_free = nullptr;
  };

  [[gnu::noinline]] void grow() {
    constexpr std::uint32_t max_objects = 1 << 26;
    if (size_ == max_objects) fail(MPI_ERR_NO_MEM, "too many objects of one kind have not been freed");
    first_free_ = slots_.emplace_back(std::make_unique<Slot>()).get();
    first_free_->handle = Handle{number_of(base) + size_++};
  }

  std::vector<std::unique_ptr<Slot>> slots_;
  std::uint32_t size_ = 0;
  Slot* first_free_ = nullptr;
};

}  // namespace berth::runtime::mpi
