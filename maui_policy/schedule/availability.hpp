#pragma once

#include <optional>
#include <vector>

#include "maui_policy/placement.hpp"
#include "maui_policy/schedule/timeline.hpp"

namespace berth {

// A job, as far as the timeline needs to know it.
struct Seeker {
  const Demand& demand;
  UserId user;
  // With each of the timeline's reservations.
  std::span<const Standing> standings;
  Seconds walltime;
  // Its own plan is not in its way.
  JobKey job;
};

// What counts as in the way. Each takes in the one before.
enum class Heed { running_jobs, reservations, planned_jobs };

// The room that one job would find if it started at one time.
class Outlook {
 public:
  Outlook(const Timeline& timeline, const Seeker& seeker, Time now, Time start,
          Heed heed = Heed::planned_jobs);

  Span span() const { return span_; }
  // The most that is taken at any moment of the span.
  Load load(NodeIndex node) const;
  Room room(NodeIndex node) const {
    return room_beside(load(node), timeline_.cluster(), node, seeker_.demand);
  }
  bool is_barred_by(std::size_t reservation) const { return barred_from_[reservation] != forever; }
  bool is_in_the_way(const Timeline::Booking& booking) const;

  // Only for a start that is now.
  std::optional<Placement> fit_now() const;
  // The offers are in the allocation policy's order.
  std::optional<Placement> fit(std::vector<Offer> offers) const;

  // If the job does not fit now, neither does any like it with a walltime above this.
  Seconds shorter_walltime() const;

 private:
  Load load_at(Time moment, NodeIndex node) const;
  std::vector<Offer> shortlist() const;
  Standing affinity(NodeIndex node) const;

  const Timeline& timeline_;
  Seeker seeker_;
  Time now_;
  Span span_;
  Heed heed_;
  std::vector<Time> barred_from_;
  // For each reservation: the job's standing if it is admitted and they overlap, or else neutral.
  std::vector<Standing> affinities_;
};

struct Opening {
  Time start;
  Placement placement;
};

// When the job first fits, if every job uses its whole walltime. Nothing if it never would.
std::optional<Opening> earliest_opening(const Timeline& timeline, const Seeker& seeker, Time now);

// The least that a host must have free to be of any use.
Slots smallest_share(const Demand& demand);

}  // namespace berth
