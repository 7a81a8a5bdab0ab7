#include <fmt/format.h>

#include <map>

#include "launch/pmi_barrier.hpp"
#include "launch/protocol/secret.hpp"
#include "launch/ssh_tree.hpp"
#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

std::string secret_of(const std::string& node) { return fmt::format("{:>{}}", node, secret_length); }

// Makes the calls of the tree and of all its relays, and notes how many calls deep each node is.
void follow_calls(const SshTree& tree, int depth, std::map<std::string, int>& depths) {
  const std::vector<SshCall> calls = calls_for(tree);
  REQUIRE(calls.size() <= tree.fan_out);
  for (const SshCall& call : calls) {
    const std::string& node = call.command.at(1);
    REQUIRE(depths.emplace(node, depth).second);
    REQUIRE(call.input.starts_with(secret_of(node)));
    const bool is_relay = call.input.size() > secret_length;
    REQUIRE(call.command.at(2) == (is_relay ? "exec 'my berth' --relay" : "exec 'my berth'"));
    if (is_relay)
      follow_calls(decode(call.input.substr(secret_length + frame_header_size)).get<SshTree>(), depth + 1,
                   depths);
  }
}

std::string key_of(std::size_t rank) { return "address-" + std::to_string(rank); }

Barrier release_after_all_put(PmiBarrier& barrier, std::size_t nodes) {
  std::optional<Barrier> release;
  for (std::size_t node = 0; node < nodes; ++node) {
    CHECK_FALSE(release);
    release = barrier.enter({{{key_of(2 * node), "0123456789"}, {key_of(2 * node + 1), "0123456789"}}});
  }
  return release.value_or(Barrier{});
}

}  // namespace

TEST_CASE("a tree of ssh calls reaches each node once, with its own secret, in few steps") {
  for (const auto& [nodes, deepest] :
       {std::pair{1U, 1}, {32U, 1}, {33U, 2}, {1056U, 2}, {1057U, 3}, {4096U, 3}}) {
    SshTree tree{{"ssh"}, {"my berth"}, 32};
    for (unsigned node = 0; node < nodes; ++node)
      tree.nodes.push_back({"n" + std::to_string(node), secret_of("n" + std::to_string(node))});
    std::map<std::string, int> depths;
    follow_calls(tree, 1, depths);
    CHECK(depths.size() == nodes);
    CHECK(std::ranges::max_element(depths, {}, [](const auto& entry) { return entry.second; })->second ==
          deepest);
  }
}

TEST_CASE("a barrier carries the keys of a small job") {
  PmiBarrier barrier(64);
  const Barrier release = release_after_all_put(barrier, 64);
  CHECK(release.published.size() == 128);
  CHECK_FALSE(release.withholds_keys);
}

TEST_CASE("a node of a large job gets the keys of the nodes that it asks about, and all if it asks often") {
  constexpr std::size_t nodes = 4096;
  PmiBarrier barrier(nodes);
  const Barrier release = release_after_all_put(barrier, nodes);
  CHECK((release.published.empty() && release.withholds_keys));
  CHECK(barrier.answer(0, {key_of(7)}).published ==
        KeyValues{{key_of(6), "0123456789"}, {key_of(7), "0123456789"}});
  CHECK(barrier.answer(0, {"absent"}).published.empty());

  KeyValues known;
  std::size_t requests = 0;
  for (std::size_t rank = 0; rank < 2 * nodes; ++rank) {
    if (!known.contains(key_of(rank))) known.merge(barrier.answer(1, {key_of(rank)}).published), ++requests;
  }
  CHECK(known.size() == 2 * nodes);
  CHECK(requests == nodes / 8 + 1);
}

}  // namespace berth::launch
