#include "launch/node/pmi_server.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::launch {

PmiServer::PmiServer(int world_size, const std::string& mapping, pid_t ancestor)
    : world_size_(world_size), ancestor_(ancestor) {
  // MPICH reads lines of 1,024 bytes. berth's library reads any, and looks under the second key too.
  constexpr std::size_t longest_value = 960;
  key_values_[mapping.size() <= longest_value ? "PMI_process_mapping" : "berth-long-mapping"] = mapping;
}

PmiServer::Answer PmiServer::handle(std::string_view line, const Client& client) {
  KeyValues fields;
  for (const std::string_view word : words(line)) {
    const auto [name, value] = split_assignment(word);
    fields.emplace(name, value.value_or(""));
  }
  const std::string& command = fields["cmd"];
  if (command == "init" && fields["pmi_version"] == "1") {
    return {"cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n", Event::initialized};
  }
  if (command == "get_maxes") return {"cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024\n"};
  if (command == "get_appnum") return {fmt::format("cmd=appnum appnum={}\n", client.program)};
  if (command == "get_my_kvsname") return {"cmd=my_kvsname kvsname=berth\n"};
  if (command == "get_universe_size") return {fmt::format("cmd=universe_size size={}\n", world_size_)};
  if (command == "put") {
    key_values_[fields["key"]] = new_keys_[fields["key"]] = fields["value"];
    return {"cmd=put_result rc=0 msg=success\n"};
  }
  if (command == "get" && fields["key"] == "berth-launcher") {
    return {
        .reply = fmt::format("cmd=get_result rc=0 msg=success value={},{}\n", client.local_rank, ancestor_),
        .with_descriptors = true};
  }
  if (command == "get") {
    const std::string& key = fields["key"];
    if (!has_all_keys_ && !key_values_.contains(key)) return {.event = Event::missed_key, .key = key};
    return {reply_to_get(key)};
  }
  if (command == "barrier_in") return {"", Event::entered_barrier};
  if (command == "finalize") return {"cmd=finalize_ack\n", Event::finalized};
  if (command == "berth_crash") return {"", Event::crashed};
  if (command == "abort")
    return {"", Event::aborted, static_cast<int>(parse_integer(fields["exitcode"]).value_or(1))};
  throw Error(fmt::format("the PMI request {} is not supported.", quote(line)));
}

std::string PmiServer::reply_to_get(const std::string& key) const {
  const auto found = key_values_.find(key);
  if (found == key_values_.end()) return "cmd=get_result rc=-1 msg=key_not_found value=unknown\n";
  return fmt::format("cmd=get_result rc=0 msg=success value={}\n", found->second);
}

PmiServer::KeyValues PmiServer::take_published() { return std::exchange(new_keys_, {}); }

void PmiServer::learn(const KeyValues& published) {
  for (const auto& [key, value] : published) key_values_[key] = value;
}

}  // namespace berth::launch
