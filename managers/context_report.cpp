#include "managers/context_report.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "nodeagent/agent.hpp"
#include "nodeagent/probe.hpp"

namespace berth {

Contexts ContextReport::held_outside() const {
  Contexts taken = usable - free;
  for (const auto& [job, contexts] : grants) taken -= contexts;
  return std::max(taken, Contexts{});
}

ContextReport report_contexts(const SiteFile& site) {
  const std::vector<Unit> units = probe_units(sysfs_root());
  if (units.empty()) return {};
  const Agent agent(site.state, this_node());
  // If a job starts or ends between these reads, its contexts could count as held outside. So they are
  // repeated until the list of jobs is the same before and after.
  for (;;) {
    const std::vector<std::string> jobs = agent.jobs();
    const ContextSupply supply = context_supply(units, agent.node_usage(units));
    ContextReport report{std::ssize(units), Slots{supply.family->ranks_per_context}, supply.installed,
                         supply.usable, total(supply.free)};
    for (const std::string& job : jobs) {
      // A manager's job ids start with a number. Any other grant was reserved by hand, and is left out.
      if (parse_integer(job.substr(0, job.find_first_of(".["))))
        report.grants[job.substr(0, job.find('.'))] = total(agent.grant_of(job).value_or(Grant{}).contexts);
    }
    if (agent.jobs() == jobs) return report;
  }
}

std::string to_string(const ContextReport& report) {
  std::string text = fmt::format("units:{};sharers:{};contexts:{};usable:{};free:{}", report.units,
                                 report.ranks_per_context, report.installed, report.usable, report.free);
  for (const auto& [job, contexts] : report.grants) text += fmt::format(";{}:{}", job, contexts);
  return text;
}

std::optional<ContextReport> parse_context_report(std::string_view text) {
  ContextReport report;
  for (const std::string_view item : split(trim(text), ';')) {
    const std::string name(item.substr(0, item.find(':')));
    const auto count = parse_integer(item.substr(std::min(item.size(), name.size() + 1)));
    if (!count || *count < 0 || *count > most_slots_per_node.count * most_slots_per_node.count)
      return std::nullopt;
    (name == "units"      ? report.units
     : name == "sharers"  ? report.ranks_per_context.count
     : name == "contexts" ? report.installed.count
     : name == "usable"   ? report.usable.count
     : name == "free"     ? report.free.count
                          : report.grants[name].count) = *count;
  }
  if (report.units > 0 && report.ranks_per_context == Slots{}) return std::nullopt;
  return report;
}

}  // namespace berth
