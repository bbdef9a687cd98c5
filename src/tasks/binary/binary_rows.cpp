#include "tasks/binary/binary_rows.hpp"

#include <algorithm>

#include "core/row_jobs.hpp"
#include "engine/mpi/collective.hpp"

namespace scoresweep::detail {
namespace {

Index kept_block_bytes(const Task& task, bool slice) {
  return slice ? 1 << 14 : std::min<Index>(task.workspace().storage()->capacity() / 16, 1 << 23);
}

/// Hard predictions are kept as their codes, whatever type they came in.
std::vector<DataType> kept_types(const Shape& shape) {
  return shape.score_type ? shape.model_types() : std::vector(shape.model_types().size(), DataType::i8);
}

}  // namespace

std::vector<Index> BinaryRows::widths_of(const Shape& shape) {
  std::vector<Index> widths{1, shape.weighted ? 8 : 0, shape.counted ? 8 : 0, shape.clustered ? 4 : 0};
  for (const DataType type : kept_types(shape)) widths.push_back(bytes_of(type));
  return widths;
}

BinaryRows::BinaryRows(const Task& task, const Names& clusters, double negative_weight, bool slice)
    : task_(task),
      clusters_(clusters),
      negative_weight_(negative_weight),
      columns_(task.workspace().storage(), widths_of(task.shape()), kept_block_bytes(task, slice)) {
  const Shape& shape = task.shape();
  if (shape.group_type && shape.clustered && !shape.other_score_types.empty())
    group_clusters_ = std::make_unique<GroupClusters>(task, kept_block_bytes(task, slice));
}

void BinaryRows::add(const Chunk& chunk) {
  if (group_clusters_ && task_.round() != Round::second) group_clusters_->add(chunk);
  const auto* const labels = chunk[Role::labels].as<std::int8_t>();
  if (chunk[Role::labels].memory == Memory::device) return add_on_device(chunk);
  if (!chunk[Role::positives]) return add(chunk, labels, nullptr);
  // A row of counts is kept as a row of each class.
  std::vector<std::int32_t> twice(2 * chunk.rows);
  std::vector<std::int8_t> own(twice.size());
  std::vector<Count> counts(twice.size());
  for (std::int32_t place = 0; place < std::ssize(twice); ++place) {
    const std::int32_t row = twice[place] = place / 2;
    own[place] = static_cast<std::int8_t>(labels[row] < 0 ? labels[row] : place % 2);
    counts[place] = chunk[place % 2 == 1 ? Role::positives : Role::negatives].as<Count>()[row];
  }
  HostBuffers buffers;
  add(gather(chunk, twice, buffers), own.data(), counts.data());
}

void BinaryRows::add(const Chunk& chunk, const std::int8_t* labels, const Count* counts) {
  std::vector<std::int8_t> own(labels, labels + chunk.rows);
  std::vector<double> real_weights(chunk[Role::weights] ? chunk.rows : 0);
  const WidenWeights widen{std::ssize(real_weights), chunk[Role::weights], real_weights.data(), own.data()};
  for (Index row = 0; row < widen.items(); ++row) widen(row);
  const Field& predicted = chunk[Role::predicted];
  for (Index row = 0; predicted && row < chunk.rows; ++row) {
    if (predicted.as<std::int8_t>()[row] < 0) own[row] = missing_prediction;
  }
  std::vector<const void*> columns{own.data(), real_weights.data(), counts, chunk[Role::clusters].data};
  for (std::size_t model = 0; model <= chunk.other_models; ++model)
    columns.push_back(chunk[chunk.output_of(model)].data);
  const Stretch stretch = task_.shape().clustered ? Stretch{} : task_.stretch();  // clusters draw by name
  if (task_.round() != Round::first) on_host().add(columns, chunk.rows, stretch);
  if (task_.round() == Round::only) return;
  with_scores([&](const KeptBatch& batch, const std::vector<Column>& scores) {
    (task_.round() == Round::first ? tallied_ : kept_).add(batch, scores, clusters_);
  })({chunk.rows, 0, columns});
}

void BinaryRows::add_on_device(const Chunk& chunk) {
  Backend& backend = task_.workspace().processors().front().backend();
  if (!on_device_) on_device_ = std::make_unique<ResidentRows>(task_.workspace(), columns_);
  on_device_->add(chunk.rows, [&](const std::vector<void*>& columns) {
    const auto copy = [&](std::size_t place, const Field& field) {
      if (field) backend.copy(columns[place], Memory::device, field.data, chunk.rows * field.row_bytes());
    };
    copy(codes, chunk[Role::labels]);
    copy(cluster_codes, chunk[Role::clusters]);
    for (std::size_t model = 0; model <= chunk.other_models; ++model)
      copy(first_scores + model, chunk[Role::of_model(model)]);
    if (!chunk[Role::weights]) return;
    backend.run({WidenWeights{chunk.rows, chunk[Role::weights], static_cast<double*>(columns[weights]),
                              static_cast<std::int8_t*>(columns[codes])}});
  });
}

KeptRows& BinaryRows::on_host() {
  if (on_device_) on_device_->move_to_host();
  return columns_;
}

Index BinaryRows::batch_rows(Index words) const {
  Workspace& workspace = task_.workspace();
  return std::clamp<Index>(workspace.batch_cells() * 4 / (words + first_scores), 1,
                           workspace.processors().front().limits().cached_rows);
}

KeptBatch BinaryRows::batch_of(const KeptRows::RowBlock& block) const {
  return {block.rows,
          block.first_row,
          static_cast<const std::int8_t*>(block.columns[codes]),
          static_cast<const double*>(block.columns[weights]),
          static_cast<const Count*>(block.columns[copies]),
          static_cast<const std::int32_t*>(block.columns[cluster_codes]),
          negative_weight_};
}

KeptRows::Visitor BinaryRows::with_scores(const Visitor& visit) const {
  return [this, &visit, types = kept_types(task_.shape())](const KeptRows::RowBlock& block) {
    std::vector<Column> scores(types.size());
    for (std::size_t model = 0; model < types.size(); ++model)
      scores[model] = {block.columns[first_scores + model], types[model]};
    visit(batch_of(block), scores);
  };
}

void BinaryRows::replay(Index most_rows, const Visitor& visit) {
  Processor& processor = task_.workspace().processors().front();
  columns_.replay(&processor, most_rows, with_scores(visit));
  if (!on_device_) return;
  on_device_->replay(most_rows, [&, pass_on = with_scores(visit)](const KeptRows::RowBlock& block) {
    pass_on(block);
    processor.end_batch();
  });
}

void BinaryRows::replay_on_host(const Visitor& visit) {
  constexpr Index most_rows = 1 << 18;
  on_host().replay(nullptr, std::min(task_.workspace().batch_cells() / 4, most_rows), with_scores(visit));
}

Counts<double> BinaryRows::count_rows() {
  if (task_.round() != Round::only) return {to_double(tallied_.used.positives), to_double(tallied_.used.negatives)};
  std::vector<Count> counts(2);
  replay_on_host([&](const KeptBatch& batch, const std::vector<Column>& /*scores*/) {
    for (Index row = 0; row < batch.rows; ++row) {
      if (batch.weight(row) > 0)
        counts[batch.codes[row] > 0 ? 1 : 0] += batch.copies != nullptr ? batch.copies[row] : 1;
    }
  });
  combine_over_ranks(task_.communicator(), counts);
  return {to_double(counts[1]), to_double(counts[0])};
}

void BinaryRows::replace_by(PartitionSums sums) {
  if (sums.digest != tallied_.digest) {
    throw InputError(
        "the table changed between its two readings\nPaired and clustered tests read it twice. Cache it, or write it "
        "out first; and give any random step a seed.");
  }
  replacement_ = std::move(sums);
}

void BinaryRows::write(Archive& out) {
  if (task_.round() != Round::only) tallied_.write(out);
  if (task_.round() == Round::second) return;
  on_host().write(out);
  if (group_clusters_) group_clusters_->write(out);
}

void BinaryRows::merge_from(ArchiveReader& in, const Renumbering& renumbering) {
  if (task_.round() != Round::only) tallied_.merge_from(in);
  if (task_.round() == Round::second) return;
  on_host().merge_from(in, [&](const std::vector<void*>& columns, Index rows) {
    const auto* const labels = static_cast<const std::int8_t*>(columns[codes]);
    const auto* const row_weights = static_cast<const double*>(columns[weights]);
    const auto* const counts = static_cast<const Count*>(columns[copies]);
    auto* const clusters = static_cast<std::int32_t*>(columns[cluster_codes]);
    for (Index row = 0; row < rows; ++row) {
      if (labels[row] < 0) {
        if (clusters != nullptr) clusters[row] = -1;
        continue;
      }
      if (labels[row] > 1 ||
          (row_weights != nullptr && !(row_weights[row] >= 0 && row_weights[row] <= largest_weight)) ||
          (counts != nullptr && counts[row] >> 62 != 0) ||
          (clusters != nullptr && (clusters[row] < 0 || clusters[row] >= std::ssize(renumbering.clusters)))) {
        throw Malformed{};
      }
      if (clusters != nullptr) clusters[row] = renumbering.clusters[clusters[row]];
    }
  });
  if (group_clusters_) group_clusters_->merge_from(in, renumbering);
}

}  // namespace scoresweep::detail
