#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int setspri(const Arguments& arguments) {
  // A negative amount would look like an option, so the operands are marked as such.
  Arguments words = arguments;
  words.insert(
      std::ranges::find_if(words, [](const std::string& word) { return parse_integer(word).has_value(); }),
      "--");
  const CommandLine line = parse(
      {.synopsis = "setspri [-r] PRIORITY JOB...",
       .summary = "Put waiting jobs ahead of all others. PRIORITY, from 1 to 1000, orders such jobs among "
                  "themselves, and 0\n"
                  "gives a job its usual priority back. Its limits still apply.",
       .example = "setspri 10 17",
       .options = {{"relative,r", nullptr, "add PRIORITY to the usual priority instead; it may be negative"}},
       .fewest_operands = 2,
       .most_operands = any_number},
      words);
  const bool is_relative = line.has("relative");
  const int most = is_relative ? 1'000'000'000 : 1000;
  const int least = is_relative ? -most : 0;
  const auto value = parse_integer(line.operands.front());
  if (value < least || value > most)
    throw Error(fmt::format("the priority is {}.", quote(line.operands.front())),
                fmt::format("Give a whole number from {} to {}.", least, most));
  const auto engine = open_scheduling_engine("setspri", "Use `scontrol update JobId=ID Priority=N`.");
  const int status = for_each_operand(
      "setspri", {line.operands.begin() + 1, line.operands.end()}, [&](const std::string& id) {
        engine->set_system_priority(id, {static_cast<int>(value.value()), is_relative});
        fmt::print("job system priority adjusted\n");
      });
  return status == 0 ? 0 : 1;
}

}  // namespace berth::cli
