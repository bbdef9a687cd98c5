#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/labels/class_columns.hpp"
#include "platform/parallel.hpp"
#include "platform/vectors.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_figures.hpp"
#include "tasks/engine.hpp"
#include "tasks/multiclass/class_names.hpp"
#include "tasks/multiclass/confusion_figures.hpp"
#include "tasks/multiclass/multiclass_part.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep {
namespace detail {
namespace {

constexpr std::int32_t most_byte_classes = 127;

bool has_negative(const std::int32_t* codes, Index count, int threads) {
  constexpr Index task_codes = 1 << 18;
  std::atomic<bool> found = false;
  parallel_spans(count, task_codes, threads, [&](Index begin, Index end, int /*worker*/) {
    const std::int32_t signs = vectorised([=] {
      std::int32_t all = 0;
      for (Index row = begin; row < end; ++row) all |= codes[row];
      return all;
    });
    if (signs < 0) found = true;
  });
  return found;
}

class MulticlassTask final : public Reporting<MulticlassFigures> {
 public:
  MulticlassTask(Workspace& workspace, const MulticlassOptions& options)
      : Reporting(workspace, options), options_(options), classes_(options, options.classes, true) {
    if (std::ssize(options.top_k) > ClassSums::max_top_k ||
        std::ranges::any_of(options.top_k, [](int k) { return k < 1; })) {
      throw input_error(ErrorCode::bad_option, {}, "<top_k> takes up to {} numbers, each at least 1",
                        ClassSums::max_top_k);
    }
    shown_classes(classes_.names().list(), options);  // refuses names for given classes that cannot take them
  }

  MulticlassReport report() override {
    auto& part = static_cast<MulticlassPart&>(whole());
    Warnings on_labels;
    const ClassOrder order = order_classes(part, on_labels);
    const std::vector<std::string> shown = shown_classes(order.names, options_);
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
    rename_classes(report, shown);
    for (MulticlassFigures& slice : report.slices) rename_classes(slice, shown);
    return report;
  }

  void group_table(const MulticlassGroupSink& sink) {
    const std::optional<DataType> type = shape().group_type;
    if (!type)
      throw input_error(ErrorCode::bad_input, {}, "there is no group table without groups\nName them with <groups>.");
    const NameOf name_of = [this, codec = Codec(*type, Order::lowest_first)](std::uint64_t id) {
      return shape().named_groups ? std::string(groups_.names()[static_cast<std::int32_t>(id)]) : label_of(codec, id);
    };
    auto& part = static_cast<MulticlassPart&>(whole());
    Warnings unheard;
    part.group_table(order_classes(part, unheard), name_of, sink);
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
    if (!shape().has_curves()) return;
    classes_.fit_columns(shape().columns);
    check_names_fit_columns(classes_.names().list(), options_);
  }
  bool needs_host_for(const Chunk& batch) const override {
    return !classes_.fixed() || has_confidences() || batch[Role::labels].columns > 1 || counts_on_host();
  }
  bool counts_on_host() const override { return shape().has_ids() && !shape().score_type; }
  Index part_bytes() const override {
    constexpr Index cell_bytes = 20, id_bytes = 64 << 10;
    const Index classes = classes_.names().size();
    return table_bytes * (classes + 2) + (classes <= most_matrix_classes ? cell_bytes * classes * classes : 0) +
           (shape().has_ids() ? id_bytes : 0);
  }
  std::vector<LabelCoder*> coders() override {
    return {&label_coder_, &prediction_coder_, &truth_coder_, &group_coder_, &cluster_coder_};
  }

  void code(Chunk& chunk, Processor& processor) override {
    const auto fits_bytes = [&] { return classes_.names().size() <= most_byte_classes; };
    const DataType type = classes_.fixed() && fits_bytes() && !has_confidences() ? DataType::i8 : DataType::i32;
    if (chunk[Role::labels].columns > 1) read_one_hot(chunk, processor);
    if (shape().has_ids()) fetch_all_but_scores(chunk, processor);
    for (LabelCoder* coder : {&label_coder_, &prediction_coder_})
      coder->code(chunk, type, processor, workspace().threads());
    if (shape().named_groups) code_ids(chunk, group_coder_, Role::groups, missing_group, processor);
    if (shape().clustered) code_ids(chunk, cluster_coder_, Role::clusters, missing_cluster, processor);
    if (has_confidences()) return mark_right_rows(chunk);

    if (type == DataType::i8 || !fits_bytes() || workspace().on_host() || counts_on_host()) return;
    for (const std::size_t role : {Role::labels, Role::predicted}) {  // a quarter as much crosses the bus
      auto* const bytes = narrowed_.get<std::int8_t>(role, chunk.rows);
      std::copy_n(chunk[role].as<std::int32_t>(), chunk.rows, bytes);
      chunk[role] = ArrayView(bytes, chunk.rows, DataType::i8);
    }
  }

  /// The host counts the matrices of groups and clusters.
  void fetch_all_but_scores(Chunk& chunk, const Processor& processor) {
    for (const std::size_t role : {Role::labels, Role::predicted, Role::weights, Role::groups, Role::clusters}) {
      Field& field = chunk[role];
      if (!field || field.memory == Memory::host) continue;
      auto* const host = fetched_.get<std::byte>(role, chunk.rows * field.row_bytes());
      processor.backend().copy(host, Memory::host, field.data, chunk.rows * field.row_bytes());
      field = ArrayView(host, chunk.rows, field.type);
    }
  }

  /// A row that lacks its id says so in its label's code.
  void code_ids(Chunk& chunk, LabelCoder& coder, std::size_t role, RowError lacking, Processor& processor) {
    coder.code(chunk, DataType::i32, processor, workspace().threads());
    require_room_for_ids();
    const auto* const ids = chunk[role].as<std::int32_t>();
    chunk[role].type = DataType::u32;
    if (!has_negative(ids, chunk.rows, workspace().threads())) return;
    Field& labels = chunk[Role::labels];
    const auto mark = [&]<class Code>(Code) {
      Code* const marked = rewritten_.get<Code>(role, chunk.rows);
      std::transform(ids, ids + chunk.rows, labels.as<Code>(), marked,
                     [=](std::int32_t id, Code label) { return id < 0 && label >= 0 ? Code{lacking} : label; });
      labels.data = marked;
    };
    labels.type == DataType::i8 ? mark(std::int8_t{}) : mark(std::int32_t{});
  }

  void require_room_for_ids() const {
    workspace().require_resident(groups_.names().bytes() + clusters_.names().bytes(),
                                 "the names of the groups and clusters");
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
    return make_multiclass_part(*this, options_, classes_.names(), clusters_.names(), slice);
  }

  void write_labels(Archive& out) const override {
    classes_.write(out);
    if (shape().named_groups) groups_.write(out);
    if (shape().clustered) clusters_.write(out);
  }

  Renumbering merge_labels(ArchiveReader& in) override {
    Renumbering renumbering{classes_.merge_from(in), {}};
    if (shape().named_groups) renumbering.groups = groups_.merge_from(in);
    if (shape().clustered) renumbering.clusters = clusters_.merge_from(in);
    require_room_for_ids();
    return renumbering;
  }

  MulticlassOptions options_;
  ClassVocabulary classes_;
  LabelCoder label_coder_{classes_, Role::labels};
  LabelCoder prediction_coder_{classes_, Role::predicted};
  TruthVocabulary truths_{Options{}};
  LabelCoder truth_coder_{truths_, Role::labels};
  IdVocabulary groups_, clusters_;
  LabelCoder group_coder_{groups_, Role::groups, workspace().storage()->capacity() / 2};
  LabelCoder cluster_coder_{clusters_, Role::clusters, workspace().storage()->capacity() / 2};
  std::vector<std::string> column_classes_;
  HostBuffers fetched_, narrowed_, rewritten_;
};

}  // namespace

std::unique_ptr<Reporting<MulticlassFigures>> make_task(Workspace& workspace, const MulticlassOptions& options) {
  return std::make_unique<MulticlassTask>(workspace, options);
}

}  // namespace detail

void group_table(MulticlassEvaluator& evaluator, const MulticlassGroupSink& sink) {
  detail::Access::engine(evaluator).ask(
      [&](detail::Task& task) { static_cast<detail::MulticlassTask&>(task).group_table(sink); });
}

}  // namespace scoresweep
