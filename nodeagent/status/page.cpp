#include "nodeagent/status/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "nodeagent/status/page_style.hpp"

namespace berth {
namespace {

using Width = HtmlColumn::Width;

std::string cell_start(const HtmlColumn& column) {
  constexpr std::array classes = {"", " class=tight", " class=wide"};
  return fmt::format("<td{}{}>", classes.at(static_cast<std::size_t>(column.width)),
                     column.labelled ? fmt::format(" data-label=\"{}\"", markup_text(column.heading)) : "");
}

// The first `outside` of the places without a job are held by other processes.
std::string tiles(const Holders& holders, std::string_view noun, const JobTile& job_tile, bool usable,
                  Contexts outside = {}) {
  std::string html;
  for (std::size_t index = 0; index < holders.size(); ++index) {
    if (!holders[index].empty()) {
      html += job_tile(holders[index], fmt::format("{} {}", noun, index));
      continue;
    }
    outside -= Contexts{1};
    const char* const state = outside >= Contexts{} ? "outside" : "free";
    html += fmt::format("<span class='tile {}'></span>", usable ? state : "down");
  }
  return html;
}

// All tiles are as wide as the longest label, so that the cores of different nodes line up.
std::size_t longest_label(std::span<const DashboardNode> nodes) {
  std::size_t longest = 1;
  for (const DashboardNode& node : nodes) {
    for (const std::string& job : node.cores) longest = std::max(longest, job_number_text(job).size());
  }
  return longest;
}

}  // namespace

std::string html_page(std::string_view title, std::string_view body_html, Seconds refresh) {
  return fmt::format(
      "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>{2}"
      "<title>{0} - berth</title><style>{1}</style><h1>{0}</h1><p><small>{3}</small></p>\n{4}</html>\n",
      markup_text(title), page_style,
      refresh > Seconds{} ? fmt::format("<meta http-equiv=refresh content={}>", refresh.count()) : "",
      date_text(seconds_now()), body_html);
}

std::string fault_page(std::string_view fault) {
  std::string html;
  for (const std::string_view line : split(fault, '\n'))
    html += fmt::format("<p class=fault>{}</p>", markup_text(line));
  return html_page("No answer",
                   html + "<p>This page tries again every five seconds. <a href=/>Overview</a></p>",
                   Seconds(5));
}

std::string html_table(std::span<const HtmlColumn> columns, const std::vector<HtmlRow>& rows_html) {
  if (rows_html.empty()) return "";
  std::string html = "<table><thead><tr>";
  for (const HtmlColumn& column : columns) html += "<th>" + markup_text(column.heading);
  html += "<tbody>";
  for (const HtmlRow& row : rows_html) {
    html += "\n<tr>";
    for (std::size_t index = 0; index < columns.size(); ++index)
      html += cell_start(columns[index]) + row.at(index) + "</td>";
  }
  return html + "</table>\n";
}

std::string job_number_text(std::string_view id) {
  // The agent takes any text as an id.
  constexpr std::size_t longest = 10;
  return std::string(id.substr(0, std::min(id.find_first_of(".["), longest)));
}

std::string job_colour(std::string_view id) {
  // Steps of the golden angle keep the colours of neighbouring numbers far apart.
  constexpr unsigned golden_angle = 137;
  unsigned number = 0;
  for (const char digit : job_number_text(id))
    number = (number * 10 + static_cast<unsigned char>(digit)) % 360;
  return fmt::format("--hue:{}", number * golden_angle % 360);
}

std::string node_table(std::span<const DashboardNode> nodes, const JobTile& job_tile_html) {
  std::vector<HtmlColumn> columns = {{"node", Width::tight}, {"cores"}};
  if (std::ranges::any_of(nodes, [](const DashboardNode& node) { return !node.units.empty(); }))
    columns.push_back({"contexts", Width::wide, true});
  std::vector<HtmlRow> rows;
  for (const DashboardNode& node : nodes) {
    std::string contexts;
    for (const DashboardUnit& unit : node.units) {
      contexts += fmt::format(
          "<small>{}</small> {} ", markup_text(unit.name),
          tiles(unit.contexts, "context", job_tile_html, unit.active && !node.offline, unit.held_outside));
    }
    rows.push_back(
        {markup_text(node.name), tiles(node.cores, "core", job_tile_html, !node.offline), contexts});
  }
  return fmt::format(
      "<div id=tiles style=--digits:{}>{}</div><p class=legend><span>A tile has its job's number.</span>"
      "<span><span class='tile free'></span> free</span><span><span class='tile outside'></span> held "
      "outside berth</span>"
      "<span><span class='tile down'></span> offline, or no active port</span></p>",
      longest_label(nodes), html_table(columns, rows));
}

std::string node_page(const Dashboard& dashboard) {
  std::string html;
  for (const std::string& fault : dashboard.faults)
    html += fmt::format("<p class=fault>{}</p>", markup_text(fault));
  html += node_table(dashboard.nodes, [](const std::string& job, const std::string& place) {
    return fmt::format(R"(<span class="tile job" style="{}" title="{}: {}">{}</span>)", job_colour(job),
                       place, markup_text(job), markup_text(job_number_text(job)));
  });
  std::vector<HtmlRow> rows;
  rows.reserve(dashboard.jobs.size());
  for (const DashboardJob& job : dashboard.jobs) {
    rows.push_back(
        {fmt::format(R"(<span class=job style="{}">{}</span>)", job_colour(job.id), markup_text(job.id)),
         std::to_string(job.slots.count), std::to_string(job.contexts.count)});
  }
  constexpr std::array<HtmlColumn, 3> columns = {
      {{"job"}, {"slots", Width::tight, true}, {"contexts", Width::tight, true}}};
  html += fmt::format("<h2>Running <small>{}</small></h2>{}", rows.size(), html_table(columns, rows));
  return html_page(dashboard.title, html, Seconds(10));
}

}  // namespace berth
