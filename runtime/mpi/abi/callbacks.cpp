#include "runtime/mpi/abi/callbacks.hpp"

#include <mutex>
#include <set>

namespace berth::runtime::mpi::boundary {
namespace {

struct FortranProcedures {
  std::mutex mutex;
  std::set<AnyFunction> known;
};

// The set is never destroyed, because a program may call MPI as it exits.
FortranProcedures& fortran_procedures() {
  static auto* const all = new FortranProcedures;
  return *all;
}

}  // namespace

// A reduction or an error handler has no extra state, so a Fortran library cannot put a C function of its own
// in between. It calls this instead, and then gives the procedure itself to MPI_Op_create or its kin.
extern "C" [[gnu::visibility("default")]] void berth_note_fortran_procedure(AnyFunction procedure) {
  const std::scoped_lock lock(fortran_procedures().mutex);
  fortran_procedures().known.insert(procedure);
}

bool is_fortran_procedure(AnyFunction function) {
  const std::scoped_lock lock(fortran_procedures().mutex);
  return fortran_procedures().known.contains(function);
}

QueryFunction query_function(MPI_Grequest_query_function* function) {
  return adapted<QueryFunction>(function, [](auto* call, void* state, Status* status) {
    ::MPI_Status given{};
    write_status(*status, given);
    const int code = call(state, &given);
    status->source = domain::Rank::to_core(given.MPI_SOURCE);
    status->tag = domain::Tag::to_core(given.MPI_TAG);
    if (given.MPI_ERROR != MPI_SUCCESS) status->error = domain::ErrorCode::to_core(given.MPI_ERROR);
    status->bytes = count_in(given);
    status->cancelled = is_cancelled(given);
    return domain::ErrorCode::to_core(code);
  });
}

ExtentFunction extent_function(MPI_Datarep_extent_function* function) {
  return adapted<ExtentFunction>(function, [](auto* call, MPI_Datatype type, MPI_Aint* extent, void* state) {
    return call(domain::Datatype::to_program(type), extent, state);
  });
}

}  // namespace berth::runtime::mpi::boundary
