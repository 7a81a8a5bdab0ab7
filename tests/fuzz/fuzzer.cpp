// libFuzzer's entry point. FUZZ_TARGET names the target.
#include "tests/fuzz/fuzzer.hpp"

#include <array>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <cstdint>
#include <cstdlib>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace berth::fuzz {
namespace {

// Built by g++, the code reports no coverage. Then a new kind of refusal is all that guides the search.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] std::array<std::uint8_t, 256> outcomes;

Target chosen_target() {
  Targets all = parser_targets();
  all.merge(protocol_targets());
  all.merge(record_targets());
  return all.at(variable("FUZZ_TARGET").value());
}

}  // namespace

std::vector<std::string> sections(const std::string& input, std::size_t count) {
  std::vector<std::string> parts;
  boost::iter_split(parts, input, boost::first_finder("\n%%\n"));
  parts.resize(count);
  return parts;
}

void require(bool invariant) {
  if (!invariant) std::abort();
}

}  // namespace berth::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace berth::fuzz;
  static const Target target = chosen_target();
  std::string ending;
  try {
    target({data, data + size});
  } catch (const berth::Error& refusal) {
    ending = refusal.what();
    require(!ending.empty());
    ending.erase(0, ending.size() - std::min<std::size_t>(ending.size(), 6));
  }
  outcomes.at(std::hash<std::string>{}(ending) % outcomes.size()) = 1;
  return 0;
}
