#pragma once

#include <optional>
#include <string>
#include <vector>

#include "maui_policy/cluster.hpp"
#include "maui_policy/credentials.hpp"
#include "maui_policy/resolved_request.hpp"

// Standing (SRCFG) and administrative (setres) reservations, which keep nodes for some users or times. A job
// reservation, which backfill makes for one blocked job, is an Allocation in schedule/timeline.hpp instead.
namespace berth {

inline constexpr Time forever{Seconds(std::int64_t{1} << 60)};
inline constexpr Seconds week = std::chrono::weeks(1);

// The time from `start` until just before `end`.
struct TimeSpan {
  Time start;
  Time end = forever;
};

// How a reservation treats a job. `denied` means that its access list does not admit the job. The others are
// Maui's affinities for an admitted job, which takes the reserved nodes last (`negative`), in their usual
// order (`neutral`) or first (`positive`). The numbers of these values are stored.
enum class ReservationAffinity : char { denied, negative, neutral, positive };

// One name in a reservation's access control list, such as a user of USERLIST.
struct AclEntry {
  Credential kind = Credential::user;
  std::string name;
  ReservationAffinity affinity = ReservationAffinity::positive;
};

// A standing reservation as maui.cfg has it, or an administrative one as setres has it.
struct ReservationRules {
  std::string name;
  // A host list for nodes_matching. It is empty if any node will do.
  std::string hosts;
  std::vector<std::string> features;
  // How many tasks are reserved; by default, one on each node. A task is a whole node unless it has a size.
  std::optional<std::int64_t> tasks;
  std::optional<Slots> task_size;

  TimeSpan span;
  // If this is not empty, the reservation is active only in these periods of each week. They are in order,
  // and count from the start of Sunday on the local clock.
  std::vector<std::pair<Seconds, Seconds>> weekly;

  std::vector<AclEntry> acl;
  // MAXTIME: any job may run this far into the reservation, even if the access list does not admit it.
  Seconds time_limit{};

  ReservationAffinity affinity_for(const Credentials& credentials) const;
  // The first period in which the reservation is active that ends after `time`.
  std::optional<TimeSpan> window_after(Time time, const LocalClock& clock) const;
  // For a job that is denied and would run over `run`: the first moment at which it would be in the
  // reservation's way. This is `forever` if there is none.
  Time excludes_from(TimeSpan run, const LocalClock& clock) const;
  // The next moment after `time` at which a job that the reservation kept out might start, or `forever`.
  Time next_release_after(Time time, const LocalClock& clock) const;
  // The next moment after `time` at which the reservation becomes active, or `forever`.
  Time next_start_after(Time time, const LocalClock& clock) const;
};

struct Reservation {
  ReservationRules rules;
  Placement placement;
};

// Chooses the slots of each reservation. One that asks for a number of tasks prefers the nodes that earlier
// reservations have left alone.
std::vector<Reservation> place_reservations(const std::vector<ReservationRules>& all, const Cluster& cluster,
                                            AllocationPolicy allocation);

// For advres=: keeps the request to the nodes of the reservation with that name, unless the name is empty.
// setres adds a number such as ".0" to a name, which may be left out.
void bind_to_reservation(ResolvedRequest& resolved, const std::string& name,
                         const std::vector<Reservation>& reservations, const Cluster& cluster);

}  // namespace berth
