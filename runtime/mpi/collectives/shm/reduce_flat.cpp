#include "runtime/mpi/collectives/shm/region_access.hpp"

// The flat reduce and allreduce. Each rank publishes its operand, and each rank that gets the result combines
// all the operands itself. That repeats the work, but takes half the steps of a reduce-scatter and allgather.
//
// Limits: for allreduce_flat_inline, 48 bytes.
// Cost:   one step for each fragment. Each rank copies n bytes, and each with a result combines (p - 1) n.
namespace berth::runtime::mpi::in_shm {

[[gnu::noinline]] void reduce_flat(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& input = reduction.input;
  const std::size_t size = input.size();
  const std::size_t fragment = fragment_size_for(size);
  // In place, the result overwrites the input. So then a rank must read even its own operand from the region.
  const bool in_place = reduction.is_in_place();
  RegionAccess region(comm, schedule, size);
  const auto write = [&](std::size_t start) {
    const Step step = region.next_step();
    const std::size_t length = length_within(start, fragment, size);
    if (reduction.root != comm.rank || in_place)
      region.publish_copy(step, length, {input.dense_at(start), length});
    return step;
  };
  const auto read = [&](Step step, std::size_t start) {
    const std::size_t length = length_within(start, fragment, size);
    const auto operand = [&](int rank) {
      return rank == comm.rank && !in_place ? input.dense_at(start) : region.read(step, rank, length);
    };
    if (reduction.gives_result_to(comm.rank)) {
      // Short data is one fragment, and is spared the division.
      const std::size_t count = length == size ? input.count : length / input.type->size;
      region.use(step, region.previous_rank(), length, [&](const std::byte* /*operand*/) {
        combine_all(operand, reduction.result.dense_at(start), count, comm, schedule.combiner());
      });
    }
    region.done(step);
  };
  pipeline(size, fragment, write, read);
}

void allreduce_flat_inline(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& input = reduction.input;
  const std::size_t size = input.size();
  RegionAccess region(comm, schedule, size);
  const Step step = region.next_step();
  region.publish(step, size, [&](std::byte* buffer) { copy_bytes(buffer, input.dense_at(0), size); });
  combine_all([&](int rank) { return region.read(step, rank, size); }, reduction.result.dense_at(0),
              input.count, comm, schedule.combiner());
  region.done(step);
}

}  // namespace berth::runtime::mpi::in_shm
