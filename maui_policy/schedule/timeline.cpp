#include "maui_policy/schedule/timeline.hpp"

#include <algorithm>

namespace berth {

Timeline::Timeline(Cluster cluster, AllocationPolicy allocation, std::vector<Reservation> reservations)
    : cluster_(std::move(cluster)),
      free_now_(cluster_, allocation),
      reservations_(std::move(reservations)),
      bookings_(cluster_.size()),
      holds_(cluster_.size()) {
  for (NodeIndex node = 0; node < cluster_.size(); ++node) recount(node);
  for (std::size_t index = 0; index < reservations_.size(); ++index) {
    for (const Share& share : reservations_[index].shares) holds_[share.node].push_back({index, share.slots});
  }
}

void Timeline::book(JobKey job, Stay stay) {
  for (const Allotment& share : stay.hosts) {
    bookings_[share.node].push_back(
        {job, stay.span, stay.running, stay.user, stay.memory_per_slot * share.slots.count, share});
    if (stay.running) recount(share.node);
  }
  if (!stay.running) planned_starts_.insert(stay.span.start);
  const Time end = stay.span.end;
  stays_.emplace(std::pair(end, job), std::move(stay));
}

Stay Timeline::release(JobKey job, Time end) {
  Stay stay = std::move(stays_.at({end, job}));
  stays_.erase({end, job});
  for (const Allotment& share : stay.hosts) {
    std::erase_if(bookings_[share.node], [&](const Booking& booking) { return booking.job == job; });
    if (stay.running) recount(share.node);
  }
  if (!stay.running) planned_starts_.erase(planned_starts_.find(stay.span.start));
  return stay;
}

void Timeline::update(NodeIndex index, const Node& node) {
  cluster_[index].up = node.up;
  cluster_[index].load = node.load;
  cluster_[index].fabric = node.fabric;
  recount(index);
}

void Timeline::recount(NodeIndex node) {
  Slots free = cluster_[node].free();
  for (const Booking& booking : bookings_[node]) {
    if (booking.running)
      free = booking.share.access == Access::single_job ? Slots{} : free - booking.share.slots;
  }
  free_now_.set(node, std::max(free, Slots{}));
}

}  // namespace berth
