#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/site_files.hpp"
#include "queue/engines/embedded/client.hpp"
#include "queue/engines/embedded/setup.hpp"

namespace berth::cli {
namespace {

void print_queue_state(Engine& queue, std::string_view news) {
  const auto nodes = queue.nodes();
  Slots slots;
  for (const NodeStatus& node : nodes) slots += node.cores;
  fmt::print("The queue {}: {}, {}, policy {}.\n", news, counted(std::ssize(nodes), "node"),
             counted(slots.count, "slot"), title(queue.policy().match));
}

void configure_queue(const SiteSources& sources, std::string_view news) {
  // Read here first, so that a bad file starts no server.
  report_findings(embedded::site_of({sources}));
  embedded::Client queue({berth_home()}, with_absolute_paths(sources));
  print_queue_state(queue, news);
}

}  // namespace

int up(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth up [--nodes FILE] [--config FILE] [--lsf PATH]",
       .summary =
           "Start the embedded queue, and return when it is ready. Without --nodes, this machine is the\n"
           "one node; with it, each line is a virtual node. A running queue takes the files that are\n"
           "named, and keeps its others.",
       .example = "berth up --nodes nodes --config maui.cfg",
       .options = {nodes_option, config_option, lsf_option}},
      arguments);
  require_embedded_queue("`berth up`");
  const bool running = engine_is_up();
  if (running && line.options.empty()) {
    print_queue_state(*open_engine(), "is already up");
  } else {
    configure_queue(read_sources(line, running ? open_engine()->sources() : SiteSources{}), "is up");
  }
  embedded::Home{berth_home()}.set_started_by_user(true);
  return 0;
}

int reload(const Arguments& arguments) {
  parse({.synopsis = "berth reload",
         .summary = "Make the queue read its files again. If one is bad, it keeps its old config.",
         .example = "berth doctor && berth reload"},
        arguments);
  require_embedded_queue("`berth reload`");
  configure_queue(read_again(open_engine()->sources()), "has read its files again");
  return 0;
}

}  // namespace berth::cli
