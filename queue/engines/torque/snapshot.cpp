#include "queue/engines/torque/snapshot.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/grant_environment.hpp"
#include "queue/engines/torque/scheduler_link.hpp"

namespace berth::torque {
namespace {

constexpr std::string_view list_prefix = "Resource_List.";
// These resources either do not concern the scheduler, or are read by requested_size.
constexpr auto ignored_resources = std::to_array<std::string_view>(
    {"nodes", "neednodes", "nodect", "procs", "procct", "ncpus", "cput", "pcput", "vmem", "pvmem", "file",
     "nice", "other", "prologue", "epilogue", "cpuclock"});

// The value of NAME in "A=1,B=2".
std::string item_of(std::string_view list, std::string_view name) {
  for (const std::string_view item : split(list, ',')) {
    if (const auto [key, value] = split_assignment(item); key == name) return std::string(value.value_or(""));
  }
  return {};
}

// Defaults of the queue or the server often add nodes=1, ncpus=1 or neednodes beside what the user asked for.
// The server copies nodes into neednodes, where an administrator may change it.
std::string requested_size(const Status& job) {
  const std::string& procs = job["Resource_List.procs"];
  const std::string& ncpus = job["Resource_List.ncpus"];
  const bool counts_slots = !procs.empty() || !ncpus.empty();
  std::string nodes = job["Resource_List.nodes"];
  // Without nodes, neednodes is a default, and the queue's rules already keep the job to what it names.
  if (const std::string& needed = job["Resource_List.neednodes"];
      !needed.empty() && !(nodes.empty() && counts_slots))
    nodes = needed;
  if (!counts_slots || (!nodes.empty() && nodes != "1" && nodes != "1:ppn=1")) {
    if (!procs.empty()) throw Error("nodes= and procs= together are not supported.");
    return "nodes=" + (nodes.empty() ? "1" : nodes);
  }
  return !procs.empty() ? "procs=" + procs : "ncpus=" + ncpus;
}

// The server appends a queue's features_required to the job's own, with commas.
std::string all_features(std::string_view list) {
  const auto features = split(list, ',');
  return features.size() == 1 ? std::string(list) : fmt::format("({})", fmt::join(features, ")&("));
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
  apply_one(request, requested_size(job));
  for (const auto& [attribute, value] : job.attributes) {
    if (!attribute.starts_with(list_prefix)) continue;
    const std::string name = attribute.substr(list_prefix.size());
    if (std::ranges::count(ignored_resources, name) > 0) continue;
    apply_one(request, fmt::format("{}={}", name, name == "feature" ? all_features(value) : value));
  }
  if (!job["x"].empty()) {
    for (const std::string& resource : extension_resources(job["x"])) apply_one(request, resource);
  }
  // The server would neither check it against its limits, nor write the node file by it.
  if (request.is_select) throw Error("select= is not supported on Torque.", "Use -l nodes=N:ppn=M.");
  check_combination(request);
  if (job.is_true("node_exclusive")) request.access = Access::single_job;
  Environment variables;
  for (const AdapterFamily& family : adapter_families())
    variables.emplace(family.sharing_variable, item_of(job["Variable_List"], family.sharing_variable));
  request.shares_contexts = !sharing_is_off(variables);
  return request;
}

// A request for a job whose real one berth cannot read, so that the job's slots still count while it runs.
Request stand_in_request(const Status& status, const Job& job) {
  Request request{.procs = Slots{}};
  for (const ExecHost& host : job.hosts) *request.procs += host.slots;
  request.procs = std::max(*request.procs, Slots{1});
  if (status.is_true("node_exclusive")) request.access = Access::single_job;
  try {
    apply_resource_list(request, "walltime=" + status["Resource_List.walltime"]);
  } catch (const Error&) {
    // The job has no walltime.
  }
  return request;
}

// "n1-gpu/0+n1-gpu/1"
void read_exec_gpus(std::string_view list, std::vector<ExecHost>& hosts) {
  constexpr std::string_view mark = "-gpu/";
  for (const std::string_view item : split(list, '+')) {
    const auto end_of_name = item.rfind(mark);
    const auto host = std::ranges::find(hosts, item.substr(0, end_of_name), &ExecHost::name);
    if (end_of_name == std::string_view::npos || host == hosts.end()) continue;
    host->gpus.push_back(static_cast<int>(parse_integer(item.substr(end_of_name + mark.size())).value_or(0)));
    host->consumables.add(resource::gpus, 1);
  }
}

// "1234kb"
std::optional<Bytes> kibibytes_of(std::string_view text) {
  const auto count = parse_integer(text.substr(0, text.find("kb")));
  return count >= 0 && *count < 1LL << 50 ? std::optional(Bytes{*count << 10}) : std::nullopt;
}

NodeMeasurement read_measurement(std::string_view status) {
  const auto total = kibibytes_of(item_of(status, "totmem"));
  const auto available = kibibytes_of(item_of(status, "availmem"));
  return {parse_number(item_of(status, "loadave")),
          total && available ? std::optional(*total - *available) : std::nullopt};
}

void read_progress(const Status& status, Job& job) {
  const std::string& letter = status["job_state"];
  // A job that is exiting still has its slots, so it counts as running. One in transit cannot be started, so
  // it counts as waiting.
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
    read_exec_gpus(status["exec_gpus"], job.hosts);
    if (!job.started && !job.hosts.empty()) job.started = parse_epoch(status["mtime"]);
  }
  if (job.state != JobState::complete) return;
  job.ended = parse_epoch(status["comp_time"]).value_or(parse_epoch(status["mtime"]).value_or(seconds_now()));
  if (const auto exit = parse_integer(status["exit_status"]); exit && job.started)
    job.exit_status = static_cast<int>(*exit);
}

// The report comes from the resource plugin, or else from a line in the mom's config, which shows as
// "gres=other:1+berth:...".
std::optional<ContextReport> read_report(const Status& node) {
  if (!node["varattr:berth"].empty()) return parse_context_report(node["varattr:berth"]);
  const std::string resources = item_of(node["status"], "gres");
  for (const std::string_view resource : split(resources, '+')) {
    if (resource.starts_with("berth:")) return parse_context_report(resource.substr(resource.find(':') + 1));
  }
  return std::nullopt;
}

// Preemption and RESOURCELIMITPOLICY need some of these. berth's qstat shows them all in PBS Pro's dialect.
void read_listed_attributes(const Status& status, Job& job) {
  const std::string& join = status["Join_Path"];
  job.join = join == "oe" ? Join::into_output : join == "eo" ? Join::into_error : Join::none;
  job.rerunnable = status["Rerunable"].empty() || status.is_true("Rerunable");
  job.interactive = !status["interactive"].empty() && !same_ignoring_case(status["interactive"], "false");
  job.mail_points = status["Mail_Points"] == "n" ? "" : status["Mail_Points"];
  job.mail_users = status["Mail_Users"];
  try {
    if (const std::string& time = status["resources_used.cput"]; !time.empty())
      job.cpu_time = parse_duration(time, "cput");
    if (const std::string& size = status["resources_used.mem"]; !size.empty())
      job.memory = parse_size(size, "mem");
    if (const std::string& size = status["resources_used.vmem"]; !size.empty())
      job.virtual_memory = parse_size(size, "vmem");
  } catch (const Error&) {
    // A figure that cannot be read must not stop the scheduler.
  }
}

}  // namespace

std::optional<TorqueJob> read_job(const Status& status) {
  const auto id = parse_job_id(status.name);
  if (!id) return std::nullopt;
  const auto local_path = [&](std::string_view name) {
    return status[name].substr(status[name].find(':') + 1);
  };
  const std::string& owner = status["euser"].empty() ? status["Job_Owner"] : status["euser"];
  TorqueJob reported{{.key = id->key,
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
                      // Only a negative qsub -p counts, because any user could ask for a higher priority.
                      .user_priority = static_cast<int>(
                          std::min<std::int64_t>(parse_integer(status["Priority"]).value_or(0), 0)),
                      .comment = status["comment"],
                      .submitted = parse_epoch(status["qtime"]).value_or(Time{}),
                      .released = parse_epoch(status["etime"])},
                     {},
                     parse_integer(status["start_count"]).value_or(0),
                     parse_epoch(status["mtime"]).value_or(Time{})};
  // These are JOB_EXEC_RETRY and JOB_EXEC_RETRY_PROLOGUE.
  reported.was_requeued_by_prologue = status["exit_status"] == "-3" || status["exit_status"] == "-14";
  Job& job = reported.job;
  if (const auto index = index_of(job.key); index && job.name.ends_with(fmt::format("-{}", *index)))
    job.name.erase(job.name.rfind('-'));
  read_progress(status, job);
  read_listed_attributes(status, job);
  try {
    const Request request = read_request(status);
    job.resources = to_resource_list(request);
    if (request.signal && request.walltime)
      reported.signal = {request.signal->number, *request.walltime - request.signal->before_end};
  } catch (const Error& fault) {
    reported.why_impossible = first_line(fault.what());
    job.resources = to_resource_list(stand_in_request(status, job));
  }
  return reported;
}

TorqueNode read_node(const Status& status) {
  TorqueNode reported{
      {.name = status.name,
       .cores = std::clamp(Slots{parse_integer(status["np"]).value_or(1)}, Slots{1}, most_slots_per_node)},
      parse_node_jobs(status["jobs"])};
  for (const std::string_view property : split(status["properties"], ',')) {
    if (!property.empty()) reported.node.properties.emplace_back(property);
  }
  reported.node.consumables.set(resource::gpus,
                                std::max<std::int64_t>(parse_integer(status["gpus"]).value_or(0), 0));
  for (const char* const name : {"arch", "opsys"}) {
    if (const std::string value = item_of(status["status"], name); !value.empty())
      reported.node.traits[name] = value;
  }
  if (const auto memory = kibibytes_of(item_of(status["status"], "physmem")); memory > Bytes{})
    reported.node.memory = memory;
  reported.measurement = read_measurement(status["status"]);
  const auto states = split(status["state"], ',');
  reported.node.up = std::ranges::all_of(
      states, [](std::string_view state) { return state == "free" || state.starts_with("job-"); });
  if (const std::string& power = status["power_state"]; !power.empty() && power != "Running")
    reported.node.up = false;
  reported.mom_port = status["mom_service_port"].empty() ? "15002" : status["mom_service_port"];
  reported.offline = std::ranges::count(states, "offline") > 0;
  reported.note = status["note"];
  reported.report = read_report(status);
  if (reported.report && reported.report->units > 0)
    reported.node.fabric = {reported.report->ranks_per_context, reported.report->installed,
                            reported.report->usable};
  return reported;
}

std::string location_of(const std::vector<ExecHost>& hosts) {
  std::string location;
  for (const ExecHost& host : hosts) {
    location += fmt::format("{}{}:ppn={}", location.empty() ? "" : "+", host.name, host.slots);
    // The server picks the devices, and restores the mode that the job asked for.
    if (const std::int64_t gpus = host.consumables[resource::gpus]; gpus > 0)
      location += fmt::format(":gpus={}", gpus);
  }
  return location;
}

Snapshot take_snapshot(const Client& server, const std::function<std::vector<TorqueJob>()>& read_jobs) {
  const Status own = server.server();
  Snapshot snapshot{own.is_true("scheduling"), own.is_true("query_other_jobs") || ::geteuid() == 0,
                    read_server(own, server.queues())};
  snapshot.managers = own["managers"];
  snapshot.scheduler_contact = own[contact_attribute];
  // The jobs are read before the nodes, so that a job that starts in between still shows as slots in use.
  if (read_jobs) snapshot.jobs = read_jobs();
  for (const Status& status : read_jobs ? std::vector<Status>{} : server.jobs()) {
    if (auto reported = read_job(status)) snapshot.jobs.push_back(*std::move(reported));
  }
  for (const Status& node : server.nodes()) snapshot.nodes.push_back(read_node(node));
  return snapshot;
}

Site site_of(const Snapshot& snapshot, const SiteSources& sources) {
  Cluster cluster;
  for (const TorqueNode& reported : snapshot.nodes) cluster.push_back(reported.node);
  Site site = read_site(sources, std::move(cluster));
  apply_rules(snapshot.rules, site);
  site.reservations.insert(site.reservations.end(), snapshot.reservations.begin(),
                           snapshot.reservations.end());
  return site;
}

}  // namespace berth::torque
