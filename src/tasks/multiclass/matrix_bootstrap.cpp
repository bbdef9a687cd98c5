#include "tasks/multiclass/matrix_bootstrap.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/poisson.hpp"
#include "platform/interrupt.hpp"
#include "platform/parallel.hpp"
#include "platform/vectors.hpp"
#include "tasks/figures/per_class.hpp"
#include "tasks/multiclass/confusion_figures.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index replicates_at_once = 64;

/// One class against the rest, in a matrix of weight `all`.
Rates rates_of_margin(const ClassMargin& one, double all) {
  return rates_of(one.tp, one.fp, one.fn, std::max(all - one.tp - one.fp - one.fn, 0.0), {});
}

/// The figures of each replicate's matrix.
class MatrixReplicates {
 public:
  MatrixReplicates(MulticlassFigures& figures, const Options& options)
      : figures_(figures), options_(options), left_out_(options.ignore_label) {}

  void add(std::span<const ClassMargin> margins) {
    InterruptScope::check();
    const double all = weight_in(margins);
    MulticlassFigures own;
    for (const ClassMargin& one : margins)
      own.per_class.push_back({rates_of_margin(one, all), figures_.classes[one.place], one.tp + one.fn});
    set_agreement(own);
    set_averages(own, options_.zero_division, left_out_);
    mccs_.push_back(own.mcc);
    f1s_.push_back(own.macro.f1);
    jaccards_.push_back(own.macro.jaccard);
  }

  void set_intervals() {
    PerClassFigures real = figures_;
    set_averages(real, options_.zero_division, left_out_);
    figures_.mcc_ci = percentile_interval(mccs_, options_.confidence);
    figures_.macro_f1_ci = bias_spanning_interval(real.macro.f1, f1s_, options_.confidence);
    figures_.macro_jaccard_ci = bias_spanning_interval(real.macro.jaccard, jaccards_, options_.confidence);
  }

  /// A few large clusters bias MCC too. It is moved from [-1, 1] to the range that the interval takes, and back.
  void span_bias_of_mcc() {
    const auto to_unit = [](double mcc) { return (mcc + 1) / 2; };
    std::vector<double> moved(mccs_.size());
    std::ranges::transform(mccs_, moved.begin(), to_unit);
    const Interval span = bias_spanning_interval(to_unit(figures_.mcc), moved, options_.confidence);
    figures_.mcc_ci = {2 * span.low - 1, 2 * span.high - 1};
  }

 private:
  MulticlassFigures& figures_;
  const Options& options_;
  IgnoredLabels left_out_;
  std::vector<double> mccs_, f1s_, jaccards_;
};

/// How many equal rows would make a cell's weight vary as its own rows do. It is 0 if that is not known.
Count equal_rows_of(Count cell) { return cell; }
Count equal_rows_of(Weight cell) {
  if (!(cell.squares > 0)) return 0;
  return static_cast<Count>(std::clamp(std::round(to_double(cell) / cell.squares * to_double(cell)), 1.0, 0x1p62));
}

}  // namespace

template <class WeightT>
void bootstrap_cells(MulticlassFigures& figures, const std::vector<Pair<WeightT>>& pairs, const Options& options) {
  const auto is_unknown = [](const Pair<WeightT>& pair) { return equal_rows_of(pair.weight) == 0; };
  if (options.bootstrap == 0 || std::ranges::any_of(pairs, is_unknown)) return;
  MatrixReplicates replicates(figures, options);
  Margins margins(figures.classes.size());
  std::vector<Pair<double>> drawn(pairs.size());
  for (int replicate = 0; replicate < options.bootstrap; ++replicate) {
    const std::uint64_t stream = random_at(scramble(options.seed + 1), replicate);
    for (std::size_t cell = 0; cell < pairs.size(); ++cell) {
      const auto& [actual, predicted, weight] = pairs[cell];
      const Count rows = equal_rows_of(weight);
      drawn[cell] = {actual, predicted,
                     to_double(weight) / to_double(rows) * to_double(redraw(rows, random_at(stream, cell)))};
    }
    replicates.add(margins.of(drawn));
  }
  replicates.set_intervals();
}

SCORESWEEP_FOR_BOTH_WEIGHTS(bootstrap_cells);

ClusterBootstrap::ClusterBootstrap(Index classes, const Options& options, const Workspace& workspace)
    : options_(options), threads_(workspace.threads()) {
  const Index sums = 3 * classes * options.bootstrap;
  workspace.require_resident(sums * Index{sizeof(double)}, "the bootstrap's replicates of the classes");
  sums_.resize(sums);
}

void ClusterBootstrap::add(std::string_view name, std::span<const ClassMargin> margins) {
  constexpr Index most_waiting_margins = 1 << 13;
  const std::uint64_t hash = checksum_of({reinterpret_cast<const std::uint8_t*>(name.data()), name.size()});
  waiting_.push_back(
      {random_at(scramble(options_.seed), hash), std::ssize(margins_), std::ssize(margins_) + std::ssize(margins)});
  margins_.insert(margins_.end(), margins.begin(), margins.end());
  if (std::ssize(margins_) >= most_waiting_margins) flush();
}

void ClusterBootstrap::flush() {
  InterruptScope::check();
  parallel_for(ceil_div(Index{options_.bootstrap}, replicates_at_once), threads_, [&](Index task, int /*worker*/) {
    const Index first = task * replicates_at_once, count = std::min(replicates_at_once, options_.bootstrap - first);
    vectorised([&] {
      for (const Cluster& cluster : waiting_) add_to_replicates(cluster, first, count);
    });
  });
  waiting_.clear();
  margins_.clear();
}

void ClusterBootstrap::add_to_replicates(const Cluster& cluster, Index first, Index count) {
  std::array<double, replicates_at_once> draws;
  std::uint64_t uncommon = 0;
  for (Index i = 0; i < count; ++i) draws[i] = to_double(redraw_one(1, random_at(cluster.stream, first + i), uncommon));
  for (Index i = 0; uncommon != 0 && i < count; ++i)
    draws[i] = to_double(redraw(1, random_at(cluster.stream, first + i)));
  for (const ClassMargin& one : std::span(margins_).subspan(cluster.first, cluster.end - cluster.first)) {
    double* sums = sums_of(one.place) + first;
    for (const double weight : {one.tp, one.fp, one.fn}) {
      if (weight > 0) {
        SCORESWEEP_SIMD()
        for (Index i = 0; i < count; ++i) sums[i] += weight * draws[i];
      }
      sums += options_.bootstrap;
    }
  }
}

void ClusterBootstrap::set_intervals(MulticlassFigures& figures) {
  flush();
  const Index count = options_.bootstrap;
  const auto classes = static_cast<std::int32_t>(figures.classes.size());
  const auto margin_in = [&](std::int32_t place, Index replicate) {
    const double* const sums = sums_of(place) + replicate;
    return ClassMargin{place, sums[0], sums[count], sums[2 * count]};
  };
  MatrixReplicates replicates(figures, options_);
  std::vector<ClassMargin> margins(classes);
  std::vector<double> weights(count), f1s(count), mccs(count);
  for (Index replicate = 0; replicate < count; ++replicate) {
    for (std::int32_t place = 0; place < classes; ++place) margins[place] = margin_in(place, replicate);
    replicates.add(margins);
    weights[replicate] = weight_in(margins);
  }
  replicates.set_intervals();
  replicates.span_bias_of_mcc();

  for (std::int32_t place = 0; place < classes; ++place) {
    ClassFigures& own = figures.per_class[place];
    if (std::isnan(own.recall_ci.low)) continue;  // too few clusters have the class
    for (Index replicate = 0; replicate < count; ++replicate) {
      const Rates rates = rates_of_margin(margin_in(place, replicate), weights[replicate]);
      f1s[replicate] = rates.f1;
      mccs[replicate] = rates.mcc;
    }
    own.f1_ci = percentile_interval(f1s, options_.confidence);
    own.mcc_ci = percentile_interval(mccs, options_.confidence);
  }
}

}  // namespace scoresweep::detail
