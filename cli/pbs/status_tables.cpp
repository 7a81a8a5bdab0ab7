#include "cli/pbs/status_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/common/job_views.hpp"
#include "cli/pbs/dialect.hpp"
#include "cli/pbs/full_status.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::cli {
namespace {

constexpr const char* no_value = "-- ";

// Torque keeps the end of a name that is too long for its column.
std::string tail(const std::string& text, std::size_t width) {
  if (text.size() <= width) return text;
  const auto continues_a_character = [](unsigned char byte) { return (byte & 0xC0) == 0x80; };
  const auto start = text.end() - static_cast<std::ptrdiff_t>(width - 3);
  return "..." + std::string(std::find_if_not(start, text.end(), continues_a_character), text.end());
}

template <class Value, class Show>
std::string cell(const std::optional<Value>& value, Show show) {
  return value ? show(*value) : no_value;
}

std::string count_cell(std::optional<std::int64_t> count) {
  return count ? std::to_string(*count) : no_value;
}

std::optional<std::int64_t> nodes_requested(const Request& request) {
  if (request.procs) return std::nullopt;
  std::int64_t nodes = 0;
  for (const RequestPart& part : request.parts) nodes += part.count;
  return nodes;
}

}  // namespace

void print_job_table(const std::vector<Job>& jobs) {
  if (jobs.empty()) return;
  constexpr const char* row = "{:25} {:16} {:15} {:>8} {} {}\n";
  fmt::print(row, "Job ID", "Name", "User", "Time Use", 'S', "Queue");
  fmt::print("------------------------- ---------------- --------------- -------- - -----\n");
  for (const Job& job : jobs) {
    fmt::print(row, job.id, tail(display_name(job), 16), job.owner,
               job.ended || job.cpu_time > Seconds{} ? clock_text(job.cpu_time) : "0",
               state_letter(job, chosen_dialect()), job.queue);
  }
}

void print_wide_job_table(const std::vector<Job>& jobs, WideExtras extras) {
  if (jobs.empty()) return;
  fmt::print("\n{}: \n{:82}Req'd       Req'd       Elap\n", host_name(), "");
  fmt::print(
      "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK   Memory      Time    "
      "S   Time\n"
      "----------------------- ----------- -------- ---------------- ------ ----- ------ --------- --------- "
      "- ---------\n");
  const Time now = seconds_now();
  for (const Job& job : jobs) {
    const Request request = parse_resource_list(job.resources);
    fmt::print("{:23} {:11.11} {:8.8} {:16.16} {:>6} {:>5} {:>6} {:>9} {:>9} {} {:>9}", job.id, job.owner,
               job.queue, display_name(job), job.session == 0 ? no_value : std::to_string(job.session),
               count_cell(nodes_requested(request)), request.slots(), cell(request.mem, size_text),
               cell(request.walltime, clock_text), state_letter(job, chosen_dialect()),
               job.started ? clock_text(elapsed(job, now)) : no_value);
    if (extras.hosts)
      fmt::print("{}   {}", extras.one_line ? "" : "\n", job.hosts.empty() ? " -- " : exec_host(job));
    if (extras.comments) fmt::print("\n   {}", fmt::join(split(job.comment, '\n'), " "));
    fmt::print("\n");
  }
}

void print_queue_table(const std::vector<QueueCounts>& queues) {
  constexpr const char* row = "{:16} {:>5} {:>6} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {} {:>5}\n";
  fmt::print(row, "Queue", "Max", "Tot", "Ena", "Str", "Que", "Run", "Hld", "Wat", "Trn", "Ext", "T", "Cpt");
  fmt::print(row, "----------------", "---", "----", "--", "--", "---", "---", "---", "---", "---", "---",
             "-", "---");
  for (const QueueCounts& each : queues) {
    fmt::print(row, each.queue.name, each.queue.most_running.value_or(0), each.total(),
               each.queue.is_enabled ? "yes" : "no", each.queue.is_started ? "yes" : "no",
               each.count(JobState::queued), each.running(), each.count(JobState::held),
               each.count(JobState::waiting), 0, 0, "E", each.count(JobState::complete));
  }
}

void print_queue_limits(const std::vector<QueueCounts>& queues) {
  fmt::print(
      "\nserver: {}\n\n"
      "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
      "---------------- ------ -------- -------- ----  --- --- --  -----\n",
      host_name());
  std::int64_t running = 0;
  std::int64_t not_started = 0;
  for (const QueueCounts& each : queues) {
    const QueueStatus& queue = each.queue;
    fmt::print("{:16} {:^6} {:^8} {:^8} {:^5} {:3} {:3} {:>2}   {} {}\n", queue.name, no_value, no_value,
               cell(queue.caps.walltime, clock_text), count_cell(queue.caps.nodes), each.running(),
               each.not_started(), trim(count_cell(queue.most_running)), queue.is_enabled ? 'E' : 'D',
               queue.is_started ? 'R' : 'S');
    running += each.running();
    not_started += each.not_started();
  }
  fmt::print("{0:47}----- -----\n{0:47}{1:5} {2:5}\n", "", running, not_started);
}

}  // namespace berth::cli
