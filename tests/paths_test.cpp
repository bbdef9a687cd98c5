// Paths into documents that are made by hand, and the flat forms that they name.
#include "report/paths.hpp"

#include <gmock/gmock.h>

namespace scoresweep::detail {
namespace {

const Document& launch_document() {
  static const Document report = Document::parse(R"({
    "schema": 1, "task": "compare", "rows": 8, "verdict": "words", "run": {"seconds": 1}, "regressions": [],
    "slices": [{"by": "a", "value": "inf", "values": ["inf"], "rows": 8,
      "models": [{"name": "old", "roc_auc": 0.5, "roc_auc_ci": null, "deciles": null, "group_ndcg": {"3": 1}},
                 {"name": "x]", "roc_auc": null, "roc_auc_ci": [0.25, 1], "operating_points":
                   [{"rule": "top=1", "threshold": "inf"}, {"rule": "best-f1", "tp": 2}]}],
      "changes": [{"model": "x]", "roc_auc_change": 0.125}]}]})");
  return report;
}

TEST(ReportPaths, AnyNameReadsBackAsItWasWritten) {
  const std::string alphabet = "a]\"*=,.";
  std::vector<std::string> names{""};
  for (std::size_t next = 0; names[next].size() < 4; ++next) {
    for (const char c : alphabet) names.push_back(names[next] + c);
  }
  for (const std::string& name : names) {
    const PathStep step{PathStep::Kind::name, name};
    const std::string text = extended_path("list", {&step, 1}) + ".key>1";
    std::string_view rest = text;
    const std::vector<PathStep> steps = take_path(rest);
    ASSERT_EQ(steps.size(), 3) << text;
    EXPECT_EQ(steps[1].kind, PathStep::Kind::name) << text;
    EXPECT_EQ(steps[1].text, name) << text;
    EXPECT_EQ(rest, ">1");
  }
}

TEST(ReportPaths, AStarStaysWithinItsColumn) {
  const PathStep all_of_a{PathStep::Kind::pattern, "a="};
  EXPECT_TRUE((ItemName{"a", "a=b=c"}.is_picked_by(all_of_a)));
  EXPECT_FALSE((ItemName{"a=b", "a=b=c"}.is_picked_by(all_of_a)));
}

TEST(ReportPaths, TheFlatFormHasEachDefinedNumber) {
  std::map<std::string, double> flat;
  for (const auto& [path, figure] : flat_figures(launch_document())) flat[path] = figure;
  const std::string slice = "slices[a=inf].", model = slice + "models[\"x]\"].";
  const std::map<std::string, double> wanted{{"rows", 8},
                                             {slice + "rows", 8},
                                             {slice + "models[old].roc_auc", 0.5},
                                             {slice + "models[old].group_ndcg.3", 1},
                                             {model + "roc_auc_ci.0", 0.25},
                                             {model + "roc_auc_ci.1", 1},
                                             {model + "operating_points[top=1].threshold", HUGE_VAL},
                                             {model + "operating_points[best-f1].tp", 2},
                                             {slice + "changes[\"x]\"].roc_auc_change", 0.125}};
  EXPECT_EQ(flat, wanted);
}

TEST(ReportPaths, AListBecomesColumns) {
  const auto table_at = [](const char* path) {
    Document table;
    for (const ReportColumn& column : report_columns(launch_document(), path)) table[column.name] = column.cells;
    return table;
  };
  EXPECT_EQ(table_at("slices"), Document::parse(R"({
    "by": ["a", "a"], "value": ["inf", "inf"], "model": ["old", "x]"], "rows": [8, 8], "roc_auc_change": [null, 0.125],
    "roc_auc": [0.5, null], "roc_auc_ci_low": [null, 0.25], "roc_auc_ci_high": [null, 1], "group_ndcg.3": [1, null],
    "rule": [null, "top=1"], "threshold": [null, "inf"], "operating_points[best-f1].tp": [null, 2]})"));
  EXPECT_EQ(table_at("slices[a=inf].changes"), Document::parse(R"({"model": ["x]"], "roc_auc_change": [0.125]})"));
  EXPECT_EQ(table_at("regressions")["p_value_holm"], Document::array());
  for (const char* path : {"rows", "absent", "slices[a=b].models", "slices["}) EXPECT_THROW(table_at(path), InputError);
}

}  // namespace
}  // namespace scoresweep::detail
