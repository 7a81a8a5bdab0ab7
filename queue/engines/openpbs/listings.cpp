#include "queue/engines/openpbs/listings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "base/text.hpp"
#include "managers/openpbs/client.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::openpbs {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The parts of the request that berth can read. The cores always count.
std::string resources_of(const pbs::Status& status) {
  Request request{
      .procs = Slots{std::max<std::int64_t>(parse_integer(status["Resource_List.ncpus"]).value_or(1), 1)}};
  for (const char* const name : {"select", "place", "walltime"}) {
    const std::string& value = status[fmt::format("Resource_List.{}", name)];
    if (value.empty() || (std::string_view(name) == "place" && !request.is_select)) continue;
    try {
      Request changed = request;
      apply_resource_list(changed, fmt::format("{}={}", name, value));
      request = std::move(changed);
    } catch (const Error&) {
      // A site may have resources of a form that berth does not know.
    }
  }
  // berth's hook has added these, and they are counted apart from a request's own resources.
  for (RequestPart& part : request.parts) part.resources.erase(contexts_resource);
  return to_resource_list(request);
}

JobState state_of(const pbs::Status& status) {
  const std::string& letter = status["job_state"];
  if (letter == "R" || letter == "E") return JobState::running;
  if (letter == "S" || letter == "U") return JobState::suspended;
  if (letter == "F" || letter == "X" || letter == "M") return JobState::complete;
  return letter == "H" ? JobState::held : letter == "W" ? JobState::waiting : JobState::queued;
}

// The scheduler says why a job waits only in its comment.
void add_reason(Job& job, const pbs::Status& status) {
  const auto say = [&](const char* rule, const char* sentence) {
    job.binding_rule = rule;
    if (job.comment.empty()) job.comment = sentence;
  };
  if (job.state == JobState::held && job.holds == "s" && !status["depend"].empty())
    return say("dependency", "It waits for a dependency.");
  if (job.state == JobState::held) return say("hold", "It is held. qrls releases it.");
  if (job.state == JobState::waiting) return say("start_time", "Its start time has not come.");
  if (contains(job.comment, "Can Never Run")) return say("never", "");
  if (contains(job.comment, "limit")) return say("limit", "");
  const bool lacks_room = contains(job.comment, "Insufficient amount") || contains(job.comment, "Not enough");
  say(lacks_room ? "resources" : "priority", "OpenPBS's scheduler has not come to it yet.");
}

// exec_vnode, as in "(n1:ncpus=4:contexts=2)+(n2:ncpus=4:contexts=2)", has a pair of parentheses for each
// chunk of exec_host. It names vnodes, so only exec_host tells which host a chunk is on.
std::vector<ExecHost> hosts_of(const pbs::Status& status) {
  const auto chunk_hosts = split(status["exec_host"], '+');
  const auto chunks = split(status["exec_vnode"], ')');
  std::map<std::string, double> contexts_on;
  for (std::size_t chunk = 0; chunk < std::min(chunks.size(), chunk_hosts.size()); ++chunk) {
    const std::string host(chunk_hosts[chunk].substr(0, chunk_hosts[chunk].find('/')));
    for (const std::string_view field : split(chunks[chunk], ':')) {
      if (const auto [name, value] = split_assignment(field); value && name == contexts_resource)
        contexts_on[host] += std::strtod(std::string(*value).c_str(), nullptr);
    }
  }
  std::vector<ExecHost> hosts;
  for (const auto& [host, cores] : parse_exec_host(status["exec_host"]))
    hosts.push_back({host, cores, Contexts{static_cast<std::int64_t>(std::ceil(contexts_on[host]))}});
  return hosts;
}

std::string without_host(const std::string& path) { return path.substr(path.find(':') + 1); }

std::string host_of(const pbs::Status& vnode) {
  const std::string& host = vnode["resources_available.host"];
  return host.empty() ? vnode.name : host;
}

// The vnodes of each host, in the server's order.
std::vector<std::vector<const pbs::Status*>> by_host(const std::vector<pbs::Status>& vnodes) {
  std::vector<std::vector<const pbs::Status*>> hosts;
  std::map<std::string, std::size_t> position_of;
  for (const pbs::Status& vnode : vnodes) {
    const auto [position, is_new] = position_of.emplace(host_of(vnode), hosts.size());
    if (is_new) hosts.emplace_back();
    hosts[position->second].push_back(&vnode);
  }
  return hosts;
}

std::int64_t sum_over(const std::vector<const pbs::Status*>& vnodes, std::string_view list,
                      std::string_view name) {
  double sum = 0;
  for (const pbs::Status* const vnode : vnodes)
    sum += parse_number((*vnode)[fmt::format("resources_{}.{}", list, name)]).value_or(0);
  return static_cast<std::int64_t>(std::ceil(std::clamp(sum, 0.0, double{INT32_MAX})));
}

}  // namespace

std::optional<Job> read_job(const pbs::Status& status) {
  const auto id = parse_job_id(status.name);
  if (!id || status.is_true("array")) return std::nullopt;
  const std::string& owner = status["Job_Owner"];
  Job job{.key = id->key,
          .id = status.name,
          .name = status["Job_Name"],
          .owner = status["euser"].empty() ? owner.substr(0, owner.find('@')) : status["euser"],
          .group = status["egroup"],
          .account = status["Account_Name"],
          .queue = status["queue"],
          .resources = resources_of(status),
          .output_path = without_host(status["Output_Path"]),
          .error_path = without_host(status["Error_Path"]),
          .join = status["Join_Path"] == "oe"   ? Join::into_output
                  : status["Join_Path"] == "eo" ? Join::into_error
                                                : Join::none,
          .rerunnable = status.is_true("Rerunable"),
          .is_pbs_pro_array = index_of(id->key).has_value(),
          .holds = status["Hold_Types"] == "n" ? "" : status["Hold_Types"],
          .not_before = parse_epoch(status["Execution_Time"]),
          .state = state_of(status),
          .comment = printable(status["comment"]),
          .submitted = parse_epoch(status["ctime"]).value_or(Time{})};
  job.suspended = job.state == JobState::suspended;
  const bool has_ended = job.state == JobState::complete;
  if (has_ended)
    job.ended = parse_epoch(status["obittime"].empty() ? status["mtime"] : status["obittime"])
                    .value_or(job.submitted);
  if (const auto code = parse_integer(status["Exit_status"]); code && has_ended)
    job.exit_status = static_cast<int>(*code);
  // A job that has been requeued keeps the start time of its last attempt.
  if (job.state == JobState::running || job.suspended || job.exit_status) {
    job.started = parse_epoch(status["stime"]).value_or(job.submitted);
    job.hosts = hosts_of(status);
    // The server calls a job running from the moment it has sent it, and a hung mom leaves it like that.
    constexpr std::string_view substate_prerun = "41";
    if (status["substate"] == substate_prerun)
      job.comment = "Its script has not begun: OpenPBS is waiting for the moms of its nodes to answer.";
  } else if (!has_ended) {
    add_reason(job, status);
    if (const auto start = parse_epoch(status["estimated.start_time"])) job.reservation = {.start = start};
  }
  return job;
}

std::vector<NodeStatus> read_nodes(const std::vector<pbs::Status>& vnodes) {
  std::vector<NodeStatus> nodes;
  for (const auto& host : by_host(vnodes)) {
    const pbs::Status& first = *host.front();
    NodeStatus& node = nodes.emplace_back(NodeStatus{.name = host_of(first)});
    node.cores = {sum_over(host, "available", "ncpus")};
    node.free = std::max(Slots{}, node.cores - Slots{sum_over(host, "assigned", "ncpus")});
    node.contexts = node.usable_contexts = {sum_over(host, "available", contexts_resource)};
    node.free_contexts =
        std::max(Contexts{}, node.contexts - Contexts{sum_over(host, "assigned", contexts_resource)});
    node.mark = {contains(first["state"], "offline"), first["comment"]};
    node.down = contains(first["state"], "down") || contains(first["state"], "unknown");
    // The server gives memory in any unit.
    for (const pbs::Status* const vnode : host) {
      if (const std::string& size = (*vnode)["resources_available.mem"]; !size.empty() && size.front() != '0')
        node.memory = node.memory.value_or(Bytes{}) + parse_size(size, "mem");
    }
    if (const std::int64_t gpus = sum_over(host, "available", resource::gpus); gpus > 0) {
      node.consumables.add(resource::gpus, gpus);
      node.consumables_in_use.add(resource::gpus, sum_over(host, "assigned", resource::gpus));
    }
  }
  return nodes;
}

Cluster read_cluster(const std::vector<pbs::Status>& vnodes) {
  Cluster cluster;
  for (const auto& host : by_host(vnodes)) {
    Node& node = cluster.emplace_back(
        Node{.name = host_of(*host.front()), .cores = {sum_over(host, "available", "ncpus")}});
    const Contexts usable{sum_over(host, "available", contexts_resource)};
    if (const Slots sharing{sum_over(host, "available", sharing_resource)}; sharing > Slots{})
      node.fabric = Fabric{sharing, usable, usable};
  }
  return cluster;
}

QueueStatus read_queue(const pbs::Status& status) {
  return {.name = status.name,
          .most_running = parse_integer(status["max_running"]),
          .is_enabled = status.is_true("enabled"),
          .is_started = status.is_true("started")};
}

}  // namespace berth::openpbs
