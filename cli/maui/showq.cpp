#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_views.hpp"
#include "cli/maui/maui_text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

struct ShownJob {
  Job job;
  Slots slots;
  // What is left of the job's walltime.
  std::optional<Seconds> left;
};

struct Sections {
  std::vector<ShownJob> active;
  std::vector<ShownJob> idle;
  std::vector<ShownJob> blocked;
};

// Whether showq lists the job as blocked, which means that something other than a lack of resources keeps it
// waiting.
bool is_blocked(const Job& job) {
  constexpr std::array<std::string_view, 2> rules = {"limit", "never"};
  return job.state != JobState::queued || std::ranges::count(rules, job.binding_rule) > 0;
}

Sections sort_into_sections(std::vector<Job> jobs, const std::optional<std::string>& user) {
  const Time now = seconds_now();
  Sections sections;
  for (Job& job : jobs) {
    if (job.ended || (user && job.owner != *user)) continue;
    const Request request = parse_resource_list(job.resources);
    const auto left = request.walltime ? std::optional(*request.walltime - elapsed(job, now)) : std::nullopt;
    auto& section = job.started ? sections.active : is_blocked(job) ? sections.blocked : sections.idle;
    section.push_back({std::move(job), request.slots(), left});
  }
  std::ranges::stable_sort(sections.active, {},
                           [](const ShownJob& each) { return each.left.value_or(Seconds::max()); });
  std::ranges::stable_sort(sections.idle, {}, [](const ShownJob& each) {
    return std::pair(-each.job.priority.value_or(0), each.job.eligible());
  });
  return sections;
}

void print_section(std::string_view heading, const std::vector<ShownJob>& jobs, bool active) {
  constexpr const char* row = "{:18} {:>8} {:>10} {:>5} {:>11}  {:>19}\n";
  fmt::print("{}\n", heading);
  fmt::print(row, "JOBNAME", "USERNAME", "STATE", "PROC", active ? "REMAINING" : "WCLIMIT",
             active ? "STARTTIME" : "QUEUETIME");
  fmt::print("\n");
  for (const auto& [job, slots, left] : jobs)
    fmt::print(row, maui_name(job), job.owner, maui_state(job), slots, maui_duration(left),
               maui_date(job.started.value_or(job.submitted)));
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
                   {"user,u", "NAME", "only this user's"},
                   json_option}},
      arguments);
  const auto engine = open_engine();
  const auto [active, idle, blocked] =
      sort_into_sections(engine->jobs({.members = true, .reasons = true}), line.value("user"));
  const auto wanted = [&](const char* section) {
    return line.has(section) || !(line.has("active") || line.has("idle") || line.has("blocked"));
  };
  if (line.has("json")) {
    Json sections;
    for (const auto& [name, jobs] : {std::pair("active", &active), {"idle", &idle}, {"blocked", &blocked}}) {
      if (wanted(name))
        sections[name] = json_list(*jobs, [](const ShownJob& each) { return job_json(each.job); });
    }
    print_json(sections);
    return 0;
  }
  if (wanted("active")) {
    print_section("ACTIVE JOBS--------------------", active, true);
    print_activity(active.size(), engine->nodes());
  }
  if (wanted("idle")) {
    print_section("IDLE JOBS----------------------", idle, false);
    fmt::print("{} Idle Job{}\n\n", idle.size(), idle.size() == 1 ? "" : "s");
  }
  if (wanted("blocked")) print_section("BLOCKED JOBS----------------", blocked, false);
  fmt::print("Total Jobs: {}   Active Jobs: {}   Idle Jobs: {}   Blocked Jobs: {}\n",
             active.size() + idle.size() + blocked.size(), active.size(), idle.size(), blocked.size());
  return 0;
}

}  // namespace berth::cli
