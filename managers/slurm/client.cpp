#include "managers/slurm/client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <random>

#include "base/error.hpp"
#include "base/host_pattern.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/slurm/conf.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth::slurm {
namespace {

constexpr std::size_t longest_expansion = 100'000;

}  // namespace

std::string Client::run(std::vector<std::string> command, std::string_view input) const {
  const std::string name = std::exchange(command.front(), site_.command(command.front()));
  Environment environment = {{"SLURM_TIME_FORMAT", "%s"}, {"SLURM_BITSTR_LEN", "0"}};
  if (site_.slurm_conf != SiteFile{}.slurm_conf) environment["SLURM_CONF"] = site_.slurm_conf;
  for (const char* const kept :
       {"PATH", "HOME", "TZ", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT"}) {
    if (const auto value = variable(kept)) environment[kept] = *value;
  }
  CommandResult result = run_to_end({std::move(command), environment}, input);
  if (result.exit.failed()) {
    const std::string_view message = trim(result.errors.empty() ? result.output : result.errors);
    throw Error(message.empty() ? fmt::format("{} {}.", name, describe(result.exit)) : std::string(message));
  }
  return std::move(result.output);
}

std::vector<Row> Client::table(std::vector<std::string> command, std::span<const char* const> fields) const {
  // The delimiter is random, because a job's name or comment could hold any fixed one.
  std::random_device random;
  const std::string delimiter = fmt::format("<{:x}{:x}>", random(), random());
  command.insert(
      command.end(),
      {"--noheader", fmt::format("--Format={}:{}", fmt::join(fields, ":" + delimiter + ","), delimiter)});
  const std::string output = run(std::move(command));
  std::vector<std::string> values;
  boost::iter_split(values, output, boost::first_finder(delimiter));
  std::vector<Row> rows(values.size() / fields.size());
  for (std::size_t index = 0; index < rows.size() * fields.size(); ++index) {
    std::string& value = values[index];
    if (index % fields.size() == 0) value = trim(value);
    rows[index / fields.size()][fields[index % fields.size()]] =
        value == "(null)" || value == "N/A" ? "" : std::move(value);
  }
  return rows;
}

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    auto end = list.find_first_of(",[");
    while (end != std::string_view::npos && list[end] == '[')
      end = list.find_first_of(",[", list.find(']', end));
    const std::string_view pattern = list.substr(0, end);
    const auto more = expand_host_pattern(pattern, longest_expansion - names.size());
    if (!more || names.size() + more->size() > longest_expansion)
      throw Error(fmt::format("{} is not a list of nodes.", quote(pattern)));
    names.insert(names.end(), more->begin(), more->end());
    list.remove_prefix(end == std::string_view::npos ? list.size() : end + 1);
  }
  return names;
}

std::vector<Slots> expand_counts(std::string_view list) {
  std::vector<Slots> counts;
  for (const std::string_view item : split(list, ',')) {
    const auto open = item.find("(x");
    const auto count = parse_integer(item.substr(0, open));
    const auto times =
        open == std::string_view::npos ? 1 : parse_integer(item.substr(open + 2, item.size() - open - 3));
    if (!count || !times || *times < 1 ||
        counts.size() + static_cast<std::size_t>(*times) > longest_expansion)
      throw Error(fmt::format("{} is not a list of counts.", quote(list)));
    counts.insert(counts.end(), static_cast<std::size_t>(*times), Slots{*count});
  }
  return counts;
}

std::vector<NodeCpus> parse_node_cpus(std::string_view record) {
  std::vector<NodeCpus> node_cpus;
  std::map<std::string, int> mentions;
  for (const std::string_view line : split(record, '\n')) {
    const auto fields = words(line);
    if (fields.size() < 2 || !fields[0].starts_with("Nodes=") || !fields[1].starts_with("CPU_IDs=")) continue;
    const std::set<int> cpus = parse_cpu_list(std::string(split_assignment(fields[1]).value.value()));
    const std::string gres(fields.back().starts_with("GRES=") ? *split_assignment(fields.back()).value : "");
    try {
      for (const std::string& node : expand_hosts(split_assignment(fields[0]).value.value())) {
        if (++mentions[node] == 1) node_cpus.push_back({node, cpus, gres});
      }
    } catch (const Error&) {
      // Slurm did not write that line.
    }
  }
  std::erase_if(node_cpus, [&](const NodeCpus& entry) { return mentions[entry.node] > 1; });
  return node_cpus;
}

std::int64_t count_in_gres(std::string_view list, std::string_view name) {
  // What stands in parentheses, such as "(IDX:0,2)", may hold commas and colons.
  std::string plain(list);
  for (auto open = plain.find('('); open != std::string::npos; open = plain.find('(', open))
    plain.erase(open, std::min(plain.find(')', open), plain.size()) - open + 1);
  std::int64_t count = 0;
  for (std::string_view gres : split(plain, ',')) {
    for (const std::string_view prefix : {"gres:", "gres/"}) {
      if (gres.starts_with(prefix)) gres.remove_prefix(prefix.size());
    }
    // A node may list a name once for each type, as in "gpu:a100:2,gpu:v100:1".
    const auto fields = split(gres, ':');
    if (fields.front() == name) count += parse_integer(fields.back()).value_or(1);
  }
  return count;
}

std::vector<std::string> step_command(const SiteFile& site, const std::string& nodes, std::size_t count) {
  std::vector<std::string> command = {"env",
                                      "--unset=SLURM_CPU_BIND",
                                      site.command("srun"),
                                      "--nodelist=" + nodes,
                                      fmt::format("--nodes={}", count),
                                      fmt::format("--ntasks={}", count)};
  // The task starts all of its node's ranks, so it must have all of the job's CPUs there. The job's --hint or
  // the site's CpuBind would bind it to one CPU. The option is left out where Slurm cannot bind, because srun
  // would warn about it.
  if (may_bind_tasks(variable("SLURM_CONF").value_or(site.slurm_conf)))
    command.emplace_back("--cpu-bind=none");
  for (const std::string_view option :
       words("--ntasks-per-node=1 --distribution=block --overlap --whole "
             "--mpi=none --export=ALL --kill-on-bad-exit=1 --wait=0 --quiet --"))
    command.emplace_back(option);
  return command;
}

std::vector<NodeTasks> own_allocation() {
  const auto list = variable("SLURM_JOB_NODELIST");
  const auto tasks = variable("SLURM_TASKS_PER_NODE");
  if (!list || !tasks) return {};
  const std::vector<Slots> counts = expand_counts(*tasks);
  std::vector<NodeTasks> shares;
  // Inside a step, the counts are the step's.
  for (std::string& node : expand_hosts(variable("SLURM_STEP_NODELIST").value_or(*list))) {
    if (shares.size() < counts.size()) shares.push_back({std::move(node), counts[shares.size()]});
  }
  return shares;
}

}  // namespace berth::slurm
