#pragma once

#include <string>
#include <string_view>

#include "launch/protocol/program.hpp"

namespace berth::launch {

inline constexpr std::string_view own_mpi = "berth";

struct MpiChoice {
  std::string type;
  // A clause, such as "./a.out is linked to Open MPI".
  std::string reason;
  // The program is linked to no MPI that could be seen, so any will do.
  bool indifferent = false;
};

// Chooses from the dynamic loader's listing of the program's libraries, and of the symbols that
// it cannot find.
MpiChoice choose_from_listing(const std::string& name, std::string_view listing,
                              const std::string& own_libraries);

// Asks the loader, with berth's library first in its path. None of the program's code runs. Behind a wrapper
// such as env or nice, the first MPI program counts.
MpiChoice choose_by_linkage(const Program& program);

}  // namespace berth::launch
