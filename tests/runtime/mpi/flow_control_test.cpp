#include "runtime/mpi/messages/flow_control.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "tests/support/checks.hpp"

namespace berth::runtime::mpi {

TEST_CASE("senders that obey the throttle stay near the limit, and none stays throttled with nothing held") {
  constexpr std::size_t largest = 65536;
  for (const int senders : {1, 3, 64}) {
    test::Dice dice(static_cast<unsigned>(senders));
    UnexpectedBudget budget(senders);
    std::vector<std::pair<ProcessId, std::size_t>> held;
    std::vector<std::size_t> held_from(static_cast<std::size_t>(senders));
    std::vector<bool> told(held_from.size());
    std::size_t total = 0;
    std::size_t peak = 0;
    bool agrees = true;
    for (int step = 0; step < 60'000; ++step) {
      const bool filling = step / 10'000 % 2 == 0;
      ProcessId sender = dice.between(0, senders - 1);
      if (dice.one_in(8) != filling && !told[static_cast<std::size_t>(sender)]) {
        const auto size = static_cast<std::size_t>(dice.between(1, largest));
        held.emplace_back(sender, size);
        total += size, held_from[static_cast<std::size_t>(sender)] += size;
        told[static_cast<std::size_t>(sender)] = budget.charge(sender, size);
      } else if (!held.empty() && (!filling || dice.one_in(8))) {
        std::swap(held.back(),
                  held[static_cast<std::size_t>(dice.between(1, static_cast<int>(held.size())) - 1)]);
        const std::size_t size = held.back().second;
        sender = held.back().first;
        held.pop_back();
        total -= size, held_from[static_cast<std::size_t>(sender)] -= size;
        for (const ProcessId released : budget.refund(sender, size))
          told[static_cast<std::size_t>(released)] = false;
      }
      peak = std::max(peak, total);
      const auto index = static_cast<std::size_t>(sender);
      agrees &= told[index] == budget.throttles(sender);
      agrees &= !told[index] || (held_from[index] > 0 && total > UnexpectedBudget::limit() / 2);
    }
    CHECK(agrees);
    CHECK(peak > UnexpectedBudget::limit());
    CHECK(peak <= UnexpectedBudget::limit() / 8 * 9 + largest * held_from.size());
  }
}

TEST_CASE("one sender's flood does not throttle another that sends little") {
  UnexpectedBudget budget(8);
  CHECK(budget.charge(0, 2 * UnexpectedBudget::limit()));
  CHECK_FALSE(budget.charge(1, 65536));
}

}  // namespace berth::runtime::mpi
