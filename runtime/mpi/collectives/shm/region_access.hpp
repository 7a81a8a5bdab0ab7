#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <utility>

#include "runtime/mpi/collectives/shm/algorithms.hpp"

// What the algorithms in this folder have in common.
namespace berth::runtime::mpi::in_shm {

using shm::staging_buffer_size;
using shm::Step;

// One collective's access to its communicator's region. It has the region's calls in a form that blocks.
class RegionAccess {
 public:
  // All ranks must give the same size. One that reads a different size notes MPI_ERR_TRUNCATE.
  RegionAccess(const Comm& comm, Schedule& schedule, std::size_t total_size)
      : region_(**comm.region),
        comm_(comm),
        schedule_(schedule),
        total_size_(static_cast<std::uint32_t>(total_size)) {}

  Step next_step() { return region_.next_step(); }
  const shm::LocalityTree& tree(int root) { return region_.tree(root); }

  // Publishes this rank's data for the step, which `fill(destination)` writes.
  template <class Fill>
  void publish(Step step, std::size_t length, Fill fill, shm::Readers readers = {}) {
    std::byte* buffer = region_.try_claim(step, length, readers);
    if (buffer == nullptr) [[unlikely]] {
      world_.progress.wait_until(
          [&] { return (buffer = region_.try_claim(step, length, readers)) != nullptr; },
          [] { return "other ranks to read its part of a collective"; });
    }
    if (chooses_stores(length)) region_.write_record(step, comm_.rank) = {};
    fill(buffer);
    region_.publish(step, total_size_);
  }

  // Returns the rank's data for the step, when it is there. `length` is what that rank gave to publish().
  const std::byte* read(Step step, int rank, std::size_t length) {
    if (rank != comm_.rank) {
      const shm::CollectiveFlag* flag = nullptr;
      const auto is_set = [&] { return (flag = region_.try_read(step, rank)) != nullptr; };
      if (!world_.progress.spin_briefly(is_set)) flag = wait_for_flag(step, rank);
      if (flag->total_size != total_size_) [[unlikely]] {
        note_mismatch(rank);
      }
    }
    return region_.data(step, rank, length);
  }

  // These two are like publish() and read(), but the data is written with the kind of stores that the next
  // rank reads fastest. It may be shorter than the `length` of the step.
  void publish_copy(Step step, std::size_t length, std::span<const std::byte> bytes) {
    publish(step, length, [&](std::byte* buffer) {
      const auto copy = [&] { copy_bytes(buffer, bytes.data(), bytes.size()); };
      if (!chooses_stores(length)) return copy();
      const ProcessId next = comm_.peer(comm_.rank_at(1)).process;
      region_.write_record(step, comm_.rank) =
          store_choice().write(next, buffer, bytes.data(), bytes.size(), copy);
    });
  }
  template <class Use>
  void use(Step step, int rank, std::size_t length, Use use_data) {
    const std::byte* const bytes = read(step, rank, length);
    if (!chooses_stores(length) || rank != previous_rank() || has_mismatch_) return use_data(bytes);
    store_choice().read(comm_.peer(rank).process, region_.write_record(step, rank), [&] { use_data(bytes); });
  }
  int previous_rank() const { return comm_.rank_at(-1); }

  void done(Step step) {
    region_.done(step);
    world_.transports().count_progress();
    // A wait that ends at once does not poll. So a long run of collectives would starve other messages.
    if (step % 64 == 0) world_.progress.poll();
  }

  // Each rank starts with the one after itself, so that they do not all read the same cache line at once.
  template <class Visit>
  void for_other_ranks(Visit visit) const {
    for (int rank = comm_.rank + 1; rank < comm_.size(); ++rank) visit(rank);
    for (int rank = 0; rank < comm_.rank; ++rank) visit(rank);
  }

 private:
  shm::StoreChoice& store_choice() { return world_.transports().endpoint().store_choice(); }
  bool chooses_stores(std::size_t length) {
    return length >= shm::page && !world_.transports().is_oversubscribed();
  }

  [[gnu::noinline]] const shm::CollectiveFlag* wait_for_flag(Step step, int rank) {
    const shm::CollectiveFlag* flag = nullptr;
    world_.progress.wait_until([&] { return (flag = region_.try_read(step, rank)) != nullptr; },
                               [&] { return "rank " + std::to_string(comm_.peer(rank).process); });
    return flag;
  }

  [[gnu::noinline, gnu::cold]] void note_mismatch(int rank) {
    has_mismatch_ = true;
    schedule_.note_failure(
        {MPI_ERR_TRUNCATE, "rank " + std::to_string(rank) + " gave another amount of data"});
  }

  World& world_ = world();
  shm::CollectiveRegion& region_;
  const Comm& comm_;
  Schedule& schedule_;
  std::uint32_t total_size_;
  bool has_mismatch_ = false;
};

// Long data moves in fragments, one in each step. If each rank has a core, short fragments let writers and
// readers work at the same time, within their caches. If ranks share cores, each step costs them all a turn
// on a CPU, and so the fragments are as long as they can be.
inline std::size_t fragment_size_for(std::size_t size) {
  if (world().transports().is_oversubscribed()) return staging_buffer_size;
  return std::clamp<std::size_t>(std::bit_floor(size / 4), 8192, staging_buffer_size);
}

// Returns how many of the `length` bytes from `start` lie within a buffer of `size` bytes.
inline std::size_t length_within(std::size_t start, std::size_t length, std::size_t size) {
  return start < size ? std::min(length, size - start) : 0;
}

// Calls `write(start)` for each fragment, which returns its step, and `read(step, start)` one fragment
// later. So a rank publishes its next fragment before it waits for the others' current one.
template <class Write, class Read>
void pipeline(std::size_t size, std::size_t fragment, Write write, Read read) {
  Step step = write(0);
  std::size_t start = 0;
  for (; start + fragment < size; start += fragment)
    read(std::exchange(step, write(start + fragment)), start);
  read(step, start);
}

// Computes out = operand(0) OP (operand(1) OP ... operand(p - 1)).
template <class Operand>
void combine_all(Operand operand, std::byte* out, std::size_t count, const Comm& comm,
                 const Combiner& combiner) {
  const std::byte* right = operand(comm.size() - 1);
  for (int rank = comm.size() - 2; rank >= 0; --rank, right = out)
    combiner.kernel()(operand(rank), right, out, count);
}

}  // namespace berth::runtime::mpi::in_shm
