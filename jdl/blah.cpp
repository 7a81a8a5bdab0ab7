#include "jdl/blah.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "jdl/ce_requirements.hpp"
#include "maui_policy/cluster.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::jdl {
namespace {

// Each marker is a directive that its manager refuses, so a job whose marker was not replaced cannot run
// unnoticed.
constexpr std::string_view pbs_marker = "#PBS -l berth_cerequirements=";
constexpr std::string_view slurm_marker = "#SBATCH --berth-cerequirements=";

// "nodes:3+ppn:8+GlueHostMainMemoryRAMSize_Min:2000+blah_opt_mpinodes:24"
RequestedResources read_marker(std::string_view terms, std::vector<std::string>& unhonoured) {
  RequestedResources requested;
  for (const std::string_view term : split(trim(terms), '+')) {
    const std::string_view name = term.substr(0, term.find(':'));
    const auto count = parse_integer(term.substr(std::min(term.size(), name.size() + 1)));
    if (!is_name(name)) throw Error(fmt::format("{} is not a term of CERequirements.", quote(term)));
    const bool is_least = name.ends_with("_Min");
    const std::string_view attribute = name.substr(0, name.size() - (is_least ? 4 : 0));
    if (name == "blah_opt_mpinodes") {
      // CREAM gives 1 to a job that has no CpuNumber.
      if (count > 1) set_amount(requested.cpus, {*count, fmt::format("CpuNumber = {}", *count)});
    } else if (!count && (same_ignoring_case(name, "nodes") || same_ignoring_case(name, "ppn"))) {
      throw Error(fmt::format("{} in CERequirements is not a whole number.", name));
    } else if (!count ||
               !add_term(requested, attribute, is_least ? Bound::at_least : Bound::exactly,
                         {*count, fmt::format("{} {} {}", attribute, is_least ? ">=" : "==", *count)})) {
      unhonoured.emplace_back(name);
    }
  }
  if (requested.hosts && requested.ppn) requested.cpus.reset();
  return requested;
}

std::string slurm_directives(const Request& request, bool with_geometry) {
  std::string lines;
  if (with_geometry) {
    std::int64_t hosts = 0;
    for (const RequestPart& part : request.parts) hosts += part.count;
    lines += fmt::format("#SBATCH --nodes={0}-{0} --ntasks={1}\n", hosts, request.slots());
    if (request.parts.size() == 1)
      lines += fmt::format("#SBATCH --ntasks-per-node={}\n", request.parts.front().slots_each());
  }
  if (request.mem)
    lines += fmt::format("#SBATCH --mem-per-cpu={}\n",
                         divide_rounding_up(request.mem->count >> 20, request.slots().count));
  if (request.walltime) lines += fmt::format("#SBATCH --time={}\n", clock_text(*request.walltime));
  return lines;
}

std::string pbs_directives(const Request& request, bool with_geometry) {
  const TorqueRequest asked = for_torque(request);
  std::string lines;
  for (const std::string_view resource : std::span(asked.resources).subspan(with_geometry ? 0 : 1))
    lines += fmt::format("#PBS -l {}\n", resource);
  return asked.extensions.empty() ? lines : lines + fmt::format("#PBS -W x={}\n", asked.extensions);
}

// Filters one of BLAH's own directives for a job whose nodes and cores come from CERequirements. The result
// is empty if the line would contradict those.
std::string without_own_geometry(std::string_view line) {
  if (line.starts_with("#PBS -l nodes=") && line.find(":gpus=") != std::string_view::npos)
    throw Error("GPUNumber is not supported beside nodes or ppn in CERequirements.");
  // A second -W x= would replace the first.
  if (line == "#PBS -W x=NACCESSPOLICY:SINGLEJOB") return "#PBS -l naccesspolicy=singlejob\n";
  for (const std::string_view own :
       {"#PBS -l nodes=", "#SBATCH -n ", "#SBATCH -N ", "#SBATCH --ntasks-per-node "}) {
    if (line.starts_with(own)) return {};
  }
  return fmt::format("{}\n", line);
}

}  // namespace

FilteredScript replace_marker(std::string_view script, Dialect dialect) {
  std::vector<std::string_view> header;
  std::string_view body = script;
  while (body.find('\n') != std::string_view::npos && (body.starts_with('#') || body.starts_with('\n'))) {
    header.push_back(body.substr(0, body.find('\n')));
    body.remove_prefix(header.back().size() + 1);
  }
  const std::string_view marker = dialect == Dialect::pbs ? pbs_marker : slurm_marker;
  const auto marked =
      std::ranges::find_if(header, [&](std::string_view line) { return line.starts_with(marker); });
  if (marked == header.end()) return {std::string(script)};

  FilteredScript filtered;
  const RequestedResources requested = read_marker(marked->substr(marker.size()), filtered.unhonoured);
  const Request request = request_for(requested, {});
  // BLAH's nodes=24 for a CpuNumber alone would be 24 hosts under EXACTNODE.
  const bool has_geometry =
      requested.hosts || requested.ppn ||
      (requested.cpus &&
       std::ranges::count(header, fmt::format("#PBS -l nodes={}", requested.cpus->count)) > 0);
  if (dialect == Dialect::slurm && request.vmem)
    filtered.unhonoured.emplace_back("GlueHostMainMemoryVirtualSize");
  if (dialect == Dialect::slurm && request.cput) filtered.unhonoured.emplace_back("GlueCEPolicyMaxCPUTime");
  for (const std::string_view& line : header) {
    if (&line == &*marked) {
      filtered.script += dialect == Dialect::pbs ? pbs_directives(request, has_geometry)
                                                 : slurm_directives(request, has_geometry);
      for (const std::string& name : filtered.unhonoured)
        filtered.script += fmt::format("# berth cannot honour {}.\n", name);
    } else if (!line.starts_with(pbs_marker) && !line.starts_with(slurm_marker)) {
      filtered.script += has_geometry ? without_own_geometry(line) : fmt::format("{}\n", line);
    }
  }
  filtered.script += body;
  return filtered;
}

}  // namespace berth::jdl
