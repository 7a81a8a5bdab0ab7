#include "queue/engines/torque/scheduler_link.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include "base/tcp.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"

namespace berth::torque {
namespace {

constexpr std::string_view contact_mark = "berth-sched";
constexpr const char* command_socket_name = "sched.socket";

// The scheduler answers between cycles, and a cycle waits for the server.
constexpr Seconds state_timeout{5};
constexpr Seconds command_timeout{60};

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
  // Everyone may connect, so that a user who is no manager is told so.
  return listen_at(std::filesystem::path(site.state) / command_socket_name, 0666);
}

Json send_command(const SiteFile& site, std::string_view name, Json arguments) {
  const Fd socket = connect_at(std::filesystem::path(site.state) / command_socket_name);
  if (!socket)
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
