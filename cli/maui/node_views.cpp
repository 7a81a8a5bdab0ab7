#include "cli/maui/node_views.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace berth::cli {

std::string_view maui_node_state(const NodeStatus& node) {
  if (node.down) return "Down";
  if (node.mark.offline) return node.jobs.empty() ? "Drained" : "Draining";
  if (node.free <= node.overload.slots) return "Busy";
  return node.jobs.empty() ? "Idle" : "Running";
}

std::string partition_of(const NodeStatus& node) {
  const auto trait = node.traits.find(partition_trait);
  return trait == node.traits.end() ? "DEFAULT" : trait->second;
}

std::vector<std::string> node_warnings(const NodeStatus& node) {
  std::vector<std::string> warnings;
  const std::string note = node.mark.note.empty() ? "" : ": " + printable(node.mark.note);
  if (node.down) warnings.push_back(fmt::format("It does not answer{}.", note));
  if (node.mark.offline) warnings.push_back(fmt::format("It is marked offline{}.", note));
  if (node.usable_contexts < node.contexts)
    warnings.push_back(fmt::format("A link is down, so only {} of its {} contexts are usable.",
                                   node.usable_contexts, node.contexts));
  if (node.overload.slots > Slots{})
    warnings.push_back(
        fmt::format("Its load keeps {} from new jobs.", counted(node.overload.slots.count, "free slot")));
  if (node.overload.memory > Bytes{})
    warnings.push_back(fmt::format("It uses {}mb of memory beyond what its jobs asked for.",
                                   node.overload.memory.count >> 20));
  return warnings;
}

Json node_diagnosis_json(const NodeStatus& node) {
  return {{"name", node.name},
          {"state", maui_node_state(node)},
          {"partition", partition_of(node)},
          {"cores", node.cores},
          {"free", node.free},
          {"memory", node.memory},
          {"memory_in_use", node.consumables_in_use[resource::memory]},
          {"gpus", node.consumables[resource::gpus]},
          {"gpus_in_use", node.consumables_in_use[resource::gpus]},
          {"load", node.load_average},
          {"features", node.properties},
          {"jobs", json_list(node.jobs, [](const NodeJob& job) { return job.id; })},
          {"warnings", node_warnings(node)}};
}

}  // namespace berth::cli
