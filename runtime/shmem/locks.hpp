#pragma once

namespace berth::runtime::shmem {

// PEs get a lock in the order of asking.
void set_lock(long* lock);
bool try_lock(long* lock);
void clear_lock(long* lock);

}  // namespace berth::runtime::shmem
