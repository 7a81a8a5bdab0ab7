#include "maui_policy/schedule/timeline.hpp"

#include <algorithm>

namespace berth {

Placement placement_of(const Allocation& allocation) {
  Placement placement;
  placement.reserve(allocation.hosts.size());
  for (const HostAllocation& host : allocation.hosts)
    placement.push_back({host.node, host.slots, host.consumables});
  return placement;
}

Timeline::Timeline(Cluster cluster, AllocationPolicy allocation, std::vector<Reservation> reservations)
    : cluster_(std::move(cluster)),
      allocation_policy_(allocation),
      // Under PRIORITY the order changes with each node's load, so Availability works it out.
      free_now_(cluster_,
                allocation == AllocationPolicy::priority ? AllocationPolicy::first_available : allocation),
      reservations_(std::move(reservations)),
      by_node_(cluster_.size()),
      reserved_slots_(cluster_.size()) {
  for (NodeIndex node = 0; node < cluster_.size(); ++node) recount(node);
  for (std::size_t index = 0; index < reservations_.size(); ++index) {
    for (const HostSlots& host : reservations_[index].placement)
      reserved_slots_[host.node].push_back({index, host.slots});
  }
}

void Timeline::allocate(JobKey job, Allocation allocation) {
  for (const HostAllocation& host : allocation.hosts) {
    by_node_[host.node].push_back({job, allocation.span, allocation.running, allocation.user, host});
    if (!allocation.running) continue;
    recount(host.node);
    add_to_amounts_left(host, -1);
  }
  if (!allocation.global_resources.empty())
    global_resources_.add(job, {allocation.span, allocation.running, allocation.global_resources});
  if (!allocation.running) reserved_starts_.insert(allocation.span.start);
  const Time end = allocation.span.end;
  allocations_.emplace(std::pair(end, job), std::move(allocation));
}

Allocation Timeline::release(JobKey job, Time end) {
  Allocation allocation = std::move(allocations_.at({end, job}));
  allocations_.erase({end, job});
  for (const HostAllocation& host : allocation.hosts) {
    std::erase_if(by_node_[host.node], [&](const AllocationOnNode& on_node) { return on_node.job == job; });
    if (!allocation.running) continue;
    recount(host.node);
    add_to_amounts_left(host, 1);
  }
  if (!allocation.global_resources.empty()) global_resources_.remove(job);
  if (!allocation.running) reserved_starts_.erase(reserved_starts_.find(allocation.span.start));
  return allocation;
}

void Timeline::update(NodeIndex index, const Node& node) {
  cluster_[index].up = node.up;
  cluster_[index].load = node.load;
  cluster_[index].overload = node.overload;
  cluster_[index].load_average = node.load_average;
  cluster_[index].fabric = node.fabric;
  recount(index);
}

std::span<const std::int64_t> Timeline::amounts_left(const std::string& resource) const {
  const auto left = amounts_left_.find(resource);
  return left == amounts_left_.end() ? std::span<const std::int64_t>() : left->second;
}

void Timeline::add_to_amounts_left(const HostAllocation& host, std::int64_t sign) {
  for (const auto& [resource, amount] : host.consumables) {
    std::vector<std::int64_t>& left = amounts_left_[resource];
    while (left.size() < cluster_.size()) left.push_back(cluster_[left.size()].capacity(resource));
    if (cluster_[host.node].capacity(resource) != Consumables::unlimited) left[host.node] += sign * amount;
  }
}

void Timeline::recount(NodeIndex node) {
  Slots free = cluster_[node].free();
  for (const AllocationOnNode& on_node : by_node_[node]) {
    if (on_node.running)
      free = on_node.host.access == Access::single_job ? Slots{} : free - on_node.host.slots;
  }
  free_now_.set(node, std::max(free, Slots{}));
}

}  // namespace berth
