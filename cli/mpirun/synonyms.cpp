#include "cli/mpirun/synonyms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace berth::cli {
namespace {

struct Synonym {
  const char* name;
  // What its value is called. It is null for a flag.
  const char* value;
  std::string_view own_name;
  // The value of berth's option, in which {} stands for the given one.
  std::string_view own_value = "{}";
};

constexpr auto synonyms = std::to_array<Synonym>({
    {"c", "N", "np"},
    {"N", "N", "ppn"},
    {"npernode", "N", "ppn"},
    {"perhost", "N", "ppn"},
    {"grr", "N", "ppn"},
    {"pernode", nullptr, "ppn", "1"},
    {"f", "FILE", "hostfile"},
    {"machine", "FILE", "hostfile"},
    {"wd", "DIRECTORY", "wdir"},
    {"tag-output", nullptr, "label-output"},
    {"prepend-rank", nullptr, "label-output"},
    {"display-map", nullptr, "report-bindings"},
    {"print-rank-map", nullptr, "report-bindings"},
    {"cpu-set", "LIST", "cpu-list"},
    {"bind-to-core", nullptr, "bind-to", "core"},
    {"bind-to-socket", nullptr, "bind-to", "socket"},
    {"bind-to-none", nullptr, "bind-to", "none"},
    {"bynode", nullptr, "map-by", "node"},
    {"rr", nullptr, "map-by", "node"},
    {"byslot", nullptr, "map-by", "slot"},
    {"bycore", nullptr, "map-by", "core"},
    {"bysocket", nullptr, "map-by", "socket"},
    {"npersocket", "N", "map-by", "ppr:{}:socket"},
    {"cpus-per-proc", "N", "map-by", ":PE={}"},
    {"cpus-per-rank", "N", "map-by", ":PE={}"},
    {"use-hwthread-cpus", nullptr, "map-by", ":HWTCPUS"},
    {"oversubscribe", nullptr, "map-by", ":OVERSUBSCRIBE"},
    {"nooversubscribe", nullptr, "map-by", ":NOOVERSUBSCRIBE"},
    // berth lets root run jobs, and gives the ranks all of mpirun's variables.
    {"allow-run-as-root", nullptr},
    {"envall", nullptr},
    {"genvall", nullptr},
    {"envlist", "NAMES"},
    {"genvlist", "NAMES"},
});

struct PassedOn {
  const char* name;
  const char* value;
  // The launchers that know it, by their names in the launcher table's {options:NAME}.
  std::string_view launchers;
};

constexpr auto passed_on = std::to_array<PassedOn>({
    {"mca", "NAME VALUE", "openmpi"},
    {"gmca", "NAME VALUE", "openmpi"},
    {"prtemca", "NAME VALUE", "openmpi"},
    {"pmixmca", "NAME VALUE", "openmpi"},
    {"tune", "FILE", "openmpi"},
    {"prefix", "DIRECTORY", "openmpi"},
    {"noprefix", nullptr, "openmpi"},
    {"display-allocation", nullptr, "openmpi"},
    {"v", nullptr, "openmpi hydra intel"},
    {"verbose", nullptr, "openmpi hydra intel"},
    {"iface", "NAME", "hydra intel"},
    {"launcher", "NAME", "hydra intel"},
    {"launcher-exec", "FILE", "hydra intel"},
    {"bootstrap", "NAME", "hydra intel"},
    {"bootstrap-exec", "FILE", "hydra intel"},
    {"rmk", "NAME", "hydra intel"},
    {"print-all-exitcodes", nullptr, "hydra intel"},
    {"trace", nullptr, "intel"},
    {"check_mpi", nullptr, "intel"},
});

}  // namespace

std::vector<Option> other_launchers_options() {
  std::vector<Option> options;
  options.reserve(synonyms.size() + passed_on.size());
  for (const Synonym& each : synonyms) options.push_back({each.name, each.value, nullptr});
  for (const PassedOn& each : passed_on) options.push_back({each.name, each.value, nullptr});
  return options;
}

void translate_synonym(std::string& name, std::string& value) {
  const auto* const synonym = std::ranges::find(synonyms, name, &Synonym::name);
  if (synonym == synonyms.end()) return;
  name = synonym->own_name;
  value = fmt::format(fmt::runtime(synonym->own_value), value);
}

std::optional<launch::ForeignOption> foreign_option(const std::string& name, const std::string& value) {
  const auto* const known = std::ranges::find(passed_on, name, &PassedOn::name);
  if (known == passed_on.end()) return std::nullopt;
  // Open MPI 5 wants two dashes before a long name, and the others take only one.
  const bool has_two_dashes = known->launchers == "openmpi" || name == "verbose";
  launch::ForeignOption option{.words = {(has_two_dashes ? "--" : "-") + name}};
  for (const std::string_view launcher : words(known->launchers)) option.launchers.emplace(launcher);
  if (known->value == nullptr) return option;
  // The parser has joined two values with "=".
  const std::size_t equals = words(known->value).size() == 2 ? value.find('=') : std::string::npos;
  option.words.push_back(value.substr(0, equals));
  if (equals != std::string::npos) option.words.push_back(value.substr(equals + 1));
  return option;
}

}  // namespace berth::cli
