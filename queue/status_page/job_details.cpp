#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.hpp"
#include "nodeagent/status/page.hpp"
#include "queue/start_note.hpp"
#include "queue/status_page/job_tables.hpp"
#include "queue/status_page/page_text.hpp"
#include "queue/status_page/pages.hpp"

namespace berth::status_page {
namespace {

// An entry without a value is left out.
std::string entry(std::string_view name, const std::string& value_html) {
  return value_html.empty() ? "" : fmt::format("<dt>{}<dd>{}\n", name, value_html);
}

std::string hosts_with_cores(const std::vector<ExecHost>& hosts) {
  std::vector<std::string> parts;
  parts.reserve(hosts.size());
  for (const ExecHost& host : hosts)
    parts.push_back(fmt::format("{} ({})", host.name, counted(host.slots.count, "core")));
  return markup_text(fmt::to_string(fmt::join(parts, ", ")));
}

std::string request_entries(const Job& job) {
  return entry("name", markup_text(display_name(job))) + entry("user", link_to({job.owner}, "", job.owner)) +
         entry("state", state_name(job.state)) + entry("queue", markup_text(job.queue)) +
         entry("asks for", markup_text(job.resources)) + entry("submitted", date_text(job.submitted));
}

std::string run_entries(const Job& job) {
  return entry("started", job.started ? date_text(*job.started) : "") +
         entry("nodes", hosts_with_cores(job.hosts)) +
         entry("time", job.started ? time_used({&job, 1}, seconds_now()) : "") +
         entry("memory", memory_used({&job, 1})) +
         entry("CPU time", job.memory ? brief_duration(job.cpu_time) : "") +
         entry("exit status", job.exit_status ? std::to_string(*job.exit_status) : "") +
         entry("comment", markup_text(job.comment));
}

std::string wait_entries(const Explanation& explanation) {
  const Job& job = explanation.job;
  std::string others;
  for (const std::string& id : explanation.jobs) others += job_link(id) + " ";
  return entry("reason", markup_text(job.comment)) + entry("start", markup_text(start_note(explanation))) +
         entry("reserved", job.reservation ? hosts_with_cores(job.reservation->hosts) : "") +
         entry("waits for", others);
}

HtmlRow member_row(const Job& job) {
  const bool has_run = job.started.has_value();
  return {job_link(job.id), state_name(job.state), has_run ? time_used({&job, 1}, seconds_now()) : "",
          has_run ? memory_used({&job, 1}) : "",
          markup_text(has_run && !job.ended ? "On " + host_names(job.hosts) + "." : job.comment)};
}

std::string member_table(Engine& engine, const Job& array, JobKey after) {
  using Width = HtmlColumn::Width;
  constexpr std::array<HtmlColumn, 5> columns = {{{"job", Width::tight},
                                                  {"state"},
                                                  {"time", Width::tight, true},
                                                  {"memory", Width::tight, true},
                                                  {"comment", Width::wide}}};
  std::vector<Job> members = engine.jobs(
      {.id = array.id, .members = true, .reasons = true, .after = after, .limit = rows_on_page + 1});
  std::string links = after > 0 ? fmt::format(R"(<a href="{}">first</a>)", job_url(array.id)) : "";
  if (std::ssize(members) > rows_on_page) {
    members.pop_back();
    links += fmt::format(R"(<a href="{}&amp;after={}">next</a>)", job_url(array.id), members.back().key);
  }
  std::vector<HtmlRow> rows;
  rows.reserve(members.size());
  for (const Job& member : members) rows.push_back(member_row(member));
  return fmt::format("<h2>Members</h2>{}<nav>{}</nav>", html_table(columns, rows), links);
}

std::string member_counts(const Progress& members) {
  return fmt::format("{} in all: {} waiting, {} running, {} succeeded, {} failed or deleted",
                     grouped(members.total), grouped(members.total - members.started - members.deleted),
                     grouped(members.started - members.ended + members.deleted), grouped(members.succeeded),
                     grouped(members.ended - members.succeeded));
}

}  // namespace

std::string job_details(Engine& engine, const std::string& id, JobKey after) {
  // An empty id would list every job.
  if (trim(id).empty())
    throw PbsError(PbsCode::unknown_job, "no job is named.", "Give an id, such as 12 or 12[3].");
  engine.reuse_listing();
  const Job job = engine.jobs({std::string(trim(id))}).at(0);
  std::string html = "<nav><a href=/>Overview</a></nav><dl>" + request_entries(job);
  if (job.members) {
    html += entry("members", member_counts(*job.members)) + "</dl>" + member_table(engine, job, after);
  } else {
    html += (job.started || job.ended ? run_entries(job) : wait_entries(engine.explain(job.id))) + "</dl>";
  }
  // An estimate can take seconds, so a page that is left open does not ask for it again and again.
  return html_page("Job " + job.id, html, job.members || job.started ? Seconds(30) : Seconds{});
}

}  // namespace berth::status_page
