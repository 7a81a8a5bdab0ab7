#include "launch/linkage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <map>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "launch/elf_file.hpp"

namespace berth::launch {
namespace {

std::filesystem::path own_library_folder() { return install_prefix() / "lib"; }
std::filesystem::path audit_module() { return own_library_folder() / "libberth-redirect.so"; }

// Gives what `ldd -r` would print. This runs the loader directly, because ldd is a slow shell script.
std::string loader_listing(const std::string& loader, const std::string& program, Environment environment) {
  for (const char* const name : {"LD_TRACE_LOADED_OBJECTS", "LD_BIND_NOW", "LD_WARN"})
    environment[name] = "1";
  auto [listing, written] = pipe_pair();
  const Fd no_input = open_file("/dev/null", O_RDONLY);
  const pid_t child = spawn({.arguments = {loader, program},
                             .environment = std::move(environment),
                             .descriptors = {no_input.get(), written.get(), written.get()}});
  written = {};
  std::string text = read_up_to(listing.get(), mebibytes(16), "the loader's listing");
  listing = {};
  ::waitpid(child, nullptr, 0);
  return text;
}

struct MpiLibrary {
  std::string_view built_with;
  bool has_own_abi;
};

const std::map<std::string_view, MpiLibrary> mpi_libraries = {{"libmpich.so.12", {"mpich", true}},
                                                              {"libmpi.so.12", {"mpich", true}},
                                                              {"libmpichfort.so.12", {"mpich", true}},
                                                              {"libmpifort.so.12", {"mpich", true}},
                                                              {"libmpichcxx.so.12", {"mpich", true}},
                                                              {"libmpicxx.so.12", {"mpich", true}},
                                                              {"libmpi_abi.so.1", {"mpich", true}},
                                                              {"libmpi.so.40", {"openmpi", true}},
                                                              {"libmpi_mpifh.so.40", {"openmpi", true}},
                                                              // These are MVAPICH 4's, and Open MPI 2's.
                                                              {"libmpi.so.0", {"mpich", false}},
                                                              {"libmpi.so.20", {"openmpi", false}}};

bool is_gpu_runtime(std::string_view library) {
  const std::string_view stem = library.substr(0, library.find('.'));
  return stem == "libcuda" || stem == "libcudart" || stem == "libamdhip64" || stem == "libze_loader";
}

// What a programmer would call the part of MPI that a symbol stands for. Empty if it is not MPI's.
std::string feature_of(std::string_view symbol) {
  const bool is_mangled = symbol.starts_with("_Z");
  if ((is_mangled && symbol.find("3MPI") != std::string::npos) || symbol.starts_with("ompi_mpi_cxx_"))
    return "MPI's C++ bindings";
  std::string upper(symbol);
  std::ranges::transform(upper, upper.begin(), [](unsigned char letter) { return std::toupper(letter); });
  if (upper.starts_with("OMPI_") || upper.starts_with("OPAL_")) return "Open MPI's internal functions";
  const auto is_prefix = [&](std::string_view prefix) { return upper.starts_with(prefix); };
  if (std::ranges::none_of(std::array{"MPI", "PMPI", "__MPI_", "I_MPI_"}, is_prefix)) return "";
  // Fortran's mpi_comm_spawn_ is MPI_COMM_SPAWN.
  return symbol.ends_with('_') ? upper.substr(0, upper.find_last_not_of('_') + 1) : std::string(symbol);
}

// Returns why the program needs the MPI that it was built with, or "" if berth can serve it.
std::string obstacle_for(const Linkage& linkage) {
  if (!linkage.other_abi.empty())
    return fmt::format("is linked to {}, whose ABI berth lacks", linkage.other_abi);
  if (!linkage.missing.empty())
    return fmt::format("needs {}, which berth lacks",
                       listed({linkage.missing.begin(), linkage.missing.end()}));
  return linkage.uses_gpu ? "may pass buffers on a GPU, which berth does not take" : "";
}

MpiChoice choose_for_file(const std::string& name, const std::filesystem::path& file,
                          const Environment& given) {
  const auto list = [&](const Environment& environment) {
    // The loader finds $ORIGIN from the path that it is given.
    return read_listing(loader_listing(loader_of(file), std::filesystem::canonical(file), environment),
                        own_library_folder());
  };
  Environment environment = given;
  prepend_to_path(environment, "LD_LIBRARY_PATH", own_library_folder());
  prepend_to_path(environment, "LD_LIBRARY_PATH", own_library_folder() / "without-extensions");
  Linkage linkage = list(environment);
  if (linkage.built_with.empty())
    return {std::string(own_mpi), name + " is linked to no MPI that berth knows"};
  if (linkage.finds_another_mpi) {
    prepend_to_path(environment, "LD_AUDIT", audit_module());
    const Linkage redirected = list(environment);
    linkage.missing = redirected.missing;
    linkage.uses_gpu = redirected.uses_gpu;
  }
  // A program that was built with berth, or whose own MPI is not installed, cannot be handed over for this.
  linkage.uses_gpu = (linkage.uses_gpu || has_gpu_code(file)) && list(given).finds_another_mpi;
  if (const std::string obstacle = obstacle_for(linkage); !obstacle.empty())
    return {linkage.built_with, name + " " + obstacle, linkage.built_with};
  return {std::string(own_mpi),
          fmt::format("{} is linked to {}, and berth has all that it needs", name,
                      linkage.built_with == "mpich" ? "MPICH" : "Open MPI"),
          linkage.built_with, linkage.finds_another_mpi};
}

MpiChoice choose_for_word(const std::string& word, const Program& program) {
  const std::string name = printable(word);
  Environment environment = current_environment();
  for (const auto& [variable_name, value] : program.variables) environment[variable_name] = value;
  const auto file = find_program(word, environment, program.directory);
  if (!file) return {std::string(own_mpi), name + " is not on this machine"};
  if (const std::string loader = loader_of(*file); loader.empty() || loader != loader_of(berth_program()))
    return {std::string(own_mpi), name + " is a script, or loads no libraries in the usual way"};
  return choose_for_file(name, *file, environment);
}

bool starts_container(const std::filesystem::path& program) {
  static const std::set<std::string> names = {"apptainer", "ch-run",  "docker",     "enroot",
                                              "podman",    "shifter", "singularity"};
  return names.contains(program.filename());
}

void remove_from_path(const char* name, const std::filesystem::path& entry) {
  const auto path = variable(name);
  if (!path) return;
  auto entries = split(*path, ':');
  if (std::erase(entries, entry.native()) == 0) return;
  entries.empty() ? ::unsetenv(name) : ::setenv(name, fmt::format("{}", fmt::join(entries, ":")).c_str(), 1);
}

// These run a command that stands among their arguments.
bool is_wrapper(const std::filesystem::path& program) {
  static const std::set<std::string> names = {
      "chrt", "env",     "gdb",     "hwloc-bind", "ionice", "ltrace",  "nice", "nohup",   "numactl",
      "perf", "prlimit", "setarch", "stdbuf",     "strace", "taskset", "time", "timeout", "valgrind"};
  return names.contains(program.filename());
}

}  // namespace

Linkage read_listing(std::string_view listing, const std::string& own_libraries) {
  Linkage linkage;
  for (const std::string_view line : split(listing, '\n')) {
    // A line reads "NAME => PATH (ADDRESS)", or "undefined symbol: NAME (FILE)".
    const auto fields = words(line);
    if (fields.size() < 3) continue;
    if (fields[0] == "undefined") linkage.missing.insert(feature_of(fields[2]));
    linkage.uses_gpu |= is_gpu_runtime(fields[0]);
    const auto library = mpi_libraries.find(fields[0]);
    if (library == mpi_libraries.end()) continue;
    linkage.built_with = library->second.built_with;
    if (!library->second.has_own_abi) linkage.other_abi = library->first;
    const auto path = line.substr(static_cast<std::size_t>(fields[2].data() - line.data()));
    linkage.finds_another_mpi |= path != "not found" && !path.starts_with(own_libraries + "/");
  }
  linkage.missing.erase("");
  return linkage;
}

void redirect_to_own_libraries(Program& program) {
  // In an image that lacks berth's folder, the loader would complain of the module in every process.
  if (starts_container(program.arguments.front())) return;
  if (const auto inherited = variable("LD_AUDIT")) program.variables.emplace("LD_AUDIT", *inherited);
  prepend_to_path(program.variables, "LD_AUDIT", audit_module());
}

void forget_own_libraries() {
  remove_from_path("LD_LIBRARY_PATH", own_library_folder());
  remove_from_path("LD_AUDIT", audit_module());
}

MpiChoice choose_by_linkage(const Program& program) {
  MpiChoice first = choose_for_word(program.arguments.front(), program);
  if (!first.built_with.empty() || !is_wrapper(program.arguments.front())) return first;
  for (auto word = program.arguments.begin() + 1; word != program.arguments.end(); ++word) {
    if (MpiChoice choice = choose_for_word(*word, program); !choice.built_with.empty()) return choice;
  }
  return first;
}

}  // namespace berth::launch
