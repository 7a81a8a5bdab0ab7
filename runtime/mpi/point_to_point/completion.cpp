#include <algorithm>
#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/point_to_point/fast_paths.hpp"

namespace berth::mpi {
namespace {

enum class State { inactive, pending, finished };

State state_of(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return State::inactive;
  if (handle == finished_send) return State::finished;
  const Request& request = request_of(handle);
  return !request.active ? State::inactive : request.finished() ? State::finished : State::pending;
}

bool has_received(const Request& request) {
  return request.active && request.mode == Mode::receive && request.transfer.step == Transfer::Step::done;
}

void describe(const Request* request, MPI_Status* status) {
  if (status == nullptr) return;
  if (request != nullptr && has_received(*request)) return set_status(status, request->transfer);
  set_empty_status(status, request != nullptr && request->active && !request->activity &&
                               request->transfer.step == Transfer::Step::cancelled);
}

std::string awaited_by(const Request& request) {
  return request.activity ? request.activity->awaited() : describe_wait(request.transfer);
}

// Collects the outcomes of requests that are no longer pending, and frees them.
class Harvest {
 public:
  // Returns the request's error code.
  int take(MPI_Request& handle, MPI_Status* status) {
    Request* const request = world().requests.find(handle);
    describe(request, status);
    const bool unusual = request != nullptr && (request->activity || request->transfer.truncated());
    const int code = unusual ? conclude(*request, status) : MPI_SUCCESS;
    if (request != nullptr && request->as_made) {
      request->active = false;
    } else {
      if (request != nullptr) world().requests.remove(handle);
      handle = MPI_REQUEST_NULL;
    }
    return code;
  }

  void take_one_of_many(MPI_Request& handle, MPI_Status* statuses, std::size_t index) {
    const int code = take(handle, statuses != nullptr ? statuses + index : nullptr);
    if (statuses != nullptr) statuses[index].MPI_ERROR = code;
  }

  // With its own code, if none is given.
  void raise(std::optional<int> code = {}) const {
    if (failure_) throw Failure(code.value_or(failure_->code), failure_->what(), failure_->comm);
  }

 private:
  [[gnu::noinline]] int conclude(const Request& request, MPI_Status* status) {
    int code = MPI_SUCCESS;
    const auto attempt = [&](auto work) {
      try {
        work();
      } catch (const Failure& failure) {
        code = failure.code;
        if (!failure_) failure_ = std::make_unique<Failure>(failure);
      }
    };
    if (request.activity) {
      attempt([&] { request.activity->report(status); });
      attempt([&] { request.activity->release(); });
    } else if (has_received(request)) {
      attempt([&] { throw truncation(request.transfer, request.comm); });
    }
    return code;
  }

  std::unique_ptr<Failure> failure_;
};

void retire(MPI_Request& handle, MPI_Status* status) {
  Harvest harvest;
  harvest.take(handle, status);
  harvest.raise();
}

void retire_all(std::span<MPI_Request> handles, MPI_Status* statuses) {
  Harvest harvest;
  for (std::size_t index = 0; index < handles.size(); ++index)
    harvest.take_one_of_many(handles[index], statuses, index);
  harvest.raise(MPI_ERR_IN_STATUS);
}

// Remembers how far it got, so that waiting for N requests costs N checks and not N squared.
auto none_pending(std::span<const MPI_Request> handles) {
  return [handles]() mutable {
    while (!handles.empty() && state_of(handles.front()) != State::pending) handles = handles.subspan(1);
    return handles.empty();
  };
}

// The index of the first finished request, MPI_UNDEFINED if none is active, or nothing.
std::optional<int> first_finished(std::span<const MPI_Request> handles) {
  std::optional<int> answer = MPI_UNDEFINED;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    const State state = state_of(handles[index]);
    if (state == State::finished) return static_cast<int>(index);
    if (state == State::pending) answer.reset();
  }
  return answer;
}

auto any_finished(std::span<const MPI_Request> handles) {
  return [handles] { return first_finished(handles).has_value(); };
}

auto first_pending(std::span<const MPI_Request> handles) {
  return [handles] {
    const auto is_pending = [](MPI_Request handle) { return state_of(handle) == State::pending; };
    const auto others = std::ranges::count_if(handles, is_pending) - 1;
    return awaited_by(request_of(*std::ranges::find_if(handles, is_pending))) +
           (others > 0 ? " (and " + std::to_string(others) + " more)" : "");
  };
}

[[gnu::noinline, gnu::flatten]] void complete_one_of_all(std::span<MPI_Request> handles, std::size_t index,
                                                         MPI_Status* statuses, Harvest& harvest) {
  if (state_of(handles[index]) == State::pending) {
    const Request& request = request_of(handles[index]);
    world().messenger.wait_until([&] { return request.finished(); }, first_pending(handles));
  }
  harvest.take_one_of_many(handles[index], statuses, index);
}

void retire_first(std::span<MPI_Request> handles, int& index, MPI_Status* status) {
  index = first_finished(handles).value_or(MPI_UNDEFINED);
  index == MPI_UNDEFINED ? set_empty_status(status)
                         : retire(handles[static_cast<std::size_t>(index)], status);
}

void retire_finished(std::span<MPI_Request> handles, int& count, int* indices, MPI_Status* statuses) {
  count = first_finished(handles) == MPI_UNDEFINED ? MPI_UNDEFINED : 0;
  Harvest harvest;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    if (state_of(handles[index]) != State::finished) continue;
    indices[count] = static_cast<int>(index);
    harvest.take_one_of_many(handles[index], statuses, static_cast<std::size_t>(count++));
  }
  harvest.raise(MPI_ERR_IN_STATUS);
}

}  // namespace

void Activity::report(MPI_Status* status) { set_empty_status(status); }

MPI_Request request_for(std::unique_ptr<Activity> activity) {
  const auto [handle, request] =
      world().requests.add(Mode::standard, raw_data(nullptr, 0), Envelope{}, MPI_COMM_NULL);
  request.activity = std::move(activity);
  return handle;
}

MPI_Request finished_request(std::size_t bytes) {
  const Envelope nobody{no_process, {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG}};
  const auto [handle, request] =
      world().requests.add(Mode::receive, raw_data(nullptr, bytes), nobody, MPI_COMM_NULL);
  request.transfer.message_size = bytes;
  return handle;
}

void api::wait(MPI_Request& handle, MPI_Status* status) {
  if (state_of(handle) == State::pending) {
    const Request& request = request_of(handle);
    world().messenger.wait_until([&] { return request.finished(); }, [&] { return awaited_by(request); });
  }
  retire(handle, status);
}

void api::test(MPI_Request& request, int& flag, MPI_Status* status) {
  flag = world().messenger.test(none_pending({&request, 1})) ? 1 : 0;
  if (flag != 0) retire(request, status);
}

void api::waitall(std::span<MPI_Request> handles, MPI_Status* statuses) {
  Harvest harvest;
  const bool alone = gate == Gate::open;
  for (std::size_t index = 0; index < handles.size(); ++index) {
    MPI_Status* const status = statuses != nullptr ? statuses + index : nullptr;
    if (!alone || !shortcut::complete(handles[index], status)) {
      complete_one_of_all(handles, index, statuses, harvest);
    } else if (status != nullptr) {
      status->MPI_ERROR = MPI_SUCCESS;
    }
  }
  harvest.raise(MPI_ERR_IN_STATUS);
}

void api::testall(std::span<MPI_Request> requests, int& flag, MPI_Status* statuses) {
  flag = world().messenger.test(none_pending(requests)) ? 1 : 0;
  if (flag != 0) retire_all(requests, statuses);
}

void api::waitany(std::span<MPI_Request> requests, int& index, MPI_Status* status) {
  world().messenger.wait_until(any_finished(requests), first_pending(requests));
  retire_first(requests, index, status);
}

void api::testany(std::span<MPI_Request> requests, int& index, int& flag, MPI_Status* status) {
  index = MPI_UNDEFINED;
  flag = world().messenger.test(any_finished(requests)) ? 1 : 0;
  if (flag != 0) retire_first(requests, index, status);
}

void api::waitsome(std::span<MPI_Request> requests, int& count, int* indices, MPI_Status* statuses) {
  world().messenger.wait_until(any_finished(requests), first_pending(requests));
  retire_finished(requests, count, indices, statuses);
}

void api::testsome(std::span<MPI_Request> requests, int& count, int* indices, MPI_Status* statuses) {
  world().messenger.test(any_finished(requests));
  retire_finished(requests, count, indices, statuses);
}

void api::request_get_status(MPI_Request request, int& flag, MPI_Status* status) {
  flag = world().messenger.test(none_pending({&request, 1})) ? 1 : 0;
  if (flag == 0) return;
  const Request* const known = world().requests.find(request);
  known != nullptr && known->activity ? known->activity->report(status) : describe(known, status);
}

void api::request_free(MPI_Request& request) {
  if (request != finished_send) {
    if (const auto& activity = request_of(request).activity) activity->release();
    auto& abandoned = world().abandoned_requests;
    // Only when the list is about to grow, which keeps the cost of each call constant.
    if (abandoned.size() == abandoned.capacity()) {
      std::erase_if(abandoned, [](MPI_Request old) {
        const bool over = state_of(old) != State::pending;
        if (over) world().requests.remove(old);
        return over;
      });
      abandoned.reserve(2 * abandoned.size());
    }
    state_of(request) == State::pending ? abandoned.push_back(request) : world().requests.remove(request);
  }
  request = MPI_REQUEST_NULL;
}

void api::cancel(MPI_Request& handle) {
  if (handle == finished_send) return;
  Request& request = request_of(handle);
  request.activity ? request.activity->cancel() : world().messenger.cancel(request.transfer);
}

}  // namespace berth::mpi
