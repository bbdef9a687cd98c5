// Options that every task takes. Each has the name and meaning of a command-line option.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scoresweep/number.hpp"

namespace scoresweep {

/// `automatic` takes CUDA when a GPU is usable, and the CPU otherwise. The one-call functions also keep a small job in
/// host memory on the CPU, which is done with it before a GPU has started.
enum class BackendChoice : std::uint8_t { automatic, cpu, cuda };

/// What a missing score, label or weight does.
enum class Missing : std::uint8_t { error, drop };

/// What an undefined precision, recall, F1 or Jaccard index counts as in an average.
enum class ZeroDivision : std::uint8_t { zero, one, skip };

/// Calibration bins of equal width, or with equal shares of the rows.
enum class Binning : std::uint8_t { width, mass };

/// The families of figures to compute. Those left out are undefined in the report.
struct Families {
  bool ranking = true;
  bool confusion = true;
  bool calibration = true;
};

/// Extra figures for each 2 x 2 table, and how uncertainty is stated.
struct RateOptions {
  std::optional<double> beta;        ///< Adds `f_beta`.
  std::optional<double> power_mean;  ///< Adds the mean of this order of precision and recall.
  double confidence = 0.95;          ///< Of every interval.
  int bootstrap = 0;                 ///< Replicates for the intervals that have no formula.
  std::uint64_t seed = 0;            ///< Of the bootstrap.
};

/// Where a job runs and what it may use. None of these changes a count, a threshold or an unweighted AUC.
struct Resources {
  BackendChoice backend = BackendChoice::automatic;
  std::vector<int> devices;        ///< The GPUs to share the work; by default, the current one.
  int threads = 0;                 ///< 0 takes every core that the job may use.
  std::int64_t memory = 0;         ///< Bytes, at least 32 MiB; 0 takes most of what the job may use.
  std::int64_t device_memory = 0;  ///< Bytes on each GPU, at least 4 MiB; 0 takes most of what is free.
  std::string scratch;             ///< The folder to spill to; by default TMPDIR, or /tmp.
  std::int64_t expected_rows = 0;  ///< A hint that saves regrowing device memory.
};

struct Options : RateOptions, Resources {
  bool logits = false;  ///< Sigmoid or softmax turns the scores into probabilities.
  int bins = 10;        ///< Calibration bins, from 1 to 1,000.
  Families only;
  ZeroDivision zero_division = ZeroDivision::zero;
  Missing missing = Missing::error;
  std::optional<std::string> ignore_label;  ///< Rows with this label, or one of "A,B", are dropped and counted.
  std::vector<std::string> by;              ///< A name for each array in a batch's `by`.
  Binning binning = Binning::width;
  std::vector<std::string> where;    ///< Conditions such as "age>=30", which a row must all meet.
  std::vector<std::string> crosses;  ///< The names in `by` that cross several columns, such as "country,device".
  std::vector<std::string> buckets;  ///< What `by` takes for a column's value, such as "age=18,30,50" or "seen=day".
  std::int64_t min_slice_rows = 0;   ///< Smaller slices are left out of the report, and counted.
};

/// A threshold that was chosen on other rows, such as a validation set's.
struct CarriedThreshold {
  std::string name;  ///< The model or the label that it is for; empty if it is for all.
  std::string rule;  ///< The rule that chose it.
  Number threshold;
};

}  // namespace scoresweep
