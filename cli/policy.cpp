#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

void report_impossible(const std::vector<ImpossibleJob>& impossible, MatchPolicy policy) {
  constexpr std::size_t most_shown = 20;
  std::string text = fmt::format("under {}, {} could never run:", title(policy),
                                 counted(std::ssize(impossible), "waiting job"));
  for (const ImpossibleJob& job : std::span(impossible).first(std::min(impossible.size(), most_shown)))
    text += fmt::format("\n{}: {}", job.id, job.reason);
  if (impossible.size() > most_shown) text += "\n--json lists them all.";
  report("berth", text);
}

}  // namespace

int policy(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth policy [OPTION...] [pack|exactnode|exactproc]",
       .summary = "Show or set what nodes=N:ppn=M means. A change applies to waiting jobs too. If some of\n"
                  "them could then never run, it lists them, changes nothing and exits with 1.",
       .example = "berth policy exactnode",
       .options = {{"force", nullptr, "change the policy even if some waiting jobs could then never run"},
                   {"dry-run", nullptr, "list the jobs that could never run, and change nothing"},
                   json_option},
       .most_operands = 1},
      arguments);
  const auto chosen =
      line.operands.empty() ? std::nullopt : std::optional(parse_match_policy(line.operands.front()));
  const auto engine = open_engine();
  const auto impossible = chosen ? engine->impossible_under(*chosen) : std::vector<ImpossibleJob>{};
  const bool refused = !impossible.empty() && !line.has("force");
  if (chosen && !impossible.empty()) report_impossible(impossible, *chosen);
  if (refused) report("berth", "the policy is unchanged. Change those jobs with qalter, or add --force.");
  if (chosen && !refused && !line.has("dry-run")) engine->set_match_policy(*chosen);

  const PlacementPolicy live = engine->policy();
  if (line.has("json")) {
    Json jobs = Json::array();
    for (const ImpossibleJob& job : impossible) jobs.push_back({{"id", job.id}, {"reason", job.reason}});
    print_json({{"policy", to_string(live.match)},
                {"allocation", to_string(live.allocation)},
                {"impossible", jobs}});
  } else {
    fmt::print("{}\n", to_string(live.match));
  }
  return refused ? 1 : 0;
}

}  // namespace berth::cli
