#include "cli/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/first_rows.hpp"
#include "engine/chunk.hpp"
#include "engine/labels/class_columns.hpp"
#include "io/dataset/job_options.hpp"
#include "io/dataset/reshape.hpp"
#include "io/source/paths.hpp"
#include "platform/values.hpp"
#include "platform/workers.hpp"
#include "schema/errors.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail {
namespace {

constexpr const char* pixel_warning =
    "The rows are the cells of arrays. If they are pixels, they are not independent, and the intervals are far too "
    "narrow: with a file for each image, pass --cluster @file.";

Request predicted_request(const std::string& spec) {
  return {.flag = "--predicted",
          .spec = spec,
          .kind = Kind::text,
          .usual_names = {"predicted", "prediction", "pred", "y_pred", "pred_label", "predicted_label", "guess"}};
}

std::vector<Request> requests_of(const Arguments& arguments) {
  const DataArguments& data = arguments.data;
  const bool binary = arguments.is(command::binary), compares = arguments.is(command::comparing);
  if (!compares && data.files.empty() && data.score.empty() && data.predicted.empty()) {
    throw InputError(
        fmt::format("there is no data\nGive a table, or --score FILE and --label FILE. See `scoresweep {} --help`.",
                    arguments.command));
  }
  std::vector<Request> requests;
  const Arity of_scores = arguments.is(command::two_classes) ? Arity::one_or_two : Arity::many;
  requests.reserve(data.models.all.size());
  for (const ModelSource& model : data.models.all) {
    requests.push_back(data.models.are_predictions ? predicted_request(model.spec)
                                                   : Request{"--score", model.spec, Kind::number, of_scores});
  }
  const bool guesses_predictions = arguments.command == "multiclass" && data.score.empty();
  if (!data.score.empty() || (data.predicted.empty() && !guesses_predictions && !compares)) {
    requests.push_back({"--score", data.score, Kind::number, of_scores});
    if (binary) {
      requests.back().usual_names = {"score",  "scores",      "y_score", "y_scores", "prob", "probs",
                                     "proba",  "probability", "y_prob",  "y_proba",  "p",    "logit",
                                     "logits", "prediction",  "pred",    "y_pred"};
    }
  }
  const Request predicted = predicted_request(data.predicted);
  if (requests.empty()) requests.push_back(predicted);
  if (!data.label.empty() || (data.positives.empty() && data.negatives.empty())) {
    requests.push_back(label_request(arguments));
  }
  if (!data.score.empty() && !data.predicted.empty()) requests.push_back(predicted);
  const auto add = [&](const char* flag, const std::string& spec, Kind kind, bool keeps_type = false) {
    if (!spec.empty()) requests.push_back({.flag = flag, .spec = spec, .kind = kind, .keeps_type = keeps_type});
  };
  add("--positives", data.positives, Kind::count);
  add("--negatives", data.negatives, Kind::count);
  add("--weight", data.weight, Kind::number);
  add("--group", data.group, Kind::text, true);
  add("--cluster", data.cluster, Kind::text, true);
  std::ranges::move(slice_requests(arguments), std::back_inserter(requests));
  return requests;
}

}  // namespace

TableOptions table_options(const Arguments& arguments) {
  const DataArguments& data = arguments.data;
  TableOptions options = for_job(data.reading, arguments.options, data.files.empty() ? std::ssize(data.models.all) : 1);
  options.whole_images = arguments.options.aupro.has_value();
  options.negative = arguments.options.negative.value_or("");
  check_absent_masks(options, arguments.options.positive.value_or(""), arguments.options);
  return options;
}

Request label_request(const Arguments& arguments) {
  return {.flag = "--label",
          .spec = arguments.data.label,
          .kind = Kind::text,
          .arity = arguments.command == "multilabel"   ? Arity::many
                   : arguments.command == "multiclass" ? Arity::one_or_each
                                                       : Arity::one,
          .usual_names = {"label", "labels", "y_true", "y", "target", "truth", "true_label", "ground_truth", "actual",
                          "class", "obs"},
          .is_label = true};
}

Feed::Feed(const Arguments& arguments)
    : arguments_(arguments),
      requests_(requests_of(arguments)),
      dataset_(arguments.data.files, requests_, table_options(arguments)),
      slices_(arguments, requests_, dataset_),
      warnings_(dataset_.warnings()) {
  require_two_passes_possible(arguments, dataset_);
  for (const char* flag : {"--label", "--predicted"}) {
    for (std::size_t request = 0; request < requests_.size(); ++request) {
      if (requests_[request].flag == flag) class_columns_.push_back({request});
    }
  }
  look_at_first_rows();
  doubt_scores_of_models();
}

void Feed::look_at_first_rows() {
  const bool two_classes = arguments_.is(command::two_classes);
  const std::optional<std::size_t> label = find("--label");
  const std::vector<Index> shape = label ? dataset_.facts(*label).row_shape : std::vector<Index>{};
  if (arguments_.is(command::one_of_k) && shape.size() > 1 && !find("--cluster")) warnings_.emplace_back(pixel_warning);
  const bool guessed = two_classes && !dataset_.facts(0).score_like.empty() && names_of("--score").size() == 1;
  const auto enumerates = [&](const ClassColumn& column) { return dataset_.facts(column.request).traits.enumerates; };
  // Looking costs a block, and pairing by id the whole join, which a shard does for its own rows alone.
  if (!guessed && !(two_classes && shape.size() > 1) && std::ranges::none_of(class_columns_, enumerates)) return;
  const Views first = dataset_.peek();
  if (first.empty()) return;
  if (guessed) refuse_guessed_predictions(dataset_.facts(0), names_of("--score").front(), first.front());
  for (ClassColumn& column : class_columns_) {
    const MatrixView other = view(first, column.request == label ? "--predicted" : "--label");
    column.means_numbers = enumerates(column) &&
                           means_numbers(first[column.request].values, other.values, names_of("--score"), arguments_);
  }
  if (!two_classes || !label || shape.size() < 2) return;
  if (are_one_hot_cells(dataset_.facts(*label), first[*label].values)) {
    one_hot_pairs_ = shape.back() == 2;
    warnings_.emplace_back(
        "The labels seem to be one-hot, and each of their cells counts as a row. For K classes, use `scoresweep "
        "multiclass`.");
  } else if (!find("--cluster")) {
    warnings_.emplace_back(pixel_warning);
  }
}

/// Without a positive or a negative label, the evaluator refuses more than two classes.
void Feed::doubt_scores_of_models() {
  const BinaryOptions& options = arguments_.options;
  if (!arguments_.is(command::compare) || !find("--score") || !find("--label") ||
      !(options.positive || options.negative))
    return;
  const Views first = dataset_.peek();
  for (std::size_t model = 0; model < models() && !first.empty(); ++model) {
    const auto warning = doubt_class_predictions(arguments_.data.models.all[model].name, first[model].values,
                                                 view(first, "--label").values, options);
    if (warning) return warnings_.push_back(*warning);
  }
}

void Feed::prepare(Views& views) {
  for (ClassColumn& column : class_columns_) {
    ArrayView& values = views[column.request].values;
    if (column.means_numbers) values = {values.data, values.size, values.type};
    // An evaluator keeps two spellings of a text column apart, but in CSV they are more likely one number.
    if (!arguments_.is(command::one_of_k) || classes_.size() > 0 || dataset_.facts(column.request).traits.typed)
      continue;
    column.names.clear();
    const std::vector<bool> used = names_in_use(values);
    for (const std::string& name : values.names) {
      const std::string& label = column.names.emplace_back(canonical_label(name));
      if (used[column.names.size() - 1]) column.spellings.note(trimmed(name), label);
    }
    values.names = column.names;
  }
  for (const char* flag : {"--group", "--cluster"}) {
    const auto request = find(flag);
    if (!request || dataset_.facts(*request).traits.typed) continue;
    const ArrayView& ids = views[*request].values;
    const auto na = std::ranges::find(ids.names, "NA");
    if (na != ids.names.end() && names_in_use(ids)[na - ids.names.begin()]) flag_with_na_ = flag;
  }
}

std::vector<bool> Feed::names_in_use(const ArrayView& text) const {
  const bool all = arguments_.options.where.empty() || text.names.empty();
  std::vector<bool> used(text.names.size(), all);
  for (Index row = 0; !all && row < text.size; ++row) {
    if (const std::uint64_t name = Column{text.data, text.type}.bits(row); name < used.size()) used[name] = true;
  }
  return used;
}

std::vector<std::string> Feed::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const ClassColumn& column : class_columns_)
    column.spellings.warn("If they are two, list both in --classes.", all);
  if (!flag_with_na_.empty())
    all.push_back("NA in " + flag_with_na_ +
                  " is taken for an id, as Namibia's is. If it marks missing ids, leave those cells empty.");
  return all;
}

std::optional<std::size_t> Feed::find(const std::string& flag) const {
  const auto found = std::ranges::find(requests_, flag, &Request::flag);
  return found == requests_.end() ? std::nullopt : std::optional<std::size_t>(found - requests_.begin());
}

const std::vector<std::string>& Feed::names_of(const std::string& flag) const {
  static const std::vector<std::string> none;
  const auto request = find(flag);
  return request ? dataset_.column_names(*request) : none;
}

MatrixView Feed::view(const Views& views, const std::string& flag) const {
  const auto request = find(flag);
  return request && !views.empty() ? views[*request] : MatrixView{};
}

bool Feed::has_lists() const {
  return arguments_.command == "multilabel" && names_of("--label").size() == 1 && names_of("--score").size() > 1;
}

/// Columns pair by position. With --classes, or with truths that have no names, another order may be meant.
void Feed::check_order(const std::vector<std::string>& scores) {
  const std::vector<std::string>& truths = names_of("--label");
  const std::size_t earlier = warnings_.size();
  const auto doubt = [&](const char* what, const std::vector<std::string>& names) {
    if (!are_in_two_orders(scores, names)) return;
    warnings_.push_back(fmt::format(
        "The score columns ({}) were paired by position with {} ({}), which are in another order. If that is not "
        "meant, list the columns in that order.",
        listed(scores), what, listed(names)));
  };
  const bool has_truths = arguments_.command == "multilabel" && (!has_lists() || lists_are_truths_);
  if (const Words classes = arguments_.words_for("classes"); !classes.empty()) {
    doubt("--classes", classes);
    if (has_truths && warnings_.size() == earlier) doubt("the truths", truths);
  } else if (has_truths && (lists_are_truths_ || !are_named(truths))) {
    doubt("the truths", column_numbers(scores.size()));
  }
}

std::vector<std::string> Feed::classes() {
  std::vector<std::string> classes = classes_of_scores(0);
  const auto or_numbers = [&](const NameList& names, std::size_t model) {
    return names.empty() ? column_numbers(dataset_.column_names(model).size()) : names;
  };
  for (std::size_t model = 1; model < models() && find("--score"); ++model) {
    const NameList ours = or_numbers(classes, 0), theirs = or_numbers(classes_of_scores(model), model);
    if (ours == theirs || ours.size() != theirs.size()) continue;  // the evaluator refuses another width
    throw InputError(fmt::format(
        "the score columns of {} are for the classes {}, but those of {} are for {}\nList each model's columns in one "
        "order, as in --score NAME=a,b,c. To pair them by position, pass --classes.",
        clipped(model_names().front()), listed(ours), clipped(model_names()[model]), listed(theirs)));
  }
  for (const std::string& name : classes) classes_.add(canonical_label(name));
  return classes;
}

std::vector<std::string> Feed::classes_of_scores(std::size_t request) {
  const std::vector<std::string> scores = find("--score") ? dataset_.column_names(request) : NameList();
  const std::vector<std::string>& truths = names_of("--label");
  Views first = are_named(scores) || has_lists() ? dataset_.peek() : Views();
  if (!first.empty() && class_columns_.front().means_numbers) first[class_columns_.front().request].values.names = {};
  if (const auto id = id_column(scores, first.empty() ? MatrixView{} : first[request])) {
    throw InputError(fmt::format(
        "{}: column '{}' seems to hold ids, not the scores of a class\nPair the rows by it with --id, or name the "
        "score columns without it.",
        dataset_.locate(request, -1), *id));
  }
  std::optional<LabelLists> lists;
  if (has_lists()) {
    Names whole_names;
    for (const auto& naming : class_namings(scores))
      std::ranges::for_each(naming, [&](const std::string& name) { whole_names.add(name); });
    lists_are_truths_ = lists.emplace(view(first, "--label").values, whole_names).are_truths(std::ssize(scores));
  }
  check_order(scores);

  std::vector<std::string> classes = arguments_.words_for("classes");
  if (classes.empty() && arguments_.command == "multilabel" && (!lists || lists_are_truths_)) {
    classes = classes_by_truths(scores, lists ? NameList{} : truths);
  } else if (classes.empty() && truths.size() > 1) {  // one-hot
    const NameList named = classes_by_truths(scores.size() > 1 ? scores : NameList{}, truths);
    if (!named.empty()) classes = class_namings(named).front();
  } else if (classes.empty() && are_named(scores) && (scores.size() > 1 || !find("--predicted"))) {
    const ArrayView labels = lists ? ArrayView(lists->labels, lists->names) : view(first, "--label").values;
    classes = classes_by_labels(scores, labels_in(labels), arguments_.options.ignore_label);
  }
  return classes;
}

std::vector<std::string> Feed::model_names() const {
  std::vector<std::string> names(models());
  std::ranges::transform(arguments_.data.models.all, names.begin(), &ModelSource::name);
  return names;
}

ArrayView Feed::scores_of(const Views& views, std::size_t request, int column, Bytes& storage) const {
  return column < 0 ? views[request].values
                    : positive_scores(views[request], column, arguments_.options.logits, storage);
}

int Feed::positive_column(std::size_t request) {
  const std::vector<std::string>& columns = dataset_.column_names(request);
  if (columns.size() != 2) return -1;
  Views first = dataset_.peek();
  if (!first.empty()) prepare(first);
  const NameList labels = labels_in(view(first, "--label").values);
  if (!first.empty() && !arguments_.options.logits) {
    const ArrayView& pairs = first[request].values;
    std::vector<double> values(std::min<Index>(pairs.size, 1 << 12));
    for (Index cell = 0; cell < std::ssize(values); ++cell) values[cell] = Column{pairs.data, pairs.type}.value(cell);
    if (const auto warning = warn_of_two_logits(values); warning && std::ranges::count(warnings_, *warning) == 0)
      warnings_.push_back(*warning);
  }
  try {
    return detail::positive_column(columns, labels, arguments_.options.positive, arguments_.options.ignore_label);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {} For the second, that is FILE:2.", dataset_.locate(request, -1), error.what()));
  }
}

template <class TaskOptions, class Batch, class Figures, class Update>
void Feed::for_each_batch(Evaluator<TaskOptions, Batch, Figures>& evaluator, Progress& progress, Update update) {
  const WorkerScope workers;
  for (Views views = dataset_.next(); !views.empty(); views = dataset_.next()) {
    prepare(views);
    const auto [height, width] = dataset_.image_shape();
    BatchBase base{.weights = view(views, "--weight").values, .rows_filtered = 0, .height = height, .width = width};
    for (const std::size_t request : slices_.requests) base.by.push_back(views[request].values);
    if (test_set_ != 0) Access::engine(evaluator).task().set_stretch({test_set_, dataset_.stretch()});
    update(base, [&](const char* flag) { return view(views, flag); }, views);
    progress.advance(views.front().values.size / views.front().columns, dataset_.progress());
    if (dataset_.will_forget_rows()) Access::engine(evaluator).synchronize();  // a GPU finds bad rows late
  }
  evaluator.update({BatchBase{.rows_filtered = dataset_.rows_filtered()}});
}

void Feed::run(BinaryEvaluator& evaluator, Progress& progress) {
  const int column = positive_column(0);
  Bytes storage;
  for_each_batch(evaluator, progress, [&](const BatchBase& base, auto of, const Views& views) {
    evaluator.update({base, of("--label").values, find("--score") ? scores_of(views, 0, column, storage) : ArrayView{},
                      of("--predicted").values, of("--positives").values, of("--negatives").values,
                      of("--group").values, of("--cluster").values});
  });
}

void Feed::run(CompareEvaluator& evaluator, Progress& progress) {
  std::vector<int> columns(models());
  for (std::size_t model = 0; model < columns.size(); ++model) columns[model] = positive_column(model);
  std::vector<Bytes> storage(columns.size());
  for_each_batch(evaluator, progress, [&](const BatchBase& base, auto of, const Views& views) {
    std::vector<ArrayView> scores(columns.size());
    for (std::size_t model = 0; model < columns.size(); ++model)
      scores[model] = scores_of(views, model, columns[model], storage[model]);
    CompareBatch batch{base,
                       of("--label").values,
                       scores,
                       of("--positives").values,
                       of("--negatives").values,
                       of("--group").values,
                       of("--cluster").values};
    if (arguments_.data.models.are_predictions) std::swap(batch.scores, batch.predicted);
    evaluator.update(batch);
  });
}

void Feed::run(MulticlassCompareEvaluator& evaluator, Progress& progress) {
  for_each_batch(evaluator, progress, [&](const BatchBase& base, auto of, const Views& views) {
    MulticlassCompareBatch batch{base, of("--label").values, {}, {}, of("--cluster").values};
    for (const MatrixView& model : std::span(views).first(models()))
      arguments_.data.models.are_predictions ? batch.predicted.push_back(model.values) : batch.scores.push_back(model);
    evaluator.update(batch);
  });
}

void Feed::run(MulticlassEvaluator& evaluator, Progress& progress) {
  for_each_batch(evaluator, progress, [&](const BatchBase& base, auto of, const Views& /*views*/) {
    MulticlassBatch batch{base, of("--label").values, of("--score"), of("--predicted").values};
    if (of("--label").columns > 1) batch = {base, {}, batch.scores, batch.predicted, of("--label")};
    batch.groups = of("--group").values;
    batch.clusters = of("--cluster").values;
    evaluator.update(batch);
  });
}

void Feed::run(MultilabelEvaluator& evaluator, Progress& progress) {
  const Index columns = std::ssize(names_of("--score"));
  Index rows = 0;
  for_each_batch(evaluator, progress, [&](const BatchBase& base, auto of, const Views& /*views*/) {
    if (!has_lists()) return evaluator.update({base, of("--label"), of("--score")});
    LabelLists lists(of("--label").values, classes_);
    const Index first_row = std::exchange(rows, rows + of("--label").values.size);
    if (lists_are_truths_) return evaluator.update({base, lists.as_truths(columns, first_row), of("--score")});
    lists.require_labels(columns, first_row);
    evaluator.update({base, {}, of("--score"), {lists.labels, lists.names}, lists.offsets});
  });
}

InputError Feed::located(const InputError& error) const {
  if (error.field().empty() || error.code() == ErrorCode::bad_option) return error;
  std::size_t request = find(error.code() == ErrorCode::mixed_case ? "--label" : spelled(error.field())).value_or(0);
  for (std::size_t model = 1; model < models(); ++model) {
    if (error.field() == scores_field(model) || error.field() == fmt::format("predicted[{}]", model)) request = model;
  }
  for (std::size_t array = 1; array < slices_.requests.size(); ++array) {
    if (error.field() == fmt::format("by[{}]", array)) request = slices_.requests[array];
  }
  return within(dataset_.locate(request, error.row()), error);
}

}  // namespace scoresweep::detail
