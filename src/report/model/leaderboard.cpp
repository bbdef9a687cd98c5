#include "report/model/leaderboard.hpp"

#include <algorithm>
#include <map>

#include "report/model/changes.hpp"
#include "stats/inference.hpp"

namespace scoresweep::detail::visual {
namespace {

/// As for the ranks, whatever the report's confidence.
constexpr double wins_alpha = 0.05;
constexpr std::size_t most_models_with_all_pairs = 8;

/// The places on the leaderboard, from 0, of the two models of each pair.
std::vector<std::pair<std::size_t, std::size_t>> places_of_pairs(Node report) {
  std::map<std::string, std::size_t> place_of;
  for (const Node standing : report["leaderboard"].items()) place_of.emplace(standing["name"].text(), place_of.size());
  std::vector<std::pair<std::size_t, std::size_t>> places;
  for (const Node pair : report["pairs"].items())
    places.emplace_back(std::minmax(place_of[pair["a"].text()], place_of[pair["b"].text()]));
  return places;
}

bool lists_all_pairs(Node report) {
  const std::size_t models = report["leaderboard"].size();
  return models > 1 && report["pairs"].size() == models * (models - 1) / 2;
}

}  // namespace

std::string leading_figure(Node report) {
  if (compares_classes(report)) return "accuracy";
  return compares_predictions(report) ? "operating_points/0/accuracy" : "roc_auc";
}

std::string leading_test(Node report) {
  return leading_figure(report) == "roc_auc" ? "delong_p_value" : "mcnemar_p_value";
}

bool leaderboard_leads(Node report) { return report["models"].size() > 2 && !has_baseline(report); }

std::vector<Node> models_best_first(Node figures) {
  if (figures["leaderboard"].size() == 0) return figures["models"].items();
  std::vector<Node> models;
  for (const Node standing : figures["leaderboard"].items())
    models.push_back(model_named(figures, standing["name"].text()));
  return models;
}

std::vector<std::string> rank_ranges(Node figures) {
  std::vector<std::string> ranges;
  for (const Node standing : figures["leaderboard"].items()) {
    const Number best = standing["best_rank"].number(), worst = standing["worst_rank"].number();
    ranges.push_back(count_text(best) + (worst == best ? "" : " to " + count_text(worst)));
  }
  return ranges;
}

Wins wins_of(Node report, std::size_t most_models) {
  const std::size_t all = report["leaderboard"].size(), size = std::min(all, most_models);
  if (all < 3 || !lists_all_pairs(report)) return {};
  const std::string test = leading_test(report);
  Wins wins{.cells = std::vector<Tone>(size * size),
            .note = std::string("A win is a Holm-corrected p-value of at most 0.05 in ") +
                    (test == "delong_p_value" ? "DeLong's" : "McNemar's") + " test."};
  if (size < all) wins.note += " These are the best " + count_text(size) + " of " + count_text(all) + " models.";
  for (std::size_t place = 0; place < size; ++place)
    wins.names.push_back(report["leaderboard"].at(place)["name"].text());

  std::vector<double> p_values;
  for (const Node pair : report["pairs"].items()) p_values.push_back(pair[test].number());
  p_values = holm_corrected(p_values);
  const auto places = places_of_pairs(report);
  for (std::size_t pair = 0; pair < places.size(); ++pair) {
    const auto [winner, loser] = places[pair];
    if (loser >= size || !(p_values[pair] <= wins_alpha)) continue;
    wins.cells[winner * size + loser] = Tone::good;
    wins.cells[loser * size + winner] = Tone::bad;
  }
  return wins;
}

ShownPairs shown_pairs(Node report) {
  const std::size_t models = report["leaderboard"].size();
  if (models <= most_models_with_all_pairs || !lists_all_pairs(report)) return {report["pairs"].items()};
  ShownPairs shown{std::vector<Node>(models - 1), "Of the " + count_text(report["pairs"].size()) +
                                                      " pairs, only neighbours on the leaderboard are shown. "};
  const auto places = places_of_pairs(report);
  for (std::size_t pair = 0; pair < places.size(); ++pair) {
    const auto [upper, lower] = places[pair];
    if (lower == upper + 1) shown.pairs.at(upper) = report["pairs"].at(pair);
  }
  return shown;
}

}  // namespace scoresweep::detail::visual
