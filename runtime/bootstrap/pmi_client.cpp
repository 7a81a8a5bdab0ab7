#include "runtime/bootstrap/pmi_client.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <utility>

#include "runtime/transport/packet.hpp"

namespace berth::runtime {
namespace {

int number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = -1;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc{} || end != text.end() || number < 0) {
    throw std::runtime_error(std::string(variable) + " is not a number. Start the program with mpirun");
  }
  return number;
}

std::string field(const std::string& reply, const std::string& name) {
  const auto start = reply.find(" " + name + "=");
  if (start == std::string::npos) return {};
  const auto value = start + name.size() + 2;
  return reply.substr(value, reply.find_first_of(" \n", value) - value);
}

bool is_refusal(const std::string& reply) {
  const std::string code = field(reply, "rc");
  return !code.empty() && code != "0";
}

std::string key_field(std::string_view key, int owner) {
  return " key=" + std::string(key) + "-" + std::to_string(owner);
}

bool send_line(int socket, const std::string& request) {
  const std::string line = request + "\n";
  return TEMP_FAILURE_RETRY(::send(socket, line.data(), line.size(), MSG_NOSIGNAL)) == std::ssize(line);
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
      Launcher{"OMPI_COMM_WORLD_SIZE", "Open MPI's launcher", "Use berth's mpirun"},
      Launcher{"PMI_SIZE", "the launcher", "Use berth's mpirun, and let any wrapper pass on PMI_FD"},
      Launcher{"SLURM_STEP_NUM_TASKS", "srun", "Use srun --mpi=pmi2, or berth's mpirun"}};
  bool is_known_alone = false;
  for (const auto& [variable, name, remedy] : launchers) {
    const char* const count = std::getenv(variable);
    if (count == nullptr || *count == '\0') continue;
    if (std::string_view(count) != "1") {
      throw std::runtime_error(std::string(name) + " started " + count +
                               " processes without PMI-1, so they cannot form one job. " + remedy +
                               ". To run each as a job of its own, put mpirun -np 1 before the program");
    }
    is_known_alone = true;
  }
  if (std::getenv("PMI_PORT") != nullptr || (std::getenv("PMIX_RANK") != nullptr && !is_known_alone)) {
    throw std::runtime_error(
        "this launcher's PMIx or PMI_PORT start-up is not supported. Use berth's mpirun, or srun "
        "--mpi=pmi2");
  }
}

}  // namespace

PmiClient::PmiClient() {
  if (std::getenv("PMI_FD") == nullptr) {
    require_lone_process();
    return;
  }
  socket_ = number_in("PMI_FD");
  rank_ = number_in("PMI_RANK");
  size_ = number_in("PMI_SIZE");
  if (rank_ >= size_) throw std::runtime_error("PMI_RANK is not below PMI_SIZE");
  if (std::cmp_greater(size_, max_job_size))
    throw std::runtime_error("the job is past the limit of " + std::to_string(max_job_size) + " ranks");
  if (struct stat line{}; ::fstat(socket_, &line) != 0 || !S_ISSOCK(line.st_mode)) {
    throw std::runtime_error("descriptor " + std::to_string(socket_) +
                             ", which PMI_FD names, is no longer the launcher's socket. A wrapper must "
                             "leave it open, as Python's subprocess does with close_fds=False");
  }
  ::fcntl(socket_, F_SETFD, FD_CLOEXEC);
  // A rank whose launcher is killed would wait for its peers for ever.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ask("cmd=init pmi_version=1 pmi_subversion=1");
  store_ = " kvsname=" + field(ask("cmd=get_my_kvsname"), "kvsname");
}

std::string PmiClient::exchange(const std::string& request, const std::function<void()>& meanwhile,
                                DescriptorPair* attached) const {
  std::string reply;
  DescriptorPair unwanted;
  std::array<char, 1024> chunk{};
  const bool open = send_line(socket_, request);
  for (pollfd line{socket_, POLLIN}; open && meanwhile && ::poll(&line, 1, 1) <= 0;) meanwhile();
  while (!reply.ends_with('\n')) {
    const ssize_t got = open ? receive_descriptors(socket_, std::as_writable_bytes(std::span(chunk)),
                                                   attached != nullptr ? *attached : unwanted)
                             : 0;
    if (got <= 0) throw std::runtime_error("the launcher does not answer on PMI_FD");
    reply.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return reply;
}

std::string PmiClient::ask(const std::string& request) const {
  std::string reply = exchange(request);
  // The message leaves out a value, which may be the job's secret.
  if (is_refusal(reply))
    throw std::runtime_error("the launcher refused \"" + request.substr(0, request.find(" value=")) + "\"");
  return reply;
}

int PmiClient::program_number() const {
  return socket_ < 0 ? 0 : std::max(0, std::stoi(field(ask("cmd=get_appnum"), "appnum")));
}

std::string PmiClient::setting(const std::string& key, DescriptorPair* attached) const {
  if (socket_ < 0) return {};
  const std::string reply = exchange("cmd=get" + store_ + " key=" + key, {}, attached);
  return is_refusal(reply) ? "" : field(reply, "value");
}

// The launcher made the socket, so this finds it behind any number of wrappers.
pid_t PmiClient::launcher_pid() const {
  ucred maker{};
  socklen_t size = sizeof maker;
  return ::getsockopt(socket_, SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0 ? maker.pid : 0;
}

// The bytes go in hexadecimal, since a PMI value may hold no blank or "=".
void PmiClient::put(std::string_view key, std::string_view bytes) const {
  std::string value;
  boost::algorithm::hex(bytes, std::back_inserter(value));
  ask("cmd=put" + store_ + key_field(key, rank_) + " value=" + value);
}

std::string PmiClient::get(std::string_view key, int owner) const {
  return boost::algorithm::unhex(field(ask("cmd=get" + store_ + key_field(key, owner)), "value"));
}

void PmiClient::barrier(const std::function<void()>& meanwhile) const {
  if (is_refusal(exchange("cmd=barrier_in", meanwhile)))
    throw std::runtime_error("the launcher's barrier failed");
}

std::string PmiClient::bcast(std::string_view key, const std::string& bytes, int owner) const {
  if (size_ == 1) return bytes;
  if (rank_ == owner) put(key, bytes);
  barrier();
  return rank_ == owner ? bytes : get(key, owner);
}

void PmiClient::finalize() {
  if (socket_ < 0) return;
  ask("cmd=finalize");
  ::close(socket_);
  socket_ = -1;
}

void PmiClient::abort(int code) const {
  std::fflush(nullptr);
  if (socket_ >= 0 && send_line(socket_, "cmd=abort exitcode=" + std::to_string(code))) {
    // The launcher will kill this rank. If the rank exited first, the launcher might report that instead.
    char ignored = 0;
    TEMP_FAILURE_RETRY(::recv(socket_, &ignored, 1, 0));
  }
  ::_exit(code != 0 && code % 256 == 0 ? 1 : code);
}

}  // namespace berth::runtime
