// Conditions: how they are written, what they mean for each type, and evaluators that apply them.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <numeric>

#include "engine/filter/predicate.hpp"
#include "engine/filter/row_mask.hpp"
#include "platform/times.hpp"
#include "support/sample.hpp"

namespace scoresweep::test {
namespace {

using detail::Condition;
using detail::TextType;

/// A 1 or a 0 for each row.
std::string verdicts_of(const std::string& condition, const ArrayView& column, TextType type = TextType::text) {
  std::vector<std::uint8_t> mask(column.size, 1);
  detail::Predicate(Condition::parse(condition)).narrow(column, type, mask.data(), 3);
  std::string verdicts;
  for (const std::uint8_t kept : mask) verdicts += static_cast<char>('0' + kept);
  return verdicts;
}

std::string verdicts_on_cells(const std::string& condition, const std::vector<std::string>& cells, TextType type) {
  std::vector<std::int32_t> indices(cells.size());
  std::iota(indices.begin(), indices.end(), 0);
  return verdicts_of(condition, {indices, cells}, type);
}

template <class T>
std::vector<T> rows_where(const std::vector<T>& values, const std::vector<std::int32_t>& days, int least) {
  std::vector<T> kept;
  const std::size_t width = values.size() / days.size();
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (days[cell / width] >= least) kept.push_back(values[cell]);
  }
  return kept;
}

TEST(Conditions, AreReadAsPeopleWriteThem) {
  const auto expect = [](const std::string& text, const std::string& column, detail::Comparison comparison,
                         const std::vector<std::string>& values) {
    const Condition got = Condition::parse(text);
    EXPECT_EQ(std::tie(got.column, got.comparison, got.values), std::tie(column, comparison, values)) << text;
  };
  expect("age>=30", "age", detail::Comparison::at_least, {"30"});
  expect(" time in app < -1 ", "time in app", detail::Comparison::below, {"-1"});
  expect("city == Trinidad and Tobago", "city", detail::Comparison::among, {"Trinidad and Tobago"});
  expect("name!=O'Brien, P", "name", detail::Comparison::not_among, {"O'Brien, P"});
  expect("country  NOT IN ('BR', 'a,''b')", "country", detail::Comparison::not_among, {"BR", "a,'b"});
  expect("age in '<18',>=50", "age", detail::Comparison::among, {"<18", ">=50"});
  expect("\"a<b\" is not null", "a<b", detail::Comparison::not_null, {});
  expect("day=1/t.csv:split==''", "day=1/t.csv:split", detail::Comparison::among, {""});
  for (const char* bad : {"", "age", "age=3", "age=>3", "age<>3", "age===3", ">3", "age>", "age in ", "age in 1,,2",
                          "age is nul", "age is null x", "a>1 and b<2", "a==x|b==y", "a=='x", "1<a<3"})
    EXPECT_EQ(error_from([&] { Condition::parse(bad); }).code(), ErrorCode::bad_option) << bad;
}

TEST(Conditions, ReadTheValueInTheColumnsType) {
  const std::vector<float> floats{0.1F, std::nextafter(0.1F, 1.0F), -0.0F, NAN, -INFINITY, -NAN};
  EXPECT_EQ(verdicts_of("x>0.1", floats), "010000");
  EXPECT_EQ(verdicts_of("x in 0,0.1", floats), "101000");
  EXPECT_EQ(verdicts_of("x!=0.1", floats), "011010");
  EXPECT_EQ(verdicts_of("x<=-inf", floats), "000010");
  EXPECT_EQ(verdicts_of("x is null", floats), "000101");

  const std::vector<std::int64_t> wide{INT64_MIN, 2, 3, (1LL << 53) + 1, INT64_MAX};
  EXPECT_EQ(verdicts_of("x==9007199254740993", wide), "00010");
  EXPECT_EQ(verdicts_of("x>9007199254740992", wide), "00011");
  EXPECT_EQ(verdicts_of("x<2.5", wide), "11000");
  EXPECT_EQ(verdicts_of("x!=2.5", wide), "11111");
  EXPECT_EQ(verdicts_of("x is null", wide), "00000");
  EXPECT_EQ(verdicts_of("x>=18446744073709551615", std::vector{UINT64_MAX - 1, UINT64_MAX}), "01");

  const std::vector<std::uint8_t> bytes{0, 1, 255};
  EXPECT_EQ(verdicts_of("x==False", bytes), "100");
  EXPECT_EQ(verdicts_of("x>-1", bytes), "111");
  EXPECT_EQ(verdicts_of("x not in 256,1", bytes), "101");
  EXPECT_THAT(error_from([&] { verdicts_of("age>old", bytes); }).what(), testing::HasSubstr("'age' holds numbers"));
}

TEST(Conditions, ListsOfAnyLengthAgreeWithASearch) {
  const auto values = integers<std::int16_t>(70'000, 1000, 1);
  for (const int step : {300, 3}) {
    std::string condition = "x in 0", want;
    for (int value = step; value < 1000; value += step) condition += "," + std::to_string(value);
    for (const int value : values) want += value % step == 0 ? '1' : '0';
    EXPECT_TRUE(verdicts_of(condition, values) == want) << step;
  }
}

TEST(Conditions, CompareTimes) {
  const std::int64_t march = 20'513 * detail::seconds_per_day;
  const std::vector<std::int64_t> seconds{march - 1, march, march + 1, detail::missing_ticks};
  ArrayView times(seconds);
  times.ticks_per_day = detail::seconds_per_day;
  EXPECT_EQ(verdicts_of("t<2026-03-01", times), "1000");
  EXPECT_EQ(verdicts_of("t!=2026-03-01T02:00+02:00", times), "1010");
  EXPECT_EQ(verdicts_of("t>=2026-03-01 00:00:00.5", times), "0010");
  EXPECT_EQ(verdicts_of("t is null", times), "0001");
  for (const char* bad : {"t<2026-02-30", "t<20260301", "t<2026-03-01T25:00"})
    EXPECT_THAT(error_from([&] { verdicts_of(bad, times); }).what(), testing::HasSubstr("holds times"));
  EXPECT_EQ(detail::time_text(detail::time_of(-250, 1000 * detail::seconds_per_day)), "1969-12-31 23:59:59.75");
  EXPECT_EQ(detail::first_of_month(20'513 + 30), 20'513);
}

TEST(Conditions, CompareTextAsItsSourceMeansIt) {
  const std::vector<std::string> cells{"7", "007", "10", "", "NA", "TRUE"};
  EXPECT_EQ(verdicts_on_cells("x==7", cells, TextType::text), "100000");
  EXPECT_EQ(verdicts_on_cells("x<7", cells, TextType::text), "011100");
  EXPECT_EQ(verdicts_on_cells("x is null", cells, TextType::text), "000000");
  EXPECT_EQ(verdicts_on_cells("x==7.0", cells, TextType::untyped), "110000");
  EXPECT_EQ(verdicts_on_cells("x>7", cells, TextType::untyped), "001000");
  EXPECT_EQ(verdicts_on_cells("x not in 7,true", cells, TextType::untyped), "001010");
  EXPECT_EQ(verdicts_on_cells("x is null", cells, TextType::untyped), "000100");

  const std::vector<std::string> long_ones{"0.100000000000000000", "0.100000000000000001", "-123456789012345678901"};
  EXPECT_EQ(verdicts_on_cells("x==1e-1", long_ones, TextType::numbers), "100");
  EXPECT_EQ(verdicts_on_cells("x==1e-1", long_ones, TextType::untyped), "110");
  EXPECT_EQ(verdicts_on_cells("x<-123456789012345678900", long_ones, TextType::untyped), "001");

  const std::vector<std::string> levels{"low", "mid", "high"};
  const std::vector<std::int8_t> indices{2, 0, -1, 1};
  ArrayView ranked(indices, levels);
  ranked.ordered = true;
  EXPECT_EQ(verdicts_of("x>=mid", ranked), "1001");
  EXPECT_EQ(verdicts_of("x!=mid", ranked), "1100");
  EXPECT_THAT(error_from([&] { verdicts_of("x>top", ranked); }).what(), testing::HasSubstr("low, mid, high"));
}

TEST(RowTrail, SaysBeforeItForgets) {
  detail::RowMask mask;
  mask.reset(11);
  std::fill_n(mask.data(), 9, 0);
  detail::RowTrail trail;
  while (!trail.is_full()) trail.add(mask, 2);
  const std::int64_t kept = trail.kept_rows(), given = trail.input_rows();
  EXPECT_EQ(std::pair(trail.input_row(0), trail.input_row(kept - 1)), std::pair(std::int64_t{9}, given - 1));
  trail.add(mask, 2);
  EXPECT_EQ(std::pair(trail.input_row(kept - 1), trail.input_row(kept)), std::pair(std::int64_t{-1}, given + 9));
}

ON_EACH_BACKEND(Where);

TEST_P(Where, GivesTheReportOfTheRowsThatAreKept) {
  auto sample = probabilities(3001, 200, 1);
  const auto days = integers(3001, 10, 2), shops = integers(3001, 3, 3);
  const auto labels = rows_where(sample.labels, days, 5);
  const auto scores = rows_where(sample.scores, days, 5);
  const auto kept_shops = rows_where(shops, days, 5);
  BinaryOptions filtering = options();
  filtering.by = {"shop"};
  const auto want = evaluate(filtering, BinaryBatch{{.by = {kept_shops}}, labels, scores});

  sample.weights.assign(days.size(), 1);
  for (std::size_t row = 0; row < days.size(); ++row) {
    if (days[row] < 5) std::tie(sample.labels[row], sample.scores[row], sample.weights[row]) = std::tuple(7, NAN, -1);
  }
  filtering.where = {"day>=5", "shop is not null"};
  BinaryBatch batch = sample.batch();
  batch.by = {shops};
  batch.where = {days, shops};
  const auto got = evaluate(filtering, batch);
  EXPECT_EQ(std::tuple(got.rows, got.rows_filtered, got.rows_dropped), std::tuple(want.rows, 3001 - want.rows, 0U));
  EXPECT_AGREES(got.roc_auc, want.roc_auc);
  ASSERT_EQ(got.slices.size(), 3U);
  EXPECT_AGREES(got.slices[2].roc_auc, want.slices[2].roc_auc);
}

TEST_P(Where, PicksTheRowsOfMatricesAndOfLists) {
  const auto days = integers(200, 10, 1), labels = integers(200, 3, 2);
  const std::vector<float> scores = class_scores(labels, 3, 3), kept_scores = rows_where(scores, days, 4);
  const auto kept_labels = rows_where(labels, days, 4);
  std::vector<float> by_columns(scores.size());
  for (std::size_t cell = 0; cell < scores.size(); ++cell) by_columns[cell % 3 * 200 + cell / 3] = scores[cell];
  auto classes = options<MulticlassOptions>();
  const double want = multiclass(kept_labels, {kept_scores, 3}, classes).log_loss;
  classes.where = {"day>3"};
  EXPECT_AGREES(
      evaluate<MulticlassEvaluator>(classes, MulticlassBatch{{.where = {days}}, labels, {by_columns, 3, 200}}).log_loss,
      want);

  const auto truths = integers<std::uint8_t>(600, 2, 4), kept_truths = rows_where(truths, days, 4);
  std::vector<std::int32_t> lists;
  std::vector<std::int64_t> offsets{0};
  for (int cell = 0; cell < 600; ++cell) {
    if (truths[cell] != 0) lists.push_back(days[cell / 3] > 3 ? cell % 3 : 99);
    if (cell % 3 == 2) offsets.push_back(std::ssize(lists));
  }
  auto tags = options<MultilabelOptions>();
  const double plain = multilabel({kept_truths, 3}, {kept_scores, 3}, tags).hamming_loss;
  tags.where = classes.where;
  EXPECT_AGREES(evaluate<MultilabelEvaluator>(tags, MultilabelBatch{{.where = {days}}, {}, {scores, 3}, lists, offsets})
                    .hamming_loss,
                plain);
}

TEST_P(Where, ErrorsNameTheCallersOwnRow) {
  auto sample = probabilities(900, 50, 1);
  auto days = integers(900, 10, 2);
  std::fill_n(days.begin() + 100, 100, 0);
  std::fill_n(days.begin() + 200, 100, 9);
  BinaryOptions filtering = options();
  filtering.where = {"day>=5"};
  for (const int bad : {250, 613}) {
    days[bad] = 9;
    const float score = std::exchange(sample.scores[bad], NAN);
    const InputError error = error_from([&] {
      BinaryEvaluator evaluator(filtering);
      for (std::size_t begin = 0; begin < 900; begin += 100) {
        BinaryBatch batch = sample.batch(begin, begin + 100);
        batch.where = {std::span(days).subspan(begin, 100)};
        evaluator.update(batch);
      }
      static_cast<void>(evaluator.compute());
    });
    EXPECT_EQ(error.row(), bad);
    sample.scores[bad] = score;
  }
}

TEST_P(Where, ItsCountSurvivesSummariesAndMerges) {
  const auto sample = probabilities(100, 50, 1);
  const std::vector<std::int32_t> early(100, 1);
  BinaryOptions filtering = options();
  filtering.where = {"day>=5"};
  BinaryEvaluator none(filtering), some(filtering), other(options());
  BinaryBatch batch = sample.batch();
  EXPECT_EQ(error_from([&] { none.update(batch); }).field(), "where");
  batch.where = {std::span(early).first(99)};
  EXPECT_EQ(error_from([&] { none.update(batch); }).field(), "where");
  batch.where = {early};
  none.update(batch);
  const InputError error = error_from([&] { static_cast<void>(none.compute()); });
  EXPECT_EQ(std::pair(error.code(), error.option()), std::pair(ErrorCode::no_rows, std::string("where")));

  batch.where.clear();
  batch.rows_filtered = 7;
  some.update(batch);
  const std::string path = testing::TempDir() + "where-" + std::to_string(getpid()) + ".sweep";
  none.save(path);
  some.merge(path);
  some.merge(none);
  EXPECT_EQ(error_from([&] { other.merge(path); }).option(), "where");
  std::filesystem::remove(path);
  EXPECT_EQ(some.compute().rows_filtered, 207U);
  some.reset();
  some.update(batch);
  EXPECT_EQ(some.compute().rows_filtered, 7U);
}

}  // namespace
}  // namespace scoresweep::test
