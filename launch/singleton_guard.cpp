#include "launch/singleton_guard.hpp"

#include <array>
#include <cstdlib>

#include "base/environment.hpp"

namespace berth::launch {
namespace {

// Hardly any script chooses components of these two frameworks. MPI_Init opens the first before it starts a
// daemon, through which the error could get lost. Versions before 3.0 have only the second.
constexpr std::array guard_variables = {"OMPI_MCA_hook", "OMPI_MCA_op"};
constexpr const char* guard_component = "none (start Open MPI programs with mpirun -mpi openmpi)";

}  // namespace

void forbid_singletons() {
  for (const char* const name : guard_variables) ::setenv(name, guard_component, 1);
}

void allow_singletons() {
  for (const char* const name : guard_variables) {
    if (variable(name) == guard_component) ::unsetenv(name);
  }
}

bool shows_refused_singleton(std::string_view output) {
  static const std::string error = std::string("Component: ") + guard_component;
  return output.find(error) != std::string_view::npos;
}

std::string singleton_message(const std::string& rank) {
  return rank +
         " runs a program that uses Open MPI, which needs its own launcher to form one job.\n"
         "Add -mpi openmpi.";
}

}  // namespace berth::launch
