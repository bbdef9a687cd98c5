// Pages and plots from documents and curves made by hand, and the escaping that they rest on.
#include "report/forms.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "report/model/findings.hpp"
#include "report/model/model.hpp"
#include "report/plot/axis.hpp"
#include "report/render/escape.hpp"

namespace scoresweep::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string verdict_on(const std::string& json) { return visual::verdict_of(visual::Node(Document::parse(json))); }

TEST(Escape, ControlsAndStrayBytesDoNotShow) {
  EXPECT_EQ(printable("caf\u00e9 \u732b \U0001F600 \uFFFD"), "caf\u00e9 \u732b \U0001F600 \uFFFD");
  EXPECT_EQ(printable("a\x1b[0m\xc2\x9b\n\x7f"), "a?[0m???");
  EXPECT_EQ(printable("\x9b \xc0\x9b \xed\xa0\x80 \xf4\x90\x80\x80 \xff \xe2\x82"), "? ?? ??? ???? ? ??");
  EXPECT_EQ(printable_lines("a\r\nb"), "a?\nb");
}

TEST(Escape, MarkdownStaysPlain) {
  EXPECT_EQ(markdown_escaped("a|b *c* <i> &lt;"), R"(a\|b \*c\* &lt;i&gt; &amp;lt;)");
  EXPECT_EQ(markdown_escaped("@a :cat: x://y www.z"), "@&#8288;a :&#8288;cat: x:&#8288;//y w&#8288;ww.z");
  EXPECT_EQ(markdown_escaped("12. a"), R"(12\. a)");
  EXPECT_EQ(markdown_escaped("    - a"), R"(\- a)");
  for (const char* plain : {"-0.5 to 1.5", "cost=1:10", "Note: fine"}) EXPECT_EQ(markdown_escaped(plain), plain);
}

TEST(Escape, FormulasAreQuotedReversibly) {
  for (const std::string formula : {"=1+2", "+a", "-1+2", "@a", "\t=a", "'=a"}) {
    EXPECT_EQ(without_formula(formula), "'" + formula);
    EXPECT_EQ(with_formula(without_formula(formula)), formula);
  }
  for (const std::string plain : {"", "-1", "+2.5e3", "a=b", "'tis", "'-1"}) {
    EXPECT_EQ(without_formula(plain), plain);
    EXPECT_EQ(with_formula(plain), plain);
  }
}

TEST(Axis, ScalesPlaceValues) {
  using visual::Scale;
  EXPECT_NEAR((visual::Axis{"", 1e-4, 1, Scale::log}.share_of(1e-3)), 0.25, 1e-12);
  // These are -2, 2 and 1 standard deviations from the mean.
  EXPECT_NEAR((visual::Axis{"", 0.0227501, 0.9772499, Scale::probit}.share_of(0.8413447)), 0.75, 1e-5);
  EXPECT_EQ(visual::axis_around("", {-1.7e308, 1.7e308}).share_of(0), 0.5);
  EXPECT_NEAR(visual::axis_around("", {3, 3, undefined}).share_of(3), 0.5, 1e-12);
  std::vector<std::string> labels;
  for (const visual::Tick& tick : visual::Axis{"", -0.3, 0.7}.ticks(5)) labels.push_back(tick.label);
  EXPECT_THAT(labels, ElementsAre("-0.2", "0", "0.2", "0.4", "0.6"));
}

TEST(CurveData, ALargeFamilyKeepsItsExtremesAndASmallOneAll) {
  std::vector<CurveKey> keys(1002, {0.5, DataType::f64, "small"});
  for (int index = 0; index < 1000; ++index) keys[index] = {index / 1000.0};
  const auto source = [&](const CurveSink& sink, std::int64_t /*max_points*/) {
    for (std::int64_t index = 0; index < std::ssize(keys); ++index)
      sink(std::array{CurvePoint{index, 1, 0, 0}, CurvePoint{index, 0, index, 1}});
  };
  std::vector<std::size_t> kept;
  for (const PlotCurve& curve : collect_curves(source, keys)) {
    EXPECT_EQ(curve.points.back().tp, curve.index);
    kept.push_back(curve.index);
  }
  ASSERT_EQ(kept.size(), 62);
  EXPECT_THAT(std::vector(kept.begin(), kept.begin() + 6), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(std::vector(kept.end() - 8, kept.end()), ElementsAre(994, 995, 996, 997, 998, 999, 1000, 1001));
  for (std::size_t index = 1; index < kept.size(); ++index) EXPECT_LE(kept[index] - kept[index - 1], 21);
}

TEST(Page, TheVerdictClaimsNoMoreThanTheEvidence) {
  const auto on_auc = [](const std::string& figures) { return verdict_on(R"({"task": "binary", )" + figures + "}"); };
  EXPECT_THAT(on_auc(R"("roc_auc": 0.7, "roc_auc_ci": [0.6, 0.8])"), HasSubstr("70% of pairs, which is better"));
  EXPECT_THAT(on_auc(R"("roc_auc": 0.3, "roc_auc_ci": [0.2, 0.4])"), HasSubstr("worse than chance"));
  EXPECT_THAT(on_auc(R"("roc_auc": 0.7, "roc_auc_ci": [0.4, 1])"), HasSubstr("do not rule out"));
  EXPECT_THAT(on_auc(R"("roc_auc": 1, "roc_auc_ci": [1, 1], "roc_auc_p_value": 0.12)"), HasSubstr("do not rule out"));
  EXPECT_THAT(on_auc(R"("roc_auc": 0.999996)"), HasSubstr("99.9996% of pairs, where chance would give 50%"));
  EXPECT_THAT(verdict_on(R"({"task": "confusion", "accuracy": 0.99, "no_information_rate": 0.99})"),
              HasSubstr("no better than the 99%"));
}

TEST(Page, TheAdviceClaimsNoMoreThanTheEvidence) {
  const auto advice = [](const std::string& change, const std::string& rest = "") {
    const auto report = Document::parse(R"({"changes": [{"model": "m", )" + change + "}]" + rest + '}');
    return visual::advice_on(visual::Node(report)).mark;
  };
  const std::string gain = R"("roc_auc_change": 0.1, "roc_auc_change_ci": [0.05, 0.15])";
  EXPECT_EQ(advice(gain), "Fit to ship on these rows");
  EXPECT_EQ(advice(gain + R"(, "p_value_holm": 0.2)"), "No clear gain");
  EXPECT_EQ(advice(R"("roc_auc_change": 0.1, "roc_auc_change_ci": [0.1, 0.1], "p_value_holm": 0)"), "No clear gain");
  EXPECT_EQ(advice(R"("roc_auc_change": -0.1, "roc_auc_change_ci": [-0.2, -0.05])"), "Do not ship");
  EXPECT_EQ(advice(gain + R"(, "log_loss_change": 2, "log_loss_change_ci": [1, 3])"), "Look closer before shipping");
  EXPECT_EQ(advice(gain, R"(, "regressions": [{"model": "m"}])"), "Look closer before shipping");
  EXPECT_EQ(advice(gain, R"(, "regressions": [{"model": "another"}])"), "Fit to ship on these rows");
  EXPECT_EQ(advice(gain, R"(, "gates": [{"passed": true}, {"passed": false}])"), "Do not ship");
}

TEST(Page, NoiseInSmallSlicesDoesNotPushARegressionOffATable) {
  Document report{{"task", "compare"}, {"changes", {{{"model", "m"}}}}};
  for (int slice = 0; slice < 40; ++slice) {
    const bool is_real = slice == 39;
    const Document change{{"roc_auc_change", is_real ? -0.01 : -0.1 - slice / 100.0},
                          {"p_value_holm", is_real ? 0 : 1}};
    report["slices"].push_back({{"value", "v" + std::to_string(slice)}, {"changes", Document::array({change})}});
  }
  EXPECT_THAT(markdown_text(report), testing::ContainsRegex("v39 [^\n]*worse[^\n]*\n. v38 .*the worst 12 of 40"));
  EXPECT_THAT(report_text(report, false), testing::ContainsRegex("v39 [^\n]*worse[^\n]*\n +v38 .*the worst 30 of 40"));
}

TEST(Page, AnyKeyMayBeAbsentOrNull) {
  const Document reports = Document::parse(R"([
    {"task": "binary", "rows": 4, "positives": 2, "negatives": 2, "roc_auc": 0.6, "roc_auc_ci": [0.1, 0.9],
     "operating_points": [{"rule": "top=1", "threshold": 0.5, "tp": 1, "fp": 1, "fn": 1, "tn": 1}],
     "calibration": [{"count": 4, "mean_score": 0.5, "positive_rate": 0.5}],
     "slices": [{"by": "a", "value": "b", "roc_auc": 0.5}], "run": {"inputs": ["a"]}},
    {"task": "multiclass", "classes": ["a"], "confusion_matrix": [[4]],
     "per_class": [{"class": "a", "precision": 1, "recall": 1}]},
    {"task": "compare", "models": [{"name": "m", "roc_auc": 0.6}], "slices": [{"pairs": [{"a": "m"}]}],
     "pairs": [{"a": "m", "b": "n", "roc_auc_difference": 0}]},
    {"task": "compare", "title": "t", "baseline": "m", "where": ["a>1"], "rows_filtered": 1, "slices_hidden": 1,
     "models": [{"name": "m", "group_ndcg": {"1": 1}}, {"name": "n"}],
     "changes": [{"model": "n", "roc_auc_change": -0.1, "roc_auc_change_ci": [-0.2, -0.05], "p_value_holm": 0.01}],
     "slices": [{"by": "a", "value": "b", "rows": 4, "changes": [{"roc_auc_change": -0.1, "p_value_holm": 0.01}]}],
     "regressions": [{"model": "n", "rows": 4, "roc_auc_change": -0.1, "p_value_holm": 0.01}],
     "gaps": [{"by": "a", "recall": 0.1}],
     "gates": [{"condition": "a>1", "passed": false, "failures": [{"path": "a", "value": 0, "bound": 1}]}]},
    {"task": "binomial", "successes": 1, "probability": 0.5, "distribution": [[0, 0.5], [1, 0.5]]},
    {"task": "logistic", "lr_p_value": 0.01,
     "coefficients": [{"name": "intercept"}, {"name": "x", "estimate": 1, "odds_ratio": "inf", "z": 1}]},
    {"task": "history", "train": [[0, 1], [1, "inf"]], "validation": [[0, 1]], "best_epoch": 0}])");
  const std::vector<PlotCurve> curve{{0, {{HUGE_VAL, 0, 0}, {0.5, 1, 1}, {0.1, 2, 2}}}};
  const auto expect_sound = [&](const Document& report) {
    const std::string page = html_text(report, {curve, curve});
    for (const char* fault : {"\"nan", " nan", "-nan", "Mnan", "Lnan", ">nan", "=\"inf", "Minf", "Linf"})
      EXPECT_EQ(page.find(fault), std::string::npos) << fault << " for " << report.dump();
    EXPECT_THAT(markdown_text(report), testing::StartsWith("## "));
  };
  for (const Document& report : reports) {
    const std::string task = report["task"];
    EXPECT_FALSE(svg_plots(report, {curve, curve}).empty()) << task;
    expect_sound({{"task", task}});
    const Document leaves = report.flatten();
    for (const auto& leaf : leaves.items()) {
      Document changed = report;
      changed[Document::json_pointer(leaf.key())] = nullptr;
      expect_sound(changed);
    }
  }
}

}  // namespace
}  // namespace scoresweep::detail
