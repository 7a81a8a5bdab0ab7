#pragma once

#include <span>
#include <string>

#include "queue/status_page/overview.hpp"

namespace berth::status_page {

// Draws the coming hours: the share of the whole cluster that is taken, and then a track for each of these
// nodes. A bar's height is its share of the node's cores. Every job is assumed to use its whole walltime.
std::string timeline_html(const Overview& overview, std::span<const NodeStatus> nodes);

}  // namespace berth::status_page
