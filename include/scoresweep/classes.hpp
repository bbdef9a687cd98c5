// Per-class figures and their averages, as multiclass and multilabel reports give them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scoresweep/rates.hpp"

namespace scoresweep {

/// One class against the rest.
struct ClassFigures : Rates {
  std::string name;  ///< `class` in JSON.
  Number support;
  Number threshold;  ///< Multilabel only.
  double roc_auc = undefined;
  double average_precision = undefined;
  double roc_auc_se = undefined;
  Interval roc_auc_ci;
  Interval average_precision_ci;  ///< With `bootstrap`.
};

struct Averages {
  double precision = undefined;
  double recall = undefined;
  double f1 = undefined;
  double jaccard = undefined;
  double roc_auc = undefined;
  double average_precision = undefined;
};

struct PerClassFigures {
  std::uint64_t rows = 0;
  std::uint64_t rows_dropped = 0;
  std::vector<std::string> classes;
  std::vector<ClassFigures> per_class;
  Averages macro, weighted, micro;
};

}  // namespace scoresweep
