#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "managers/site_file.hpp"

// managers/pbs/ has what Torque and OpenPBS have inherited alike: the library (library.hpp), the lists in
// which the server describes its objects (this header), and TM (task_manager.hpp).
namespace berth::pbs {

// A resource has its list's name before its own: "Resource_List.nodes".
using Attributes = std::map<std::string, std::string, std::less<>>;

// A job, a node, a queue or the server.
struct Status {
  std::string name;
  Attributes attributes;

  // Empty if it is not set.
  const std::string& operator[](std::string_view attribute) const;
  bool is_true(std::string_view attribute) const;
};

// The layout of the library's attrl.
struct AttributeLink {
  enum Operation { set = 0, add = 2, at_least = 6 };
  AttributeLink* next;
  const char* name;
  const char* resource;
  const char* value;
  Operation operation;
};

// Copies the library's list of batch_status, and frees it.
std::vector<Status> take_status_list(const SiteFile& site, void* list);

// The jobs that this node's mom has a record of.
std::set<std::string> jobs_of_mom(const SiteFile& site);

}  // namespace berth::pbs
