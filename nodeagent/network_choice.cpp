#include "nodeagent/network_choice.hpp"

#include <fmt/format.h>

#include "base/environment.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace berth {

NetworkChoice first_network_choice() {
  const CommandResult result = run_to_end({.arguments = {install_prefix() / "lib/berth-show-network"}});
  if (result.exit.failed())
    return {fmt::format("none, because {}", printable(trim(result.errors))), "", true};
  const auto lines = split(result.output, '\n');
  return {printable(lines.front()), printable(lines.size() > 1 ? lines[1] : "")};
}

}  // namespace berth
