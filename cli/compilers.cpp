#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "launch/protocol/program.hpp"

namespace berth::cli {
namespace {

struct Wrapper {
  std::string name;
  std::string language;
  // The first that is set names the compiler.
  std::vector<std::string> variables;
  std::string default_compiler;
  std::string example_source;
  Arguments libraries{"-lmpich"};
  std::string interfaces = "MPI";
  // Where its mpi.h is, under berth's prefix.
  std::string include_folder = "include";
};

Wrapper with_standard_abi(Wrapper wrapper) {
  wrapper.libraries = {"-lmpi_abi"};
  wrapper.interfaces = "MPI, in the standard ABI";
  wrapper.include_folder = "include/mpi_abi";
  return wrapper;
}

Wrapper with_shmem(Wrapper wrapper) {
  wrapper.libraries.insert(wrapper.libraries.begin(), "-lberth-shmem");
  wrapper.interfaces = "OpenSHMEM and MPI";
  return wrapper;
}

Arguments compiler_for(const Wrapper& wrapper) {
  for (const std::string& name : wrapper.variables) {
    if (Arguments named = split_arguments(variable(name.c_str()).value_or("")).words; !named.empty())
      return named;
  }
  return {wrapper.default_compiler};
}

// With mpif.h, one routine is given buffers of several types. gfortran refuses that from release 10, and
// older releases refuse the option that allows it. The compiler may go by another name, such as f95.
bool refuses_mismatched_arguments(const std::string& compiler) {
  const auto file = launch::find_program(compiler, current_environment(), ".");
  if (!file || std::filesystem::canonical(*file).filename().native().find("gfortran") == std::string::npos)
    return false;
  const std::string release = run_to_end({.arguments = {compiler, "-dumpversion"}}).output;
  return parse_integer(split(trim(release), '.').front()) >= 10;
}

int compile(const Wrapper& wrapper, const Arguments& arguments) {
  if (arguments.empty() || arguments == Arguments{"--help"}) {
    const std::string synopsis = wrapper.name + " [-show] COMPILER-ARGUMENT...";
    const std::string summary = fmt::format(
        "Compile and link a {} program with berth's {}. -show prints the command in place of running it.\n"
        "{} names the compiler; the default is {}.",
        wrapper.language, wrapper.interfaces, listed(wrapper.variables, "or"), wrapper.default_compiler);
    const std::string example = fmt::format("{} -O2 {} -o hello", wrapper.name, wrapper.example_source);
    parse({.synopsis = synopsis, .summary = summary, .example = example, .fewest_operands = 1}, arguments);
  }
  Arguments command = compiler_for(wrapper);
  const auto add = [&](const Arguments& more) { command.insert(command.end(), more.begin(), more.end()); };
  if (wrapper.language == "Fortran" && std::ranges::any_of(command, refuses_mismatched_arguments))
    add({"-fallow-argument-mismatch"});
  command.push_back("-I" + (install_prefix() / wrapper.include_folder).native());
  add(arguments);
  const bool show = std::erase(command, "-show") > 0;

  const auto stops_early = [](const std::string& word) {
    return word == "-c" || word == "-S" || word == "-E" || word == "-M" || word == "-MM";
  };
  if (std::ranges::none_of(arguments, stops_early) && arguments != Arguments{"-v"}) {
    const std::string libraries = install_prefix() / "lib";
    // -Xlinker, because -Wl would split the path at a comma.
    add({"-L" + libraries, "-Xlinker", "-rpath", "-Xlinker", libraries, "-Wl,--enable-new-dtags"});
    add(wrapper.libraries);
  }
  if (!show) replace_process(command);
  std::ranges::transform(command, command.begin(), shell_word);
  fmt::print("{}\n", fmt::join(command, " "));
  return 0;
}

}  // namespace

int mpicc(const Arguments& arguments) {
  return compile({"mpicc", "C", {"BERTH_CC", "MPICH_CC"}, "cc", "hello.c"}, arguments);
}

int mpicxx(const Arguments& arguments) {
  return compile({"mpicxx", "C++", {"BERTH_CXX", "MPICH_CXX"}, "c++", "hello.cpp"}, arguments);
}

int mpicc_abi(const Arguments& arguments) {
  return compile(with_standard_abi({"mpicc_abi", "C", {"BERTH_CC", "MPICH_CC"}, "cc", "hello.c"}), arguments);
}

int mpicxx_abi(const Arguments& arguments) {
  return compile(with_standard_abi({"mpicxx_abi", "C++", {"BERTH_CXX", "MPICH_CXX"}, "c++", "hello.cpp"}),
                 arguments);
}

int oshcc(const Arguments& arguments) {
  return compile(with_shmem({"oshcc", "C", {"BERTH_CC"}, "cc", "hello.c"}), arguments);
}

int oshcxx(const Arguments& arguments) {
  return compile(with_shmem({"oshc++", "C++", {"BERTH_CXX"}, "c++", "hello.cpp"}), arguments);
}

int mpifort(const Arguments& arguments) {
  if (arguments != Arguments{"--help"} && !std::filesystem::exists(install_prefix() / "lib/libmpichfort.so"))
    throw Error("this berth was built without Fortran.", "Install gfortran, and build berth again.");
  return compile({.name = "mpifort",
                  .language = "Fortran",
                  .variables = {"BERTH_FC", "MPICH_FC", "MPICH_F90", "MPICH_F77"},
                  .default_compiler = "gfortran",
                  .example_source = "hello.f90",
                  .libraries = {"-lmpichfort", "-lmpich"}},
                 arguments);
}

}  // namespace berth::cli
