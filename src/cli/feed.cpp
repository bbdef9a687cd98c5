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

/// The name and the scores of [NAME=]SCORE. A path may itself hold an equals sign, as Hive's do.
std::pair<std::string, std::string> split_model(const std::string& text) {
  const std::size_t equals = text.find('=');
  const bool is_path = text.find_first_of("/:") < equals || !find_files(text.substr(0, text.rfind(':'))).empty();
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size() || is_path) return {text, text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Request> requests_of(const Arguments& arguments) {
  const DataArguments& data = arguments.data;
  const bool binary = arguments.command == "binary", compares = arguments.command == "compare";
  if (compares && data.models.size() < 2)
    throw InputError("compare needs two or more models\nGive --score once for each, as in --score old --score new.");
  if (!compares && data.files.empty() && data.score.empty() && data.predicted.empty()) {
    throw InputError(
        fmt::format("there is no data\nGive a table, or --score FILE and --label FILE. See `scoresweep {} --help`.",
                    arguments.command));
  }
  std::vector<Request> requests;
  requests.reserve(data.models.size());
  for (const std::string& model : data.models)
    requests.push_back(data.predicting_models.empty()
                           ? Request{"--score", split_model(model).second, Kind::number, Arity::one_or_two}
                           : Request{"--predicted", split_model(model).second, Kind::text});
  const bool guesses_predictions = arguments.command == "multiclass" && data.score.empty();
  if (!data.score.empty() || (data.predicted.empty() && !guesses_predictions && !compares)) {
    requests.push_back({"--score", data.score, Kind::number, binary ? Arity::one_or_two : Arity::many, {}});
    if (binary) {
      requests.back().usual_names = {"score",  "scores",      "y_score", "y_scores", "prob", "probs",
                                     "proba",  "probability", "y_prob",  "y_proba",  "p",    "logit",
                                     "logits", "prediction",  "pred",    "y_pred"};
    }
  }
  const Request predicted{"--predicted",
                          data.predicted,
                          Kind::text,
                          Arity::one,
                          {"predicted", "prediction", "pred", "y_pred", "pred_label", "predicted_label", "guess"}};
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
  TableOptions options = for_job(arguments.data.reading, arguments.options);
  options.whole_images = arguments.options.aupro.has_value();
  options.negative = arguments.options.negative.value_or(options.negative);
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
    if (const auto request = find(flag)) class_columns_.push_back({*request});
  }
  look_at_first_rows();
}

void Feed::look_at_first_rows() {
  const bool two_classes = arguments_.command == "binary" || arguments_.command == "compare";
  const std::optional<std::size_t> label = find("--label");
  const std::vector<Index> shape = label ? dataset_.facts(*label).row_shape : std::vector<Index>{};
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
    warnings_.emplace_back(
        "The rows are the cells of arrays. If they are pixels, they are not independent, and the intervals are far too "
        "narrow: with a file for each image, pass --cluster @file.");
  }
}

void Feed::prepare(Views& views) {
  for (ClassColumn& column : class_columns_) {
    ArrayView& values = views[column.request].values;
    if (column.means_numbers) values = {values.data, values.size, values.type};
    // An evaluator keeps two spellings of a text column apart, but in CSV they are more likely one number.
    if (arguments_.command != "multiclass" || classes_.size() > 0 || dataset_.facts(column.request).traits.typed)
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
void Feed::check_order() {
  const std::vector<std::string>&scores = names_of("--score"), &truths = names_of("--label");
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
  const std::vector<std::string>&scores = names_of("--score"), &truths = names_of("--label");
  Views first = are_named(scores) || has_lists() ? dataset_.peek() : Views();
  if (!first.empty() && class_columns_.front().means_numbers) first[class_columns_.front().request].values.names = {};
  if (const auto id = id_column(scores, view(first, "--score"))) {
    throw InputError(fmt::format(
        "{}: column '{}' seems to hold ids, not the scores of a class\nPair the rows by it with --id, or name the "
        "score columns without it.",
        dataset_.locate(0, -1), *id));
  }
  std::optional<LabelLists> lists;
  if (has_lists()) {
    Names whole_names;
    for (const auto& naming : class_namings(scores))
      std::ranges::for_each(naming, [&](const std::string& name) { whole_names.add(name); });
    lists_are_truths_ = lists.emplace(view(first, "--label").values, whole_names).are_truths(std::ssize(scores));
  }
  check_order();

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
  for (const std::string& name : classes) classes_.add(canonical_label(name));
  return classes;
}

std::vector<std::string> Feed::model_names() const {
  std::vector<std::string> names(arguments_.data.models.size());
  std::ranges::transform(arguments_.data.models, names.begin(),
                         [](const std::string& model) { return split_model(model).first; });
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
    BatchBase base{.weights = view(views, "--weight").values, .rows_filtered = 0};
    for (const std::size_t request : slices_.requests) base.by.push_back(views[request].values);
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
  std::vector<int> columns(arguments_.data.models.size());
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
    if (find("--predicted")) std::swap(batch.scores, batch.predicted);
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
  for (std::size_t model = 1; model < arguments_.data.models.size(); ++model) {
    if (error.field() == scores_field(model)) request = model;
  }
  for (std::size_t array = 1; array < slices_.requests.size(); ++array) {
    if (error.field() == fmt::format("by[{}]", array)) request = slices_.requests[array];
  }
  return within(dataset_.locate(request, error.row()), error);
}

}  // namespace scoresweep::detail
