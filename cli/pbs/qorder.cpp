#include "cli/common/commands.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int qorder(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "qorder JOB JOB",
                                  .summary = "Exchange the places of two waiting jobs in the queue.",
                                  .example = "qorder 17 21",
                                  .fewest_operands = 2,
                                  .most_operands = 2},
                                 arguments);
  constexpr std::string_view remedy = "Lower the priority of one with qalter -p.";
  open_embedded_engine({"qorder", remedy, remedy})->swap_order(line.operands.front(), line.operands.back());
  return 0;
}

}  // namespace berth::cli
