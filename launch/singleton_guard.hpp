#pragma once

#include <string>
#include <string_view>

// Keeps an Open MPI program from running as many unrelated jobs of one rank each.
//
// Open MPI does not speak PMI-1. Under berth's or MPICH's launcher each of its processes would start as a
// singleton, with an MPI_COMM_WORLD of its own. mpirun cannot see such a program behind a script or Python.
// So it sets a variable that asks Open MPI for a component that does not exist, and MPI_Init fails in every
// version. Open MPI's error quotes the component's name, which therefore gives the remedy.
namespace berth::launch {

// These change this process's environment, which the ranks inherit.
void forbid_singletons();
// Removes the guard, which this mpirun has inherited if a rank of another mpirun started it.
void allow_singletons();

// Whether a rank's output holds Open MPI's error about that component.
bool shows_refused_singleton(std::string_view output);
std::string singleton_message(const std::string& rank);

}  // namespace berth::launch
