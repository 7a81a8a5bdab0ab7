#pragma once

#include <string>

#include "base/message.hpp"
#include "nodeagent/status/dashboard.hpp"

namespace berth {

// It needs no other file, and no script.
std::string board_page(const Board& board);
// For a terminal of so many rows, with or without ANSI colours.
std::string board_text(const Board& board, std::size_t rows, bool coloured);
// Prometheus's text format.
std::string board_metrics(const Board& board);

Json board_json(const BoardNode& node);
Json board_json(const BoardJob& job);

}  // namespace berth
