#include "tasks/slices/quantiles.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int64_t microseconds_per_day = seconds_per_day * 1'000'000;

Resources on_the_cpu(Resources resources) {
  resources.backend = BackendChoice::cpu;
  resources.devices.clear();
  return resources;
}

/// A value of any type, exactly. NaN if it is missing.
long double exact_value(const Field& values, Index row) {
  if (is_float(values.type) || bytes_of(values.type) < 8) return values.value(row);
  if (is_unsigned(values.type)) return values.as<std::uint64_t>()[row];
  const std::int64_t whole = values.as<std::int64_t>()[row];
  return whole == missing_ticks && holds_times(values) ? undefined : static_cast<long double>(whole);
}

}  // namespace

QuantileEdges::QuantileEdges(const Bucketing& bucketing, const Resources& resources)
    : bucketing_(bucketing), workspace_(on_the_cpu(resources)) {}

void QuantileEdges::add(ArrayView values, void* stream) {
  Chunk batch;
  batch.fields.emplace_back(values);
  check_and_count_rows(batch);
  for (Index begin = 0, step = workspace_.batch_cells(); begin < batch.rows; begin += step) {
    Chunk chunk = batch.subchunk(begin, std::min(begin + step, batch.rows));
    download(chunk, stream, downloaded_);
    values.names.empty() ? add_values(chunk.fields.back(), chunk.rows) : add_text(chunk.fields.back(), chunk.rows);
    rows_given_ += chunk.rows;
  }
}

void QuantileEdges::add_values(const Field& values, Index rows) {
  std::vector<long double> exact(rows);
  for (Index row = 0; row < rows; ++row) exact[row] = exact_value(values, row);
  type_ = type_.value_or(values.type) == values.type ? values.type : DataType::f64;
  tally(exact, holds_times(values) ? values.ticks_per_day : 0);
}

void QuantileEdges::add_text(const Field& values, Index rows) {
  std::vector<long double> exact(rows, undefined);
  bool is_known = tally_ != nullptr, are_times = is_known && ticks_per_day_ > 0;
  for (Index row = 0; row < rows; ++row) {
    const Place place{"by", rows_given_ + row};
    const std::string_view text = name_at(values, values.bits(row), place);
    if (is_missing(text)) continue;
    const std::optional<Number> number = parse_number(text);
    const std::optional<Time> time = number ? std::nullopt : parse_time(text);
    if (!std::exchange(is_known, true)) are_times = time.has_value();
    if (are_times ? !time : !number) bucketing_.refuse_text(text, place);
    exact[row] = time ? ticks_of(*time, microseconds_per_day) : exactly(number.value_or(undefined));
  }
  type_ = DataType::f64;
  tally(exact, are_times ? microseconds_per_day : 0);
}

void QuantileEdges::tally(std::vector<long double>& values, std::int64_t ticks_per_day) {
  std::erase_if(values, [](long double value) { return std::isnan(value); });
  if (!tally_) ticks_per_day_ = ticks_per_day;
  if (values.empty()) return;
  if ((ticks_per_day > 0) != (ticks_per_day_ > 0))
    bucketing_.refuse_text(ticks_per_day > 0 ? "a time" : "a number", {"by", rows_given_});
  if (!tally_) {
    // A float64 holds most columns exactly, and any fractions that may follow whole numbers.
    const bool are_long = std::ranges::any_of(values, [](long double v) { return v != static_cast<double>(v); });
    const DataType whole = std::ranges::max(values) >= 0x1p63L ? DataType::u64 : DataType::i64;
    const Codec codec(ticks_per_day > 0 || are_long ? whole : DataType::f64, Order::lowest_first);
    tally_ = std::make_unique<Tally<Count>>(workspace_, StoreLayout{codec});
  }
  if (ticks_per_day != ticks_per_day_) {
    for (long double& value : values) value = value * ticks_per_day_ / ticks_per_day;
  }
  const auto add_as = [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> held(values.size());
    std::ranges::transform(values, held.begin(), [](long double value) {
      return static_cast<T>(Limits::has_infinity ? value
                                                 : std::clamp<long double>(value, Limits::lowest(), Limits::max()));
    });
    const std::vector<std::int8_t> negatives(held.size());
    tally_->add(workspace_.processors().front(),
                {{std::ssize(held)}, 1, {held.data(), tally_->layout().codec.type()}, negatives.data()});
  };
  const DataType type = tally_->layout().codec.type();
  type == DataType::f64 ? add_as(double{}) : type == DataType::i64 ? add_as(std::int64_t{}) : add_as(std::uint64_t{});
}

void QuantileEdges::write(Archive& out) {
  out.put(std::uint64_t{tally_ != nullptr});
  if (!tally_) return;
  out.put(ticks_per_day_);
  for (const DataType type : {type_.value_or(DataType::f64), tally_->layout().codec.type()})
    out.put(static_cast<std::uint64_t>(type));
  tally_->write(out);
}

void QuantileEdges::merge_from(ArchiveReader& in) {
  if (!in.flag()) return;
  const auto ticks_per_day = static_cast<std::int64_t>(in.number());
  const auto given = static_cast<DataType>(in.number()), held = static_cast<DataType>(in.number());
  if (!tally_) {
    tally_ = std::make_unique<Tally<Count>>(workspace_, StoreLayout{{held, Order::lowest_first}});
    ticks_per_day_ = ticks_per_day;
  }
  if (held != tally_->layout().codec.type() || ticks_per_day != ticks_per_day_) {
    throw input_error(ErrorCode::bad_input, {"by"},
                      "the parts of '{}' hold different kinds of value, or only some have integers past 2^53\nGive "
                      "its edges in <buckets>.",
                      clipped(bucketing_.column));
  }
  type_ = type_.value_or(given) == given ? given : DataType::f64;
  tally_->merge_from(in);
}

std::string QuantileEdges::edge_text(Key key) const {
  const Number edge = number_of(tally_->layout().codec, key);
  if (ticks_per_day_ > 0) return time_text(time_of(static_cast<std::int64_t>(exactly(edge)), ticks_per_day_));
  return canonical_label(to_text(edge == std::trunc(edge) ? edge : shortened(edge, type_.value_or(DataType::f64))));
}

std::string QuantileEdges::with_edges() {
  // Where every value is missing, any edge will do.
  if (!tally_) return bucketing_.column + (ticks_per_day_ > 0 ? "=1970-01-01" : "=0");
  SweepPlan plan{{tally_->layout().codec}};
  plan.searches_only = true;
  const Count rows = tally_->row_stats().rows;
  for (int edge = 1; edge < bucketing_.quantiles; ++edge) {
    const auto rows_below = static_cast<Count>(Uint128{rows} * edge / bucketing_.quantiles);
    plan.searches.push_back({Goal::reach_weight, static_cast<double>(rows_below + 1)});
  }
  std::vector<std::string> edges;
  tally_->sweep(plan, [&](const SweepResult<Count>& result) {
    for (Index search = 0; search < std::ssize(plan.searches); ++search)
      edges.push_back(edge_text(result.best(0, search).key));
  });
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  return fmt::format("{}={}", bucketing_.column, fmt::join(edges, ","));
}

}  // namespace scoresweep::detail
