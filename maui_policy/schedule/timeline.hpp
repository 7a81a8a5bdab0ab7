#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "maui_policy/reservation.hpp"
#include "maui_policy/schedule/free_slot_index.hpp"
#include "maui_policy/schedule/global_resources.hpp"

namespace berth {

using UserId = std::uint32_t;

// Stands in for the walltime of a job that has none.
inline constexpr Seconds no_walltime = 2 * longest_duration;
// Whether a time is a real estimate. One that is not lies after the end of a job that has no walltime.
inline bool is_foreseeable(Time time, Time now) { return time - now < (no_walltime + longest_duration) / 2; }

// What a job has on one host.
struct HostAllocation {
  NodeIndex node;
  Slots slots;
  Contexts contexts;
  Access access = Access::shared;
  // The host has standing or administrative reservations, and they all admit the job. The job's slots then
  // come out of the reserved ones.
  bool within_reservation = false;
  Consumables consumables;

  bool operator==(const HostAllocation&) const = default;
};

// The hosts that a job has for a span of time. The allocation of a job that is not running yet is its job
// reservation.
struct Allocation {
  TimeSpan span;
  bool running = false;
  UserId user = 0;
  std::vector<HostAllocation> hosts;
  // What the job takes of the whole cluster's resources.
  Consumables global_resources;
};

// The hosts and slots of an allocation, without its times and contexts.
Placement placement_of(const Allocation& allocation);

// Records which jobs and reservations have which slots of each node, and when.
class Timeline {
 public:
  // The part of an allocation that is on one node. Each node has a list of these, for fast lookups.
  struct AllocationOnNode {
    JobKey job;
    TimeSpan span;
    bool running;
    UserId user;
    HostAllocation host;

    // A running job that has overrun its walltime is assumed to end in one second.
    Time end(Time now) const { return running ? std::max(span.end, now + Seconds(1)) : span.end; }
  };
  // The slots that one standing or administrative reservation has on a node. `reservation` is an index into
  // reservations().
  struct ReservedSlots {
    std::size_t reservation;
    Slots slots;
  };
  // The key is the allocation's end and its job, so the allocations are in order of their ends.
  using Allocations = std::map<std::pair<Time, JobKey>, Allocation>;

  Timeline(Cluster cluster, AllocationPolicy allocation, std::vector<Reservation> reservations);

  void allocate(JobKey job, Allocation allocation);
  Allocation release(JobKey job, Time end);
  // Takes over the node's state, fabric and loads. Its other members cannot change.
  void update(NodeIndex index, const Node& node);

  const Cluster& cluster() const { return cluster_; }
  AllocationPolicy allocation_policy() const { return allocation_policy_; }
  const FreeSlotIndex& free_now() const { return free_now_; }
  // For each node, how much of a consumable resource the running jobs leave. The list is empty if no job has
  // taken any yet.
  std::span<const std::int64_t> amounts_left(const std::string& resource) const;
  const GlobalResources& global_resources() const { return global_resources_; }
  const Allocations& allocations() const { return allocations_; }
  const std::multiset<Time>& reserved_starts() const { return reserved_starts_; }
  const std::vector<Reservation>& reservations() const { return reservations_; }
  const std::vector<AllocationOnNode>& allocations_on(NodeIndex node) const { return by_node_[node]; }
  const std::vector<ReservedSlots>& reserved_slots_on(NodeIndex node) const { return reserved_slots_[node]; }

  // Weekly reservations follow the local clock.
  LocalClock clock;

 private:
  void recount(NodeIndex node);

  void add_to_amounts_left(const HostAllocation& host, std::int64_t sign);

  Cluster cluster_;
  AllocationPolicy allocation_policy_;
  FreeSlotIndex free_now_;
  Allocations allocations_;
  std::map<std::string, std::vector<std::int64_t>> amounts_left_;
  GlobalResources global_resources_;
  std::multiset<Time> reserved_starts_;
  std::vector<Reservation> reservations_;
  std::vector<std::vector<AllocationOnNode>> by_node_;
  std::vector<std::vector<ReservedSlots>> reserved_slots_;
};

}  // namespace berth
