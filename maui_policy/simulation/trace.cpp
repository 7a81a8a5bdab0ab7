#include "maui_policy/simulation/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

constexpr std::size_t trace_fields = 18;

// "; UnixStartTime: 749458803"
void read_trace_header(std::string_view comment, Trace& trace) {
  const auto halves = split(comment.substr(1), ':');
  const auto value = halves.size() == 2 ? parse_integer(trim(halves[1])) : std::nullopt;
  if (!value || *value < -longest_duration.count() || *value > longest_duration.count()) return;
  if (same_ignoring_case(trim(halves[0]), "UnixStartTime")) trace.start = Time(Seconds(*value));
  if (same_ignoring_case(trim(halves[0]), "TimeZone")) trace.clock = {.offset = Seconds(*value)};
}

std::optional<TraceJob> read_trace_record(std::string_view text, const SourcePosition& where) {
  const auto fields = words(text.substr(0, text.find_first_of(";#")));
  if (fields.size() < trace_fields) {
    throw Error(where,
                fmt::format("this record has {}: {}.", counted(std::ssize(fields), "field"), quote(text)),
                "The Standard Workload Format has 18 numbers on a line, with -1 for one that is not known. "
                "Unpack a .gz file first.");
  }
  // The numbers are those of the format's definition.
  const auto field = [&](std::size_t number) {
    const auto value = parse_number(fields[number - 1]);
    if (!value || std::abs(*value) > static_cast<double>(longest_duration.count()))
      throw Error(where, fmt::format("field {} is {}.", number, quote(fields[number - 1])),
                  "Give a number below 3,000,000,000, or -1.");
    return static_cast<std::int64_t>(std::llround(*value));
  };
  const Seconds submitted(field(2));
  const Seconds run_time(field(4));
  const Slots slots{field(8) > 0 ? field(8) : field(5)};
  // 2 to 4 mark the pieces of a job that also has a record for the whole.
  const bool is_piece = field(11) >= 2 && field(11) <= 4;
  if (submitted < Seconds{} || run_time < Seconds{} || slots <= Slots{} || is_piece) return std::nullopt;
  // A job that outran its request was not killed at that site, so the request was no limit.
  const Seconds walltime = std::max({Seconds(field(9)), run_time, Seconds(1)});
  const auto memory = field(10) > 0 ? std::optional(Bytes{field(10) * 1024}) : std::nullopt;
  return TraceJob{submitted, run_time, walltime, slots, memory, field(12), field(13), field(15)};
}

}  // namespace

Trace parse_trace(std::string_view text, const std::string& file) {
  Trace trace;
  for (const Line& line : content_lines(text)) {
    if (line.text.starts_with(';')) {
      read_trace_header(line.text, trace);
    } else if (const auto job = read_trace_record(line.text, {file, line.number})) {
      trace.jobs.push_back(*job);
    } else {
      ++trace.unusable;
    }
  }
  if (trace.jobs.empty())
    throw Error(fmt::format("{} has no job that ran.", file),
                "Give a trace in the Standard Workload Format.");
  return trace;
}

}  // namespace berth
