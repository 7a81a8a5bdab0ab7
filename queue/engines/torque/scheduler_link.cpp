#include "queue/engines/torque/scheduler_link.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/tcp.hpp"
#include "base/text.hpp"

namespace berth::torque {
namespace {

constexpr std::string_view contact_mark = "berth-sched";
constexpr const char* command_socket_name = "sched.socket";

// The scheduler answers between cycles, and a cycle waits for the server.
constexpr Seconds state_timeout{5};
constexpr Seconds command_timeout{60};

void limit_reads(const Fd& socket, Seconds timeout) {
  const timeval limit{.tv_sec = timeout.count()};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

// Calls bind or connect. The address goes through /proc, since a socket's path may have only 107 bytes.
int at_command_socket(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket, const SiteFile& site) {
  const Fd directory(::open(site.state.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/{}", directory.get(), command_socket_name);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

std::string to_string(const SchedulerContact& contact) {
  return fmt::format("{}/{}/{}", contact_mark, contact.address, contact.token);
}

std::optional<SchedulerContact> parse_contact(std::string_view text) {
  const auto fields = split(text, '/');
  if (fields.size() != 3 || fields[0] != contact_mark) return std::nullopt;
  return SchedulerContact{std::string(fields[1]), std::string(fields[2])};
}

SchedulerState fetch_state(const SchedulerContact& contact) {
  const Fd socket = connect_to(contact.address, state_timeout);
  limit_reads(socket, state_timeout);
  ::send(socket.get(), contact.token.data(), contact.token.size(), MSG_NOSIGNAL);
  const auto state = receive_message(socket.get(), "from " + contact.address);
  if (!state) throw Error(fmt::format("{} has closed the connection.", contact.address));
  return state->get<SchedulerState>();
}

Fd listen_for_commands(const SiteFile& site) {
  const std::filesystem::path path = std::filesystem::path(site.state) / command_socket_name;
  std::filesystem::remove(path);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Everyone may connect, so that a user who is no manager is told so.
  if (at_command_socket(::bind, socket, site) != 0 || ::chmod(path.c_str(), 0666) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0)
    throw_errno("listen on " + path.string());
  return socket;
}

Json send_command(const SiteFile& site, std::string_view name, Json arguments) {
  const Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (at_command_socket(::connect, socket, site) != 0)
    throw Error("`berth sched` does not run on this machine.",
                "Run this command where it does, as one of the site's managers.");
  limit_reads(socket, command_timeout);
  // A scheduler that refuses the caller answers without reading, so a failed write is no fault yet.
  const std::string request = frame({{"verb", name}, {"arguments", std::move(arguments)}});
  ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
  auto reply = receive_message(socket.get(), "from `berth sched`");
  if (!reply) throw Error("`berth sched` stopped before it answered.");
  if (reply->contains("error")) throw Error(reply->at("error").get<std::string>());
  return std::move(reply->at("result"));
}

}  // namespace berth::torque
