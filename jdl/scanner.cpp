#include "jdl/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/text.hpp"

namespace berth::jdl {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}
bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

std::size_t skip_blanks(const Source& source, std::size_t at) {
  const std::string_view text = source.text;
  while ((at = std::min(text.find_first_not_of(" \t\r\n\f\v", at), text.size())) < text.size()) {
    if (text[at] == '#' || text.substr(at, 2) == "//") {
      at = text.find_first_of("\r\n", at);
    } else if (text.substr(at, 2) == "/*") {
      const auto close = text.find("*/", at + 2);
      if (close == std::string_view::npos)
        throw source.fault(at, "this comment is never closed.", "End it with */.");
      at = close + 2;
    } else {
      break;
    }
  }
  return at;
}

// Leaves `at` on the escape's last character. As in ClassAds, one that means nothing stands for itself.
char read_escape(std::string_view text, std::size_t& at) {
  constexpr std::string_view letters = "abfnrtv";
  if (const auto known = letters.find(text[at]); known != std::string_view::npos)
    return "\a\b\f\n\r\t\v"[known];
  const std::string_view digits = text.substr(at, text[at] <= '3' ? 3 : 2);
  const std::size_t length = std::min(digits.find_first_not_of("01234567"), digits.size());
  if (length == 0) return text[at];
  at += length - 1;
  return static_cast<char>(std::stoi(std::string(digits.substr(0, length)), nullptr, 8));
}

Token read_quoted(const Source& source, std::size_t begin) {
  const std::string_view text = source.text;
  Token token{text[begin] == '"' ? Token::Kind::string : Token::Kind::name, {}, begin};
  for (std::size_t at = begin + 1; at < text.size(); ++at) {
    if (text[at] == text[begin]) {
      token.end = at + 1;
      return token;
    }
    if (text.substr(at, 2) == "\r\n") continue;
    token.text += text[at] == '\\' && at + 1 < text.size() ? read_escape(text, ++at) : text[at];
    if (token.text.back() == '\0') throw source.fault(at, "a string cannot hold a NUL.");
  }
  throw source.fault(begin, "this quote is never closed.", "Inside a string, write a quote as \\\".");
}

// Scans a number with any fraction, exponent or scale letter. Its value is read only where it is needed.
std::size_t end_of_number(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); ++at) {
    const bool is_sign = (text[at] == '+' || text[at] == '-') && (text[at - 1] == 'e' || text[at - 1] == 'E');
    if (!is_word_letter(text[at]) && text[at] != '.' && !is_sign) break;
  }
  return at;
}

bool is_number(const std::string& text) {
  char* end = nullptr;
  std::strtod(text.c_str(), &end);
  const std::string_view scale = end;
  return scale.empty() || (scale.size() == 1 && scale.find_first_of("BKMGTbkmgt") == 0);
}

}  // namespace

std::string Source::place(std::size_t offset) const {
  const std::string_view before = std::string_view(text).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return fmt::format("{}{}{}:{}", name, name.ends_with(", at") ? " " : ":",
                     std::ranges::count(before, '\n') + 1,
                     std::ssize(line) - std::ranges::count_if(line, continues_character) + 1);
}

Error Source::fault(std::size_t offset, std::string_view cause, std::string_view remedy) const {
  return Error(fmt::format("{}: {}", place(offset), cause), remedy);
}

Token next_token(const Source& source, std::size_t offset) {
  const std::size_t begin = skip_blanks(source, offset);
  const std::string_view rest = std::string_view(source.text).substr(begin);
  const auto token = [&](Token::Kind kind, std::size_t length) {
    return Token{kind, std::string(rest.substr(0, length)), begin, begin + length};
  };
  if (rest.empty()) return token(Token::Kind::end, 0);
  if (rest[0] == '"' || rest[0] == '\'') return read_quoted(source, begin);
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    Token number = token(Token::Kind::number, end_of_number(rest, 0));
    if (!is_number(number.text))
      throw source.fault(begin, quote(number.text) + " is not a number.", "Put text between double quotes.");
    return number;
  }
  if (is_word_letter(rest[0]))
    return token(Token::Kind::name,
                 static_cast<std::size_t>(std::ranges::find_if_not(rest, is_word_letter) - rest.begin()));
  for (const std::string_view symbol :
       {">>>", "=?=", "=!=", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"}) {
    if (rest.starts_with(symbol)) return token(Token::Kind::symbol, symbol.size());
  }
  if (std::string_view("[]{}();,.=<>+-*/%!~&|^?:").find(rest[0]) != std::string_view::npos)
    return token(Token::Kind::symbol, 1);
  if (rest.starts_with("\xFF\xFE") || rest.starts_with("\xFE\xFF") || rest[0] == '\0')
    throw source.fault(begin, "this is not UTF-8 text.", "Save the file as UTF-8.");
  const auto* const next = std::find_if_not(rest.begin() + 1, rest.end(), continues_character);
  throw source.fault(begin, fmt::format("{} has no meaning here.", quote({rest.begin(), next})),
                     "Put text between plain double quotes.");
}

}  // namespace berth::jdl
