#pragma once

#include <map>
#include <string>
#include <vector>

#include "queue/engine.hpp"

namespace berth::embedded {

// What the queue has been told about its site. It holds the files' text, so that a restart does not need the
// files.
struct Setup {
  // Without a nodes file, this machine is the one node.
  SiteSources sources;
  std::string sysfs = "/sys";
  // By the node's name in lower case.
  std::map<std::string, NodeMark> marks;
  std::vector<ReservationRules> reservations;
};

// The nodes have this machine's memory, unless the nodes file says otherwise.
Site site_of(const Setup& setup);

}  // namespace berth::embedded
