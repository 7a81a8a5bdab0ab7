#include "base/json.hpp"
#include "nodeagent/status/views.hpp"

namespace berth {

Json dashboard_json(const DashboardNode& node) {
  const auto unit_json = [](const DashboardUnit& unit) {
    return Json{{"name", text_or_null(unit.name)},   {"active", unit.active},
                {"contexts", unit.contexts.size()},  {"free_contexts", free_contexts(unit)},
                {"held_outside", unit.held_outside}, {"holders", json_list(unit.contexts, text_or_null)}};
  };
  return {{"name", node.name},
          {"offline", node.offline},
          {"note", text_or_null(node.note)},
          {"cores", node.cores.size()},
          {"free_cores", count_free(node.cores)},
          {"holders", json_list(node.cores, text_or_null)},
          {"units", json_list(node.units, unit_json)}};
}

Json dashboard_json(const DashboardJob& job) {
  return {{"id", job.id},
          {"name", text_or_null(job.name)},
          {"owner", text_or_null(job.owner)},
          {"running", job.running},
          {"suspended", job.suspended},
          {"slots", job.slots},
          {"contexts", job.contexts},
          {"rule", text_or_null(job.rule)},
          {"reason", text_or_null(job.reason)}};
}

}  // namespace berth
