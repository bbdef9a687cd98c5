// Sums from which each model's means, and the paired differences of every two models, get their standard errors.
//
// A unit is what is drawn independently: a row, or a cluster. It has a weight and, for each model and each measure such
// as being right, a total of weight times value over its rows. A mean is a sum of totals over the sum of weights.
#pragma once

#include <functional>

#include "core/row_jobs.hpp"
#include "engine/store/bytes.hpp"
#include "tasks/compare/ranks.hpp"

namespace scoresweep::detail {

/// The columns that describe some units, and the products of them that are summed.
class UnitColumns {
 public:
  static constexpr int weights = 0;

  UnitColumns(int models, int measures);

  int models() const { return models_; }
  int measures() const { return measures_; }
  int count() const { return 1 + models_ * measures_; }
  int of(std::size_t model, int measure) const { return 1 + measure * models_ + static_cast<int>(model); }
  const std::vector<Product>& products() const { return products_; }

 private:
  int models_, measures_;
  std::vector<Product> products_;
};

/// Writes the columns of `count` units from `first` on, one column after another. Threads may call it at once.
using UnitWriter = std::function<void(Index first, Index count, double* columns)>;

struct Estimate {
  double value = undefined;
  double error = undefined;  ///< Its standard error.
};

class PairedSums {
 public:
  explicit PairedSums(const UnitColumns& columns) : columns_(&columns), sums_(columns.products().size()) {}

  void add(Index units, const UnitWriter& write, int threads);

  /// Those that have weight.
  double units() const;
  /// The sum of a model's totals, with the squares that a weighted share's interval needs.
  Weight total(std::size_t model, int measure) const;
  Weight total_weight() const;
  Estimate mean(std::size_t model, int measure) const;

  /// The first model's mean, less the second's.
  Estimate difference(ModelPair pair, int measure) const;
  /// The sum over the units of the squared difference in the two models' totals.
  double disagreement(ModelPair pair, int measure) const;

  void write(Writer& out) const { out.put(sums_); }
  void merge_from(Reader& in);

 private:
  /// Sums over the units of a column, of its square, and of its product with the weight.
  struct Moments {
    double plain, squared, weighted;
  };
  Moments moments_of(int column) const;
  Estimate estimate_from(Moments moments) const;

  const UnitColumns* columns_;
  std::vector<Weight> sums_;  ///< Of each product.
};

}  // namespace scoresweep::detail
