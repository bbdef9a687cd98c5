#include "tasks/leaderboard/paired_sums.hpp"

#include <algorithm>
#include <cmath>

#include "platform/parallel.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail {
namespace {

/// The products start with the count of units, and then so many for each column. Each measure's pairs follow.
constexpr int products_of_a_column = 3;

Index first_product_of(int column) { return 1 + Index{column} * products_of_a_column; }

}  // namespace

UnitColumns::UnitColumns(int models, int measures) : models_(models), measures_(measures) {
  const int ones = count();  // a further column, which is 1 for each unit that has weight
  products_.push_back({ones, ones});
  for (int column = 0; column < count(); ++column)
    products_.insert(products_.end(), {{column, ones}, {column, column}, {column, weights}});
  for (int measure = 0; measure < measures; ++measure) {
    for (const auto& [a, b] : all_pairs(models)) products_.push_back({of(a, measure), of(b, measure), true});
  }
}

void PairedSums::add(Index units, const UnitWriter& write, int threads) {
  constexpr Index task_products = 1 << 20;
  constexpr Index tile_units = SumProducts::tile_rows;  // a measure's columns then stay in the cache for all its pairs
  struct Worker {
    std::vector<double> columns;
    std::vector<Weight> sums;
  };
  std::vector<Worker> workers(threads);
  const Index count = std::ssize(sums_);
  parallel_spans(
      units, ceil_div(task_products, count * tile_units) * tile_units, threads,
      [&](Index begin, Index end, int worker) {
        Worker& own = workers[worker];
        own.columns.resize((columns_->count() + 1) * std::min(tile_units, units));
        own.sums.resize(count);
        for (; begin < end; begin += tile_units) {
          const Index rows = std::min(tile_units, end - begin);
          double* const columns = own.columns.data();
          write(begin, rows, columns);
          std::transform(columns, columns + rows, columns + columns_->count() * rows,
                         [](double weight) { return weight > 0 ? 1.0 : 0.0; });
          vectorised([job = SumProducts{columns, rows, columns_->products().data(), count, own.sums.data()}] {
            for (Index product = 0; product < job.count; ++product) job(0, product);
          });
        }
      });
  for (const Worker& own : workers) std::ranges::transform(own.sums, sums_, sums_.begin(), std::plus{});
}

double PairedSums::units() const { return to_double(sums_.front()); }

PairedSums::Moments PairedSums::moments_of(int column) const {
  const Weight* const own = &sums_[first_product_of(column)];
  return {.plain = to_double(own[0]), .squared = to_double(own[1]), .weighted = to_double(own[2])};
}

Weight PairedSums::total(std::size_t model, int measure) const {
  const Moments own = moments_of(columns_->of(model, measure));
  return {.high = own.plain, .squares = own.squared};
}

Weight PairedSums::total_weight() const {
  const Moments own = moments_of(UnitColumns::weights);
  return {.high = own.plain, .squares = own.squared, .rows = units()};
}

Estimate PairedSums::estimate_from(Moments moments) const {
  const Moments weights = moments_of(UnitColumns::weights);
  const double mean = moments.plain / weights.plain;
  if (units() < 2) return {mean};
  // The sum of (total - mean x weight) squared. Less than 1e-13 of its terms is their rounding.
  const double scatter = moments.squared - 2 * mean * moments.weighted + mean * mean * weights.squared;
  return {mean, scatter < 1e-13 * moments.squared ? 0 : std::sqrt(scatter * units() / (units() - 1)) / weights.plain};
}

Estimate PairedSums::mean(std::size_t model, int measure) const {
  return estimate_from(moments_of(columns_->of(model, measure)));
}

double PairedSums::disagreement(ModelPair pair, int measure) const {
  const Index models = columns_->models(), a = static_cast<Index>(pair.first), b = static_cast<Index>(pair.second);
  const auto pairs_before = [&](Index model) { return model * (2 * models - model - 1) / 2; };
  return to_double(
      sums_[first_product_of(columns_->count()) + measure * pairs_before(models) + pairs_before(a) + b - a - 1]);
}

Estimate PairedSums::difference(ModelPair pair, int measure) const {
  const Moments a = moments_of(columns_->of(pair.first, measure)), b = moments_of(columns_->of(pair.second, measure));
  return estimate_from(
      {.plain = a.plain - b.plain, .squared = disagreement(pair, measure), .weighted = a.weighted - b.weighted});
}

void PairedSums::merge_from(Reader& in) {
  if (in.number() != sums_.size()) throw Malformed{};
  for (Weight& sum : sums_) sum += in.weight<Weight>();
}

}  // namespace scoresweep::detail
