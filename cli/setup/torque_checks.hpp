#pragma once

#include <vector>

#include "managers/site_file.hpp"
#include "nodeagent/checks.hpp"

namespace berth::cli {

// Adds what `berth doctor` finds out about Torque: whether its daemons answer, and what berth makes of its
// attributes. On the server's machine that covers every node and job. It throws if the server cannot be
// asked, and does not wait long for one that has hung.
void check_torque(const SiteFile& site, std::vector<Check>& checks);

}  // namespace berth::cli
