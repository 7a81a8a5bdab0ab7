#pragma once

#include <optional>
#include <vector>

#include "queue/engine.hpp"
#include "queue/status_page/page_address.hpp"

namespace berth::status_page {

// A waiting job, or all the waiting members of one array.
struct WaitingRow {
  // The job, or the first of those members.
  Job job;
  std::int64_t count = 1;
};

// All that the overview shows, as plain values.
struct Overview {
  PageAddress address;
  Time now;
  std::vector<NodeStatus> nodes;
  std::vector<ReservationStatus> reservations;
  std::vector<JobCount> counts;
  // These two have every user's jobs, with arrays as their members.
  std::vector<Job> active;
  std::vector<Job> reserved;
  // One page of the chosen user's waiting jobs, and the PageAddress::after of the next page, if there is one.
  std::vector<WaitingRow> waiting;
  std::optional<JobKey> more_after;

  bool is_chosen(const std::string& owner) const { return address.user.empty() || owner == address.user; }
};

Overview read_overview(Engine& engine, const PageAddress& address);

}  // namespace berth::status_page
