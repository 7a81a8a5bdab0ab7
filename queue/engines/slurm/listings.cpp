#include "queue/engines/slurm/listings.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/process.hpp"
#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/adapter.hpp"
#include "queue/engines/slurm/batch_script.hpp"
#include "queue/engines/slurm/submission.hpp"

namespace berth::slurm {
namespace {

std::int64_t count_in(std::string_view text) {
  return parse_integer(text.substr(0, text.find_first_of("-+"))).value_or(0);
}

// "5:00", "1-02:00:00", or a word for none.
std::optional<Seconds> limit_in(std::string text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) == 0) return std::nullopt;
  std::ranges::replace(text, '-', ':');
  const Seconds limit = parse_duration(text, "Slurm's time limit");
  // Slurm's backfill writes a limit of one year into a job that has none.
  return limit > Seconds{} && limit != std::chrono::days(365) ? std::optional(limit) : std::nullopt;
}

// A job that came from sbatch is described by what Slurm knows. So is one whose comment its user has changed.
Request request_of(const Row& row) {
  const std::int64_t nodes = std::max<std::int64_t>(count_in(row.at("NumNodes")), 1);
  const Slots cpus{std::max(count_in(row.at("NumCPUs")), nodes)};
  Request request = cpus.count % nodes == 0 ? Request{{{.count = nodes, .ppn = Slots{cpus.count / nodes}}}}
                                            : Request{.procs = cpus};
  try {
    if (row.at("Comment").starts_with(request_mark))
      request = parse_resource_list(row.at("Comment").substr(request_mark.size()));
  } catch (const Error&) {
    // The comment is not berth's after all, so the request from Slurm's own fields is kept.
  }
  request.walltime = limit_in(row.at("TimeLimit"));
  return request;
}

std::string file_of(const std::string& pattern, const Row& row) {
  std::string path;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at] == '%' && at + 1 < pattern.size() ? pattern[at + 1] : '\0';
    const char* const field = letter == 'j'   ? "JobID"
                              : letter == 'A' ? "ArrayJobID"
                              : letter == 'a' ? "ArrayTaskID"
                                              : nullptr;
    path += field != nullptr ? row.at(field) : std::string(1, pattern[at]);
    if (field != nullptr || letter == '%') ++at;
  }
  return path;
}

void read_wait(const Row& row, Job& job) {
  struct Meaning {
    std::string_view reason;
    JobState state;
    const char* rule;
    const char* text;
  };
  static constexpr auto meanings = std::to_array<Meaning>({
      {"JobHeld", JobState::held, "hold", "It is held. qrls releases it"},
      {"Dependency", JobState::held, "dependency", "It waits for a dependency"},
      {"JobArrayTaskLimit", JobState::queued, "limit", "Its array is at its slot limit"},
      {"BeginTime", JobState::waiting, "start_time",
       "Its start time has not come, or it has just been requeued"},
      {"Resources", JobState::queued, "resources", "It waits for cores, memory or contexts"},
      {"Priority", JobState::queued, "priority", "Jobs of higher priority are ahead of it"},
      {"ReqNodeNotAvail", JobState::queued, "offline", "A node that it needs is offline or reserved"},
      {"Nodes required", JobState::queued, "offline", "A node that it needs is offline or reserved"},
      {"Assoc", JobState::queued, "limit", "It is at a limit"},
      {"QOS", JobState::queued, "limit", "It is at a limit"},
      {"Partition", JobState::queued, "never", "Its queue does not let it run"},
      {"", JobState::queued, "priority", "Slurm has not started it yet"},
  });
  const std::string& reason = row.at("Reason");
  // Slurm also holds jobs by itself, for reasons with other names.
  const bool is_held = row.at("PriorityLong") == "0";
  const Meaning& meaning =
      is_held ? meanings.front() : *std::ranges::find_if(meanings, [&](const Meaning& each) {
        return reason.starts_with(each.reason);
      });
  job.state = meaning.state;
  job.binding_rule = meaning.rule;
  job.comment = fmt::format("{} (Slurm: {}).", meaning.text, reason);
  job.priority = parse_number(row.at("PriorityLong"));
  if (is_held) job.holds = reason == "JobHeldUser" ? "u" : "s";
  if (job.state == JobState::waiting) job.not_before = parse_epoch(row.at("EligibleTime"));
}

// squeue prints "CODE:SIGNAL" from Slurm 23.02, and a raw wait status before.
Exit exit_in(std::string_view text) {
  const auto fields = split(text, ':');
  const auto first = static_cast<int>(count_in(fields.front()));
  if (fields.size() > 1) return {first, static_cast<int>(count_in(fields.back()))};
  return WIFSIGNALED(first) ? Exit{.signal = WTERMSIG(first)} : Exit{.code = WEXITSTATUS(first)};
}

void read_state(const Row& row, Job& job) {
  const std::string& state = row.at("State");
  if (state == "PENDING" || state.starts_with("REQUEUE") || state == "SPECIAL_EXIT" ||
      state == "RESV_DEL_HOLD")
    return read_wait(row, job);
  if (!row.at("NodeList").empty() || state == "COMPLETING") job.started = parse_epoch(row.at("StartTime"));
  job.suspended = state == "SUSPENDED" || state == "STOPPED";
  // A job that is COMPLETING counts as running, because it has yet to run its epilogues.
  if (job.suspended || state.ends_with("ING") || state == "STAGE_OUT") {
    job.state = job.suspended ? JobState::suspended : JobState::running;
    job.comment = fmt::format("Slurm has placed it on {}.", row.at("NodeList"));
    return;
  }
  job.state = JobState::complete;
  job.ended = parse_epoch(row.at("EndTime")).value_or(seconds_now());
  job.comment = fmt::format("Slurm has it as {}.", state);
  if (!job.started) return;
  const Exit exit = exit_in(row.at("exit_code"));
  job.exit_status = state == "TIMEOUT"                       ? exit_status::over_walltime
                    : state == "NODE_FAIL"                   ? exit_status::lost
                    : exit.signal != 0                       ? exit_status::signal_base + exit.signal
                    : exit.code == 0 && state != "COMPLETED" ? exit_status::signal_base + SIGTERM
                                                             : exit.code;
}

// "afterok:22(unfulfilled),afterany:23_*(unfulfilled)"
std::vector<Dependency> dependencies_in(const std::string& text) {
  std::vector<Dependency> all;
  for (const std::string_view part : split(text, ',')) {
    try {
      std::ranges::move(parse_depend_list(part.substr(0, part.find_first_of("(_+"))).after,
                        std::back_inserter(all));
    } catch (const Error&) {
      // Torque has no such type of dependency, so it is left out.
    }
  }
  return all;
}

ListedJob read_row(const Row& row) {
  const JobKey key = job_key(count_in(row.at("ArrayJobID")), parse_integer(row.at("ArrayTaskID")));
  // From Slurm 24.05, a job without a file for its errors lists none.
  const std::string& errors = row.at(row.at("STDERR").empty() ? "STDOUT" : "STDERR");
  Job job{.key = key,
          .id = job_id(key),
          .name = printable(row.at("Name")),
          .owner = row.at("UserName"),
          .group = row.at("GroupName"),
          .account = row.at("Account"),
          .queue = row.at("Partition"),
          .resources = to_resource_list(request_of(row)),
          .output_path = file_of(row.at("STDOUT"), row),
          .error_path = file_of(errors, row),
          .join = row.at("STDOUT") == errors ? Join::into_output : Join::none,
          .directory = row.at("WorkDir"),
          .rerunnable = row.at("Requeue") != "0",
          .user_priority = -static_cast<int>(parse_integer(row.at("Nice")).value_or(0)),
          .dependencies = row.at("Dependency").empty() ? std::vector<Dependency>{}
                                                       : dependencies_in(row.at("Dependency")),
          .submitted = parse_epoch(row.at("SubmitTime")).value_or(Time{})};
  read_state(row, job);
  return {job, job.started || job.ended ? std::nullopt : parse_epoch(row.at("StartTime"))};
}

// Splits the output of `scontrol show job` by job number. A job's name can inject lines into another job's
// record, but that spoils only the listing of its hosts.
std::map<std::string, std::string> records_in(std::string_view text) {
  std::map<std::string, std::string> records;
  std::string job;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("JobId=")) job = split_assignment(words(line).front()).value.value();
    records[job] += fmt::format("{}\n", line);
  }
  return records;
}

void add_hosts(Job& job, const Row& row, const std::vector<NodeCpus>& node_usage) {
  std::vector<Slots> given;
  given.reserve(node_usage.size());
  for (const NodeCpus& on_node : node_usage) given.push_back({std::ssize(on_node.cpus)});
  const bool from_qsub = row.at("Comment").starts_with(request_mark);
  const Contexts contexts = contexts_in_gres(row.at("tres-per-node"));
  for (const Slots slots : from_qsub ? used_slots(given, parse_resource_list(job.resources)) : given) {
    const NodeCpus& on_node = node_usage[job.hosts.size()];
    job.hosts.push_back({on_node.node,
                         slots,
                         contexts,
                         {on_node.cpus.begin(), std::next(on_node.cpus.begin(), slots.count)}});
  }
}

Node node_in(const Row& row) {
  // Allocated, idle, other, total.
  const auto cpus = split(row.at("CPUsState"), '/');
  Node node{.name = row.at("NodeList"),
            .cores = {count_in(cpus.back())},
            .memory = Bytes{count_in(row.at("Memory")) << 20}};
  for (const std::string_view feature : split(row.at("Features"), ',')) {
    if (!feature.empty()) node.properties.emplace_back(feature);
  }
  // Slurm does not know the adapter's family, so the lowest ranks_per_context of any family is assumed.
  if (const Contexts contexts = contexts_in_gres(row.at("Gres")); contexts > Contexts{})
    node.fabric = {
        Slots{std::ranges::min(adapter_families(), {}, &AdapterFamily::ranks_per_context).ranks_per_context},
        contexts, contexts};
  node.load = {node.cores - Slots{count_in(cpus.at(1))},
               {{resource::memory, count_in(row.at("AllocMem")) << 20},
                {resource::gpus, count_in_gres(row.at("GresUsed"), "gpu")}},
               contexts_in_gres(row.at("GresUsed"))};
  node.consumables.set(resource::gpus, count_in_gres(row.at("Gres"), "gpu"));
  node.traits["opsys"] = "linux";
  return node;
}

NodeStatus status_of(const Node& node, const Row& row) {
  // Such as "idle+drain" or "idle+powered_down". Slurm wakes a node that is powered down when a job needs it.
  const auto states = split(row.at("StateComplete"), '+');
  const auto is = [&](std::string_view word) {
    return std::ranges::any_of(states, [&](std::string_view state) { return state.starts_with(word); });
  };
  const Contexts contexts = node.fabric.value_or(Fabric{}).installed;
  return {node.name,
          node.cores,
          node.free(),
          node.properties,
          node.memory,
          contexts,
          contexts,
          contexts - node.load.contexts,
          {},
          {is("drain") || is("fail"), row.at("Reason") == "none" ? "" : row.at("Reason")},
          is("down") || is("not_responding") || is("unknown"),
          node.consumables,
          node.load.consumables};
}

}  // namespace

std::vector<ListedJob> list_jobs(const Client& slurm, std::optional<JobNumber> number) {
  static constexpr std::array fields = {
      "JobID",     "ArrayJobID", "ArrayTaskID",  "Name",         "UserName", "GroupName",
      "Account",   "Partition",  "State",        "Reason",       "NodeList", "NumNodes",
      "NumCPUs",   "TimeLimit",  "SubmitTime",   "StartTime",    "EndTime",  "EligibleTime",
      "exit_code", "Comment",    "STDOUT",       "STDERR",       "WorkDir",  "Dependency",
      "Requeue",   "Nice",       "PriorityLong", "tres-per-node"};
  std::vector<std::string> squeue = {"squeue", "--all", "--array", "--states=all"};
  std::vector<std::string> scontrol = {"scontrol", "--details", "show", "job"};
  if (number) {
    squeue.push_back(fmt::format("--jobs={}", *number));
    scontrol.push_back(std::to_string(*number));
  }
  std::vector<ListedJob> jobs;
  std::optional<std::map<std::string, std::string>> records;
  try {
    for (const Row& row : slurm.table(squeue, fields)) {
      Job& job = jobs.emplace_back(read_row(row)).job;
      if (job.started && !records) records = records_in(slurm.run(scontrol));
      if (job.started) add_hosts(job, row, parse_node_cpus((*records)[row.at("JobID")]));
    }
  } catch (const Error& fault) {
    if (std::string_view(fault.what()).find("Invalid job id") == std::string_view::npos) throw;
    return {};
  }
  return jobs;
}

const Partition& Partitions::named(const std::string& name) const {
  const auto found = std::ranges::find_if(
      all, [&](const Partition& each) { return name.empty() ? each.is_default : each.status.name == name; });
  if (found != all.end()) return *found;
  throw PbsError(PbsCode::unknown_queue, name.empty() ? "No default queue" : "Unknown queue " + quote(name),
                 "qstat -Q lists the queues, which are Slurm's partitions.");
}

Partitions list_partitions(const Client& slurm) {
  static constexpr std::array fields = {"NodeList", "Partition", "StateComplete", "CPUsState",
                                        "Memory",   "AllocMem",  "Features",      "Gres",
                                        "GresUsed", "Reason",    "Time"};
  Partitions partitions;
  std::set<std::string> seen;
  for (const Row& row : slurm.table({"sinfo", "--all", "--Node"}, fields)) {
    const std::string& marked = row.at("Partition");
    const std::string name = marked.substr(0, marked.find('*'));
    auto partition =
        std::ranges::find_if(partitions.all, [&](const Partition& each) { return each.status.name == name; });
    if (partition == partitions.all.end())
      partition =
          partitions.all.insert(partition, {{name, {.walltime = limit_in(row.at("Time"))}}, marked != name});
    Node& node = partition->nodes.emplace_back(node_in(row));
    NodeStatus status = status_of(node, row);
    node.up = !status.down && !status.mark.offline;
    if (seen.insert(node.name).second) partitions.nodes.push_back(std::move(status));
  }
  return partitions;
}

}  // namespace berth::slurm
