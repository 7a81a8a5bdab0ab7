#include "launch/linkage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/wait.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <set>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth::launch {
namespace {

// The dynamic loader that the program names in PT_INTERP. It is empty for a script, a static program, or a
// program for another word size.
std::string loader_of(const std::filesystem::path& program) {
  std::ifstream file(program, std::ios::binary);
  const auto read_at = [&](std::uint64_t offset, auto& value) {
    return file.seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(&value), sizeof value)
        .good();
  };
  ElfW(Ehdr) header{};
  ElfW(Phdr) segment{};
  std::string loader;
  if (!read_at(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof segment)
    return "";
  for (std::size_t index = 0;
       index < header.e_phnum && read_at(header.e_phoff + index * sizeof segment, segment); ++index) {
    if (segment.p_type == PT_INTERP)
      std::getline(file.seekg(static_cast<std::streamoff>(segment.p_offset)), loader, '\0');
  }
  return loader;
}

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

bool is_mpich_library(std::string_view name) {
  static const std::set<std::string_view> names = {"libmpich.so.12",     "libmpi.so.12",
                                                   "libmpichfort.so.12", "libmpifort.so.12",
                                                   "libmpichcxx.so.12",  "libmpicxx.so.12"};
  return names.contains(name);
}

// What a programmer would call the part of MPI that a symbol stands for. Empty if it is not MPI's.
std::string feature_of(std::string_view symbol) {
  if (symbol.starts_with("_Z")) return symbol.find("3MPI") != std::string::npos ? "MPI's C++ bindings" : "";
  std::string upper(symbol);
  std::ranges::transform(upper, upper.begin(), [](unsigned char letter) { return std::toupper(letter); });
  if (!upper.starts_with("MPI") && !upper.starts_with("PMPI") && !upper.starts_with("__MPI_")) return "";
  if (upper.find("_F08") != std::string::npos) return "the mpi_f08 module";
  // Fortran's mpi_comm_spawn_ is MPI_COMM_SPAWN.
  return symbol.ends_with('_') ? upper.substr(0, upper.find_last_not_of('_') + 1) : std::string(symbol);
}

}  // namespace

MpiChoice choose_from_listing(const std::string& name, std::string_view listing,
                              const std::string& own_libraries) {
  std::set<std::string> missing;
  bool mpich = false;
  bool another_mpich = false;
  for (const std::string_view line : split(listing, '\n')) {
    const auto fields = words(line);
    if (fields.size() < 3) continue;
    if (fields[0] == "libmpi.so.40" || fields[0] == "libmpi.so.20")
      return {"openmpi", name + " is linked to Open MPI"};
    if (is_mpich_library(fields[0])) {
      const auto path = line.substr(static_cast<std::size_t>(fields[2].data() - line.data()));
      mpich = true;
      another_mpich |= !path.starts_with(own_libraries + "/");
    }
    if (fields[0] == "undefined") missing.insert(feature_of(fields[2]));
  }
  missing.erase("");
  if (!mpich) return {std::string(own_mpi), name + " is linked to no MPI that berth knows", true};
  if (another_mpich) return {"mpich", name + " has another MPICH in its own search path"};
  if (missing.empty())
    return {std::string(own_mpi), name + " is linked to MPICH, and berth has all that it needs"};
  return {"mpich",
          fmt::format("{} needs {}, which berth lacks", name, listed({missing.begin(), missing.end()}))};
}

namespace {

MpiChoice choose_for_word(const std::string& word, const Program& program) {
  const std::string name = printable(word);
  Environment environment = current_environment();
  for (const auto& [variable_name, value] : program.variables) environment[variable_name] = value;
  const auto file = find_program(word, environment, program.directory);
  if (!file) return {std::string(own_mpi), name + " is not on this machine", true};
  const std::string loader = loader_of(*file);
  if (loader.empty() || loader != loader_of(berth_program()))
    return {std::string(own_mpi), name + " is a script, or loads no libraries in the usual way", true};
  const auto own_libraries = install_prefix() / "lib";
  prepend_to_path(environment, "LD_LIBRARY_PATH", own_libraries);
  // The loader finds $ORIGIN from the path that it is given.
  return choose_from_listing(
      name, loader_listing(loader, std::filesystem::canonical(*file), std::move(environment)), own_libraries);
}

// These run a command that stands among their arguments.
bool is_wrapper(const std::filesystem::path& program) {
  static const std::set<std::string> names = {
      "chrt", "env",     "gdb",     "hwloc-bind", "ionice", "ltrace",  "nice", "nohup",   "numactl",
      "perf", "prlimit", "setarch", "stdbuf",     "strace", "taskset", "time", "timeout", "valgrind"};
  return names.contains(program.filename());
}

}  // namespace

MpiChoice choose_by_linkage(const Program& program) {
  MpiChoice first = choose_for_word(program.arguments.front(), program);
  if (!first.indifferent || !is_wrapper(program.arguments.front())) return first;
  for (auto word = program.arguments.begin() + 1; word != program.arguments.end(); ++word) {
    if (MpiChoice choice = choose_for_word(*word, program); !choice.indifferent) return choice;
  }
  return first;
}

}  // namespace berth::launch
