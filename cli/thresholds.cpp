#include <fmt/format.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/mpi_thresholds.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"

namespace berth::cli {
namespace {

std::size_t current_value(const ThresholdDefinition& threshold) {
  const auto text = variable(std::string(threshold.name).c_str());
  if (!text) return threshold.default_value;
  if (const auto value = threshold.value_in(*text)) return *value;
  throw Error(fmt::format("{} is {}.", threshold.name, quote(*text)),
              fmt::format("Write a whole number from 0 to {}.", threshold.maximum));
}

}  // namespace

int thresholds(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth thresholds [--json]",
       .summary =
           "List the numbers by which MPI chooses protocols and algorithms, as this environment sets them.\n"
           "Each name is that of an environment variable, and of a control variable of MPI_T.",
       .example = "BERTH_EAGER_LIMIT=0 berth thresholds",
       .options = {json_option}},
      arguments);
  Json all = Json::array();
  for (const ThresholdDefinition& each : threshold_definitions) {
    const std::size_t value = current_value(each);
    all.push_back({{"name", each.name},
                   {"value", value},
                   {"default", each.default_value},
                   {"maximum", each.maximum},
                   {"meaning", each.meaning}});
    if (line.has("json")) continue;
    fmt::print("{}={}{}\n    {}\n", each.name, value,
               value == each.default_value ? "" : fmt::format(" (by default {})", each.default_value),
               each.meaning);
  }
  if (line.has("json")) print_json(all);
  return 0;
}

}  // namespace berth::cli
