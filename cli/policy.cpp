#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "queue/engine.hpp"

namespace berth::cli {
namespace {

void report_stranded(const std::vector<Stranded>& stranded, MatchPolicy policy) {
  constexpr std::size_t most_shown = 20;
  std::string text = fmt::format("under {}, {} could never run:", title(policy),
                                 counted(std::ssize(stranded), "waiting job"));
  for (const Stranded& job : std::span(stranded).first(std::min(stranded.size(), most_shown)))
    text += fmt::format("\n{}: {}", job.id, job.reason);
  if (stranded.size() > most_shown) text += "\n--json lists them all.";
  report("berth", text);
}

}  // namespace

int policy(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth policy [OPTION...] [pack|exactnode|exactproc]",
       .summary = "Show or set what nodes=N:ppn=M means. A change applies to waiting jobs too. If some of\n"
                  "them could then never run, it lists them, changes nothing and exits with 1.",
       .example = "berth policy exactnode",
       .options = {{"force", nullptr, "change it even so; those jobs stay in the queue"},
                   {"dry-run", nullptr, "only list those jobs"},
                   json_option},
       .most_operands = 1},
      arguments);
  const auto chosen =
      line.operands.empty() ? std::nullopt : std::optional(parse_match_policy(line.operands.front()));
  const auto engine = open_engine();
  const auto stranded = chosen ? engine->stranded_by(*chosen) : std::vector<Stranded>{};
  const bool refused = !stranded.empty() && !line.has("force");
  if (chosen && !stranded.empty()) report_stranded(stranded, *chosen);
  if (refused) report("berth", "the policy is unchanged. Mend those jobs with qalter, or add --force.");
  if (chosen && !refused && !line.has("dry-run")) engine->set_match_policy(*chosen);

  const SitePolicy live = engine->policy();
  if (line.has("json")) {
    Json jobs = Json::array();
    for (const Stranded& job : stranded) jobs.push_back({{"id", job.id}, {"reason", job.reason}});
    print_json({{"policy", to_string(live.match)},
                {"allocation", to_string(live.allocation)},
                {"impossible", jobs}});
  } else {
    fmt::print("{}\n", to_string(live.match));
  }
  return refused ? 1 : 0;
}

}  // namespace berth::cli
