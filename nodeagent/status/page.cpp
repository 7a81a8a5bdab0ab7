#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "nodeagent/status/views.hpp"

namespace berth {
namespace {

// A longer table is cut. The JSON view has every row.
constexpr std::size_t most_rows_on_page = 500;

constexpr std::string_view page_style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2026; background: #fff; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { font-size: 1.1rem; margin: 1.8rem 0 .3rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .35rem .9rem .35rem 0; border-bottom: 1px solid #dde1e6; overflow-wrap: break-word; max-width: 40rem }
th, .tight { white-space: nowrap } small, thead { color: #59626e }
i { display: inline-block; box-sizing: border-box; min-width: 1.5em; height: 1.5em; margin: 1px; padding: 0 2px; border-radius: 3px;
    font: normal 12px/1.5em system-ui, sans-serif; text-align: center; vertical-align: middle }
.free { border: 1px solid #a9b1bb } .outside { background: #59626e }
.down { background: repeating-linear-gradient(45deg, #fff 0 3px, #c4362c 3px 4px) }
.fault { color: #a3261d; font-weight: 600 }
)";

class Page {
 public:
  explicit Page(const Dashboard& dashboard) : dashboard_(dashboard) {
    for (const DashboardJob& job : dashboard.jobs) {
      if (job.running) number_of_.emplace(job.id, number_of_.size() + 1);
    }
  }

  std::string text() const {
    std::string faults;
    for (const std::string& fault : dashboard_.faults)
      faults += fmt::format("<p class=fault>{}</p>", markup_text(fault));
    return fmt::format(
        "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
        "<meta http-equiv=refresh content=10><title>{0} - berth</title><style>{1}</style><h1>{0}</h1>"
        "<p><small>{2}</small></p>{3}{4}<p><small><i class=free></i> free &ensp; <i class=outside></i> held "
        "outside berth &ensp; "
        "<i class=down></i> offline, or no active port</small></p>{5}{6}</html>\n",
        markup_text(dashboard_.title), page_style, date_text(seconds_now()), faults,
        table("Nodes", "<th>node<th>cores<th>contexts", node_rows()),
        table("Running", "<th>job<th>name<th>slots<th>contexts", job_rows(true)),
        table("Waiting", "<th>job<th>name<th>slots<th>reason", job_rows(false)));
  }

 private:
  // The number tells jobs apart where the colour does not.
  std::string tile(const std::string& job) const {
    constexpr std::size_t golden_angle = 137;
    const std::size_t number = number_of_.contains(job) ? number_of_.at(job) : 0;
    return fmt::format(R"html(<i style="background:hsl({} 70% 76%)" title="{}">{}</i>)html",
                       (70 + number * golden_angle) % 360, markup_text(job), number);
  }

  std::string tiles(const Holders& holders, bool usable, Contexts outside = {}) const {
    std::string html;
    for (const std::string& job : holders) {
      if (job.empty()) outside -= Contexts{1};
      html += !job.empty() ? tile(job)
                           : fmt::format("<i class={}></i>", !usable                 ? "down"
                                                             : outside >= Contexts{} ? "outside"
                                                                                     : "free");
    }
    return html;
  }

  std::vector<std::string> node_rows() const {
    std::vector<std::string> rows(dashboard_.nodes.size());
    for (std::size_t row = 0; row < std::min(rows.size(), most_rows_on_page); ++row) {
      const DashboardNode& node = dashboard_.nodes[row];
      rows[row] = fmt::format("<th>{}<td class=cores>{}<td class=contexts>", markup_text(node.name),
                              tiles(node.cores, !node.offline));
      for (const DashboardUnit& unit : node.units) {
        rows[row] += fmt::format("<div><small>{}</small></div><div>{}</div>", markup_text(unit.name),
                                 tiles(unit.contexts, unit.active && !node.offline, unit.held_outside));
      }
      if (node.units.empty()) rows[row] += "<small>no adapter</small>";
    }
    return rows;
  }

  std::vector<std::string> job_rows(bool running) const {
    std::vector<std::string> rows;
    for (const DashboardJob& job : dashboard_.jobs) {
      if (job.running != running) continue;
      rows.push_back(fmt::format("<td class=tight>{} {}<td>{}<td class=tight>{}<td>{}",
                                 running ? tile(job.id) : "", markup_text(job.id), markup_text(job.name),
                                 job.slots,
                                 running ? std::to_string(job.contexts.count) : markup_text(job.reason)));
    }
    return rows;
  }

  static std::string table(std::string_view heading, std::string_view columns,
                           std::vector<std::string> rows) {
    if (rows.empty()) return "";
    const std::string count = rows.size() > most_rows_on_page
                                  ? fmt::format("the first {} of {}", most_rows_on_page, rows.size())
                                  : std::to_string(rows.size());
    rows.resize(std::min(rows.size(), most_rows_on_page));
    return fmt::format("<h2>{} <small>{}</small></h2><table><thead><tr>{}<tbody><tr>{}</table>\n", heading,
                       count, columns, fmt::join(rows, "\n<tr>"));
  }

  const Dashboard& dashboard_;
  std::map<std::string, std::size_t> number_of_;
};

}  // namespace

std::string dashboard_page(const Dashboard& dashboard) { return Page(dashboard).text(); }

}  // namespace berth
