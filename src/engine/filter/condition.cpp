#include "engine/filter/condition.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "platform/text.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

struct Operator {
  enum class Takes : std::uint8_t { one, list, none };

  std::string_view spelling;  ///< A space stands for any number of them.
  Comparison comparison;
  Takes takes = Takes::one;
};

/// Where one spelling starts another, the longer comes first.
constexpr std::array condition_operators{
    Operator{"==", Comparison::among},
    Operator{"!=", Comparison::not_among},
    Operator{"<=", Comparison::at_most},
    Operator{">=", Comparison::at_least},
    Operator{"<", Comparison::below},
    Operator{">", Comparison::above},
    Operator{" in ", Comparison::among, Operator::Takes::list},
    Operator{" not in ", Comparison::not_among, Operator::Takes::list},
    Operator{" is null", Comparison::null, Operator::Takes::none},
    Operator{" is not null", Comparison::not_null, Operator::Takes::none},
};

/// What follows `spelling`, if `text` starts with it in any letter case.
std::optional<std::string_view> after_spelling(std::string_view text, std::string_view spelling) {
  for (const char wanted : spelling) {
    if (lower_case(text.substr(0, 1)) != std::string_view(&wanted, 1)) return std::nullopt;
    text.remove_prefix(wanted == ' ' ? std::min(text.find_first_not_of(' '), text.size()) : 1);
  }
  return text;
}

bool opens_quote(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

class ConditionParser {
 public:
  explicit ConditionParser(const std::string& text) : text_(text), rest_(trimmed(text)) {}

  Condition parse() {
    Condition condition{text_};
    const bool quoted = opens_quote(rest_);
    if (quoted) condition.column = take_quoted();
    const auto [found, before] = take_operator();
    if (quoted && !before.empty()) refuse("has more than a name before its operator");
    if (!quoted) condition.column = before;
    if (condition.column.empty()) refuse("names no column");
    if (before.ends_with('=')) refuse("has an unknown operator");
    condition.comparison = found.comparison;
    if (condition.is_inequality() && !opens_quote(rest_) && rest_.find_first_of("<>", 1) != std::string_view::npos)
      refuse_expression();
    if (found.takes == Operator::Takes::list) strip_brackets();
    if (found.takes != Operator::Takes::none) condition.values = take_values(found.takes == Operator::Takes::list);
    if (!rest_.empty()) refuse_expression();
    return condition;
  }

 private:
  [[noreturn]] void refuse(const char* problem) const {
    throw input_error(ErrorCode::bad_option, {"where"},
                      "<where={}> {}\nWrite COLUMN OP VALUE, where OP is one of == != < <= > >=; or COLUMN in A,B; "
                      "COLUMN not in A,B; COLUMN is null; or COLUMN is not null.",
                      clipped(text_), problem);
  }
  [[noreturn]] void refuse_expression() const {
    throw input_error(ErrorCode::bad_option, {"where"},
                      "<where={}> is more than one comparison\nGive each condition apart, and all must hold; for one "
                      "of several values, write COLUMN in A,B. If it is all one value, put that in quotes.",
                      clipped(text_));
  }

  /// The first operator, and the text before it.
  std::pair<Operator, std::string_view> take_operator() {
    // Signs outrank words, so that "time in app>30" needs no quotes.
    const std::size_t sign = rest_.find_first_of("=!<>"), quote = rest_.find_first_of("\"'");
    const std::size_t first = sign < quote ? sign : 0;
    for (const std::size_t from : {first, std::size_t{0}}) {
      for (std::size_t at = from; at < rest_.size(); ++at) {
        if (at > 0 && rest_[at] == ' ' && rest_[at - 1] == ' ') continue;
        for (const Operator& known : condition_operators) {
          const auto after = after_spelling(rest_.substr(at), known.spelling);
          if (!after) continue;
          const std::string_view before = trimmed(rest_.substr(0, at));
          rest_ = trimmed(*after);
          return {known, before};
        }
      }
    }
    refuse("has no operator");
  }

  /// A quote that is doubled stands for itself.
  std::string take_quoted() {
    const char quote = rest_.front();
    std::string word;
    while (true) {
      const std::size_t end = rest_.find(quote, 1);
      if (end == std::string_view::npos) refuse("has a quote that is not closed");
      word += rest_.substr(1, end - 1);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with(quote)) return word;
      word += quote;
    }
  }

  /// SQL and Python put a list in brackets.
  void strip_brackets() {
    if ((rest_.starts_with('(') && rest_.ends_with(')')) || (rest_.starts_with('[') && rest_.ends_with(']')))
      rest_ = trimmed(rest_.substr(1, rest_.size() - 2));
  }

  std::string take_bare(bool in_list) {
    const std::string_view word = rest_.substr(0, in_list ? rest_.find(',') : std::string_view::npos);
    if (trimmed(word).empty()) refuse("lacks a value");
    if (!in_list && word.find_first_of("=<>") == 0) refuse("has an unknown operator, or a value that needs quotes");
    // Such a value would be compared as text, and leave out the wrong rows.
    const std::string lower = lower_case(word);
    for (const char* const joint : {" and ", " or ", "&", "|"}) {
      const std::size_t at = lower.find(joint);
      const auto follows = [&](const char* part) { return lower.find(part, at) != std::string::npos; };
      if (at != std::string::npos && std::ranges::any_of(std::array{"=", "<", ">", " in ", " is "}, follows))
        refuse_expression();
    }
    rest_.remove_prefix(word.size());
    return std::string(trimmed(word));
  }

  std::vector<std::string> take_values(bool is_list) {
    std::vector<std::string> values;
    while (true) {
      values.push_back(opens_quote(rest_) ? take_quoted() : take_bare(is_list));
      rest_ = trimmed(rest_);
      if (!is_list || !rest_.starts_with(',')) return values;
      rest_ = trimmed(rest_.substr(1));
    }
  }

  const std::string& text_;
  std::string_view rest_;
};

}  // namespace

Condition Condition::parse(const std::string& text) { return ConditionParser(text).parse(); }

}  // namespace scoresweep::detail
