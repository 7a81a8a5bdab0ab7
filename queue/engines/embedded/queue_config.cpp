#include "queue/engines/embedded/queue_config.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.hpp"
#include "nodeagent/topology.hpp"

namespace berth::embedded {

Site site_of(const QueueConfig& config) {
  Cluster this_machine;
  if (config.sources.nodes.path.empty())
    this_machine.push_back({.name = host_name(),
                            .cores = std::min(Slots{std::ssize(probe_cores().cores)}, most_slots_per_node),
                            .consumables = {{resource::gpus, std::ssize(probe_gpus())}}});
  Site site = read_site(config.sources, this_machine);
  const Bytes memory{(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)) >> 20 << 20};
  utsname system{};
  ::uname(&system);
  for (Node& node : site.cluster) {
    node.traits.try_emplace("arch", system.machine);
    node.traits.try_emplace("opsys", "linux");
    node.memory = node.memory.value_or(memory);
    const auto mark = config.marks.find(lower_case(node.name));
    node.up = mark == config.marks.end() || !mark->second.offline;
  }
  site.reservations.insert(site.reservations.end(), config.reservations.begin(), config.reservations.end());
  apply(config.attributes, site);
  return site;
}

}  // namespace berth::embedded
