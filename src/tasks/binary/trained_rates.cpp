#include "tasks/binary/trained_rates.hpp"

#include <algorithm>

#include "platform/values.hpp"
#include "schema/option.hpp"

namespace scoresweep::detail {

std::vector<std::optional<double>> trained_rates_of(const CompareOptions& options) {
  constexpr double least_rate = 1e-30;  // as for `negative_rate`
  const std::vector<std::string>& names = options.names;
  std::vector<std::optional<double>> rates(std::max<std::size_t>(names.size(), 1));
  std::optional<double> of_all;
  for (const std::string& word : options.trained_negative_rate) {
    const auto require = [&](bool holds, const std::string& remedy) {
      if (!holds) refuse_value("trained_negative_rate", word, remedy);
    };
    std::optional<double>* target = &of_all;
    std::string_view number = word;
    if (const std::size_t sign = word.rfind('='); sign != std::string::npos) {
      const auto model = std::ranges::find(names, word.substr(0, sign));
      require(!names.empty(), "There is only one model, so give the rate without a name.");
      require(model != names.end(), "Name one of the models (" + listed(names) + ").");
      target = &rates[model - names.begin()];
      number.remove_prefix(sign + 1);
    }
    const double rate = parse_double(trimmed(number)).value_or(undefined);
    require(rate >= least_rate && rate <= 1,
            "Give the share of negatives that was kept for training: a number from 1e-30 to 1, such as 0.1.");
    require(!target->has_value(), "Give each model one rate. With several models, NAME=R gives one its own.");
    *target = rate;
  }
  for (std::optional<double>& rate : rates) rate = rate ? rate : of_all;
  return rates;
}

}  // namespace scoresweep::detail
