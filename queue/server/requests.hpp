#pragma once

#include "base/message.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {

// Calls the Service method that a client's request names. Returns nothing if there is no such method.
std::optional<Json> perform_request(Service& service, const std::string& name, const Json& arguments);

}  // namespace berth::embedded
