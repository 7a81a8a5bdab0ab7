#include "queue/accounting/job_usage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "managers/openpbs/client.hpp"
#include "managers/torque/client.hpp"
#include "maui_policy/reservation.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth {
namespace {

// The resources that bear on where a job fits and on what it is charged. A log has many others.
constexpr auto size_resources = std::to_array<std::string_view>({"ncpus", "procs", "nodes", "select"});
constexpr auto other_resources = std::to_array<std::string_view>(
    {"walltime", "mem", "pmem", "place", "gres", "software", "feature", "naccesspolicy", "nmatchpolicy",
     "partition", "nodeset", "qos", "flags"});

// Returns false if berth cannot read the value, and leaves the request as it was.
bool apply_field(Request& request, const AccountingRecord& record, std::string_view name) {
  const std::string_view value = record[fmt::format("Resource_List.{}", name)];
  if (value.empty()) return false;
  try {
    Request changed = request;
    apply_resource_list(changed, fmt::format("{}={}", name, value));
    request = std::move(changed);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A queue's defaults often add nodes=1 or ncpus=1 to a job, so the size that counts is the one that it got.
Request request_of(const AccountingRecord& record, Slots slots) {
  Request request{.procs = slots};
  for (const std::string_view name : size_resources) {
    if (Request sized; apply_field(sized, record, name) && sized.slots() == slots) request = std::move(sized);
  }
  for (const std::string_view name : other_resources) apply_field(request, record, name);
  return request;
}

Slots slots_of(const AccountingRecord& record) {
  Slots slots;
  // Only OpenPBS has vnodes, and its exec_host has counts of cores where Torque's has their numbers.
  if (!record["exec_vnode"].empty()) {
    for (const auto& [host, cores] : openpbs::parse_exec_host(record["exec_host"])) slots += cores;
    return slots;
  }
  for (const auto& [host, cores] : torque::parse_exec_host(record["exec_host"]))
    slots += Slots{std::ssize(cores)};
  return slots;
}

Time time_of(const AccountingRecord& record, std::string_view name) {
  const auto time = parse_epoch(record[name]);
  if (!time || *time < Time{} || *time > Time(2 * longest_duration))
    throw Error(fmt::format("{} is {}.", name, quote(record[name])), "It should be the seconds since 1970.");
  return *time;
}

std::optional<Seconds> duration_of(const AccountingRecord& record, std::string_view name) {
  return record[name].empty() ? std::nullopt : std::optional(parse_duration(record[name], name));
}

}  // namespace

std::optional<JobUsage> usage_of(const AccountingRecord& record) {
  if (record.type != 'E' && record.type != 'R') return std::nullopt;
  const Slots slots = slots_of(record);
  if (slots == Slots{} || record["start"] == "0") return std::nullopt;
  JobUsage usage{.id = record.job,
                 .credentials = {{std::string(record["user"]), std::string(record["group"]),
                                  std::string(record["account"]), std::string(record["queue"])}},
                 .request = request_of(record, slots),
                 .eligible = std::max(time_of(record, "qtime"), time_of(record, "etime")),
                 .started = time_of(record, "start"),
                 .ended = time_of(record, "end"),
                 .slots = slots,
                 .cpu_time = duration_of(record, "resources_used.cput"),
                 .exit_status = parse_integer(record["Exit_status"]),
                 .was_requeued = record.type == 'R'};
  usage.eligible = std::min(usage.eligible, usage.started);
  usage.run_time = duration_of(record, "resources_used.walltime")
                       .value_or(std::max(usage.ended - usage.started, Seconds{}));
  usage.gpus =
      record["exec_gpus"].empty() ? usage.request.gpus() : std::ranges::count(record["exec_gpus"], '+') + 1;
  if (const std::string_view memory = record["resources_used.mem"]; !memory.empty())
    usage.memory = parse_size(memory, "resources_used.mem");
  return usage;
}

bool is_accounting_log(std::string_view text) {
  constexpr std::size_t first_bytes = 4096;
  const std::vector<Line> lines = content_lines(text.substr(0, first_bytes), "");
  return !lines.empty() && parse_accounting_record(lines.front().text).has_value();
}

Trace parse_accounting_trace(std::string_view text, const std::string& file) {
  Trace trace{.start = forever};
  std::vector<JobUsage> jobs;
  for (const Line& line : content_lines(text, "")) {
    const auto record = parse_accounting_record(line.text);
    if (!record)
      throw Error({file, line.number}, "this is not a line of an accounting log: " + quote(line.text));
    if (record->type != 'E') continue;
    if (auto usage = at_position({file, line.number}, [&] { return usage_of(*record); })) {
      trace.start = std::min(trace.start, usage->eligible);
      jobs.push_back(*std::move(usage));
    } else {
      ++trace.unusable;
    }
  }
  if (jobs.empty())
    throw Error(fmt::format("{} has no job that ran.", file), "Give a log that has E records.");
  trace.clock = local_clock(trace.start);
  std::ranges::stable_sort(jobs, {}, &JobUsage::eligible);
  for (JobUsage& job : jobs) {
    trace.jobs.push_back(
        {.submitted = job.eligible - trace.start,
         .run_time = job.run_time,
         .walltime = std::max({job.request.walltime.value_or(Seconds{}), job.run_time, Seconds(1)}),
         .slots = job.slots,
         .own = std::make_shared<TracedRequest>(TracedRequest{std::move(job.request), job.credentials})});
  }
  return trace;
}

}  // namespace berth
