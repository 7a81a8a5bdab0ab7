#include "runtime/transport/shm/collective_region.hpp"

#include <algorithm>

namespace berth::runtime::shm {

// A new region numbers its steps from above the last step of any of its slots. So an old flag never looks
// new, and a slow rank of a slot's old region still sees that this process was done.
CollectiveRegion::CollectiveRegion(const Segment& segment, Wakeup& wakeup, StagingBufferUses& buffer_uses,
                                   const std::vector<SlotChoice>& choices, int own_rank)
    : wakeup_(wakeup),
      buffer_uses_(buffer_uses),
      last_step_(std::ranges::max(choices, {}, &SlotChoice::last_step).last_step),
      least_done_(last_step_) {
  members_.reserve(choices.size());
  for (const SlotChoice& choice : choices) {
    Mailbox& mailbox = segment.mailbox(choice.process);
    members_.push_back({&segment.slot(choice.process, static_cast<std::size_t>(choice.slot)), &mailbox,
                        &mailbox.staging[choice.staging_set], last_step_});
  }
  own_ = &members_[static_cast<std::size_t>(own_rank)];
}

// This reads `done` from the member's slot only if what is known of it is not enough.
bool CollectiveRegion::is_done(Member& member, Step step) {
  return member.done >= step || wakeup_.watch(*member.mailbox, [&] {
    member.done = std::max(member.done, member.slot->done.load(std::memory_order_acquire));
    return member.done >= step;
  });
}

bool CollectiveRegion::reload_done(const Publication& publication) {
  if (!publication.readers.empty()) {
    return std::ranges::all_of(publication.readers, [&](int reader) {
      return is_done(members_[static_cast<std::size_t>(reader)], publication.step);
    });
  }
  Step least = own_->done;
  for (Member& member : members_) {
    if (!is_done(member, publication.step)) return false;
    least = std::min(least, member.done);
  }
  least_done_ = least;
  return true;
}

const LocalityTree& CollectiveRegion::tree(int root) {
  if (const auto known = trees_.find(root); known != trees_.end()) return known->second;
  std::vector<Locality> localities;
  localities.reserve(members_.size());
  for (const Member& member : members_) localities.push_back(member.mailbox->locality);
  return trees_.try_emplace(root, localities, root, static_cast<int>(own_ - members_.data())).first->second;
}

SlotChoice RegionAllocator::reserve_slot(bool has_threads) {
  for (std::size_t slot = 0; slot < (has_threads ? staging_sets : regions_.size()); ++slot) {
    std::shared_ptr<CollectiveRegion>& old = regions_[slot];
    const bool is_in_use = old && (old.use_count() > 1 || !old->is_quiescent());
    if (is_in_use || reserved_[slot]) continue;
    reserved_[slot] = true;
    const std::size_t set = has_threads ? slot : 0;
    for (StagingBufferUse& use : buffer_uses_[set]) {
      if (use.region == old.get()) use = {};
    }
    old.reset();
    return {self_, static_cast<int>(slot), segment_.slot(self_, slot).done.load(std::memory_order_relaxed),
            set};
  }
  return {self_};
}

std::shared_ptr<CollectiveRegion> RegionAllocator::make_region(const std::vector<SlotChoice>& choices,
                                                               int own_rank) {
  const SlotChoice& own = choices[static_cast<std::size_t>(own_rank)];
  if (own.slot == SlotChoice::none) return nullptr;
  const auto slot = static_cast<std::size_t>(own.slot);
  reserved_[slot] = false;
  if (std::ranges::count(choices, SlotChoice::none, &SlotChoice::slot) > 0) return nullptr;
  return regions_[slot] = std::make_shared<CollectiveRegion>(segment_, wakeup_, buffer_uses_[own.staging_set],
                                                             choices, own_rank);
}

}  // namespace berth::runtime::shm
