#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "nodeagent/status/page.hpp"
#include "queue/cluster_dashboard.hpp"
#include "queue/status_page/job_tables.hpp"
#include "queue/status_page/page_text.hpp"
#include "queue/status_page/pages.hpp"
#include "queue/status_page/timeline.hpp"

namespace berth::status_page {
namespace {

using Width = HtmlColumn::Width;

bool is_out_of_service(const NodeStatus& node) { return node.mark.offline || node.down; }

// Counts the chosen user's jobs.
std::int64_t count_in(const Overview& overview, std::span<const JobState> states) {
  std::int64_t count = 0;
  for (const JobCount& each : overview.counts) {
    if (overview.is_chosen(each.owner) && std::ranges::count(states, each.state) > 0) count += each.count;
  }
  return count;
}

// A section without content is left out.
std::string section(std::string_view id, std::string_view heading, const std::string& body_html) {
  return body_html.empty()
             ? ""
             : fmt::format("<section id={}><h2>{}</h2>{}</section>\n", id, markup_text(heading), body_html);
}

std::string figure(std::string_view name, const std::string& value, const std::string& detail_html) {
  return fmt::format("<div><small>{}</small><b>{}</b><small>{}</small></div>", name, value, detail_html);
}

std::string share_figure(std::string_view name, std::int64_t used, std::int64_t all) {
  const std::int64_t percent = all == 0 ? 0 : 100 * used / all;
  return figure(name, fmt::format("{}%", percent),
                fmt::format("<span class=meter style=--part:{}%></span>{} of {} in service", percent,
                            grouped(used), grouped(all)));
}

// How much of a resource running jobs have, and how much there is. What is idle on a node that is out of
// service cannot be had, so it does not count.
struct Occupancy {
  std::int64_t used = 0;
  std::int64_t all = 0;

  void add(const NodeStatus& node, std::int64_t used_there, std::int64_t installed) {
    used += used_there;
    all += is_out_of_service(node) ? used_there : installed;
  }
};

std::string share_figures(const Overview& overview) {
  std::map<std::string, std::int64_t> gpus_on;
  for (const Job& job : overview.active) {
    for (const ExecHost& host : job.hosts)
      gpus_on[host.name] += std::max<std::int64_t>(host.consumables[resource::gpus], std::ssize(host.gpus));
  }
  Occupancy cores;
  Occupancy gpus;
  for (const NodeStatus& node : overview.nodes) {
    std::int64_t held = 0;
    for (const NodeJob& job : node.jobs) held += std::ssize(job.cores);
    cores.add(node, held, node.cores.count);
    gpus.add(node, gpus_on[node.name], node.consumables[resource::gpus]);
  }
  return share_figure("cores in use", cores.used, cores.all) +
         (gpus.all > 0 ? share_figure("GPUs in use", gpus.used, gpus.all) : "");
}

std::string figures(const Overview& overview) {
  const std::int64_t out = std::ranges::count_if(overview.nodes, is_out_of_service);
  const auto count = [&](JobState state) { return grouped(count_in(overview, std::array{state})); };
  return fmt::format(
      "<div class=figures>{}{}{}{}</div>", share_figures(overview),
      figure("nodes in service", grouped(std::ssize(overview.nodes) - out),
             out > 0 ? fmt::format("<a href=#offline>{} out of service</a>", grouped(out)) : "none is out"),
      figure("<a href=#running>jobs running</a>", count(JobState::running),
             count(JobState::suspended) + " suspended"),
      figure("<a href=#waiting>jobs waiting</a>", grouped(count_in(overview, waiting_states)),
             count(JobState::held) + " of them held"));
}

// The users with the most jobs get a link. Any other can be typed.
std::string user_links(const Overview& overview) {
  if (!overview.address.user.empty())
    return fmt::format("<span>Only the jobs of <b>{}</b>.</span>{}", markup_text(overview.address.user),
                       link_to({}, "", "Show all"));
  constexpr std::size_t most_links = 12;
  std::map<std::string, std::int64_t> jobs_of;
  for (const JobCount& each : overview.counts) {
    if (each.state != JobState::complete) jobs_of[each.owner] += each.count;
  }
  std::vector<std::pair<std::string, std::int64_t>> users(jobs_of.begin(), jobs_of.end());
  std::ranges::stable_sort(users, std::greater(), [](const auto& user) { return user.second; });
  users.resize(std::min(users.size(), most_links));
  std::string links;
  for (const auto& [user, jobs] : users)
    links += link_to({user}, "", fmt::format("{} ({})", user, grouped(jobs)));
  return links;
}

std::string search_forms(const Overview& overview) {
  return fmt::format(
      R"(<div class=forms><form action="/"><input name=user placeholder=user aria-label=user autocapitalize=none value="{}">)"
      "<button>Find</button></form><form action=/job><input name=id placeholder='job id' aria-label='job id' "
      "required>"
      "<button>Open</button></form></div><nav>{}</nav>",
      markup_text(overview.address.user), user_links(overview));
}

HtmlRow offline_row(const NodeStatus& node) {
  const std::string offline =
      node.jobs.empty() ? "offline" : "draining: " + counted(std::ssize(node.jobs), "job") + " left";
  const char* const no_note =
      node.down ? "The resource manager has lost contact with it." : "No note says why.";
  return {markup_text(node.name), node.down ? "down" : offline,
          node.mark.note.empty() ? no_note : markup_text(node.mark.note)};
}

std::string offline_table(const Overview& overview) {
  constexpr std::array<HtmlColumn, 3> columns = {{{"node", Width::tight}, {"state", Width::tight}, {"why"}}};
  std::vector<HtmlRow> rows;
  for (const NodeStatus& node : overview.nodes) {
    if (is_out_of_service(node)) rows.push_back(offline_row(node));
  }
  const TablePage page = table_page(overview.address, &PageAddress::offline, rows.size(), "offline");
  const auto shown = std::span(rows).subspan(page.first, page.size);
  return html_table(columns, {shown.begin(), shown.end()}) + page.links_html;
}

HtmlRow reservation_row(const ReservationStatus& reservation, Time now) {
  std::vector<std::string> admitted;
  admitted.reserve(reservation.rules.acl.size());
  for (const AclEntry& entry : reservation.rules.acl)
    admitted.push_back(fmt::format("{} {}", credential_names[entry.kind], entry.name));
  if (reservation.rules.time_limit > Seconds{})
    admitted.push_back("jobs of up to " + brief_duration(reservation.rules.time_limit));
  Slots slots;
  for (const ExecHost& host : reservation.hosts) slots += host.slots;
  const auto [start, end] = reservation.window;
  return {markup_text(reservation.rules.name) + (reservation.standing ? " <small>standing</small>" : ""),
          start <= now ? "now" : brief_time(start, now), end == forever ? "no end" : brief_time(end, now),
          markup_text(fmt::format("{} on {}", counted(slots.count, "core"), host_names(reservation.hosts))),
          admitted.empty() ? "no job" : markup_text(listed(admitted))};
}

std::string reservation_table(const Overview& overview) {
  constexpr std::array<HtmlColumn, 5> columns = {{{"name"},
                                                  {"from", Width::tight, true},
                                                  {"until", Width::tight, true},
                                                  {"nodes"},
                                                  {"admits", Width::usual, true}}};
  std::vector<HtmlRow> rows;
  rows.reserve(overview.reservations.size());
  for (const ReservationStatus& each : overview.reservations)
    rows.push_back(reservation_row(each, overview.now));
  return html_table(columns, rows);
}

std::string core_tiles(const Overview& overview, std::span<const NodeStatus> nodes) {
  std::map<std::string, std::string> classes;
  for (const Job& job : overview.active) classes[job.id] = job_classes(overview, job);
  return node_table(dashboard_nodes({nodes.begin(), nodes.end()}, overview.active),
                    [&](const std::string& job, const std::string& place) {
                      return fmt::format(R"(<a class="tile {}" style="{}" href="{}" title="{}: {}">{}</a>)",
                                         classes.try_emplace(job, "job").first->second, job_colour(job),
                                         job_url(job), place, markup_text(job),
                                         markup_text(job_number_text(job)));
                    });
}

}  // namespace

std::string cluster_page(Engine& engine, const PageAddress& address) {
  const Overview overview = read_overview(engine, address);
  const auto page_of_nodes = [&](std::string_view id) {
    return table_page(address, &PageAddress::nodes, overview.nodes.size(), id);
  };
  const TablePage page = page_of_nodes("nodes");
  const auto nodes = std::span(overview.nodes).subspan(page.first, page.size);
  const auto or_none = [](const std::string& html) { return html.empty() ? "<p>None.</p>" : html; };

  const std::string jobs = section("running", "Running", or_none(running_table(overview))) +
                           section("waiting", "Waiting", or_none(waiting_table(overview)));
  const std::string cluster = section("offline", "Nodes out of service", offline_table(overview)) +
                              section("reservations", "Reservations", reservation_table(overview)) +
                              section("timeline", "The coming hours",
                                      timeline_html(overview, nodes) + page_of_nodes("timeline").links_html);
  // Whoever has asked for a user's jobs should not have to scroll to them.
  return html_page("The cluster at " + host_name(),
                   figures(overview) + search_forms(overview) +
                       (address.user.empty() ? cluster + jobs : jobs + cluster) +
                       section("nodes", "Cores", core_tiles(overview, nodes) + page.links_html),
                   Seconds(30));
}

}  // namespace berth::status_page
