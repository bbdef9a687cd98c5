#include "tasks/multiclass/multiclass_part.hpp"

#include <algorithm>
#include <cmath>

#include "engine/row_sums.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_figures.hpp"
#include "tasks/figures/curves.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/groups/group_figures.hpp"
#include "tasks/multiclass/confusion_figures.hpp"
#include "tasks/multiclass/matrices_by_id.hpp"

namespace scoresweep::detail {
namespace {

template <class WeightT>
class MulticlassPartOf final : public MulticlassPart {
 public:
  MulticlassPartOf(const Task& task, const MulticlassOptions& options, const Names& classes, const Names& clusters,
                   bool slice)
      : task_(task),
        options_(options),
        classes_(classes),
        left_out_(options.ignore_label),
        pairs_(task.workspace(), slice) {
    const Shape& shape = task.shape();
    if (shape.has_ids()) by_id_ = std::make_unique<MatricesById<WeightT>>(task, options, clusters, slice);
    if (!shape.score_type) return;
    if (!shape.has_curves()) {
      tops_ = task.make_tally<WeightT>({*shape.score_type, Order::highest_first}, Segments::none, 1, slice);
      return;
    }
    for (Index column = 0; column < shape.columns; ++column) {
      if (left_out_.holds(classes[static_cast<std::int32_t>(column)])) continue;
      if (averaged_.empty() || averaged_.back().second != column) averaged_.emplace_back(column, column);
      ++averaged_.back().second;
    }
    slots_.bins = options.only.calibration ? options.bins : 0;
    for (const int k : options.top_k) slots_.top_k[slots_.top_k_count++] = k;
    if (!options.top_k.empty())
      last_rank_ = std::min(std::ranges::max(options.top_k), static_cast<int>(shape.columns) - 1);
    if (!options.top_k.empty() && shape.weighted && !shape.clustered)
      weighted_ranks_ = std::make_unique<PairTable<WeightT>>(task.workspace(), slice);
    sums_ = std::make_unique<RowSums>(task.workspace(), slots_.size());
    const Codec codec(options.logits ? DataType::f64 : *shape.score_type, Order::highest_first);
    const auto make = [&](Segments segments, Index columns) {
      return task.make_tally<WeightT>(codec, segments, columns, slice);
    };
    if (options.only.ranking) each_ = make(Segments::by_column, shape.columns);
    StoreLayout of_all_cells = task.layout(codec, Segments::none, shape.columns, slice);
    of_all_cells.rare_positives = shape.columns >= StoreLayout::rareness;
    if (options.only.ranking) pooled_ = std::make_unique<Tally<WeightT>>(task.workspace(), of_all_cells);
    if (options.ovo) one_vs_one_ = make(Segments::by_group, 2 * shape.columns);
    if (slots_.bins > 0 && options.binning == Binning::mass)
      tops_ = task.make_tally<WeightT>({DataType::f64, Order::highest_first}, Segments::none, 1, slice);
  }

  void keep(const Chunk& chunk) override {
    if (by_id_) unstaged_ = chunk;
  }

  void add(Processor& processor, const Chunk& chunk, const Rows& rows) override {
    if (!sums_ && tops_) tops_->add(processor, {rows, 1, chunk[Role::scores], chunk[rightness].as<std::int8_t>()});
    if (!sums_ && by_id_) return count_predictions_by_id(rows);
    if (!sums_) return pairs_.add(processor, {rows, chunk[Role::labels], chunk[Role::predicted]}, classes_.size());
    const Field& scores = chunk[Role::scores];
    const bool ranks_by_softmax = options_.logits && (each_ || one_vs_one_);
    const bool wants_ranks = weighted_ranks_ || (task_.shape().clustered && slots_.top_k_count > 0);
    auto* const tops = processor.buffer<std::int32_t>(BufferUse::top, (wants_ranks ? 2 : 1) * rows.rows);
    const ClassBatch batch{rows,
                           scores,
                           {scores.type, Order::highest_first},
                           options_.logits,
                           slots_,
                           chunk[Role::labels],
                           chunk[Role::predicted],
                           processor.buffer<std::int32_t>(BufferUse::kept, rows.rows),
                           tops,
                           ranks_by_softmax ? processor.buffer<Softmax>(BufferUse::softmax, rows.rows) : nullptr,
                           tops_ ? processor.buffer<double>(BufferUse::cell_scores, rows.rows) : nullptr,
                           tops_ ? processor.buffer<std::int8_t>(BufferUse::cell_codes, rows.rows) : nullptr,
                           wants_ranks ? tops + rows.rows : nullptr,
                           last_rank_};
    sums_->add(processor, batch);
    if (tops_) tops_->add(processor, {rows, 1, {batch.top_probabilities, DataType::f64}, batch.top_codes});
    pairs_.add(processor, {rows, {batch.kept, DataType::i32}, {batch.predicted, DataType::i32}}, classes_.size());
    if (weighted_ranks_)
      weighted_ranks_->add(processor, {rows, {batch.ranks, DataType::i32}, {batch.ranks, DataType::i32}},
                           last_rank_ + 1);
    if (by_id_) count_scores_by_id(processor, batch);
    const ExpandMatrix expansion{0, scores, batch.softmax, batch.kept};
    if (each_) {
      const ScoreBatch cells = expand_cells(processor, expansion, rows);
      each_->add(processor, cells);
      for (const auto& [first, end] : averaged_) {
        ScoreBatch some = cells;
        some.columns = end - first;
        some.scores.data =
            static_cast<const std::byte*>(cells.scores.data) + first * rows.rows * bytes_of(cells.scores.type);
        some.codes += first * rows.rows;
        pooled_->add(processor, some);
      }
    }
    if (one_vs_one_) one_vs_one_->add(processor, expand_cells(processor, expansion, rows, true));
  }

  RowStats row_stats() override { return sums_ ? sums_->totals().row_stats : pairs_.row_stats(); }
  RowStats score_stats() override { return !sums_ && tops_ ? tops_->row_stats() : row_stats(); }

  void write(Archive& out) override {
    pairs_.write(out);
    if (by_id_) by_id_->write(out);
    if (!sums_ && tops_) tops_->write(out);
    if (!sums_) return;
    out.put(slots_.bins);
    out.put(options_.top_k);
    sums_->totals().write(out);
    for (const auto* tally : {&each_, &pooled_, &one_vs_one_, &tops_}) write_optional(out, *tally);
    out.put(std::uint64_t{weighted_ranks_ != nullptr});
    if (weighted_ranks_) weighted_ranks_->write(out);
  }

  void merge_from(ArchiveReader& in, const Renumbering& renumbering) override {
    pairs_.merge_from(in, renumbering.classes);
    if (by_id_) by_id_->merge_from(in, renumbering);
    if (!sums_ && tops_) tops_->merge_from(in);
    if (!sums_) return;
    merge_sums(in);
    merge_optional(in, each_, worded("<only=ranking>"));
    merge_optional(in, pooled_, worded("<only=ranking>"));
    merge_optional(in, one_vs_one_, worded("<ovo>"));
    merge_optional(in, tops_, worded("<binning=mass>"), 2);
    merge_weighted_ranks(in);
  }

  void mark_classes(std::vector<unsigned>& columns) override {
    for (const Pair<WeightT>& pair : pairs_.pairs()) {
      columns[pair.actual] |= 1;
      columns[pair.predicted] |= 2;
    }
  }

  MulticlassFigures figures(const ClassOrder& order, bool calibrated) override {
    const RowStats counted = row_stats();
    MulticlassFigures figures{{counted.rows, counted.dropped, order.names}};
    std::vector<Pair<WeightT>> renumbered;
    if (!order.keeps_codes) {
      renumbered = pairs_.pairs();
      for (Pair<WeightT>& pair : renumbered)
        pair = {order.places[pair.actual], order.places[pair.predicted], pair.weight};
      sort_and_sum(renumbered);
    }
    const bool clustered = task_.shape().clustered;
    Options by_rows = options_;  // single rows are redrawn only if they are independent
    if (clustered) by_rows.bootstrap = 0;
    set_confusion(figures, order.keeps_codes ? pairs_.pairs() : renumbered, by_rows);
    if (sums_) set_row_figures(figures, calibrated);
    if (by_id_) by_id_->set_figures(figures, order);
    if (tops_ && calibrated) figures.ece = calibration_of(*tops_, Link::identity, options_).ece;
    if (each_) {
      each_->sweep(SweepPlan::for_areas(each_->layout().codec), [&](const SweepResult<WeightT>& result) {
        for (Index place = 0; place < result.size(); ++place) {
          ClassFigures& own = figures.per_class[result.segments[place]];
          if (clustered) {
            set_areas(own, result.sum(place));
          } else {
            set_class_areas(own, result.sum(place), options_.confidence);
          }
        }
      });
      bootstrap_classes(figures, *each_, task_, by_rows);
      set_micro_areas(figures, *pooled_);
    }
    if (one_vs_one_) figures.ovo = sweep_one_vs_one();
    set_averages(figures, options_.zero_division, left_out_);
    return figures;
  }

  double unnormalised_rows() const override { return sums_ ? sums_->totals()[ClassSums::unnormalised_rows] : 0; }
  void group_table(const ClassOrder& order, const NameOf& name_of, const MulticlassGroupSink& sink) override {
    by_id_->group_table(order, name_of, sink);
  }
  void curve(const CurveSink& sink, Index max_points) override { trace_curves(each_.get(), sink, max_points); }
  std::vector<CalibrationBin> cell_calibration() override {
    return cell_calibration_of(pooled_.get(), false, options_);  // logits were tallied as their softmax
  }

 private:
  /// The rows as they were before they were staged.
  std::pair<Chunk, Rows> on_host(Rows rows) const {
    const Index begin = rows.first_row - unstaged_.first_row;
    const Chunk own = unstaged_.subchunk(begin, begin + rows.rows);
    rows.weights = own[Role::weights];
    return {own, rows};
  }

  /// The whole matrix is the sum of those of the ids, so the rows are counted once.
  void count_predictions_by_id(const Rows& staged) {
    const auto [chunk, rows] = on_host(staged);
    const CountedCells<WeightT> counted =
        by_id_->add({rows, chunk[Role::labels], chunk[Role::predicted], classes_.size()}, chunk);
    for (const IdCell<WeightT>& cell : counted.cells) pairs_.add_counted(cell.pair);
    pairs_.add_counted(counted.row_stats);
  }

  /// Only what the back end made of each row comes to the host, and not its scores.
  void count_scores_by_id(const Processor& processor, const ClassBatch& batch) {
    const auto [chunk, rows] = on_host(batch);
    const std::vector actual = processor.read(batch.kept, rows.rows),
                      predicted = processor.read(batch.predicted, rows.rows);
    by_id_->add({rows, {actual.data(), DataType::i32}, {predicted.data(), DataType::i32}, classes_.size()}, chunk);
    if (!task_.shape().clustered || batch.ranks == nullptr) return;
    const std::vector ranks = processor.read(batch.ranks, rows.rows);
    by_id_->add_ranks({rows, {ranks.data(), DataType::i32}, {ranks.data(), DataType::i32}, last_rank_ + 1}, chunk);
  }

  /// An older summary lacks them, which leaves top-k accuracy without an interval.
  void merge_weighted_ranks(ArchiveReader& in) {
    if (!in.flag_since(3)) return weighted_ranks_.reset();
    PairTable<WeightT> unwanted(task_.workspace(), true);
    (weighted_ranks_ ? *weighted_ranks_ : unwanted).merge_from(in, every_rank(task_.shape().columns));
  }

  /// For independent rows.
  Interval top_k_interval(int k, double hits, double weight) const {
    if (!is_weight<WeightT>) return exact_interval(hits, weight - hits, options_.confidence);
    if (!weighted_ranks_) return {};
    Counts<WeightT> sums;
    for (const Pair<WeightT>& rank : weighted_ranks_->pairs()) sums += counts_of(rank.actual < k, rank.weight);
    return share_interval(sums.positives, sums.negatives, options_.confidence);
  }

  /// Takes the sums that are wanted here from those that were kept there.
  void merge_sums(Reader& in) {
    const std::uint64_t bins = in.number();
    std::vector<std::uint64_t> top_k(in.length());
    for (std::uint64_t& k : top_k) k = in.number();
    const RowSums::Totals theirs = RowSums::Totals::read(in);
    if (bins > theirs.sums.size() || theirs.sums.size() != ClassSums::first_top_k + top_k.size() + bins)
      throw Malformed{};
    if (slots_.bins > 0 && bins != static_cast<std::uint64_t>(slots_.bins))
      throw_not_saved("calibration with " + spelled("bins", std::to_string(slots_.bins)));
    RowSums::Totals wanted{theirs.row_stats, {theirs.sums.begin(), theirs.sums.begin() + ClassSums::first_top_k}};
    for (const int k : options_.top_k) {
      const auto found = std::ranges::find(top_k, static_cast<std::uint64_t>(k));
      if (found == top_k.end()) throw_not_saved(spelled("top_k", std::to_string(k)));
      wanted.sums.push_back(theirs.sums[ClassSums::first_top_k + (found - top_k.begin())]);
    }
    wanted.sums.insert(wanted.sums.end(), theirs.sums.end() - slots_.bins, theirs.sums.end());
    sums_->merge_from(wanted);
  }

  void set_row_figures(MulticlassFigures& figures, bool calibrated) const {
    const RowSums::Totals totals = sums_->totals();
    const double weight = totals[ClassSums::total_weight];
    for (int k = 0; k < slots_.top_k_count; ++k) {
      const double hits = totals[ClassSums::first_top_k + k];
      figures.top_k_accuracy[slots_.top_k[k]] = ratio(hits, weight);
      if (!task_.shape().clustered)
        figures.top_k_accuracy_ci[slots_.top_k[k]] = top_k_interval(slots_.top_k[k], hits, weight);
    }
    if (!calibrated) return;
    double gaps = 0;
    for (int bin = 0; bin < slots_.bins; ++bin) gaps += std::abs(totals[slots_.gap(bin)]);
    figures.log_loss = ratio(totals[ClassSums::loss], weight);
    figures.brier = ratio(totals[ClassSums::squared_error], weight);
    figures.ece = ratio(gaps, weight);
  }

  /// Each ordered pair of classes is a group, so the mean over groups is Hand and Till's M.
  OneVsOne sweep_one_vs_one() {
    BinaryFigures pairs;
    set_group_aucs(*one_vs_one_, pairs);
    return {pairs.group_roc_auc_macro, pairs.group_roc_auc_weighted};
  }

  const Task& task_;
  const MulticlassOptions& options_;
  const Names& classes_;
  IgnoredLabels left_out_;
  std::vector<std::pair<Index, Index>> averaged_;  ///< The ranges of columns that are not ignored.
  PairTable<WeightT> pairs_;
  ClassSums slots_;
  std::unique_ptr<RowSums> sums_;
  std::unique_ptr<Tally<WeightT>> each_, pooled_, one_vs_one_;
  /// Each row's top probability against its being right, for bins of equal mass; or its confidence.
  std::unique_ptr<Tally<WeightT>> tops_;
  int last_rank_ = 0;  ///< No `top_k` tells later ranks apart.
  /// The weight of the rows of each rank, on the diagonal, with the squares that the intervals of top-k need.
  std::unique_ptr<PairTable<WeightT>> weighted_ranks_;
  std::unique_ptr<MatricesById<WeightT>> by_id_;
  Chunk unstaged_;
};

}  // namespace

std::unique_ptr<MulticlassPart> make_multiclass_part(const Task& task, const MulticlassOptions& options,
                                                     const Names& classes, const Names& clusters, bool slice) {
  return make_by_weight<MulticlassPart, MulticlassPartOf>(task.shape().weighted, task, options, classes, clusters,
                                                          slice);
}

}  // namespace scoresweep::detail
