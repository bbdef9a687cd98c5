// The first rows of each group, and the differences between models' group AUCs.
#include <gmock/gmock.h>

#include <map>

#include "support/reference.hpp"

namespace scoresweep::test {
namespace {

ON_EACH_BACKEND(TopRanks);
ON_EACH_BACKEND(GroupDifference);

/// NDCG, recall, precision, hit rate and reciprocal rank.
using RankFigures = std::array<long double, 5>;

void expect_ranks(const BinaryFigures& got, int k, const RankFigures& want) {
  const std::array figures{got.group_ndcg.at(k), got.group_recall.at(k), got.group_precision.at(k),
                           got.group_hit_rate.at(k), got.group_mrr};
  for (std::size_t place = 0; place < want.size(); ++place)
    EXPECT_NEAR(figures[place], want[place], 1e-12 * want[place]) << "figure " << place << " at " << k;
}

long double rank_discount(long double rank) { return 1 / std::log2(rank + 1); }

RankFigures ranks_of_order(const std::vector<Row>& order, int k) {
  long double gain = 0, best = 0, found = 0, positives = 0, first = 0;
  for (int rank = 1; rank <= std::ssize(order); ++rank) {
    if (!order[rank - 1].positive) continue;
    if (++positives == 1) first = rank;
    if (positives <= k) best += rank_discount(positives);
    if (rank <= k) gain += rank_discount(rank);
    if (rank <= k) ++found;
  }
  return {gain / best, found / positives, found / k, found > 0 ? 1.0L : 0.0L, 1 / first};
}

RankFigures mean_of_ranks(const std::vector<RankFigures>& all) {
  RankFigures mean{};
  for (const RankFigures& one : all) {
    for (std::size_t place = 0; place < mean.size(); ++place) mean[place] += one[place] / all.size();
  }
  return mean;
}

std::map<std::int32_t, std::vector<Row>> rows_by_id(const std::vector<Row>& rows,
                                                    const std::vector<std::int32_t>& ids) {
  std::map<std::int32_t, std::vector<Row>> groups;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].weight > 0) groups[ids[row]].push_back(rows[row]);
  }
  return groups;
}

/// Tries every order of each group's rows, and keeps those whose scores descend.
RankFigures ranks_by_brute_force(const std::vector<Row>& rows, const std::vector<std::int32_t>& ids, int k) {
  const auto before = [](const Row& a, const Row& b) {
    return std::pair(-a.score, a.positive) < std::pair(-b.score, b.positive);
  };
  std::vector<RankFigures> of_groups;
  for (auto [id, order] : rows_by_id(rows, ids)) {
    if (std::ranges::none_of(order, &Row::positive)) continue;
    std::ranges::sort(order, before);
    std::vector<RankFigures> of_orders;
    do {
      if (std::ranges::is_sorted(order, std::greater{}, &Row::score)) of_orders.push_back(ranks_of_order(order, k));
    } while (std::ranges::next_permutation(order, before).found);
    of_groups.push_back(mean_of_ranks(of_orders));
  }
  return mean_of_ranks(of_groups);
}

/// Groups of `size` rows, shuffled.
std::vector<std::int32_t> shuffled_requests(int rows, int size) {
  std::vector<std::int32_t> ids(rows);
  for (int row = 0; row < rows; ++row) ids[row] = row / size - 7;
  std::ranges::shuffle(ids, std::mt19937(1));
  return ids;
}

BinaryReport rank_within(BinaryOptions options, BinaryBatch batch, ArrayView groups, std::vector<int> top_k) {
  options.top_k = std::move(top_k);
  batch.groups = groups;
  return evaluate(options, batch);
}

TEST_P(TopRanks, AreTheMeansOverEveryOrderOfTiedRows) {
  const auto ids = shuffled_requests(604, 6);
  for (const double levels : {1, 3, 1000}) {
    const auto sample = probabilities(ids.size(), levels, 2);
    const BinaryReport report = rank_within(options(), sample.batch(), ids, {3, 1, 3, 5, INT32_MAX});
    for (const int k : {1, 3, 5, INT32_MAX}) expect_ranks(report, k, ranks_by_brute_force(rows_of(sample), ids, k));
  }
}

TEST_P(TopRanks, HoldInSlicesAndAfterAMerge) {
  const auto ids = shuffled_requests(600, 6), sides = integers(600, 2, 3);
  const auto sample = probabilities(600, 4, 2);
  BinaryOptions chosen = options();
  chosen.top_k = {2};
  chosen.by = {"side"};
  BinaryEvaluator merged(chosen);
  for (const std::size_t begin : {0, 300}) {
    BinaryBatch batch = sample.batch(begin, begin + 300);
    batch.groups = std::span(ids).subspan(begin, 300);
    batch.by = {std::span(sides).subspan(begin, 300)};
    BinaryEvaluator half(chosen);
    half.update(batch);
    merged.merge(half);
  }
  const BinaryReport report = merged.compute();
  std::vector<Row> rows = rows_of(sample);
  expect_ranks(report, 2, ranks_by_brute_force(rows, ids, 2));
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row].weight = sides[row];
  expect_ranks(report.slices.at(1), 2, ranks_by_brute_force(rows, ids, 2));
}

TEST_P(TopRanks, CountsAndWholeWeightsAreCopies) {
  auto sample = probabilities(300, 3, 1);
  const auto ids = shuffled_requests(300, 3), copies = integers(300, 3, 2);
  std::vector<Row> repeated;
  std::vector<std::int32_t> repeated_ids, positives, negatives;
  for (const Row& row : rows_of(sample)) {
    const std::size_t place = positives.size();
    repeated.insert(repeated.end(), copies[place], row);
    repeated_ids.insert(repeated_ids.end(), copies[place], ids[place]);
    positives.push_back(row.positive ? copies[place] : 0);
    negatives.push_back(row.positive ? 0 : copies[place]);
  }
  const RankFigures want = ranks_by_brute_force(repeated, repeated_ids, 2);
  expect_ranks(rank_within(options(), {{}, {}, sample.scores, {}, positives, negatives}, ids, {2}), 2, want);

  const auto note = testing::Contains(testing::HasSubstr("two places"));
  sample.weights.assign(copies.begin(), copies.end());
  const BinaryReport weighted = rank_within(options(), sample.batch(), ids, {2});
  expect_ranks(weighted, 2, want);
  EXPECT_THAT(weighted.warnings, note);
  sample.weights.assign(300, 1);
  EXPECT_THAT(rank_within(options(), sample.batch(), ids, {2}).warnings, testing::Not(note));
}

TEST_P(TopRanks, AreUndefinedWhereRowsHaveNoRanks) {
  auto sample = probabilities(60, 10, 1);
  const auto expect_undefined = [&](const BinaryOptions& chosen, const char* reason) {
    const BinaryReport report = rank_within(chosen, sample.batch(), shuffled_requests(60, 5), {2});
    EXPECT_TRUE(std::isnan(report.group_ndcg.at(2)) && std::isnan(report.group_hit_rate.at(2)) &&
                std::isnan(report.group_mrr));
    EXPECT_THAT(report.warnings, testing::Contains(testing::HasSubstr(reason)));
  };
  BinaryOptions sampled = options();
  sampled.negative_rate = 0.5;
  expect_undefined(sampled, "no known ranks");
  sample.weights = draws<double>(60, {1, 1.5}, 2);
  expect_undefined(options(), "whole numbers");
  sample.weights = {};
  sample.labels.assign(60, 0);
  expect_undefined(options(), "No group has a positive");
}

/// One group: `above` negatives, and then one tie.
BinaryReport rank_one_tie(const BinaryOptions& options, std::int64_t above, std::int64_t rows, std::int64_t positives,
                          int k) {
  const std::vector<float> scores{1, 0};
  const std::vector<std::int64_t> yes{0, positives}, no{above, rows - positives}, ids{0, 0};
  return rank_within(options, {{}, {}, scores, {}, yes, no}, ids, {k});
}

/// Adds up the places one by one.
RankFigures ranks_of_one_tie(long double above, long double rows, long double positives, int k) {
  long double gain = 0, best = 0, found = 0, hit = 0, reciprocal = 0, none_yet = 1;
  for (int place = 1; place <= rows && (above + place <= k || none_yet > 1e-30L); ++place) {
    const long double first_here = none_yet * positives / (rows - place + 1);
    none_yet *= 1 - positives / (rows - place + 1);
    reciprocal += first_here / (above + place);
    if (above + place > k) continue;
    hit += first_here;
    found += positives / rows;
    gain += positives / rows * rank_discount(above + place);
  }
  for (int rank = 1; rank <= k && rank <= positives; ++rank) best += rank_discount(rank);
  return {gain / best, found / positives, found / k, hit, reciprocal};
}

TEST(LargeTies, MatchTheSumsOverTheirPlaces) {
  BinaryOptions options;
  options.backend = BackendChoice::cpu;
  options.threads = 1;
  const std::pair<std::int64_t, std::int64_t> ties[] = {{101, 1},
                                                        {102, 1},
                                                        {103, 2},
                                                        {300, 150},
                                                        {20'000, 1},
                                                        {20'000, 2},
                                                        {20'000, 141},
                                                        {20'000, 19'000},
                                                        {20'000, 20'000},
                                                        {1'000'000'000, 1'000'000},
                                                        {1LL << 61, 1LL << 52}};
  for (const auto& [rows, positives] : ties) {
    for (const std::int64_t above : {0L, 1L, rows / positives - 1, rows / positives, 4095L, 1L << 40}) {
      for (const int k : {10, 4098, 30'000}) {
        SCOPED_TRACE(testing::Message() << positives << " of " << rows << " below " << above);
        expect_ranks(rank_one_tie(options, above, rows, positives, k), k, ranks_of_one_tie(above, rows, positives, k));
      }
    }
  }
}

TEST_P(TopRanks, OnePositiveAmongABillionTiedRows) {
  // The sum of the first 1e9 discounts, added up term by term, and the harmonic number.
  expect_ranks(rank_one_tie(options(), 0, 1'000'000'000, 1, INT32_MAX), INT32_MAX,
               {35246003.7256477L / 1e9L, 1, 1.0L / INT32_MAX, 1, 21.300481502347944L / 1e9L});
}

/// Requests of `size` rows, each of one user. The second model is better for some users, and worse for others.
struct RequestLog {
  Sample<float> a, b;
  std::vector<std::int32_t> requests, users;

  RequestLog(int user_count, int requests_each, int size, unsigned seed) {
    std::mt19937_64 random(seed);
    std::normal_distribution<float> normal;
    for (int user = 0; user < user_count; ++user) {
      const float edge = normal(random);
      for (int row = 0; row < requests_each * size; ++row) {
        const bool positive = random() % 3 == 0;
        a.labels.push_back(positive);
        a.scores.push_back(normal(random) + (positive ? -edge : 0));
        b.scores.push_back(normal(random) + (positive ? edge : 0));
        requests.push_back(3 * (row % requests_each * user_count + user) - 50);
        users.push_back(user);
      }
    }
    b.labels = a.labels;
  }

  [[nodiscard]] CompareBatch batch(bool clustered, std::size_t begin = 0,
                                   std::size_t count = std::dynamic_extent) const {
    const auto part = [&](const auto& values) { return ArrayView(std::span(values).subspan(begin, count)); };
    CompareBatch made{{}, part(a.labels), {part(a.scores), part(b.scores)}, {}, {}, part(requests)};
    if (!a.weights.empty()) made.weights = part(a.weights);
    if (clustered) made.clusters = part(users);
    return made;
  }

  void expect_difference(const PairFigures& got, bool clustered) const {
    std::map<std::int32_t, std::int32_t> unit_of;
    for (std::size_t row = 0; row < users.size(); ++row) {
      if (a.weights.empty() || a.weights[row] > 0) unit_of[requests[row]] = clustered ? users[row] : requests[row];
    }
    const auto of_b = rows_by_id(rows_of(Sample<float>{b.labels, b.scores, a.weights}), requests);
    std::map<std::int32_t, std::pair<double, double>> units;  // the sum of differences, and their number
    double sum = 0, count = 0, squares = 0;
    for (const auto& [request, rows] : rows_by_id(rows_of(a), requests)) {
      const double difference = auc_by_pairs(rows) - auc_by_pairs(of_b.at(request));
      if (std::isnan(difference)) continue;
      units[unit_of[request]].first += difference;
      ++units[unit_of[request]].second;
      sum += difference;
      ++count;
    }
    for (const auto& [unit, own] : units) squares += std::pow(own.first - own.second * sum / count, 2);
    const double reach = 1.959963984540054 * std::sqrt(squares * units.size() / (units.size() - 1)) / count;
    EXPECT_NEAR(got.group_roc_auc_difference, sum / count, 1e-12);
    EXPECT_NEAR(got.group_roc_auc_difference_ci.low, sum / count - reach, 1e-12);
    EXPECT_NEAR(got.group_roc_auc_difference_ci.high, sum / count + reach, 1e-12);
  }
};

CompareOptions with_two_models(CompareOptions options) {
  options.names = {"a", "b"};
  return options;
}

TEST_P(GroupDifference, MatchesItsDefinition) {
  RequestLog log(40, 5, 6, 1);
  const CompareOptions chosen = with_two_models(options<CompareOptions>());
  for (const bool weighted : {false, true}) {
    if (weighted) log.a.weights = draws<double>(log.users.size(), {0, 0.5, 1, 3}, 2);
    for (std::size_t row = 0; row < log.a.weights.size(); ++row) {
      if (log.a.weights[row] == 0) log.users[row] = 99;  // such a row is in no cluster
    }
    for (const bool clustered : {false, true})
      log.expect_difference(evaluate<CompareEvaluator>(chosen, log.batch(clustered)).pairs.at(0), clustered);
  }
}

TEST_P(GroupDifference, HoldsInSlicesAndAfterAMerge) {
  RequestLog log(30, 4, 10, 1);
  const auto sides = integers(1200, 2, 2);
  CompareOptions chosen = with_two_models(options<CompareOptions>());
  chosen.by = {"side"};
  CompareEvaluator merged(chosen);
  for (const std::size_t begin : {800, 0, 400}) {
    CompareBatch batch = log.batch(true, begin, 400);
    batch.by = {std::span(sides).subspan(begin, 400)};
    CompareEvaluator third(chosen);
    third.update(batch);
    merged.merge(third);
  }
  const CompareReport report = merged.compute();
  log.expect_difference(report.pairs.at(0), true);
  log.a.weights.assign(sides.begin(), sides.end());
  log.expect_difference(report.slices.at(1).pairs.at(0), true);
}

TEST_P(GroupDifference, CountedRowsAreCopies) {
  RequestLog log(20, 3, 8, 1);
  const auto copies = integers(480, 3, 2);
  std::vector<std::int32_t> positives(480), negatives(480);
  for (std::size_t row = 0; row < 480; ++row) {
    (log.a.labels[row] != 0 ? positives : negatives)[row] = copies[row];
    if (copies[row] == 0) log.users[row] = 99;
  }
  const CompareBatch batch{{}, {}, {log.a.scores, log.b.scores}, positives, negatives, log.requests, log.users};
  const auto report = evaluate<CompareEvaluator>(with_two_models(options<CompareOptions>()), batch);
  log.a.weights.assign(copies.begin(), copies.end());
  log.expect_difference(report.pairs.at(0), true);
}

TEST_P(GroupDifference, HasNoIntervalWithoutTwoIndependentParts) {
  RequestLog log(10, 2, 30, 1);
  const auto expect_none = [&](bool clustered, const char* reason) {
    const auto report = evaluate<CompareEvaluator>(with_two_models(options<CompareOptions>()), log.batch(clustered));
    EXPECT_FALSE(std::isnan(report.pairs.at(0).group_roc_auc_difference));
    EXPECT_TRUE(std::isnan(report.pairs.at(0).group_roc_auc_difference_ci.low));
    EXPECT_THAT(report.warnings, testing::Contains(testing::HasSubstr(reason)));
  };
  log.users.back() = 0;
  expect_none(true, "rows in several clusters");
  std::ranges::fill(log.users, 0);
  expect_none(true, "Only one cluster has");
  std::ranges::fill(log.requests, 0);
  expect_none(false, "Only one group has");
}

TEST(ManyGroups, SpillAndKeepTheirFigures) {
  const RequestLog log(3000, 60, 4, 1);
  CompareOptions chosen = with_two_models({});
  chosen.backend = BackendChoice::cpu;
  chosen.memory = 32 << 20;
  chosen.top_k = {2};
  const auto report = evaluate<CompareEvaluator>(chosen, log.batch(true));
  EXPECT_GT(report.bytes_spilled, 0);
  log.expect_difference(report.pairs.at(0), true);
  chosen.memory = 0;
  const ModelFigures want = evaluate<CompareEvaluator>(chosen, log.batch(false)).models.at(1);
  expect_ranks(report.models.at(1), 2,
               {want.group_ndcg.at(2), want.group_recall.at(2), want.group_precision.at(2), want.group_hit_rate.at(2),
                want.group_mrr});
}

/// The share of simulated logs whose interval holds the true difference, which is 0 by symmetry.
double group_difference_coverage(int users, int requests_each, bool clustered) {
  constexpr int trials = 400;
  CompareOptions chosen = with_two_models({});
  chosen.backend = BackendChoice::cpu;
  chosen.threads = 1;
  int held = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const RequestLog log(users, requests_each, 5, trial);
    const Interval interval =
        evaluate<CompareEvaluator>(chosen, log.batch(clustered)).pairs.at(0).group_roc_auc_difference_ci;
    held += interval.low <= 0 && 0 <= interval.high;
  }
  return static_cast<double>(held) / trials;
}

TEST(GroupDifferenceCoverage, IsNominalUnlessClustersAreIgnored) {
  EXPECT_NEAR(group_difference_coverage(150, 1, false), 0.95, 0.03);
  EXPECT_NEAR(group_difference_coverage(80, 6, true), 0.95, 0.03);
  EXPECT_LT(group_difference_coverage(80, 6, false), 0.8);
}

}  // namespace
}  // namespace scoresweep::test
