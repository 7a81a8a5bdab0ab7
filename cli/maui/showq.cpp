#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/json.hpp"
#include "cli/accounting/usage_report.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_views.hpp"
#include "cli/common/maui_text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

constexpr const char* row_format = "{:18} {:>8} {:>10} {:>5} {:>11}  {:>19}\n";

// Only a job's text is kept, because a million whole jobs would take gigabytes.
struct Row {
  // Active jobs are sorted by their remaining walltime, and idle ones by priority and then by age.
  std::pair<double, Time> order;
  std::string text;
};

struct Section {
  bool wanted = false;
  std::vector<Row> rows;
  std::int64_t count = 0;
};

struct Sections {
  Section active;
  Section idle;
  Section blocked;

  // A job is blocked if something other than a lack of resources keeps it waiting.
  Section& of(JobState state, std::string_view rule) {
    if (std::ranges::count(active_states, state) > 0) return active;
    return state != JobState::queued || rule == "limit" || rule == "hold" || rule == "never" ? blocked : idle;
  }
  bool all_wanted() const { return active.wanted && idle.wanted && blocked.wanted; }
};

JobQuery query_for(const Sections& sections, const std::optional<std::string>& user) {
  JobQuery query{.members = true, .reasons = true};
  if (user) query.owners = {*user};
  if (sections.active.wanted) query.states.assign(active_states.begin(), active_states.end());
  if (sections.idle.wanted) query.states.push_back(JobState::queued);
  if (sections.blocked.wanted)
    query.states.insert(query.states.end(), waiting_states.begin(), waiting_states.end());
  return query;
}

void add_row(Sections& sections, const Job& job, Time now, bool json) {
  Section& section = sections.of(job.state, job.binding_rule);
  if (!section.wanted) return;
  const Request request = parse_resource_list(job.resources);
  const auto left = request.walltime ? std::optional(*request.walltime - elapsed(job, now)) : std::nullopt;
  Row& row = section.rows.emplace_back();
  if (&section == &sections.active)
    row.order.first = static_cast<double>(left.value_or(Seconds::max()).count());
  if (&section == &sections.idle) row.order = {-job.priority.value_or(0), job.eligible()};
  row.text = json ? json_text(job_json(job))
                  : fmt::format(row_format, maui_name(job), job.owner, maui_state(job), request.slots(),
                                maui_duration(left), maui_date(job.started.value_or(job.submitted)));
}

void fill(Sections& sections, Engine& engine, const JobQuery& query, bool json) {
  const Time now = seconds_now();
  engine.for_each_job(query, [&](const Job& job) { add_row(sections, job, now, json); });
  // The last line of the table also counts the jobs of the sections that are not shown.
  for (const JobCount& each :
       json || sections.all_wanted() ? std::vector<JobCount>{} : engine.job_counts(CountBy::rule)) {
    if (each.state != JobState::complete && query.admits_owner(each.owner))
      sections.of(each.state, each.rule).count += each.count;
  }
  for (Section* const section : {&sections.active, &sections.idle, &sections.blocked}) {
    if (section->wanted) section->count = std::ssize(section->rows);
    std::ranges::stable_sort(section->rows, {}, &Row::order);
  }
}

void print_sections_json(const Sections& sections) {
  char before = '{';
  for (const auto& [name, section] :
       {std::pair("active", &sections.active), {"blocked", &sections.blocked}, {"idle", &sections.idle}}) {
    if (!section->wanted) continue;
    fmt::print("{}\"{}\":[", std::exchange(before, ','), name);
    for (const Row& row : section->rows)
      fmt::print("{}{}", &row == section->rows.data() ? "" : ",", row.text);
    fmt::print("]");
  }
  fmt::print("}}\n");
}

void print_section(std::string_view heading, const Section& section, bool active) {
  fmt::print("{}\n", heading);
  fmt::print(row_format, "JOBNAME", "USERNAME", "STATE", "PROC", active ? "REMAINING" : "WCLIMIT",
             active ? "STARTTIME" : "QUEUETIME");
  fmt::print("\n");
  for (const Row& row : section.rows) fmt::print("{}", row.text);
  fmt::print("\n");
}

void print_activity(std::size_t jobs, const std::vector<NodeStatus>& nodes) {
  std::size_t used = 0;
  std::size_t slots = 0;
  std::size_t active = 0;
  std::size_t up = 0;
  for (const NodeStatus& node : nodes) {
    if (node.mark.offline && node.jobs.empty()) continue;
    for (const NodeJob& job : node.jobs) used += job.cores.size();
    slots += static_cast<std::size_t>(node.cores.count);
    active += node.jobs.empty() ? 0U : 1U;
    ++up;
  }
  const auto percent = [](std::size_t part, std::size_t whole) {
    return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  };
  fmt::print("{:6} Active Job{}   {:5} of {:4} Processors Active ({:.2f}%)\n", jobs, jobs == 1 ? ' ' : 's',
             used, slots, percent(used, slots));
  fmt::print("{:21}{:5} of {:4} Nodes Active      ({:.2f}%)\n\n", "", active, up, percent(active, up));
}

}  // namespace

int showq(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "showq [OPTION...]",
       .summary = "List the jobs that run, those that wait for room in order of priority, and those that a\n"
                  "hold, a dependency, a start time or a limit blocks.",
       .example = "showq -i",
       .options = {{"active,r", nullptr, "only those that run"},
                   {"idle,i", nullptr, "only those that wait for room"},
                   {"blocked,b", nullptr, "only those that are blocked"},
                   {"completed,c", nullptr, "list instead the jobs that have ended today or yesterday"},
                   {"user,u", "NAME", "only this user's"},
                   json_option}},
      arguments);
  if (line.has("completed")) return show_completed_jobs(line.value("user"), line.has("json"));
  const auto engine = open_engine();
  const auto wanted = [&](const char* section) {
    return line.has(section) || !(line.has("active") || line.has("idle") || line.has("blocked"));
  };
  Sections sections{{wanted("active")}, {wanted("idle")}, {wanted("blocked")}};
  fill(sections, *engine, query_for(sections, line.value("user")), line.has("json"));
  if (line.has("json")) {
    print_sections_json(sections);
    return 0;
  }
  const auto& [active, idle, blocked] = sections;
  if (active.wanted) {
    print_section("ACTIVE JOBS--------------------", active, true);
    print_activity(active.rows.size(), engine->nodes());
  }
  if (idle.wanted) {
    print_section("IDLE JOBS----------------------", idle, false);
    fmt::print("{} Idle Job{}\n\n", idle.count, idle.count == 1 ? "" : "s");
  }
  if (blocked.wanted) print_section("BLOCKED JOBS----------------", blocked, false);
  fmt::print("Total Jobs: {}   Active Jobs: {}   Idle Jobs: {}   Blocked Jobs: {}\n",
             active.count + idle.count + blocked.count, active.count, idle.count, blocked.count);
  return 0;
}

}  // namespace berth::cli
