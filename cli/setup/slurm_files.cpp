#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/setup/installation.hpp"
#include "managers/slurm/client.hpp"
#include "managers/slurm/conf.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

using slurm::config_files;
using slurm::Statement;
using slurm::statements_in;
using slurm::value_in;

struct SlurmHook {
  const char* key;
  const char* file;
  const char* script;
  const char* stage;
};
constexpr auto slurm_hooks = std::to_array<SlurmHook>({{"Prolog", "prolog", "node-hook", "prologue"},
                                                       {"Epilog", "epilog", "node-hook", "epilogue"},
                                                       {"TaskProlog", "task-prolog", "task-prolog", ""}});

std::string with_items(std::string list, std::initializer_list<std::string_view> items) {
  for (const std::string_view item : items) {
    if (!find_name(split(list, ','), item)) list += (list.empty() ? "" : ",") + std::string(item);
  }
  return list;
}

class ConfigEditor {
 public:
  ConfigEditor(SiteFile site, ContextCounts counts) : site_(std::move(site)), counts_(std::move(counts)) {}

  // Takes out what berth's own lines will say, and gives the nodes their contexts.
  std::string edit(const std::string& current) {
    for (const Statement& statement : statements_in(current)) {
      if (const auto count = contexts_of(statement.text))
        earlier_[value_in(statement.text, "NodeName")] = *count;
    }
    const std::string original = without_own_lines(current);
    std::vector<std::string> lines;
    for (const Statement& statement : statements_in(original)) {
      const auto replacement = replacement_for(statement.text);
      for (const std::string_view line : statement.lines)
        lines.push_back(replacement ? replaced_line(line) : std::string(line));
      if (replacement && !replacement->empty()) lines.push_back(own_line(*replacement));
    }
    return fmt::to_string(fmt::join(lines, "\n"));
  }

  // What the site had, by the key in lower case. Several values have a line each.
  std::map<std::string, std::string> taken;
  std::set<std::string> node_lines;
  bool has_mpi_default = false;

 private:
  static std::optional<Contexts> contexts_of(const std::string& text) {
    const Contexts count = slurm::contexts_in_gres(value_in(text, "Gres"));
    return count > Contexts{} ? std::optional(count) : std::nullopt;
  }

  // From 24.05, Slurm runs each of several Prolog or Epilog lines. Before that, it ignores all but the last.
  bool may_repeat(const std::string& key) const {
    if (key != "prolog" && key != "epilog") return false;
    // "slurm 24.05.3" or "slurm-wlm 22.05.8"
    const std::string version = slurm::Client(site_).run({"scontrol", "--version"});
    return words(version).size() == 2 && words(version).back() >= "24.05";
  }

  std::optional<std::string> replacement_for(const std::string& text) {
    const auto [name, value] = split_assignment(text);
    const std::string key = lower_case(name);
    if (key == "nodename") return with_contexts(text);
    has_mpi_default |= key == "mpidefault" || !value_in(text, "MpiDefault").empty();
    if (key != "prolog" && key != "epilog" && key != "taskprolog" && key != "prologflags" &&
        key != "grestypes")
      return std::nullopt;
    if (words(value.value_or("")).size() > 1 || (taken.contains(key) && !may_repeat(key)))
      throw Error(fmt::format("{} in slurm.conf is not supported.", quote(text)),
                  fmt::format("Give {} once, on a line of its own.", name));
    taken[key] += fmt::format("{}{}", taken[key].empty() ? "" : "\n", value.value_or(""));
    std::erase(taken[key], '"');
    return "";
  }

  std::optional<std::string> with_contexts(const std::string& text) {
    const std::string nodes = value_in(text, "NodeName");
    const std::string own_gres = value_in(text, "Gres");
    if (same_ignoring_case(nodes, "DEFAULT")) {
      if (!own_gres.empty()) default_gres_ = own_gres;
      return std::nullopt;
    }
    node_lines.insert(nodes);
    const std::string gres = own_gres.empty() ? default_gres_ : own_gres;
    const Contexts count = counts_.contains(nodes) ? counts_[nodes]
                           : counts_.contains("")  ? counts_[""]
                                                   : earlier_[nodes];
    // A count that the site wrote itself stands.
    if (count == Contexts{} || slurm::contexts_in_gres(gres) > Contexts{}) return std::nullopt;
    std::string line;
    for (const std::string_view word : words(text)) {
      if (!same_ignoring_case(split_assignment(word).name, "Gres")) line += fmt::format("{} ", word);
    }
    return line + "Gres=" + with_items(gres, {fmt::format("contexts:{}", count)});
  }

  SiteFile site_;
  ContextCounts counts_;
  ContextCounts earlier_;
  std::string default_gres_;
};

}  // namespace

void plan_slurm_setup(Changes& changes, const SiteFile& site, const ContextCounts& counts) {
  const std::vector<fs::path> files = config_files(site.slurm_conf);
  ConfigEditor editor(site, counts);
  std::vector<std::string> texts;
  texts.reserve(files.size());
  for (const fs::path& file : files) texts.push_back(editor.edit(read_file(file)));
  for (const auto& [nodes, count] : counts) {
    if (!nodes.empty() && !editor.node_lines.contains(nodes))
      throw Error(fmt::format("no line of slurm.conf has NodeName={}.", nodes),
                  "Give those nodes a line of their own.");
  }

  // Slurm must know the Gres before the nodes that have it.
  std::string own =
      own_line("GresTypes=" + with_items(editor.taken["grestypes"], {"contexts"})) + "\n" +
      own_line("PrologFlags=" + with_items(editor.taken["prologflags"], {"Alloc", "DeferBatch"})) + "\n";
  // So a plain srun starts MPI and OpenSHMEM programs.
  if (!editor.has_mpi_default) own += own_line("MpiDefault=pmi2") + "\n";
  for (const auto& [key, file, script, stage] : slurm_hooks) {
    changes.write(
        own_file(file),
        filled_script(script, site, {{"STAGE", stage}, {"SITE_HOOK", editor.taken[lower_case(key)]}}), 0755);
    own += own_line(fmt::format("{}={}", key, own_file(file).native())) + "\n";
  }
  texts.front().insert(0, own);
  for (std::size_t index = 0; index < files.size(); ++index) changes.write(files[index], texts[index]);
}

void plan_slurm_undo(Changes& changes, const SiteFile& site) {
  for (const fs::path& file : config_files(site.slurm_conf))
    changes.write(file, without_own_lines(read_file(file)));
}

std::vector<fs::path> slurm_scripts() {
  std::vector<fs::path> scripts;
  scripts.reserve(slurm_hooks.size());
  for (const SlurmHook& hook : slurm_hooks) scripts.push_back(own_file(hook.file));
  return scripts;
}

}  // namespace berth::cli
