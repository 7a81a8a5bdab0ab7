#pragma once

#include <map>
#include <string>
#include <vector>

#include "queue/engine.hpp"

namespace berth::embedded {

// What the queue has been told about its site. It holds the text of the site's files, so that a restart does
// not need the files.
struct QueueConfig {
  // Without a nodes file, this machine is the one node.
  SiteSources sources;
  std::string sysfs = "/sys";
  // The key is the node's name in lower case.
  std::map<std::string, NodeMark> marks;
  // The reservations that setres has made.
  std::vector<ReservationRules> reservations;
  ServerAttributes attributes;
};

// The nodes have this machine's memory, unless the nodes file says otherwise.
Site site_of(const QueueConfig& config);

}  // namespace berth::embedded
