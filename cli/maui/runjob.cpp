#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/common/command_line.hpp"
#include "cli/common/commands.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int runjob(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "runjob [-n HOSTS] JOB",
       .summary = "Start a job now, whatever its priority and limits. It needs free slots that no "
                  "reservation keeps from it.",
       .example = "runjob -n n1,n2 17",
       .options = {{"nodes,n", "HOSTS", "use only these nodes, which have commas or colons between them"},
                   {"force,f", nullptr, "accepted for Maui's sake; limits are always ignored"}},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  std::string list = line.value("nodes").value_or("");
  std::ranges::replace_if(
      list, [](char c) { return c == ',' || c == ':'; }, ' ');
  const std::vector<std::string_view> hosts = words(list);
  open_scheduling_engine("runjob", "Raise its priority with scontrol.")
      ->run(line.operands.front(), {hosts.begin(), hosts.end()});
  fmt::print("job '{}' started\n", line.operands.front());
  return 0;
}

}  // namespace berth::cli
