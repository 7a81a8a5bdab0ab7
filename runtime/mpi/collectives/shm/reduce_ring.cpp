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
  const Data& result = reduction.result;
  const std::size_t size = input.size();
  const std::size_t ranks = comm.peers.size();
  // A part is whole cache lines, and so also whole elements.
  const std::size_t part =
      std::min(fragment_size_for(size), (size - 1) / ranks + shm::cache_line) & -shm::cache_line;
  const bool gets_result = reduction.gives_result_to(comm.rank);
  RegionAccess region(comm, schedule, size);

  // These take the offset of a part in the buffer. The last parts may be short, or empty.
  const auto length_at = [&](std::size_t start) { return length_within(start, part, size); };
  const auto publish_copy = [&](const Data& data, std::size_t offset) {
    const Step step = region.next_step();
    region.publish_copy(step, part, {data.dense_at(offset), length_at(offset)});
    return step;
  };
  const auto add_own_operand = [&](Step previous, std::size_t offset, std::byte* sum) {
    region.use(previous, region.previous_rank(), part, [&](const std::byte* partial) {
      schedule.combiner().kernel()(partial, input.dense_at(offset), sum,
                                   length_at(offset) / input.type->size);
    });
    region.done(previous);
  };
  const auto publish_sum = [&](Step previous, std::size_t offset) {
    const Step step = region.next_step();
    region.publish(step, part, [&](std::byte* buffer) { add_own_operand(previous, offset, buffer); });
    return step;
  };

  for (std::size_t start = 0; start < size; start += part * ranks) {
    const auto part_of = [&](int owner) { return start + static_cast<std::size_t>(owner) % ranks * part; };
    Step step = publish_copy(input, part_of(region.previous_rank()));
    for (int hops = comm.size() - 2; hops > 0; --hops) step = publish_sum(step, part_of(comm.rank + hops));
    const std::size_t own_part = part_of(comm.rank);
    if (gets_result) {
      add_own_operand(step, own_part, result.dense_at(own_part));
      step = publish_copy(result, own_part);
      region.for_other_ranks([&](int owner) {
        region.use(step, owner, part, [&](const std::byte* total) {
          result.unpack(part_of(owner), total, length_at(part_of(owner)));
        });
      });
    } else {
      step = publish_sum(step, own_part);
    }
    region.done(step);
  }
}

}  // namespace berth::runtime::mpi::in_shm
