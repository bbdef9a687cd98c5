#include "tasks/slices/gaps.hpp"

#include <cmath>

namespace scoresweep::detail {
namespace {

/// Slices where a rate is undefined do not count in its gap.
template <class Figures, class ModelOf>
Gap gap_among(const std::vector<Slice<Figures>>& slices, const std::string& by, const std::string& model,
              ModelOf model_of) {
  const auto gap_in = [&](double Rates::* rate) {
    double least = undefined, most = undefined;
    for (const Slice<Figures>& slice : slices) {
      const BinaryFigures& figures = model_of(slice);
      if (slice.by != by || figures.operating_points.empty()) continue;
      least = std::fmin(least, figures.operating_points.front().*rate);
      most = std::fmax(most, figures.operating_points.front().*rate);
    }
    return most - least;
  };
  return {by, model, gap_in(&Rates::predicted_positive_rate), gap_in(&Rates::recall), gap_in(&Rates::fpr)};
}

}  // namespace

void set_gaps(BinaryReport& report, const std::vector<std::string>& by) {
  for (const std::string& name : by) report.gaps.push_back(gap_among(report.slices, name, "", std::identity{}));
}

void set_gaps(CompareReport& report, const std::vector<std::string>& by) {
  for (const std::string& name : by) {
    for (std::size_t model = 0; model < report.models.size(); ++model) {
      const auto model_of = [=](const CompareFigures& slice) -> const BinaryFigures& { return slice.models[model]; };
      report.gaps.push_back(gap_among(report.slices, name, report.models[model].name, model_of));
    }
  }
}

}  // namespace scoresweep::detail
