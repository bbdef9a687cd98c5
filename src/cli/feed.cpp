#include "cli/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/machine.hpp"
#include "core/values.hpp"
#include "eval/chunk.hpp"
#include "eval/vocabularies.hpp"
#include "io/paths.hpp"
#include "io/reshape.hpp"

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
    requests.push_back({"--score", split_model(model).second, Kind::number, Arity::one_or_two});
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
  const auto add = [&](const char* flag, const std::string& spec, Kind kind) {
    if (!spec.empty()) requests.push_back({flag, spec, kind});
  };
  add("--positives", data.positives, Kind::count);
  add("--negatives", data.negatives, Kind::count);
  add("--weight", data.weight, Kind::number);
  add("--group", data.group, Kind::text);
  add("--cluster", data.cluster, Kind::text);
  for (const std::string& by : arguments.options.by) requests.push_back({"--by", by, Kind::text});
  return requests;
}

bool are_named(const std::vector<std::string>& columns) {
  return !columns.empty() && std::ranges::none_of(columns, &std::string::empty);
}

/// Scores and truths pair by position, which is surely a mistake if the same names come in two orders.
void require_one_order(const std::vector<std::string>& scores, const std::vector<std::string>& truths) {
  const auto folded_namings = [](std::vector<std::string> columns) {
    std::ranges::transform(columns, columns.begin(), lower_case);
    return class_namings(columns);
  };
  const auto sorted = [](std::vector<std::string> names) {
    std::ranges::sort(names);
    return names;
  };
  for (const auto& theirs : folded_namings(truths)) {
    for (const auto& ours : folded_namings(scores)) {
      if (ours == theirs || sorted(ours) != sorted(theirs)) continue;
      throw InputError(
          fmt::format("the scores ({}) and the truths ({}) are in different orders\nList the columns in one order.",
                      listed(scores), listed(truths)));
    }
  }
}

/// A letter such as n is evident only beside its partner, which the first rows may not hold.
int side_of(const std::string& label) { return label.size() == 1 && !parse_double(label) ? -1 : evident_side(label); }

}  // namespace

TableOptions table_options(const Arguments& arguments) {
  const Index threads = arguments.options.threads > 0 ? arguments.options.threads : available_threads();
  const Index budget = arguments.options.memory > 0 ? arguments.options.memory : available_memory();
  TableOptions options = arguments.data.reading;
  options.block_bytes = std::clamp<Index>(budget / 128, 1 << 16, std::min<Index>(threads, 16) << 21);
  options.threads = static_cast<int>(threads);
  options.memory = budget;
  options.scratch = arguments.options.scratch;
  return options;
}

Request label_request(const Arguments& arguments) {
  return {
      "--label",
      arguments.data.label,
      Kind::text,
      arguments.command == "multilabel" ? Arity::many : Arity::one,
      {"label", "labels", "y_true", "y", "target", "truth", "true_label", "ground_truth", "actual", "class", "obs"}};
}

Feed::Feed(const Arguments& arguments)
    : arguments_(arguments),
      requests_(requests_of(arguments)),
      dataset_(arguments.data.files, requests_, table_options(arguments)) {}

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

/// The reading of the score columns' names that covers the most labels; or none, if the labels number the columns
/// and no reading covers them all.
std::vector<std::string> Feed::classes_by_labels(const std::vector<std::string>& labels) const {
  const std::vector<std::string>& columns = names_of("--score");
  const auto covered_by = [&](const std::vector<std::string>& naming) {
    Names known;
    for (const std::string& name : naming) known.add(name);
    return std::ranges::count_if(labels, [&](const std::string& label) { return known.find(label) != Names::none; });
  };
  std::vector<std::string> best, numbers;
  for (std::size_t column = 0; column < columns.size(); ++column) numbers.push_back(std::to_string(column));
  for (const std::vector<std::string>& naming : class_namings(columns)) {
    if (best.empty() || covered_by(naming) > covered_by(best)) best = naming;
  }
  return covered_by(numbers) > covered_by(best) ? std::vector<std::string>{} : best;
}

std::vector<std::string> Feed::classes() {
  std::vector<std::string> classes = arguments_.classes;
  const std::vector<std::string>& scores = names_of("--score");
  if (classes.empty() && arguments_.command == "multilabel" && !has_lists()) {
    const std::vector<std::string>& truths = names_of("--label");
    if (are_named(truths) || are_named(scores)) classes = are_named(truths) ? truths : scores;
    require_one_order(scores, truths);
  } else if (classes.empty() && are_named(scores)) {
    const ArrayView first = view(dataset_.peek(), "--label").values;
    std::vector<std::string> labels = labels_in(first);
    if (has_lists()) {
      Names whole_names;
      for (const auto& naming : class_namings(scores))
        std::ranges::for_each(naming, [&](const std::string& name) { whole_names.add(name); });
      const LabelLists lists(first, whole_names);
      labels = labels_in({lists.labels, lists.names});
    }
    std::erase(labels, canonical_label(arguments_.options.ignore_label.value_or("")));
    classes = classes_by_labels(labels);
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
  const std::string positive = canonical_label(arguments_.options.positive.value_or("1"));
  std::vector<std::string> labels = labels_in(view(dataset_.peek(), "--label").values);
  std::erase(labels, canonical_label(arguments_.options.ignore_label.value_or("")));
  const bool evident = side_of(positive) >= 0 &&
                       std::ranges::all_of(labels, [](const std::string& label) { return side_of(label) >= 0; });
  if (evident && !are_named(columns)) return side_of(positive);
  for (const auto& naming : class_namings(columns)) {
    const auto column_of = [&](const std::string& label) {
      return static_cast<int>(std::ranges::find(naming, lower_case(label), lower_case) - naming.begin());
    };
    if (evident && side_of(naming[0]) + side_of(naming[1]) == 1) return side_of(naming[0]) == side_of(positive) ? 0 : 1;
    const bool names_labels =
        std::ranges::all_of(labels, [&](const std::string& label) { return column_of(label) < 2; });
    if (arguments_.options.positive && names_labels && column_of(positive) < 2) return column_of(positive);
  }
  throw InputError(fmt::format(
      "{}: it is not evident which of the two score columns is the positive class's\nName one, as in --score FILE:2.",
      dataset_.locate(request, -1)));
}

template <class Update>
void Feed::for_each_batch(Progress& progress, Update update) {
  for (Views views = dataset_.next(); !views.empty(); views = dataset_.next()) {
    BatchBase base{view(views, "--weight").values};
    for (std::size_t index = views.size() - arguments_.options.by.size(); index < views.size(); ++index)
      base.by.push_back(views[index].values);
    update(base, [&](const char* flag) { return view(views, flag); }, views);
    progress.advance(views.front().values.size / views.front().columns, dataset_.progress());
  }
}

void Feed::run(BinaryEvaluator& evaluator, Progress& progress) {
  const int column = positive_column(0);
  Bytes storage;
  for_each_batch(progress, [&](const BatchBase& base, auto of, const Views& views) {
    evaluator.update({base, of("--label").values, find("--score") ? scores_of(views, 0, column, storage) : ArrayView{},
                      of("--predicted").values, of("--positives").values, of("--negatives").values,
                      of("--group").values, of("--cluster").values});
  });
}

void Feed::run(CompareEvaluator& evaluator, Progress& progress) {
  std::vector<int> columns(arguments_.data.models.size());
  for (std::size_t model = 0; model < columns.size(); ++model) columns[model] = positive_column(model);
  std::vector<Bytes> storage(columns.size());
  for_each_batch(progress, [&](const BatchBase& base, auto of, const Views& views) {
    std::vector<ArrayView> scores(columns.size());
    for (std::size_t model = 0; model < columns.size(); ++model)
      scores[model] = scores_of(views, model, columns[model], storage[model]);
    evaluator.update({base, of("--label").values, scores, of("--positives").values, of("--negatives").values,
                      of("--group").values, of("--cluster").values});
  });
}

void Feed::run(MulticlassEvaluator& evaluator, Progress& progress) {
  for_each_batch(progress, [&](const BatchBase& base, auto of, const Views& /*views*/) {
    evaluator.update({base, of("--label").values, of("--score"), of("--predicted").values});
  });
}

void Feed::run(MultilabelEvaluator& evaluator, Progress& progress) {
  for_each_batch(progress, [&](const BatchBase& base, auto of, const Views& /*views*/) {
    if (!has_lists()) return evaluator.update({base, of("--label"), of("--score")});
    const LabelLists lists(of("--label").values, classes_);
    evaluator.update({base, {}, of("--score"), {lists.labels, lists.names}, lists.offsets});
  });
}

InputError Feed::located(const InputError& error) const {
  static const std::map<std::string, std::string> flags{
      {"labels", "--label"},        {"match_case", "--label"},    {"predicted", "--predicted"}, {"weights", "--weight"},
      {"positives", "--positives"}, {"negatives", "--negatives"}, {"groups", "--group"},        {"by", "--by"},
      {"clusters", "--cluster"}};
  if (error.field().empty()) return error;
  const auto flag = flags.find(error.field());
  std::size_t request = flag == flags.end() ? 0 : find(flag->second).value_or(0);
  for (std::size_t model = 1; model < arguments_.data.models.size(); ++model) {
    if (error.field() == scores_field(model)) request = model;
  }
  return {dataset_.locate(request, error.row()) + ": " + error.problem(), error.field()};
}

}  // namespace scoresweep::detail
