#include "runtime/mpi/fortran/attribute_values.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "runtime/mpi/fortran/sentinels.hpp"
#include "runtime/mpi/fortran_hooks.hpp"

namespace berth::runtime::fortran {
namespace {

static_assert(std::endian::native == std::endian::little, "C reads what MPI_ATTR_PUT stored as an int");

struct Box {
  MPI_Aint value;
  // The attributes that point to it. A copy function of C's may share it among several.
  int uses = 0;
};

struct Boxes {
  std::mutex mutex;
  std::unordered_map<void*, std::unique_ptr<Box>> by_address;
};

// The set is never destroyed, because a program may call MPI_Finalize as it exits.
Boxes& boxes() {
  static auto* const all = new Boxes;
  return *all;
}

void count_box_use(void* stored, int change) {
  const std::scoped_lock lock(boxes().mutex);
  const auto box = boxes().by_address.find(stored);
  if (box != boxes().by_address.end() && (box->second->uses += change) <= 0) boxes().by_address.erase(box);
}

bool is_predefined(int key) {
  static constexpr std::array keys{
      MPI_TAG_UB, MPI_HOST,     MPI_IO,       MPI_WTIME_IS_GLOBAL, MPI_UNIVERSE_SIZE,     MPI_LASTUSEDCODE,
      MPI_APPNUM, MPI_WIN_BASE, MPI_WIN_SIZE, MPI_WIN_DISP_UNIT,   MPI_WIN_CREATE_FLAVOR, MPI_WIN_MODEL};
  return std::ranges::find(keys, key) != keys.end();
}

}  // namespace

void* boxed(MPI_Aint value) {
  berth_observe_attributes(count_box_use);
  auto box = std::make_unique<Box>(Box{value});
  void* const address = &box->value;
  const std::scoped_lock lock(boxes().mutex);
  boxes().by_address.emplace(address, std::move(box));
  return address;
}

void discard_box(void* stored) {
  const std::scoped_lock lock(boxes().mutex);
  boxes().by_address.erase(stored);
}

int c_key(MPI_Fint key) {
  return key >= 0 && is_predefined(key - sentinels.key_offset) ? key - sentinels.key_offset : key;
}

MPI_Aint attribute_value(int key, void* stored) {
  if (key == MPI_WIN_SIZE) return *static_cast<MPI_Aint*>(stored);
  if (key != MPI_WIN_BASE && is_predefined(key)) return *static_cast<int*>(stored);
  const std::scoped_lock lock(boxes().mutex);
  return boxes().by_address.contains(stored) ? *static_cast<MPI_Aint*>(stored)
                                             : reinterpret_cast<MPI_Aint>(stored);
}

}  // namespace berth::runtime::fortran
