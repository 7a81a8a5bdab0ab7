#pragma once

#include <optional>
#include <span>
#include <vector>

#include "maui_policy/placement.hpp"
#include "maui_policy/schedule/timeline.hpp"

namespace berth {

// The members of a pending job that decide where it fits. It refers to the job's entry in the Schedule.
struct PendingJobView {
  const ResolvedRequest& resolved;
  UserId user;
  // The job's affinity to each of the timeline's reservations.
  std::span<const ReservationAffinity> affinities;
  Seconds walltime;
  // This lets the job's own reservation be ignored.
  JobKey job;
};

// What the job must keep clear of. Each value includes those before it. `reservations` means the standing and
// administrative ones.
enum class Constraints { running_jobs, reservations, job_reservations };

// The resources that are available to one job for its whole walltime, if it starts at a given time.
class Availability {
 public:
  Availability(const Timeline& timeline, const PendingJobView& pending, Time now, Time start,
               Constraints constraints = Constraints::job_reservations);

  TimeSpan span() const { return span_; }
  // The peak load on the node during the job's span.
  Load load(NodeIndex node) const;
  AvailableSlots slots_on(NodeIndex node) const {
    return available_beside(load(node), timeline_.cluster(), node, pending_.resolved);
  }
  bool is_excluded_by(std::size_t reservation) const { return excluded_from_[reservation] != forever; }
  bool is_in_the_way(const Timeline::AllocationOnNode& on_node) const;

  // Returns a resource of the whole cluster of which too little is left during the job's span, or null.
  const GlobalNeed* short_global_need() const;

  // False if the job has advres=, and that reservation does not admit it or is not active at its start.
  bool is_within_own_reservation() const;

  // Places the job. This may be called only if the start is now, because it uses the index of free slots.
  std::optional<Placement> fit_now() const;
  // Places the job on some of these nodes, which must be in the allocation policy's order.
  std::optional<Placement> fit(std::vector<AvailableNode> available_nodes) const;

  // For a job that does not fit now: the longest walltime with which an otherwise equal job might fit. Such a
  // job would end before the last reservation in this one's way begins.
  Seconds shorter_walltime() const;

 private:
  Load load_at(Time moment, NodeIndex node) const;
  std::vector<AvailableNode> candidate_nodes() const;
  bool needs_every_node() const;
  bool is_overloaded_at(Time moment, NodeIndex node) const;
  void sort_by_node_priority(std::vector<AvailableNode>& available_nodes) const;
  ReservationAffinity affinity(NodeIndex node) const;

  const Timeline& timeline_;
  PendingJobView pending_;
  Time now_;
  TimeSpan span_;
  Constraints constraints_;
  // For each reservation, the moment from which it keeps this job out, or `forever`.
  std::vector<Time> excluded_from_;
  // For each reservation, the job's affinity if the job is admitted and overlaps it. Otherwise it is neutral.
  std::vector<ReservationAffinity> affinities_;
};

// The fewest slots that a node must have free to be of any use to the job.
Slots fewest_slots_per_host(const ResolvedRequest& resolved);

}  // namespace berth
