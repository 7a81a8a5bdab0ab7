#include "cli/common/site_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "maui_policy/config/lsf_config.hpp"
#include "queue/site_sources.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::array source_files = {&SiteSources::nodes, &SiteSources::maui, &SiteSources::lsf_conf,
                                     &SiteSources::lsf_shared, &SiteSources::lsf_cluster};

SourceText read_source(const fs::path& path) { return {path, read_file(path)}; }

fs::path only_cluster_file(const fs::path& directory) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const fs::path& file = entry.path();
    if (file.stem() == "lsf.cluster" && !file.native().ends_with('~')) names.push_back(file.filename());
  }
  if (names.size() == 1) return directory / names.front();
  std::ranges::sort(names);
  throw Error(
      fmt::format("{} holds {}.", directory.native(), names.empty() ? "no lsf.cluster.NAME" : listed(names)),
      "Name the cluster's file with --lsf.");
}

void read_lsf(const fs::path& path, SiteSources& sources) {
  const fs::path cluster = fs::is_directory(path) ? only_cluster_file(path) : path;
  sources.lsf_cluster = read_source(cluster);
  sources.lsf_shared = read_source(cluster.parent_path() / "lsf.shared");
  const fs::path conf = cluster.parent_path() / "lsf.conf";
  sources.lsf_conf = fs::exists(conf) ? read_source(conf) : SourceText{};
}

}  // namespace

SiteSources read_sources(const CommandLine& line, SiteSources sources) {
  if (const auto file = line.value("nodes")) sources.nodes = read_source(*file);
  if (const auto file = line.value("config")) {
    read_maui_config(*file, sources);
    sources.match.reset();
  }
  const auto usual_lsf = sources.lsf_cluster.path.empty() ? variable("LSF_ENVDIR") : std::nullopt;
  if (const auto path = line.has("lsf") ? line.value("lsf") : usual_lsf) read_lsf(*path, sources);
  sources.mpi_types = variable(mpi_types_variable).value_or(sources.mpi_types);
  if (const auto policy = line.value("policy")) sources.match = parse_match_policy(*policy);
  return sources;
}

std::vector<SourceText> files_of(const SiteSources& sources) {
  std::vector<SourceText> files;
  for (const auto file : source_files) {
    if (!(sources.*file).path.empty()) files.push_back(sources.*file);
  }
  files.insert(files.end(), sources.includes.begin(), sources.includes.end());
  return files;
}

SiteSources with_absolute_paths(SiteSources sources) {
  for (const auto file : source_files) {
    if (std::string& path = (sources.*file).path; !path.empty()) path = fs::absolute(path);
  }
  for (SourceText& include : sources.includes) include.path = fs::absolute(include.path).lexically_normal();
  return sources;
}

SiteSources read_again(SiteSources sources) {
  for (const auto file : source_files) {
    if (SourceText& source = sources.*file; !source.path.empty()) source.text = read_file(source.path);
  }
  if (sources.maui.path.empty()) return sources;
  read_maui_config(fs::path(sources.maui.path), sources);
  sources.match.reset();
  return sources;
}

void report_findings(const Site& site) {
  for (const Finding& finding : site.findings) {
    if (finding.needs_attention()) report("berth", to_string(finding));
  }
}

}  // namespace berth::cli
