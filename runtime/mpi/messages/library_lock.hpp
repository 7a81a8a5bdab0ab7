#pragma once

#include <condition_variable>
#include <mutex>

namespace berth::runtime::mpi {

// Under MPI_THREAD_MULTIPLE, one thread at a time works in the library. A callback may enter it again.
class LibraryLock {
 public:
  void lock() {
    if (depth++ == 0) mutex_.lock();
  }
  void unlock() {
    if (--depth == 0) mutex_.unlock();
  }

  // These two let other threads in meanwhile, however many times this thread has taken the lock.
  template <class Work>
  void without(Work work) {
    mutex_.unlock();
    work();
    mutex_.lock();
  }
  void sleep_on(std::condition_variable& signal) {
    std::unique_lock held(mutex_, std::adopt_lock);
    signal.wait(held);
    held.release();
  }

 private:
  static inline thread_local int depth = 0;
  std::mutex mutex_;
};

// The lock is not part of the World, because MPI_Finalize destroys the World while it holds the lock.
inline LibraryLock library_lock;

}  // namespace berth::runtime::mpi
