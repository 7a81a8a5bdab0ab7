#include "runtime/bootstrap/pmix_connection.hpp"

#include <dlfcn.h>
#include <pmix.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "runtime/transport/network/dynamic_library.hpp"

// This file uses none of pmix.h's function-like macros. From release 5 on they call into the library, which
// berth does not link, and the same build must work with releases 4.2 and 5.
namespace berth::runtime {
namespace {

DynamicLibrary load_libpmix() {
  try {
    DynamicLibrary library("libpmix.so.2", RTLD_LOCAL, "the launcher offers only PMIx, which");
    // Releases before 4.2 have the same file name, but lack this function.
    BERTH_FIND(library, PMIx_Value_destruct);
    return library;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string(error.what()) +
                             ". Install libpmix 4.2 or later on each node, or add its directory to "
                             "LD_LIBRARY_PATH, or use berth's mpirun or srun --mpi=pmi2");
  }
}

// PMIx_Init leaks a few bytes, for which a program that was built with LeakSanitizer would fail at its exit.
void call_leak_sanitizer(const char* function) {
  if (void* const address = ::dlsym(RTLD_DEFAULT, function)) reinterpret_cast<void (*)()>(address)();
}

pmix_info_t pmix_directive(std::string_view key) {
  pmix_info_t info{};
  key.copy(info.key, PMIX_MAX_KEYLEN);
  info.value.type = PMIX_BOOL;
  info.value.data.flag = true;
  return info;
}

// libpmix's thread reports the end of a nonblocking fence here.
class FenceResult {
 public:
  static void complete(pmix_status_t status, void* result) {
    auto& self = *static_cast<FenceResult*>(result);
    const std::lock_guard lock(self.mutex_);
    self.status_ = status;
    self.completed_.notify_one();
  }

  std::optional<pmix_status_t> wait_for(std::chrono::milliseconds limit) {
    std::unique_lock lock(mutex_);
    completed_.wait_for(lock, limit, [this] { return status_.has_value(); });
    return std::exchange(status_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable completed_;
  std::optional<pmix_status_t> status_;
};

class PmixConnection final : public PmiConnection {
 public:
  PmixConnection() {
    // libpmix's thread inherits this mask, and so never takes a signal that is meant for the program.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    call_leak_sanitizer("__lsan_disable");
    const pmix_status_t status = init_(&self_, nullptr, 0);
    call_leak_sanitizer("__lsan_enable");
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (status != PMIX_SUCCESS) {
      throw std::runtime_error(std::string("cannot reach the launcher's PMIx server: ") +
                               error_string_(status) +
                               ". If no launcher has started this process, unset PMIX_NAMESPACE");
    }
    const auto size = number(PMIX_JOB_SIZE, PMIX_RANK_WILDCARD);
    if (!size || std::cmp_greater_equal(self_.rank, *size))
      throw std::runtime_error("the launcher's PMIx server gives no job size that includes this rank");
    size_ = *size;
  }

  int rank() const override { return static_cast<int>(self_.rank); }
  int size() const override { return size_; }
  int program_number() const override { return number(PMIX_APPNUM, self_.rank).value_or(0); }

  std::string setting(const std::string& key, DescriptorPair* /*attached*/) const override {
    if (key == "PMI_process_mapping") return text(PMIX_ANL_MAP, PMIX_RANK_WILDCARD);
    return key == node_name_setting ? text(PMIX_HOSTNAME, self_.rank) : "";
  }

  // PMIx does not name the server's process. It is the parent, unless a wrapper stands between.
  pid_t launcher_pid() const override {
    const pid_t parent = ::getppid();
    return parent > 1 ? parent : 0;
  }

  void put(std::string_view key, std::string_view bytes) override {
    // PMIx stores no empty byte object, so each value ends in one extra byte.
    std::string padded = std::string(bytes) + '\0';
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {padded.data(), padded.size()};
    check(put_(PMIX_GLOBAL, std::string(key).c_str(), &value), "put " + std::string(key) + " through PMIx");
    has_uncommitted_ = true;
  }

  std::string get(std::string_view key, int owner) const override {
    const pmix_proc_t process = process_of(static_cast<pmix_rank_t>(owner));
    const std::string what = std::string(key) + " of rank " + std::to_string(owner);
    pmix_value_t* found = nullptr;
    check(get_(&process, std::string(key).c_str(), nullptr, 0, &found), "get " + what + " through PMIx");
    const Value value(found, release_);
    if (!value || value->type != PMIX_BYTE_OBJECT || value->data.bo.size == 0)
      throw std::runtime_error("the launcher gave a damaged value for " + what);
    return {value->data.bo.bytes, value->data.bo.size - 1};
  }

  void barrier(const std::function<void()>& meanwhile) override {
    if (std::exchange(has_uncommitted_, false)) check(commit_(), "commit values through PMIx");
    pmix_status_t status = fence_(nullptr, 0, &collect_data_, 1, FenceResult::complete, &fence_result_);
    if (status == PMIX_OPERATION_SUCCEEDED) return;
    if (status == PMIX_SUCCESS) status = await_fence(meanwhile);
    check(status, "pass the launcher's PMIx fence");
  }

  void finalize() override { check(finalize_(nullptr, 0), "finalize PMIx"); }

  void abort(int code) const override {
    const std::string message =
        "rank " + std::to_string(self_.rank) + " aborted the job with code " + std::to_string(code);
    abort_(abort_status(code), message.c_str(), nullptr, 0);
  }

 private:
  struct ReleaseValue {
    decltype(&PMIx_Value_destruct) destruct;

    void operator()(pmix_value_t* value) const {
      destruct(value);
      std::free(value);
    }
  };
  using Value = std::unique_ptr<pmix_value_t, ReleaseValue>;

  void check(pmix_status_t status, const std::string& action) const {
    if (status != PMIX_SUCCESS) throw std::runtime_error("cannot " + action + ": " + error_string_(status));
  }

  pmix_proc_t process_of(pmix_rank_t rank) const {
    pmix_proc_t process = self_;
    process.rank = rank;
    return process;
  }

  // Returns what the launcher gave at the start, or null. Without PMIX_OPTIONAL, the server would be asked
  // for a missing key, and might wait for it.
  Value job_value(const char* key, pmix_rank_t rank) const {
    const pmix_proc_t process = process_of(rank);
    const pmix_info_t optional = pmix_directive(PMIX_OPTIONAL);
    pmix_value_t* found = nullptr;
    return {get_(&process, key, &optional, 1, &found) == PMIX_SUCCESS ? found : nullptr, release_};
  }

  std::optional<int> number(const char* key, pmix_rank_t rank) const {
    const Value value = job_value(key, rank);
    if (!value || value->type != PMIX_UINT32 || !std::in_range<int>(value->data.uint32)) return std::nullopt;
    return static_cast<int>(value->data.uint32);
  }

  std::string text(const char* key, pmix_rank_t rank) const {
    const Value value = job_value(key, rank);
    return value && value->type == PMIX_STRING && value->data.string != nullptr ? value->data.string : "";
  }

  pmix_status_t await_fence(const std::function<void()>& meanwhile) {
    const std::chrono::milliseconds interval(meanwhile ? 1 : 60'000);
    for (;;) {
      if (const auto status = fence_result_.wait_for(interval)) return *status;
      if (meanwhile) meanwhile();
    }
  }

  DynamicLibrary library_ = load_libpmix();
  decltype(&PMIx_Init) init_ = BERTH_FIND(library_, PMIx_Init);
  decltype(&PMIx_Put) put_ = BERTH_FIND(library_, PMIx_Put);
  decltype(&PMIx_Commit) commit_ = BERTH_FIND(library_, PMIx_Commit);
  decltype(&PMIx_Fence_nb) fence_ = BERTH_FIND(library_, PMIx_Fence_nb);
  decltype(&PMIx_Get) get_ = BERTH_FIND(library_, PMIx_Get);
  decltype(&PMIx_Finalize) finalize_ = BERTH_FIND(library_, PMIx_Finalize);
  decltype(&PMIx_Abort) abort_ = BERTH_FIND(library_, PMIx_Abort);
  decltype(&PMIx_Error_string) error_string_ = BERTH_FIND(library_, PMIx_Error_string);
  ReleaseValue release_{BERTH_FIND(library_, PMIx_Value_destruct)};

  pmix_proc_t self_{};
  int size_ = 0;
  bool has_uncommitted_ = false;
  // These two are members because a fence still uses them if `meanwhile` throws.
  pmix_info_t collect_data_ = pmix_directive(PMIX_COLLECT_DATA);
  FenceResult fence_result_;
};

}  // namespace

std::unique_ptr<PmiConnection> connect_by_pmix() { return std::make_unique<PmixConnection>(); }

}  // namespace berth::runtime
