#include <fmt/format.h>

#include <filesystem>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/site_files.hpp"
#include "nodeagent/probe.hpp"
#include "queue/engines/embedded/client.hpp"
#include "queue/engines/embedded/queue_config.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/site_sources.hpp"

namespace berth::cli {
namespace {

void print_queue_state(Engine& queue, std::string_view news) {
  const auto nodes = queue.nodes();
  Slots slots;
  for (const NodeStatus& node : nodes) slots += node.cores;
  fmt::print("The queue {}: {}, {}, policy {}.\n", news, counted(std::ssize(nodes), "node"),
             counted(slots.count, "slot"), title(queue.policy().match));
}

// The queue keeps the sysfs of `last`, unless the environment names another.
void configure_queue(SiteSources sources, const embedded::QueueConfig& last, embedded::LastSite last_site,
                     std::string_view news) {
  // The files are parsed here first, so that a bad one starts no server.
  const Site site = embedded::site_of({sources});
  check_access_is_enforced(site);
  report_findings(site);
  // Without --config, the queue goes on with the text that it has stored, and the directory may be gone.
  reporting_faults("berth", [&] { read_fair_share_files(sources); });
  const std::string sysfs = variable("BERTH_SYSFS") ? sysfs_root().native() : last.sysfs;
  embedded::Client queue({berth_home()}, {with_absolute_paths(sources), sysfs}, last_site);
  print_queue_state(queue, news);
}

// The queue keeps the text of its files, so it needs none of them to start again.
void report_edited_files(const SiteSources& sources) {
  for (const SourceText& source : files_of(sources)) {
    std::error_code absent;
    if (!std::filesystem::is_regular_file(source.path, absent)) continue;
    reporting_faults("berth", [&] {
      if (read_file(source.path) == source.text) return;
      report("berth",
             fmt::format("{} has changed since the queue read it. `berth reload` applies the change.",
                         source.path));
    });
  }
}

}  // namespace

int up(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth up [--nodes FILE] [--config FILE] [--lsf PATH] [--reset]",
       .summary = "Start the embedded queue, and return when it is ready. It keeps the nodes and the policy "
                  "that it\n"
                  "had last, unless you name new files. Each line of a nodes file is a virtual node; a\n"
                  "queue without one has this machine as its one node.",
       .example = "berth up --nodes nodes --config maui.cfg",
       .options = {nodes_option,
                   config_option,
                   lsf_option,
                   {"reset", nullptr, "first forget the earlier files, offline nodes and reservations"}}},
      arguments);
  require_embedded_queue("`berth up`");
  const embedded::Home home{berth_home()};
  const bool reset = line.has("reset");
  const embedded::QueueConfig last =
      reset ? embedded::QueueConfig{} : stored_config(home).value_or(embedded::QueueConfig{});
  SiteSources sources = last.sources;
  if (line.options.empty() && embedded::server_answers(home)) {
    embedded::Client queue(home, IfDown::fail);
    print_queue_state(queue, "is already up");
  } else {
    sources = read_sources(line, sources);
    configure_queue(sources, last, reset ? embedded::LastSite::forget : embedded::LastSite::keep, "is up");
  }
  home.set_started_by_user(true);
  report_edited_files(sources);
  return 0;
}

int reload(const Arguments& arguments) {
  parse({.synopsis = "berth reload",
         .summary = "Make the queue read its files again. If one is bad, it keeps its old config.",
         .example = "berth doctor && berth reload"},
        arguments);
  if (const embedded::Home home = embedded::home_of(this_site()); home.is_shared) {
    embedded::Client queue(home, IfDown::fail);
    queue.reload();
    report_findings(embedded::site_of({queue.sources()}));
    print_queue_state(queue, "has read its files again");
    return 0;
  }
  require_embedded_queue("`berth reload`");
  const SiteSources sources = read_again(embedded::Client({berth_home()}, IfDown::fail).sources());
  configure_queue(sources, embedded::stored_config({berth_home()}).value(), embedded::LastSite::keep,
                  "has read its files again");
  return 0;
}

}  // namespace berth::cli
