#pragma once

#include <set>
#include <string>
#include <string_view>

#include "launch/protocol/program.hpp"

// Decides whether berth can serve a program, and sees to it that the program then loads berth's libraries.
//
// The node launcher puts those first in LD_LIBRARY_PATH, which is enough for most programs. One that has its
// own DT_RPATH, or whose MPI mpirun cannot see, also gets an audit module in LD_AUDIT
// (runtime/mpi/linking/redirect.c).
namespace berth::launch {

inline constexpr std::string_view own_mpi = "berth";

struct MpiChoice {
  std::string type;
  // A clause, such as "./a.out is linked to Open MPI".
  std::string reason;
  // The type of the MPI that the program was built with. It is empty if none could be seen, and then any will
  // do.
  std::string built_with;
  bool needs_redirect = true;
};

// What the dynamic loader's listing says of a program.
struct Linkage {
  std::string built_with;
  // The name of an MPI library whose ABI berth does not have.
  std::string other_abi;
  // Whether an MPI library was found outside berth's folder.
  bool finds_another_mpi = false;
  bool uses_gpu = false;
  // The parts of MPI whose symbols were not found, in a programmer's terms.
  std::set<std::string> missing;
};
Linkage read_listing(std::string_view listing, const std::string& own_libraries);

// Asks the loader. None of the program's code runs. Behind a wrapper such as env or nice, the first MPI
// program counts.
MpiChoice choose_by_linkage(const Program& program);

// Adds the audit module to the program's variables.
void redirect_to_own_libraries(Program& program);
// Takes berth's libraries out of this process's environment, where an outer mpirun may have put them.
void forget_own_libraries();

}  // namespace berth::launch
