#pragma once

#include <functional>

#include "runtime/shmem/access.hpp"
#include "runtime/shmem/team.hpp"
#include "runtime/support/elementwise.hpp"

// The collectives all pull their data: the members synchronize, each gets what it needs from the others'
// source buffers, and they synchronize again. collectives.cpp gives the cost of each, for p members and n
// bytes from each. Team::sync() is the barrier.
namespace berth::runtime::shmem {

inline void barrier(const Team& team) {
  complete_remote();
  team.sync();
}

// Whether the root's own destination gets the data.
enum class Root : bool { left_out, included };

void broadcast(const Team& team, void* to, const void* from, std::size_t length, int root, Root own_copy);
void collect(const Team& team, void* to, const void* from, std::size_t length);
void fcollect(const Team& team, void* to, const void* from, std::size_t length);
void alltoall(const Team& team, void* to, const void* from, const Strided& block);

// Every member gets the same bits.
void reduce(const Team& team, void* to, const void* from, std::size_t count, std::size_t element,
            Kernel kernel);

struct Greater {
  auto operator()(auto a, auto b) const { return a > b ? a : b; }
};
struct Lesser {
  auto operator()(auto a, auto b) const { return a < b ? a : b; }
};

template <class Combine, class Value>
void reduce(const Team& team, Value* to, const Value* from, std::size_t count) {
  reduce(team, to, from, count, sizeof(Value), elementwise<Value>(Combine{}));
}

// Whether a member's own operand counts in its result.
enum class Scan : bool { exclusive, inclusive };

// Bytes of zero must be the operation's identity.
void scan(const Team& team, void* to, const void* from, std::size_t count, std::size_t element, Kernel kernel,
          Scan kind);

template <class Value>
void sum_scan(const Team& team, Value* to, const Value* from, std::size_t count, Scan kind) {
  scan(team, to, from, count, sizeof(Value), elementwise<Value>(std::plus<>{}), kind);
}

// Ends the job if it is negative.
std::size_t count_of(int elements);

}  // namespace berth::runtime::shmem
