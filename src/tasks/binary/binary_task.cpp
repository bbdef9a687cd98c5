// `binary` and `compare`: one model of two classes, or several.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "engine/processor_array.hpp"
#include "platform/vectors.hpp"
#include "schema/errors.hpp"
#include "tasks/binary/binary_part.hpp"
#include "tasks/binary/binary_warnings.hpp"
#include "tasks/binary/trained_rates.hpp"
#include "tasks/compare/changes.hpp"
#include "tasks/compare/comparison.hpp"
#include "tasks/images/regions.hpp"
#include "tasks/images/whole_images.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep::detail {
namespace {

bool has_missing(const Field& scores, Index rows) {
  if (!is_float(scores.type)) return false;
  return with_word(scores.type, [&]<class Word>(Word) {
    return vectorised([values = scores.as<Word>(), rows, codec = Codec(scores.type, Order::lowest_first)] {
      Word any = 0;
      for (Index row = 0; row < rows; ++row) any |= static_cast<Word>(codec.is_nan(values[row]));
      return any != 0;
    });
  });
}

template <class Figures>
class BinaryTask final : public GroupReporting<Figures>, public RegionFinding, public TwoRounds {
  static constexpr bool compares = std::is_same_v<Figures, CompareFigures>;
  using GroupReporting<Figures>::shape;
  using GroupReporting<Figures>::workspace;

 public:
  BinaryTask(Workspace& workspace, const CompareOptions& options)
      : GroupReporting<Figures>(workspace, options, compares ? options.names.size() - 1 : 0),
        options_(options),
        trained_rates_(trained_rates_of(options)),
        labels_(options) {
    for (const std::string& rule : options.at) Rule::parse(rule, options);
    for (std::size_t model = 0; model < models(); ++model) {
      most_carried_ = std::max(most_carried_, std::ssize(carried_rules(options.at_from, name_of(model))));
      prediction_coders_.emplace_back(labels_, model == 0 ? std::size_t{Role::predicted} : Role::of_model(model));
    }
    if (options.aupro && !options.where.empty()) {
      throw input_error(ErrorCode::bad_option, {},
                        "<aupro> needs whole images, and <where> leaves out rows\nGive only the images that you want, "
                        "report them apart with <by>, or leave out pixels with <ignore_label>.");
    }
  }

  bool finds_regions() const override { return options_.aupro.has_value(); }
  void find_regions(SomeImages& images) override {
    Chunk& rows = images.rows;
    const Index height = images.base.height, width = images.base.width;
    workspace().require_resident(height * width * region_bytes_per_pixel, "the regions of an image");
    rows.first_row = this->rows_given();
    download(rows, images.base.stream, downloaded_);
    label_coder_.begin_batch();
    label_coder_.code(rows, DataType::i8, workspace().processors().front(), workspace().threads());
    auto* const sizes = buffers_.get<std::uint32_t>(Role::region_sizes, rows.rows);
    write_region_sizes(rows, height, width, sizes, workspace().threads());
    rows[Role::region_sizes] = ArrayView(sizes, rows.rows, DataType::u32);
  }

  Report<Figures> report() override {
    BinaryPart& part = whole_part();
    check_reporting_options(shape().score_type.has_value(), shape().group_type.has_value());
    Report<Figures> report;
    const std::string positive = labels_.positive_class(report.warnings);
    std::vector<BinaryQuery> queries = queries_for(part);
    Index one_class = 0;
    const auto figures_of = [&](Part& any) -> Figures {
      Warnings unheard;
      CompareFigures all = static_cast<BinaryPart&>(any).figures(queries, &any == &part ? report.warnings : unheard);
      for (ModelFigures& model : all.models) model.positive_class = positive;
      if (&any == &part) warn_about(all.models, queries, report.warnings);
      one_class += Index{&any != &part && (all.models.front().positives == 0 || all.models.front().negatives == 0)};
      if constexpr (compares) {
        return all;
      } else {
        return std::move(all.models.front());
      }
    };
    static_cast<Figures&>(report) = this->describe(part, figures_of);
    report.score_type = shape().score_type.value_or(DataType::f64);
    this->finish(report, figures_of);
    if constexpr (compares) set_changes(report, options_);
    warn_about_slices(one_class, std::ssize(report.slices), report.warnings);
    first_choices_ = {this->revision(), {}};
    for (const BinaryQuery& query : queries)
      first_choices_.second.push_back(query.choices.empty() ? ChosenThreshold{}
                                                            : query.choices.front().value_or(ChosenThreshold{}));
    return report;
  }

  bool needs_second_round() const override { return this->round() == Round::first && needs_rows(shape(), options_); }

  std::vector<PartitionSums> sum_own_rows() override {
    std::vector<BinaryQuery> queries = queries_for(whole_part());
    std::vector<PartitionSums> sums;
    for (Part* const part : this->reported_parts())
      sums.push_back(static_cast<BinaryPart*>(part)->sum_own_rows(queries));
    return sums;
  }

  void take_sums(std::vector<PartitionSums> sums) override {
    const std::vector<Part*> parts = this->reported_parts();
    sums.resize(parts.size());  // there are none if the table has since been emptied
    for (std::size_t place = 0; place < parts.size(); ++place)
      static_cast<BinaryPart*>(parts[place])->take_sums(std::move(sums[place]));
  }

  void curve(const CurveSink& sink, Index max_points) override {
    BinaryPart& part = whole_part();
    Warnings unused;
    labels_.positive_class(unused);
    part.curve(sink, max_points);
  }

  void group_table(std::size_t model, const GroupSink& sink) override {
    if (!shape().group_type)
      throw input_error(ErrorCode::bad_input, {}, "there is no group table without groups\nName them with <groups>.");
    if (model >= models()) throw InputError(fmt::format("the models are numbered from 0 to {}", models() - 1));
    if (first_choices_.first != this->revision()) report();
    whole_part().group_table(model, first_choices_.second[model], group_namer(), sink);
  }

  std::vector<GroupCurve> group_curves(std::size_t count, Index max_points) override {
    if (!shape().group_type) return {};
    std::vector<GroupCurve> curves = whole_part().group_curves(count, max_points);
    for (GroupCurve& curve : curves) curve.name = group_namer()(curve.segment);
    return curves;
  }

 private:
  NameOf group_namer() const {
    const Codec codec(shape().group_type.value_or(DataType::u32), Order::lowest_first);
    return [this, codec](std::uint64_t segment) {
      if (!shape().named_groups) return label_of(codec, segment);
      return std::string(groups_.names()[static_cast<std::int32_t>(segment)]);
    };
  }

  std::size_t models() const { return compares ? options_.names.size() : 1; }
  std::string name_of(std::size_t model) const { return compares ? options_.names[model] : ""; }
  BinaryPart& whole_part() { return static_cast<BinaryPart&>(this->whole()); }

  /// Every model has the same rules, so that their operating points can be compared.
  std::vector<BinaryQuery> queries_for(BinaryPart& part) const {
    std::vector queries(models(), BinaryQuery{options_});
    if (!shape().score_type) return queries;
    for (std::size_t model = 0; model < models(); ++model) {
      const Codec codec = codec_of(shape().model_types()[model], options_);
      const RowStats seen = part.row_stats_of(model);
      queries[model].trained_rate = trained_rates_[model];
      if (holds_probabilities(codec, seen))
        queries[model].link = trained_rates_[model].value_or(1) < 1 ? Link::corrected : Link::identity;
      const double first = codec.value(seen.first_key), last = codec.value(seen.last_key);
      queries[model].spans_zero_to_one = (first == 0 && last == 1) || (first == 1 && last == 0);
      if (options_.logits) queries[model].link = Link::sigmoid;
    }
    std::vector<std::string> rules = options_.at;
    if (rules.empty() && options_.at_from.empty() && options_.only.confusion) {
      if (std::ranges::count(queries, Link::none, &BinaryQuery::link) == 0)
        rules.emplace_back(options_.logits ? "threshold=0" : "threshold=0.5");
      rules.insert(rules.end(), {"best-f1", "best-youden"});
    }
    for (std::size_t model = 0; model < models(); ++model) {
      queries[model].rules = carried_rules(options_.at_from, name_of(model));
      for (const std::string& rule : rules) queries[model].rules.push_back(Rule::parse(rule, options_));
    }
    return queries;
  }

  void warn_about(const std::vector<ModelFigures>& all, const std::vector<BinaryQuery>& queries,
                  Warnings& warnings) const {
    warn_about_rows(all.front(), shape(), options_, warnings);
    for (std::size_t model = 0; model < models(); ++model) {
      Warnings own;
      warn_about_model(all[model], queries[model], shape().score_type.has_value(), own);
      for (const std::string& warning : own)
        warnings.push_back(compares ? clipped(all[model].name) + ": " + warning : warning);
    }
  }

  void check_arrays(const Chunk& batch) const override {
    for (std::size_t model = 0; compares && model < models(); ++model) {
      if (batch.other_models + 1 != models() || !batch[batch.output_of(model)])
        throw InputError(fmt::format("a batch needs scores, or predictions, from each of the {} models", models()),
                         "scores");
    }
    const auto has = [&](std::size_t role) { return static_cast<bool>(batch[role]); };
    if (has(Role::scores) == has(Role::predicted))
      throw input_error(ErrorCode::bad_input, {}, "give either scores (<scores>) or hard predictions (<predicted>)");
    if (has(Role::positives) != has(Role::negatives) || has(Role::labels) == has(Role::positives)) {
      throw input_error(ErrorCode::bad_input, {},
                        "give either labels (<labels>), or counts of both classes (<positives> and <negatives>)");
    }
    if (has(Role::positives) && (options_.positive || options_.negative || options_.ignore_label || options_.aupro)) {
      throw input_error(
          ErrorCode::bad_input, {},
          "counted rows have no labels for <positive>, <negative>, <ignore_label> or <aupro>\nLeave those "
          "out; to change the positive class, swap the counts.");
    }
    const bool needs_scores = has(Role::positives) || has(Role::groups) || !options_.at.empty() ||
                              options_.partial_auc || options_.logits || options_.lower_is_positive;
    if (needs_scores && !has(Role::scores)) {
      throw input_error(ErrorCode::bad_input, {},
                        "<at>, <partial_auc>, <logits>, <lower_is_positive>, <groups> and <positives> need "
                        "scores\nGive <scores> in place of <predicted>, or leave them out.");
    }
    check_reporting_options(has(Role::scores), has(Role::groups));
  }

  /// These may also be given for rows that come from summaries.
  void check_reporting_options(bool has_scores, bool has_groups) const {
    if (!has_scores && (!options_.at_from.empty() || !options_.trained_negative_rate.empty() || options_.aupro)) {
      throw input_error(ErrorCode::bad_input, {},
                        "<aupro>, <at_from> and <trained_negative_rate> need scores\nGive <scores> in place of "
                        "<predicted>, or leave them out.");
    }
    if (!has_groups && options_.group_score != GroupScore::none) {
      throw input_error(ErrorCode::bad_input, {},
                        "<group_score> makes each group one row, and there are no groups\nName them with <groups>.");
    }
    if (!has_groups && !options_.top_k.empty()) {
      throw input_error(ErrorCode::bad_input, {},
                        "<top_k> ranks the rows within each group, and there are no groups\nName them with <groups>, "
                        "or for the first K of all rows, pass <at=top=K>.");
    }
  }

  /// Whether a row's label must say if the row lacks anything else, since more than one store reads it.
  bool marks_rows() const { return shape().counted || shape().named_groups || needs_rows(shape(), options_); }
  bool needs_host_for(const Chunk& batch) const override {
    if (!marks_rows()) return false;
    const auto is_on_host = [&](std::size_t role) { return batch[role] && batch[role].memory == Memory::host; };
    bool any = shape().counted || shape().named_groups || !shape().score_type || is_on_host(Role::labels) ||
               is_on_host(Role::weights);
    for (std::size_t model = 0; model < models(); ++model) any = any || is_on_host(Role::of_model(model));
    return any;
  }
  Index part_bytes() const override {
    const auto count = static_cast<Index>(models());
    const Index points = std::max<Index>(most_carried_ + std::ssize(options_.at), 3);
    return table_bytes * count * (points + 2 + options_.bins / 10 + count / 4);
  }
  std::vector<LabelCoder*> coders() override {
    std::vector<LabelCoder*> all{&label_coder_, &group_coder_, &cluster_coder_};
    for (LabelCoder& coder : prediction_coders_) all.push_back(&coder);
    return all;
  }
  std::string missing_scores() const override {
    std::pair<Count, std::size_t> first = first_missing_;
    for (Index model = 0; model < first_marked_.size(); ++model)
      first = std::min(first, {first_marked_.read(model + 1).back(), model});
    return scores_field(first.second);
  }

  void code(Chunk& chunk, Processor& processor) override {
    if (!finds_regions()) code_labels(chunk, processor);  // which finding the regions has done
    if (!marks_rows()) return;
    if (chunk[Role::labels].memory == Memory::device) return mark_on_device(chunk, processor);
    auto* const codes = buffers_.get<std::int8_t>(Role::labels, chunk.rows);
    if (shape().counted) {
      std::fill_n(codes, chunk.rows, 0);
      read_counts(chunk, Role::positives, codes);
      read_counts(chunk, Role::negatives, codes);
    } else {
      std::copy_n(chunk[Role::labels].as<std::int8_t>(), chunk.rows, codes);
    }
    chunk[Role::labels] = ArrayView(codes, chunk.rows, DataType::i8);
    for (std::size_t model = 0; model < models(); ++model)
      shape().score_type ? note_missing_scores(chunk, model, codes) : note_missing_predictions(chunk, model, codes);
    const auto code_ids = [&](LabelCoder& coder, std::size_t role, RowError lacking) {
      coder.code(chunk, DataType::i32, processor, workspace().threads());
      require_room_for_names();
      vectorised([=, ids = chunk[role].as<std::int32_t>(), rows = chunk.rows] {
        SCORESWEEP_SIMD()
        for (Index row = 0; row < rows; ++row)
          codes[row] = ids[row] < 0 && codes[row] >= 0 ? std::int8_t{lacking} : codes[row];
      });
      chunk[role].type = DataType::u32;
    };
    if (shape().named_groups) code_ids(group_coder_, Role::groups, missing_group);
    if (shape().clustered) code_ids(cluster_coder_, Role::clusters, missing_cluster);
  }

  void code_labels(Chunk& chunk, Processor& processor) {
    const int threads = workspace().threads();
    if (shape().score_type && !marks_rows()) return label_coder_.code_for_stores(chunk, processor, threads);
    label_coder_.code(chunk, DataType::i8, processor, threads);
    if (shape().score_type) return;
    for (LabelCoder& coder : prediction_coders_) coder.code(chunk, DataType::i8, processor, threads);
  }

  /// Only the ids of clusters come to the host, which has their names.
  void mark_on_device(Chunk& chunk, Processor& processor) {
    auto* const codes = processor.buffer<std::int8_t>(BufferUse::labels, chunk.rows);
    if (first_marked_.size() == 0) first_marked_ = {processor, std::vector(models(), RowStats::no_fault)};
    for (std::size_t model = 0; model < models(); ++model) {
      const Field& scores = chunk[Role::of_model(model)];
      if (!is_float(scores.type)) continue;
      processor.backend().run({MarkMissing{chunk.rows, scores, codec_of(scores.type, options_), missing_score, codes,
                                           chunk.first_row, first_marked_.data() + model}});
    }
    if (!shape().clustered) return;
    Field& ids = chunk[Role::clusters];
    if (ids.memory == Memory::device) {
      auto* const host = buffers_.get<std::byte>(Role::clusters, chunk.rows * ids.row_bytes());
      processor.backend().copy(host, Memory::host, ids.data, chunk.rows * ids.row_bytes());
      ids = ArrayView(host, chunk.rows, ids.type);
    }
    cluster_coder_.code(chunk, DataType::i32, processor, workspace().threads());
    require_room_for_names();
    ids = ArrayView(processor.stage(ids.data, chunk.rows * ids.row_bytes()), chunk.rows, ids.type, Memory::device);
    processor.backend().run({MarkMissing{chunk.rows, ids, {}, missing_cluster, codes}});
  }

  void note_missing_scores(const Chunk& chunk, std::size_t model, std::int8_t* codes) {
    const Field& scores = chunk[Role::of_model(model)];
    if (!has_missing(scores, chunk.rows)) return;
    for (Index row = 0; row < chunk.rows; ++row) {
      if (codes[row] < 0 || !std::isnan(scores.value(row))) continue;
      const bool is_empty = shape().counted && chunk[Role::positives].bits(row) + chunk[Role::negatives].bits(row) == 0;
      codes[row] = is_empty ? ignored : missing_score;
      if (!is_empty) first_missing_ = std::min(first_missing_, {chunk.first_row + row, model});
    }
  }

  /// A back end would blame the first model, so the others' errors are thrown here.
  void note_missing_predictions(const Chunk& chunk, std::size_t model, std::int8_t* codes) const {
    const std::size_t role = chunk.output_of(model);
    const auto* const predicted = chunk[role].as<std::int8_t>();
    for (Index row = 0; row < chunk.rows; ++row) {
      if (codes[row] < 0 || predicted[row] >= 0) continue;
      codes[row] = static_cast<std::int8_t>(PairBatch::row_error_of(codes[row], predicted[row]));
      if (model == 0) continue;
      const Place place{chunk.name_of(role), chunk.first_row + row};
      if (codes[row] == ignored_prediction)
        throw input_error(ErrorCode::bad_input, place,
                          "the prediction is the label of <ignore_label>, which is not a class");
      if (options_.missing != Missing::drop) throw missing_value("prediction", place.field, place.row);
    }
  }

  void read_counts(Chunk& chunk, std::size_t role, std::int8_t* codes) {
    const Field& field = chunk[role];
    const Codec codec(field.type, Order::lowest_first);
    Count* const counts = buffers_.get<Count>(role, chunk.rows);
    for (Index row = 0; row < chunk.rows; ++row) {
      if (codec.is_nan(field.bits(row))) {
        codes[row] = missing_count;
        counts[row] = 1;  // so that the row is counted as dropped
        continue;
      }
      const Number number = number_of(codec, codec.key(field.bits(row)));
      const long double count = exactly(number);
      if (count < 0 || count != std::floor(count) || count + rows_counted_ >= 0x1p62L) {
        throw input_error(ErrorCode::bad_value, {Role::name(role), chunk.first_row + row},
                          "a count must be a whole number, not negative, and all must sum to less than 2^62 (found "
                          "{})\nCorrect it; fractions of rows are for <weights>.",
                          to_text(number));
      }
      rows_counted_ += counts[row] = static_cast<Count>(count);
    }
    chunk[role] = ArrayView(counts, chunk.rows, DataType::u64);
  }

  void require_room_for_names() const {
    workspace().require_resident(groups_.names().bytes() + clusters_.names().bytes(),
                                 "the names of the groups and clusters");
  }

  std::unique_ptr<Part> make_part(bool slice) override {
    return make_binary_part(*this, options_, clusters_.names(), slice);
  }

  void write_labels(Archive& out) const override {
    labels_.write(out);
    groups_.write(out);
    if (shape().clustered) clusters_.write(out);
  }

  void check_labels(ArchiveReader in) const override { BinaryVocabulary(labels_).merge_from(in); }

  Renumbering merge_labels(ArchiveReader& in) override {
    Renumbering renumbering{labels_.merge_from(in), groups_.merge_from(in)};
    if (shape().clustered) renumbering.clusters = clusters_.merge_from(in);
    require_room_for_names();
    return renumbering;
  }

  CompareOptions options_;
  std::vector<std::optional<double>> trained_rates_;  ///< For each model.
  Index most_carried_ = 0;                            ///< The thresholds of `at_from` that one model has.
  BinaryVocabulary labels_;
  IdVocabulary groups_, clusters_;
  LabelCoder label_coder_{labels_, Role::labels};
  std::deque<LabelCoder> prediction_coders_;  ///< For each model.
  LabelCoder group_coder_{groups_, Role::groups, this->workspace().storage()->capacity() / 2};
  LabelCoder cluster_coder_{clusters_, Role::clusters, this->workspace().storage()->capacity() / 2};
  HostBuffers buffers_, downloaded_;
  Count rows_counted_ = 0;
  std::pair<Count, std::size_t> first_missing_{RowStats::no_fault, 0};  ///< A score's row and model.
  ProcessorArray<Count> first_marked_;  ///< The same among rows on the device: each model's row.
  /// The revision of the last report, and the threshold of each model's first operating point in it.
  std::pair<Index, std::vector<ChosenThreshold>> first_choices_{-1, {}};
};

}  // namespace

std::unique_ptr<Task> make_task(Workspace& workspace, const BinaryOptions& options) {
  return std::make_unique<BinaryTask<BinaryFigures>>(workspace, CompareOptions{options});
}

std::unique_ptr<Task> make_task(Workspace& workspace, const CompareOptions& options) {
  validate_models(options);
  return std::make_unique<BinaryTask<CompareFigures>>(workspace, options);
}

}  // namespace scoresweep::detail
