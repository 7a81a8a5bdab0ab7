#pragma once

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "base/mpi_thresholds.hpp"

// The current values of the thresholds that base/mpi_thresholds.hpp defines.
namespace berth::runtime {

inline constinit auto threshold_values = [] {
  std::array<std::size_t, threshold_definitions.size()> values{};
  std::ranges::transform(threshold_definitions, values.begin(), &ThresholdDefinition::default_value);
  return values;
}();

inline std::size_t threshold(Threshold which) { return threshold_values[static_cast<std::size_t>(which)]; }

// Only the first call has an effect, so that MPI_Init keeps what the program has set through MPI_T.
inline void read_thresholds_from_environment() {
  static bool has_read = false;
  if (has_read) return;
  for (std::size_t index = 0; index < threshold_values.size(); ++index) {
    const ThresholdDefinition& definition = threshold_definitions[index];
    const std::string name(definition.name);
    const char* const setting = std::getenv(name.c_str());
    if (setting == nullptr || *setting == '\0') continue;
    const auto value = definition.value_in(setting);
    if (!value) {
      throw std::runtime_error(name + " is \"" + setting + "\", and must be a whole number from 0 to " +
                               std::to_string(definition.maximum));
    }
    threshold_values[index] = *value;
  }
  has_read = true;
}

}  // namespace berth::runtime
