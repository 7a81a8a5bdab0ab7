#include "queue/status_page/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/status/page.hpp"
#include "queue/status_page/job_tables.hpp"
#include "queue/status_page/page_text.hpp"

namespace berth::status_page {
namespace {

using std::chrono::hours;

constexpr std::array<std::int64_t, 5> offered_hours = {1, 4, 12, 24, 72};

// A running job, or a job reservation.
struct Booking {
  const Job* job;
  const std::vector<ExecHost>* hosts;
  TimeSpan span;
};

// The part of a booking that is on one node.
struct Bar {
  const Booking* booking;
  Slots slots;
};

// Returns the bookings in order of their starts.
std::vector<Booking> bookings_of(const Overview& overview) {
  std::vector<Booking> bookings;
  const auto add = [&](const Job& job, const std::vector<ExecHost>& hosts, Time start) {
    const auto walltime = parse_resource_list(job.resources).walltime;
    // A job that has overrun its walltime still has its cores.
    const Time end = walltime ? std::max(start + *walltime, overview.now + Seconds(1)) : forever;
    bookings.push_back({&job, &hosts, {start, end}});
  };
  for (const Job& job : overview.active) add(job, job.hosts, job.started.value_or(overview.now));
  for (const Job& job : overview.reserved) {
    if (job.reservation && job.reservation->start)
      add(job, job.reservation->hosts, std::max(*job.reservation->start, overview.now + Seconds(1)));
  }
  std::ranges::stable_sort(bookings, {}, [](const Booking& each) { return each.span.start; });
  return bookings;
}

// The shortest of the offered lengths that shows every job's end, up to a day.
hours suitable_length(const std::vector<Booking>& bookings, Time now) {
  Time last = now;
  for (const Booking& each : bookings)
    last = std::max(last, each.span.end == forever ? each.span.start : each.span.end);
  const auto* const enough = std::ranges::find_if(
      offered_hours, [&](std::int64_t count) { return count == 24 || now + hours(count) >= last; });
  return hours(*enough);
}

class TimelineDrawing {
 public:
  explicit TimelineDrawing(const Overview& overview) : overview_(overview), bookings_(bookings_of(overview)) {
    const hours length =
        overview.address.hours > 0 ? hours(overview.address.hours) : suitable_length(bookings_, overview.now);
    shown_ = {overview.now, overview.now + length};
    for (const Booking& booking : bookings_) {
      if (booking.span.start >= shown_.end) continue;
      for (const ExecHost& host : *booking.hosts) bars_on_[host.name].push_back({&booking, host.slots});
    }
  }

  std::string html(std::span<const NodeStatus> nodes) const {
    std::string rows = "<span></span>" + axis() + load_track();
    for (const NodeStatus& node : nodes) rows += node_track(node);
    return fmt::format(
        "{}<div class=timeline>{}</div><p class=legend><span><span class='tile job' style=--hue:210></span> "
        "running</span>"
        "<span><span class='tile job suspended' style=--hue:210></span> suspended</span>"
        "<span><span class='tile reserved' style=--hue:210></span> reserved for a waiting job</span>"
        "<span><span class='tile reservation'></span> reservation</span>"
        "<span><span class='tile down'></span> offline</span></p>",
        length_links(), rows);
  }

 private:
  double across(Time time) const {
    return 100 * static_cast<double>((std::clamp(time, shown_.start, shown_.end) - shown_.start).count()) /
           static_cast<double>((shown_.end - shown_.start).count());
  }

  std::string extent(TimeSpan span) const {
    return fmt::format("left:{:.2f}%;width:{:.2f}%", across(span.start),
                       across(span.end) - across(span.start));
  }

  std::string span_text(TimeSpan span) const {
    return fmt::format("from {} {}", brief_time(span.start, overview_.now),
                       span.end == forever ? "with no end" : "to " + brief_time(span.end, overview_.now));
  }

  std::string length_links() const {
    std::string links;
    PageAddress other = overview_.address;
    for (const std::int64_t count : offered_hours) {
      other.hours = count;
      const std::string text = brief_duration(hours(count));
      links += shown_.start + hours(count) == shown_.end ? fmt::format("<b>{}</b>", text)
                                                         : link_to(other, "timeline", text);
    }
    return fmt::format("<nav>{}</nav>", links);
  }

  // The labels are at round times, and few enough for a phone.
  std::string axis() const {
    constexpr std::array<std::int64_t, 8> steps_in_minutes = {15, 30, 60, 180, 360, 720, 1440, 2880};
    const Seconds step =
        std::chrono::minutes(*std::ranges::find_if(steps_in_minutes, [&](std::int64_t count) {
          return 5 * std::chrono::minutes(count) >= shown_.end - shown_.start;
        }));
    const Seconds since_round = (shown_.start + utc_offset(shown_.start)).time_since_epoch() % step;
    std::string labels;
    for (Time time = shown_.start - since_round + step; across(time) < 86; time += step) {
      const std::string date = date_text(time);
      const std::string clock = date.substr(date.find(':') - 2, 5);
      labels += fmt::format(R"(<span style="left:{:.2f}%">{}</span>)", across(time),
                            clock == "00:00" || step >= hours(24) ? date.substr(0, 3) : clock);
    }
    return fmt::format("<div class=axis>{}</div>", labels);
  }

  std::string load_track() const {
    constexpr std::int64_t slices = 96;
    const Seconds length = shown_.end - shown_.start;
    Slots cores;
    for (const NodeStatus& node : overview_.nodes) cores += node.cores;
    std::string bars;
    for (std::int64_t slice = 0; slice < slices; ++slice) {
      const TimeSpan span{shown_.start + length * slice / slices,
                          shown_.start + length * (slice + 1) / slices};
      const std::int64_t taken = taken_at(span.start).count;
      if (taken == 0) continue;
      bars += fmt::format(R"(<span class=load style="{};height:{}%" title="{}: {} of {} cores"></span>)",
                          extent(span), 100 * taken / std::max(cores.count, taken),
                          brief_time(span.start, overview_.now), taken, cores);
    }
    return fmt::format("<b>all</b><div class=track style=height:40px>{}</div>\n", bars);
  }

  Slots taken_at(Time time) const {
    Slots taken;
    for (const Booking& booking : bookings_) {
      if (booking.span.start > time || booking.span.end <= time) continue;
      for (const ExecHost& host : *booking.hosts) taken += host.slots;
    }
    return taken;
  }

  std::string node_track(const NodeStatus& node) const {
    const std::int64_t pixels = std::clamp<std::int64_t>(14 * node.cores.count, 20, 56);
    return fmt::format("<span>{}</span><div class='track{}' style=height:{}px>{}{}</div>\n",
                       markup_text(node.name), node.mark.offline || node.down ? " down" : "", pixels,
                       reservation_bars(node), job_bars(node, pixels));
  }

  std::string reservation_bars(const NodeStatus& node) const {
    std::string html;
    for (const ReservationStatus& reservation : overview_.reservations) {
      const auto host = std::ranges::find(reservation.hosts, node.name, &ExecHost::name);
      if (host == reservation.hosts.end()) continue;
      const LocalClock clock = local_clock(shown_.start);
      for (std::optional window = reservation.window; window && window->start < shown_.end;
           window = reservation.rules.window_after(window->end, clock)) {
        html += fmt::format(
            R"(<span class=reservation style="{0};bottom:0;height:{1}%" title="{2}, {3}">{2}</span>)",
            extent(*window), 100 * host->slots.count / std::max<std::int64_t>(node.cores.count, 1),
            markup_text(reservation.rules.name), span_text(*window));
        if (window->end >= shown_.end) break;
      }
    }
    return html;
  }

  // The track has a lane for each core. Each bar takes the first lanes that are free at its start, and is
  // drawn in several pieces if those are not neighbours.
  std::string job_bars(const NodeStatus& node, std::int64_t pixels) const {
    const auto bars = bars_on_.find(node.name);
    if (bars == bars_on_.end()) return "";
    std::vector<Time> free_from(static_cast<std::size_t>(node.cores.count));
    std::string html;
    for (const auto& [booking, slots] : bars->second) {
      const auto is_free = [start = booking->span.start](Time time) { return time <= start; };
      auto lane = free_from.begin();
      for (std::int64_t left = slots.count; left > 0;) {
        lane = std::find_if(lane, free_from.end(), is_free);
        const std::int64_t lanes = std::min(std::find_if_not(lane, free_from.end(), is_free) - lane, left);
        if (lanes == 0) break;
        const auto top = [&](std::int64_t index) {
          return static_cast<double>(pixels * index) / static_cast<double>(node.cores.count);
        };
        html += job_bar(*booking, top(lane - free_from.begin()), top(lanes));
        lane = std::fill_n(lane, lanes, booking->span.end);
        left -= lanes;
      }
    }
    return html;
  }

  std::string job_bar(const Booking& booking, double top, double height) const {
    constexpr double height_of_label = 12;
    const Job& job = *booking.job;
    const std::string title =
        fmt::format("{} {} of {}, {} {}", brief_id(job), display_name(job), job.owner,
                    job.started ? state_name(job.state) : "reserved", span_text(booking.span));
    return fmt::format(
        R"(<a class="{}{}" style="{};{};top:{:.1f}px;height:{:.1f}px" href="{}" title="{}">{}</a>)",
        job_classes(overview_, job), job.started ? "" : " reserved", job_colour(job.id), extent(booking.span),
        top, height, job_url(job.id), markup_text(title),
        height >= height_of_label ? markup_text(brief_id(job)) : "");
  }

  const Overview& overview_;
  std::vector<Booking> bookings_;
  TimeSpan shown_;
  std::map<std::string, std::vector<Bar>> bars_on_;
};

}  // namespace

std::string timeline_html(const Overview& overview, std::span<const NodeStatus> nodes) {
  return TimelineDrawing(overview).html(nodes);
}

}  // namespace berth::status_page
