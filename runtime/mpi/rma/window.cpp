#include "runtime/mpi/rma/window.hpp"

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/communicators/constructors.hpp"
#include "runtime/mpi/core/call_guard.hpp"
#include "runtime/mpi/core/hierarchy.hpp"
#include "runtime/mpi/rma/allocated_memory.hpp"
#include "runtime/mpi/rma/memory_route.hpp"
#include "runtime/mpi/rma/window_server.hpp"

// The calls that make, describe and free windows.
namespace berth::runtime::mpi {
namespace {

// The hints are kept only so that MPI_Win_get_info can report them. No access depends on them.
Info default_window_hints() {
  return {{{"no_locks", "false"},
           {"accumulate_ordering", "rar,raw,war,waw"},
           {"accumulate_ops", "same_op_no_op"},
           {"mpi_accumulate_granularity", "0"},
           {"same_size", "false"},
           {"same_disp_unit", "false"},
           {"alloc_shared_noncontig", "false"}}};
}

int checked_unit(MPI_Aint unit) {
  if (unit < 1 || !std::in_range<int>(unit))
    reject(MPI_ERR_DISP, "the displacement unit", unit, "which is not from 1 to INT_MAX");
  return static_cast<int>(unit);
}

// Returns where the parts of a window that the library allocates may start. It is 1 if they must be
// contiguous.
std::size_t agree_on_alignment(int flavor, const Info& hints, Comm& comm) {
  const bool is_contiguous = flavor == MPI_WIN_FLAVOR_SHARED && hints.get("alloc_shared_noncontig") != "true";
  const auto wishes =
      allgather_values(is_contiguous ? 1 : std::max(minimum_alignment(hints), shm::line_pair), comm);
  const auto [least, most] = std::ranges::minmax(wishes);
  return least == 1 ? 1 : most;
}

// The exchanges use the program's communicator, since that may have a collective region already.
MPI_Win make_window(int flavor, RankMemory own, const Info& hints, Comm& comm) {
  if (own.size < 0) reject(MPI_ERR_SIZE, "the size", own.size, "which is negative");
  const bool one_machine = !spans_machines(checked_intra(comm));
  if (flavor == MPI_WIN_FLAVOR_SHARED && !one_machine)
    fail(MPI_ERR_RMA_SHARED, "its ranks are on several machines");
  const bool uses_network = !one_machine && !comm.hierarchy->mixes_jobs;
  const bool allocates = flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
  const std::size_t alignment = allocates ? agree_on_alignment(flavor, hints, comm) : 1;
  // Shared memory is aligned only to a page.
  const bool allocates_shared = flavor == MPI_WIN_FLAVOR_SHARED ||
                                (allocates && alignment <= shm::page && (one_machine || uses_network));
  const auto shared_alignment =
      allocates_shared ? std::optional(std::min(alignment, shm::page)) : std::nullopt;

  const auto window = std::make_shared<Window>();
  window->comm = private_copy(comm);
  window->flavor = flavor;
  keep_asserted_memory_kinds(hints, window->comm.hints);
  window->locks.resize(comm.peers.size());
  window->hints = default_window_hints();
  api::win_set_info(*window, hints);
  if (flavor == MPI_WIN_FLAVOR_ALLOCATE && !allocates_shared) {
    window->own_memory.reset(allocate_private(static_cast<std::size_t>(own.size), alignment));
    own.base = address_of(window->own_memory.get());
  }
  // Others may send requests as soon as they know the handle.
  own.handle = window->handle = world().handles.windows.add(window).handle;
  try {
    window->rank_memories = allgather_values(own, comm);
    if (one_machine) window->route = route_in_machine(window->rank_memories, shared_alignment, comm);
    window->is_in_shared_memory = window->route != nullptr;
    if (!window->route)
      window->route =
          uses_network ? route_through_network(*window, shared_alignment, comm) : route_by_messages(*window);
  } catch (const Failure&) {
    world().handles.windows.remove(own.handle);
    throw;
  }
  return own.handle;
}

void* own_base(const Window& window) { return pointer_to(window.memory_of(window.comm.rank).base); }

void require_flavor(const Window& window, int flavor, const char* cause) {
  if (window.flavor != flavor) fail(MPI_ERR_RMA_FLAVOR, cause);
}

bool covers(const std::map<Address, MPI_Aint>& regions, Address start, std::size_t length) {
  const Address end = start + static_cast<Address>(length);
  auto region = regions.upper_bound(start);
  if (region != regions.begin()) --region;
  for (; start < end && region != regions.end() && region->first <= start; ++region)
    start = std::max(start, region->first + region->second);
  return start >= end;
}

const std::shared_ptr<Keyval>& window_key(int number) {
  return world().keyvals.at(number, ObjectKind::window);
}

}  // namespace

// Only the target knows what is attached. The origin's call has already returned, and cannot report the
// error.
void Window::require_attached(remote::Runs runs, ProcessId origin) const {
  if (flavor != MPI_WIN_FLAVOR_DYNAMIC) return;
  const std::lock_guard lock(attached_mutex);
  for (const remote::Run& run : runs) {
    for (std::size_t block = 0; block < run.count; ++block) {
      if (covers(attached, run.start_of(block), run.length)) continue;
      call_handler(
          MPI_ERRORS_ARE_FATAL, handle, "an access to a window",
          {MPI_ERR_RMA_RANGE, "rank " + std::to_string(origin) + " named memory that is not attached"});
    }
  }
}

int handle_error(const char* function, MPI_Win win) {
  const CallGuard guard(function, CallGuard::anytime);
  const auto* const window = running_world != nullptr ? world().handles.windows.find(win) : nullptr;
  return window != nullptr ? call_handler((*window)->errhandler, win, function, caught_failure())
                           : handle_error(function, MPI_COMM_NULL);
}

void api::win_create(void* base, MPI_Aint size, MPI_Aint disp_unit, const Info& hints, Comm& comm,
                     MPI_Win& win) {
  win = make_window(MPI_WIN_FLAVOR_CREATE, {address_of(base), size, checked_unit(disp_unit)}, hints, comm);
}

void api::win_allocate(MPI_Aint size, MPI_Aint disp_unit, const Info& hints, Comm& comm, void*& base,
                       MPI_Win& win) {
  win = make_window(MPI_WIN_FLAVOR_ALLOCATE, {0, size, checked_unit(disp_unit)}, hints, comm);
  base = own_base(window_of(win));
}

void api::win_allocate_shared(MPI_Aint size, MPI_Aint disp_unit, const Info& hints, Comm& comm, void*& base,
                              MPI_Win& win) {
  win = make_window(MPI_WIN_FLAVOR_SHARED, {0, size, checked_unit(disp_unit)}, hints, comm);
  base = own_base(window_of(win));
}

void api::win_create_dynamic(const Info& hints, Comm& comm, MPI_Win& win) {
  win = make_window(MPI_WIN_FLAVOR_DYNAMIC, {0, 0, 1}, hints, comm);
}

void api::win_attach(Window& window, void* base, MPI_Aint size) {
  require_flavor(window, MPI_WIN_FLAVOR_DYNAMIC, "the window is not dynamic");
  if (size < 0) reject(MPI_ERR_SIZE, "the size", size, "which is negative");
  const std::lock_guard lock(window.attached_mutex);
  window.attached[address_of(base)] = size;
}

void api::win_detach(Window& window, const void* base) {
  require_flavor(window, MPI_WIN_FLAVOR_DYNAMIC, "the window is not dynamic");
  const std::lock_guard lock(window.attached_mutex);
  if (window.attached.erase(address_of(base)) == 0)
    fail(MPI_ERR_BASE, "no memory is attached at that address");
}

void api::win_shared_query(Window& window, int rank, MPI_Aint& size, MPI_Aint& disp_unit, void*& base) {
  if (window.flavor == MPI_WIN_FLAVOR_DYNAMIC) fail(MPI_ERR_RMA_FLAVOR, "the window is dynamic");
  const auto first_nonempty =
      std::ranges::find_if(window.rank_memories, [](const RankMemory& e) { return e.size > 0; });
  const RankMemory& memory = rank != MPI_PROC_NULL ? window.memory_of(checked_rank(rank, window.comm))
                             : first_nonempty != window.rank_memories.end() ? *first_nonempty
                                                                            : window.memory_of(0);
  // Memory that this process cannot load from is reported as empty.
  size = window.is_in_shared_memory || &memory == &window.memory_of(window.comm.rank) ? memory.size : 0;
  disp_unit = memory.disp_unit;
  base = size > 0 ? pointer_to(memory.base) : nullptr;
}

void api::win_free(MPI_Win& win) {
  Window& window = window_of(win);
  if (window.started || window.completions ||
      std::ranges::count(window.locks, Lock::none) < window.comm.size())
    fail(MPI_ERR_RMA_SYNC, "an epoch is still open");
  window.attributes.erase_all(win);
  win_fence(MPI_MODE_NOSUCCEED, window);
  // The server ends with the last window that uses it, so what it is still sending must leave first.
  if (const auto server = world().window_server.lock(); server.use_count() == 2) server->await_sends();
  world().handles.windows.remove(std::exchange(win, MPI_WIN_NULL));
}

void api::win_get_group(Window& window, MPI_Group& group) { comm_group(window.comm, group); }

void api::win_set_info(Window& window, const Info& hints) {
  for (auto& [key, value] : window.hints.entries) value = std::string(hints.get(key).value_or(value));
}

void api::win_get_info(Window& window, MPI_Info& used) {
  Info info = window.hints;
  report_memory_kinds(window.comm, info);
  used = handle_for(std::move(info));
}

void api::win_set_name(Window& window, std::string_view name) { window.name = name; }
void api::win_get_name(MPI_Win win, TextBuffer name, int& length) {
  length = copy_text(win == MPI_WIN_NULL ? "MPI_WIN_NULL" : window_of(win).name, name);
}

void api::win_create_keyval(CopyFunction copy, DeleteFunction erase, int& key, void* state) {
  key = world().keyvals.add(ObjectKind::window, copy, erase, state);
}

void api::win_free_keyval(int& key) { world().keyvals.free(key, ObjectKind::window); }

void api::win_set_attr(Window& window, int key, void* value) {
  window.attributes.set(window.handle, window_key(key), value);
}

void api::win_get_attr(Window& window, int key, AttributeValue& value, int& flag) {
  RankMemory& own = window.rank_memories[static_cast<std::size_t>(window.comm.rank)];
  flag = 1;
  switch (key) {
    case MPI_WIN_BASE: value = {AttributeValue::pointer, own_base(window)}; break;
    case MPI_WIN_SIZE: value = {AttributeValue::pointer, &own.size}; break;
    case MPI_WIN_DISP_UNIT: value = {AttributeValue::pointer, &own.disp_unit}; break;
    case MPI_WIN_CREATE_FLAVOR: value = {.kind = AttributeValue::flavor, .constant = window.flavor}; break;
    case MPI_WIN_MODEL: value = {.kind = AttributeValue::memory_model, .constant = MPI_WIN_UNIFIED}; break;
    default: flag = window.attributes.get(*window_key(key), value);
  }
}

void api::win_delete_attr(Window& window, int key) {
  window.attributes.erase(window.handle, window_key(key)->number);
}

void api::win_create_errhandler(ErrorFunction function, MPI_Errhandler& handler) {
  handler = handle_for({ObjectKind::window, function});
}

void api::win_set_errhandler(Window& window, MPI_Errhandler handler) {
  window.errhandler = checked_handler(handler, ObjectKind::window);
}

void api::win_get_errhandler(Window& window, MPI_Errhandler& handler) { handler = window.errhandler; }

void api::win_call_errhandler(Window& window, int code) {
  call_handler(window.errhandler, window.handle, current_call, {code, "the program raised it"});
}

}  // namespace berth::runtime::mpi
