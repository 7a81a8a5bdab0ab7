#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/dialect.hpp"
#include "cli/pbs/interactive.hpp"
#include "cli/pbs/job_options.hpp"
#include "cli/pbs/job_script.hpp"
#include "jdl/blah.hpp"
#include "managers/site_file.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/engines/torque/submission.hpp"
#include "queue/job_mail.hpp"

namespace berth::cli {
namespace {

Usage qsub_usage() {
  return {
      .synopsis = "qsub [OPTION...] [SCRIPT | -- COMMAND [ARGUMENT...]]",
      .summary =
          "Submit a job script, or standard input, and print the job's id. Options may also stand on #PBS\n"
          "lines at the top of the script; the command line wins. Exit 1 if the job could never run.\n"
          "The resources are nodes, procs, ncpus, select, place, walltime, mem, pmem, vmem, pvmem, cput,\n"
          "pcput, file, gres, software, host, arch, opsys, feature, same, mpi, qos, advres, flags, signal,\n"
          "nmatchpolicy, naccesspolicy and sharedcontexts.",
      .example = "qsub -l nodes=3:ppn=8,walltime=2:00:00 -N flow job.sh",
      .options = attribute_options(
          {{"queue,q", "NAME", "the queue; by default batch"},
           {"array,t", "RANGE", "an array, as 1-100 or 1,5-9; 1-100%4 runs four at once"},
           {"range,J", "RANGE", "an array as PBS Pro writes it: 1-100, or 2-20:2 for a step"},
           {"hold,h", nullptr, "hold the job until qrls"},
           {"exclusive,n", nullptr, "share the job's nodes with no other job"},
           {"variables,v", "A=1,B", "variables for the job"},
           {"export-all,V", nullptr, "give the job all of this environment"},
           {"directory,d", "PATH", "where the job starts; by default your home directory"},
           {"workdir,w", "PATH", "the value of PBS_O_WORKDIR; by default this directory"},
           {"shell,S", "PATH", "run the script with this shell"},
           {"arguments,F", "WORDS", "arguments for the script"},
           {"prefix,C", "TEXT", "what starts a directive; by default $PBS_DPREFIX or #PBS"},
           {"interactive,I", nullptr, "connect this terminal to a shell in the job"},
           {"execute,x", nullptr, "with -I, run the script or command in place of a shell"},
           {"quiet,z", nullptr, "do not print the job's id"}}),
      .most_operands = 1};
}

// What follows -x is a command for the shell, unless it is a script.
bool is_shell_command(const CommandLine& line) {
  if (!line.has("execute") || line.operands.empty()) return false;
  const std::string& operand = line.operands.front();
  std::error_code not_a_path;
  return !std::filesystem::is_regular_file(operand, not_a_path) ||
         read_up_to(open_file(operand, O_RDONLY).get(), 1, operand) != "#";
}

std::string filtered_script(const CommandLine& line) {
  jdl::FilteredScript filtered = jdl::replace_marker(read_script(line.operands), jdl::Dialect::pbs);
  for (const std::string& term : filtered.unhonoured)
    report("qsub", fmt::format("cannot honour {} in CERequirements.", term));
  return std::move(filtered.script);
}

constexpr std::string_view pbs_prefix = "#PBS";
constexpr std::string_view moab_prefix = "#MSUB";

// Adds the directives that another reading of the same script has found, in the order of their lines.
void add_directives(JobScript& script, const JobScript& other) {
  script.directives.insert(script.directives.end(), other.directives.begin(), other.directives.end());
  std::ranges::stable_sort(script.directives, {}, [](const Directive& each) { return each.where.line; });
  script.notices.insert(script.notices.end(), other.notices.begin(), other.notices.end());
}

// A job for `qsub -- COMMAND` is this script, with the command as its arguments. So no shell reads its words.
constexpr std::string_view command_runner = "#!/bin/sh\nexec \"$@\"\n";

// For -W block=true. As in PBS Pro, 3 stands for a job that has no exit status of its own.
int exit_status_of(const Job& job, Manager manager) {
  if (!job.exit_status || *job.exit_status < 0) {
    // On a PBS, the comment is the scheduler's, from before the job ended.
    const ManagerTraits& traits = traits_of(manager);
    const std::string cause = !traits.is_pbs()  ? job.comment
                              : job.exit_status ? fmt::format("{} has ended it, with exit status {}.",
                                                              traits.title, *job.exit_status)
                                                : "It was deleted before it ran.";
    report("qsub", fmt::format("job {}: {}", job.id, cause));
    return 3;
  }
  const int signal = *job.exit_status - exit_status::signal_base;
  return signal > 0 ? 128 + signal : *job.exit_status;
}

JobScript read_script(const CommandLine& line, const std::filesystem::path& file,
                      std::string_view usual_prefix) {
  const std::string prefix =
      line.value("prefix").value_or(variable("PBS_DPREFIX").value_or(std::string(usual_prefix)));
  const std::string text = filtered_script(line);
  JobScript script = parse_job_script(text, file, prefix);
  if (prefix == moab_prefix) add_directives(script, parse_job_script(text, file, pbs_prefix));
  for (const std::string& notice : script.notices) report("qsub", notice);
  return script;
}

// Torque gives -J and -P other meanings, which a job that berth submits cannot have.
void refuse_ambiguous_options(const CommandLine& all) {
  if (chosen_dialect() == Dialect::pbs_pro) return;
  if (all.has("range"))
    throw Error("-J is a job's id to Torque, and an array to PBS Pro.",
                "For an array, use -t or set BERTH_DIALECT=pbspro.");
  if (all.has("project"))
    throw Error("-P is a proxy user to Torque, and a project to PBS Pro.",
                "For a project, use -A or set BERTH_DIALECT=pbspro.");
}

// `all` has the options of the script and of the command line.
void check_options(const CommandLine& all, Manager manager) {
  if (manager == Manager::torque) refuse_ambiguous_options(all);
  if (!all.has("interactive")) {
    if (all.has("execute")) throw Error("-x is only for an interactive job.", "Add -I.");
    return;
  }
  if (const ManagerTraits& traits = traits_of(manager); traits.is_cluster)
    throw Error(fmt::format("-I is not supported on {}{}.", traits.title, traits.interactive_limit),
                std::string(traits.interactive_remedy));
  if (all.has("array") || all.has("range"))
    throw Error("an array cannot be interactive.", "Leave out -t or -I.");
}

int submit(const Arguments& arguments, const Usage& usage, std::string_view usual_prefix) {
  const auto separator = std::ranges::find(arguments, "--");
  const CommandLine line = parse(usage, {arguments.begin(), separator});
  const Arguments executable(separator == arguments.end() ? separator : separator + 1, arguments.end());
  if (separator != arguments.end() &&
      (executable.empty() || !line.operands.empty() || line.has("interactive") || line.has("shell")))
    throw Error("-- needs a command after it, and no script, -S or -I before it.",
                "Write it like qsub -- /bin/sleep 10.");
  const bool command = is_shell_command(line);
  const bool has_script =
      !command && executable.empty() && !(line.has("interactive") && line.operands.empty());
  const std::filesystem::path file =
      command || line.operands.empty() || line.operands.front() == "-" ? "STDIN" : line.operands.front();
  JobScript script = has_script ? read_script(line, file, usual_prefix) : JobScript{};

  JobOptions options(file.filename(), current_environment(), std::filesystem::current_path());
  CommandLine all;
  for_each_option(script, line, usage, [&](const std::string& option, const std::string& value) {
    options.apply(option, value);
    all.options.emplace_back(option, value);
  });
  const bool interactive = all.has("interactive");
  const SiteFile site = engine_site();
  check_options(all, site.manager);
  if (interactive) {
    for (const char* const stream : {"output", "error"}) options.apply(stream, "/dev/null");
    if (!all.has("execute")) script.text.clear();
  }
  if (!executable.empty()) script.text = command_runner;
  JobSpec spec = options.finish(std::move(script.text), script_source(line.operands));
  if (!executable.empty()) spec.arguments = executable;
  if (command) spec.arguments = {"-c", line.operands.front()};
  if (!spec.attributes.mail_points.value_or("").empty() && !traits_of(site.manager).is_cluster &&
      find_sendmail().empty())
    report("qsub", "-m has no effect: this machine has no sendmail.");

  if (interactive) return run_interactive(*open_job_control(IfDown::start), std::move(spec));
  const auto engine = open_engine(IfDown::start);
  // The other engines always write a job's output straight to its files.
  const std::string id = site.manager == Manager::torque && options.keeps_streams()
                             ? torque::submit_job(site, spec, torque::OutputDelivery::direct)
                             : engine->submit(spec);
  if (!all.has("quiet")) fmt::print("{}\n", id);
  if (!options.blocks()) return 0;
  // Whoever reads the id must get it while the job runs.
  std::fflush(stdout);
  return exit_status_of(engine->wait_for(id), site.manager);
}

}  // namespace

int qsub(const Arguments& arguments) { return submit(arguments, qsub_usage(), pbs_prefix); }

int msub(const Arguments& arguments) {
  Usage usage = qsub_usage();
  usage.synopsis = "msub [OPTION...] [SCRIPT]";
  usage.summary =
      "Submit a job as qsub does. This is Moab's name for it, and it reads #MSUB lines as well as #PBS "
      "lines.";
  usage.example = "msub -l nodes=3:ppn=8,walltime=2:00:00 job.sh";
  return submit(arguments, usage, moab_prefix);
}

}  // namespace berth::cli
