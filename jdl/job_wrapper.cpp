#include "jdl/job_wrapper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/arguments.hpp"
#include "base/text.hpp"
#include "jdl/parameters.hpp"
#include "jdl/sandboxes.hpp"

namespace berth::jdl {
namespace {

Arguments arguments_in(const Document& document, std::string_view attribute) {
  SplitArguments split = split_arguments(document.text(attribute).value_or(""), Quoting::shell);
  if (split.has_unclosed_quote)
    throw document.fault(*document.find(attribute), fmt::format("a quote in {} is never closed.", attribute));
  return std::move(split.words);
}

// Gives whether the executable is to run under mpirun.
bool check_job_type(const Document& document) {
  bool is_mpi = false;
  for (const Expression* const item : document.items("JobType")) {
    const std::string type = lower_case(document.text_of(*item));
    if (type != "normal" && type != "parametric" && type != "mpich")
      throw document.fault(*item,
                           fmt::format("the JobType {} is not supported.", quote(document.text_of(*item))),
                           "Use Normal, Parametric or MPICH.");
    is_mpi = is_mpi || type == "mpich";
  }
  for (const char* const name : {"InputData", "OutputData", "DataRequirements"}) {
    if (const Expression* const value = document.find(name))
      throw document.fault(*value, fmt::format("{} is not supported.", name),
                           "berth moves only local sandboxes.");
  }
  return is_mpi;
}

// Perusal only lets a user watch the job's files while it runs, so the job does the same work without it.
std::vector<std::string> perusal_notices(const Document& document) {
  if (!document.flag("PerusalFileEnable")) return {};
  return {fmt::format("{}: perusal has no effect: the job's files come back when it ends.",
                      document.source().place(document.find("PerusalFileEnable")->label_begin))};
}

// They go through env, so that none can disturb the script.
std::string environment_words(const Document& document, const Parameters& parameters) {
  std::string all = parameters.count() > 0 ? " ParameterValue=\"$parameter\"" : "";
  for (const Expression* const item : document.items("Environment")) {
    const std::string text = document.text_of(*item);
    const auto [name, value] = split_assignment(text);
    if (!value || words(name).size() != 1)
      throw document.fault(*item, fmt::format("{} in Environment is not NAME=VALUE.", quote(text)));
    all += " " + parameters.word(fmt::format("{}={}", name, *value));
  }
  return all;
}

constexpr std::string_view preamble = R"(#!/bin/sh
PATH={commands}:$PATH
{parameter}scratch=$(mktemp -d{scratch}) && cd "$scratch" || exit
# rm would also empty whatever the job has mounted in there.
trap 'cd / && ! grep -qF "/${{scratch##*/}}" /proc/self/mountinfo && rm -rf "$scratch"' EXIT
# The output comes back after qdel too.
trap : TERM

# A file of the input sandbox comes before a command of its name.
run() {{
  program=$1 && shift
  case $program in /*) ;; *) [ ! -f "$program" ] || {{ program=./$program && chmod u+x "$program"; }} ;; esac
  env --{environment} /bin/sh -c 'exec "$@"' sh ${{launcher:+"$launcher"}} "$program" "$@"
}}
launcher=
)";

}  // namespace

JobWrapper job_wrapper(const Document& document, const std::filesystem::path& directory,
                       const std::filesystem::path& commands, Slots slots) {
  const bool is_mpi = check_job_type(document);
  if (document.text("Executable").value_or("").empty())
    throw document.source().fault(0, "there is no Executable.",
                                  "Add one, such as Executable = \"/bin/hostname\";");
  const Parameters parameters(document);
  const auto command = [&](const std::string& program, const std::string& arguments) {
    std::string line = "run " + parameters.word(document.text(program).value());
    for (const std::string& argument : arguments_in(document, arguments))
      line += " " + parameters.word(argument);
    return line;
  };

  std::string main =
      (is_mpi ? "(launcher=$(command -v mpirun) && " : "(") + command("Executable", "Arguments") + ")";
  const std::string output = document.text("StdOutput").value_or("");
  const std::string errors = document.text("StdError").value_or("");
  if (const std::string input = document.text("StdInput").value_or(""); !input.empty())
    main += " <" + parameters.word(input);
  if (!output.empty()) main += " >" + parameters.word(output);
  if (!errors.empty()) main += errors == output ? " 2>&1" : " 2>" + parameters.word(errors);

  std::string text = fmt::format(
      preamble, fmt::arg("commands", shell_word(commands.native())),
      fmt::arg("scratch",
               slots > Slots{1} ? " " + shell_word((directory / ".berth-job.XXXXXX").native()) : ""),
      fmt::arg("parameter", parameters.lines()),
      fmt::arg("environment", environment_words(document, parameters)));
  text += input_lines(document, parameters, directory);
  if (document.find("Prologue") != nullptr) text += command("Prologue", "PrologueArguments") + " || exit\n";
  text += main + "\nstatus=$?\n";
  if (document.find("Epilogue") != nullptr)
    text += command("Epilogue", "EpilogueArguments") + " || status=$?\n";
  return {text + output_lines(document, parameters, directory) + "exit $status\n", parameters.count(),
          perusal_notices(document)};
}

}  // namespace berth::jdl
