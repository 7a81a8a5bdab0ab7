#include "queue/engines/torque/survey.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/grant_environment.hpp"

namespace berth::torque {
namespace {

constexpr std::string_view list_prefix = "Resource_List.";
// The scheduler has no say in these, or takes them as the job's shape.
constexpr auto others_business = std::to_array<std::string_view>(
    {"nodes", "neednodes", "nodect", "procs", "procct", "ncpus", "cput", "pcput", "vmem", "pvmem", "file",
     "nice", "other", "prologue", "epilogue", "cpuclock"});

bool is_true(const std::string& value) { return same_ignoring_case(value, "true"); }

// The value of NAME in "A=1,B=2".
std::string item_of(std::string_view list, std::string_view name) {
  for (const std::string_view item : split(list, ',')) {
    if (const auto [key, value] = split_assignment(item); key == name) return std::string(value.value_or(""));
  }
  return {};
}

// A queue's defaults often add nodes=1 or ncpus=1 beside what the user asked for.
std::string asked_shape(const Status& job) {
  std::string nodes = job["Resource_List.neednodes"];
  if (nodes.empty()) nodes = job["Resource_List.nodes"];
  const std::string& procs = job["Resource_List.procs"];
  const std::string& ncpus = job["Resource_List.ncpus"];
  const bool names_nodes = !nodes.empty() && nodes != "1";
  if (names_nodes && !procs.empty()) throw Error("nodes= and procs= together are not supported.");
  if (names_nodes) return "nodes=" + nodes;
  return !procs.empty() ? "procs=" + procs : !ncpus.empty() ? "ncpus=" + ncpus : "nodes=1";
}

// A comma would let a value add resources that the server has not checked against its limits.
void apply_one(Request& request, const std::string& resource) {
  if (resource.find(',') != std::string::npos)
    throw Error(fmt::format("the comma in {} is not supported.", quote(resource)));
  apply_resource_list(request, resource);
}

Request read_request(const Status& job) {
  if (job["request_version"] == "2")
    throw Error("a request made with -L is not supported.", "Use -l nodes=N:ppn=M.");
  Request request;
  apply_one(request, asked_shape(job));
  for (const auto& [attribute, value] : job.attributes) {
    if (!attribute.starts_with(list_prefix)) continue;
    const std::string name = attribute.substr(list_prefix.size());
    if (std::ranges::count(others_business, name) == 0) apply_one(request, fmt::format("{}={}", name, value));
  }
  if (!job["x"].empty()) {
    for (const std::string& resource : extension_resources(job["x"])) apply_one(request, resource);
  }
  if (is_true(job["node_exclusive"])) request.access = Access::single_job;
  Environment variables;
  for (const Family& family : families())
    variables.emplace(family.sharing_variable, item_of(job["Variable_List"], family.sharing_variable));
  request.shares_contexts = !sharing_is_off(variables);
  return request;
}

// So that it still counts while it runs.
Request stand_in_request(const Status& status, const Job& job) {
  Request request{.procs = Slots{}};
  for (const HostShare& host : job.hosts) *request.procs += host.slots;
  request.procs = std::max(*request.procs, Slots{1});
  if (is_true(status["node_exclusive"])) request.access = Access::single_job;
  try {
    apply_resource_list(request, "walltime=" + status["Resource_List.walltime"]);
  } catch (const Error&) {
    // It has none.
  }
  return request;
}

void read_progress(const Status& status, Job& job) {
  const std::string& letter = status["job_state"];
  // One that is exiting still has its slots, and one in transit cannot be started.
  job.state = letter == "E" ? JobState::running
              : letter.size() == 1 && letter.find_first_of("QHRSC") == 0
                  ? static_cast<JobState>(letter.front())
                  : JobState::waiting;
  job.suspended = job.state == JobState::suspended;
  // A job that is back in the queue keeps the start and the exit status of its last try.
  if (job.state == JobState::running || job.suspended || job.state == JobState::complete) {
    job.started = parse_epoch(status["start_time"]);
    for (const auto& [name, slots] : parse_exec_host(status["exec_host"]))
      job.hosts.push_back({name, Slots{std::ssize(slots)}, {}, {slots.begin(), slots.end()}});
    if (!job.started && !job.hosts.empty()) job.started = parse_epoch(status["mtime"]);
  }
  if (job.state != JobState::complete) return;
  job.ended = parse_epoch(status["comp_time"]).value_or(parse_epoch(status["mtime"]).value_or(seconds_now()));
  if (const auto exit = parse_integer(status["exit_status"]); exit && job.started)
    job.exit_status = static_cast<int>(*exit);
}

// From the resource plugin, or else from a line in the mom's config, which shows as "gres=other:1+berth:...".
std::optional<ContextReport> read_report(const Status& node) {
  if (!node["varattr:berth"].empty()) return parse_context_report(node["varattr:berth"]);
  const std::string resources = item_of(node["status"], "gres");
  for (const std::string_view resource : split(resources, '+')) {
    if (resource.starts_with("berth:")) return parse_context_report(resource.substr(resource.find(':') + 1));
  }
  return std::nullopt;
}

}  // namespace

std::optional<SeenJob> read_job(const Status& status) {
  const auto id = parse_job_id(status.name);
  if (!id) return std::nullopt;
  const auto local_path = [&](std::string_view name) {
    return status[name].substr(status[name].find(':') + 1);
  };
  const std::string& owner = status["euser"].empty() ? status["Job_Owner"] : status["euser"];
  SeenJob seen{
      {.key = id->key,
       .id = status.name,
       .name = status["Job_Name"],
       .owner = owner.substr(0, owner.find('@')),
       .group = status["egroup"],
       .account = status["Account_Name"],
       .queue = status["queue"],
       .output_path = local_path("Output_Path"),
       .error_path = local_path("Error_Path"),
       .directory = status["init_work_dir"],
       .holds = status["Hold_Types"] == "n" ? "" : status["Hold_Types"],
       .not_before = parse_epoch(status["Execution_Time"]),
       // Any user can ask for more.
       .boost = static_cast<int>(std::min<std::int64_t>(parse_integer(status["Priority"]).value_or(0), 0)),
       .comment = status["comment"],
       .submitted = parse_epoch(status["qtime"]).value_or(Time{}),
       .released = parse_epoch(status["etime"])},
      {},
      parse_integer(status["start_count"]).value_or(0),
      parse_epoch(status["mtime"]).value_or(Time{})};
  Job& job = seen.job;
  if (const auto index = index_of(job.key); index && job.name.ends_with(fmt::format("-{}", *index)))
    job.name.erase(job.name.rfind('-'));
  read_progress(status, job);
  try {
    job.resources = to_resource_list(read_request(status));
  } catch (const Error& fault) {
    const std::string_view text = fault.what();
    seen.obstacle = text.substr(0, text.find('\n'));
    job.resources = to_resource_list(stand_in_request(status, job));
  }
  return seen;
}

SeenNode read_node(const Status& status) {
  SeenNode seen{
      {.name = status.name,
       .cores = std::clamp(Slots{parse_integer(status["np"]).value_or(1)}, Slots{1}, most_slots_per_node)},
      parse_node_jobs(status["jobs"])};
  for (const std::string_view property : split(status["properties"], ',')) {
    if (!property.empty()) seen.node.properties.emplace_back(property);
  }
  const std::string memory = item_of(status["status"], "physmem");
  if (const auto kibibytes = parse_integer(memory.substr(0, memory.find("kb")));
      kibibytes > 0 && *kibibytes < 1LL << 50)
    seen.node.memory = Bytes{*kibibytes << 10};
  const auto states = split(status["state"], ',');
  seen.node.up = std::ranges::all_of(
      states, [](std::string_view state) { return state == "free" || state.starts_with("job-"); });
  seen.offline = std::ranges::count(states, "offline") > 0;
  seen.note = status["note"];
  seen.report = read_report(status);
  if (seen.report && seen.report->units > 0)
    seen.node.fabric = {seen.report->ranks_per_context, seen.report->installed, seen.report->usable};
  return seen;
}

SeenQueue read_queue(const Status& status) {
  // As in Maui, a list of hosts that the server does not enforce on submitters names the queue's nodes.
  return {is_true(status["started"]), parse_integer(status["max_running"]),
          parse_integer(status["max_user_run"]),
          is_true(status["acl_host_enable"]) ? "" : status["acl_hosts"]};
}

Survey take_survey(const Client& server) {
  const Status own = server.server();
  Survey survey{is_true(own["scheduling"]), is_true(own["query_other_jobs"]) || ::geteuid() == 0};
  for (const Status& queue : server.queues()) survey.queues[queue.name] = read_queue(queue);
  // Jobs come first, so that one that starts in between shows as slots that are taken.
  for (const Status& status : server.jobs()) {
    if (auto seen = read_job(status)) survey.jobs.push_back(*std::move(seen));
  }
  for (const Status& node : server.nodes()) survey.nodes.push_back(read_node(node));
  return survey;
}

Site site_of(const Survey& survey, const SiteSources& sources) {
  Cluster cluster;
  for (const SeenNode& seen : survey.nodes) cluster.push_back(seen.node);
  Site site = read_site(sources, std::move(cluster));
  RulesByName& classes = site.policy.rules[Credential::queue];
  for (const auto& [name, queue] : survey.queues) {
    if (queue == SeenQueue{queue.started}) continue;
    CredentialRules& rules =
        classes.named.try_emplace(name, classes.fallback.value_or(CredentialRules{})).first->second;
    const auto fill_in = [](Limits& limits, std::int64_t most) {
      limits[Counted::jobs] = limits[Counted::jobs].value_or(Limit{most, most});
    };
    if (queue.most_running > 0) fill_in(rules.limits, *queue.most_running);
    if (queue.most_running_for_a_user > 0)
      fill_in(rules.sublimits[{Credential::user, ""}], *queue.most_running_for_a_user);
    if (rules.hosts.empty()) rules.hosts = queue.hosts;
  }
  return site;
}

}  // namespace berth::torque
