#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/schedule/combiner.hpp"
#include "runtime/mpi/rma/window.hpp"

// The calls that read and change windows.
namespace berth::runtime::mpi {
namespace {

class AccessRequest final : public CompoundOperation {
 public:
  explicit AccessRequest(Pending access) : access_(std::move(access)) {}

  bool finished() const override { return access_->finished(); }
  std::string awaited() const override {
    return "rank " + std::to_string(access_->target()) + " to serve a window";
  }

 private:
  Pending access_;
};

MPI_Request request_awaiting(Pending access) {
  if (access) return request_for(std::make_unique<AccessRequest>(std::move(access)));
  // A wait for this request will return at once, and so will serve nobody.
  poll_and_yield();
  return completed_request;
}

Data checked_target(Window& window, const Target& target) {
  const RankMemory& memory = window.memory_of(checked_rank(target.rank, window.comm));
  if (!window.fenced && window.lock_on(target.rank) == Lock::none &&
      !(window.started && std::ranges::binary_search(*window.started, target.rank))) {
    reject(MPI_ERR_RMA_SYNC, "the target", target.rank, "and no epoch gives access to it");
  }
  // Any address will do for the check of the count and the type.
  Data data = checked_data(&window, target.count, target.type);
  MPI_Aint offset = 0;
  const bool overflows = __builtin_mul_overflow(target.displacement, memory.disp_unit, &offset);
  data.address = memory.base + offset;
  if (window.flavor == MPI_WIN_FLAVOR_DYNAMIC || data.size() == 0) return data;
  const MPI_Aint last = (target.count - 1) * data.type->extent;
  const MPI_Aint first = offset + data.type->true_lb;
  if (overflows || first + std::min(0L, last) < 0 ||
      first > memory.size - data.type->true_extent - std::max(0L, last))
    reject(MPI_ERR_RMA_RANGE, "the displacement", target.displacement,
           "and the data there is outside the window");
  return data;
}

// Completes the access with its target and size, and starts it.
Pending start_access(Access access, const Target& target, Window& window) {
  if (target.rank == MPI_PROC_NULL) return nullptr;
  access.target = checked_target(window, target);
  access.size = access.op == MPI_NO_OP ? access.target.size() : access.operand.size();
  if (access.size > access.target.size() || (access.result && access.size > access.result->size()))
    reject(MPI_ERR_TRUNCATE, "the size of the data", static_cast<long>(access.size),
           "more than the room for it");
  if (access.size == 0) return nullptr;
  if (access.op != MPI_REPLACE && access.op != MPI_NO_OP) {
    if (access.target.type->element == MPI_DATATYPE_NULL)
      fail(MPI_ERR_TYPE, "the target's datatype is made of more than one predefined type");
    checked_kernel(access.op, datatype_of(access.target.type->element));
  }
  return window.route->start(target.rank, access);
}

MPI_Op predefined(const Op& op) {
  if (op.function) fail(MPI_ERR_OP, "a window takes only predefined operations");
  return op.predefined;
}

Pending start_put(const Data& data, const Target& target, Window& window) {
  return start_access({.op = MPI_REPLACE, .atomic = false, .operand = data}, target, window);
}

Pending start_get(const Data& result, const Target& target, Window& window) {
  return start_access({.op = MPI_NO_OP, .atomic = false, .result = result}, target, window);
}

Pending start_fetch(const UncheckedData& operand, const Data& result, const Target& target, const Op& op,
                    Window& window) {
  const Data given = predefined(op) == MPI_NO_OP ? Data{} : operand.checked();
  return start_access({.op = op.predefined, .atomic = true, .operand = given, .result = result}, target,
                      window);
}

}  // namespace

void api::put(const Data& data, const Target& target, Window& window) { start_put(data, target, window); }

void api::get(const Data& result, const Target& target, Window& window) { start_get(result, target, window); }

void api::accumulate(const Data& data, const Target& target, const Op& op, Window& window) {
  start_access({.op = predefined(op), .atomic = true, .operand = data}, target, window);
}

void api::get_accumulate(const UncheckedData& operand, const Data& result, const Target& target, const Op& op,
                         Window& window) {
  start_fetch(operand, result, target, op, window);
}

void api::fetch_and_op(const void* operand, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                       const Op& op, Window& window) {
  if (rank == MPI_PROC_NULL) return;
  start_fetch({operand, 1, type}, checked_data(result, 1, type), {rank, displacement, 1, type}, op, window);
}

void api::compare_and_swap(const void* operand, const void* expected, void* result, MPI_Datatype type,
                           int rank, MPI_Aint displacement, Window& window) {
  if (rank == MPI_PROC_NULL) return;
  if (datatype_of(type).basic_elements != 1) fail(MPI_ERR_TYPE, "the datatype must be a single basic one");
  start_access({.op = MPI_REPLACE,
                .atomic = true,
                .operand = checked_data(operand, 1, type),
                .result = checked_data(result, 1, type),
                .expected = checked_data(expected, 1, type).dense_at(0)},
               {rank, displacement, 1, type}, window);
}

void api::rput(const Data& data, const Target& target, Window& window, MPI_Request& request) {
  request = request_awaiting(start_put(data, target, window));
}

void api::rget(const Data& result, const Target& target, Window& window, MPI_Request& request) {
  request = request_awaiting(start_get(result, target, window));
}

void api::raccumulate(const Data& data, const Target& target, const Op& op, Window& window,
                      MPI_Request& request) {
  accumulate(data, target, op, window);
  request = request_awaiting(nullptr);
}

void api::rget_accumulate(const UncheckedData& operand, const Data& result, const Target& target,
                          const Op& op, Window& window, MPI_Request& request) {
  request = request_awaiting(start_fetch(operand, result, target, op, window));
}

}  // namespace berth::runtime::mpi
