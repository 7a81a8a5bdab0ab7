#pragma once

// How commands reach `berth sched`.
//
// To read, from any host: the scheduler writes its address and a random token into an attribute of Torque's
// server. It gives its state to whoever sends that token, and so to exactly those whom the server lets read.
//
// To change anything, on the scheduler's own host: a command connects to a Unix socket in the site's state
// directory, and the scheduler asks the kernel who the caller is.

#include <filesystem>
#include <optional>
#include <string>

#include "base/fd.hpp"
#include "managers/torque/client.hpp"
#include "queue/engines/torque/scheduler_state.hpp"

namespace berth::torque {

// The server keeps this string resource for its scheduler, and acts on nothing in it.
inline constexpr const char* contact_attribute = "resources_available.other";

struct SchedulerContact {
  // HOST:PORT
  std::string address;
  std::string token;
};

std::string to_string(const SchedulerContact& contact);
// Returns nothing if the text is not one of berth's.
std::optional<SchedulerContact> parse_contact(std::string_view text);

// Throws if the scheduler does not answer within a few seconds.
SchedulerState fetch_state(const SchedulerContact& contact);

// The scheduler's end of the Unix socket, which does not block.
Fd listen_for_commands(const SiteFile& site);

// Has the scheduler carry out one command, and returns the result. It throws the scheduler's refusal.
Json send_command(const SiteFile& site, std::string_view name, Json arguments);

}  // namespace berth::torque
