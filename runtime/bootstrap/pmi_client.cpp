#include "runtime/bootstrap/pmi_client.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "runtime/bootstrap/pmi1_connection.hpp"
#include "runtime/bootstrap/pmix_connection.hpp"
#include "runtime/transport/packet.hpp"

namespace berth::runtime {
namespace {

std::string_view launcher_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// One launcher may run inside another, and passes on that one's variables. So PMIx's variables count only if
// they are from the innermost launcher. A lone process does without PMIx, so that a shell under srun can run
// one program after another.
bool is_started_through_pmix() {
  const std::string_view job = launcher_variable("PMIX_NAMESPACE");
  if (job.empty() || pmi1_socket()) return false;
  if (const auto count = launcher_variable("OMPI_COMM_WORLD_SIZE"); !count.empty()) return count != "1";
  if (!launcher_variable("PMI_SIZE").empty() || !launcher_variable("PMI_PORT").empty()) return false;
  if (!job.starts_with("slurm.pmix.")) return true;
  return job.ends_with("." + std::string(launcher_variable("SLURM_STEP_ID"))) &&
         launcher_variable("SLURM_STEP_NUM_TASKS") != "1";
}

// Without PMI, each of a launcher's processes would silently run the whole problem alone.
void require_lone_process() {
  struct Launcher {
    // It holds the number of processes that the launcher started.
    const char* variable;
    const char* name;
    const char* remedy;
  };
  // Slurm comes last, since the others may run inside one of its steps.
  constexpr std::array launchers{
      Launcher{"OMPI_COMM_WORLD_SIZE", "Open MPI's launcher", "Let any wrapper pass on the PMIX_ variables"},
      Launcher{"PMI_SIZE", "the launcher", "Use berth's mpirun, and let any wrapper pass on PMI_FD"},
      Launcher{"SLURM_STEP_NUM_TASKS", "srun", "Use srun --mpi=pmi2 or --mpi=pmix, or berth's mpirun"}};
  for (const auto& [variable, name, remedy] : launchers) {
    const std::string count(launcher_variable(variable));
    if (count.empty() || count == "1") continue;
    throw std::runtime_error(std::string(name) + " started " + count +
                             " processes without PMI-1 or PMIx, so they cannot form one job. " + remedy +
                             ". To run each as a job of its own, put mpirun -np 1 before the program");
  }
  if (std::getenv("PMI_PORT") != nullptr) {
    throw std::runtime_error(
        "this launcher's PMI_PORT start-up is not supported. Use berth's mpirun, or srun --mpi=pmi2");
  }
}

// Returns null for a singleton.
std::unique_ptr<PmiConnection> connect_to_launcher() {
  const bool uses_pmix = is_started_through_pmix();
  if (!uses_pmix && std::getenv("PMI_FD") == nullptr) {
    require_lone_process();
    return nullptr;
  }
  // A rank whose launcher is killed would wait for its peers for ever.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  return uses_pmix ? connect_by_pmix() : connect_by_pmi1();
}

}  // namespace

PmiClient::PmiClient() : connection_(connect_to_launcher()) {
  if (!connection_) return;
  rank_ = connection_->rank();
  size_ = connection_->size();
  if (std::cmp_greater(size_, max_job_size))
    throw std::runtime_error("the job is past the limit of " + std::to_string(max_job_size) + " ranks");
}

PmiConnection& PmiClient::connection() const {
  if (!connection_) throw std::runtime_error("this process has no connection to a launcher");
  return *connection_;
}

int PmiClient::program_number() const { return connection_ ? connection_->program_number() : 0; }

std::string PmiClient::setting(const std::string& key, DescriptorPair* attached) const {
  return connection_ ? connection_->setting(key, attached) : "";
}

pid_t PmiClient::launcher_pid() const { return connection_ ? connection_->launcher_pid() : 0; }

void PmiClient::put(std::string_view key, std::string_view bytes) const { connection().put(key, bytes); }

std::string PmiClient::get(std::string_view key, int owner) const { return connection().get(key, owner); }

void PmiClient::barrier(const std::function<void()>& meanwhile) const { connection().barrier(meanwhile); }

std::string PmiClient::bcast(std::string_view key, const std::string& bytes, int owner) const {
  if (size_ == 1) return bytes;
  if (rank_ == owner) put(key, bytes);
  barrier();
  return rank_ == owner ? bytes : get(key, owner);
}

void PmiClient::finalize() {
  if (connection_) connection_->finalize();
  connection_.reset();
}

void PmiClient::abort(int code) const {
  std::fflush(nullptr);
  if (connection_) connection_->abort(code);
  ::_exit(abort_status(code));
}

}  // namespace berth::runtime
