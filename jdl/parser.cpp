#include "jdl/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/nesting.hpp"
#include "base/text.hpp"

namespace berth::jdl {
namespace {

using Kind = Expression::Kind;

// The binary operators, from the lowest precedence to the highest.
constexpr auto operator_levels =
    std::to_array<std::string_view>({" || ", " && ", " | ", " ^ ", " & ", " == != =?= =!= is isnt ",
                                     " < > <= >= ", " << >> >>> ", " + - ", " * / % "});

class Parser {
 public:
  explicit Parser(const Source& source) : source_(source) {
    if (source.text.size() > longest_jdl) throw Error(source.name + " is larger than the limit of 1 MiB.");
    token_ = next_token(source, 0);
  }

  Expression whole_ad() {
    Expression ad = is("[") ? primary() : attributes("");
    while (take(";")) continue;
    return finished(std::move(ad));
  }

  Expression whole_expression() { return finished(expression()); }

 private:
  bool is(std::string_view symbol) const {
    return symbol.empty() ? token_.kind == Token::Kind::end
                          : token_.kind == Token::Kind::symbol && token_.text == symbol;
  }

  Token advance() {
    last_end_ = token_.end;
    return std::exchange(token_, next_token(source_, token_.end));
  }

  bool take(std::string_view symbol) {
    if (!is(symbol)) return false;
    advance();
    return true;
  }

  Error unexpected(std::string_view wanted, std::string_view remedy = {}) const {
    const std::string found =
        is("") ? "the end" : quote(source_.text.substr(token_.begin, token_.end - token_.begin));
    return source_.fault(token_.begin, fmt::format("expected {}, and found {}.", wanted, found), remedy);
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) throw unexpected(quote(symbol));
  }

  Expression finished(Expression all) const {
    if (!is("")) throw unexpected("the end");
    return all;
  }

  Expression attributes(std::string_view closer) {
    Expression ad{Kind::ad};
    while (!take(closer)) {
      if (take(";")) continue;
      if (token_.kind != Token::Kind::name)
        throw unexpected(closer.empty() ? "an attribute's name" : "an attribute's name or \"]\"");
      const Token name = advance();
      if (!take("=")) throw unexpected(fmt::format("\"=\" after {}", quote(name.text)));
      Expression& value = ad.parts.emplace_back(expression());
      std::tie(value.label, value.label_begin) = std::tie(name.text, name.begin);
      if (!is(";") && !is(closer)) {
        throw source_.fault(last_end_, fmt::format("expected \";\" after the value of {}.", quote(name.text)),
                            "End each attribute with a semicolon, and put text between double quotes.");
      }
    }
    return ad;
  }

  std::vector<Expression> items(std::string_view closer) {
    std::vector<Expression> all;
    while (!take(closer)) {
      all.push_back(expression());
      if (!is(closer) && !take(",")) throw unexpected(fmt::format("\",\" or {}", quote(closer)));
    }
    return all;
  }

  // An operation with a single part and no operator is just that part.
  Expression joined(std::vector<Expression> parts, std::size_t begin) const {
    if (parts.size() == 1 && parts.front().label.empty()) return std::move(parts.front());
    return {Kind::operation, {}, std::move(parts), {}, begin, last_end_};
  }

  static void add(std::vector<Expression>& parts, std::string label, Expression part) {
    parts.emplace_back(std::move(part)).label = std::move(label);
  }

  Expression expression() {
    if (++depth_ > deepest_nesting)
      throw source_.fault(token_.begin, fmt::format("this is nested past the limit of {}.", deepest_nesting));
    const std::size_t begin = token_.begin;
    std::vector<Expression> parts;
    parts.push_back(binary(0));
    while (take("?")) {
      if (!is(":")) add(parts, "?", expression());
      expect(":");
      add(parts, ":", binary(0));
    }
    --depth_;
    return joined(std::move(parts), begin);
  }

  bool is_operator_of(std::string_view level) const {
    return (token_.kind == Token::Kind::symbol || token_.kind == Token::Kind::name) && !token_.text.empty() &&
           level.find(" " + lower_case(token_.text) + " ") != std::string_view::npos;
  }

  Expression binary(std::size_t level) {
    if (level == operator_levels.size()) return unary();
    const std::size_t begin = token_.begin;
    Expression first = binary(level + 1);
    if (!is_operator_of(operator_levels[level])) return first;
    std::vector<Expression> parts;
    parts.push_back(std::move(first));
    while (is_operator_of(operator_levels[level])) {
      std::string label = lower_case(advance().text);
      add(parts, std::move(label), binary(level + 1));
    }
    return joined(std::move(parts), begin);
  }

  Expression unary() {
    const std::size_t begin = token_.begin;
    std::string signs;
    while (is("-") || is("+") || is("!") || is("~")) signs += advance().text;
    Expression operand = postfix();
    if (signs.empty()) return operand;
    if (operand.kind == Kind::number && (signs == "-" || signs == "+"))
      return {Kind::number, signs == "-" ? signs + operand.text : operand.text, {}, {}, begin, last_end_};
    std::vector<Expression> parts;
    add(parts, signs, std::move(operand));
    return joined(std::move(parts), begin);
  }

  Expression postfix() {
    const std::size_t begin = token_.begin;
    std::vector<Expression> parts;
    parts.push_back(primary());
    for (;;) {
      if (take("[")) {
        add(parts, "[", expression());
        expect("]");
      } else if (!take(".")) {
        return joined(std::move(parts), begin);
      } else if (token_.kind != Token::Kind::name) {
        throw unexpected("a name after \".\"");
      } else if (parts.size() == 1 && parts.front().kind == Kind::name) {
        parts.front().text = advance().text;
        parts.front().end = last_end_;
      } else {
        add(parts, ".", {Kind::name, advance().text});
      }
    }
  }

  Expression primary() {
    const std::size_t begin = token_.begin;
    Expression value = bare_primary();
    value.begin = begin;
    value.end = last_end_;
    return value;
  }

  Expression bare_primary() {
    if (take("[")) return attributes("]");
    if (take("{")) return {Kind::list, {}, items("}")};
    if (take("(")) {
      Expression inner = expression();
      expect(")");
      return inner;
    }
    if (token_.kind == Token::Kind::number) return {Kind::number, advance().text};
    if (token_.kind == Token::Kind::string) {
      std::string text;
      while (token_.kind == Token::Kind::string) text += advance().text;
      return {Kind::string, text};
    }
    // A leading dot names the outermost ad.
    take(".");
    if (token_.kind != Token::Kind::name)
      throw unexpected("a value", is("/") ? "Put a path between double quotes." : "");
    std::string name = advance().text;
    return take("(") ? Expression{Kind::call, std::move(name), items(")")}
                     : Expression{Kind::name, std::move(name)};
  }

  const Source& source_;
  Token token_;
  std::size_t last_end_ = 0;
  int depth_ = 0;
};

}  // namespace

Expression parse_ad(const Source& source) { return Parser(source).whole_ad(); }

Expression parse_expression(const Source& source) { return Parser(source).whole_expression(); }

}  // namespace berth::jdl
