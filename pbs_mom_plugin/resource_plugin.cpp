// This library runs inside pbs_mom, where a crash or a hang would be the mom's own. So it leaves the probe
// and the ledger to a child, `berth hook report`, which has one second to answer.
#include "pbs_mom_plugin/resource_plugin.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/compat/spawn.hpp"

namespace {

constexpr int deadline_ms = 1000;

// The latest complete report, as to_string(ContextReport) in managers/context_report.hpp writes it.
std::string last_report;

std::vector<char*> environment() {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.push_back(*entry);
  entries.push_back(nullptr);
  return entries;
}

// Runs `berth hook report`, and returns its line. That is empty if there is no answer in time.
std::string ask_berth() {
  Dl_info library{};
  ::dladdr(&last_report, &library);
  std::error_code gone;
  const std::string program =
      std::filesystem::canonical(library.dli_fname, gone).parent_path().parent_path() / "bin/berth";
  std::array<int, 2> ends{};
  if (gone || ::pipe2(ends.data(), O_CLOEXEC) != 0) return {};

  std::array<std::string, 3> words = {"berth", "hook", "report"};
  const pid_t child =
      berth::compat::spawn({.paths = {program},
                            .arguments = {words[0].data(), words[1].data(), words[2].data(), nullptr},
                            .environment = environment(),
                            .descriptors = {STDIN_FILENO, ends[1], STDERR_FILENO}});
  ::close(ends[1]);

  std::array<char, PIPE_BUF> line{};
  pollfd answer{.fd = ends[0], .events = POLLIN};
  const ssize_t length = ::poll(&answer, 1, deadline_ms) == 1 ? ::read(ends[0], line.data(), line.size()) : 0;
  ::close(ends[0]);
  if (child > 0) {
    ::kill(child, SIGKILL);
    // A child that gave no answer may be stuck in a driver, so it is left for the mom to reap.
    ::waitpid(child, nullptr, length > 0 ? 0 : WNOHANG);
  }
  const std::string text(line.data(), length > 0 ? static_cast<std::size_t>(length) : 0);
  return text.ends_with('\n') ? text.substr(0, text.size() - 1) : "";
}

unsigned int report_field(const std::string& name) {
  const auto start = last_report.find(name + ":");
  if (start == std::string::npos) return 0;
  return static_cast<unsigned int>(std::strtoul(last_report.c_str() + start + name.size() + 1, nullptr, 10));
}

}  // namespace

void report_node_generic_resources(std::map<std::string, unsigned int>& resources) {
  if (std::string report = ask_berth(); !report.empty()) last_report = std::move(report);
  if (last_report.empty()) return;
  resources["units"] = report_field("units");
  resources["contexts"] = report_field("usable");
  resources["free_contexts"] = report_field("free");
}

void report_node_varattrs(std::map<std::string, std::string>& attributes) {
  if (!last_report.empty()) attributes["berth"] = last_report;
}

// pbs_mom does not start unless these exist.
void report_node_generic_metrics(std::map<std::string, double>& /*metrics*/) {}
void report_node_features(std::set<std::string>& /*features*/) {}
void report_job_resources(const std::string& /*job*/, const std::set<pid_t>& /*processes*/,
                          std::map<std::string, std::string>& /*usage*/) {}
