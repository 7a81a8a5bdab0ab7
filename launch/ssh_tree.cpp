#include "launch/ssh_tree.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <span>

#include "base/text.hpp"
#include "launch/starting_commands.hpp"

namespace berth::launch {
namespace {

// A relay writes this before and after the name of the node that a line is from.
constexpr char mark = '\x1f';

}  // namespace

std::vector<SshCall> calls_for(const SshTree& tree) {
  const std::size_t count = std::min(tree.fan_out, tree.nodes.size());
  const auto start_of = [&](std::size_t call) { return call * tree.nodes.size() / count; };
  std::vector<SshCall> calls;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t first = start_of(index);
    const std::span subtree = std::span(tree.nodes).subspan(first, start_of(index + 1) - first);
    SshCall call{first, tree.ssh, subtree.front().secret};
    std::string line = "exec";
    for (const std::string& word : tree.launch) line += " " + shell_word(word);
    if (subtree.size() > 1) {
      line += " --relay";
      call.input += frame(SshTree{tree.ssh, tree.launch, tree.fan_out, {subtree.begin() + 1, subtree.end()}});
    }
    call.command.insert(call.command.end(), {subtree.front().name, line});
    calls.push_back(std::move(call));
  }
  return calls;
}

NodeLine attribute_line(std::string_view line, std::string_view callee) {
  const std::size_t end = line.starts_with(mark) ? line.find(mark, 1) : std::string_view::npos;
  if (end == std::string_view::npos) return {callee, line};
  return {line.substr(1, end - 1), line.substr(end + 1)};
}

void relay(const SshTree& tree) {
  EventLoop loop;
  StartingCommands commands(loop);
  std::vector<SshCall> calls = calls_for(tree);
  std::size_t running = calls.size();
  for (SshCall& call : calls) {
    // If ssh fails here, mpirun tries by itself, and shows any error then.
    call.command.insert(call.command.begin() + 1, "-q");
    const auto pass_on = [&callee = tree.nodes[call.node].name](std::string_view line) {
      const auto [node, text] = attribute_line(line, callee);
      write_all(STDERR_FILENO, fmt::format("{0}{1}{0}{2}\n", mark, node, text), "standard error");
    };
    const auto ended = [&] {
      if (--running == 0) loop.stop();
    };
    commands.run(call.command, memory_file(call.input), {pass_on, ended});
  }
  loop.run();
}

}  // namespace berth::launch
