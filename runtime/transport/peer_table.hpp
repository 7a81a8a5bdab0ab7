#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/transport/packet.hpp"

namespace berth::runtime {

// Holds an entry for each peer. The entries are made in small blocks when they are first used, so a process
// pays half a byte for each peer that it never talks to. An entry never moves.
template <class Entry>
class PeerTable {
 public:
  explicit PeerTable(int processes) { resize(static_cast<std::size_t>(processes)); }

  // Makes room for the processes of other jobs.
  void resize(std::size_t processes) { blocks_.resize((processes + block_size - 1) / block_size); }

  Entry& operator[](ProcessId peer) {
    const auto index = static_cast<std::size_t>(peer);
    std::unique_ptr<Block>& block = blocks_[index / block_size];
    if (!block) [[unlikely]] {
      make(block);
    }
    return (*block)[index % block_size];
  }

 private:
  static constexpr std::size_t block_size = 16;
  using Block = std::array<Entry, block_size>;

  [[gnu::cold, gnu::noinline]] static void make(std::unique_ptr<Block>& block) {
    block = std::make_unique<Block>();
  }

  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace berth::runtime
