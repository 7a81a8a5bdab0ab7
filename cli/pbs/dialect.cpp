#include "cli/pbs/dialect.hpp"

#include <fmt/format.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::cli {

Dialect chosen_dialect() {
  const std::string name = variable("BERTH_DIALECT").value_or("torque");
  if (same_ignoring_case(name, "torque")) return Dialect::torque;
  if (same_ignoring_case(name, "pbspro")) return Dialect::pbs_pro;
  throw Error(fmt::format("BERTH_DIALECT is {}.", quote(name)), "Set it to torque or pbspro.");
}

char state_letter(const Job& job, Dialect dialect) {
  if (dialect == Dialect::pbs_pro && job.state == JobState::complete) return index_of(job.key) ? 'X' : 'F';
  if (dialect == Dialect::pbs_pro && job.members && job.state == JobState::running) return 'B';
  return static_cast<char>(job.state);
}

}  // namespace berth::cli
