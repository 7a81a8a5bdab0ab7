#include "queue/sched/command_listener.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "queue/engines/torque/scheduler_link.hpp"

namespace berth::torque {
namespace {

// Any local user can connect, so this pause bounds the work that a flood of connections can cause.
constexpr std::chrono::milliseconds pause_between_callers{10};

}  // namespace

CommandListener::CommandListener(EventLoop& loop, const SiteFile& site, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)) {
  accept_from(listen_for_commands(site));
}

void CommandListener::accept_from(Fd listener) {
  loop_.when_readable(std::move(listener), [this](Fd ready) {
    if (Fd socket{::accept4(ready.get(), nullptr, nullptr, SOCK_CLOEXEC)}) serve(std::move(socket));
    loop_.after(pause_between_callers,
                [this, kept = std::make_shared<Fd>(std::move(ready))] { accept_from(std::move(*kept)); });
  });
}

void CommandListener::serve(Fd socket) {
  const ucred peer = peer_of(socket);
  const passwd* const entry =
      ::getpwuid(peer.uid);  // NOLINT(concurrency-mt-unsafe): no other thread calls it.
  const std::string user = entry != nullptr ? entry->pw_name : fmt::format("#{}", peer.uid);
  if (peer.uid != 0 && peer.uid != ::geteuid() && !handlers_.is_manager(user)) {
    const std::string refusal =
        frame({{"error", Error(fmt::format("{} is not one of this site's managers.", user),
                               "Those are root, the users in ADMIN1, and the managers of Torque's server.")
                             .what()}});
    ::send(socket.get(), refusal.data(), refusal.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return;
  }
  const std::uint64_t id = next_caller_++;
  callers_.try_emplace(id, loop_, std::move(socket), Framing::messages,
                       Connection::Handlers{[this, id, user](std::string_view request) {
                                              callers_.at(id).send(frame(answer(user, request)));
                                            },
                                            [this, id] { callers_.erase(id); }});
}

Json CommandListener::answer(const std::string& user, std::string_view request) const {
  try {
    const Json command = decode(request);
    return {
        {"result", handlers_.perform(user, command.at("verb").get<std::string>(), command.at("arguments"))}};
  } catch (const std::exception& fault) {
    return {{"error", fault.what()}};
  }
}

bool is_listed_manager(std::string_view managers, const std::string& user, const std::string& host) {
  return std::ranges::any_of(split(managers, ','), [&](std::string_view entry) {
    const auto parts = split(trim(entry), '@');
    if (parts.size() != 2 || parts[0] != user) return false;
    // The server writes a host with its domain, which this machine's own name may lack.
    const std::string pattern(parts[1]);
    return ::fnmatch(pattern.c_str(), host.c_str(), FNM_CASEFOLD) == 0 ||
           same_ignoring_case(split(pattern, '.').front(), host);
  });
}

}  // namespace berth::torque
