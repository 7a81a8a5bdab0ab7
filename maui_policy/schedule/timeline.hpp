#pragma once

#include <map>
#include <set>
#include <vector>

#include "maui_policy/reservation.hpp"
#include "maui_policy/schedule/free_slot_index.hpp"

namespace berth {

// The engine's name for a job. Of two jobs with one priority and one age, the lower goes first.
using JobKey = std::int64_t;
using UserId = std::uint32_t;

// Stands in for the walltime of a job that has none.
inline constexpr Seconds no_walltime = 2 * longest_duration;
// Whether a time is an estimate at all, or only comes after a job that has no walltime.
inline bool is_foreseeable(Time time, Time now) { return time - now < (no_walltime + longest_duration) / 2; }

// What a job has on one host.
struct Allotment {
  NodeIndex node;
  Slots slots;
  Contexts contexts;
  Access access = Access::shared;
  // It counts towards the slots of a reservation that admits it.
  bool reserved = false;

  bool operator==(const Allotment&) const = default;
};

// A job's time on its hosts: begun, or planned.
struct Stay {
  Span span;
  bool running = false;
  UserId user = 0;
  Bytes memory_per_slot;
  std::vector<Allotment> hosts;
};

// Who has which part of each node, and when.
class Timeline {
 public:
  // A stay, as one node sees it.
  struct Booking {
    JobKey job;
    Span span;
    bool running;
    UserId user;
    Bytes memory;
    Allotment share;

    // A job that overruns its walltime may end at any moment, but has not yet.
    Time end(Time now) const { return running ? std::max(span.end, now + Seconds(1)) : span.end; }
  };
  struct Hold {
    std::size_t reservation;
    Slots slots;
  };
  // In order of their ends.
  using Stays = std::map<std::pair<Time, JobKey>, Stay>;

  Timeline(Cluster cluster, AllocationPolicy allocation, std::vector<Reservation> reservations);

  void book(JobKey job, Stay stay);
  Stay release(JobKey job, Time end);
  // Its state, load and fabric may change.
  void update(NodeIndex index, const Node& node);

  const Cluster& cluster() const { return cluster_; }
  const FreeIndex& free_now() const { return free_now_; }
  const Stays& stays() const { return stays_; }
  const std::multiset<Time>& planned_starts() const { return planned_starts_; }
  const std::vector<Reservation>& reservations() const { return reservations_; }
  const std::vector<Booking>& bookings_on(NodeIndex node) const { return bookings_[node]; }
  const std::vector<Hold>& holds_on(NodeIndex node) const { return holds_[node]; }

  // For weekly reservations.
  Seconds utc_offset{};

 private:
  void recount(NodeIndex node);

  Cluster cluster_;
  FreeIndex free_now_;
  Stays stays_;
  std::multiset<Time> planned_starts_;
  std::vector<Reservation> reservations_;
  std::vector<std::vector<Booking>> bookings_;
  std::vector<std::vector<Hold>> holds_;
};

}  // namespace berth
