#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/time.hpp"
#include "managers/pbs/status.hpp"
#include "managers/site_file.hpp"

// managers/torque/ talks to Torque through its own library, which pbs/library.hpp loads at run time. This
// header is the client of pbs_server.
//
// One query takes this path:
//  1. Client's constructor connects to the default server with pbs_connect.
//  2. A method such as jobs() looks up the library's function, here pbs_statjob, and calls it.
//  3. The library's linked lists are copied into Status values, and freed.
//
// These always hold:
//  - No pointer into the library's memory leaves this folder.
//  - A request that the server rejects throws Refused, so a caller can tell it from a lost connection.
namespace berth::torque {

using pbs::Attributes;
using pbs::Status;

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

  // Those of jobs() whose mtime is this or later.
  std::vector<Status> jobs_modified_since(Time time) const;
  // Changes the job's attributes, as qalter does. Variables in a Variable_List are added to the job's own.
  void alter(const std::string& job, const Attributes& changes) const;
  // Starts the job, as qrun does, on a location such as "n1:ppn=8+n2:ppn=8".
  void run(const std::string& job, const std::string& location) const;
  // Signals the job, as qsig does. The signal is a number, "suspend" or "resume".
  void signal(const std::string& job, const std::string& signal) const;
  // These three do what qrerun, qdel -m and qmgr do.
  void rerun(const std::string& job) const;
  void remove(const std::string& job, const std::string& message) const;
  void set_server_attribute(const std::string& name, const std::string& value) const;

 private:
  std::vector<Status> status(const char* call, const std::string& name,
                             const char* extension = nullptr) const;
  std::vector<Status> take_status_list(void* list) const;
  void check(int result) const;

  SiteFile site_;
  int* last_fault_;
  int (*disconnect_)(int);
  int connection_;
};

// Each name with its slots' numbers, in order of first mention.
using SlotList = std::vector<std::pair<std::string, std::set<int>>>;
// Reads a job's exec_host, such as "n1/0-3,6+n2/0". Old versions list each slot by itself: "n1/0+n1/1".
SlotList parse_exec_host(std::string_view text);
// Reads a node's jobs, such as "0-3,6/12.head,4/13.head". Here too, old versions list each slot by itself.
SlotList parse_node_jobs(std::string_view text);

// The variable by which a scheduler tells the prologues about a job, and the words that berth's puts in it.
inline constexpr const char* hint_variable = "PBS_SCHED_HINT";
inline constexpr std::string_view alone_hint = "berth-alone";
inline constexpr std::string_view unshared_hint = "berth-unshared";

}  // namespace berth::torque
