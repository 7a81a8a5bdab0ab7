#include "runtime/mpi/collectives/shm/region_access.hpp"

// Reduce-scatter and allgather (Rabenseifner's scheme), for a reduce or an allreduce. Each fragment is cut
// into one part for each rank, and takes two steps:
//  1. Each rank publishes its operands for the other ranks' parts.
//  2. Each rank combines the operands of its own part and publishes that. The ranks that get the result copy
//     all the parts out.
// A rank publishes step 1 of the next fragment right after step 2 of this one, so one wait serves both.
//
// Limits: a part is at most 64 KiB / p.
// Cost:   two steps for each fragment. Each rank copies about n bytes in, combines n, and copies n out.
namespace berth::runtime::mpi::in_shm {
namespace {

// In `step`, each rank has published the result for its part of the fragment at `start`.
void gather_parts(const Reduction& reduction, RegionAccess& region, Step step, std::size_t start,
                  std::size_t part, const Comm& comm) {
  const std::size_t size = reduction.input.size();
  const auto copy_out = [&](int rank) {
    const std::size_t part_start = start + static_cast<std::size_t>(rank) * part;
    reduction.result.unpack(part_start, region.read(step, rank, part), length_within(part_start, part, size));
  };
  if (reduction.gives_result_to(comm.rank)) {
    copy_out(comm.rank);
    region.for_other_ranks(copy_out);
  }
  region.done(step);
}

}  // namespace

[[gnu::noinline]] void reduce_scatter_allgather(const Reduction& reduction, const Comm& comm,
                                                Schedule& schedule) {
  const Data& input = reduction.input;
  const std::size_t size = input.size();
  const std::size_t ranks = comm.peers.size();
  // A part is whole cache lines, and so also whole elements.
  const std::size_t part =
      std::min(staging_buffer_size / ranks, (size - 1) / ranks + shm::cache_line) & -shm::cache_line;
  const std::size_t fragment = part * ranks;
  const std::size_t own_offset = static_cast<std::size_t>(comm.rank) * part;
  RegionAccess region(comm, schedule, size);

  const auto publish_operands = [&](std::size_t start) {
    const Step step = region.next_step();
    const std::size_t after_own = own_offset + part;
    region.publish(step, fragment, [&](std::byte* buffer) {
      input.pack(start, buffer, length_within(start, own_offset, size));
      input.pack(start + after_own, buffer + after_own,
                 length_within(start + after_own, fragment - after_own, size));
    });
    return step;
  };
  const auto publish_own_result = [&](Step operands, std::size_t start) {
    const std::size_t count = length_within(start + own_offset, part, size) / input.type->size;
    const auto operand = [&](int rank) {
      return rank == comm.rank ? input.dense_at(start + own_offset)
                               : region.read(operands, rank, fragment) + own_offset;
    };
    const Step step = region.next_step();
    region.publish(step, part, [&](std::byte* buffer) {
      combine_all(operand, buffer, count, comm, schedule.combiner());
    });
    region.done(operands);
    return step;
  };

  Step operands = publish_operands(0);
  for (std::size_t start = 0; start < size; start += fragment) {
    const Step results = publish_own_result(operands, start);
    if (start + fragment < size) operands = publish_operands(start + fragment);
    gather_parts(reduction, region, results, start, part, comm);
  }
}

}  // namespace berth::runtime::mpi::in_shm
