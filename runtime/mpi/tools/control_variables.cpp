#include <algorithm>
#include <cstring>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/tools/tools.hpp"

namespace berth::runtime::mpi {
namespace {

static_assert(std::is_same_v<std::size_t, unsigned long>, "a threshold is an MPI_UNSIGNED_LONG");

std::size_t threshold_behind(MPI_T_cvar_handle handle) {
  return found(tools::state().control_handles.find(handle), MPI_T_ERR_INVALID_HANDLE,
               "the handle is null or freed");
}

}  // namespace

void api::t_cvar_get_num(int& count) {
  tools::state();
  count = static_cast<int>(threshold_definitions.size());
}

void api::t_cvar_get_index(std::string_view name, int& index) {
  tools::state();
  const auto* const named = std::ranges::find(threshold_definitions, name, &ThresholdDefinition::name);
  if (named == threshold_definitions.end()) fail(MPI_T_ERR_INVALID_NAME, "no control variable has that name");
  index = static_cast<int>(named - threshold_definitions.begin());
}

void api::t_cvar_get_info(int index, SizedText name, int* verbosity, MPI_Datatype* type,
                          MPI_T_enum* enumeration, SizedText meaning, int* bound_to, int* scope) {
  const ThresholdDefinition& variable =
      threshold_definitions[tools::checked_index(index, threshold_definitions.size())];
  copy_text(variable.name, name);
  copy_text(variable.meaning, meaning);
  tools::give(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
  tools::give(type, MPI_UNSIGNED_LONG);
  tools::give(enumeration, MPI_T_ENUM_NULL);
  tools::give(bound_to, MPI_T_BIND_NO_OBJECT);
  tools::give(scope,
              variable.category == ThresholdDefinition::collectives ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_LOCAL);
}

void api::t_cvar_handle_alloc(int index, MPI_T_cvar_handle& handle, int& count) {
  handle =
      tools::state().control_handles.add(tools::checked_index(index, threshold_definitions.size())).handle;
  count = 1;
}

void api::t_cvar_handle_free(MPI_T_cvar_handle& handle) {
  threshold_behind(handle);
  tools::state().control_handles.remove(std::exchange(handle, MPI_T_CVAR_HANDLE_NULL));
}

void api::t_cvar_read(MPI_T_cvar_handle handle, void* buffer) {
  const std::size_t value = threshold_values[threshold_behind(handle)];
  if (buffer == nullptr) fail(MPI_T_ERR_INVALID, "the buffer is a null pointer");
  std::memcpy(buffer, &value, sizeof value);
}

void api::t_cvar_write(MPI_T_cvar_handle handle, const void* buffer) {
  const std::size_t index = threshold_behind(handle);
  if (buffer == nullptr) fail(MPI_T_ERR_INVALID, "the buffer is a null pointer");
  std::size_t value = 0;
  std::memcpy(&value, buffer, sizeof value);
  if (value > threshold_definitions[index].maximum)
    fail(MPI_T_ERR_INVALID, "the value is above the variable's maximum");
  threshold_values[index] = value;
}

}  // namespace berth::runtime::mpi
