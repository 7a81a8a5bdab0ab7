#include "base/message.hpp"

#include <fmt/format.h>

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/nesting.hpp"

namespace berth {
namespace {

// The start of a CBOR item (RFC 8949, section 3). The argument is a value, a length or a count.
struct ItemHead {
  enum Type : std::uint8_t { byte_string = 2, text_string = 3, array = 4, map = 5, tag = 6 };
  Type type;
  std::uint64_t argument;
  bool is_float;
};

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Error("a message is cut short.");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

ItemHead take_item_head(std::string_view& bytes) {
  constexpr unsigned char first_float = 0xf9;
  const auto first = static_cast<unsigned char>(take_bytes(bytes, 1).front());
  ItemHead head{static_cast<ItemHead::Type>(first >> 5), first & 31U, first >= first_float};
  if (head.argument > 27 || head.type == ItemHead::tag)
    throw Error("a message has a tag or an item of indefinite length, which berth never writes.");
  if (head.argument < 24) return head;
  const std::uint64_t width = std::uint64_t{1} << (std::exchange(head.argument, 0) - 24);
  for (const char byte : take_bytes(bytes, width))
    head.argument = head.argument << 8 | static_cast<unsigned char>(byte);
  return head;
}

enum class Floats : bool { refused, allowed };

// nlohmann's decoder calls itself for each level, so a deep message would overflow the stack. Its SAX
// interface cannot set a limit, because strings of indefinite length nest without any event.
void check_items(std::string_view bytes, Floats floats) {
  // How many items are still to come at each open level.
  std::vector<std::uint64_t> remaining = {1};
  while (!remaining.empty()) {
    if (remaining.back()-- == 0) {
      remaining.pop_back();
      continue;
    }
    const auto [type, argument, is_float] = take_item_head(bytes);
    if (is_float && floats == Floats::refused) throw Error("a request has a number that is not whole.");
    if (type == ItemHead::byte_string || type == ItemHead::text_string) take_bytes(bytes, argument);
    if (type != ItemHead::array && type != ItemHead::map) continue;
    if (argument > bytes.size()) throw Error("a message is cut short.");
    if (std::ssize(remaining) > deepest_nesting)
      throw Error(fmt::format("a message is nested deeper than the limit of {} levels.", deepest_nesting));
    remaining.push_back(type == ItemHead::map ? 2 * argument : argument);
  }
}

}  // namespace

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_json(const Json& value) { fmt::print("{}\n", json_text(value)); }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string encode(const Json& value) {
  std::string bytes;
  Json::to_cbor(value, bytes);
  return bytes;
}

Json decode(std::string_view bytes) {
  check_items(bytes, Floats::allowed);
  return Json::from_cbor(bytes);
}

Json decode_request(std::string_view bytes) {
  check_items(bytes, Floats::refused);
  return Json::from_cbor(bytes);
}

std::string frame(const Json& message) {
  std::string bytes(frame_header_size, '\0');
  Json::to_cbor(message, bytes);
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(bytes.data()),
                               static_cast<std::uint32_t>(bytes.size() - frame_header_size));
  return bytes;
}

std::size_t frame_length(std::string_view header) {
  return boost::endian::load_big_u32(reinterpret_cast<const unsigned char*>(header.data()));
}

std::optional<Json> receive_message(int descriptor, std::string_view peer) {
  const std::string header = read_up_to(descriptor, frame_header_size, peer);
  if (header.size() < frame_header_size) return std::nullopt;
  const std::string body = read_up_to(descriptor, frame_length(header), peer);
  if (body.size() < frame_length(header)) return std::nullopt;
  return std::optional<Json>(std::in_place, decode(body));
}

}  // namespace berth
