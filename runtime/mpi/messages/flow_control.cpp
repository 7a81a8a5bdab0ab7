#include "runtime/mpi/messages/flow_control.hpp"

#include <algorithm>
#include <utility>

namespace berth::runtime::mpi {
namespace {

// The senders' reserves together stay near this, and so do their windows.
constexpr std::size_t allowance_of_all_senders = std::size_t{8} << 20;

}  // namespace

UnexpectedBudget::UnexpectedBudget(int processes)
    : reserve_(
          std::min(allowance_of_all_senders / static_cast<std::size_t>(processes), std::size_t{256} << 10)),
      senders_(processes) {}

bool UnexpectedBudget::charge(ProcessId sender, std::size_t bytes) {
  Sender& account = senders_[sender];
  account.bytes += bytes;
  total_ += bytes;
  if (total_ <= limit() || account.bytes <= reserve_ || account.throttled) return false;
  account.throttled = true;
  throttled_.push_back(sender);
  return true;
}

std::vector<ProcessId> UnexpectedBudget::refund(ProcessId sender, std::size_t bytes) {
  Sender& account = senders_[sender];
  account.bytes -= bytes;
  total_ -= bytes;
  if (throttled_.empty()) return {};
  // This lies well below the limit, so that senders are not throttled and released at every message.
  if (total_ <= limit() / 4 * 3) {
    for (const ProcessId each : throttled_) senders_[each].throttled = false;
    return std::exchange(throttled_, {});
  }
  if (!account.throttled || account.bytes > reserve_ / 2) return {};
  account.throttled = false;
  std::erase(throttled_, sender);
  return {sender};
}

// The least window holds four of the longest eager messages, so that a stream of them does not stall at each
// one.
std::size_t credit_window(std::size_t remote_processes) {
  return std::clamp(allowance_of_all_senders / std::max(remote_processes, std::size_t{1}),
                    std::size_t{256} << 10, std::size_t{4} << 20);
}

}  // namespace berth::runtime::mpi
