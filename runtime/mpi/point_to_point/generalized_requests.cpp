#include "runtime/mpi/api.hpp"
#include "runtime/mpi/core/status.hpp"

namespace berth::runtime::mpi {
namespace {

class GeneralizedRequest final : public CompoundOperation {
 public:
  struct Callbacks {
    QueryFunction query;
    FreeFunction free;
    CancelFunction cancel;
    void* state;
  };

  explicit GeneralizedRequest(Callbacks callbacks) : callbacks_(callbacks) {}

  bool finished() const override { return complete_; }
  std::string awaited() const override { return "MPI_Grequest_complete"; }

  void report(Status* status) override {
    Status unwanted{};
    if (status == nullptr) status = &unwanted;
    set_empty_status(status);
    if (callbacks_.query)
      check_callback(callbacks_.query(callbacks_.state, status), "the request's query function");
  }

  void cancel() override {
    if (callbacks_.cancel)
      check_callback(callbacks_.cancel(callbacks_.state, complete_ ? 1 : 0), "the request's cancel function");
  }

  void release() override {
    released_ = true;
    free_if_over();
  }

  void complete() {
    if (!std::exchange(complete_, true)) free_if_over();
  }

 private:
  void free_if_over() const {
    if (complete_ && released_ && callbacks_.free)
      check_callback(callbacks_.free(callbacks_.state), "the request's free function");
  }

  Callbacks callbacks_;
  bool complete_ = false;
  bool released_ = false;
};

}  // namespace

void api::grequest_start(QueryFunction query, FreeFunction free, CancelFunction cancel, void* state,
                         MPI_Request& request) {
  request = request_for(
      std::make_unique<GeneralizedRequest>(GeneralizedRequest::Callbacks{query, free, cancel, state}));
}

void api::grequest_complete(MPI_Request request) {
  found(dynamic_cast<GeneralizedRequest*>(request_of(request).operation.get()), MPI_ERR_REQUEST,
        "it is not a generalized request")
      .complete();
}

}  // namespace berth::runtime::mpi
