// Crosses, buckets, hidden slices and gaps, against rows that are picked out one by one.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "support/sample.hpp"
#include "tasks/slices/quantiles.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(Slicing);

using SliceSizes = std::vector<std::pair<std::string, std::uint64_t>>;
using testing::HasSubstr;

template <class TaskReport>
SliceSizes slice_sizes(const TaskReport& report) {
  SliceSizes sizes;
  for (const auto& slice : report.slices) sizes.emplace_back(slice.value, slice.rows);
  return sizes;
}

ArrayView as_times(ArrayView ticks, std::int64_t ticks_per_day) {
  ticks.ticks_per_day = ticks_per_day;
  return ticks;
}

/// The report on a column x, which comes in these batches.
BinaryReport sliced_by(BinaryOptions options, const std::string& how, const std::vector<ArrayView>& batches) {
  options.by = {"x"};
  if (!how.empty()) options.buckets = {"x=" + how};
  options.only = {false, false, false};
  BinaryEvaluator evaluator(options);
  for (const ArrayView& values : batches) {
    const auto sample = probabilities(values.size, 10, 1);
    BinaryBatch batch = sample.batch();
    batch.by = {values};
    evaluator.update(batch);
  }
  return evaluator.compute();
}

std::string quantiles_of(int count, const std::vector<ArrayView>& batches, const Resources& resources = {}) {
  detail::QuantileEdges edges(detail::Bucketing::parse("x=q" + std::to_string(count)), resources);
  for (const ArrayView& values : batches) edges.add(values);
  return edges.with_edges();
}

/// The AUC of some rows, by counting pairs.
double auc_of_rows(const Sample<float>& sample, const std::vector<std::size_t>& rows) {
  double right = 0, pairs = 0;
  for (const std::size_t high : rows) {
    for (const std::size_t low : rows) {
      if (sample.labels[high] <= sample.labels[low]) continue;
      right += sample.scores[high] == sample.scores[low] ? 0.5 : sample.scores[high] > sample.scores[low];
      ++pairs;
    }
  }
  return right / pairs;
}

TEST_P(Slicing, ACrossOfThreeSurvivesBatchesAndSummaries) {
  constexpr std::size_t rows = 600, half = rows / 2;
  const auto sample = probabilities(rows, 50, 1);
  const std::vector<std::string> sizes{"small", "large"}, ages{"<30", ">=30"};
  const auto size = integers(rows, 2, 2), age = integers(rows, 60, 3);
  auto number = draws<std::int64_t>(rows, {10, 9}, 4);
  std::fill(number.end() - 60, number.end(), -1);  // new in the second half
  auto made = options();
  made.by = made.crosses = {"size,age,number"};
  made.buckets = {"age=30"};
  const auto add = [&](BinaryEvaluator& evaluator, std::size_t begin, std::size_t end) {
    BinaryBatch batch = sample.batch(begin, end);
    const auto cut = [&](const auto& all) { return std::span(all).subspan(begin, end - begin); };
    batch.by = {{cut(size), sizes}, cut(age), cut(number)};
    batch.by.front().ordered = true;
    evaluator.update(batch);
  };
  BinaryEvaluator whole(made), first(made), second(made);
  for (BinaryEvaluator* evaluator : {&whole, &first}) add(*evaluator, 0, half);
  for (BinaryEvaluator* evaluator : {&whole, &second}) add(*evaluator, half, rows);
  const std::string path = testing::TempDir() + "cross-" + std::to_string(getpid()) + ".sweep";
  second.save(path);
  EXPECT_EQ(BinaryEvaluator::saved_options(path).crosses, made.crosses);
  first.merge(path);
  std::filesystem::remove(path);

  std::map<std::array<std::int64_t, 3>, std::vector<std::size_t>> want;
  for (std::size_t row = 0; row < rows; ++row) want[{size[row], age[row] >= 30, number[row]}].push_back(row);
  for (const BinaryReport& report : {whole.compute(), first.compute()}) {
    ASSERT_EQ(report.slices.size(), want.size());
    auto slice = report.slices.begin();
    for (const auto& [key, own] : want) {
      const std::vector values{sizes[key[0]], ages[key[1]], std::to_string(key[2])};
      EXPECT_EQ(slice->values, values);
      EXPECT_EQ(slice->value, values[0] + "," + values[1] + "," + values[2]);
      EXPECT_EQ(slice->rows, own.size());
      EXPECT_AGREES(slice->roc_auc, auc_of_rows(sample, own));
      ++slice;
    }
  }
}

TEST_P(Slicing, CrossedValuesWithCommasStayApart) {
  const auto sample = probabilities(3, 10, 1);
  const std::vector<std::string> left{"a,b", "a"}, right{"c", "b,c"};
  const std::vector<int> which{0, 1, 1};
  auto made = options();
  made.by = made.crosses = {"x,y"};
  BinaryBatch batch = sample.batch();
  batch.by = {{which, left}, {which, right}};
  const BinaryReport report = evaluate(made, batch);
  ASSERT_EQ(slice_sizes(report), (SliceSizes{{"a,b,c", 2}, {"a,b,c", 1}}));
  EXPECT_THAT(report.slices[0].values, testing::ElementsAre("a", "b,c"));
  EXPECT_THAT(report.warnings, testing::Contains(HasSubstr("both named 'a,b,c'")));
}

TEST(SliceRouting, ThreadsAndSparseCrossesKeepEveryRowInItsSlice) {
  constexpr std::size_t rows = 200'000;
  const auto sample = probabilities(rows, 50, 1);
  for (const int values : {7, 600}) {  // 600 x 600 pairs are too many for a grid
    const auto left = integers(rows, values, 2);
    std::vector<std::int32_t> right(rows);
    std::map<std::pair<int, int>, std::pair<double, double>> want;
    for (std::size_t row = 0; row < rows; ++row) {
      right[row] = left[row] + int{row > rows - 100};
      want[{left[row], right[row]}].first += 1;
      want[{left[row], right[row]}].second += sample.labels[row];
    }
    BinaryOptions made;
    made.backend = BackendChoice::cpu;
    made.threads = 3;
    made.only = {false, false, false};
    made.by = made.crosses = {"x,y"};
    BinaryBatch batch = sample.batch();
    batch.by = {left, right};
    decltype(want) got;
    for (const auto& slice : evaluate(made, batch).slices)
      got[{std::stoi(slice.values[0]), std::stoi(slice.values[1])}] = {slice.rows, slice.positives};
    EXPECT_EQ(got, want);
  }
}

TEST_P(Slicing, EdgesAreReadInTheColumnsType) {
  const auto sizes = [](const std::string& how, const std::vector<ArrayView>& batches) {
    return slice_sizes(sliced_by(options(), how, batches));
  };
  const std::vector<float> floats{0.7F, 0.6999999F, NAN, -0.0F, INFINITY};
  EXPECT_EQ(sizes("0,0.7,5,9", {floats}), (SliceSizes{{"[0, 0.7)", 2}, {"[0.7, 5)", 1}, {">=9", 1}, {"(missing)", 1}}));
  const std::vector<std::uint8_t> bytes{0, 18, 19, 255};
  EXPECT_EQ(sizes("-5,18.5,300", {bytes}), (SliceSizes{{"[-5, 18.5)", 2}, {"[18.5, 300)", 2}}));
  const std::vector<std::int64_t> longs{9007199254740992, 9007199254740993, INT64_MIN};
  EXPECT_EQ(sizes("9007199254740993", {longs}), (SliceSizes{{"<9007199254740993", 2}, {">=9007199254740993", 1}}));
  const std::vector<std::string> words{"1e2", " 7 ", "NA", "unused"};
  const std::vector<int> indices{0, 1, 2, -1, 0};
  EXPECT_EQ(sizes("9, 100", {{indices, words}, bytes}),
            (SliceSizes{{"<9", 2}, {"[9, 100)", 2}, {">=100", 3}, {"(missing)", 2}}));
  std::string many = "0";
  for (int edge = 1; edge < 50; ++edge) many += "," + std::to_string(2 * edge);
  EXPECT_EQ(sizes(many, {bytes}), (SliceSizes{{"[0, 2)", 1}, {"[18, 20)", 2}, {">=98", 1}}));
}

TEST_P(Slicing, TimesAreCutAlikeInEveryUnit) {
  constexpr std::int64_t march = 20'513;  // 2026-03-01
  const std::vector<std::int64_t> seconds{march * 86'400 + 3'599, march * 86'400 - 1, -1, INT64_MIN};
  const std::vector<std::int32_t> dates{march + 1};
  const std::vector<std::string> words{"2026-03-01T02:30:00+02:00"};
  const std::vector<int> first{0};
  const std::vector<double> none{NAN};
  const auto sizes = [&](const std::string& how) {
    return slice_sizes(
        sliced_by(options(), how, {as_times(seconds, 86'400), as_times(dates, 1), {first, words}, none}));
  };
  EXPECT_EQ(sizes("month"), (SliceSizes{{"1969-12", 1}, {"2026-02", 1}, {"2026-03", 3}, {"(missing)", 2}}));
  EXPECT_EQ(sizes("day"),
            (SliceSizes{{"1969-12-31", 1}, {"2026-02-28", 1}, {"2026-03-01", 2}, {"2026-03-02", 1}, {"(missing)", 2}}));
  EXPECT_EQ(sizes("hour"), (SliceSizes{{"1969-12-31 23:00", 1},
                                       {"2026-02-28 23:00", 1},
                                       {"2026-03-01 00:00", 2},
                                       {"2026-03-02 00:00", 1},
                                       {"(missing)", 2}}));
  EXPECT_EQ(
      sizes("2026-03-01,2026-03-01 00:45"),
      (SliceSizes{
          {"<2026-03-01", 2}, {"[2026-03-01, 2026-03-01 00:45)", 1}, {">=2026-03-01 00:45", 2}, {"(missing)", 2}}));
  const std::vector<std::int64_t> hours{march + 1, (march + 1) * 24};
  EXPECT_EQ(slice_sizes(sliced_by(options(), "", {as_times(dates, 1), as_times(hours, 24)})),
            (SliceSizes{{"1972-05-04 18:00:00", 1}, {"2026-03-02", 2}}));
}

TEST(SliceBuckets, BadOnesAreRefusedWithTheRemedy) {
  BinaryOptions plain;
  plain.backend = BackendChoice::cpu;
  const std::vector<int> numbers{0, 1};
  const std::vector<std::string> words{"3", "old"};
  const auto refusal = [&](const std::string& how, ArrayView values) {
    return error_from([&] { sliced_by(plain, how, {values}); });
  };
  for (const char* how : {" ", "1,,2", "nan", "week", "1,2026-03-01"})
    EXPECT_THAT(refusal(how, numbers).what(), HasSubstr("Write COLUMN=HOW")) << how;
  EXPECT_THAT(refusal("2,2.0", numbers).what(), HasSubstr("rising order"));
  EXPECT_THAT(refusal("q1", numbers).what(), HasSubstr("from q2"));
  EXPECT_THAT(refusal("q10", numbers).what(), HasSubstr("Give the edges"));
  EXPECT_THAT(refusal("day", numbers).what(), HasSubstr("holds numbers"));
  EXPECT_THAT(refusal("5", as_times(numbers, 1)).what(), HasSubstr("holds times"));
  EXPECT_THAT(refusal("5", {numbers, words}).what(), HasSubstr("found 'old'"));
  EXPECT_EQ(refusal("5", {numbers, words}).row(), 1);
  plain.buckets = {"age=5"};
  EXPECT_THAT(refusal("", numbers).what(), HasSubstr("No slice is by 'age'"));
  plain.buckets = {"x=5", "x=6"};
  EXPECT_THAT(refusal("", numbers).what(), HasSubstr("has buckets already"));
}

TEST(SliceBuckets, AreSuggestedForManyNumbers) {
  BinaryOptions plain;
  plain.backend = BackendChoice::cpu;
  const auto suggests = testing::Contains(HasSubstr("x=q10"));
  EXPECT_THAT(sliced_by(plain, "", {integers(2'000, 250, 1)}).warnings, suggests);
  EXPECT_THAT(sliced_by(plain, "", {integers(2'000, 100, 1)}).warnings, testing::Not(suggests));
  EXPECT_THAT(error_from([&] { sliced_by(plain, "", {integers(12'000, 1 << 30, 1)}); }).what(), HasSubstr("x=q10"));
}

TEST(SliceQuantiles, AreThoseOfASortEvenPastTheBudget) {
  std::vector<std::int64_t> values = integers<std::int64_t>(3'000'000, 1ULL << 62, 1);
  Resources small;
  small.memory = 32 << 20;
  const std::string got = quantiles_of(3, {values}, small);
  std::ranges::nth_element(values, values.begin() + 2'000'000);
  std::nth_element(values.begin(), values.begin() + 1'000'000, values.begin() + 2'000'000);
  EXPECT_EQ(got, "x=" + std::to_string(values[1'000'000]) + "," + std::to_string(values[2'000'000]));
}

TEST(SliceQuantiles, TakeEveryKindOfColumn) {
  const std::vector<float> floats{0.4F, NAN, 0.1F, 0.3F, 0.2F};
  const std::vector<int> tied{5, 5, 5, 5, 5, 5, 7, 9}, indices{0, 1, 2, -1};
  const std::vector<double> fractions{5.5, 5.5, 6.5, 6.5, 6.5, 6.5}, none{NAN};
  const std::vector<std::int64_t> hours{36, INT64_MIN, 0};
  const std::vector<std::string> numbers{"10", "9", ""}, dates{"2026-03-02", "2026-03-01", "NA"}, mixed{"1", "a", ""};
  EXPECT_EQ(quantiles_of(4, {floats}), "x=0.2,0.3,0.4");
  EXPECT_EQ(quantiles_of(4, {tied}), "x=5,7");
  EXPECT_EQ(quantiles_of(2, {tied, fractions}), "x=5.5");
  EXPECT_EQ(quantiles_of(2, {none, as_times(hours, 24)}), "x=1970-01-02 12:00:00");
  EXPECT_EQ(quantiles_of(2, {{indices, numbers}}), "x=10");
  EXPECT_EQ(quantiles_of(2, {{indices, dates}}), "x=2026-03-02");
  EXPECT_EQ(quantiles_of(2, {none}), "x=0");
  EXPECT_EQ(error_from([&] { quantiles_of(2, {{indices, mixed}}); }).row(), 1);
}

TEST_P(Slicing, GapsAreAmongTheSlicesThatAreShown) {
  const std::vector<int> by{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3}, labels{1, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1};
  const std::vector<float> first{1, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 0, 0}, second(by.size(), 1);
  auto made = options<CompareOptions>();
  made.names = {"first", "second"};
  made.by = {"x"};
  made.min_slice_rows = 4;
  const CompareReport report = evaluate<CompareEvaluator>(made, CompareBatch{{{}, {by}}, labels, {first, second}});
  EXPECT_EQ(slice_sizes(report), (SliceSizes{{"0", 4}, {"1", 4}, {"2", 4}}));
  EXPECT_EQ(std::pair(report.rows, report.slices_hidden), std::pair(13UL, 1UL));
  const auto is_gap = [](const char* model, double selected, double recall, double fpr) {
    return testing::FieldsAre("x", model, selected, recall, fpr);
  };
  EXPECT_THAT(report.gaps, testing::ElementsAre(is_gap("first", 0.5, 0.5, 0.75), is_gap("second", 0, 0, 0)));
}

TEST_P(Slicing, ManyClassesHideSlicesByRowsAndNotByCells) {
  const std::vector<int> by{5, 5, 15, 15, 15, 25, 25, 25}, classes = integers(by.size(), 3, 1);
  auto cells = probabilities(3 * by.size(), 10, 1);
  std::fill(cells.scores.end() - 4, cells.scores.end(), NAN);  // the last row, and a cell of the one before
  const auto sliced = [](auto made) {
    made.by = {"x"};
    made.buckets = {"x=10,20"};
    made.min_slice_rows = 3;
    made.missing = Missing::drop;
    return made;
  };
  const SliceSizes want{{"[10, 20)", 3}};
  const MatrixView scores{cells.scores, 3};
  const auto multiclass = sliced(options<MulticlassOptions>());
  EXPECT_EQ(slice_sizes(evaluate<MulticlassEvaluator>(multiclass, MulticlassBatch{{{}, {by}}, classes, scores})), want);
  for (const char* rule : {"threshold=0.5", "best-f1"}) {
    auto made = sliced(options<MultilabelOptions>());
    made.at = rule;
    const auto report = evaluate<MultilabelEvaluator>(made, MultilabelBatch{{{}, {by}}, {cells.labels, 3}, scores});
    EXPECT_EQ(slice_sizes(report), want);
    EXPECT_EQ(report.slices_hidden, 2U);
  }
}

TEST_P(Slicing, EachLabelKeepsTheThresholdThatIsCarriedOver) {
  const auto cells = probabilities(600, 40, 1);
  const MultilabelBatch batch{{}, {cells.labels, 3}, {cells.scores, 3}};
  auto tuning = options<MultilabelOptions>(), carried = tuning;
  tuning.at = "best-f1";
  const MultilabelReport tuned = evaluate<MultilabelEvaluator>(tuning, batch);
  for (const ClassFigures& label : tuned.per_class)
    carried.at_from.insert(carried.at_from.begin(), {label.name, tuned.rule, label.threshold});
  const MultilabelReport got = evaluate<MultilabelEvaluator>(carried, batch);
  EXPECT_EQ(got.rule, "from:best-f1");
  EXPECT_NE(double{tuned.per_class[0].threshold}, double{tuned.per_class[2].threshold});
  for (std::size_t label = 0; label < 3; ++label) EXPECT_EQ(got.per_class[label].f1, tuned.per_class[label].f1);
  EXPECT_AGREES(got.samples.f1, tuned.samples.f1);
  carried.at_from.pop_back();
  EXPECT_THAT(error_from([&] { evaluate<MultilabelEvaluator>(carried, batch); }).what(), HasSubstr("for '0'"));
}

TEST(CarriedThresholds, MustBeAsManyForEveryModel) {
  CompareOptions made;
  made.backend = BackendChoice::cpu;
  made.names = {"old", "new"};
  made.at_from = {{"", "top=1", 0.5}, {"new", "best-f1", 0.25}};
  EXPECT_THAT(error_from([&] { CompareEvaluator{made}; }).what(), HasSubstr("as many"));
}

TEST(SliceSummaries, MergeWhateverTheOrderOfConditionsAndBuckets) {
  BinaryOptions one;
  one.backend = BackendChoice::cpu;
  one.by = {"x", "y"};
  BinaryOptions other = one;
  one.where = {"a>1", "b>1"};
  one.buckets = {"x=1", "y=1"};
  other.where = {"b>1", "a>1"};
  other.buckets = {"y=1", "x=1"};
  BinaryEvaluator first(one), second(other);
  EXPECT_NO_THROW(first.merge(second));
  other.buckets.back() = "x=2";
  BinaryEvaluator third(other);
  EXPECT_EQ(error_from([&] { first.merge(third); }).option(), "buckets");
}

}  // namespace
}  // namespace scoresweep::test
