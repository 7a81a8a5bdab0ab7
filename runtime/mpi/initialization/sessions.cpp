#include <algorithm>
#include <array>
#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/call_guard.hpp"
#include "runtime/mpi/initialization/lifetime.hpp"

namespace berth::runtime::mpi {
namespace {

// The index is the thread level.
constexpr std::array<std::string_view, 4> thread_level_names = {
    "MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};

std::size_t wanted_thread_level(const Info& hints) {
  const std::string_view name = hints.get("thread_level").value_or(thread_level_names.back());
  const auto* const level = std::ranges::find(thread_level_names, name);
  if (level == thread_level_names.end())
    throw Failure(MPI_ERR_ARG,
                  "the hint thread_level is " + std::string(name) + ", which is no thread level");
  return static_cast<std::size_t>(level - thread_level_names.begin());
}

}  // namespace

int handle_error(const char* function, MPI_Session handle) {
  const CallGuard guard(function, CallGuard::anytime);
  const Session* const session = running_world != nullptr ? world().handles.sessions.find(handle) : nullptr;
  return session != nullptr ? call_handler(session->errhandler, handle, function, caught_failure())
                            : handle_error(function, MPI_COMM_NULL);
}

// A session always allows threads, because a later one may ask for them.
void api::session_init(const Info& hints, MPI_Errhandler errhandler, MPI_Session& handle) {
  checked_handler(errhandler, ObjectKind::session);
  const std::size_t wanted = wanted_thread_level(hints);
  current_call = "MPI_Session_init";
  const auto highest = static_cast<std::size_t>(acquire_world(WorldUser::session, true));
  const auto [added, session] = world().handles.sessions.add();
  session.handle = handle = added;
  session.errhandler = errhandler;
  session.hints.set("thread_level", thread_level_names.at(std::min(wanted, highest)));
  session.hints.set(memory_kinds_key, supported_memory_kinds(hints.get(memory_kinds_key).value_or("")));
}

void api::session_finalize(MPI_Session& handle) {
  session_of(handle).send_buffer.detach();
  // Until its next session or its exit, the process serves nobody. So what it has sent must leave now.
  await_abandoned_sends([&](const Request& request) {
    const Comm* const comm = find_comm(request.comm);
    return comm == nullptr || comm->session == handle;
  });
  world().progress.flush();
  world().handles.sessions.remove(std::exchange(handle, MPI_SESSION_NULL));
  release_world();
}

void api::session_get_info(Session& session, MPI_Info& used) { used = handle_for(session.hints); }

void api::session_get_num_psets(Session& /*all have the same*/, const Info& /*none applies*/, int& count) {
  count = static_cast<int>(process_set_names.size());
}

void api::session_get_nth_pset(Session& /*all have the same*/, const Info& /*none applies*/, int index,
                               int& length, char* name) {
  if (index < 0 || index >= std::ssize(process_set_names))
    reject(MPI_ERR_ARG, "the process set's number", index, "and there is no such set");
  if (length > 0) required(name, "pset_name");
  copy_text(process_set_names.at(static_cast<std::size_t>(index)), SizedText{name, &length});
}

void api::session_get_pset_info(Session& /*all have the same*/, std::string_view name, MPI_Info& info) {
  info = handle_for(Info{{{"mpi_size", std::to_string(process_set(name).size())}}});
}

void api::group_from_session_pset(Session& session, std::string_view name, MPI_Group& made) {
  made = handle_for(process_set(name), session.handle);
}

void api::session_create_errhandler(ErrorFunction function, MPI_Errhandler& handler) {
  handler = handle_for({ObjectKind::session, function});
}

void api::session_set_errhandler(Session& session, MPI_Errhandler handler) {
  session.errhandler = checked_handler(handler, ObjectKind::session);
}

void api::session_get_errhandler(Session& session, MPI_Errhandler& handler) { handler = session.errhandler; }

void api::session_call_errhandler(Session& session, int code) {
  call_handler(session.errhandler, session.handle, current_call, {code, "the program raised it"});
}

}  // namespace berth::runtime::mpi
