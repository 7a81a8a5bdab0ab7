#include <algorithm>
#include <cstring>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/tools/tools.hpp"

namespace berth::runtime::mpi {

const std::array<tools::PerformanceVariable, 3> tools::performance_variables = {{
    {"packets_sent", MPI_T_PVAR_CLASS_COUNTER,
     "The packets that this process has sent. A step of a collective in shared memory counts as one.",
     []() -> std::uint64_t { return world().transports().record().sent; }},
    {"packets_received", MPI_T_PVAR_CLASS_COUNTER, "The same for the packets that it has received.",
     []() -> std::uint64_t { return world().transports().record().received; }},
    {"unexpected_bytes", MPI_T_PVAR_CLASS_LEVEL,
     "The memory of the messages that no receive has matched yet.",
     []() -> std::uint64_t { return world().protocol.unexpected_bytes(); }},
}};

namespace {

std::set<MPI_T_pvar_handle>& handles_in(MPI_T_pvar_session session) {
  return found(tools::state().sessions.find(session), MPI_T_ERR_INVALID_SESSION,
               "the session is null or freed");
}

const tools::PerformanceVariable& variable_behind(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  if (!handles_in(session).contains(handle))
    fail(MPI_T_ERR_INVALID_HANDLE, "the handle is not one of the session's");
  return tools::performance_variables[*tools::state().performance_handles.find(handle)];
}

// With MPI_T_PVAR_ALL_HANDLES, a call passes over the variables that it does not apply to.
void refuse_unless_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle, int code) {
  handles_in(session);
  if (handle == MPI_T_PVAR_ALL_HANDLES) return;
  variable_behind(session, handle);
  fail(code, "the variable can only be read");
}

}  // namespace

void api::t_pvar_get_num(int& count) {
  tools::state();
  count = static_cast<int>(tools::performance_variables.size());
}

void api::t_pvar_get_index(std::string_view name, int variable_class, int& index) {
  tools::state();
  const auto* const named =
      std::ranges::find(tools::performance_variables, name, &tools::PerformanceVariable::name);
  if (named == tools::performance_variables.end() || named->variable_class != variable_class)
    fail(MPI_T_ERR_INVALID_NAME, "no performance variable has that name and class");
  index = static_cast<int>(named - tools::performance_variables.begin());
}

void api::t_pvar_get_info(int index, SizedText name, int* verbosity, int* variable_class, MPI_Datatype* type,
                          MPI_T_enum* enumeration, SizedText meaning, int* bound_to, int* is_read_only,
                          int* is_continuous, int* is_atomic) {
  const auto& variable =
      tools::performance_variables[tools::checked_index(index, tools::performance_variables.size())];
  copy_text(variable.name, name);
  copy_text(variable.meaning, meaning);
  tools::give(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
  tools::give(variable_class, variable.variable_class);
  tools::give(type, MPI_UNSIGNED_LONG_LONG);
  tools::give(enumeration, MPI_T_ENUM_NULL);
  tools::give(bound_to, MPI_T_BIND_NO_OBJECT);
  tools::give(is_read_only, 1);
  tools::give(is_continuous, 1);
  tools::give(is_atomic, 0);
}

void api::t_pvar_session_create(MPI_T_pvar_session& session) {
  session = tools::state().sessions.add().handle;
}

void api::t_pvar_session_free(MPI_T_pvar_session& session) {
  for (const MPI_T_pvar_handle handle : handles_in(session))
    tools::state().performance_handles.remove(handle);
  tools::state().sessions.remove(std::exchange(session, MPI_T_PVAR_SESSION_NULL));
}

void api::t_pvar_handle_alloc(MPI_T_pvar_session session, int index, MPI_T_pvar_handle& handle, int& count) {
  std::set<MPI_T_pvar_handle>& handles = handles_in(session);
  handle = tools::state()
               .performance_handles.add(tools::checked_index(index, tools::performance_variables.size()))
               .handle;
  handles.insert(handle);
  count = 1;
}

void api::t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle& handle) {
  variable_behind(session, handle);
  handles_in(session).erase(handle);
  tools::state().performance_handles.remove(std::exchange(handle, MPI_T_PVAR_HANDLE_NULL));
}

void api::t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buffer) {
  const tools::PerformanceVariable& variable = variable_behind(session, handle);
  if (buffer == nullptr) fail(MPI_T_ERR_INVALID, "the buffer is a null pointer");
  const std::uint64_t value = running_world != nullptr ? variable.read() : 0;
  std::memcpy(buffer, &value, sizeof value);
}

void api::t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  refuse_unless_all(session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

void api::t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) { t_pvar_start(session, handle); }

void api::t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  refuse_unless_all(session, handle, MPI_T_ERR_PVAR_NO_WRITE);
}

void api::t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  variable_behind(session, handle);
  t_pvar_reset(session, handle);
}

void api::t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  t_pvar_write(session, handle);
}

}  // namespace berth::runtime::mpi
