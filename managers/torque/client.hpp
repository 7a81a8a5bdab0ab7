#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "managers/site_file.hpp"

namespace berth::torque {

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

// The server has understood a request, and said no. Any other Error means that the line to it has failed.
class Refused : public Error {
 public:
  Refused(int its_code, std::string_view cause) : Error(cause), code(its_code) {}

  // Torque's PBSE_ number.
  int code;
};
inline constexpr int unknown_job = 15001;
inline constexpr int wrong_state = 15018;

// A connection to the default server.
class Client {
 public:
  explicit Client(SiteFile site);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  Status server() const;
  std::vector<Status> queues() const;
  // With no name, all of them.
  std::vector<Status> nodes(const std::string& name = {}) const;
  // With no id, those in execution queues, and arrays as their members.
  std::vector<Status> jobs(const std::string& id = {}) const;

  // Variables in a Variable_List are added to the job's own.
  void alter(const std::string& job, const Attributes& changes) const;
  // On "n1:ppn=8+n2:ppn=8".
  void run(const std::string& job, const std::string& location) const;

 private:
  std::vector<Status> status(const char* call, const std::string& name,
                             const char* extension = nullptr) const;
  std::vector<Status> take_status_list(void* list) const;
  void check(int result) const;

  SiteFile site_;
  int* last_fault_;
  int connection_;
};

// Each name with its slots' numbers, in order of first mention.
using SlotList = std::vector<std::pair<std::string, std::set<int>>>;
// A job's exec_host: "n1/0-3,6+n2/0", or one by one as old versions have it.
SlotList parse_exec_host(std::string_view text);
// A node's jobs: "0-3,6/12.head,4/13.head", or likewise.
SlotList parse_node_jobs(std::string_view text);

// The variable by which a scheduler tells the prologues about a job, and the words that berth's puts in it.
inline constexpr const char* hint_variable = "PBS_SCHED_HINT";
inline constexpr std::string_view alone_hint = "berth-alone";
inline constexpr std::string_view unshared_hint = "berth-unshared";

}  // namespace berth::torque
