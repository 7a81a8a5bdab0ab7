#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "cli/common/job_views.hpp"
#include "cli/pbs/attribute_options.hpp"
#include "cli/pbs/full_status.hpp"
#include "cli/pbs/status_tables.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/pbs_error.hpp"

namespace berth::cli {
namespace {

// The queues that a destination stands for. It is NAME, NAME@SERVER, or @SERVER for all queues.
std::vector<QueueStatus> queues_at(Engine& engine, std::string_view destination) {
  const auto names = split(destination, '@');
  if (names.size() > 1) check_server(names.back());
  std::vector<QueueStatus> queues = engine.queues();
  std::erase_if(queues, [&](const QueueStatus& queue) {
    return !names.front().empty() && queue.name != names.front();
  });
  if (queues.empty())
    throw PbsError(PbsCode::unknown_queue, "Unknown queue " + quote(destination),
                   "qstat -Q lists the queues.");
  return queues;
}

std::string state_counts(const QueueCounts& each) {
  return fmt::format("Transit:0 Queued:{} Held:{} Waiting:{} Running:{} Exiting:0 Complete:{}",
                     each.count(JobState::queued), each.count(JobState::held), each.count(JobState::waiting),
                     each.running(), each.count(JobState::complete));
}

int show_server(Engine& engine, const CommandLine& line) {
  if (line.has("xml") || line.has("json") || line.has("format"))
    throw Error("-B prints only text.", "Use -B or -B -f.");
  for (const std::string& server : line.operands) check_server(server);
  std::map<JobState, std::int64_t> counts;
  for (const JobCount& each : engine.job_counts(CountBy::state)) counts[each.state] += each.count;
  const QueueStatus whole_server;
  const QueueCounts all{whole_server, counts};
  auto* const embedded = dynamic_cast<EmbeddedEngine*>(&engine);
  const bool is_scheduling = embedded == nullptr || embedded->attributes().is_scheduling();
  const char* const state = is_scheduling ? "Active" : "Idle";
  if (line.has("full")) {
    const Attributes attributes = {{"server_state", state},
                                   {"scheduling", is_scheduling ? "True" : "False"},
                                   {"total_jobs", std::to_string(all.total())},
                                   {"state_count", state_counts(all)},
                                   {"pbs_version", "berth " BERTH_VERSION}};
    fmt::print("Server: {}\n{}\n", host_name(), attribute_lines(attributes, 4));
    return 0;
  }
  constexpr std::string_view row = "{:16} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {}\n";
  fmt::print(row, "Server", "Max", "Tot", "Que", "Run", "Hld", "Wat", "Trn", "Ext", "Com", "Status");
  fmt::print(row, std::string(16, '-'), "---", "---", "---", "---", "---", "---", "---", "---", "---",
             std::string(10, '-'));
  fmt::print(row, host_name(), 0, all.total(), all.count(JobState::queued), all.running(),
             all.count(JobState::held), all.count(JobState::waiting), 0, 0, all.count(JobState::complete),
             state);
  return 0;
}

Attributes queue_attributes(const QueueCounts& each) {
  const JobCaps& caps = each.queue.caps;
  const auto text = [](std::optional<std::int64_t> count) { return count ? std::to_string(*count) : ""; };
  return given({{"queue_type", "Execution"},
                {"total_jobs", std::to_string(each.total())},
                {"state_count", state_counts(each)},
                {"max_running", text(each.queue.most_running)},
                {"resources_max.nodect", text(caps.nodes)},
                {"resources_max.procct", text(caps.procs)},
                {"resources_max.walltime", caps.walltime ? clock_text(*caps.walltime) : ""},
                {"enabled", each.queue.is_enabled ? "True" : "False"},
                {"started", each.queue.is_started ? "True" : "False"}});
}

Json queue_json(const QueueCounts& each) {
  return {{"name", each.queue.name},
          {"enabled", each.queue.is_enabled},
          {"started", each.queue.is_started},
          {"queued", each.count(JobState::queued)},
          {"held", each.count(JobState::held)},
          {"waiting", each.count(JobState::waiting)},
          {"running", each.running()},
          {"complete", each.count(JobState::complete)},
          {"max_running", each.queue.most_running},
          {"max_nodes", each.queue.caps.nodes},
          {"max_procs", each.queue.caps.procs},
          {"max_walltime_s", each.queue.caps.walltime}};
}

int list_queues(Engine& engine, const CommandLine& line) {
  if (line.has("format")) throw Error("-F for queues is not supported.", "Use --json.");
  if (line.has("xml")) throw Error("-x for queues is not supported.", "Use --json.");
  std::map<std::string, std::map<JobState, std::int64_t>> counts;
  for (const JobCount& each : engine.job_counts(CountBy::state)) counts[each.queue][each.state] += each.count;
  std::vector<QueueCounts> queues;
  const int status = for_each_operand("qstat", line.operands.empty() ? Arguments{""} : line.operands,
                                      [&](const std::string& name) {
                                        for (const QueueStatus& queue : queues_at(engine, name))
                                          queues.push_back({queue, counts[queue.name]});
                                      });
  if (line.has("json")) {
    print_json(json_list(queues, queue_json));
  } else if (line.has("full")) {
    for (const QueueCounts& each : queues)
      fmt::print("Queue: {}\n{}\n", each.queue.name, attribute_lines(queue_attributes(each), 4));
  } else if (!queues.empty()) {
    line.has("queues") ? print_queue_table(queues) : print_queue_limits(queues);
  }
  return status;
}

// Spares the engine from sending most of the jobs that filter_jobs would drop.
void add_filters(JobQuery& query, const CommandLine& line) {
  if (line.has("running")) query.states.assign(active_states.begin(), active_states.end());
  if (line.has("idle")) query.states.assign(waiting_states.begin(), waiting_states.end());
  if (const auto users = line.value("users")) {
    for (const std::string_view user : split(*users, ','))
      query.owners.emplace_back(split(user, '@').front());
  }
}

void filter_jobs(std::vector<Job>& jobs, const CommandLine& line) {
  const auto users = line.value("users");
  const bool idle = line.has("idle");
  const bool running = line.has("running");
  const bool no_complete = line.has("no-complete");
  std::erase_if(jobs, [&](const Job& job) {
    const auto owns = [&](std::string_view user) { return user.substr(0, user.find('@')) == job.owner; };
    const bool runs = job.state == JobState::running || job.state == JobState::suspended;
    return (users && std::ranges::none_of(split(*users, ','), owns)) || (idle && runs) ||
           (running && !runs) || ((idle || no_complete) && job.ended);
  });
}

void print_jobs(const std::vector<Job>& jobs, const CommandLine& line) {
  const auto wide_options = {"all", "idle", "running", "users", "hosts", "comments"};
  if (line.has("json")) {
    print_json(json_list(jobs, job_json));
  } else if (line.has("format")) {
    print_json(pbs_pro_json(jobs));
  } else if (line.has("xml") && chosen_dialect() == Dialect::torque) {
    fmt::print("<Data>");
    for (const Job& job : jobs)
      fmt::print("<Job>{}{}</Job>", xml_elements({{"Job_Id", job.id}}),
                 xml_elements(job_attributes(job, TimeStyle::epoch)));
    fmt::print("</Data>\n");
  } else if (line.has("full")) {
    for (const Job& job : jobs)
      fmt::print("Job Id: {}\n{}\n", job.id,
                 attribute_lines(job_attributes(job, TimeStyle::date, chosen_dialect()), 4));
  } else if (std::ranges::any_of(wide_options, [&](const char* option) { return line.has(option); })) {
    print_wide_job_table(jobs, {line.has("hosts"), line.has("comments"), line.has("one-line")});
  } else {
    print_job_table(jobs);
  }
}

// Whether the chosen form of output has each job's reason.
bool shows_reasons(const CommandLine& line) {
  return line.has("json") || line.has("xml") || line.has("full") || line.has("comments") ||
         line.has("format");
}

}  // namespace

int qstat(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "qstat [OPTION...] [JOB|QUEUE...]",
       .summary =
           "List jobs that are queued (Q), held (H), waiting for their start time (W), running (R),\n"
           "suspended (S), or completed (C) in the last five minutes. To see an older job, give its id.",
       .example = "qstat -an -u \"$USER\"",
       .options = {{"all,a", nullptr, "a wider table, with the requests"},
                   {"full,f", nullptr, "every attribute, with the hosts and the reason"},
                   {"hosts,n", nullptr, "add each job's hosts"},
                   {"one-line,1", nullptr, "with -n, print the hosts on the job's own line"},
                   {"comments,s", nullptr, "add why each job waits"},
                   {"users,u", "LIST", "only these users' jobs"},
                   {"idle,i", nullptr, "only jobs that have yet to start"},
                   {"running,r", nullptr, "only running jobs"},
                   {"no-complete,c", nullptr, "leave out complete jobs"},
                   {"members,t", nullptr, "list an array as its members"},
                   {"queues,Q", nullptr, "list the queues, with their jobs"},
                   {"limits,q", nullptr, "list the queues, with their limits"},
                   {"server,B", nullptr, "show the server, with its jobs in each state"},
                   {"xml,x", nullptr, "print XML; with BERTH_DIALECT=pbspro, list finished jobs too"},
                   {"format,F", "json", "print every attribute as PBS Pro's JSON"},
                   json_option},
       .most_operands = any_number},
      arguments);
  if (const std::string format = line.value("format").value_or("json"); !same_ignoring_case(format, "json"))
    throw Error(fmt::format("-F {} is not supported.", quote(format)), "Use -F json.");
  const bool hides_finished = chosen_dialect() == Dialect::pbs_pro && !line.has("xml");
  // Workflow tools ask for the server before their first job, when the embedded queue may not run yet.
  const auto engine = open_engine(line.has("server") ? IfDown::start : IfDown::fail);
  if (line.has("server")) return show_server(*engine, line);
  if (line.has("queues") || line.has("limits")) return list_queues(*engine, line);

  std::vector<Job> jobs;
  const int status = for_each_operand(
      "qstat", line.operands.empty() ? Arguments{"@"} : line.operands, [&](const std::string& operand) {
        // An empty word, as from a variable that is not set, must not pass for all jobs.
        if (operand.empty()) throw PbsError(PbsCode::unknown_job, "Unknown Job Id \"\"");
        const bool is_job = std::isdigit(static_cast<unsigned char>(operand.front())) != 0;
        const std::string queue = is_job ? "" : operand.substr(0, operand.find('@'));
        if (!is_job && operand != "@") queues_at(*engine, operand);
        JobQuery query{is_job ? operand : "", line.has("members"), shows_reasons(line)};
        if (!is_job) add_filters(query, line);
        for (Job& job : engine->jobs(query)) {
          // A finished member of an array is listed if it, or its array, is asked for by id.
          const bool is_hidden = hides_finished && job.ended && !(is_job && index_of(job.key));
          if (is_hidden && is_job)
            throw PbsError(PbsCode::job_has_finished, job.id + " Job has finished", "Use -x to list it.");
          if (!is_hidden && (queue.empty() || job.queue == queue)) jobs.push_back(std::move(job));
        }
      });
  filter_jobs(jobs, line);
  print_jobs(jobs, line);
  return status;
}

}  // namespace berth::cli
