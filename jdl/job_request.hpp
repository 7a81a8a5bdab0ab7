#pragma once

#include <string>
#include <vector>

#include "jdl/document.hpp"
#include "jdl/geometry.hpp"

namespace berth::jdl {

struct JobRequest {
  Request request;
  // The terms of CERequirements, and the attributes, that ask for what berth cannot place.
  std::vector<std::string> unhonoured;
};

// Throws for a collection or a DAG.
JobRequest read_request(const Document& document, const CoresPerNode& cores_per_node);

}  // namespace berth::jdl
