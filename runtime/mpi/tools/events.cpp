#include "runtime/mpi/api.hpp"
#include "runtime/mpi/tools/tools.hpp"

// The library has no events, event sources or enumerations, which the standard allows. So every index, name
// and handle of one is invalid.
namespace berth::runtime::mpi {
namespace {

[[noreturn]] void refuse_with(int code) {
  tools::state();
  fail(code, "the library has no events, event sources or enumerations");
}

}  // namespace

void api::t_event_get_num(int& count) {
  tools::state();
  count = 0;
}

void api::t_source_get_num(int& count) { t_event_get_num(count); }

void api::t_enum_get_info() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_enum_get_item() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_callback_get_info() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_callback_set_info() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_copy() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_get_index() { refuse_with(MPI_T_ERR_INVALID_NAME); }
void api::t_event_get_info() { refuse_with(MPI_T_ERR_INVALID_INDEX); }
void api::t_event_get_source() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_get_timestamp() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_handle_alloc() { refuse_with(MPI_T_ERR_INVALID_INDEX); }
void api::t_event_handle_free() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_handle_get_info() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_handle_set_info() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_read() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_register_callback() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_event_set_dropped_handler() { refuse_with(MPI_T_ERR_INVALID_HANDLE); }
void api::t_source_get_info() { refuse_with(MPI_T_ERR_INVALID_INDEX); }
void api::t_source_get_timestamp() { refuse_with(MPI_T_ERR_INVALID_INDEX); }

}  // namespace berth::runtime::mpi
