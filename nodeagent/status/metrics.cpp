#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "base/text.hpp"
#include "nodeagent/status/views.hpp"

namespace berth {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  const std::string escaped = boost::algorithm::replace_all_copy(printable(value), "\\", "\\\\");
  return fmt::format("{}=\"{}\"", name, boost::algorithm::replace_all_copy(escaped, "\"", "\\\""));
}

}  // namespace

std::string dashboard_metrics(const Dashboard& dashboard) {
  // Prometheus wants each metric's lines together.
  std::map<std::string, std::string> metrics;
  const auto add = [&](const std::string& name, std::string_view help, const std::string& labels,
                       std::int64_t value) {
    std::string& text = metrics[name];
    if (text.empty()) text = fmt::format("# HELP berth_{0} {1}\n# TYPE berth_{0} gauge\n", name, help);
    text += fmt::format("berth_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  };
  for (const DashboardNode& node : dashboard.nodes) {
    const std::string on_node = metric_label("node", node.name);
    add("node_up", "Whether the node takes jobs.", on_node, node.offline ? 0 : 1);
    add("cores", "The node's cores.", on_node, std::ssize(node.cores));
    add("cores_free", "Cores that no job holds.", on_node, count_free(node.cores));
    for (const DashboardUnit& unit : node.units) {
      const std::string on_unit =
          unit.name.empty() ? on_node : on_node + "," + metric_label("unit", unit.name);
      add("unit_active", "Whether the adapter has an active port.", on_unit, unit.active ? 1 : 0);
      add("contexts", "The adapter's contexts.", on_unit, std::ssize(unit.contexts));
      add("contexts_free", "Contexts that can be granted.", on_unit, free_contexts(unit).count);
      add("contexts_held_outside", "Contexts that are taken, but not by a job.", on_unit,
          unit.held_outside.count);
    }
  }
  add("jobs_running", "Jobs that hold a grant.", "",
      std::ranges::count(dashboard.jobs, true, &DashboardJob::running));
  add("jobs_suspended", "Those of the running jobs that are suspended.", "",
      std::ranges::count(dashboard.jobs, true, &DashboardJob::suspended));
  for (const auto& [rule, count] : dashboard.waiting_by_rule)
    add("jobs_waiting", "Jobs that wait, by the rule that holds them back.", metric_label("rule", rule),
        count);
  std::string all;
  for (const auto& [name, text] : metrics) all += text;
  return all;
}

}  // namespace berth
