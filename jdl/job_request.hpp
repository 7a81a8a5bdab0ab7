#pragma once

#include <string>
#include <vector>

#include "jdl/document.hpp"
#include "jdl/geometry.hpp"

// jdl/ reads gLite's Job Description Language, so that a grid job gets the cores and hosts that it describes.
//
// One `berth jdl submit` takes this path:
//  1. scanner.hpp and parser.hpp read the file as a ClassAd, and document.hpp looks up its attributes.
//     spelling.hpp warns of attributes that look misspelt.
//  2. read_request(), below, collects CpuNumber, HostNumber and their like, and the terms of CERequirements
//     (ce_requirements.hpp). geometry.hpp turns them into a Request.
//  3. job_wrapper.hpp writes the job's script, which copies its sandboxes in and out (sandboxes.hpp). A
//     parametric job becomes an array (parameters.hpp).
//
// On a CREAM CE, berth sees only the script that BLAH has written. blah.hpp puts the same Request into that.
//
// These always hold:
//  - An expression is never evaluated, and a fault in the file is reported with its line and column.
//  - A resource that berth cannot honour is named, and attributes that contradict each other are refused.
namespace berth::jdl {

struct JobRequest {
  Request request;
  // The terms of CERequirements, and the attributes, that ask for what berth cannot place.
  std::vector<std::string> unhonoured;
};

// Throws for a collection or a DAG.
JobRequest read_request(const Document& document, const CoresPerNode& cores_per_node);

}  // namespace berth::jdl
