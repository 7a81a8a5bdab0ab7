#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>

#include "runtime/support/descriptor.hpp"

namespace berth::runtime {

// A shell sees only the low byte of MPI_Abort's code, and an abort must not look like success.
constexpr int abort_status(int code) { return code != 0 && code % 256 == 0 ? 1 : code; }

// The key of the setting that holds the launcher's own name for this rank's node. Only PMIx has it.
inline constexpr const char* node_name_setting = "berth-node-name";

// One protocol for talking to a launcher. PmiClient chooses the protocol, and documents these methods.
class PmiConnection {
 public:
  PmiConnection() = default;
  PmiConnection(const PmiConnection&) = delete;
  PmiConnection& operator=(const PmiConnection&) = delete;
  virtual ~PmiConnection() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int program_number() const = 0;
  virtual std::string setting(const std::string& key, DescriptorPair* attached) const = 0;
  virtual pid_t launcher_pid() const = 0;

  virtual void put(std::string_view key, std::string_view bytes) = 0;
  virtual std::string get(std::string_view key, int owner) const = 0;
  virtual void barrier(const std::function<void()>& meanwhile) = 0;

  virtual void finalize() = 0;
  // Asks the launcher to end the job. If this returns, the caller must exit.
  virtual void abort(int code) const = 0;
};

}  // namespace berth::runtime
