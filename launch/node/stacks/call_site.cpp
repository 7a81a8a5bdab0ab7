#include "launch/node/stacks/call_site.hpp"

#include <sys/ptrace.h>

#include <cerrno>
#include <cstring>
#include <string_view>

namespace berth::launch {
namespace {

using namespace std::string_view_literals;

#ifdef __x86_64__
constexpr bool is_x86_64 = true;
#else
constexpr bool is_x86_64 = false;
#endif

std::optional<std::uint64_t> peek_word(pid_t thread, std::uint64_t address) {
  errno = 0;
  const long word = ::ptrace(PTRACE_PEEKDATA, thread, address, nullptr);
  return errno == 0 ? std::optional(static_cast<std::uint64_t>(word)) : std::nullopt;
}

bool has_opcode(std::optional<std::uint64_t> word, std::string_view opcode) {
  return word && std::memcmp(&*word, opcode.data(), opcode.size()) == 0;
}

// If the instruction at `address` has this opcode, this gives the address that its 32-bit displacement names.
// The displacement counts from the end of the instruction.
std::optional<std::uint64_t> relative_operand(pid_t thread, std::uint64_t address, std::string_view opcode) {
  const auto word = peek_word(thread, address);
  if (!word || !has_opcode(word, opcode)) return std::nullopt;
  const auto displacement = static_cast<std::int32_t>(*word >> (8 * opcode.size()));
  return address + opcode.size() + sizeof displacement +
         static_cast<std::uint64_t>(std::int64_t{displacement});
}

// Gives the slot of the global offset table through which an entry of the procedure linkage table jumps.
std::optional<std::uint64_t> slot_of_stub(pid_t thread, std::uint64_t stub) {
  constexpr auto endbr64 = "\xf3\x0f\x1e\xfa"sv;
  constexpr auto bnd_prefix = "\xf2"sv;
  constexpr auto jump_through_memory = "\xff\x25"sv;
  for (const std::string_view skipped : {endbr64, bnd_prefix}) {
    if (has_opcode(peek_word(thread, stub), skipped)) stub += skipped.size();
  }
  return relative_operand(thread, stub, jump_through_memory);
}

}  // namespace

std::optional<std::uint64_t> library_call_target(pid_t thread, std::uint64_t return_address) {
  if (!is_x86_64) return std::nullopt;
  const auto call_operand = [&](std::string_view opcode) {
    return relative_operand(thread, return_address - opcode.size() - sizeof(std::int32_t), opcode);
  };
  constexpr auto direct_call = "\xe8"sv;
  // Compilers use this one under -fno-plt.
  constexpr auto call_through_memory = "\xff\x15"sv;
  const auto stub = call_operand(direct_call);
  const auto slot = stub ? slot_of_stub(thread, *stub) : call_operand(call_through_memory);
  return slot ? peek_word(thread, *slot) : std::nullopt;
}

}  // namespace berth::launch
