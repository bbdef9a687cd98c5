#include "tasks/figures/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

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

/// The double that is nearest to digits x 10^exponent.
double decimal_value(Uint128 digits, int exponent) {
  return parse_double(fmt::format("{}e{}", digits, exponent)).value_or(0);
}

/// The product of two numbers as they were typed: 0.1 x 0.7 is 0.07, which it is not in doubles.
double decimal_product(double a, double b) {
  const Decimal left(a), right(b);
  return decimal_value(Uint128{left.digits} * right.digits, left.exponent + right.exponent);
}

/// Likewise 1 - `share`, which is from 0 to 1.
double decimal_complement(double share) {
  if (share < 1e-20) return 1;  // which is nearest, and keeps `one` within 128 bits
  const Decimal part(share);
  Uint128 one = 1;
  for (int place = part.exponent; place < 0; ++place) one *= 10;
  return decimal_value(one - part.digits, part.exponent);
}

/// From "P:MISS:FALSE". There are none unless P is between 0 and 1, and both costs are finite and above 0.
std::optional<DetectionCosts> detection_costs(std::string_view text) {
  std::vector<double> numbers;
  for (const auto part : std::views::split(text, ':'))
    numbers.push_back(parse_double(std::string_view(part.begin(), part.end())).value_or(undefined));
  const auto is_positive = [](double number) { return number > 0 && std::isfinite(number); };
  if (numbers.size() != 3 || !std::ranges::all_of(numbers, is_positive) || numbers[0] >= 1) return {};
  const DetectionCosts costs{.miss = decimal_product(numbers[1], numbers[0]),
                             .false_alarm = decimal_product(numbers[2], decimal_complement(numbers[0]))};
  if (costs.miss == 0 || costs.false_alarm == 0) return {};
  return costs;
}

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

Rule rule_carried(const CarriedThreshold& carried) {
  if (!std::isnan(carried.threshold)) return {"from:" + carried.rule, carried.threshold};
  throw input_error(ErrorCode::bad_option, {"at_from"},
                    "<at_from> has no threshold{}, because none met {} there\nMake that report with a rule that can be "
                    "met.",
                    carried.name.empty() ? "" : " for '" + clipped(carried.name) + "'", clipped(carried.rule));
}

/// The thresholds for each name. Those that are for all are under the empty one.
using CarriedByName = std::map<std::string, std::vector<const CarriedThreshold*>>;

CarriedByName carried_by_name(const std::vector<CarriedThreshold>& carried) {
  CarriedByName by_name;
  for (const CarriedThreshold& one : carried) by_name[one.name].push_back(&one);
  return by_name;
}

/// In the order in which they were given.
std::vector<Rule> rules_carried_for(const CarriedByName& by_name, const std::string& name) {
  std::vector<const CarriedThreshold*> own;
  for (const std::string& key : std::set<std::string>{"", name}) {
    if (const auto found = by_name.find(key); found != by_name.end())
      own.insert(own.end(), found->second.begin(), found->second.end());
  }
  if (own.empty()) {
    const auto keys = std::views::keys(by_name);
    const std::string others = listed({keys.begin(), keys.end()});
    if (name.empty()) {
      throw input_error(ErrorCode::bad_option, {"at_from"},
                        "<at_from> has thresholds for each of {}, and this model has none of those names\nUse "
                        "<compare()>, or a report on this model alone.",
                        others);
    }
    throw input_error(ErrorCode::bad_option, {"at_from"},
                      "<at_from> has no threshold for '{}', only for {}\nUse the same names in both runs.",
                      clipped(name), others);
  }
  std::ranges::sort(own);
  std::vector<Rule> rules(own.size());
  std::ranges::transform(own, rules.begin(), [](const CarriedThreshold* one) { return rule_carried(*one); });
  return rules;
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
  const auto rate = [&] { return number_in(argument, 1, "Give a rate from 0 to 1."); };
  constexpr double finite = std::numeric_limits<double>::max();

  if (name == "threshold") {
    const Number threshold = parse_number(argument).value_or(undefined);
    require(!std::isnan(threshold), "Give a number, as in threshold=0.5.");
    return {text, threshold, {}};
  }
  if (name == "max-fpr") return {text, {}, {Goal::recall_within_fpr, rate()}};
  if (name == "min-specificity") return {text, {}, {Goal::recall_within_fpr, decimal_complement(rate())}};
  if (name == "min-recall") return {text, {}, {Goal::reach_recall, rate()}};
  if (name == "min-precision") return {text, {}, {Goal::recall_within_precision, rate()}};
  if (name == "top" && argument.ends_with('%')) {
    const Decimal percent(number_in(argument.substr(0, argument.size() - 1), 100, "Give a share from 0% to 100%."));
    return {text, {}, {Goal::reach_share, decimal_value(percent.digits, percent.exponent - 2)}};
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
  if (name == "dcf") {
    const std::optional<DetectionCosts> costs = detection_costs(argument);
    require(costs.has_value(),
            "Give the prior probability of a positive, between 0 and 1, and then the costs of a miss and of a false "
            "alarm, above 0, as in dcf=0.01:1:1.");
    const auto [miss, false_alarm] = costs.value_or(DetectionCosts{});
    return {text, {}, with_ratio(Goal::youden, false_alarm, miss), costs};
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
  throw input_error(
      ErrorCode::bad_option, {},
      "cannot use <at={}>\nThe rules are threshold=T, max-fpr=X, min-specificity=X, min-recall=X, "
      "min-precision=X, top=K, top=P%, cost=FP:FN, dcf=P:MISS:FALSE, best-f1, best-fbeta, best-youden and "
      "best-mcc.",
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
  if (carried.empty()) return {};
  const CarriedByName by_name = carried_by_name(carried);
  std::vector<Rule> rules = rules_carried_for(by_name, name);
  const std::size_t shared = by_name.contains("") ? by_name.at("").size() : 0;
  for (const auto& [other, own] : by_name) {
    if (other.empty() || shared + own.size() == rules.size()) continue;
    throw input_error(ErrorCode::bad_option, {"at_from"},
                      "<at_from> has {} thresholds for '{}', but {} for '{}'\nGive every model as many.", rules.size(),
                      clipped(name), shared + own.size(), clipped(other));
  }
  return rules;
}

std::vector<Rule> carried_label_rules(const std::vector<CarriedThreshold>& carried,
                                      const std::vector<std::string>& labels) {
  const CarriedByName by_name = carried_by_name(carried);
  std::vector<Rule> rules;
  for (const std::string& label : labels) {
    const std::vector<Rule> own = rules_carried_for(by_name, label);
    if (own.size() > 1) {
      throw input_error(ErrorCode::bad_option, {"at_from"},
                        "<at_from> has {} thresholds for '{}'\nGive each label one.", own.size(), clipped(label));
    }
    rules.push_back(own.front());
  }
  return rules;
}

}  // namespace scoresweep::detail
