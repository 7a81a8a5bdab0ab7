#include "queue/job_id.hpp"

#include <fmt/format.h>

#include <boost/icl/interval_set.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/request.hpp"

namespace berth {

std::string short_id(JobKey key) {
  const auto index = index_of(key);
  return index ? fmt::format("{}[{}]", number_of(key), *index) : std::to_string(number_of(key));
}

std::optional<ParsedId> parse_job_id(std::string_view id) {
  constexpr JobNumber largest_number = number_of(std::numeric_limits<JobKey>::max()) - 1;
  const std::string_view local = id.substr(0, id.find('.'));
  const std::string_view digits = local.substr(0, local.find('['));
  const std::string_view brackets = local.substr(digits.size());
  const auto number = parse_integer(digits);
  if (!number || *number < 0 || *number > largest_number || (!brackets.empty() && !brackets.ends_with(']')))
    return std::nullopt;
  std::optional<ArrayIndex> index;
  if (brackets.size() > 2) {
    index = parse_integer(brackets.substr(1, brackets.size() - 2));
    if (!index || *index < 0 || *index > largest_array_index) return std::nullopt;
  }
  return ParsedId{job_key(*number, index), std::string(id.substr(std::min(id.size(), local.size() + 1)))};
}

ArrayRequest parse_array_request(std::string_view text) {
  const auto halves = split(text, '%');
  ArrayRequest request;
  boost::icl::interval_set<ArrayIndex> indices;
  for (const std::string_view range : split(halves.front(), ',')) {
    const auto bounds = split(range, '-');
    const auto first = parse_integer(trim(bounds.front()));
    const auto last = parse_integer(trim(bounds.back()));
    if (halves.size() > 2 || bounds.size() > 2 || !first || !last || *first > *last ||
        *last > largest_array_index) {
      throw Error(
          fmt::format("-t {} is not a list of indices.", quote(text)),
          fmt::format("Write it like 1-100 or 0,5,10-20%4, with indices up to {}.", largest_array_index));
    }
    indices += boost::icl::interval<ArrayIndex>::closed(*first, *last);
  }
  if (indices.size() > most_waiting_jobs)
    throw Error(fmt::format("-t {} is past the limit of {} jobs.", quote(text), most_waiting_jobs));
  request.indices.assign(elements_begin(indices), elements_end(indices));
  if (halves.size() == 2) request.slot_limit = parse_count(halves.back(), "the slot limit");
  return request;
}

std::string array_request_for_range(std::string_view range) {
  const std::string_view indices = range.substr(0, range.find('%'));
  const auto halves = split(indices, ':');
  const auto bounds = split(halves.front(), '-');
  const auto first = parse_integer(bounds.front());
  const auto last = parse_integer(bounds.back());
  const auto step = halves.size() == 1 ? 1 : parse_integer(halves.back());
  if (halves.size() > 2 || bounds.size() != 2 || !first || !last || *first > *last ||
      *last > largest_array_index || step < 1 || step > largest_array_index) {
    throw Error(fmt::format("-J {} is not a range of indices.", quote(range)),
                fmt::format("Write it like 1-100 or 2-20:2%4, with indices up to {}.", largest_array_index));
  }
  if (std::cmp_greater_equal((*last - *first) / *step, most_waiting_jobs))
    throw Error(fmt::format("-J {} is past the limit of {} jobs.", quote(range), most_waiting_jobs));
  std::string request(*step == 1 ? halves.front() : bounds.front());
  for (ArrayIndex index = *first + *step; *step > 1 && index <= *last; index += *step)
    request += fmt::format(",{}", index);
  request += range.substr(indices.size());
  parse_array_request(request);
  return request;
}

}  // namespace berth
