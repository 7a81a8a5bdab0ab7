#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/job_options.hpp"
#include "cli/pbs/job_script.hpp"
#include "maui_policy/lsf_request.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

// [HOURS:]MINUTES
Seconds parse_run_limit(const std::string& text) {
  const auto fields = split(text, ':');
  if (fields.size() > 2 ||
      !std::ranges::all_of(fields, [](auto field) { return parse_integer(field).has_value(); }))
    throw Error(fmt::format("-W {} is not supported.", quote(text)), "Write [HOURS:]MINUTES.");
  return parse_duration(text + ":00", "-W");
}

// Turns bsub's options into qsub's.
class LsfOptions {
 public:
  explicit LsfOptions(const std::string& name)
      : job_(name, current_environment(), std::filesystem::current_path()) {
    job_.mark_as_from_bsub();
    job_.apply("export-all", "");
    job_.apply("directory", std::filesystem::current_path());
  }

  void apply(const std::string& option, const std::string& value) {
    if (option == "-n") {
      if (value.find(',') != std::string::npos)
        throw Error("a range for -n is not supported.", "Give one number.");
      slots_ = Slots{parse_count(value, "-n")};
    } else if (option == "-R") {
      // The requirement is also parsed here, so that an error names this line.
      lsf_request(slots_, value);
      requirement_ += " " + value;
    } else if (option == "-a") {
      job_.apply("resources", "mpi=" + boost::algorithm::replace_all_copy(value, ",", ":"));
    } else if (option == "-W") {
      job_.apply("resources", "walltime=" + clock_text(parse_run_limit(value)));
    } else if (option == "-o" || option == "-e") {
      const std::string path = boost::algorithm::replace_all_copy(value, "%J", "${LSB_JOBID}");
      // With a host before it, a colon in the path is not taken for the end of a host's name.
      job_.apply(option == "-o" ? "output" : "error", "localhost:" + path);
      errors_apart_ = errors_apart_ || option == "-e";
    } else if (option == "-J" && value.ends_with(']')) {
      throw Error("an array in -J is not supported.", "Use qsub -t.");
    } else {
      static const std::map<std::string, std::string> same_in_qsub = {
          {"-q", "queue"}, {"-J", "name"}, {"-P", "account"}, {"-x", "exclusive"}};
      job_.apply(same_in_qsub.at(option), value);
    }
  }

  JobSpec finish(std::string script, const std::filesystem::path& script_file) {
    job_.apply("resources", to_resource_list(lsf_request(slots_, requirement_)));
    if (!errors_apart_) job_.apply("join", "oe");
    return job_.finish(std::move(script), script_file);
  }

 private:
  JobOptions job_;
  Slots slots_{1};
  std::string requirement_;
  bool errors_apart_ = false;
};

// One word is a line for the shell, and several are a command with its arguments.
std::string command_script(Arguments command) {
  if (command.size() > 1) std::ranges::transform(command, command.begin(), shell_word);
  return fmt::format("#!/bin/sh\n{}\n", fmt::join(command, " "));
}

}  // namespace

int bsub(const Arguments& arguments) {
  const Usage usage{
      .synopsis = "bsub [OPTION...] [COMMAND [ARGUMENT...]]",
      .summary =
          "Submit a command, or the script on standard input with its #BSUB lines. The job starts in\n"
          "this directory, with this environment.",
      .example = "bsub -a auto -n 8 -R 'span[ptile=4]' -o out.%J mpirun ./program",
      .options = {{",n", "N", "the number of slots"},
                  {",R", "REQUIREMENT", "select[BOOLEANS], span[ptile=N], span[hosts=1] and same[A:B]"},
                  {",a", "TYPE", "the MPI type, or auto for any of LSB_DEFAULT_PJLTYPE"},
                  {",q", "NAME", "the queue"},
                  {",J", "NAME", "the job's name"},
                  {",P", "NAME", "the project, which is Maui's account"},
                  {",o", "FILE", "add the output to this file; %J is the job's number"},
                  {",e", "FILE", "add standard error to this file; by default it joins the output"},
                  {",W", "[HH:]MM", "the walltime"},
                  {",x", nullptr, "share the job's nodes with no other job"}},
      .most_operands = any_number,
      .syntax = Syntax::one_dash};
  const CommandLine line = parse(usage, arguments);
  const bool from_stdin = line.operands.empty();
  JobScript script = from_stdin ? parse_job_script(read_script({}), "STDIN", "#BSUB", StrayWords::refuse)
                                : JobScript{command_script(line.operands)};
  for (const std::string& notice : script.notices) report("bsub", notice);

  LsfOptions options(
      from_stdin ? "STDIN"
                 : std::filesystem::path(line.operands.front().substr(0, line.operands.front().find(' ')))
                       .filename());
  for_each_option(script, line, usage, std::bind_front(&LsfOptions::apply, &options));
  const JobSpec spec = options.finish(std::move(script.text), script_source(line.operands));
  const std::string id = open_engine(IfDown::start)->submit(spec);
  fmt::print("Job <{}> is submitted to {}queue <{}>.\n", id.substr(0, id.find('.')),
             spec.attributes.queue ? "" : "default ", spec.attributes.queue.value_or(default_queue));
  return 0;
}

}  // namespace berth::cli
