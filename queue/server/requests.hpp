#pragma once

#include "base/message.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {

// Makes the Service's call of that name. Nothing if it has none.
std::optional<Json> perform_verb(Service& service, const std::string& name, const Json& arguments);

}  // namespace berth::embedded
