#pragma once

#include <sys/types.h>

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/bootstrap/pmi_connection.hpp"
#include "runtime/support/descriptor.hpp"

namespace berth::runtime {

// A rank's connection to its launcher, through PMI-1 or PMIx. A process without a launcher is a job of
// one rank, which MPI calls a singleton.
class PmiClient {
 public:
  // Throws if the process is one of several that a launcher has started with neither.
  PmiClient();

  int rank() const { return rank_; }
  int size() const { return size_; }

  // Which of the programs on mpirun's command line this is. It is the value of MPI_APPNUM.
  int program_number() const;

  // Returns what the launcher itself has put under the key, or "". berth's launcher may attach descriptors.
  std::string setting(const std::string& key, DescriptorPair* attached = nullptr) const;
  // Returns zero if there is no launcher, or it is outside this process's PID namespace.
  pid_t launcher_pid() const;

  // After the next barrier, any rank can get the bytes. Each rank has its own keys.
  void put(std::string_view key, std::string_view bytes) const;
  std::string get(std::string_view key, int owner) const;
  // While it waits, it calls `meanwhile` every millisecond.
  void barrier(const std::function<void()>& meanwhile = {}) const;
  // This is a barrier that returns the bytes that rank `owner` gave.
  std::string bcast(std::string_view key, const std::string& bytes, int owner) const;
  template <class Value>
  Value bcast_value(std::string_view key, const Value& value, int owner) const {
    auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    const std::string shared = bcast(key, {bytes.begin(), bytes.end()}, owner);
    if (shared.size() != bytes.size())
      throw std::runtime_error("the launcher gave a damaged value for " + std::string(key));
    shared.copy(bytes.data(), bytes.size());
    return std::bit_cast<Value>(bytes);
  }

  void finalize();
  [[noreturn]] void abort(int code) const;

 private:
  PmiConnection& connection() const;

  // It is null in a singleton, and after finalize().
  std::unique_ptr<PmiConnection> connection_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace berth::runtime
