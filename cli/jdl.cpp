#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/job_options.hpp"
#include "jdl/blah.hpp"
#include "jdl/job_request.hpp"
#include "jdl/job_wrapper.hpp"
#include "jdl/spelling.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

constexpr Option cores_option{
    "cores-per-node", "N", "the size of a node, for WholeNodes; by default the cluster's most common size"};

Slots usual_cores(const std::vector<NodeStatus>& nodes, Slots least) {
  std::map<Slots, int> counts;
  for (const NodeStatus& node : nodes) ++counts[node.cores];
  if (counts.empty()) throw Error("the cluster has no nodes.");
  if (counts.rbegin()->first < least) return counts.rbegin()->first;
  return std::max_element(counts.lower_bound(least), counts.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

jdl::Document read_document(const std::string& file) {
  jdl::Document document(
      file == "-" ? read_all(STDIN_FILENO, "the JDL", jdl::longest_jdl) : read_file(file, jdl::longest_jdl),
      file == "-" ? "STDIN" : file);
  for (const std::string& warning : jdl::spelling_warnings(document)) report("berth", warning);
  return document;
}

jdl::JobRequest read_jdl_request(const jdl::Document& document, const CommandLine& line, IfDown if_down) {
  const auto given = line.value("cores-per-node");
  const auto cores = given ? std::optional(Slots{parse_count(*given, "--cores-per-node")}) : std::nullopt;
  jdl::JobRequest job = jdl::read_request(document, [&](Slots least) {
    if (cores) return *cores;
    if (if_down == IfDown::fail && !engine_is_up())
      throw Error("WholeNodes needs the size of a node, and no cluster is configured.",
                  "Add --cores-per-node N.");
    return usual_cores(open_engine(if_down)->nodes(), least);
  });
  for (const std::string& term : job.unhonoured)
    report("berth", fmt::format("{}: cannot honour {}.", document.source().name, printable(term)));
  return job;
}

int translate_jdl(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth jdl [submit] FILE [OPTION...]",
       .summary =
           "Print a JDL file's request as a value for qsub -l, or submit its job. Exit 1 if it asks for\n"
           "something that berth cannot honour, which is then named.",
       .example = "berth jdl job.jdl",
       .options = {cores_option, json_option},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  const auto [request, unhonoured] =
      read_jdl_request(read_document(line.operands.front()), line, IfDown::fail);
  if (line.has("json")) {
    print_json({{"nodes", text_or_null(request.procs ? "" : to_string(request.parts))},
                {"procs", request.slots()},
                {"exact", request.match.has_value()},
                {"exclusive", request.access == Access::single_job},
                {"resources", to_resource_list(request)},
                {"unhonoured", unhonoured}});
  } else {
    fmt::print("{}\n", to_resource_list(request));
  }
  return unhonoured.empty() ? 0 : 1;
}

// Replaces the characters that Torque might refuse in a job's name.
std::string plain_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return name;
}

int submit_jdl(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth jdl submit FILE [OPTION...]",
       .summary = "Submit a JDL file's job, and print its id. Its sandboxes are files of this directory.",
       .example = "berth wait \"$(berth jdl submit job.jdl)\"",
       .options = {cores_option},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  const jdl::Document document = read_document(line.operands.front());
  const auto [request, unhonoured] = read_jdl_request(document, line, IfDown::start);
  if (!unhonoured.empty()) return 1;
  const std::filesystem::path directory = std::filesystem::current_path();
  jdl::JobWrapper script = jdl::job_wrapper(document, directory, install_prefix() / "bin", request.slots());
  for (const std::string& notice : script.notices) report("berth", notice);

  JobOptions options(plain_name(std::filesystem::path(document.source().name).filename()),
                     current_environment(), directory);
  options.apply("resources", to_resource_list(request));
  options.apply("directory", directory);
  if (const auto queue = document.text("QueueName")) options.apply("queue", *queue);
  if (script.members > 0) options.apply("array", fmt::format("0-{}", script.members - 1));
  try {
    fmt::print("{}\n", open_engine(IfDown::start)->submit(options.finish(std::move(script.text))));
  } catch (const PbsError& refusal) {
    if (refusal.code != PbsCode::impossible) throw;
    report("berth", refusal.what());
    return 1;
  }
  return 0;
}

int filter_script(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "berth jdl filter pbs|slurm",
             .summary = "Copy a job script, settling the marker that berth's hook for BLAH has left in it.",
             .example = "berth jdl filter pbs <job.sh",
             .fewest_operands = 1,
             .most_operands = 1},
            arguments);
  const std::string& name = line.operands.front();
  if (name != "pbs" && name != "slurm")
    throw Error(fmt::format("the dialect {} is not supported.", quote(name)), "Use pbs or slurm.");
  const auto filtered = jdl::replace_marker(read_all(STDIN_FILENO, "the script", 2 * longest_script),
                                            name == "pbs" ? jdl::Dialect::pbs : jdl::Dialect::slurm);
  for (const std::string& term : filtered.unhonoured)
    report("berth", fmt::format("cannot honour {} in CERequirements.", term));
  write_all(STDOUT_FILENO, filtered.script, "the script");
  return 0;
}

}  // namespace

int jdl_command(const Arguments& arguments) {
  const std::string subcommand = arguments.empty() ? "" : arguments.front();
  if (subcommand != "submit" && subcommand != "filter") return translate_jdl(arguments);
  return (subcommand == "submit" ? submit_jdl : filter_script)({arguments.begin() + 1, arguments.end()});
}

}  // namespace berth::cli
