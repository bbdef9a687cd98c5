#include "tasks/groups/group_scores.hpp"

#include "tasks/figures/areas.hpp"

namespace scoresweep::detail {

void GroupScores::set_areas(BinaryFigures& figures) const {
  // Under MPI every rank has been told of every group, so this tally is the rank's own.
  const Codec codec(DataType::u64, Order::lowest_first);
  Tally<Count> groups(workspace_, {.codec = codec, .one_of_many = true});
  Processor& processor = workspace_.processors().front();
  for (Index number = 0; number < keys_.blocks(); ++number) {
    const std::vector<Key> keys = keys_.block(number);
    const std::vector<std::int8_t> codes = codes_.block(number);
    for (Index first = 0, count = 0; first < std::ssize(keys); first += count) {
      count = std::min(std::ssize(keys) - first, workspace_.batch_cells());
      ScoreBatch batch{{count}};
      batch.scores = {processor.stage(&keys[first], count * Index{sizeof(Key)}), DataType::u64};
      batch.codes = processor.stage(&codes[first], count);
      groups.add(processor, batch);
      processor.end_batch();
    }
  }
  groups.sweep(SweepPlan::for_areas(codec), [&](const SweepResult<Count>& result) {
    figures.group_score_roc_auc = roc_auc_of(result.sum(0));
    figures.group_score_average_precision = average_precision_of(result.sum(0));
  });
}

}  // namespace scoresweep::detail
