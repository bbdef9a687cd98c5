#include "eval/curves.hpp"

#include <algorithm>

#include "eval/rates.hpp"
#include "eval/rules.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {

template <class Mass>
void trace_curves(Tally<Mass>* tally, const CurveSink& sink, Index max_points) {
  constexpr std::size_t sink_points = 1 << 13;
  if (tally == nullptr)
    throw InputError("there is no curve without scores and their ranking\nGive --score, and keep ranking in --only.");
  if (max_points < 0 || max_points == 1) throw InputError("--curve-points must be at least 2");
  const std::vector<Outline<Mass>> outlines = tally->outlines();
  Thinning thinning;
  if (max_points > 0 && std::ranges::max(outlines, {}, &Outline<Mass>::steps).steps >= static_cast<Count>(max_points)) {
    double mass = 0;
    for (const Outline<Mass>& outline : outlines) mass += to_double(outline.total.both());
    thinning = {max_points - 1, mass / to_double(tally->census().rows)};
  }

  const Codec codec = tally->layout().codec;
  std::vector<CurvePoint> points;
  const auto add = [&](Index column, Number threshold, const Counts<Mass>& at) {
    const double tp = to_double(at.positives), fp = to_double(at.negatives);
    const Counts<Mass>& total = outlines[column].total;
    points.push_back({column, threshold, number_of(at.positives), number_of(at.negatives),
                      ratio(tp, to_double(total.positives)), ratio(fp, to_double(total.negatives)),
                      precision_at(tp, fp)});
    if (points.size() < sink_points) return;
    sink(points);
    points.clear();
  };
  Index started = 0;
  const auto start_through = [&](Index column) {
    for (; started <= column; ++started) add(started, origin_threshold(codec), {});
  };
  tally->trace(thinning, [&](std::span<const Step<Mass>> steps) {
    for (const Step<Mass>& step : steps) {
      start_through(static_cast<Index>(step.segment));
      add(static_cast<Index>(step.segment), number_of(codec, step.key), step.through);
    }
  });
  start_through(std::ssize(outlines) - 1);
  if (!points.empty()) sink(points);
}

CurveSink numbered(const CurveSink& sink, Index class_index) {
  return [&sink, class_index](std::span<const CurvePoint> points) {
    std::vector copies(points.begin(), points.end());
    for (CurvePoint& point : copies) point.class_index = class_index;
    sink(copies);
  };
}

template void trace_curves(Tally<Count>*, const CurveSink&, Index);
template void trace_curves(Tally<Weight>*, const CurveSink&, Index);

}  // namespace scoresweep::detail
