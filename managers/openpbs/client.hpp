#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "managers/pbs/status.hpp"
#include "resources/amounts.hpp"

// managers/openpbs/ talks to OpenPBS. This header is the client of its server, and mom_hooks.hpp is what
// berth's hook does on a node.
namespace berth::openpbs {

// berth's two resources of a node. The first is consumable.
inline constexpr const char* contexts_resource = "contexts";
inline constexpr const char* sharing_resource = "ranks_per_context";

// A connection to the default server.
class Client {
 public:
  explicit Client(SiteFile site);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  pbs::Status server() const;
  std::vector<pbs::Status> queues() const { return status("pbs_statque", "", ""); }
  // With no name, all of them.
  std::vector<pbs::Status> vnodes(const std::string& name = {}) const {
    return status("pbs_statvnode", name, "");
  }
  // The jobs that have not finished. An array is followed by its members.
  std::vector<pbs::Status> jobs() const { return status("pbs_statjob", "", "t"); }
  // The job or array of that number, even if it has finished. The list is empty if the server does not know
  // it.
  std::vector<pbs::Status> jobs_numbered(std::int64_t number) const;

 private:
  std::vector<pbs::Status> status(const char* call, const std::string& name, const char* extension) const;
  std::vector<pbs::Status> take(void* list) const;

  SiteFile site_;
  int* last_fault_;
  int (*disconnect_)(int);
  int connection_;
};

// Reads a job's exec_host, such as "n1/0*4+n2/1+n1/2*4". It gives each host once, in the order of first
// mention. A host may have its mom's port after a colon.
struct HostCores {
  std::string host;
  Slots cores;
};
std::vector<HostCores> parse_exec_host(std::string_view text);

}  // namespace berth::openpbs
