#include "runtime/mpi/collectives/shm/region_access.hpp"

// The ring reduce-scatter, as in Patarasuk and Yuan's allreduce, and then a flat allgather. Each fragment is
// cut into one part for each rank. A part starts at the rank after its owner, and goes round the ring. Each
// rank reads the partial result of the rank before it, combines its own operand with that, and publishes the
// new partial result. The owner comes last, and so publishes the part's final result.
//
// That takes more steps than reduce_scatter_allgather.cpp, but only 1 / p of the operands is ever copied in.
//
// Limits: the operation must commute, as all predefined ones do.
// Cost:   p steps for each fragment. Each rank copies n / p bytes in, combines about n, and copies n out.
namespace berth::runtime::mpi::in_shm {

[[gnu::noinline]] void reduce_ring(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& input = reduction.input;
  const std::size_t size = input.size();
  const std::size_t ranks = comm.peers.size();
  // A part is whole cache lines, and so also whole elements.
  const std::size_t part =
      std::min(fragment_size_for(size), (size - 1) / ranks + shm::cache_line) & -shm::cache_line;
  const int predecessor = (comm.rank + comm.size() - 1) % comm.size();
  RegionAccess region(comm, schedule, size);

  // Both take the offset of a part in the buffer, and return the step that they have published.
  const auto start_part = [&](std::size_t part_start) {
    const Step step = region.next_step();
    region.publish(step, part, [&](std::byte* buffer) {
      input.pack(part_start, buffer, length_within(part_start, part, size));
    });
    return step;
  };
  const auto add_to_part = [&](std::size_t part_start, Step previous) {
    const std::size_t count = length_within(part_start, part, size) / input.type->size;
    const Step step = region.next_step();
    region.publish(step, part, [&](std::byte* buffer) {
      const std::byte* const partial = region.read(previous, predecessor, part);
      schedule.combiner().kernel()(partial, input.dense_at(part_start), buffer, count);
    });
    region.done(previous);
    return step;
  };

  for (std::size_t start = 0; start < size; start += part * ranks) {
    // The offset of the part whose owner is that many ranks further round the ring.
    const auto part_at = [&](int hops) {
      return start + static_cast<std::size_t>(comm.rank + hops) % ranks * part;
    };
    Step step = start_part(part_at(comm.size() - 1));
    for (int hops = comm.size() - 2; hops >= 0; --hops) step = add_to_part(part_at(hops), step);
    gather_parts(reduction, region, step, start, part, comm);
  }
}

}  // namespace berth::runtime::mpi::in_shm
