#include "queue/engines/embedded/queue_config.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "nodeagent/topology.hpp"

namespace berth::embedded {

Site site_of(const Setup& setup) {
  Cluster this_machine;
  if (setup.sources.nodes.path.empty())
    this_machine.push_back({.name = host_name(),
                            .cores = std::min(Slots{std::ssize(probe_cores().cores)}, most_slots_per_node)});
  Site site = read_site(setup.sources, this_machine);
  const Bytes memory{(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)) >> 20 << 20};
  for (Node& node : site.cluster) {
    node.memory = node.memory.value_or(memory);
    const auto mark = setup.marks.find(lower_case(node.name));
    node.up = mark == setup.marks.end() || !mark->second.offline;
  }
  site.reservations.insert(site.reservations.end(), setup.reservations.begin(), setup.reservations.end());
  return site;
}

}  // namespace berth::embedded
