#include "queue/server/starter_link.hpp"

#include "base/error.hpp"
#include "base/message.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"
#include "queue/engines/embedded/records.hpp"

namespace berth {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CgroupLimits, cpus, memory, closed_devices)
}  // namespace berth

namespace berth::embedded {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StartRequest, job, user, group, limits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CleanupRequest, user, shepherd, was_lost, tempdirs, began, others_since)

StarterRequest decode_starter_request(std::string_view bytes) {
  const Json request = decode_request(bytes);
  if (request.contains("start")) return request.at("start").get<StartRequest>();
  return request.at("clean_up").get<CleanupRequest>();
}

pid_t StarterLink::start(const StartRequest& request, std::span<const int> descriptors) const {
  return ask(encode({{"start", request}}), descriptors);
}

void StarterLink::clean_up(const CleanupRequest& request) const { ask(encode({{"clean_up", request}}), {}); }

pid_t StarterLink::ask(const std::string& request, std::span<const int> descriptors) const {
  const auto reply =
      send_with_descriptors(socket_.get(), request, descriptors) ? receive_packet(socket_) : std::nullopt;
  if (!reply) throw Error("the queue's starter has gone.");
  const auto pid = parse_integer(reply->bytes);
  if (!pid || *pid <= 0)
    throw Error("the queue's starter cannot start a process.", "The machine may have too many.");
  return static_cast<pid_t>(*pid);
}

}  // namespace berth::embedded
