#include <fmt/format.h>

#include <cmath>

#include "eval/binary_figures.hpp"
#include "eval/curves.hpp"
#include "eval/pair_table.hpp"
#include "eval/tasks.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

using NameOf = std::function<std::string(std::uint64_t)>;

Codec codec_of(DataType type, const BinaryOptions& options) {
  return {type, options.lower_is_positive ? Order::lowest_first : Order::highest_first};
}

class BinaryPart : public Part {
 public:
  virtual BinaryFigures figures(BinaryQuery& query) = 0;
  virtual void curve(const CurveSink& sink, Index max_points) = 0;
  virtual void group_table(const Choice& choice, const NameOf& name_of, const GroupSink& sink) = 0;
};

template <class Mass>
class BinaryPartOf final : public BinaryPart {
 public:
  BinaryPartOf(const Task& task, const BinaryOptions& options, bool slice) : options_(options) {
    const Shape& shape = task.shape();
    if (!shape.score_type) {
      pairs_ = std::make_unique<PairTable<Mass>>(task.workspace(), slice);
      return;
    }
    const auto make = [&](Segments segments) {
      return std::make_unique<Tally<Mass>>(task.workspace(),
                                           task.layout(codec_of(*shape.score_type, options), segments, 1, slice));
    };
    pooled_ = make(Segments::none);
    if (shape.group_type) grouped_ = make(Segments::by_group);
  }

  void add(Lane& lane, const Chunk& chunk, const Rows& shared) override {
    Rows rows = shared;
    rows.negative_weight = 1 / options_.negative_rate.value_or(1);
    if (pairs_) return pairs_->add(lane, {rows, chunk[Role::labels], chunk[Role::predicted]}, 2);
    const Field& groups = chunk[Role::groups];
    const ScoreBatch batch{rows,
                           1,
                           chunk[Role::scores],
                           chunk[Role::labels].as<std::int8_t>(),
                           chunk[Role::positives].as<Count>(),
                           chunk[Role::negatives].as<Count>(),
                           groups,
                           {groups.type, Order::lowest_first}};
    pooled_->add(lane, batch);
    if (grouped_) grouped_->add(lane, batch);
  }

  Census census() override { return pairs_ ? pairs_->census() : pooled_->census(); }

  void write(Archive& out) override {
    if (pairs_) return pairs_->write(out);
    pooled_->write(out);
    if (grouped_) grouped_->write(out);
  }

  void absorb(ArchiveReader& in, const Renumbering& renumbering) override {
    if (pairs_) return pairs_->absorb(in, std::array{0, 1});
    pooled_->absorb(in);
    if (grouped_) grouped_->absorb(in, renumbering.groups);
    if (census().rows >> 62 != 0) throw InputError("there would be more than 2^62 rows");
  }

  BinaryFigures figures(BinaryQuery& query) override {
    const Census counted = census();
    BinaryFigures figures{counted.rows, counted.dropped};
    if (pooled_) sweep_binary(*pooled_, query, figures);
    if (grouped_ && options_.only.ranking) sweep_groups(*grouped_, {}, {}, {}, figures);
    if (!pairs_) return figures;
    Counts<Mass> selected, rest;
    for (const Pair<Mass>& pair : pairs_->pairs())
      (pair.predicted == 1 ? selected : rest) += counts_of(pair.actual == 1, pair.mass);
    figures.positives = number_of((selected + rest).positives);
    figures.negatives = number_of((selected + rest).negatives);
    figures.operating_points = {{rates_of(selected, rest, options_), "predicted", {}}};
    return figures;
  }

  void curve(const CurveSink& sink, Index max_points) override { trace_curves(pooled_.get(), sink, max_points); }

  void group_table(const Choice& choice, const NameOf& name_of, const GroupSink& sink) override {
    BinaryFigures unused;
    sweep_groups(*grouped_, choice, name_of, sink, unused);
  }

 private:
  const BinaryOptions& options_;
  std::unique_ptr<Tally<Mass>> pooled_, grouped_;
  std::unique_ptr<PairTable<Mass>> pairs_;
};

class BinaryTask final : public GroupReporting {
 public:
  BinaryTask(Workspace& workspace, const BinaryOptions& options)
      : GroupReporting(workspace, options), options_(options), labels_(options) {
    for (const auto& [flag, rate] :
         {std::pair("--partial-auc", options.partial_auc), {"--negative-rate", options.negative_rate}}) {
      if (rate && !(*rate >= 1e-30 && *rate <= 1))
        throw InputError(fmt::format("{} must be above 0 and at most 1 (found {})", flag, *rate));
    }
    for (const std::string& rule : options.at) Rule::parse(rule, options);
  }

  BinaryReport report() override {
    BinaryPart& part = whole_part();
    BinaryReport report;
    const std::string positive = labels_.positive_class(report.warnings);
    BinaryQuery query = query_for(part);
    const auto figures_of = [&](Part& any) {
      BinaryFigures figures = static_cast<BinaryPart&>(any).figures(query);
      figures.positive_class = positive;
      return figures;
    };
    static_cast<BinaryFigures&>(report) = figures_of(part);
    report.score_type = shape().score_type.value_or(DataType::f64);
    finish(report, figures_of);
    warn_about(query, shape().score_type.has_value(), report);
    first_choice_ = {revision(), query.choices.empty() ? Choice{} : query.choices.front().value_or(Choice{})};
    return report;
  }

  void curve(const CurveSink& sink, Index max_points) override {
    BinaryPart& part = whole_part();
    Warnings unused;
    labels_.positive_class(unused);
    part.curve(sink, max_points);
  }

  void group_table(const GroupSink& sink) override {
    const std::optional<DataType> type = shape().group_type;
    if (!type) throw InputError("there is no group table without groups\nName them with --group.");
    if (first_choice_.first != revision()) report();
    const Codec codec(*type, Order::lowest_first);
    const auto name_of = [&](std::uint64_t segment) {
      if (!shape().named_groups) return label_of(codec, segment);
      return std::string(groups_.names()[static_cast<std::int32_t>(segment)]);
    };
    whole_part().group_table(first_choice_.second, name_of, sink);
  }

 private:
  BinaryPart& whole_part() { return static_cast<BinaryPart&>(whole()); }

  BinaryQuery query_for(Part& part) const {
    BinaryQuery query{options_};
    const std::optional<DataType> type = shape().score_type;
    if (!type) return query;
    if (holds_probabilities(codec_of(*type, options_), part.census())) query.link = Link::identity;
    if (options_.logits) query.link = Link::sigmoid;
    std::vector<std::string> rules = options_.at;
    if (rules.empty() && options_.only.confusion) {
      if (query.link != Link::none) rules.emplace_back(options_.logits ? "threshold=0" : "threshold=0.5");
      rules.insert(rules.end(), {"best-f1", "best-youden"});
    }
    for (const std::string& rule : rules) query.rules.push_back(Rule::parse(rule, options_));
    return query;
  }

  void check_arrays(const Chunk& batch) const override {
    const auto has = [&](std::size_t role) { return static_cast<bool>(batch[role]); };
    if (has(Role::scores) == has(Role::predicted))
      throw InputError("give either scores (--score) or hard predictions (--predicted)");
    if (has(Role::positives) != has(Role::negatives) || has(Role::labels) == has(Role::positives)) {
      throw InputError("give either labels (--label), or counts of both classes (--positives and --negatives)");
    }
    if (has(Role::positives) && (options_.positive || options_.ignore_label)) {
      throw InputError(
          "counted rows have no labels for --positive or --ignore-label\nLeave those out; to change the positive "
          "class, swap the counts.");
    }
    const bool needs_scores = has(Role::positives) || has(Role::groups) || !options_.at.empty() ||
                              options_.partial_auc || options_.logits || options_.lower_is_positive;
    if (needs_scores && !has(Role::scores)) {
      throw InputError(
          "--at, --partial-auc, --logits, --lower-is-positive, --group and --positives need scores\n"
          "Give --score in place of --predicted, or leave them out.");
    }
  }

  bool needs_host() const override { return shape().counted || shape().named_groups; }
  Index part_bytes() const override {
    return table_bytes * (std::max<Index>(std::ssize(options_.at), 3) + 1 + options_.bins / 10);
  }
  std::vector<LabelCoder*> coders() override { return {&label_coder_, &prediction_coder_, &group_coder_}; }

  void code(Chunk& chunk, Lane& lane) override {
    label_coder_.code(chunk, DataType::i8, lane, workspace().threads());
    prediction_coder_.code(chunk, DataType::i8, lane, workspace().threads());
    if (!needs_host()) return;
    // A missing count or group is noted in the row's label code.
    auto* const codes = buffers_.get<std::int8_t>(Role::labels, chunk.rows);
    for (Index row = 0; row < chunk.rows; ++row)
      codes[row] = shape().counted ? std::int8_t{0} : chunk[Role::labels].as<std::int8_t>()[row];
    chunk[Role::labels] = ArrayView(codes, chunk.rows, DataType::i8);
    if (shape().counted) read_counts(chunk, Role::positives, codes);
    if (shape().counted) read_counts(chunk, Role::negatives, codes);
    if (!shape().named_groups) return;
    group_coder_.code(chunk, DataType::i32, lane, workspace().threads());
    workspace().require_resident(groups_.names().bytes(), "the names of the groups");
    for (Index row = 0; row < chunk.rows; ++row) {
      if (chunk[Role::groups].as<std::int32_t>()[row] < 0 && codes[row] >= 0) codes[row] = missing_group;
    }
    chunk[Role::groups].type = DataType::u32;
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
        throw InputError(
            fmt::format("a count must be a whole number, not negative, and all must sum to less than 2^62 (found {})\n"
                        "Correct it; fractions of rows are for --weight.",
                        to_text(number)),
            Role::name(role), chunk.first_row + row);
      }
      rows_counted_ += counts[row] = static_cast<Count>(count);
    }
    chunk[role] = ArrayView(counts, chunk.rows, DataType::u64);
  }

  std::unique_ptr<Part> make_part(bool slice) override {
    return make_by_mass<BinaryPart, BinaryPartOf>(shape().weighted || options_.negative_rate, *this, options_, slice);
  }

  void write_labels(Archive& out) const override {
    labels_.write(out);
    groups_.write(out);
  }

  Renumbering absorb_labels(Reader& in) override {
    Renumbering renumbering{labels_.absorb(in), groups_.absorb(in)};
    workspace().require_resident(groups_.names().bytes(), "the names of the groups");
    return renumbering;
  }

  BinaryOptions options_;
  BinaryVocabulary labels_;
  IdVocabulary groups_;
  LabelCoder label_coder_{labels_, Role::labels};
  LabelCoder prediction_coder_{labels_, Role::predicted};
  LabelCoder group_coder_{groups_, Role::groups};
  HostBuffers buffers_;
  Count rows_counted_ = 0;
  std::pair<Index, Choice> first_choice_{-1, {}};  ///< With the revision that it was made for.
};

}  // namespace

std::unique_ptr<GroupReporting> make_task(Workspace& workspace, const BinaryOptions& options) {
  return std::make_unique<BinaryTask>(workspace, options);
}

}  // namespace scoresweep::detail
