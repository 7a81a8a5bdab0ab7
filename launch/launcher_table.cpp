#include "launch/launcher_table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth::launch {
namespace {

// berth's mpirun allows root and more ranks than cores, and its wrapper does the binding.
constexpr std::string_view built_in_launchers = R"(
openmpi mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none "{crowded:--mca mpi_yield_when_idle 1}" {options:openmpi} {label:--tag-output} {each} {exports:-x} --host {hosts} -n {np} {program}
mpich mpiexec.hydra {options:hydra} {label:-prepend-rank} -hosts {hosts} {each} -n {np} {program}
)";

// The WORDS of "{NAME:WORDS}".
std::optional<Arguments> words_in(const std::string& word, const std::string& name) {
  if (!word.starts_with("{" + name + ":") || !word.ends_with('}')) return std::nullopt;
  return split_arguments(word.substr(name.size() + 2, word.size() - name.size() - 3)).words;
}

std::string with_values(std::string word, const std::vector<Host>& hosts, const ForeignLaunch& launch) {
  Slots ranks;
  std::string lines;
  for (const Host& host : hosts) {
    ranks += host.slots;
    for (Slots slot; slot < host.slots; slot += Slots{1}) lines += host.name + "\n";
  }
  boost::replace_all(word, "{np}", std::to_string(ranks.count));
  boost::replace_all(word, "{hosts}", host_list(hosts));
  if (word.find("{hostfile}") != std::string::npos)
    boost::replace_all(word, "{hostfile}", launch.make_file(lines));
  if (word.find('{') != std::string::npos) {
    throw Error(fmt::format("the placeholder in {} is not supported.", quote(word)),
                "There are {np}, {hosts}, {hostfile}, {program}, {each}, {exports:OPTION}, {options:NAME}, "
                "{label:WORDS} and {crowded:WORDS}.");
  }
  return word;
}

void append_filled(Arguments& command, const Arguments& pattern, const LaunchValues& values,
                   const ForeignLaunch& launch) {
  const auto append = [&](const Arguments& more) { command.insert(command.end(), more.begin(), more.end()); };
  for (const std::string& word : pattern) {
    if (word == "{program}") {
      append(values.program);
    } else if (const auto if_labelled = words_in(word, "label")) {
      if (launch.label) append(*if_labelled);
    } else if (const auto if_oversubscribed = words_in(word, "crowded")) {
      if (launch.oversubscribed) append(*if_oversubscribed);
    } else if (word.starts_with("{options:")) {
      for (const ForeignOption& option : launch.options) {
        if (passes_on({word}, option)) append(option.words);
      }
    } else if (const auto option = words_in(word, "exports")) {
      for (const std::string& name : launch.exported) {
        append(*option);
        command.push_back(name);
      }
    } else {
      command.push_back(with_values(word, values.hosts, launch));
    }
  }
}

}  // namespace

LauncherTable parse_launchers(std::string_view text, const std::string& file, LauncherTable table) {
  for (const Line& line : content_lines(text)) {
    const Arguments entry = split_arguments(line.text).words;
    const Arguments pattern(entry.begin() + 1, entry.end());
    at_position({file, line.number}, [&] {
      if (std::ranges::count(pattern, "{program}") != 1 || pattern.front().starts_with('{'))
        throw Error("a line needs a type, a command and one {program}.",
                    "Write it like: lammpi mpirun.lam -np {np} {program}");
      fill_in(pattern, {.programs = {{}}, .make_file = [](const std::string&) { return ""; }});
    });
    table[lower_case(entry.front())] = pattern;
  }
  return table;
}

std::filesystem::path site_launchers_file() {
  return variable("BERTH_LAUNCHERS").value_or(install_prefix() / "etc/launchers");
}

LauncherTable read_launchers() {
  const auto file = site_launchers_file();
  const bool wanted = variable("BERTH_LAUNCHERS") || ::access(file.c_str(), F_OK) == 0;
  return parse_launchers(wanted ? read_file(file) : "", file, parse_launchers(built_in_launchers, "berth"));
}

bool passes_on(const Arguments& pattern, const ForeignOption& option) {
  return std::ranges::any_of(option.launchers, [&](const std::string& launcher) {
    return std::ranges::count(pattern, "{options:" + launcher + "}") > 0;
  });
}

Arguments fill_in(const Arguments& pattern, const ForeignLaunch& launch) {
  const auto each = std::ranges::find(pattern, "{each}");
  if (each == pattern.end() && launch.programs.size() > 1)
    throw Error(fmt::format("several programs are not supported with {}.", pattern.front()),
                "Its line in the table has no {each}.");
  if (launch.label &&
      std::ranges::none_of(pattern, [](const std::string& word) { return word.starts_with("{label:"); }))
    throw Error(fmt::format("the option -l is not supported with {}.", pattern.front()),
                "Its line in the table has no {label:WORDS}.");
  LaunchValues whole{.program = launch.programs.front().program};
  for (const LaunchValues& values : launch.programs) {
    for (const Host& host : values.hosts) append_run(whole.hosts, host);
  }
  Arguments command;
  append_filled(command, {pattern.begin(), each}, whole, launch);
  for (std::size_t index = 0; each != pattern.end() && index < launch.programs.size(); ++index) {
    if (index > 0) command.emplace_back(":");
    append_filled(command, {each + 1, pattern.end()}, launch.programs[index], launch);
  }
  return command;
}

}  // namespace berth::launch
