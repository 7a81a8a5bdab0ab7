#pragma once

#include <map>
#include <string>
#include <vector>

namespace berth::launch {

// These are floating-point numbers, so that no sum of what the ranks report can overflow.
struct FunctionTime {
  double calls = 0;
  double seconds = 0;
};

// One rank's time in MPI. The key "other" stands for all the functions that the rank has not named.
using TimesByFunction = std::map<std::string, FunctionTime>;

// The two tables of -M=time. One has a row for each function, and the other a row for each rank that has any
// times. The index into `ranks` is the rank.
std::string time_tables(const std::vector<TimesByFunction>& ranks);

}  // namespace berth::launch
