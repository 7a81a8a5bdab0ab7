#pragma once

#include <optional>

#include "runtime/mpi/collectives/collectives.hpp"

// Collectives on a Board: a rank writes its data to shared memory once, and the others read it there.
namespace berth::mpi {

// Collective: the first call sets the board up, if all ranks share a machine and have a seat free.
bool has_board(const Comm& comm, Schedule& schedule);

// These need has_board().
void synchronize_on_board(const Comm& comm, Schedule& schedule);
void broadcast_on_board(const Data& data, int root, const Comm& comm, Schedule& schedule);
// Every rank has its own block in place, and gets the others'.
void share_on_board(const Blocks& blocks, const Comm& comm, Schedule& schedule);
// Both are the first of a block for each rank. They may be the same.
void transpose_on_board(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule);
// For a predefined operation and a dense type. Without a root, all get the result.
void reduce_on_board(const Data& input, const Data& result, std::optional<int> root, const Comm& comm,
                     Schedule& schedule);

// The same for all ranks, with less ado, if the data fits in a Post.
void reduce_in_posts(const Data& input, const Data& result, const Comm& comm, Schedule& schedule);

bool suits_transposing_on_board(const Data& block, const Comm& comm);

}  // namespace berth::mpi
