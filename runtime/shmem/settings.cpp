#include "runtime/shmem/settings.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace berth::runtime::shmem {
namespace {

constexpr double largest_heap = 0x1p44;

struct Variable {
  std::string name;
  std::string value;

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw std::invalid_argument(name + " must be " + wanted + ", not \"" + value.substr(0, 40) + "\"");
  }
};

std::optional<Variable> variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<Variable>({name, value}) : std::nullopt;
}

// The standard's own variables have an older name too.
std::optional<Variable> standard_variable(const std::string& ending) {
  const auto current = variable("SHMEM_" + ending);
  return current ? current : variable("SMA_" + ending);
}

// The standard says to ignore whatever follows the unit.
std::size_t size_in(const Variable& given) {
  double number = -1;
  const char* const end = given.value.data() + given.value.size();
  const char* const unit = std::from_chars(given.value.data(), end, number).ptr;
  const auto letter = static_cast<char>(std::tolower(static_cast<unsigned char>(*unit)));
  const std::size_t power = unit == end ? 0 : std::string_view(" kmgt").find(letter, 1);
  const double bytes = power == std::string_view::npos ? -1 : std::ceil(number * std::pow(1024, power));
  if (!(bytes >= 0 && bytes <= largest_heap)) given.refuse("a size of at most 16T, such as 500M");
  return static_cast<std::size_t>(bytes);
}

bool levels_are_on() {
  std::optional<Variable> first;
  for (const char* const name :
       {"SHMEM_ENABLE_TEAM_OPT", "SHMEM_TEAM_MEM_OPT_ENABLE", "SHMEM_TEAM_OPT_ENABLE"}) {
    const auto given = variable(name);
    if (!given || given->value.empty()) continue;
    if (given->value != "0" && given->value != "1") given->refuse("0 or 1");
    if (first && first->value != given->value) given->refuse(first->value + " like " + first->name);
    first = given;
  }
  return first && first->value == "1";
}

int default_level() {
  const auto given = variable("SHMEM_TEAM_OPT_LEVEL");
  if (!given || given->value.empty()) return 0;
  const int level = given->value.front() - '0';
  if (given->value.size() > 1 || level < 0 || level > highest_level) given->refuse("0, 1, 2 or 3");
  return level;
}

}  // namespace

Settings read_settings() {
  Settings settings{.show_version = standard_variable("VERSION").has_value(),
                    .show_info = standard_variable("INFO").has_value(),
                    .debug = standard_variable("DEBUG").has_value()};
  try {
    if (const auto size = standard_variable("SYMMETRIC_SIZE")) settings.heap_size = size_in(*size);
    settings.team_levels = levels_are_on();
    if (settings.team_levels) settings.default_level = default_level();
  } catch (const std::invalid_argument& fault) {
    settings.fault = fault.what();
  }
  return settings;
}

std::string describe(const Settings& settings) {
  std::ostringstream text;
  const auto add = [&](const std::string& name, auto value, const char* meaning) {
    text << "  " << std::left << std::setw(36) << name + "=" + std::to_string(value) << ' ' << meaning
         << '\n';
  };
  add("SHMEM_VERSION", settings.show_version, "if set, print the version");
  add("SHMEM_INFO", settings.show_info, "if set, print this");
  add("SHMEM_DEBUG", settings.debug, "if set, report each PE's start, teams and refused contexts");
  add("SHMEM_SYMMETRIC_SIZE", settings.heap_size, "bytes in each PE's heap; K, M, G or T may follow");
  add("SHMEM_ENABLE_TEAM_OPT", settings.team_levels,
      "1 lets teams have levels; also SHMEM_TEAM_MEM_OPT_ENABLE or SHMEM_TEAM_OPT_ENABLE");
  add("SHMEM_TEAM_OPT_LEVEL", settings.default_level,
      "of new teams: 0, 1, 2 or 3, for 32, 16, 8 or 4 bits a member");
  return text.str();
}

}  // namespace berth::runtime::shmem
