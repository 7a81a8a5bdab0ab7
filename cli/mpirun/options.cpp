#include "cli/mpirun/options.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/common/command_line.hpp"
#include "cli/mpirun/synonyms.hpp"
#include "launch/linkage.hpp"
#include "maui_policy/request.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

Usage mpirun_usage() {
  Usage usage{
      .synopsis = "mpirun [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...",
      .summary =
          "Run an MPI program. One that was built with MPICH or Open MPI runs on berth's library.\n"
          "Inside a job, it starts one rank on each core that the job asked for. Outside a job, it starts "
          "one rank.\n"
          "An option with a * applies only to the program that follows it. Open MPI's, Hydra's and Intel "
          "MPI's everyday options work too.",
      .example = "mpirun -np 8 ./program input.dat",
      .options =
          {{"np,n", "N", "* the number of ranks"},
           {"ppn", "N", "put this many ranks on each host"},
           {"hosts,H", "LIST", "* hosts, as NAME[:SLOTS],..."},
           {"host", "LIST", "* another name for the option above"},
           {"machinefile,m", "FILE", "* hosts, one NAME[:SLOTS] on a line"},
           {"hostfile", "FILE", "* another name for the option above"},
           {"wdir", "DIRECTORY", "* where the ranks start"},
           {"env", "NAME VALUE", "* set a variable; NAME=VALUE works too"},
           {"genv", "NAME VALUE", "set a variable for all programs"},
           {"export,x", "NAME[=VALUE]",
            "set a variable for all programs; without a value, pass on its present one"},
           {"rcfile", "FILE", "a bash file that each node reads first; by default .mpirunrc"},
           {"runscript", "FILE", "run each rank through this script"},
           {"map-by", "POLICY",
            "slot, node, an object such as socket, or ppr:N:OBJECT; :PE=N gives each rank N cores"},
           {"bind-to", "OBJECT",
            "hwthread, core, l3cache, numa, socket or none; in a job, by default a block of cores"},
           {"report-bindings", nullptr, "print each rank's CPUs"},
           {"cpu-list", "LIST", "keep the ranks to these CPUs of each node, like 0-3,8"},
           {"stdin", "FILE", "rank 0's input"},
           {"label-output,l", nullptr, "put the rank before each line"},
           {"print-stats,M", "[=TYPES]",
            "statistics: mpi, memory and time (the default), ipath, p2p, counters, devstats, all"},
           {"timeout,t", "SECONDS",
            "how long a node may take to start, or stay cut off; by default 60, and -1 for no limit"},
           {"kill-timeout,k", "SECONDS",
            "how long ranks may run after the first has ended; by default no limit, or 60 after a failure"},
           {"quiescence-timeout,q", "SECONDS",
            "end the job after this long without a message; by default never"},
           {"listen-addr", "HOST", "the address of this machine that nodes connect back to"},
           {"ssh", "COMMAND", "reach other machines with this, even inside a job"},
           {"mpi", "TYPE", "use this MPI, whatever the program is linked to"},
           {"spawn", "SLOTS",
            "skip this many slots; MPI_Comm_spawn uses this to pass over the parents' slots"},
           {"explain", nullptr, "say which MPI and hosts the job would get, and why, and start nothing"}},
      .fewest_operands = 1,
      .most_operands = any_number,
      .syntax = Syntax::one_dash};
  std::ranges::copy(other_launchers_options(), std::back_inserter(usage.options));
  return usage;
}

std::optional<Seconds> parse_timeout(const std::string& text, const std::string& option, std::int64_t least) {
  const auto count = parse_integer(text);
  if (count == -1) return std::nullopt;
  if (count >= least && count <= longest_duration.count()) return Seconds{*count};
  throw Error(fmt::format("-{} is {}.", option, quote(text)),
              fmt::format("Write whole seconds from {}, or -1 for no limit.", least));
}

// As in Hydra, a number below 1 means no limit.
std::optional<Seconds> job_timeout() {
  const std::string text = variable("MPIEXEC_TIMEOUT").value_or("0");
  const auto count = parse_integer(text);
  if (!count || *count > longest_duration.count())
    throw Error(fmt::format("MPIEXEC_TIMEOUT is {}.", quote(text)),
                "Write whole seconds, or 0 for no limit.");
  return *count > 0 ? std::optional(Seconds{*count}) : std::nullopt;
}

void set_variable(Environment& variables, const std::string& assignment) {
  const auto equals = assignment.find('=');
  const std::string name = assignment.substr(0, equals);
  if (name.empty()) throw Error(fmt::format("{} names no variable.", quote(assignment)));
  if (equals != std::string::npos) {
    variables[name] = assignment.substr(equals + 1);
  } else if (const char* const value = std::getenv(name.c_str())) {
    variables[name] = value;
  } else {
    report("mpirun", fmt::format("-x names {}, which is not set.", quote(name)));
  }
}

// A .mpirunrc in the working directory counts only if the user owns it, because anyone can write to some
// directories.
std::string usual_rcfile() {
  struct stat here {};
  if (::stat(".mpirunrc", &here) == 0 && here.st_uid == ::geteuid()) return fs::absolute(".mpirunrc");
  const auto home = variable("HOME");
  return home && ::access((*home + "/.mpirunrc").c_str(), F_OK) == 0 ? *home + "/.mpirunrc" : "";
}

std::vector<fs::path> defaults_files() {
  constexpr const char* name = "mpirun.defaults";
  fs::path global = install_prefix() / "etc" / name;
  if (const auto moved = variable("PSC_MPIRUN_DEFAULTS_PATH")) {
    global = fs::is_directory(*moved) ? fs::path(*moved) / name : fs::path(*moved);
  } else if (::access(global.c_str(), F_OK) != 0) {
    global = fs::path("/opt/infinipath/etc") / name;
  }
  std::vector<fs::path> files{global};
  if (const auto home = variable("HOME")) files.push_back(fs::path(*home) / ".mpirun.defaults");
  std::erase_if(files, [](const fs::path& file) { return ::access(file.c_str(), F_OK) != 0; });
  return files;
}

class SettingsReader {
 public:
  void read_defaults(const fs::path& file) {
    Usage options_only = usage_;
    options_only.fewest_operands = options_only.most_operands = 0;
    const std::string text = read_file(file);
    for (const Line& line : content_lines(text)) {
      at_position({file, line.number}, [&] {
        for (const auto& [name, value] : parse(options_only, split_arguments(line.text).words).options)
          apply(name == "env" ? "genv" : name, value, defaults_);
      });
    }
  }

  void read_part(const Arguments& arguments) {
    CommandLine line = parse(usage_, arguments);
    launch::AppContext app = defaults_;
    if (!settings_.app_contexts.empty()) app.hosts.clear();
    for (const auto& [name, value] : line.options) settings_.given.insert(apply(name, value, app));
    app.program.arguments = std::move(line.operands);
    settings_.app_contexts.push_back(std::move(app));
  }

  launch::MpirunOptions result() {
    for (launch::AppContext& app : settings_.app_contexts) {
      app.program.variables.insert(for_all_.variables.begin(), for_all_.variables.end());
      app.program.runscript = for_all_.runscript;
      if (settings_.app_contexts.size() > 1 && !app.ranks && app.hosts.empty())
        throw Error(fmt::format("{} has no -np.", quote(app.program.arguments.front())),
                    "Each of several programs needs one.");
    }
    settings_.timeouts.job = job_timeout();
    return settings_;
  }

 private:
  // Returns the name under which berth knows the option.
  std::string apply(std::string name, std::string value, launch::AppContext& app) {
    translate_synonym(name, value);
    if (auto foreign = foreign_option(name, value)) settings_.foreign_options.push_back(*std::move(foreign));
    apply_to_program(name, value, app);
    apply_to_job(name, value);
    return name;
  }

  static void apply_to_program(const std::string& name, const std::string& value, launch::AppContext& app) {
    if (name == "np") app.ranks = Slots{parse_count(value, "-np")};
    if (name == "hosts" || name == "host") app.hosts = launch::parse_host_list(value);
    if (name == "machinefile" || name == "hostfile")
      app.hosts = launch::parse_host_file(read_file(value), value);
    if (name == "wdir") app.program.directory = fs::absolute(value);
    if (name == "env") set_variable(app.program.variables, value);
  }

  void apply_to_job(const std::string& name, const std::string& value) {
    if (name == "genv" || name == "export") set_variable(for_all_.variables, value);
    if (name == "runscript") for_all_.runscript = value;
    if (name == "ppn") settings_.per_node = Slots{parse_count(value, "-ppn")};
    if (name == "rcfile") settings_.rcfile = fs::absolute(value);
    if (name == "bind-to") launch::read_bind_to(value, settings_.binding);
    if (name == "map-by") settings_.binding.mapping = launch::parse_mapping(value, settings_.binding.mapping);
    if (name == "report-bindings") settings_.binding.is_reported = true;
    if (name == "cpu-list") settings_.binding.cpus = launch::parse_binding_cpus(value);
    if (name == "stdin") settings_.input_file = value;
    if (name == "label-output") settings_.label = true;
    if (name == "print-stats") settings_.statistics = launch::parse_statistics(value);
    if (name == "timeout") settings_.timeouts.node = parse_timeout(value, name, 1);
    if (name == "kill-timeout")
      settings_.timeouts.after_first_exit = settings_.timeouts.after_failure = parse_timeout(value, name, 0);
    if (name == "quiescence-timeout") {
      // QLogic's 0 turns it off.
      settings_.timeouts.quiescence = value == "0" ? std::nullopt : parse_timeout(value, name, 1);
    }
    if (name == "listen-addr") settings_.listen_address = value;
    if (name == "ssh") settings_.ssh = split_arguments(value).words;
    if (name == "mpi") settings_.mpi_type = lower_case(value);
    if (name == "spawn") {
      settings_.slots_of_parents = Slots{parse_count(value, "-spawn")};
      settings_.mpi_type = launch::own_mpi;
    }
    if (name == "explain") settings_.explain = true;
    if (settings_.ssh && settings_.ssh->empty()) throw Error("-ssh is empty.");
  }

  Usage usage_ = mpirun_usage();
  launch::MpirunOptions settings_{.rcfile = usual_rcfile()};
  launch::AppContext defaults_;
  launch::Program for_all_;
};

// MPI_Comm_spawn must be able to pass any argument. So it adds a colon to a word that has only colons, which
// keeps a lone one from ending the program's part of the line.
Arguments without_escapes(Arguments words) {
  for (std::string& word : words) {
    if (!word.empty() && word.find_first_not_of(':') == std::string::npos) word.pop_back();
  }
  return words;
}

}  // namespace

launch::MpirunOptions read_mpirun_options(const Arguments& arguments) {
  SettingsReader reader;
  for (const fs::path& file : defaults_files()) reader.read_defaults(file);
  const bool is_spawn = !arguments.empty() && arguments.front() == "-spawn";
  for (auto start = arguments.begin();; ++start) {
    const auto end = std::find(start, arguments.end(), ":");
    reader.read_part(is_spawn ? without_escapes({start, end}) : Arguments{start, end});
    if (end == arguments.end()) return reader.result();
    start = end;
  }
}

}  // namespace berth::cli
