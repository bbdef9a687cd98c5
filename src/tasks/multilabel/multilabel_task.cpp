#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "engine/kept_rows.hpp"
#include "engine/row_sums.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_figures.hpp"
#include "tasks/figures/curves.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep::detail {
namespace {

void set_row_figures(MultilabelFigures& figures, const RowSums::Totals& totals, const Options& options) {
  const double weight = totals[LabelSums::total_weight];
  const auto mean = [&](int slot) {
    const double open = totals[LabelSums::first_undefined + slot];
    if (options.zero_division == ZeroDivision::skip) return open >= weight ? undefined : totals[slot] / (weight - open);
    return ratio(totals[slot] + (options.zero_division == ZeroDivision::one ? open : 0), weight);
  };
  figures.rows = totals.row_stats.rows;
  figures.rows_dropped = totals.row_stats.dropped;
  figures.samples = {mean(LabelSums::precision), mean(LabelSums::recall), mean(LabelSums::f1),
                     mean(LabelSums::jaccard)};
  figures.subset_accuracy = ratio(totals[LabelSums::exact_matches], weight);
  if (!options.only.ranking) return;
  figures.lrap = ratio(totals[LabelSums::lrap], weight);
  figures.coverage_error = ratio(totals[LabelSums::coverage], weight);
  figures.ranking_loss = ratio(totals[LabelSums::ranking_loss], weight);
}

/// How the labels get their thresholds.
struct LabelRules {
  std::string text;
  Search search;                   ///< Unless they are given.
  std::vector<Number> thresholds;  ///< If they are given: one for all the labels, or one for each.
};

/// Carried thresholds stay empty while there are no `labels`.
LabelRules label_rules(const MultilabelOptions& options, const std::vector<std::string>& labels) {
  if (options.at_from.empty()) {
    const Rule rule = Rule::parse(options.at.value_or(options.logits ? "threshold=0" : "threshold=0.5"), options);
    return {rule.text, rule.search, rule.threshold ? std::vector{*rule.threshold} : std::vector<Number>()};
  }
  if (options.at)
    throw input_error(ErrorCode::bad_option, {"at"}, "a label has only one threshold\nGive <at> or <at_from>.");
  LabelRules rules;
  Names texts;
  for (const Rule& rule : carried_label_rules(options.at_from, labels)) {
    texts.add(rule.text);
    rules.thresholds.push_back(rule.threshold.value_or(undefined));
  }
  rules.text = listed(texts.list());
  return rules;
}

class MultilabelPart : public Part {
 public:
  /// Fills in `choices`, one for each label, if it is empty. `totals` gets the sums over rows.
  virtual MultilabelFigures figures(const std::vector<std::string>& classes, std::vector<ChosenThreshold>& choices,
                                    RowSums::Totals& totals) = 0;
};

template <class WeightT>
class MultilabelPartOf final : public MultilabelPart {
 public:
  MultilabelPartOf(const Task& task, const MultilabelOptions& options, const LabelRules& rules, bool slice)
      : task_(task),
        options_(options),
        rules_(rules),
        codec_(task.shape().score_type.value_or(DataType::f64), Order::highest_first),
        each_(task.workspace(), task.layout(codec_, Segments::by_column, task.shape().columns, slice)),
        sums_(task.workspace(), LabelSums::size),
        kept_(task.workspace().storage(),
              {task.shape().weighted ? 8 : 0, task.shape().columns * bytes_of(codec_.type()), task.shape().columns},
              1 << 20, KeptRows::Format::packed) {
    if (options.only.ranking) pooled_ = task.make_tally<WeightT>(codec_, Segments::none, task.shape().columns, slice);
    for (const Number threshold : rules.thresholds) given_.push_back(ChosenThreshold::at(codec_, threshold));
    if (given_.size() == 1) given_.resize(task.shape().columns, ChosenThreshold(given_.front()));
  }

  void keep(const Chunk& chunk) override {
    if (!given_.empty()) return;
    std::vector<double> weights(chunk[Role::weights] ? chunk.rows : 0);
    for (Index row = 0; row < std::ssize(weights); ++row) weights[row] = chunk[Role::weights].value(row);
    kept_.add({weights.data(), chunk[Role::scores].data, chunk[Role::labels].data}, chunk.rows);
  }

  void add(Processor& processor, const Chunk& chunk, const Rows& rows) override {
    const ScoreBatch cells = cells_of(processor, chunk, rows);
    each_.add(processor, cells);
    if (pooled_) pooled_->add(processor, cells);
    if (!given_.empty()) fold(sums_, processor, cells, given_);
  }

  RowStats row_stats() override { return each_.row_stats(); }
  Count rows() override {
    const RowStats cells = row_stats();
    if (cells.dropped == 0) return cells.rows / task_.shape().columns;
    const std::vector<ChosenThreshold> any(task_.shape().columns);
    return fold_kept_rows(any).row_stats.rows + sums_.totals().row_stats.rows;
  }

  void write(Archive& out) override {
    each_.write(out);
    write_optional(out, pooled_);
    out.put(folded_at());
    sums_.totals().write(out);
    kept_.write(out);
  }

  void merge_from(ArchiveReader& in, const Renumbering& /*renumbering*/) override {
    each_.merge_from(in);
    merge_optional(in, pooled_, worded("<only=ranking>"));
    const std::string_view theirs = in.text();
    const RowSums::Totals totals = RowSums::Totals::read(in);
    if (totals.row_stats.rows > 0 && theirs != folded_at()) {
      if (options_.at_from.empty()) throw_not_saved(spelled("at", rules_.text));
      throw input_error(
          ErrorCode::bad_summary, {},
          "it was made at other thresholds than those of <at_from>\nSave every part with the same <at_from>.");
    }
    sums_.merge_from(totals);
    kept_.merge_from(in);
  }

  MultilabelFigures figures(const std::vector<std::string>& classes, std::vector<ChosenThreshold>& choices,
                            RowSums::Totals& totals) override {
    MultilabelFigures figures{{0, 0, classes}, row_stats().dropped, rules_.text};
    if (!given_.empty()) choices = given_;
    sweep_labels(figures, choices);
    bootstrap_classes(figures, each_, task_, options_);
    if (pooled_) set_micro_areas(figures, *pooled_);
    set_averages(figures, options_.zero_division);
    totals = fold_kept_rows(choices);
    totals += sums_.totals();
    set_row_figures(figures, totals, options_);
    return figures;
  }

  void curve(const CurveSink& sink, Index max_points) override { trace_curves(&each_, sink, max_points); }
  std::vector<CalibrationBin> cell_calibration() override {
    return cell_calibration_of(pooled_.get(), options_.logits, options_);
  }

 private:
  /// The thresholds that `sums_` were folded at; only one, if all the labels have the same.
  std::string folded_at() const {
    std::vector<std::string> texts(given_.size());
    std::ranges::transform(given_, texts.begin(), [](const ChosenThreshold& one) { return to_text(one.threshold); });
    if (!texts.empty() && std::ranges::count(texts, texts.front()) == std::ssize(texts)) return texts.front();
    return fmt::to_string(fmt::join(texts, ","));
  }

  static ScoreBatch cells_of(Processor& processor, const Chunk& chunk, const Rows& rows) {
    return expand_cells(processor, {0, chunk[Role::scores], nullptr, nullptr, chunk[Role::labels]}, rows);
  }

  void fold(RowSums& sums, Processor& processor, const ScoreBatch& cells,
            const std::vector<ChosenThreshold>& choices) const {
    std::vector<KeyThreshold> thresholds(choices.size());
    std::ranges::transform(choices, thresholds.begin(), &ChosenThreshold::for_rows);
    const auto* const staged = processor.stage(thresholds.data(), std::ssize(thresholds) * Index{sizeof(KeyThreshold)});
    sums.add(processor, LabelBatch{cells, codec_, staged, options_.only.ranking});
  }

  RowSums::Totals fold_kept_rows(const std::vector<ChosenThreshold>& choices) {
    RowSums own(task_.workspace(), LabelSums::size);
    const Index columns = task_.shape().columns,
                most_rows = std::max<Index>(task_.workspace().batch_cells() / columns, 1);
    kept_.replay(nullptr, most_rows, [&](const KeptRows::RowBlock& kept) {
      Chunk chunk{kept.rows};
      chunk[Role::weights] = ArrayView(kept.columns[0], kept.rows, DataType::f64);
      chunk[Role::scores] = MatrixView{{kept.columns[1], kept.rows * columns, codec_.type()}, columns};
      chunk[Role::labels] = MatrixView{{kept.columns[2], kept.rows * columns, DataType::i8}, columns};
      Processor& processor = task_.workspace().next_processor();
      const Chunk staged = stage(chunk, processor);
      fold(own, processor, cells_of(processor, staged, {chunk.rows, 0, true, staged[Role::weights]}), choices);
      processor.end_batch();
    });
    if (task_.communicator() == nullptr) return own.totals();
    Archive message;
    own.totals().write(message);
    RowSums all(task_.workspace(), LabelSums::size);
    for (const Bytes& bytes : task_.communicator()->gather_all(message.bytes)) {
      Reader in(bytes);
      all.merge_from(RowSums::Totals::read(in));
    }
    return all.totals();
  }

  void sweep_labels(MultilabelFigures& figures, std::vector<ChosenThreshold>& choices) {
    const std::size_t labels = figures.classes.size();
    SweepPlan plan{{codec_}, {}, !choices.empty()};
    for (const ChosenThreshold& choice : choices) plan.cuts.push_back(choice.last.value_or(0));
    if (choices.empty()) plan.searches = {rules_.search};
    choices.resize(labels);
    std::vector<Counts<WeightT>> selected(labels), totals(labels);
    std::vector<Sums<WeightT>> sums(labels);
    each_.sweep(plan, [&](const SweepResult<WeightT>& result) {
      for (Index place = 0; place < result.size(); ++place) {
        const std::uint64_t label = result.segments[place];
        totals[label] = result.totals[place];
        sums[label] = result.sum(place);
        if (!plan.cut_per_segment) {
          choices[label] =
              choose<WeightT>(codec_, {rules_.search, totals[label]}, result.best(place, 0), selected[label]);
        } else if (choices[label].last) {
          selected[label] = result.sum(place, 0, 1).counts;
        }
      }
    });
    set_tables(figures, selected, totals, options_);
    double wrong = 0, cells = 0;
    for (std::size_t label = 0; label < labels; ++label) {
      ClassFigures& one = figures.per_class[label];
      one.threshold = choices[label].threshold;
      if (options_.only.ranking) set_class_areas(one, sums[label], options_.confidence);
      wrong += one.fp + one.fn;
      cells += to_double(totals[label].both());
    }
    figures.hamming_loss = ratio(wrong, cells);
  }

  const Task& task_;
  const MultilabelOptions& options_;
  const LabelRules& rules_;
  Codec codec_;
  std::vector<ChosenThreshold> given_;  ///< For each label, unless a search chooses them.
  Tally<WeightT> each_;
  std::unique_ptr<Tally<WeightT>> pooled_;
  RowSums sums_;
  KeptRows kept_;  ///< Weights, scores and codes, if the thresholds are known only at the end.
};

class MultilabelTask final : public ListReading {
 public:
  MultilabelTask(Workspace& workspace, const MultilabelOptions& options)
      : ListReading(workspace, options),
        options_(options),
        truths_(options),
        classes_(options, options.classes),
        rules_(label_rules(options, classes_.names().list())) {}

  MultilabelReport report() override {
    Part& part = whole();
    const std::vector<std::string> classes = classes_.names().list();
    std::vector<ChosenThreshold> choices;
    RowSums::Totals totals;
    const auto figures_of = [&](Part& any) {
      return static_cast<MultilabelPart&>(any).figures(classes, choices, totals);
    };
    MultilabelReport report{describe(part, figures_of)};
    report.score_type = shape().score_type.value_or(DataType::f64);
    warn(report, choices, totals, holds_probabilities({report.score_type, Order::highest_first}, part.row_stats()));
    finish(report, figures_of);
    return report;
  }

  void update_with_lists(Chunk batch, const Field& lists, std::span<const std::int64_t> offsets,
                         void* stream) override {
    check_and_count_rows(batch);
    if (batch[Role::labels] || std::ssize(offsets) != batch.rows + 1 || offsets.front() < 0 ||
        offsets.back() > lists.size || !std::ranges::is_sorted(offsets)) {
      throw InputError(
          "label_offsets must rise within label_lists, be one more than the rows, and not come with labels", "labels");
    }
    if (batch.rows == 0) return;
    if (!batch[Role::scores])
      throw input_error(ErrorCode::bad_input, {}, "give scores (<scores>) with the lists of labels");
    if (options_.ignore_label)
      throw input_error(ErrorCode::bad_option, {},
                        "<ignore_label> drops cells of a 0/1 matrix, so it cannot go with lists of labels");
    const Index columns = batch[Role::scores].columns;
    classes_.fit_columns(columns);
    list_coder_.begin_batch();
    const Index step = ceil_div(workspace().batch_cells(), columns);
    for (Index begin = 0; begin < batch.rows; begin += step) {
      Chunk chunk = batch.subchunk(begin, std::min(begin + step, batch.rows));
      const std::vector<float> truths = truths_of(lists, offsets.subspan(begin, chunk.rows + 1), columns, stream);
      chunk[Role::labels] = MatrixView{truths, columns};
      check(chunk);
      update(chunk, stream);
    }
  }

 private:
  /// The 0/1 matrix of some rows' lists. A list with a missing label makes its whole row missing.
  std::vector<float> truths_of(const Field& lists, std::span<const std::int64_t> offsets, Index columns, void* stream) {
    Chunk listed;
    listed[Role::labels] = lists;
    listed = listed.subchunk(offsets.front(), offsets.back());
    HostBuffers buffers;
    download(listed, stream, buffers);
    try {
      list_coder_.code(listed, DataType::i32, workspace().processors().front(), workspace().threads());
    } catch (const InputError& error) {
      throw InputError(error.problem(), error.field(),
                       rows_given() + (std::ranges::upper_bound(offsets, error.row()) - offsets.begin()) - 1,
                       error.code(), error.option());
    }
    std::vector<float> truths((offsets.size() - 1) * columns);
    for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
      const std::span own = std::span(truths).subspan(row * columns, columns);
      for (Index item = offsets[row]; item < offsets[row + 1] && !std::isnan(own.front()); ++item) {
        const std::int32_t code = listed[Role::labels].as<std::int32_t>()[item - offsets.front()];
        if (code >= 0) own[code] = 1;
        if (code == missing_label) std::ranges::fill(own, std::numeric_limits<float>::quiet_NaN());
      }
    }
    return truths;
  }

  void warn(MultilabelReport& report, const std::vector<ChosenThreshold>& choices, const RowSums::Totals& totals,
            bool probabilities) const {
    Warnings& warnings = report.warnings;
    warn_about_classes(report, options_.only.ranking, options_.zero_division, warnings);
    std::vector<std::string> unmet;
    for (std::size_t label = 0; label < choices.size(); ++label) {
      if (!choices[label].met) unmet.push_back(report.classes[label]);
    }
    if (!unmet.empty())
      warnings.push_back(fmt::format("No threshold meets {} for some labels ({}), so they are never predicted.",
                                     rules_.text, listed(unmet)));
    if (totals[LabelSums::first_undefined + int{LabelSums::precision}] +
            totals[LabelSums::first_undefined + int{LabelSums::recall}] >
        0) {
      warnings.emplace_back(
          worded("Some rows have no true or no predicted label. Their undefined rates count in `samples` as "
                 "<zero_division> says."));
    }
    if (!options_.at && options_.at_from.empty() && !options_.logits && !probabilities) {
      warnings.emplace_back(
          worded("The scores are not probabilities, so the default threshold of 0.5 may not suit them. Pass <logits> "
                 "or <at>."));
    }
  }

  void check_arrays(const Chunk& batch) const override {
    const Field& labels = batch[Role::labels];
    const Field& scores = batch[Role::scores];
    if (!labels || !scores) throw input_error(ErrorCode::bad_input, {}, "give truths (<labels>) and scores (<scores>)");
    if (labels.columns == scores.columns) return;
    throw InputError(fmt::format("there are {} columns of scores, but {} of truths\nGive one of each for every label.",
                                 scores.columns, labels.columns),
                     "scores");
  }

  void on_shape_known() override {
    classes_.fit_columns(shape().columns);
    rules_ = label_rules(options_, classes_.names().list());
  }
  bool needs_host_for(const Chunk& /*batch*/) const override { return rules_.thresholds.empty(); }
  Index part_bytes() const override { return table_bytes * (shape().columns + 2); }
  std::vector<LabelCoder*> coders() override { return {&coder_}; }
  void code(Chunk& chunk, Processor& processor) override {
    coder_.code(chunk, DataType::i8, processor, workspace().threads());
  }
  std::unique_ptr<Part> make_part(bool slice) override {
    return make_by_weight<MultilabelPart, MultilabelPartOf>(shape().weighted, *this, options_, rules_, slice);
  }

  MultilabelOptions options_;
  TruthVocabulary truths_;
  ClassVocabulary classes_;
  LabelRules rules_;
  LabelCoder coder_{truths_, Role::labels};
  LabelCoder list_coder_{classes_, Role::labels};
};

}  // namespace

std::unique_ptr<ListReading> make_task(Workspace& workspace, const MultilabelOptions& options) {
  return std::make_unique<MultilabelTask>(workspace, options);
}

}  // namespace scoresweep::detail
