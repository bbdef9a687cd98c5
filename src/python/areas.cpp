// The two areas of plain rows, without the thresholds, deciles and intervals that a whole report searches for.
#include "eval/areas.hpp"

#include "eval/tally.hpp"
#include "python/arguments.hpp"

namespace scoresweep::detail::python {
namespace {

/// Both arrays are in host memory. The labels are booleans, and no score is NaN.
nb::dict areas_of(const nb::dict& views, const nb::dict& given) {
  BinaryOptions options;
  take_options(given, options);
  BatchReader reader(views);
  BinaryBatch batch;
  reader.read(batch);
  const ArrayView labels = batch.labels, scores = batch.scores;
  Sums<Count> sums;
  unlocked([&] {
    Workspace workspace(options);
    const Codec codec(scores.type, Order::highest_first);
    Tally<Count> tally(workspace, {.codec = codec, .expected_cells = scores.size});
    for (Index first = 0; first < scores.size; first += workspace.batch_cells()) {
      Lane& lane = workspace.next_lane();
      ScoreBatch rows;
      rows.rows = std::min(workspace.batch_cells(), scores.size - first);
      const auto staged = [&](const ArrayView& view) {
        const Index bytes = bytes_of(view.type);
        return lane.backend().stage(static_cast<const std::byte*>(view.data) + first * bytes, rows.rows * bytes);
      };
      rows.scores = {staged(scores), scores.type};
      rows.codes = static_cast<const std::int8_t*>(staged(labels));
      tally.add(lane, rows);
      lane.backend().end_batch();
    }
    if (tally.census().fault != Census::no_fault) throw InputError("a score is NaN", "scores");
    tally.sweep(SweepPlan::for_areas(codec), [&](const SweepResult<Count>& result) { sums = result.sum(0); });
  });
  nb::dict areas;
  areas["roc_auc"] = roc_auc_of(sums);
  areas["average_precision"] = average_precision_of(sums);
  return areas;
}

}  // namespace

void bind_areas(nb::module_& module) { module.def("areas_of", areas_of); }

}  // namespace scoresweep::detail::python
