// Takes the place of verbs.cpp in a build without libibverbs. The state of an adapter's port then comes from
// sysfs alone.
#include "nodeagent/verbs.hpp"

namespace berth {

std::vector<VerbsPort> verbs_ports() { return {}; }

}  // namespace berth
