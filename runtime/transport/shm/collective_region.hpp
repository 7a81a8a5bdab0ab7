#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/transport/shm/segment.hpp"
#include "runtime/transport/shm/wakeup.hpp"

// A collective region lets the ranks of one communicator exchange data with no packets. It is one
// CollectiveSlot of each rank (segment.hpp has the layout).
//
// All ranks go through the same numbered steps. In each step, a rank
//  1. may publish data once: try_claim() gives it the space, and publish() sets its flag;
//  2. reads what it needs of the others' data, in place: try_read() and data();
//  3. calls done().
//
// Three things are reused, each when all its readers are done:
//   a flag            by a later step of the same region whose number is the same modulo 4
//   a staging buffer  by a step of any region of its owner, since they all share one set of four
//   a slot            by a new region, after the communicator of the old one has been freed
//
// Two threads could be in two regions at once, and wait for each other's staging buffers. So each region of a
// process with threads has a set of its own, and there can be only as many regions as sets.
//
// No call blocks. One that fails must be tried again, and has arranged for this process to be woken.
namespace berth::runtime::shm {

class CollectiveRegion;
using Step = std::uint64_t;

// The ranks that read what a rank publishes in a step. If there are none, any rank may. A list must belong to
// one of the region's trees, and so lasts as long as the region.
using Readers = std::span<const int>;

// The step that last used a flag or a staging buffer.
struct Publication {
  Step step = 0;
  Readers readers;
};

// The region is null if the buffer is free.
struct StagingBufferUse {
  CollectiveRegion* region = nullptr;
  Publication publication{};
};
using StagingBufferUses = std::array<StagingBufferUse, flags_per_slot>;

// The slot that a process brings to a new region. The ranks exchange these before they make it.
struct SlotChoice {
  static constexpr int none = -1;

  ProcessId process;
  int slot = none;
  // The last step that the slot has seen, in any earlier region.
  Step last_step = 0;
  std::size_t staging_set = 0;
};

// One process's view of a region.
class CollectiveRegion {
 public:
  // There is one choice for each rank.
  CollectiveRegion(const Segment& segment, Wakeup& wakeup, StagingBufferUses& buffer_uses,
                   const std::vector<SlotChoice>& choices, int own_rank);

  Step next_step() { return ++last_step_; }

  // Returns where to write this rank's data for the step, or null if earlier data there is still being read.
  std::byte* try_claim(Step step, std::size_t length, Readers readers = {}) {
    Publication& flag_use = flag_uses_[step % flags_per_slot];
    if (!has_been_read(flag_use)) return nullptr;
    if (length > CollectiveFlag::inline_capacity) {
      StagingBufferUse& use = buffer_uses_[step % flags_per_slot];
      if (use.region != nullptr && !use.region->has_been_read(use.publication)) return nullptr;
      use = {this, {step, readers}};
    }
    flag_use = {step, readers};
    return data(step, static_cast<int>(own_ - members_.data()), length);
  }

  void publish(Step step, std::uint32_t total_size) {
    CollectiveFlag& flag = own_->slot->flags[step % flags_per_slot];
    flag.total_size = total_size;
    flag.done_lag = static_cast<std::uint32_t>(step - own_->done);
    flag.step.store(step, std::memory_order_release);
    wakeup_.notify_watchers(*own_->mailbox);
  }

  // Returns the rank's flag for the step, or null if the rank has not published it yet.
  const CollectiveFlag* try_read(Step step, int rank) {
    Member& member = members_[static_cast<std::size_t>(rank)];
    const CollectiveFlag& flag = member.slot->flags[step % flags_per_slot];
    if (!wakeup_.watch(*member.mailbox, [&] { return flag.step.load(std::memory_order_acquire) == step; }))
      return nullptr;
    member.done = std::max(member.done, step - flag.done_lag);
    return &flag;
  }

  // Where the rank's data for the step lies. That depends on its length, which the reader must know.
  std::byte* data(Step step, int rank, std::size_t length) const {
    const Member& member = members_[static_cast<std::size_t>(rank)];
    const std::size_t index = step % flags_per_slot;
    return length <= CollectiveFlag::inline_capacity ? member.slot->flags[index].data.data()
                                                     : (*member.staging)[index].data();
  }

  WriteRecord& write_record(Step step, int rank) const {
    return members_[static_cast<std::size_t>(rank)].slot->flags[step % flags_per_slot].write_of_long_data;
  }

  // Tells the others that this rank will read no more of this step, or of earlier ones.
  void done(Step step) {
    own_->done = step;
    own_->slot->done.store(step, std::memory_order_release);
    wakeup_.notify_watchers(*own_->mailbox);
  }

  // Whether every rank is done with every step so far.
  bool is_quiescent() { return has_been_read({last_step_}); }

  // This rank's place in the tree with that root.
  const LocalityTree& tree(int root);

 private:
  struct Member {
    CollectiveSlot* slot;
    Mailbox* mailbox;
    StagingSet* staging;
    // The slot's `done`, as this process last saw it.
    Step done;
  };

  bool has_been_read(const Publication& publication) {
    return publication.step <= least_done_ || reload_done(publication);
  }
  bool reload_done(const Publication& publication);
  bool is_done(Member& member, Step step);

  Wakeup& wakeup_;
  StagingBufferUses& buffer_uses_;
  std::vector<Member> members_;
  Member* own_;
  Step last_step_ = 0;
  Step least_done_ = 0;
  std::array<Publication, flags_per_slot> flag_uses_{};
  std::map<int, LocalityTree> trees_;
};

// Allocates a process's slots to regions.
class RegionAllocator {
 public:
  RegionAllocator(const Segment& segment, Wakeup& wakeup, ProcessId self)
      : segment_(segment), wakeup_(wakeup), self_(self) {}

  // Reserves a free slot, if there is one, until the choice is passed to make_region().
  SlotChoice reserve_slot(bool has_threads);
  // Returns null unless every rank has a slot. The slot can be reused once the caller has dropped the region.
  std::shared_ptr<CollectiveRegion> make_region(const std::vector<SlotChoice>& choices, int own_rank);

 private:
  const Segment& segment_;
  Wakeup& wakeup_;
  ProcessId self_;
  // The last region of each slot. It is kept after its communicator is freed, until all ranks are done.
  std::array<std::shared_ptr<CollectiveRegion>, slots_per_process> regions_;
  std::bitset<slots_per_process> reserved_;
  std::array<StagingBufferUses, staging_sets> buffer_uses_;
};

}  // namespace berth::runtime::shm
