#include "tasks/figures/rules.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

/// digits x 10^exponent
struct Decimal {
  std::uint64_t digits = 0;
  int exponent = 0;

  /// The shortest decimal that reads back as `value`, which is what the user typed: 0.1 is one tenth.
  explicit Decimal(double value) {
    std::array<char, 32> buffer{};
    const char* end =
        std::to_chars(buffer.data(), buffer.data() + buffer.size(), std::abs(value), std::chars_format::scientific).ptr;
    const char* next = buffer.data();
    for (exponent = 1; *next != 'e'; ++next) {
      if (*next == '.') continue;
      digits = 10 * digits + (*next - '0');
      --exponent;
    }
    exponent += std::stoi(std::string(next + 1, end));
  }
};

/// A search with a / b as a ratio of integers. It is exact unless that takes more than 18 digits.
Search with_ratio(Goal goal, double a, double b) {
  Decimal top(a), bottom(b);
  Decimal& coarse = top.exponent > bottom.exponent ? top : bottom;
  Decimal& fine = top.exponent > bottom.exponent ? bottom : top;
  for (; coarse.exponent > fine.exponent; --coarse.exponent) {
    if (coarse.digits < 900'000'000'000'000'000) {
      coarse.digits *= 10;
    } else {
      fine.digits = (fine.digits + 9) / 10;
    }
  }
  return {goal, 0, top.digits, bottom.digits};
}

}  // namespace

Rule Rule::parse(const std::string& text, const RateOptions& options) {
  const std::size_t equals = text.find('=');
  const std::string name(trimmed(std::string_view(text).substr(0, equals)));
  const std::string_view argument =
      equals == std::string::npos ? "" : trimmed(std::string_view(text).substr(equals + 1));
  const auto require = [&](bool holds, const std::string& remedy) {
    if (!holds) throw input_error(ErrorCode::bad_option, {}, "cannot use <at={}>\n{}", text, remedy);
  };
  const auto number_in = [&](std::string_view digits, double most, const char* remedy) {
    const double value = parse_double(digits).value_or(undefined);
    require(value >= 0 && value <= most, remedy);
    return value;
  };
  const auto capped = [&](Goal goal) {
    return Rule{text, {}, {goal, number_in(argument, 1, "Give a rate from 0 to 1.")}};
  };
  constexpr double finite = std::numeric_limits<double>::max();

  if (name == "threshold") {
    const Number threshold = parse_number(argument).value_or(undefined);
    require(!std::isnan(threshold), "Give a number, as in threshold=0.5.");
    return {text, threshold, {}};
  }
  if (name == "max-fpr") return capped(Goal::recall_within_fpr);
  if (name == "min-recall") return capped(Goal::reach_recall);
  if (name == "min-precision") return capped(Goal::recall_within_precision);
  if (name == "top" && argument.ends_with('%')) {
    const Decimal percent(number_in(argument.substr(0, argument.size() - 1), 100, "Give a share from 0% to 100%."));
    const double share = parse_double(fmt::format("{}e{}", percent.digits, percent.exponent - 2)).value_or(0);
    return {text, {}, {Goal::reach_share, share}};
  }
  if (name == "top") {
    const char* remedy = "Give a whole number of rows, as in top=100, or a share, as in top=1%.";
    const double rows = number_in(argument, finite, remedy);
    require(rows == std::floor(rows), remedy);
    return {text, {}, {Goal::reach_weight, rows}};
  }
  if (name == "cost") {
    const char* remedy = "Give the costs of a false positive and of a false negative, not both 0, as in cost=1:5.";
    const std::size_t colon = argument.find(':');
    require(colon != std::string_view::npos, remedy);
    const double fp = number_in(argument.substr(0, colon), finite, remedy),
                 fn = number_in(argument.substr(colon + 1), finite, remedy);
    require(fp > 0 || fn > 0, remedy);
    return {text, {}, with_ratio(Goal::saving, fp, fn)};
  }
  if (equals == std::string::npos) {
    if (name == "best-f1") return {text, {}, {Goal::f_beta}};
    if (name == "best-youden") return {text, {}, {Goal::youden}};
    if (name == "best-mcc") return {text, {}, {Goal::mcc}};
    if (name == "best-fbeta") {
      require(options.beta.has_value(), worded("Say which beta with <beta>."));
      return {text, {}, with_ratio(Goal::f_beta, options.beta.value_or(1), 1)};
    }
  }
  throw input_error(ErrorCode::bad_option, {},
                    "cannot use <at={}>\nThe rules are threshold=T, max-fpr=X, min-recall=X, min-precision=X, top=K, "
                    "top=P%, cost=FP:FN, best-f1, best-fbeta, best-youden and best-mcc.",
                    text);
}

double origin_threshold(const Codec& codec) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return codec.order() == Order::highest_first ? infinity : -infinity;
}

ChosenThreshold ChosenThreshold::at(const Codec& codec, Number threshold) {
  const std::optional<Key> last = last_key_reaching(codec, threshold);
  if (is_float(codec.type())) return {true, round_to(codec.type(), threshold) + 0.0, last};
  // An integer threshold is the last score that it selects, unless it lies beyond all that the type holds.
  const bool beyond = !last || (*last == codec.last_key() && std::abs(threshold - codec.value(*last)) >= 1);
  return {true, beyond ? threshold : number_of(codec, *last), last};
}

std::vector<Rule> carried_rules(const std::vector<CarriedThreshold>& carried, const std::string& name) {
  std::vector<Rule> rules;
  for (const CarriedThreshold& one : carried) {
    if (one.name.empty() || one.name == name) rules.push_back({"from:" + one.rule, one.threshold});
  }
  if (rules.empty() && !carried.empty())
    throw input_error(ErrorCode::bad_option, {}, "<at_from> has no threshold for '{}'", clipped(name));
  return rules;
}

}  // namespace scoresweep::detail
