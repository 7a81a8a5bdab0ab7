#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "nodeagent/status/dashboard.hpp"

// The node's status page, and the parts that the cluster's pages (queue/status_page/) share with it. A page
// needs no other file and no script. A parameter is markup only if its name ends in `html`. All others are
// text, which these functions escape.
namespace berth {

std::string node_page(const Dashboard& dashboard);
// Says what has failed. It reloads itself, so the page that was asked for returns when the fault is over.
std::string fault_page(std::string_view fault);

// A whole page. The browser reloads it after `refresh`, unless that is zero.
std::string html_page(std::string_view title, std::string_view body_html, Seconds refresh);

struct HtmlColumn {
  // A `tight` column does not wrap. A `wide` one has most of the room, and a line of its own on a phone.
  enum class Width { usual, tight, wide };
  std::string_view heading;
  Width width = Width::usual;
  // On a phone, the heading stands before each value. A value that explains itself needs none.
  bool labelled = false;
};
using HtmlRow = std::vector<std::string>;
std::string html_table(std::span<const HtmlColumn> columns, const std::vector<HtmlRow>& rows_html);

// "12" for the job "12.head" or "12[3].head"
std::string job_number_text(std::string_view id);
// The style that gives a job its colour. The members of an array share one.
std::string job_colour(std::string_view id);

// Draws one core or context that a job holds. `place` names it, like "core 3".
using JobTile = std::function<std::string(const std::string& job, const std::string& place)>;
// Draws each node's cores and contexts as tiles, with a legend.
std::string node_table(std::span<const DashboardNode> nodes, const JobTile& job_tile_html);

}  // namespace berth
