// Names for integer classes.
#include <gmock/gmock.h>

#include "support/sample.hpp"

namespace scoresweep::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

ON_EACH_BACKEND(ClassNames);

TEST_P(ClassNames, ReachTheReportItsSlicesAndItsWarnings) {
  const std::vector<int> labels{0, 1, 2, 2, 3}, predicted{0, 0, 2, 3, 3}, half{0, 0, 0, 1, 1};
  auto chosen = options<MulticlassOptions>();
  chosen.class_names = {"cat", "dog", "", "void", "unseen"};
  chosen.ignore_label = "3";
  chosen.by = {"half"};
  const auto got = evaluate<MulticlassEvaluator>(chosen, MulticlassBatch{{{}, {half}}, labels, {}, predicted});
  EXPECT_THAT(got.classes, ElementsAre("cat", "dog", "2", "void"));
  EXPECT_EQ(got.slices.at(1).classes, got.classes);
  EXPECT_EQ(got.per_class[1].name, "dog");
  EXPECT_AGREES(got.macro.jaccard, 1.0 / 3);
  EXPECT_THAT(got.warnings, Contains(HasSubstr("never predicted (dog)")));
  EXPECT_THAT(got.warnings, testing::Not(Contains(HasSubstr("void"))));
}

TEST_P(ClassNames, RepeatedOnesTakeTheirNumbersAndMissingOnesAreSaid) {
  const std::vector<int> labels{0, 1, 2, 3, 7};
  auto chosen = options<MulticlassOptions>();
  chosen.class_names = {"crane", "7", "crane", "maillot", "maillot"};
  const auto got = multiclass(labels, ArrayView(labels), chosen);
  EXPECT_THAT(got.classes, ElementsAre("crane (0)", "7 (1)", "crane (2)", "maillot (3)", "7"));
  EXPECT_THAT(got.warnings, Contains(HasSubstr("keep their labels (7)")));
}

TEST_P(ClassNames, FollowTheLabelsAndNotThePlaces) {
  const std::vector<int> labels{0, 1};
  const std::vector<float> scores{0.1F, 0.9F, 0.8F, 0.2F};
  auto chosen = options<MulticlassOptions>();
  chosen.classes = {"1", "0"};
  chosen.class_names = {"cat", "dog"};
  EXPECT_THAT(multiclass(labels, MatrixView{scores, 2}, chosen).classes, ElementsAre("dog", "cat"));
  EXPECT_THAT(confusion(std::vector<ConfusionCell>{{0, 1, 3}}, chosen).classes, ElementsAre("dog", "cat"));
}

TEST_P(ClassNames, AreRefusedForTextLabelsOrTooFewColumns) {
  const std::vector<int> labels{0, 1};
  const std::vector<std::string> words{"cat", "dog"};
  const std::vector<float> scores{0.1F, 0.9F, 0.8F, 0.2F};
  auto chosen = options<MulticlassOptions>();
  chosen.class_names = {"background", "a", "b"};
  const ArrayView text{std::span(labels), words};
  EXPECT_THAT(error_from([&] { return multiclass(text, text, chosen); }).what(), HasSubstr("integer classes"));
  EXPECT_THAT(error_from([&] { return multiclass(labels, MatrixView{scores, 2}, chosen); }).what(),
              HasSubstr("2 score columns, but 3 names"));
}

}  // namespace
}  // namespace scoresweep::test
