#pragma once

// What setres and releaseres do to a scheduler's list of administrative reservations.

#include <string>
#include <vector>

#include "maui_policy/config/site.hpp"

namespace berth {

// Gives the new reservation a numbered name and its hosts, and adds it to `made`. It also drops those that
// have ended. `site` must have all the reservations so far.
void add_reservation(std::vector<ReservationRules>& made, const ReservationRules& rules, const Site& site,
                     Time now);

void remove_reservation(std::vector<ReservationRules>& made, const std::string& name);

}  // namespace berth
