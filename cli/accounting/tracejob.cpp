#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/calendar.hpp"
#include "cli/common/commands.hpp"
#include "maui_policy/request.hpp"
#include "queue/accounting/history.hpp"
#include "queue/accounting/job_records.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/pbs_error.hpp"

namespace berth::cli {
namespace {

struct JobTrace {
  std::vector<AccountingRecord> records;
  std::string comment;
};

// The engine has the jobs that wait, run or have ended lately. Older ones, and all of a PBS's, are in the
// logs.
JobTrace trace_of(const std::string& id, TimeSpan period) {
  const SiteFile site = engine_site();
  JobTrace trace;
  try {
    const bool asks_engine = !traits_of(site.manager).is_pbs() && engine_is_up();
    for (const Job& job : asks_engine ? open_engine()->jobs({id, true, true}) : std::vector<Job>{}) {
      std::ranges::move(records_of(job), std::back_inserter(trace.records));
      trace.comment = job.comment;
    }
  } catch (const PbsError& fault) {
    if (fault.code != PbsCode::unknown_job) throw;
  }
  const auto wanted = parse_job_id(id);
  if (!trace.records.empty() || !wanted) return trace;
  read_history(site, period, [&](const AccountingRecord& record) {
    const auto own = parse_job_id(record.job);
    if (own && (own->key == wanted->key || job_key(number_of(own->key)) == wanted->key))
      trace.records.push_back(record);
  });
  return trace;
}

Json record_json(const AccountingRecord& record) {
  Json fields = Json::object();
  for (const auto& [name, value] : record.fields) fields[name] = record[name];
  return {
      {"time", record.stamp}, {"type", std::string(1, record.type)}, {"job", record.job}, {"fields", fields}};
}

}  // namespace

int tracejob(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "tracejob [-n DAYS] JOB",
             .summary = "Show a job's accounting records: when it was queued, started and ended.",
             .example = "tracejob 17",
             .options = {{"days,n", "DAYS", "search only the logs of this many days"}, json_option},
             .fewest_operands = 1,
             .most_operands = 1},
            arguments);
  const std::string& id = line.operands.front();
  const auto days = line.value("days");
  const JobTrace trace = trace_of(id, days ? last_days(parse_count(*days, "-n")) : TimeSpan{});
  if (trace.records.empty()) throw Error(fmt::format("there is no record of a job {}.", quote(id)));
  if (line.has("json")) {
    print_json(json_list(trace.records, record_json));
    return 0;
  }
  std::string last_job;
  for (const AccountingRecord& record : trace.records) {
    if (std::exchange(last_job, record.job) != record.job) fmt::print("\nJob: {}\n\n", record.job);
    fmt::print("{}  {}   ", record.stamp, record.type);
    for (const auto& [name, value] : record.fields) fmt::print(" {}={}", printable(name), printable(value));
    fmt::print("\n");
  }
  if (!trace.comment.empty()) fmt::print("\n{}\n", trace.comment);
  return 0;
}

}  // namespace berth::cli
