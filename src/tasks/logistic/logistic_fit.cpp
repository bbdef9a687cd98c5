// How a regression is fitted to the rows that it has kept.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/backend_choice.hpp"
#include "engine/processor_array.hpp"
#include "engine/tally/tally.hpp"
#include "schema/errors.hpp"
#include "stats/distributions.hpp"
#include "stats/inference.hpp"
#include "stats/newton.hpp"
#include "tasks/figures/areas.hpp"
#include "tasks/logistic/logistic.hpp"

namespace scoresweep {
namespace detail {
namespace {

constexpr std::size_t most_terms = 1000;
constexpr Count rows_per_term = 10;  // the usual rule of thumb, for the rarer class

[[noreturn]] void throw_constant(const std::string& name) {
  throw input_error(ErrorCode::bad_input, {},
                    "{} is constant, so the intercept already stands for it\nLeave it out of <features>.",
                    clipped(name));
}

/// The loss and the three sums after it, then the gradient, then the Hessian's lower triangle.
std::vector<Product> products_for(int terms) {
  constexpr int ones = WriteNewtonColumns::first_term;  // the intercept's column, which is 0 for a row that is not used
  std::vector<Product> products{{WriteNewtonColumns::loss, ones},
                                {WriteNewtonColumns::misplaced, ones},
                                {WriteNewtonColumns::helped, ones},
                                {WriteNewtonColumns::harmed, ones}};
  for (int term = 0; term < terms; ++term) products.push_back({WriteNewtonColumns::residual, ones + term});
  for (int row = 0; row < terms; ++row) {
    for (int column = 0; column <= row; ++column) products.push_back({ones + terms + row, ones + column});
  }
  return products;
}

NewtonSums curvature_of(const std::vector<Weight>& sums, std::size_t terms) {
  auto next = sums.begin();
  const auto take = [&] { return to_double(*next++); };
  NewtonSums at{take(), take(), take(), take(), std::vector<double>(terms), std::vector<double>(terms * terms)};
  std::ranges::generate(at.gradient, take);
  for (std::size_t row = 0; row < terms; ++row) std::generate_n(&at.hessian[row * terms], row + 1, take);
  return at;
}

Coefficient coefficient_of(const std::string& name, double estimate, double error, double confidence) {
  const double reach = normal_critical_value(confidence) * error;
  return {name,
          estimate,
          error,
          estimate / error,
          normal_two_sided(estimate / error),
          {estimate - reach, estimate + reach},
          std::exp(estimate),
          {std::exp(estimate - reach), std::exp(estimate + reach)}};
}

}  // namespace

struct Regression::Design {
  std::vector<DesignTerm> terms{1};
  std::vector<std::string> names{"intercept"};
  std::vector<std::size_t> features{0};

  void add(const std::string& name, std::size_t feature, std::int32_t level, double mean, double variance) {
    if (terms.size() == most_terms)
      throw InputError(fmt::format("there are more than {} coefficients\nLeave out some features, or merge categories.",
                                   most_terms));
    terms.push_back({{}, level, mean, variance > 0 ? 1 / std::sqrt(variance) : 1});
    names.push_back(name);
    features.push_back(feature);
  }
};

Regression::Design Regression::design(LogisticReport& report) const {
  Design made;
  const double all = to_double(used_.both());
  for (std::size_t index = 0; index < features_.size(); ++index) {
    const Feature& feature = features_[index];
    if (feature.categorical == false) {
      const auto [negatives, positives] = feature.classes;
      if (std::min(negatives.least, positives.least) == std::max(negatives.most, positives.most))
        throw_constant(feature.name);
      if (negatives.most <= positives.least || positives.most <= negatives.least)
        throw_separation({feature.name},
                         fmt::format(" at {}", negatives.most <= positives.least ? positives.least : positives.most));
      const double shift = to_double(feature.sum) / all;
      made.add(feature.name, index, -1, feature.origin + shift, to_double(feature.squares) / all - shift * shift);
      continue;
    }
    std::vector<std::int32_t> levels(feature.level_rows.size());
    std::iota(levels.begin(), levels.end(), 0);
    std::erase_if(levels, [&](std::int32_t level) { return feature.level_rows[level].empty(); });
    if (levels.size() < 2) throw_constant(feature.name);
    std::ranges::sort(
        levels, [&](const std::string& a, const std::string& b) { return feature.levels.precedes(a, b); },
        [&](std::int32_t level) { return std::string(feature.levels.names()[level]); });
    feature.levels.warn_of_spellings(report.warnings);
    warn_of_case(feature.levels.names().list(), report.warnings);
    for (const std::int32_t level : levels) {
      const std::string name = fmt::format("{}={}", feature.name, feature.levels.names()[level]);
      const Counts<Count> rows = feature.level_rows[level];
      if (rows.positives == 0 || rows.negatives == 0)
        throw_separation({feature.name},
                         fmt::format(": all {} rows with {} are of one class", rows.both(), clipped(name)));
      const double share = to_double(rows.both()) / all;
      level == levels.front() ? report.reference_levels.push_back(name)
                              : made.add(name, index, level, share, share * (1 - share));
    }
  }
  return made;
}

void Regression::for_each_newton_batch(const Design& design,
                                       const std::function<void(const std::int8_t*, const double*, Index)>& visit) {
  Processor& processor = workspace_.processors().front();
  std::vector<DesignTerm> terms = design.terms;
  const Index count = std::ssize(terms), width = WriteNewtonColumns::first_term + 2 * count;
  const Index most_rows = ceil_div(workspace_.batch_cells(), width);
  const ProcessorArray<double> columns(processor, most_rows * width);
  rows_.replay(&processor, most_rows, [&](const KeptRows::RowBlock& row_block) {
    for (Index term = 1; term < count; ++term)
      terms[term].values = {row_block.columns[design.features[term]], DataType::f64};
    const auto* const codes = static_cast<const std::int8_t*>(row_block.columns.back());
    const DesignTerm* const staged = processor.stage(terms.data(), count * Index{sizeof(DesignTerm)});
    processor.backend().run({WriteNewtonColumns{row_block.rows, codes, staged, count, columns.data()}});
    visit(codes, columns.data(), row_block.rows);
  });
}

double Regression::fitted_auc(const Design& design) {
  const Codec codec(DataType::f64, Order::highest_first);
  Tally<Count> tally(workspace_, {codec});
  for_each_newton_batch(design, [&](const std::int8_t* codes, const double* columns, Index rows) {
    tally.add(workspace_.processors().front(),
              {{rows}, 1, {columns + WriteNewtonColumns::predictor * rows, DataType::f64}, codes});
  });
  double auc = undefined;
  tally.sweep(SweepPlan::for_areas(codec), [&](const SweepResult<Count>& result) { auc = roc_auc_of(result.sum(0)); });
  return auc;
}

LogisticReport Regression::compute() {
  if (used_.empty())
    throw input_error(ErrorCode::no_rows, {"rows"},
                      "no rows are left to fit\nCheck the columns, <missing> and <ignore_label>.");
  LogisticReport report{used_.both(), rows_given_ - used_.both()};
  report.positive_class = labels_.positive_class(report.warnings);
  report.positives = used_.positives;
  if (used_.positives == 0 || used_.negatives == 0)
    throw InputError("all the rows are of one class\nGive rows of both.", "labels");
  Design model = design(report);
  const std::size_t count = model.terms.size();
  Processor& processor = workspace_.processors().front();
  const ProcessorArray<Product> products(processor, products_for(static_cast<int>(count)));
  const ProcessorArray<Weight> sums(processor, products.size());
  const auto adopt = [&](const std::vector<double>& coefficients, const std::vector<double>& direction) {
    for (std::size_t term = 0; term < count; ++term) {
      model.terms[term].coefficient = coefficients[term];
      model.terms[term].direction = direction[term];
    }
  };
  const auto pass = [&](const std::vector<double>& coefficients, const std::vector<double>& direction) {
    adopt(coefficients, direction);
    sums.clear(sums.size());
    for_each_newton_batch(model, [&](const std::int8_t* /*codes*/, const double* columns, Index rows) {
      const auto side = static_cast<Index>(count);
      const Index hessian = side * (side + 1) / 2, rest = products.size() - hessian;
      processor.backend().run({SumProducts{columns, rows, products.data(), rest, sums.data()}});
      processor.backend().run(
          {SumTriangle{{columns, rows, products.data() + rest, hessian, sums.data() + rest}, side}});
    });
    return curvature_of(sums.read(sums.size()), count);
  };
  const double positives = to_double(used_.positives), negatives = to_double(used_.negatives);
  const Fit fit = fit_by_newton(pass, std::log(positives / negatives), model.names);
  adopt(fit.coefficients, fit.coefficients);
  report.roc_auc = fitted_auc(model);

  // The fit is of centred and scaled terms. The intercept of the raw ones is this combination of its coefficients.
  std::vector<double> mix(count);
  std::ranges::transform(model.terms, mix.begin(), [](const DesignTerm& term) { return -term.centre * term.scale; });
  mix.front() = 1;
  double variance = 0;
  for (std::size_t cell = 0; cell < count * count; ++cell)
    variance += mix[cell / count] * fit.covariance[cell] * mix[cell % count];
  report.coefficients = {coefficient_of("intercept",
                                        std::inner_product(mix.begin(), mix.end(), fit.coefficients.begin(), 0.0),
                                        std::sqrt(variance), options_.confidence)};
  for (std::size_t term = 1; term < count; ++term) {
    const double scale = model.terms[term].scale;
    report.coefficients.push_back(coefficient_of(model.names[term], fit.coefficients[term] * scale,
                                                 std::sqrt(fit.covariance[term * (count + 1)]) * scale,
                                                 options_.confidence));
  }
  report.log_likelihood = -fit.loss;
  report.null_log_likelihood =
      -positives * std::log1p(negatives / positives) - negatives * std::log1p(positives / negatives);
  report.lr_statistic = std::max(2 * (report.log_likelihood - report.null_log_likelihood), 0.0);
  report.lr_p_value = chi_squared_tail(report.lr_statistic, to_double(count - 1));
  report.pseudo_r2 = report.lr_statistic / (-2 * report.null_log_likelihood);
  report.aic = 2 * (to_double(count) + fit.loss);
  report.converged = true;
  report.iterations = fit.iterations;
  report.warnings.insert(report.warnings.end(), workspace_.warnings().begin(), workspace_.warnings().end());
  report.backend = workspace_.backend_name();
  if (const Count rarer = std::min(used_.positives, used_.negatives); rarer < rows_per_term * (count - 1)) {
    report.warnings.push_back(fmt::format(
        "The rarer class has {} rows, fewer than {} for each coefficient, so the estimates and tests are rough.", rarer,
        rows_per_term));
  }
  return report;
}

}  // namespace detail

LogisticReport logistic(ArrayView labels, const std::vector<ArrayView>& features, const LogisticOptions& options) {
  LogisticOptions named = options;
  for (std::size_t feature = 0; options.features.empty() && feature < features.size(); ++feature)
    named.features.push_back("x" + std::to_string(feature + 1));
  const auto on_host = [](const ArrayView& view) { return view.memory == Memory::host; };
  if (on_host(labels) && std::ranges::all_of(features, on_host))
    detail::prefer_cpu_if_small(named, static_cast<double>(labels.size) * static_cast<double>(features.size()));
  detail::Regression regression(named);
  regression.update(labels, features);
  return regression.compute();
}

}  // namespace scoresweep
