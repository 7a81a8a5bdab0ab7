#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>

namespace berth::launch {

// The launcher's side of the PMI-1 wire protocol, for the ranks of one node. It does no input or output.
class PmiServer {
 public:
  using KeyValues = std::map<std::string, std::string>;
  enum class Event { none, initialized, entered_barrier, finalized, aborted, crashed, missed_key };

  struct Answer {
    // A whole line, or nothing if the rank must wait.
    std::string reply;
    Event event = Event::none;
    int abort_code = 0;
    // The reply must go by send_rank_descriptors().
    bool with_descriptors = false;
    // The key that mpirun must be asked for. The rank's reply is then that of reply_to_get().
    std::string key;
  };

  static constexpr std::string_view barrier_reply = "cmd=barrier_out\n";
  // berth's library adds a request to PMI-1, which a rank sends when it crashes. This reply lets it die.
  static constexpr std::string_view crash_reply = "cmd=berth_crash_ack\n";

  // The rank that a request comes from.
  struct Client {
    std::size_t program = 0;
    std::size_t local_rank = 0;
  };

  // `mapping` is PMI_process_mapping. `ancestor` is from ancestor_of_ranks().
  PmiServer(int world_size, const std::string& mapping, pid_t ancestor);

  // Throws on a command that it does not know.
  Answer handle(std::string_view line, const Client& client);

  // What this node's ranks have put since the last call.
  KeyValues take_published();
  // Stores keys of other nodes, as mpirun sends them.
  void learn(const KeyValues& published);
  // From now on, a key that this node lacks may still exist.
  void expect_withheld_keys() { has_all_keys_ = false; }
  std::string reply_to_get(const std::string& key) const;

 private:
  int world_size_;
  pid_t ancestor_;
  KeyValues key_values_;
  KeyValues new_keys_;
  bool has_all_keys_ = true;
};

}  // namespace berth::launch
