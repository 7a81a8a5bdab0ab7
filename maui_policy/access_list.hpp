#pragma once

#include <set>
#include <span>
#include <string>

namespace berth {

// A credential's PLIST or QLIST: the partitions, or the QOSs, that it gives its jobs.
struct AccessList {
  // Maui marks the second with "&" after the list, and the third with "^".
  enum class Mode { adds, intersects, overrides };

  std::set<std::string> names;
  Mode mode = Mode::adds;
};

// Combines the lists of one job's credentials, which are in order of precedence, as Maui does. The first list
// that overrides is the result. Otherwise it is the intersection of those that intersect, if there are any,
// and else the union of all.
std::set<std::string> combine(std::span<const AccessList* const> lists);

}  // namespace berth
