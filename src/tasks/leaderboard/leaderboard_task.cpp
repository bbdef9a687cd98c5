// `compare` for K classes: several models on the same rows.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "platform/values.hpp"
#include "schema/errors.hpp"
#include "tasks/figures/rates.hpp"
#include "tasks/leaderboard/models_part.hpp"
#include "tasks/multiclass/class_names.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep::detail {
namespace {

/// Gives true the code of 1, and false that of 0. A row is judged as it comes, so a report could not join them later.
class JoinedSpellings final : public Vocabulary {
 public:
  explicit JoinedSpellings(ClassVocabulary& classes) : classes_(classes) {}

  std::int32_t code(std::string_view text, const Place& place) override {
    const std::string key = label_key(text);
    return classes_.code(classes_.fixed() || key == canonical_label(text) ? text : key, place);
  }
  void declare_order(std::span<const std::string> names) override { classes_.declare_order(names); }
  bool takes_unseen_labels() const override { return classes_.takes_unseen_labels(); }

 private:
  ClassVocabulary& classes_;
};

class LeaderboardTask final : public Reporting<MulticlassCompareFigures> {
 public:
  LeaderboardTask(Workspace& workspace, const MulticlassCompareOptions& options)
      : Reporting(workspace, options, options.names.size() - 1), options_(options), classes_(options, options.classes) {
    if (std::ssize(options.top_k) > ClassSums::max_top_k)
      throw input_error(ErrorCode::bad_option, {}, "<top_k> takes up to {} numbers", ClassSums::max_top_k);
    if (options.ovo || options.binning == Binning::mass) {
      throw input_error(ErrorCode::bad_option, {},
                        "<ovo> and <binning=mass> need a ranking of the scores, which a comparison of many classes "
                        "does not keep\nLeave them out, or use <multiclass()> for each model.");
    }
    for (std::size_t model = 0; model < models(); ++model)
      prediction_coders_.emplace_back(spellings_, predictions(model));
  }

  MulticlassCompareReport report() override {
    auto& part = static_cast<ModelsPart&>(whole());
    MulticlassCompareReport report;
    const ClassOrder order = order_classes(part, report.warnings);
    const std::vector<std::string> shown = shown_classes(order.names, options_);
    warn_of_unnamed(order.names, options_, report.warnings);
    const auto figures_of = [&](Part& any) {
      MulticlassCompareFigures figures = static_cast<ModelsPart&>(any).figures(order);
      for (MulticlassModelFigures& model : figures.models) rename_classes(model, shown);
      return figures;
    };
    static_cast<MulticlassCompareFigures&>(report) = describe(part, figures_of);
    report.score_type = shape().score_type.value_or(DataType::f64);
    finish(report, figures_of);
    warn_about_intervals(report);
    warn_about_scores(part, report.warnings);
    return report;
  }

 private:
  std::size_t models() const { return options_.names.size(); }
  static std::size_t predictions(std::size_t model) {
    return model == 0 ? std::size_t{Role::predicted} : Role::of_model(model);
  }

  ClassOrder order_classes(ModelsPart& part, Warnings& warnings) const {
    classes_.warn_of_spellings(warnings);
    if (classes_.fixed()) return {classes_.names().list()};
    std::vector<unsigned> columns(classes_.names().size());
    part.mark_classes(columns);
    ClassOrder order = classes_.order(columns, warnings);
    warn_of_case(order.names, warnings);
    return order;
  }

  void warn_about_intervals(MulticlassCompareReport& report) const {
    constexpr Count few_clusters = 20;
    const Count clusters = report.models.front().cluster_count;
    if (shape().clustered && clusters < few_clusters) {
      report.warnings.push_back(
          clusters < 2 ? "There is only one cluster, so the intervals and p-values are undefined."
                       : fmt::format("With only {} clusters, the intervals are likely to be too narrow.", clusters));
    }
    if (options_.bootstrap > 0 && shape().clustered)
      report.warnings.push_back(worded("With clusters, <bootstrap> adds no interval to this comparison."));
  }

  void warn_about_scores(const ModelsPart& part, Warnings& warnings) const {
    if (!shape().score_type) warnings.emplace_back(no_scores_warning);
    if (judge_->slots().bins == 0) return;
    std::vector<std::string> uncalibrated, unnormalised;
    for (std::size_t model = 0; model < models(); ++model) {
      if (!judge_->is_calibrated(model)) {
        uncalibrated.push_back(options_.names[model]);
      } else if (part.unnormalised_rows(model) > 0) {
        unnormalised.push_back(options_.names[model]);
      }
    }
    if (!uncalibrated.empty()) {
      warnings.push_back(worded(
          "The scores of {} are not probabilities, so log loss, Brier score and ECE are undefined. If all the models "
          "give logits, pass <logits>.",
          listed(uncalibrated)));
    }
    if (!unnormalised.empty()) {
      warnings.push_back(
          fmt::format("Some rows of the probabilities of {} do not sum to 1. They are used as they are, so log loss, "
                      "Brier score and ECE may mislead.",
                      listed(unnormalised)));
    }
  }

  void check_arrays(const Chunk& batch) const override {
    const bool hard = static_cast<bool>(batch[Role::predicted]);
    if (!batch[Role::labels]) throw input_error(ErrorCode::bad_input, {}, "give the true classes as <labels>");
    for (std::size_t model = 0; model < models(); ++model) {
      if (batch.other_models + 1 != models() || !batch[hard ? predictions(model) : Role::of_model(model)])
        throw InputError(fmt::format("a batch needs scores, or predictions, from each of the {} models", models()),
                         "scores");
      if (!hard) check_matrix(batch, model);
    }
    if (hard && (!options_.top_k.empty() || options_.logits)) {
      throw input_error(ErrorCode::bad_input, {},
                        "<top_k> and <logits> need scores\nGive <scores> in place of <predicted>, or leave them out.");
    }
  }

  void check_matrix(const Chunk& batch, std::size_t model) const {
    const Index columns = batch[Role::of_model(model)].columns, first = batch[Role::scores].columns;
    if (columns < 2) {
      throw input_error(ErrorCode::bad_input, {scores_field(model)},
                        "{} needs a score for each class, and has one column\nGive hard predictions as <predicted>.",
                        clipped(options_.names[model]));
    }
    if (columns == first) return;
    throw input_error(ErrorCode::unclear_classes, {scores_field(model)},
                      "{} has {} columns of scores, but {} has {}\nGive every model the same classes, in one order.",
                      clipped(options_.names[model]), columns, clipped(options_.names.front()), first);
  }

  void on_shape_known() override {
    if (shape().score_type) {
      classes_.fit_columns(shape().columns);
      check_names_fit_columns(classes_.names().list(), options_);
    }
    judge_ = std::make_unique<RowJudge>(options_, shape());
    columns_ = std::make_unique<UnitColumns>(static_cast<int>(models()), Measures::count(judge_->slots()));
  }
  bool needs_host_for(const Chunk& /*batch*/) const override { return !shape().score_type; }
  Index part_bytes() const override {
    constexpr Index class_bytes = 64, pair_measure_bytes = 1 << 10;
    const auto count = static_cast<Index>(models());
    return count * (4 * table_bytes + class_bytes * classes_.names().size()) +
           count * (count - 1) / 2 * columns_->measures() * pair_measure_bytes;
  }
  std::vector<LabelCoder*> coders() override {
    std::vector all{&label_coder_, &cluster_coder_};
    for (LabelCoder& coder : prediction_coders_) all.push_back(&coder);
    return all;
  }

  /// Leaves each model's predicted classes in place of its scores. A row's label says if the row lacks anything.
  void code(Chunk& chunk, Processor& processor) override {
    const int threads = workspace().threads();
    for (const std::size_t role : {Role::labels, Role::weights, Role::clusters}) bring_to_host(chunk, role, processor);
    label_coder_.code(chunk, DataType::i32, processor, threads);
    codes_.assign(chunk[Role::labels].as<std::int32_t>(), chunk[Role::labels].as<std::int32_t>() + chunk.rows);
    chunk[Role::labels] = ArrayView(codes_);
    if (shape().score_type) {
      judge_->judge(chunk, processor, threads);
      places_.resize(chunk.rows);
      std::iota(places_.begin(), places_.end(), 0);
      chunk[outcome_places] = ArrayView(places_);
    } else {
      for (LabelCoder& coder : prediction_coders_) coder.code(chunk, DataType::i32, processor, threads);
      chunk[Role::of_model(0)] = std::exchange(chunk[Role::predicted], {});
    }
    for (std::size_t model = 0; model < models(); ++model) mark_unusable_predictions(chunk, model);
    if (!shape().clustered) return;
    cluster_coder_.code(chunk, DataType::i32, processor, threads);
    require_room_for_names();
    for (Index row = 0; row < chunk.rows; ++row) {
      if (chunk[Role::clusters].as<std::int32_t>()[row] < 0 && codes_[row] >= 0) codes_[row] = missing_cluster;
    }
  }

  /// The models are paired on the host, so only their matrices stay on a device.
  void bring_to_host(Chunk& chunk, std::size_t role, const Processor& processor) {
    Field& field = chunk[role];
    if (!field || field.memory == Memory::host) return;
    auto* const host = fetched_.get<std::byte>(role, chunk.rows * field.row_bytes());
    processor.backend().copy(host, Memory::host, field.data, chunk.rows * field.row_bytes());
    field.data = host;
    field.memory = Memory::host;
  }

  void mark_unusable_predictions(const Chunk& chunk, std::size_t model) {
    const auto* const predicted = chunk[Role::of_model(model)].as<std::int32_t>();
    for (Index row = 0; row < chunk.rows; ++row) {
      if (predicted[row] >= 0 || codes_[row] < 0) continue;
      codes_[row] = PairBatch::row_error_of(codes_[row], predicted[row]);
      if (codes_[row] == ignored_prediction || options_.missing == Missing::drop) continue;
      if (shape().score_type) throw missing_value("score", scores_field(model), chunk.first_row + row);
      throw missing_value("prediction", model == 0 ? "predicted" : fmt::format("predicted[{}]", model),
                          chunk.first_row + row);
    }
  }

  void require_room_for_names() const {
    workspace().require_resident(clusters_.names().bytes(), "the names of the clusters");
  }

  std::unique_ptr<Part> make_part(bool slice) override {
    return make_models_part({*this, options_, classes_.names(), clusters_.names(), *judge_, *columns_}, slice);
  }

  void write_labels(Archive& out) const override {
    classes_.write(out);
    clusters_.write(out);
    judge_->write(out);
  }

  Renumbering merge_labels(ArchiveReader& in) override {
    Renumbering renumbering{.classes = classes_.merge_from(in), .clusters = clusters_.merge_from(in)};
    require_room_for_names();
    judge_->merge_from(in);
    return renumbering;
  }

  MulticlassCompareOptions options_;
  ClassVocabulary classes_;
  JoinedSpellings spellings_{classes_};
  IdVocabulary clusters_;
  LabelCoder label_coder_{spellings_, Role::labels};
  LabelCoder cluster_coder_{clusters_, Role::clusters, workspace().storage()->capacity() / 2};
  std::deque<LabelCoder> prediction_coders_;  ///< For each model.
  std::unique_ptr<RowJudge> judge_;
  std::unique_ptr<UnitColumns> columns_;
  HostBuffers fetched_;
  std::vector<std::int32_t> codes_, places_;  ///< The last chunk's labels and `outcome_places`.
};

}  // namespace

std::unique_ptr<Task> make_task(Workspace& workspace, const MulticlassCompareOptions& options) {
  validate_models(options.names, options.baseline);
  return std::make_unique<LeaderboardTask>(workspace, options);
}

}  // namespace scoresweep::detail
