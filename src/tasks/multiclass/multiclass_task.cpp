#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/labels/class_columns.hpp"
#include "engine/row_sums.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_figures.hpp"
#include "tasks/figures/curves.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/groups/group_figures.hpp"
#include "tasks/multiclass/confusion_figures.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int32_t most_byte_classes = 127;
/// Beside a column of confidences, this field of a coded chunk says whether each prediction is right.
constexpr std::size_t rightness = Role::positives;

class MulticlassPart : public Part {
 public:
  /// Sets bit 0 for each code that is a truth, and bit 1 for each that is a prediction.
  virtual void mark_classes(std::vector<unsigned>& columns) = 0;
  /// Of the scores, which for confidences are not those of `row_stats`.
  virtual RowStats score_stats() = 0;
  virtual MulticlassFigures figures(const ClassOrder& order, bool calibrated) = 0;
  virtual double unnormalised_rows() const = 0;
};

template <class WeightT>
class MulticlassPartOf final : public MulticlassPart {
 public:
  MulticlassPartOf(const Task& task, const MulticlassOptions& options, const Names& classes, bool slice)
      : task_(task),
        options_(options),
        classes_(classes),
        left_out_(options.ignore_label),
        pairs_(task.workspace(), slice) {
    const Shape& shape = task.shape();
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

  void add(Processor& processor, const Chunk& chunk, const Rows& rows) override {
    if (!sums_ && tops_) tops_->add(processor, {rows, 1, chunk[Role::scores], chunk[rightness].as<std::int8_t>()});
    if (!sums_) return pairs_.add(processor, {rows, chunk[Role::labels], chunk[Role::predicted]}, classes_.size());
    const Field& scores = chunk[Role::scores];
    const bool ranks_by_softmax = options_.logits && (each_ || one_vs_one_);
    const ClassBatch batch{rows,
                           scores,
                           {scores.type, Order::highest_first},
                           options_.logits,
                           slots_,
                           chunk[Role::labels],
                           chunk[Role::predicted],
                           processor.buffer<std::int32_t>(BufferUse::kept, rows.rows),
                           processor.buffer<std::int32_t>(BufferUse::top, rows.rows),
                           ranks_by_softmax ? processor.buffer<Softmax>(BufferUse::softmax, rows.rows) : nullptr,
                           tops_ ? processor.buffer<double>(BufferUse::cell_scores, rows.rows) : nullptr,
                           tops_ ? processor.buffer<std::int8_t>(BufferUse::cell_codes, rows.rows) : nullptr};
    sums_->add(processor, batch);
    if (tops_) tops_->add(processor, {rows, 1, {batch.top_probabilities, DataType::f64}, batch.top_codes});
    pairs_.add(processor, {rows, {batch.kept, DataType::i32}, {batch.predicted, DataType::i32}}, classes_.size());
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
    if (!sums_ && tops_) tops_->write(out);
    if (!sums_) return;
    out.put(slots_.bins);
    out.put(options_.top_k);
    sums_->totals().write(out);
    for (const auto* tally : {&each_, &pooled_, &one_vs_one_, &tops_}) write_optional(out, *tally);
  }

  void merge_from(ArchiveReader& in, const Renumbering& renumbering) override {
    pairs_.merge_from(in, renumbering.classes);
    if (!sums_ && tops_) tops_->merge_from(in);
    if (!sums_) return;
    merge_sums(in);
    merge_optional(in, each_, worded("<only=ranking>"));
    merge_optional(in, pooled_, worded("<only=ranking>"));
    merge_optional(in, one_vs_one_, worded("<ovo>"));
    merge_optional(in, tops_, worded("<binning=mass>"), 2);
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
    set_confusion(figures, order.keeps_codes ? pairs_.pairs() : renumbered, options_);
    if (sums_) set_row_figures(figures, calibrated);
    if (tops_ && calibrated) figures.ece = calibration_of(*tops_, Link::identity, options_).ece;
    if (each_) {
      each_->sweep(SweepPlan::for_areas(each_->layout().codec), [&](const SweepResult<WeightT>& result) {
        for (Index place = 0; place < result.size(); ++place)
          set_class_areas(figures.per_class[result.segments[place]], result.sum(place), options_.confidence);
      });
      bootstrap_classes(figures, *each_, task_, options_);
      set_micro_areas(figures, *pooled_);
    }
    if (one_vs_one_) figures.ovo = sweep_one_vs_one();
    set_averages(figures, options_.zero_division, left_out_);
    return figures;
  }

  double unnormalised_rows() const override { return sums_ ? sums_->totals()[ClassSums::unnormalised_rows] : 0; }
  void curve(const CurveSink& sink, Index max_points) override { trace_curves(each_.get(), sink, max_points); }
  std::vector<CalibrationBin> cell_calibration() override {
    return cell_calibration_of(pooled_.get(), false, options_);  // logits were tallied as their softmax
  }

 private:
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
    for (int k = 0; k < slots_.top_k_count; ++k)
      figures.top_k_accuracy[slots_.top_k[k]] = ratio(totals[ClassSums::first_top_k + k], weight);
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
};

class MulticlassTask final : public Reporting<MulticlassFigures> {
 public:
  MulticlassTask(Workspace& workspace, const MulticlassOptions& options)
      : Reporting(workspace, options), options_(options), classes_(options, options.classes, true) {
    if (std::ssize(options.top_k) > ClassSums::max_top_k ||
        std::ranges::any_of(options.top_k, [](int k) { return k < 1; })) {
      throw input_error(ErrorCode::bad_option, {}, "<top_k> takes up to {} numbers, each at least 1",
                        ClassSums::max_top_k);
    }
  }

  MulticlassReport report() override {
    auto& part = static_cast<MulticlassPart&>(whole());
    Warnings on_labels;
    const ClassOrder order = order_classes(part, on_labels);
    const std::optional<DataType> type = shape().score_type;
    const bool wants_calibration = type && options_.only.calibration;
    const bool calibrated = wants_calibration &&
                            (options_.logits || holds_probabilities({*type, Order::highest_first}, part.score_stats()));
    const auto figures_of = [&](Part& any) { return static_cast<MulticlassPart&>(any).figures(order, calibrated); };
    MulticlassReport report{describe(part, figures_of)};
    if (type && !options_.logits) report.score_type = *type;
    finish(report, figures_of);

    report.warnings.insert(report.warnings.end(), on_labels.begin(), on_labels.end());
    warn_about_confusion(shape().has_curves() && options_.only.ranking, options_, report);
    if (!type) {
      report.warnings.emplace_back(no_scores_warning);
    } else if (has_confidences()) {
      report.warnings.emplace_back(
          calibrated || !wants_calibration
              ? "The one column of scores is taken for the confidence in each prediction, which gives only ECE."
              : "The confidences are not probabilities, so ECE is undefined.");
    } else if (wants_calibration && !calibrated) {
      report.warnings.emplace_back(
          worded("The scores are not probabilities, so log loss, Brier score and ECE are undefined. If they are "
                 "logits, pass <logits>."));
    } else if (calibrated && part.unnormalised_rows() > 0) {
      report.warnings.push_back(
          fmt::format("The probabilities of {} rows do not sum to 1. They are used as they are, so log loss, "
                      "Brier score and ECE may mislead.",
                      part.unnormalised_rows()));
    }
    return report;
  }

 private:
  bool has_confidences() const { return shape().score_type && !shape().has_curves(); }

  ClassOrder order_classes(MulticlassPart& part, Warnings& warnings) const {
    classes_.warn_of_spellings(warnings);
    if (classes_.fixed()) return {classes_.names().list()};
    std::vector<unsigned> columns(classes_.names().size());
    part.mark_classes(columns);
    return classes_.order(columns, warnings);
  }

  void check_arrays(const Chunk& batch) const override {
    const Field& scores = batch[Role::scores];
    if (!batch[Role::labels] || (!scores && !batch[Role::predicted])) {
      throw input_error(ErrorCode::bad_input, {},
                        "give labels (<labels>), with scores (<scores>), hard predictions (<predicted>) or both");
    }
    if ((!scores || (scores.columns == 1 && batch[Role::predicted])) &&
        (!options_.top_k.empty() || options_.ovo || options_.logits)) {
      throw input_error(ErrorCode::bad_input, {},
                        "<top_k>, <ovo> and <logits> need scores\nGive <scores> for each class, or leave them out.");
    }
    if (scores && scores.columns < 2 && !batch[Role::predicted]) {
      throw input_error(ErrorCode::bad_input, {"scores"},
                        "multiclass needs a score for each class, and there is one column\nUse `binary` for one score, "
                        "or <predicted> for hard predictions.");
    }
    const Index truths = batch[Role::labels].columns;
    const Index classes = scores && scores.columns > 1 ? scores.columns
                          : classes_.fixed()           ? classes_.names().size()
                                                       : truths;
    if (truths > 1 && truths != classes) {
      throw input_error(ErrorCode::unclear_classes, {"labels"},
                        "there are {} columns of one-hot labels, but {} classes\nGive one for each class.", truths,
                        classes);
    }
  }

  void on_shape_known() override {
    if (shape().has_curves()) classes_.fit_columns(shape().columns);
  }
  bool needs_host_for(const Chunk& batch) const override {
    return !classes_.fixed() || has_confidences() || batch[Role::labels].columns > 1;
  }
  Index part_bytes() const override {
    constexpr Index cell_bytes = 20;
    const Index classes = classes_.names().size();
    return table_bytes * (classes + 2) + (classes <= most_matrix_classes ? cell_bytes * classes * classes : 0);
  }
  std::vector<LabelCoder*> coders() override { return {&label_coder_, &prediction_coder_, &truth_coder_}; }

  void code(Chunk& chunk, Processor& processor) override {
    const auto fits_bytes = [&] { return classes_.names().size() <= most_byte_classes; };
    const DataType type = classes_.fixed() && fits_bytes() && !has_confidences() ? DataType::i8 : DataType::i32;
    if (chunk[Role::labels].columns > 1) read_one_hot(chunk, processor);
    for (LabelCoder* coder : {&label_coder_, &prediction_coder_})
      coder->code(chunk, type, processor, workspace().threads());
    if (has_confidences()) return mark_right_rows(chunk);

    if (type == DataType::i8 || !fits_bytes() || workspace().on_host()) return;
    for (const std::size_t role : {Role::labels, Role::predicted}) {  // a quarter as much crosses the bus
      auto* const bytes = narrowed_.get<std::int8_t>(role, chunk.rows);
      std::copy_n(chunk[role].as<std::int32_t>(), chunk.rows, bytes);
      chunk[role] = ArrayView(bytes, chunk.rows, DataType::i8);
    }
  }

  /// Replaces a matrix of truths by the name of each row's class. A row of zeros has no label.
  void read_one_hot(Chunk& chunk, Processor& processor) {
    const Index columns = chunk[Role::labels].columns;
    if (std::ssize(column_classes_) != columns)
      column_classes_ = classes_.fixed() ? classes_.names().list() : column_numbers(columns);
    truth_coder_.code(chunk, DataType::i8, processor, workspace().threads());
    auto* const places = rewritten_.get<std::int32_t>(Role::scores, chunk.rows);
    for (Index row = 0; row < chunk.rows; ++row) {
      const std::span truths(chunk[Role::labels].as<std::int8_t>() + row * columns, columns);
      const Index ones = std::ranges::count(truths, 1);
      if (ones > 1) {
        throw input_error(ErrorCode::bad_value, {"labels", chunk.first_row + row},
                          "{} classes are true, so the labels are not one-hot\nUse <multilabel()>.", ones);
      }
      places[row] = ones == 0 ? -1 : static_cast<std::int32_t>(std::ranges::find(truths, 1) - truths.begin());
    }
    chunk[Role::labels] = ArrayView(std::span(places, chunk.rows), column_classes_);
  }

  /// A row that lacks its confidence says so in its label's code.
  void mark_right_rows(Chunk& chunk) {
    auto* const labels = rewritten_.get<std::int32_t>(Role::labels, chunk.rows);
    auto* const right = rewritten_.get<std::int8_t>(rightness, chunk.rows);
    for (Index row = 0; row < chunk.rows; ++row) {
      const std::int32_t truth = chunk[Role::labels].as<std::int32_t>()[row],
                         guess = chunk[Role::predicted].as<std::int32_t>()[row];
      labels[row] = truth >= 0 && std::isnan(chunk[Role::scores].value(row)) ? missing_score : truth;
      right[row] = static_cast<std::int8_t>(labels[row] < 0 || guess < 0 ? int{ignored} : int{truth == guess});
    }
    chunk[Role::labels] = ArrayView(labels, chunk.rows, DataType::i32);
    chunk[rightness] = ArrayView(right, chunk.rows, DataType::i8);
  }

  std::unique_ptr<Part> make_part(bool slice) override {
    return make_by_weight<MulticlassPart, MulticlassPartOf>(shape().weighted, *this, options_, classes_.names(), slice);
  }
  void write_labels(Archive& out) const override { classes_.write(out); }
  Renumbering merge_labels(ArchiveReader& in) override { return {classes_.merge_from(in), {}}; }

  MulticlassOptions options_;
  ClassVocabulary classes_;
  LabelCoder label_coder_{classes_, Role::labels};
  LabelCoder prediction_coder_{classes_, Role::predicted};
  TruthVocabulary truths_{Options{}};
  LabelCoder truth_coder_{truths_, Role::labels};
  std::vector<std::string> column_classes_;
  HostBuffers narrowed_, rewritten_;
};

}  // namespace

std::unique_ptr<Reporting<MulticlassFigures>> make_task(Workspace& workspace, const MulticlassOptions& options) {
  return std::make_unique<MulticlassTask>(workspace, options);
}

}  // namespace scoresweep::detail
