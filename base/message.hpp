#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace berth {

using Json = nlohmann::json;

// JSON text, as commands print it for people and their scripts. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);
void print_json(const Json& value);
Json text_or_null(const std::string& text);

// For berth's own messages and records: CBOR, which keeps every byte of a string.
std::string encode(const Json& value);
// Throws if the bytes are malformed, or if their arrays and maps nest more than `deepest_nesting` levels.
Json decode(std::string_view bytes);
// The same for a request from another user, which may hold no floating-point number either. The JSON library
// would convert one to an integer without a check of its range.
Json decode_request(std::string_view bytes);

// On a stream, a message is its length in four big-endian bytes, then its encoding.
inline constexpr std::size_t frame_header_size = 4;
// A Connection treats a peer that announces a longer message as gone.
inline constexpr std::size_t longest_message = mebibytes(64);
std::string frame(const Json& message);
std::size_t frame_length(std::string_view header);

// Blocks. Gives nothing if the peer closes the stream first.
std::optional<Json> receive_message(int descriptor, std::string_view peer);

}  // namespace berth
