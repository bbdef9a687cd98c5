// Batches of whole images: AUPRO, values that are given for each image, and groups as single rows.
#include "support/images.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "support/definitions.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(WholeImages);

template <class Batch>
Batch as_images(Batch batch, int height, int width) {
  batch.height = height;
  batch.width = width;
  return batch;
}

template <class T>
std::vector<T> for_each_pixel(const std::vector<T>& of_images, int pixels) {
  std::vector<T> values;
  for (const T value : of_images) values.insert(values.end(), pixels, value);
  return values;
}

template <class TaskOptions>
TaskOptions with_aupro(TaskOptions options, double max_fpr = 0.3) {
  options.aupro = max_fpr;
  return options;
}

TEST_P(WholeImages, AuproCountsEachRegionOnce) {
  // Two pixels that touch at a corner outrank every negative, and the lone one outranks none.
  const std::vector<std::uint8_t> mask{1, 0, 0, 1, 0, 1, 0, 0};
  const std::vector<float> map{9, 2, 3, 0, 4, 8, 5, 6};
  EXPECT_AGREES(evaluate(with_aupro(options()), as_images(BinaryBatch{{}, mask, map}, 2, 4)).aupro, 0.5);
  // As two images of one row, all three are apart.
  EXPECT_AGREES(evaluate(with_aupro(options()), as_images(BinaryBatch{{}, mask, map}, 1, 4)).aupro, 2.0 / 3);
}

TEST_P(WholeImages, AuproMatchesFloodFill) {
  unsigned seed = 0;
  for (const auto& [height, width] : {std::pair(1, 1), {1, 30}, {30, 1}, {2, 2}, {15, 20}}) {
    for (const auto& [prevalence, max_fpr] : {std::pair(0.1, 0.05), {0.4, 0.3}, {0.7, 1.0}}) {
      const auto sample = probabilities(600, seed % 2 == 0 ? 9 : 1e4, seed + 1, prevalence);
      const auto got = evaluate(with_aupro(options(), max_fpr), as_images(sample.batch(), height, width));
      EXPECT_AGREES(got.aupro, define_aupro(rows_of(sample), height, width, max_fpr)) << seed;
      EXPECT_EQ(got.roc_auc, auc_by_pairs(rows_of(sample))) << seed++;
    }
  }
}

TEST_P(WholeImages, AuproFollowsTheOrderWeightsAndLabelsAskedFor) {
  auto sample = probabilities<double>(600, 50, 1, 0.4);
  const std::vector<double> of_images{1, 0, 2.5};
  sample.weights = for_each_pixel(of_images, 200);
  std::vector<Row> rows = rows_of(sample);
  for (std::size_t row = 0; row < 600; ++row) {
    sample.scores[row] = row % 11 == 0 ? NAN : -sample.scores[row];
    if (row % 11 == 0) rows[row].score = NAN;
    if (row % 7 == 0) rows[row] = {NAN, false};
    sample.labels[row] = row % 7 == 0 ? 255 : sample.labels[row] * (1 + row % 3);
  }
  BinaryOptions chosen = with_aupro(options());
  chosen.lower_is_positive = true;
  chosen.negative = "0";
  chosen.ignore_label = "255";
  chosen.missing = Missing::drop;
  chosen.negative_rate = 0.5;
  const auto got = evaluate(chosen, as_images(BinaryBatch{{of_images}, sample.labels, sample.scores}, 10, 20));
  EXPECT_AGREES(got.aupro, define_aupro(rows, 10, 20, 0.3));
}

TEST_P(WholeImages, EachModelAndSliceHasItsAupro) {
  const auto a = probabilities(600, 30, 2);
  const auto b = integers<std::int16_t>(600, 40, 3);
  const std::vector<std::int32_t> kinds{0, 0, 1};
  auto chosen = with_aupro(options<CompareOptions>());
  chosen.names = {"a", "b"};
  chosen.by = {"kind"};
  const auto got =
      evaluate<CompareEvaluator>(chosen, as_images(CompareBatch{{{}, {kinds}}, a.labels, {a.scores, b}}, 20, 10));
  const std::vector<Row> of_b = rows_of(Sample<std::int16_t>{a.labels, b});
  EXPECT_AGREES(got.models.at(0).aupro, define_aupro(rows_of(a), 20, 10, 0.3));
  EXPECT_AGREES(got.models.at(1).aupro, define_aupro(of_b, 20, 10, 0.3));
  EXPECT_AGREES(got.slices.at(1).models.at(1).aupro, define_aupro({of_b.begin() + 400, of_b.end()}, 20, 10, 0.3));
}

TEST_P(WholeImages, SummariesGiveAuproAtAnotherRate) {
  const auto sample = probabilities(600, 30, 4);
  const std::string path = testing::TempDir() + "regions-" + std::to_string(getpid()) + ".sweep";
  BinaryEvaluator first(with_aupro(options())), second(with_aupro(options(), 0.1)), without(options());
  first.update(as_images(sample.batch(0, 400), 10, 20));
  second.update(as_images(sample.batch(400, 600), 10, 20));
  first.save(path);
  second.merge(path);
  without.merge(path);
  std::filesystem::remove(path);
  EXPECT_AGREES(second.compute().aupro, define_aupro(rows_of(sample), 10, 20, 0.1));
  EXPECT_EQ(without.compute().roc_auc, first.compute().roc_auc);
  EXPECT_THAT(error_from([&] { first.merge(without); }).what(), testing::HasSubstr("aupro"));
}

TEST(WholeImagesOnCpu, LargeOnesAreCutAndSpilled) {
  constexpr int side = 300, pixels = side * side, images = 8;
  const auto sample = probabilities<double>(std::size_t{pixels} * images, 1e9, 5, 0.4);
  const auto ids = integers(images, 5, 6);
  BinaryOptions chosen = with_aupro(BinaryOptions{});
  chosen.backend = BackendChoice::cpu;
  chosen.memory = 32 << 20;
  chosen.group_score = GroupScore::max;
  BinaryBatch batch = as_images(sample.batch(), side, side);
  batch.groups = ids;
  const BinaryReport got = evaluate(chosen, batch);
  EXPECT_GT(got.bytes_spilled, 0);
  EXPECT_AGREES(got.aupro, define_aupro(rows_of(sample), side, side, 0.3));
  EXPECT_EQ(got.group_score_average_precision, 1);
}

TEST_P(WholeImages, RefusesWhatIsNotWholeImages) {
  using testing::HasSubstr;
  const auto sample = probabilities(60, 9, 7);
  BinaryEvaluator evaluator(with_aupro(options()));
  const auto refusal = [&](const BinaryBatch& batch) { return error_from([&] { evaluator.update(batch); }); };
  EXPECT_THAT(refusal(sample.batch()).what(), HasSubstr("no height and width"));
  EXPECT_THAT(refusal(as_images(sample.batch(), 7, 3)).what(), HasSubstr("not whole images of 7 x 3"));
  EXPECT_THAT(refusal(as_images(sample.batch(), 0, 3)).what(), HasSubstr("found 0 x 3"));
  const std::vector<double> two{1, 2};
  EXPECT_THAT(refusal(as_images(BinaryBatch{{two}, sample.labels, sample.scores}, 4, 5)).what(),
              HasSubstr("or for every image"));
  EXPECT_THAT(refusal(as_images(BinaryBatch{{}, sample.labels, {}, sample.labels}, 4, 5)).what(),
              HasSubstr("need scores"));
  evaluator.update(as_images(BinaryBatch{{}, std::vector<std::uint8_t>(60), sample.scores}, 4, 5));
  EXPECT_TRUE(std::isnan(evaluator.compute().aupro));

  BinaryOptions filtered = with_aupro(options());
  filtered.where = {"x > 1"};
  EXPECT_THAT(error_from([&] { BinaryEvaluator{filtered}; }).what(), HasSubstr("needs whole images"));
}

TEST_P(WholeImages, ValuesOfImagesServeEveryTask) {
  const auto sample = probabilities(600, 30, 8);
  const auto weights = draws<float>(20, {0.5, 1, 3}, 9);
  const auto ids = integers(20, 8, 10), kept = integers(600, 3, 11), classes = integers(600, 3, 12);
  const auto all_weights = for_each_pixel(weights, 30);
  const auto all_ids = for_each_pixel(ids, 30);
  BatchBase by_image = as_images(BatchBase{weights, {ids}}, 5, 6), by_pixel{all_weights, {all_ids}};
  by_image.where = by_pixel.where = {kept};
  const auto sliced = [](auto chosen) {
    chosen.by = {"id"};
    chosen.where = {"kept > 0"};
    return chosen;
  };

  const auto of_two = [&](const BatchBase& base, ArrayView own) {
    return evaluate(sliced(options()), BinaryBatch{base, sample.labels, sample.scores, {}, {}, {}, own, own});
  };
  const BinaryReport got = of_two(by_image, ids), want = of_two(by_pixel, all_ids);
  EXPECT_AGREES(got.roc_auc_se, want.roc_auc_se);
  EXPECT_AGREES(got.group_roc_auc_macro, want.group_roc_auc_macro);
  EXPECT_AGREES(got.slices.at(3).roc_auc, want.slices.at(3).roc_auc);

  const std::vector<float> scores = class_scores(classes, 3, 13);
  const auto of_many = [&](const BatchBase& base) {
    return evaluate<MulticlassEvaluator>(sliced(options<MulticlassOptions>()),
                                         MulticlassBatch{base, classes, {scores, 3, 30}});
  };
  EXPECT_AGREES(of_many(by_image).slices.at(3).accuracy, of_many(by_pixel).slices.at(3).accuracy);

  const auto truths = integers<std::uint8_t>(1800, 2, 14);
  const auto of_labels = [&](const BatchBase& base) {
    return evaluate<MultilabelEvaluator>(sliced(options<MultilabelOptions>()),
                                         MultilabelBatch{base, {truths, 3}, {scores, 3}});
  };
  EXPECT_AGREES(of_labels(by_image).slices.at(3).micro.f1, of_labels(by_pixel).slices.at(3).micro.f1);
}

TEST_P(WholeImages, GroupsCountAsTheirHighestScores) {
  auto sample = probabilities(900, 40, 15, 0.1);
  const auto groups = integers(900, 150, 16);
  BinaryOptions chosen = options();
  chosen.group_score = GroupScore::max;
  for (const bool weighted : {false, true}) {
    if (weighted) sample.weights = draws<double>(900, {0, 0.25, 3}, 17);
    const BinaryFigures want = reference_figures(group_maxima(rows_of(sample), groups));
    if (weighted) std::ranges::transform(sample.scores, sample.scores.begin(), std::negate{});
    chosen.lower_is_positive = weighted;
    BinaryBatch batch = sample.batch();
    batch.groups = groups;
    BinaryEvaluator whole(chosen), merged(chosen);
    whole.update(batch);
    const BinaryReport direct = whole.compute();
    merged.merge(whole);
    for (const BinaryReport& got : {direct, merged.compute()}) {
      EXPECT_AGREES(got.group_score_roc_auc, want.roc_auc);
      EXPECT_AGREES(got.group_score_average_precision, want.average_precision);
    }
  }
  EXPECT_THAT(error_from([&] { evaluate(chosen, sample.batch()); }).what(), testing::HasSubstr("no groups"));
}

}  // namespace
}  // namespace scoresweep::test
