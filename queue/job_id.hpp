#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/schedule/timeline.hpp"

namespace berth {

using JobNumber = std::int64_t;
using ArrayIndex = std::int64_t;
inline constexpr ArrayIndex largest_array_index = 9'999'999;

// A job's key holds its number in the high bits and, for a member of an array, its index plus one in the low
// bits. So in order of keys, an array's members directly follow the array.
inline constexpr int index_bits = 24;
constexpr JobKey job_key(JobNumber number, std::optional<ArrayIndex> index = {}) {
  return (number << index_bits) + (index ? *index + 1 : 0);
}
constexpr JobNumber number_of(JobKey key) { return key >> index_bits; }
constexpr std::optional<ArrayIndex> index_of(JobKey key) {
  const JobKey low = key - job_key(number_of(key));
  return low == 0 ? std::nullopt : std::optional(low - 1);
}

// "12" or "12[3]"
std::string short_id(JobKey key);

struct ParsedId {
  JobKey key;
  // What follows the first dot.
  std::string server;
};
// "12", "12.server", "12[3].server", or "12[]" for a whole array.
std::optional<ParsedId> parse_job_id(std::string_view id);

// qsub -t: "1-100", "1,10,50-100%5"
struct ArrayRequest {
  // In order, each once.
  std::vector<ArrayIndex> indices;
  std::optional<std::int64_t> slot_limit;
};
inline constexpr std::size_t most_waiting_jobs = 1'000'000;
ArrayRequest parse_array_request(std::string_view text);
// Turns the value of PBS Pro's -J, which is FIRST-LAST[:STEP][%LIMIT], into one for -t.
std::string array_request_for_range(std::string_view range);

}  // namespace berth
