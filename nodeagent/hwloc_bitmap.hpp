#pragma once

#include <hwloc.h>

#include <memory>
#include <set>

namespace berth {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

inline Bitmap new_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

// An infinite bitmap, such as "4-", gives no CPUs.
inline std::set<int> cpus_in(hwloc_const_bitmap_t bitmap) {
  std::set<int> cpus;
  for (int cpu = hwloc_bitmap_first(bitmap), last = hwloc_bitmap_last(bitmap); cpu >= 0 && cpu <= last;
       cpu = hwloc_bitmap_next(bitmap, cpu))
    cpus.insert(cpu);
  return cpus;
}

}  // namespace berth
