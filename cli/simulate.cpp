#include "maui_policy/simulation/simulate.hpp"
#include "queue/accounting/job_usage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/site_files.hpp"
#include "maui_policy/request.hpp"
#include "maui_policy/simulation/report.hpp"

namespace berth::cli {
namespace {

std::vector<MatchPolicy> compared_policies(const std::string& list) {
  std::vector<MatchPolicy> policies;
  for (const std::string_view name : split(list, ',')) {
    const MatchPolicy policy = parse_match_policy(trim(name));
    if (std::ranges::count(policies, policy) == 0) policies.push_back(policy);
  }
  return policies;
}

Simulation simulate_with_progress(const Trace& trace, const Site& site, Slots least_ppn) {
  using Clock = std::chrono::steady_clock;
  constexpr Seconds interval{2};
  auto next_report = Clock::now() + interval;
  return berth::simulate(trace, site, least_ppn, [&](std::size_t started) {
    if (Clock::now() < next_report) return;
    next_report = Clock::now() + interval;
    report("berth", fmt::format("{}: {} of {} jobs have ended ({}%).", title(site.policy.placement.match),
                                started, trace.jobs.size(), 100 * started / trace.jobs.size()));
  });
}

Trace read_trace(const std::string& file) {
  const std::string text = read_file(file, mebibytes(1024));
  return is_accounting_log(text) ? parse_accounting_trace(text, file) : parse_trace(text, file);
}

Json simulation_json(const Simulation& simulation) {
  const Summary summary = summarise(simulation);
  return {{"policy", to_string(simulation.policy)}, {"jobs", simulation.jobs.size()},
          {"never_ran", simulation.never_ran},      {"utilization", summary.utilization},
          {"mean_wait_s", summary.mean_wait},       {"median_wait_s", summary.median_wait},
          {"max_wait_s", summary.longest_wait},     {"mean_hosts_per_job", summary.mean_hosts},
          {"preemptions", simulation.preemptions}};
}

// The file is opened before the run, so that a bad path does not waste a long one. It is not emptied yet, so
// that a run that is interrupted leaves the last report.
Fd open_report(const std::string& page, const std::string& trace_file, const SiteSources& sources) {
  refuse_to_overwrite(trace_file, page, "--html");
  for (const SourceText& source : files_of(sources)) refuse_to_overwrite(source.path, page, "--html");
  return open_file(page, O_WRONLY | O_CREAT, 0666);
}

void print_comparison(std::span<const Simulation> simulations) {
  for (const auto& row : comparison_table(simulations))
    fmt::print("{:26} {:>20}\n", row.front(), fmt::join(row.begin() + 1, row.end(), " "));
}

}  // namespace

int simulate(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth simulate TRACE.swf --nodes FILE [OPTION...]",
       .summary = "Replay a trace through the scheduler. It is in the Standard Workload Format, or is an "
                  "accounting log\n"
                  "of Torque's or of `berth usage --records`. No queue is needed.",
       .example = "berth simulate trace.swf --nodes nodes --compare pack,exactnode --html report.html",
       .options = {nodes_option,
                   config_option,
                   policy_option,
                   {"compare", "LIST", "replay it under each of these policies"},
                   {"ppn", "N", "the least ppn that jobs ask for, since a trace has none; by default 1"},
                   {"html", "FILE", "also write a report with plots"},
                   json_option},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  line.required("nodes");
  if (line.has("compare") && line.has("policy"))
    throw Error("--policy and --compare are both given.", "Use one.");
  const SiteSources sources = read_sources(line);
  Site site = read_site(sources);
  report_findings(site);
  const auto compared = line.value("compare");
  const auto policies = compared ? compared_policies(*compared) : std::vector{site.policy.placement.match};
  const Slots least_ppn{parse_count(line.value("ppn").value_or("1"), "--ppn")};
  const std::string& file = line.operands.front();
  const Trace trace = read_trace(file);
  if (trace.unusable > 0) {
    report("berth", fmt::format("{}: left out {} without a run time or a size.", file,
                                counted(static_cast<std::int64_t>(trace.unusable), "record")));
  }
  const auto page = line.value("html");
  const Fd page_file = page ? open_report(*page, file, sources) : Fd();

  std::vector<Simulation> simulations;
  Json by_policy;
  for (const MatchPolicy policy : policies) {
    site.policy.placement.match = policy;
    simulations.push_back(simulate_with_progress(trace, site, least_ppn));
    by_policy[to_string(policy)] = simulation_json(simulations.back());
  }
  if (page) {
    const std::string html = html_report(simulations, std::filesystem::path(file).filename().native(),
                                         {least_ppn, trace.unusable});
    if (std::filesystem::is_regular_file(*page) && ::ftruncate(page_file.get(), 0) != 0)
      throw_errno("write " + *page);
    write_all(page_file.get(), html, *page);
  }
  if (line.has("json")) {
    print_json(compared ? by_policy : by_policy.front());
  } else {
    print_comparison(simulations);
  }
  return 0;
}

}  // namespace berth::cli
