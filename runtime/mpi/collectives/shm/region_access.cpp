#include "runtime/mpi/collectives/shm/algorithms.hpp"

#include <algorithm>

namespace berth::mpi {
namespace {

using shm::room_size;
using BoardStep = shm::Board::Step;

// Up to this much from all ranks together, each rank does a whole reduction itself, and saves a step.
constexpr std::size_t most_to_reduce_alone = 8192;
constexpr std::size_t least_share_for_ring = room_size / 2;
// From this size, a block's one copy by the kernel beats two through a room.
constexpr std::size_t least_block_for_messages = 65536;

// One collective's steps. All ranks must give the same `size`.
class Sitting {
 public:
  Sitting(const Comm& comm, Schedule& schedule, std::size_t size)
      : board_(**comm.board), comm_(comm), schedule_(schedule), check_(static_cast<std::uint32_t>(size)) {}

  BoardStep next_step() { return board_.next_step(); }

  // `fill(destination)` writes it.
  template <class Fill>
  void post(BoardStep step, std::size_t length, Fill fill) {
    std::byte* room = board_.try_claim(step, length);
    if (room == nullptr) [[unlikely]] {
      messenger_.wait_until([&] { return (room = board_.try_claim(step, length)) != nullptr; },
                            [] { return "other ranks to read its part of a collective"; });
    }
    fill(room);
    board_.post(step, check_);
  }

  const std::byte* read(BoardStep step, int rank, std::size_t length) {
    if (rank != comm_.rank) {
      const shm::Post* post = nullptr;
      if (!messenger_.spin_briefly([&] { return (post = board_.try_read(step, rank)) != nullptr; }))
        post = await(step, rank);
      if (post->check != check_) [[unlikely]] {
        note_mismatch(rank);
      }
    }
    return board_.data(step, rank, length);
  }

  void done(BoardStep step) {
    board_.done(step);
    messenger_.count_step();
    // Waits that end at once serve nobody else.
    if (step % 64 == 0) messenger_.progress();
  }

  // Each starts with the rank after its own, so that they do not all read one line at once.
  template <class Visit>
  void for_others(Visit visit) const {
    for (int rank = comm_.rank + 1; rank < comm_.size(); ++rank) visit(rank);
    for (int rank = 0; rank < comm_.rank; ++rank) visit(rank);
  }

 private:
  [[gnu::noinline]] const shm::Post* await(BoardStep step, int rank) {
    const shm::Post* post = nullptr;
    messenger_.wait_until([&] { return (post = board_.try_read(step, rank)) != nullptr; },
                          [&] { return "rank " + std::to_string(comm_.peer(rank).process); });
    return post;
  }

  [[gnu::noinline, gnu::cold]] void note_mismatch(int rank) {
    schedule_.note_fault({MPI_ERR_TRUNCATE, "rank " + std::to_string(rank) + " gave another amount of data"});
  }

  Messenger& messenger_ = world().messenger;
  shm::Board& board_;
  const Comm& comm_;
  Schedule& schedule_;
  std::uint32_t check_;
};

// Where each rank has a core, short pieces let writers and readers work at once, within their caches. Where
// ranks share cores, each step costs them all a turn.
std::size_t piece_size(std::size_t size) {
  return world().crowded ? room_size : std::clamp<std::size_t>(std::bit_floor(size / 4), 8192, room_size);
}

// The part of `size` bytes from `start` that a piece holds.
std::size_t piece_at(std::size_t start, std::size_t piece, std::size_t size) {
  return start < size ? std::min(piece, size - start) : 0;
}

// Calls `write(start)` for each piece, which gives its step, and `read(step, start)` one piece behind.
template <class Write, class Read>
void in_pieces(std::size_t size, std::size_t piece, Write write, Read read) {
  BoardStep step = write(0);
  std::size_t start = 0;
  for (; start + piece < size; start += piece) read(std::exchange(step, write(start + piece)), start);
  read(step, start);
}

// out = operand(0) OP (operand(1) OP ...)
template <class Operand>
void combine_all(Operand operand, std::byte* out, std::size_t count, const Comm& comm,
                 const Combiner& combiner) {
  const std::byte* right = operand(comm.size() - 1);
  for (int rank = comm.size() - 2; rank >= 0; --rank, right = out)
    combiner.kernel()(operand(rank), right, out, count);
}

[[gnu::noinline]] void reduce_alone(const Data& input, const Data& result, std::optional<int> root,
                                    const Comm& comm, Schedule& schedule) {
  const std::size_t size = input.size();
  const std::size_t piece = piece_size(size);
  const bool in_place = input.address == result.address;
  Sitting sitting(comm, schedule, size);
  const auto write = [&](std::size_t start) {
    const BoardStep step = sitting.next_step();
    const std::size_t length = piece_at(start, piece, size);
    if (root != comm.rank || in_place)
      sitting.post(step, length, [&](std::byte* room) { input.pack(start, room, length); });
    return step;
  };
  in_pieces(size, piece, write, [&](BoardStep step, std::size_t start) {
    const std::size_t length = piece_at(start, piece, size);
    const auto operand = [&](int rank) {
      return rank == comm.rank && !in_place ? input.dense_at(start) : sitting.read(step, rank, length);
    };
    if (root.value_or(comm.rank) == comm.rank) {
      combine_all(operand, result.dense_at(start), length == size ? input.count : length / input.type->size,
                  comm, schedule.combiner());
    }
    sitting.done(step);
  });
}

// Each piece takes two steps: all post their operands, and then each posts the result for its share. A
// piece's second post and the next one's first go together, so there is one wait for both.
[[gnu::noinline]] void reduce_in_shares(const Data& input, const Data& result, std::optional<int> root,
                                        const Comm& comm, Schedule& schedule) {
  const std::size_t size = input.size();
  const std::size_t ranks = comm.peers.size();
  const auto own = static_cast<std::size_t>(comm.rank);
  const std::size_t share =
      std::min(room_size / ranks, (size - 1) / ranks + shm::cache_line) & -shm::cache_line;
  const std::size_t piece = share * ranks;
  const bool wanted = root.value_or(comm.rank) == comm.rank;
  Sitting sitting(comm, schedule, size);
  const auto post_operands = [&](std::size_t start) {
    const BoardStep step = sitting.next_step();
    const std::size_t after = (own + 1) * share;
    sitting.post(step, piece, [&](std::byte* room) {
      input.pack(start, room, piece_at(start, own * share, size));
      input.pack(start + after, room + after, piece_at(start + after, piece - after, size));
    });
    return step;
  };

  BoardStep operands = post_operands(0);
  for (std::size_t start = 0; start < size; start += piece) {
    const std::size_t own_start = start + own * share;
    const std::size_t length = piece_at(own_start, share, size);
    const auto operand = [&](int rank) {
      return rank == comm.rank ? input.dense_at(own_start)
                               : sitting.read(operands, rank, piece) + own * share;
    };
    const BoardStep results = sitting.next_step();
    sitting.post(results, share, [&](std::byte* room) {
      combine_all(operand, room, length / input.type->size, comm, schedule.combiner());
    });
    sitting.done(operands);
    if (start + piece < size) operands = post_operands(start + piece);
    const auto collect = [&](int rank) {
      const std::size_t first = start + static_cast<std::size_t>(rank) * share;
      result.unpack(first, sitting.read(results, rank, share), piece_at(first, share, size));
    };
    if (wanted) {
      collect(comm.rank);
      sitting.for_others(collect);
    }
    sitting.done(results);
  }
}

// Each share of a piece goes round the ranks, and each adds its own operand on the way. That takes a step for
// each rank, but saves copying the operands.
[[gnu::noinline]] void reduce_round_ring(const Data& input, const Data& result, std::optional<int> root,
                                         const Comm& comm, Schedule& schedule) {
  const std::size_t size = input.size();
  const std::size_t ranks = comm.peers.size();
  const std::size_t share =
      std::min(piece_size(size), (size - 1) / ranks + shm::cache_line) & -shm::cache_line;
  const int before = (comm.rank + comm.size() - 1) % comm.size();
  Sitting sitting(comm, schedule, size);
  for (std::size_t start = 0; start < size; start += share * ranks) {
    const auto start_of = [&](int rank) { return start + static_cast<std::size_t>(rank) % ranks * share; };
    BoardStep step = 0;
    for (int left = comm.size() - 1; left >= 0; --left) {
      const std::size_t first = start_of(comm.rank + left);
      const std::size_t length = piece_at(first, share, size);
      const BoardStep last = std::exchange(step, sitting.next_step());
      sitting.post(step, share, [&](std::byte* room) {
        last == 0 ? input.pack(first, room, length)
                  : schedule.combiner().kernel()(sitting.read(last, before, share), input.dense_at(first),
                                                 room, length / input.type->size);
      });
      if (last != 0) sitting.done(last);
    }
    const auto collect = [&](int rank) {
      result.unpack(start_of(rank), sitting.read(step, rank, share), piece_at(start_of(rank), share, size));
    };
    if (root.value_or(comm.rank) == comm.rank) {
      collect(comm.rank);
      sitting.for_others(collect);
    }
    sitting.done(step);
  }
}

[[gnu::noinline]] std::shared_ptr<shm::Board> set_up_board(const Comm& comm, Schedule& schedule) {
  if (comm.is_inter() || comm.size() == 1 || spans_machines(comm)) return nullptr;
  // Threads could be at two boards at once, and wait for each other's rooms.
  const bool able = !world().messenger.has_threads();
  std::vector places(comm.peers.size(),
                     able ? world().stage.offer() : shm::Board::Place{world().self(), -1, 0});
  share_by_messages(bytes_of(places.front()), comm, schedule);
  return world().stage.sit(places, comm.rank);
}

}  // namespace

bool has_board(const Comm& comm, Schedule& schedule) {
  if (!schedule.is_direct()) return false;
  if (!comm.board) comm.board = set_up_board(comm, schedule);
  return *comm.board != nullptr;
}

[[gnu::flatten]] void synchronize_on_board(const Comm& comm, Schedule& schedule) {
  Sitting sitting(comm, schedule, 0);
  const BoardStep step = sitting.next_step();
  sitting.post(step, 0, [](std::byte* /*room*/) {});
  sitting.for_others([&](int rank) { sitting.read(step, rank, 0); });
  sitting.done(step);
}

void broadcast_on_board(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const std::size_t size = data.size();
  const std::size_t piece = piece_size(size);
  Sitting sitting(comm, schedule, size);
  for (std::size_t start = 0; start < size; start += piece) {
    const std::size_t length = piece_at(start, piece, size);
    const BoardStep step = sitting.next_step();
    comm.rank == root ? sitting.post(step, length, [&](std::byte* room) { data.pack(start, room, length); })
                      : data.unpack(start, sitting.read(step, root, length), length);
    sitting.done(step);
  }
}

void share_on_board(const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  const std::size_t longest = std::ranges::max(blocks, {}, &Data::size).size();
  const std::size_t piece = piece_size(longest);
  Sitting sitting(comm, schedule, longest);
  const auto write = [&](std::size_t start) {
    const Data& own = by_rank(blocks)(comm.rank);
    const BoardStep step = sitting.next_step();
    const std::size_t length = piece_at(start, piece, own.size());
    sitting.post(step, length, [&](std::byte* room) { own.pack(start, room, length); });
    return step;
  };
  in_pieces(longest, piece, write, [&](BoardStep step, std::size_t start) {
    sitting.for_others([&](int rank) {
      const Data& block = by_rank(blocks)(rank);
      const std::size_t length = piece_at(start, piece, block.size());
      block.unpack(start, sitting.read(step, rank, length), length);
    });
    sitting.done(step);
  });
}

bool suits_transposing_on_board(const Data& block, const Comm& comm) {
  // Many steps with little in each would cost more than a packet for each block.
  constexpr std::size_t least_piece = 512;
  const std::size_t piece = room_size / comm.peers.size();
  return block.size() < least_block_for_messages && (block.size() <= piece || piece >= least_piece);
}

void transpose_on_board(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule) {
  const std::size_t size = incoming.size();
  if (outgoing.size() != size) fail(MPI_ERR_TRUNCATE, "the blocks to send and to receive differ in size");
  const std::size_t ranks = comm.peers.size();
  const std::size_t piece = size <= room_size / ranks ? size : room_size / ranks & -shm::cache_line;
  Sitting sitting(comm, schedule, size);
  // A post has no place for its writer's own block.
  const auto place = [](int reader, int writer) {
    return static_cast<std::size_t>(reader > writer ? reader - 1 : reader);
  };
  const auto write = [&](std::size_t start) {
    const BoardStep step = sitting.next_step();
    const std::size_t length = piece_at(start, piece, size);
    sitting.post(step, (ranks - 1) * length, [&](std::byte* room) {
      sitting.for_others([&](int rank) {
        outgoing.block(rank).pack(start, room + place(rank, comm.rank) * length, length);
      });
    });
    if (start == 0) outgoing.block(comm.rank).copy_to(incoming.block(comm.rank));
    return step;
  };
  in_pieces(size, piece, write, [&](BoardStep step, std::size_t start) {
    const std::size_t length = piece_at(start, piece, size);
    sitting.for_others([&](int rank) {
      const std::byte* const post = sitting.read(step, rank, (ranks - 1) * length);
      incoming.block(rank).unpack(start, post + place(comm.rank, rank) * length, length);
    });
    sitting.done(step);
  });
}

void reduce_on_board(const Data& input, const Data& result, std::optional<int> root, const Comm& comm,
                     Schedule& schedule) {
  const std::size_t ranks = comm.peers.size();
  if (input.size() >= ranks * least_share_for_ring)
    return reduce_round_ring(input, result, root, comm, schedule);
  if (ranks == 2 || input.size() * ranks <= most_to_reduce_alone)
    return reduce_alone(input, result, root, comm, schedule);
  reduce_in_shares(input, result, root, comm, schedule);
}

void reduce_in_posts(const Data& input, const Data& result, const Comm& comm, Schedule& schedule) {
  const std::size_t size = input.size();
  Sitting sitting(comm, schedule, size);
  const BoardStep step = sitting.next_step();
  sitting.post(step, size, [&](std::byte* room) { copy_bytes(room, input.dense_at(0), size); });
  combine_all([&](int rank) { return sitting.read(step, rank, size); }, result.dense_at(0), input.count, comm,
              schedule.combiner());
  sitting.done(step);
}

}  // namespace berth::mpi
