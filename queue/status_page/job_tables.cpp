#include "queue/status_page/job_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/status/page.hpp"
#include "queue/status_page/page_text.hpp"

namespace berth::status_page {
namespace {

using Width = HtmlColumn::Width;

// "12[].head" for the member "12[3].head". Any other id stays as it is.
std::string whole_id(const Job& job) {
  return index_of(job.key) ? job.id.substr(0, job.id.find('[') + 1) + job.id.substr(job.id.find(']'))
                           : job.id;
}

std::string owner_link(const Job& job) { return link_to({job.owner}, "", job.owner); }

// Splits jobs that are in order of keys into single jobs and the members of each array.
std::vector<std::span<const Job>> by_number(std::span<const Job> jobs) {
  std::vector<std::span<const Job>> groups;
  for (auto first = jobs.begin(); first != jobs.end();) {
    const auto end = std::find_if(
        first, jobs.end(), [&](const Job& job) { return number_of(job.key) != number_of(first->key); });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

std::string active_state(std::span<const Job> jobs) {
  if (!index_of(jobs.front().key)) return state_name(jobs.front().state);
  std::vector<std::string> parts;
  for (const JobState state : active_states) {
    if (const auto count = std::ranges::count(jobs, state, &Job::state); count > 0)
      parts.push_back(fmt::format("{} {}", grouped(count), state_name(state)));
  }
  return listed(parts);
}

HtmlRow running_row(std::span<const Job> jobs, Time now) {
  std::vector<ExecHost> hosts;
  Slots slots;
  for (const Job& job : jobs) hosts.insert(hosts.end(), job.hosts.begin(), job.hosts.end());
  for (const ExecHost& host : hosts) slots += host.slots;
  const Job& first = jobs.front();
  return {job_link(whole_id(first)),
          markup_text(first.name),
          owner_link(first),
          active_state(jobs),
          markup_text(fmt::format("{} on {}", counted(slots.count, "core"), host_names(hosts))),
          time_used(jobs, now),
          memory_used(jobs)};
}

// Only a job reservation gives a start for nothing. The job's own page works out any other.
std::string start_cell(const Job& job, Time now) {
  if (job.reservation && job.reservation->start) {
    const Time start = *job.reservation->start;
    return fmt::format("{} <small>in {}</small>", brief_time(start, now), brief_duration(start - now));
  }
  if (job.reservation || !job.holds.empty()) return "unknown";
  return fmt::format(R"(<a href="{}">estimate</a>)", job_url(job.id));
}

HtmlRow waiting_row(const WaitingRow& row, Time now) {
  const Job& job = row.job;
  const bool is_array = index_of(job.key).has_value();
  return {job_link(whole_id(job)),
          markup_text(job.name),
          owner_link(job),
          (is_array ? grouped(row.count) + " &times; " : "") + request_summary(job),
          brief_duration(now - job.submitted),
          start_cell(job, now),
          (is_array ? fmt::format("<small>{}:</small> ", markup_text(brief_id(job))) : "") +
              markup_text(job.comment)};
}

}  // namespace

std::string job_link(const std::string& id) {
  return fmt::format(R"(<a class="id job" style="{}" href="{}">{}</a>)", job_colour(id), job_url(id),
                     markup_text(id.substr(0, id.find('.'))));
}

std::string job_classes(const Overview& overview, const Job& job) {
  return fmt::format("job{}{}", job.state == JobState::suspended ? " suspended" : "",
                     overview.is_chosen(job.owner) ? "" : " other");
}

std::string time_used(std::span<const Job> jobs, Time now) {
  const Job& oldest = *std::ranges::min_element(jobs, {}, &Job::started);
  const auto walltime = parse_resource_list(oldest.resources).walltime;
  return brief_duration(oldest.ended.value_or(now) - oldest.started.value_or(now)) +
         (walltime ? " of " + brief_duration(*walltime) : ", no limit");
}

std::string memory_used(std::span<const Job> jobs) {
  std::optional<Bytes> used;
  Bytes requested;
  for (const Job& job : jobs) {
    if (job.memory) used = used.value_or(Bytes{}) + *job.memory;
    const Request request = parse_resource_list(job.resources);
    requested += request.memory_per_slot(request.slots()) * request.slots().count;
  }
  if (!used) return requested > Bytes{} ? brief_size(requested) + " requested" : "";
  return brief_size(*used) + (requested > Bytes{} ? " of " + brief_size(requested) : "");
}

std::string request_summary(const Job& job) {
  const Request request = parse_resource_list(job.resources);
  return counted(request.slots().count, "core") +
         (request.walltime ? ", " + brief_duration(*request.walltime) : "");
}

std::string running_table(const Overview& overview) {
  constexpr std::array<HtmlColumn, 7> columns = {{{"job", Width::tight},
                                                  {"name"},
                                                  {"user", Width::tight},
                                                  {"state"},
                                                  {"nodes"},
                                                  {"time", Width::tight, true},
                                                  {"memory", Width::tight, true}}};
  auto groups = by_number(overview.active);
  std::erase_if(groups, [&](std::span<const Job> jobs) { return !overview.is_chosen(jobs.front().owner); });
  const TablePage page = table_page(overview.address, &PageAddress::running, groups.size(), "running");
  std::vector<HtmlRow> rows;
  for (const auto jobs : std::span(groups).subspan(page.first, page.size))
    rows.push_back(running_row(jobs, overview.now));
  return html_table(columns, rows) + page.links_html;
}

std::string waiting_table(const Overview& overview) {
  constexpr std::array<HtmlColumn, 7> columns = {{{"job", Width::tight},
                                                  {"name"},
                                                  {"user", Width::tight},
                                                  {"asks for", Width::tight},
                                                  {"waited", Width::tight, true},
                                                  {"start", Width::tight, true},
                                                  {"reason", Width::wide}}};
  std::vector<HtmlRow> rows;
  rows.reserve(overview.waiting.size());
  for (const WaitingRow& row : overview.waiting) rows.push_back(waiting_row(row, overview.now));
  const auto link = [&](JobKey after, std::string_view text) {
    PageAddress other = overview.address;
    other.after = after;
    return link_to(other, "waiting", text);
  };
  const std::string links = (overview.address.after > 0 ? link(0, "first") : "") +
                            (overview.more_after ? link(*overview.more_after, "next") : "");
  return html_table(columns, rows) + (links.empty() ? "" : fmt::format("<nav>{}</nav>", links));
}

}  // namespace berth::status_page
