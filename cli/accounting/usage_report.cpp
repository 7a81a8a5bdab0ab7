#include "cli/accounting/usage_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/calendar.hpp"
#include "cli/common/maui_text.hpp"
#include "queue/accounting/history.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

std::string percent_text(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.0f}%", 100 * *fraction) : "-";
}

Json completed_json(const JobUsage& job) {
  return {{"id", job.id},
          {"user", job.credentials[Credential::user]},
          {"queue", job.credentials[Credential::queue]},
          {"slots", job.slots},
          {"exit_status", job.exit_status},
          {"started", job.started},
          {"ended", job.ended},
          {"run_time_s", job.run_time}};
}

}  // namespace

TimeSpan period_of(const CommandLine& line) {
  TimeSpan period;
  if (const auto from = line.value("from")) period.start = parse_day(*from, "--from").start;
  if (const auto to = line.value("to")) period.end = parse_day(*to, "--to").end;
  if (period.end <= period.start) throw Error("--to is before --from.");
  return period;
}

UsageReport usage_by(Credential key, TimeSpan period) {
  UsageReport report;
  report.faults = read_history(engine_site(), period, [&](const AccountingRecord& record) {
    const auto job = usage_of(record);
    if (!job) return;
    report.rows[job->credentials[key]].add(*job);
    report.all.add(*job);
    const TimeSpan so_far = report.span.value_or(TimeSpan{job->started, job->ended});
    report.span = {std::min(so_far.start, job->started), std::max(so_far.end, job->ended)};
  });
  return report;
}

std::string key_name(Credential key) {
  return key == Credential::queue ? "queue" : lower_case(credential_names[key]);
}

Json totals_json(const UsageTotals& totals) {
  return {{"jobs", totals.jobs()},
          {"succeeded", totals.succeeded()},
          {"core_hours", totals.core_hours()},
          {"gpu_hours", totals.gpu_hours()},
          {"mean_wait_s", totals.mean_wait()},
          {"max_wait_s", totals.longest_wait()},
          {"cpu_efficiency", totals.cpu_efficiency()},
          {"memory_efficiency", totals.memory_efficiency()}};
}

void print_usage(const UsageReport& report, Credential key, bool as_json) {
  std::vector<std::pair<std::string, UsageTotals>> rows(report.rows.begin(), report.rows.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second.core_hours(); });
  if (as_json) {
    return print_json(json_list(rows, [&](const auto& row) {
      Json object = totals_json(row.second);
      object[key_name(key)] = text_or_null(row.first);
      return object;
    }));
  }
  constexpr const char* columns = "{:16} {:>8} {:>12} {:>10} {:>11} {:>11} {:>10} {:>11}\n";
  fmt::print(columns, key_name(key), "jobs", "core-hours", "GPU-hours", "mean wait", "max wait", "cores used",
             "memory used");
  rows.emplace_back("(total)", report.all);
  for (const auto& [name, totals] : rows) {
    fmt::print(columns, name.empty() ? "(none)" : printable(name), totals.jobs(),
               fmt::format("{:.2f}", totals.core_hours()), fmt::format("{:.2f}", totals.gpu_hours()),
               clock_text(totals.mean_wait()), clock_text(totals.longest_wait()),
               percent_text(totals.cpu_efficiency()), percent_text(totals.memory_efficiency()));
  }
}

int show_completed_jobs(const std::optional<std::string>& user, bool as_json) {
  std::vector<JobUsage> jobs;
  const std::size_t faults = read_history(engine_site(), last_days(2), [&](const AccountingRecord& record) {
    if (auto job = usage_of(record);
        job && !job->was_requeued &&
        user.value_or(job->credentials[Credential::user]) == job->credentials[Credential::user])
      jobs.push_back(*std::move(job));
  });
  std::ranges::stable_sort(jobs, {}, &JobUsage::ended);
  if (as_json) {
    print_json(json_list(jobs, completed_json));
    return faults == 0 ? 0 : 1;
  }
  constexpr const char* columns = "{:18} {:>8} {:>6} {:>6} {:>11} {:>20}\n";
  fmt::print("COMPLETED JOBS-----------------\n");
  fmt::print(columns, "JOBNAME", "USERNAME", "STATUS", "PROC", "WALLTIME", "COMPLETIONTIME");
  fmt::print("\n");
  for (const JobUsage& job : jobs) {
    fmt::print(columns, job.id.substr(0, job.id.find('.')), job.credentials[Credential::user],
               job.exit_status ? std::to_string(*job.exit_status) : "-", job.slots.count,
               maui_duration(job.run_time), maui_date(job.ended));
  }
  fmt::print("\n{} since the start of yesterday\n", counted(std::ssize(jobs), "completed job"));
  return faults == 0 ? 0 : 1;
}

}  // namespace berth::cli
