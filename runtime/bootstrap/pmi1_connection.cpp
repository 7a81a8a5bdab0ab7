#include "runtime/bootstrap/pmi1_connection.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <cerrno>
#include <cstdlib>
#include <span>
#include <stdexcept>

#include "base/whole_number.hpp"

namespace berth::runtime {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? whole_number_in<int>(value) : std::nullopt;
}

int required_number(const char* variable) {
  if (const auto number = number_in(variable)) return *number;
  throw std::runtime_error(std::string(variable) + " is not a number. Start the program with mpirun");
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

class Pmi1Connection final : public PmiConnection {
 public:
  Pmi1Connection() {
    if (rank_ >= size_) throw std::runtime_error("PMI_RANK is not below PMI_SIZE");
    if (!pmi1_socket()) {
      throw std::runtime_error("descriptor " + std::to_string(socket_) +
                               ", which PMI_FD names, is no longer the launcher's socket. A wrapper must "
                               "leave it open, as Python's subprocess does with close_fds=False");
    }
    ::fcntl(socket_, F_SETFD, FD_CLOEXEC);
    ask("cmd=init pmi_version=1 pmi_subversion=1");
    store_ = " kvsname=" + field(ask("cmd=get_my_kvsname"), "kvsname");
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int program_number() const override {
    return std::max(0, std::stoi(field(ask("cmd=get_appnum"), "appnum")));
  }

  std::string setting(const std::string& key, DescriptorPair* attached) const override {
    const std::string reply = exchange("cmd=get" + store_ + " key=" + key, {}, attached);
    return is_refusal(reply) ? "" : field(reply, "value");
  }

  // The launcher made the socket, so this finds it behind any number of wrappers.
  pid_t launcher_pid() const override {
    ucred maker{};
    socklen_t size = sizeof maker;
    return ::getsockopt(socket_, SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0 ? maker.pid : 0;
  }

  // The bytes go in hexadecimal, since a PMI value may hold no blank or "=".
  void put(std::string_view key, std::string_view bytes) override {
    std::string value;
    boost::algorithm::hex(bytes, std::back_inserter(value));
    ask("cmd=put" + store_ + key_field(key, rank_) + " value=" + value);
  }

  std::string get(std::string_view key, int owner) const override {
    return boost::algorithm::unhex(field(ask("cmd=get" + store_ + key_field(key, owner)), "value"));
  }

  void barrier(const std::function<void()>& meanwhile) override {
    if (is_refusal(exchange("cmd=barrier_in", meanwhile)))
      throw std::runtime_error("the launcher's barrier failed");
  }

  void finalize() override {
    ask("cmd=finalize");
    ::close(socket_);
  }

  void abort(int code) const override {
    if (!send_line(socket_, "cmd=abort exitcode=" + std::to_string(code))) return;
    // The launcher will kill this rank. If the rank exited first, the launcher might report that instead.
    char ignored = 0;
    TEMP_FAILURE_RETRY(::recv(socket_, &ignored, 1, 0));
  }

 private:
  std::string exchange(const std::string& request, const std::function<void()>& meanwhile = {},
                       DescriptorPair* attached = nullptr) const {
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

  std::string ask(const std::string& request) const {
    std::string reply = exchange(request);
    // The message leaves out a value, which may be the job's secret.
    if (is_refusal(reply))
      throw std::runtime_error("the launcher refused \"" + request.substr(0, request.find(" value=")) + "\"");
    return reply;
  }

  int socket_ = required_number("PMI_FD");
  int rank_ = required_number("PMI_RANK");
  int size_ = required_number("PMI_SIZE");
  std::string store_;
};

}  // namespace

std::optional<int> pmi1_socket() {
  const auto descriptor = number_in("PMI_FD");
  struct stat file {};
  return descriptor && ::fstat(*descriptor, &file) == 0 && S_ISSOCK(file.st_mode) ? descriptor : std::nullopt;
}

std::unique_ptr<PmiConnection> connect_by_pmi1() { return std::make_unique<Pmi1Connection>(); }

}  // namespace berth::runtime
