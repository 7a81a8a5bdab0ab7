#include "maui_policy/simulation/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/text.hpp"

namespace berth {
namespace {

using Points = std::vector<std::pair<double, double>>;

struct Plot {
  std::string title;
  std::string x_label;
  std::vector<Points> series;
  // The text for a position on the x axis, and the distance between labels. By default round numbers.
  std::function<std::string(double)> x_text = [](double x) { return fmt::format("{:g}", x); };
  double x_step = 0;
};

// Readers with any kind of colour blindness can tell these colours apart.
constexpr std::array<std::string_view, 4> series_colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7"};

// 1, 2 or 5 times a power of ten, so that about five steps reach `most`.
double round_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(most / 5)));
  const double ratio = most / 5 / power;
  return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

// Only the lines stretch with the page. The labels are placed in percent, so they keep their size on a phone.
std::string svg_figure(const Plot& plot) {
  double most_x = 0;
  double most_y = 0;
  for (const Points& points : plot.series) {
    for (const auto& [x, y] : points)
      std::tie(most_x, most_y) = std::pair(std::max(most_x, x), std::max(most_y, y));
  }
  if (most_x == 0) most_x = 1;
  const double x_step = plot.x_step > 0 ? plot.x_step : round_step(most_x);
  const double y_step = round_step(most_y > 0 ? most_y : 1);
  const int y_steps = std::max(1, static_cast<int>(std::ceil(most_y / y_step - 1e-9)));
  const auto across = [&](double x) { return 100 * x / most_x; };
  const auto up = [&](double y) { return 100 * (1 - y / (y_step * y_steps)); };

  std::string svg = fmt::format(R"(<h2>{0}</h2><svg class="plot" role="img" aria-label="{0}">)", plot.title);
  for (int step = 0; step <= y_steps; ++step) {
    svg += fmt::format(
        R"(<line x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/><text x="-8" y="{0:.2f}%" dy="4" text-anchor="end">{1:g}</text>)",
        up(step * y_step), step * y_step);
  }
  // A phone has room for about seven labels, so it shows every second one of more.
  const bool is_crowded = most_x / x_step > 7;
  for (int step = 0; step * x_step <= most_x; ++step) {
    svg += fmt::format(R"(<text x="{:.2f}%" y="100%" dy="20" text-anchor="middle"{}>{}</text>)",
                       across(step * x_step), is_crowded && step % 2 == 1 ? R"( class="minor")" : "",
                       plot.x_text(step * x_step));
  }
  svg += fmt::format(R"(<text x="50%" y="100%" dy="40" text-anchor="middle">{}</text>)", plot.x_label);
  svg += R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none">)";
  for (std::size_t index = 0; index < plot.series.size(); ++index) {
    std::string points;
    for (const auto& [x, y] : plot.series[index]) points += fmt::format("{:.2f},{:.2f} ", across(x), up(y));
    // A lone point still shows, as a round cap.
    if (plot.series[index].size() == 1) points += points;
    svg += fmt::format(R"(<polyline points="{}" stroke="{}" stroke-width="{}"/>)", points,
                       series_colours.at(index), plot.series[index].size() == 1 ? 8 : 2);
  }
  return svg + "</svg></svg>\n";
}

struct Scale {
  std::string_view name;
  double seconds;
};

Scale scale_for(double seconds) {
  constexpr std::array<Scale, 3> scales = {{{"days", 86400}, {"hours", 3600}, {"minutes", 60}}};
  const auto* const scale =
      std::ranges::find_if(scales, [&](const Scale& each) { return seconds >= 3 * each.seconds; });
  return scale == scales.end() ? Scale{"seconds", 1} : *scale;
}

// Divides `whole` into slices. For each slice it gives the mean total weight of the jobs that are between
// their times `from` and `to`.
Points over_time(const Simulation& simulation, TimeSpan whole, Time SimulatedJob::*from,
                 Time SimulatedJob::*to, const std::function<double(const SimulatedJob&)>& weight) {
  constexpr std::size_t slices = 180;
  const auto length = static_cast<double>(std::max(whole.end - whole.start, Seconds(1)).count());
  const auto position = [&](Time time) {
    return static_cast<double>((time - whole.start).count()) * slices / length;
  };
  Points points(slices);
  for (std::size_t slice = 0; slice < slices; ++slice)
    points[slice].first = (static_cast<double>(slice) + 0.5) * length / slices / scale_for(length).seconds;
  for (const SimulatedJob& job : simulation.jobs) {
    const double begin = position(job.*from);
    const double end = position(job.*to);
    for (auto slice = static_cast<std::size_t>(begin); slice < slices && static_cast<double>(slice) < end;
         ++slice) {
      const auto edge = static_cast<double>(slice);
      points[slice].second += weight(job) * (std::min(end, edge + 1) - std::max(begin, edge));
    }
  }
  return points;
}

// The mean value for jobs of up to 1, 2, 4, 8... slots.
Points by_size(const Simulation& simulation, const std::function<double(const SimulatedJob&)>& value) {
  std::map<int, std::pair<double, double>> sums;
  for (const SimulatedJob& job : simulation.jobs) {
    auto& [sum, jobs] =
        sums[static_cast<int>(std::bit_width(static_cast<std::uint64_t>(job.slots.count - 1)))];
    sum += value(job);
    ++jobs;
  }
  Points points;
  for (const auto& [power, sum] : sums) points.emplace_back(power, sum.first / sum.second);
  return points;
}

std::vector<Plot> plots_of(std::span<const Simulation> simulations) {
  TimeSpan whole{forever, Time::min()};
  double mean_wait = 0;
  for (const Simulation& simulation : simulations) {
    const Summary summary = summarise(simulation);
    if (!simulation.jobs.empty())
      whole = {std::min(whole.start, summary.span.start), std::max(whole.end, summary.span.end)};
    mean_wait = std::max(mean_wait, summary.mean_wait);
  }
  if (whole.start == forever) return {};
  const std::string elapsed =
      fmt::format("{} since the first submission",
                  scale_for(static_cast<double>((whole.end - whole.start).count())).name);
  const Scale wait = scale_for(mean_wait);
  const auto power_of_two = [](double x) { return fmt::format("{:.0f}", std::exp2(x)); };
  std::vector<Plot> plots = {
      {"Slots in use, in percent", elapsed},
      {"Jobs waiting", elapsed},
      {fmt::format("Mean wait, in {}", wait.name), "jobs of up to so many slots", {}, power_of_two, 1},
      {"Mean hosts for a job", "jobs of up to so many slots", {}, power_of_two, 1}};
  for (const Simulation& simulation : simulations) {
    plots[0].series.push_back(over_time(simulation, whole, &SimulatedJob::started, &SimulatedJob::ended,
                                        [&](const SimulatedJob& job) {
                                          return 100.0 * static_cast<double>(job.slots.count) /
                                                 static_cast<double>(simulation.cluster_slots.count);
                                        }));
    plots[1].series.push_back(over_time(simulation, whole, &SimulatedJob::submitted, &SimulatedJob::started,
                                        [](const SimulatedJob&) { return 1.0; }));
    plots[2].series.push_back(by_size(simulation, [&](const SimulatedJob& job) {
      return static_cast<double>(job.wait().count()) / wait.seconds;
    }));
    plots[3].series.push_back(
        by_size(simulation, [](const SimulatedJob& job) { return static_cast<double>(job.hosts); }));
  }
  return plots;
}

}  // namespace

std::vector<std::vector<std::string>> comparison_table(std::span<const Simulation> simulations) {
  std::vector<std::vector<std::string>> rows = {
      {"policy"},      {"jobs run"},     {"jobs that could never run"}, {"utilisation"}, {"mean wait"},
      {"median wait"}, {"longest wait"}, {"mean hosts for a job"}};
  for (const Simulation& simulation : simulations) {
    const Summary summary = summarise(simulation);
    const std::array cells = {to_string(simulation.policy),
                              std::to_string(simulation.jobs.size()),
                              std::to_string(simulation.never_ran),
                              fmt::format("{:.1f}%", 100 * summary.utilization),
                              clock_text(Seconds(std::llround(summary.mean_wait))),
                              clock_text(summary.median_wait),
                              clock_text(summary.longest_wait),
                              fmt::format("{:.2f}", summary.mean_hosts)};
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].push_back(cells.at(row));
  }
  return rows;
}

std::string html_report(std::span<const Simulation> simulations, std::string_view trace_name,
                        const TraceUse& use) {
  std::string page = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>berth simulate: {0}</title>
<style>
body {{ font: 16px system-ui, sans-serif; max-width: 52em; margin: 2em auto; padding: 0 1em; color: #222; background: #fff }}
h1 {{ font-size: 1.5em; overflow-wrap: anywhere }} h2 {{ font-size: 1.05em; margin: 1.6em 0 .4em }}
.table {{ overflow-x: auto }} table {{ border-collapse: collapse }}
td, th {{ padding: .25em 0 .25em 2em; border-bottom: 1px solid #ddd; text-align: right }}
td:first-child, th:first-child {{ text-align: left; padding-left: 0 }}
.key {{ display: inline-block; margin-right: 1em }} th .key {{ margin: 0 }}
svg {{ overflow: visible }} .plot {{ display: block; width: calc(100% - 64px); height: 200px; margin: 16px 14px 52px 50px }}
text {{ font-size: 13px; fill: #444 }} line {{ stroke: #ddd }}
polyline {{ fill: none; stroke-linecap: round; stroke-linejoin: round; opacity: .85; vector-effect: non-scaling-stroke }}
@media (max-width: 40em) {{
  body {{ margin: 1em auto }} table {{ font-size: 13px; width: 100% }} td, th {{ padding-left: .6em }}
  .plot {{ height: 160px }} .minor {{ display: none }} th .key span {{ display: block }}
}}
</style>
<h1>{0}</h1>
<p>Replayed by <code>berth simulate</code> on {1}. Waits are in hours, minutes and seconds.</p>
<p>A trace gives only a job's processors. Each job asked for <b>ppn={2}</b>, or for more where the cluster has too few
hosts for that. <b>{3} skipped</b> for lack of a run time or a size.</p>
)",
                                 markup_text(trace_name),
                                 counted(simulations.front().cluster_slots.count, "slot"), use.least_ppn,
                                 counted(static_cast<std::int64_t>(use.skipped_records), "record") +
                                     (use.skipped_records == 1 ? " was" : " were"));
  const auto rows = comparison_table(simulations);
  std::vector<std::string> keys;
  keys.reserve(simulations.size());
  for (std::size_t index = 0; index < simulations.size(); ++index)
    keys.push_back(fmt::format(R"(<span class="key"><span style="color: {}">&#9632;</span> {}</span>)",
                               series_colours.at(index), rows.front()[index + 1]));
  page += fmt::format("<div class=\"table\"><table>\n<tr><th>policy<th>{}\n", fmt::join(keys, "<th>"));
  for (const auto& row : std::span(rows).subspan(1))
    page += fmt::format("<tr><td>{}\n", fmt::join(row, "<td>"));
  page += "</table></div>\n";
  for (const Plot& plot : plots_of(simulations))
    page += svg_figure(plot) + fmt::format("<div>{}</div>\n", fmt::join(keys, " "));
  return page + "</html>\n";
}

}  // namespace berth
