#include "base/fd.hpp"
#include "base/text.hpp"
#include "cli/common/calendar.hpp"
#include "cli/mpirun/options.hpp"
#include "cli/pbs/job_options.hpp"
#include "cli/pbs/job_script.hpp"
#include "cli/setup/installation.hpp"
#include "jdl/blah.hpp"
#include "jdl/job_request.hpp"
#include "jdl/job_wrapper.hpp"
#include "jdl/spelling.hpp"
#include "launch/launcher_table.hpp"
#include "launch/linkage.hpp"
#include "launch/mpirun_options.hpp"
#include "managers/slurm/client.hpp"
#include "maui_policy/config/site.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/lsf_request.hpp"
#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/schedule.hpp"
#include "maui_policy/simulation/trace.hpp"
#include "queue/path_variables.hpp"
#include "runtime/shmem/settings.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace berth::fuzz {
namespace {

const Time some_day{Seconds(1'800'000'000)};
const SourceText few_nodes{"nodes", "n[1-3] np=8 ib\nbig np=16 mem=64gb lammpi\n"};

struct InputFile {
  explicit InputFile(const std::string& text) : file(memory_file(text)) {}
  std::string path() const { return "/proc/self/fd/" + std::to_string(file.get()); }
  Fd file;
};

void request(const std::string& input) {
  static const Site site = read_site({.nodes = few_nodes, .mpi_types = "lammpi"});
  const Request parsed = parse_resource_list(input);
  const std::string written = to_resource_list(parsed);
  require(to_resource_list(parse_resource_list(written)) == written);
  decide(parsed, site.cluster, site.policy.placement);
  for_torque(parsed);
}

void nodes_file(const std::string& input) { read_site({.nodes = {"nodes", input}}); }

void maui_config(const std::string& input) {
  const Schedule schedule(read_site({few_nodes, {"maui.cfg", input}}), some_day, {});
  schedule.refusal({.credentials = {{"ann", "staff", "", "batch", ""}}});
}

void lsf_files(const std::string& input) {
  const auto texts = sections(input, 4);
  read_site({few_nodes, {}, {"lsf.conf", texts[0]}, {"lsf.shared", texts[1]}, {"lsf.cluster.a", texts[2]}});
  lsf_request(Slots{8}, texts[3]);
}

void job_script(const std::string& input) {
  const cli::Usage usage{
      .options = cli::attribute_options({{"variables,v", "LIST", ""}, {"arguments,F", "WORDS", ""}})};
  cli::JobOptions options("job", {}, "/");
  try {
    cli::for_each_option(cli::parse_job_script(input, "job"), {}, usage,
                         std::bind_front(&cli::JobOptions::apply, &options));
  } catch (const cli::HelpWanted&) {
    return;
  }
}

void jdl_file(const std::string& input) {
  const jdl::Document document(input, "job.jdl");
  jdl::spelling_warnings(document);
  const Slots slots = jdl::read_request(document, [](Slots) { return Slots{8}; }).request.slots();
  // A sandbox's wildcards would search this machine.
  if (document.find("InputSandbox") == nullptr) jdl::job_wrapper(document, "/", "/bin", slots);
}

void blah_marker(const std::string& input) {
  jdl::replace_marker(input, input.size() % 2 == 0 ? jdl::Dialect::pbs : jdl::Dialect::slurm);
}

void trace(const std::string& input) { parse_trace(input, "trace.swf"); }

void mpirun_files(const std::string& input) {
  const auto texts = sections(input, 4);
  launch::parse_host_file(texts[0], "hosts");
  launch::parse_launchers(texts[1], "launchers");
  launch::read_listing(texts[2], "/lib");
  const InputFile defaults(texts[3]);
  ::setenv("PSC_MPIRUN_DEFAULTS_PATH", defaults.path().c_str(), 1);
  try {
    cli::read_mpirun_options({"program"});
  } catch (const cli::HelpWanted&) {
    return;
  }
}

void short_texts(const std::string& input) {
  const auto any_variable = [](std::string_view name) { return std::optional<std::string>(name); };
  expand_variables(input.substr(0, 256), any_variable);
  require(expand_variables(literal_pattern(input), any_variable).text == input);
  const auto texts = sections(input, 7);
  parse_job_id(texts[0]);
  parse_array_request(texts[1]);
  for (const Dependency& dependency : parse_depend_list(texts[2]).after) to_string(dependency);
  cli::parse_pbs_time(texts[3], some_day, "-a");
  cli::parse_maui_time(texts[4], some_day, "-s");
  const SiteFile site = parse_site_file(texts[5], "site.conf");
  require(parse_site_file(to_string(site), "site.conf") == site);
  ::setenv("SHMEM_SYMMETRIC_SIZE", texts[6].c_str(), 1);
  runtime::shmem::read_settings();
}

void slurm_texts(const std::string& input) {
  const auto texts = sections(input, 4);
  slurm::expand_hosts(texts[0]);
  slurm::expand_counts(texts[1]);
  slurm::parse_node_cpus(texts[2]);
  // It would read any file that it names.
  if (lower_case(texts[3]).find("include") != std::string::npos) return;
  const InputFile config(texts[3]);
  cli::Changes changes;
  cli::plan_slurm_setup(changes, {.slurm_conf = config.path()}, {{"", Contexts{4}}});
}

}  // namespace

Targets parser_targets() {
  return {{"blah_marker", blah_marker},
          {"jdl_file", jdl_file},
          {"job_script", job_script},
          {"lsf_files", lsf_files},
          {"maui_config", maui_config},
          {"mpirun_files", mpirun_files},
          {"nodes_file", nodes_file},
          {"request", request},
          {"short_texts", short_texts},
          {"slurm_texts", slurm_texts},
          {"trace", trace}};
}

}  // namespace berth::fuzz
