#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string_view>

#include "base/mpi_thresholds.hpp"
#include "runtime/mpi/common/handle_table.hpp"

// tools/ is MPI_T. Its control variables are the thresholds of base/mpi_thresholds.hpp, and its performance
// variables are in the table below. Its calls return their errors, and call no error handler.
namespace berth::runtime::mpi::tools {

// Each counts from the start of the job, all the time, and can only be read. All are in the category
// `messages`.
struct PerformanceVariable {
  std::string_view name;
  int variable_class;
  std::string_view meaning;
  // This may be called only while MPI is initialized.
  std::uint64_t (*read)();
};
extern const std::array<PerformanceVariable, 3> performance_variables;

// What lasts from the first MPI_T_init_thread to the last MPI_T_finalize.
struct ToolState {
  // Each object is the index of a threshold.
  HandleTable<std::size_t, MPI_T_cvar_handle{0x30000000}> control_handles;
  // Each object lists a session's handles.
  HandleTable<std::set<MPI_T_pvar_handle>, MPI_T_pvar_session{0x34000000}> sessions;
  // Each object is the index of a performance variable.
  HandleTable<std::size_t, MPI_T_pvar_handle{0x3c000000}> performance_handles;
};

// Throws unless the interface is initialized.
ToolState& state();
// Also throws unless the index is below the count.
std::size_t checked_index(int index, std::size_t count);

// The program may give a null pointer for any result of a call that describes something.
template <class Value>
void give(Value* result, Value value) {
  if (result != nullptr) *result = value;
}

}  // namespace berth::runtime::mpi::tools
