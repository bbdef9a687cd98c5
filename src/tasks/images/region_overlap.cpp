#include "tasks/images/region_overlap.hpp"

#include <cstring>

#include "tasks/groups/group_values.hpp"

namespace scoresweep::detail {
namespace {

/// The positives of one score, and how many regions' worth they are.
struct OverlapStep {
  Key key = 0;
  double regions = 0;
};

/// The mean, over the first `allowed` negatives, of the share of a tie that has been found. The tie comes after
/// `above` negatives, and its positives are found evenly along its own `tied` ones.
double mean_share_found(double above, double tied, double allowed) {
  if (above >= allowed) return 0;
  const double left = allowed - above;
  return (tied <= left ? left - tied / 2 : left * (left / tied) / 2) / allowed;
}

}  // namespace

RegionOverlap::RegionOverlap(const Task& task, Codec codec, bool slice)
    : workspace_(task.workspace()), positives_(workspace_, {.codec = codec, .one_of_many = slice}) {}

void RegionOverlap::add(const Chunk& chunk, const Field& scores) {
  const auto* const codes = chunk[Role::labels].as<std::int8_t>();
  const auto* const sizes = chunk[Role::region_sizes].as<std::uint32_t>();
  const Field& own_weights = chunk[Role::weights];
  std::vector<std::int32_t> rows;
  std::vector<double> weights;
  for (Index row = 0; row < chunk.rows;) {
    const auto* const found = static_cast<const std::int8_t*>(std::memchr(codes + row, 1, chunk.rows - row));
    if (found == nullptr) break;
    for (row = found - codes; row < chunk.rows && codes[row] == 1; ++row) {
      if (sizes[row] == 0) continue;
      rows.push_back(static_cast<std::int32_t>(row));
      weights.push_back((own_weights ? own_weights.value(row) : 1) / sizes[row]);
    }
  }
  if (rows.empty()) return;
  const Index count = std::ssize(rows);
  Bytes picked(count * scores.row_bytes());
  copy_rows(scores, rows, picked.data(), 1);
  const std::vector<std::int8_t> all_positive(count, 1);

  Processor& processor = workspace_.processors().front();
  ScoreBatch batch{{count}};
  batch.weights = {processor.stage(weights.data(), count * Index{sizeof(double)}), DataType::f64};
  batch.scores = {processor.stage(picked.data(), std::ssize(picked)), scores.type};
  batch.codes = processor.stage(all_positive.data(), count);
  positives_.add(processor, batch);
  processor.end_batch();
}

template <class WeightT>
double RegionOverlap::aupro(Tally<WeightT>& pixels, double max_fpr) {
  GroupValues<OverlapStep> steps(workspace_.storage());
  Weight regions;
  positives_.trace({}, [&](std::span<const Step<Weight>> traced) {
    for (const Step<Weight>& step : traced) {
      steps.push_back({step.key, to_double(step.tied.positives)});
      regions += step.tied.positives;
    }
  });
  const double allowed = max_fpr * to_double(pixels.curve_sizes().front().total.negatives);
  if (steps.size() == 0 || allowed == 0) return undefined;

  // Both tallies have the same positive scores, in the same order.
  std::vector<OverlapStep> block;
  std::size_t place = 0;
  Index next_block = 0;
  Total area;
  pixels.trace({.positives_only = true}, [&](std::span<const Step<WeightT>> traced) {
    for (const Step<WeightT>& step : traced) {
      if (place == block.size() && next_block < steps.blocks()) {
        block = steps.block(next_block++);
        place = 0;
      }
      if (place == block.size() || block[place].key != step.key) continue;  // a weight too small to divide
      const double above = to_double(without(step.through.negatives, step.tied.negatives));
      add_to(&area, block[place++].regions * mean_share_found(above, to_double(step.tied.negatives), allowed));
    }
  });
  return lesser((area.high + area.low) / to_double(regions), 1.0);
}

template double RegionOverlap::aupro(Tally<Count>& pixels, double max_fpr);
template double RegionOverlap::aupro(Tally<Weight>& pixels, double max_fpr);

}  // namespace scoresweep::detail
