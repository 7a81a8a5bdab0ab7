#include <algorithm>
#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/point_to_point/fast_paths.hpp"
#include "runtime/support/flatten.hpp"

namespace berth::runtime::mpi {
namespace {

enum class RequestState { inactive, pending, finished };

RequestState state_of(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return RequestState::inactive;
  if (handle == completed_request) return RequestState::finished;
  const Request& request = request_of(handle);
  return !request.active      ? RequestState::inactive
         : request.finished() ? RequestState::finished
                              : RequestState::pending;
}

bool has_received(const Request& request) {
  return request.active && request.mode == RequestMode::receive &&
         request.transfer.state == Transfer::State::done;
}

// `request` is what the handle stands for, if anything.
void describe(MPI_Request handle, const Request* request, Status* status) {
  if (status == nullptr) return;
  // The standard's empty status is the only one whose error field a call for a single request sets.
  if (handle == MPI_REQUEST_NULL || (request != nullptr && !request->active)) status->error = MPI_SUCCESS;
  if (request != nullptr && has_received(*request)) return set_status(status, request->transfer);
  set_empty_status(status, request != nullptr && request->active && !request->operation &&
                               request->transfer.state == Transfer::State::cancelled);
}

void announce_completion(const Request* request) {
  if (request != nullptr && request->observer) request->observer->tell(RequestEvent::complete);
}

std::string awaited_by(const Request& request) {
  return request.operation ? request.operation->awaited() : describe_wait(request.transfer);
}

// Collects the outcomes of requests that are no longer pending, and frees them.
class Completions {
 public:
  // Returns the request's error code.
  int take(MPI_Request& handle, Status* status) {
    Request* const request = world().handles.requests.find(handle);
    describe(handle, request, status);
    const bool unusual =
        request != nullptr && request->active && (request->operation || request->transfer.truncated());
    const int code = unusual ? conclude(*request, status) : MPI_SUCCESS;
    announce_completion(request);
    if (request != nullptr && request->persistent_envelope) {
      request->active = false;
    } else {
      if (request != nullptr) world().handles.requests.remove(handle);
      handle = MPI_REQUEST_NULL;
    }
    return code;
  }

  void take_one_of_many(MPI_Request& handle, Status* statuses, std::size_t index) {
    const int code = take(handle, statuses != nullptr ? statuses + index : nullptr);
    if (statuses != nullptr) statuses[index].error = code;
  }

  // Throws the first failure that was collected, if any. A given code replaces the failure's own.
  void raise(std::optional<int> code = {}) const {
    if (failure_) throw Failure(code.value_or(failure_->code), failure_->what(), failure_->comm);
  }

 private:
  [[gnu::noinline]] int conclude(const Request& request, Status* status) {
    int code = MPI_SUCCESS;
    const auto attempt = [&](auto work) {
      try {
        work();
      } catch (const Failure& failure) {
        code = failure.code;
        if (!failure_) failure_ = std::make_unique<Failure>(failure);
      }
    };
    if (request.operation) {
      attempt([&] { request.operation->report(status); });
      attempt([&] { request.operation->release(); });
    } else if (has_received(request)) {
      attempt([&] { throw truncation(request.transfer, request.comm); });
    }
    return code;
  }

  std::unique_ptr<Failure> failure_;
};

void retire(MPI_Request& handle, Status* status) {
  Completions completions;
  completions.take(handle, status);
  completions.raise();
}

void retire_all(std::span<MPI_Request> handles, Status* statuses) {
  Completions completions;
  for (std::size_t index = 0; index < handles.size(); ++index)
    completions.take_one_of_many(handles[index], statuses, index);
  completions.raise(MPI_ERR_IN_STATUS);
}

// The condition remembers how far it got, so that waiting for N requests costs N checks and not N squared.
auto none_pending(std::span<const MPI_Request> handles) {
  return [handles]() mutable {
    while (!handles.empty() && state_of(handles.front()) != RequestState::pending)
      handles = handles.subspan(1);
    return handles.empty();
  };
}

// Returns the index of the first finished request, or MPI_UNDEFINED if none is active. It returns nothing if
// all the active ones are pending.
std::optional<int> first_finished(std::span<const MPI_Request> handles) {
  std::optional<int> answer = MPI_UNDEFINED;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    const RequestState state = state_of(handles[index]);
    if (state == RequestState::finished) return static_cast<int>(index);
    if (state == RequestState::pending) answer.reset();
  }
  return answer;
}

auto any_finished(std::span<const MPI_Request> handles) {
  return [handles] { return first_finished(handles).has_value(); };
}

auto first_pending(std::span<const MPI_Request> handles) {
  return [handles] {
    const auto is_pending = [](MPI_Request handle) { return state_of(handle) == RequestState::pending; };
    const auto others = std::ranges::count_if(handles, is_pending) - 1;
    return awaited_by(request_of(*std::ranges::find_if(handles, is_pending))) +
           (others > 0 ? " (and " + std::to_string(others) + " more)" : "");
  };
}

BERTH_FLATTEN [[gnu::noinline]] void complete_one_of_all(std::span<MPI_Request> handles, std::size_t index,
                                                         Status* statuses, Completions& completions) {
  if (state_of(handles[index]) == RequestState::pending) {
    const Request& request = request_of(handles[index]);
    world().progress.wait_until([&] { return request.finished(); }, first_pending(handles));
  }
  completions.take_one_of_many(handles[index], statuses, index);
}

void retire_first(std::span<MPI_Request> handles, int& index, Status* status) {
  index = first_finished(handles).value_or(MPI_UNDEFINED);
  index == MPI_UNDEFINED ? describe(MPI_REQUEST_NULL, nullptr, status)
                         : retire(handles[static_cast<std::size_t>(index)], status);
}

// Gives the indices of the finished requests, and their count, which is MPI_UNDEFINED if none is active.
std::span<const int> list_finished(std::span<const MPI_Request> handles, int& count, int* indices) {
  world().progress.poll_until_idle();
  std::size_t found = 0;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    if (state_of(handles[index]) == RequestState::finished) indices[found++] = static_cast<int>(index);
  }
  count = first_finished(handles) == MPI_UNDEFINED ? MPI_UNDEFINED : static_cast<int>(found);
  return {indices, found};
}

void retire_finished(std::span<MPI_Request> handles, int& count, int* indices, Status* statuses) {
  Completions completions;
  for (std::size_t place = 0; const int index : list_finished(handles, count, indices))
    completions.take_one_of_many(handles[static_cast<std::size_t>(index)], statuses, place++);
  completions.raise(MPI_ERR_IN_STATUS);
}

// Gives the status of a request that is not pending, and leaves the request as it is.
void inspect(MPI_Request handle, Status* status) {
  const Request* const request = world().handles.requests.find(handle);
  request != nullptr && request->active && request->operation ? request->operation->report(status)
                                                              : describe(handle, request, status);
  announce_completion(request);
}

void inspect_one_of_many(MPI_Request handle, Status* statuses, std::size_t index) {
  inspect(handle, statuses != nullptr ? statuses + index : nullptr);
  if (statuses != nullptr) statuses[index].error = MPI_SUCCESS;
}

bool is_in_use(MPI_Request handle) {
  const auto& operation = request_of(handle).operation;
  return state_of(handle) == RequestState::pending || (operation && !operation->can_be_destroyed());
}

}  // namespace

void api::wait(MPI_Request& handle, Status* status) {
  if (state_of(handle) == RequestState::pending) {
    const Request& request = request_of(handle);
    world().progress.wait_until([&] { return request.finished(); }, [&] { return awaited_by(request); });
  }
  retire(handle, status);
}

void api::test(MPI_Request& request, int& flag, Status* status) {
  flag = world().progress.test(none_pending({&request, 1})) ? 1 : 0;
  if (flag != 0) retire(request, status);
}

void api::waitall(std::span<MPI_Request> handles, Status* statuses) {
  Completions completions;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    Status* const status = statuses != nullptr ? statuses + index : nullptr;
    if (!fast_path::complete(handles[index], status)) {
      complete_one_of_all(handles, index, statuses, completions);
    } else if (status != nullptr) {
      status->error = MPI_SUCCESS;
    }
  }
  completions.raise(MPI_ERR_IN_STATUS);
}

void api::testall(std::span<MPI_Request> requests, int& flag, Status* statuses) {
  flag = world().progress.test(none_pending(requests)) ? 1 : 0;
  if (flag != 0) retire_all(requests, statuses);
}

void api::waitany(std::span<MPI_Request> requests, int& index, Status* status) {
  world().progress.wait_until(any_finished(requests), first_pending(requests));
  retire_first(requests, index, status);
}

void api::testany(std::span<MPI_Request> requests, int& index, int& flag, Status* status) {
  index = MPI_UNDEFINED;
  flag = world().progress.test(any_finished(requests)) ? 1 : 0;
  if (flag != 0) retire_first(requests, index, status);
}

void api::waitsome(std::span<MPI_Request> requests, int& count, int* indices, Status* statuses) {
  world().progress.wait_until(any_finished(requests), first_pending(requests));
  retire_finished(requests, count, indices, statuses);
}

void api::testsome(std::span<MPI_Request> requests, int& count, int* indices, Status* statuses) {
  world().progress.test(any_finished(requests));
  retire_finished(requests, count, indices, statuses);
}

void api::request_get_status(MPI_Request request, int& flag, Status* status) {
  flag = world().progress.test(none_pending({&request, 1})) ? 1 : 0;
  if (flag != 0) inspect(request, status);
}

void api::request_get_status_all(std::span<const MPI_Request> requests, int& flag, Status* statuses) {
  flag = world().progress.test(none_pending(requests)) ? 1 : 0;
  for (std::size_t index = 0; flag != 0 && index < requests.size(); ++index)
    inspect_one_of_many(requests[index], statuses, index);
}

void api::request_get_status_any(std::span<const MPI_Request> requests, int& index, int& flag,
                                 Status* status) {
  flag = world().progress.test(any_finished(requests)) ? 1 : 0;
  index = flag != 0 ? first_finished(requests).value_or(MPI_UNDEFINED) : MPI_UNDEFINED;
  if (flag != 0)
    inspect(index == MPI_UNDEFINED ? MPI_REQUEST_NULL : requests[static_cast<std::size_t>(index)], status);
}

void api::request_get_status_some(std::span<const MPI_Request> requests, int& count, int* indices,
                                  Status* statuses) {
  world().progress.test(any_finished(requests));
  for (std::size_t place = 0; const int index : list_finished(requests, count, indices))
    inspect_one_of_many(requests[static_cast<std::size_t>(index)], statuses, place++);
}

void api::request_free(MPI_Request& request) {
  if (request != completed_request) {
    if (const auto& operation = request_of(request).operation) operation->release();
    if (state_of(request) == RequestState::finished) announce_completion(&request_of(request));
    auto& abandoned = world().abandoned_requests;
    // Finished ones are removed only when the list is about to grow, so the amortised cost is constant.
    if (abandoned.size() == abandoned.capacity()) {
      std::erase_if(abandoned, [](MPI_Request old) {
        const bool over = !is_in_use(old);
        if (over) world().handles.requests.remove(old);
        return over;
      });
      abandoned.reserve(2 * abandoned.size());
    }
    is_in_use(request) ? abandoned.push_back(request) : world().handles.requests.remove(request);
  }
  request = MPI_REQUEST_NULL;
}

void api::cancel(MPI_Request& handle) {
  if (handle == completed_request) return;
  Request& request = request_of(handle);
  request.operation ? request.operation->cancel() : world().protocol.cancel(request.transfer);
}

}  // namespace berth::runtime::mpi
