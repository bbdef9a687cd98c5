#include "tasks/slices/slice_column.hpp"

#include <algorithm>
#include <numeric>

#include "platform/values.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::int32_t many_slice_values = 200;

}  // namespace

void throw_too_many_slices(const std::string& by, const std::string& advice) {
  throw input_error(ErrorCode::bad_input, {},
                    "<by={}> has more than {} values\nSlice by something coarser, or use <groups>.{}{}", clipped(by),
                    most_slices, advice.empty() ? "" : " ", advice);
}

SliceColumn::SliceColumn(const SliceSource& source) : name_(source.column), array_(source.array), role_(source.role) {
  const Bucketing* const bucketing = source.bucketing;
  if (bucketing == nullptr) return;
  if (bucketing->quantiles > 0) {
    throw input_error(ErrorCode::bad_option, {"buckets"},
                      "<buckets={}> must read the column twice, and these rows come only once\nGive the edges, as in "
                      "<buckets={}=18,30,50>.",
                      clipped(bucketing->text), clipped(name_));
  }
  buckets_.emplace(*bucketing);
}

void SliceColumn::begin_batch() {
  if (coder_) coder_->begin_batch();
  if (buckets_) buckets_->begin_batch();
}

const std::int32_t* SliceColumn::code_rows(Chunk& chunk, Workspace& workspace) {
  Field& field = chunk[role_];
  if (buckets_) {
    const Place first{array_ == 0 ? "by" : fmt::format("by[{}]", array_), chunk.first_row};
    field = ArrayView(buckets_->of(field, chunk.rows, first, workspace.threads()).data(), chunk.rows, DataType::i64);
  }
  if (const std::int64_t unit = holds_times(field) ? field.ticks_per_day : 0; !coder_ || unit != ticks_per_day_) {
    ticks_per_day_ = unit;
    Vocabulary& naming = *this;
    coder_ = std::make_unique<LabelCoder>(buckets_ || unit > 0 ? naming : values_, role_);
  }
  coder_->code(chunk, DataType::i32, workspace.processors().front(), workspace.threads());
  require_few_values();
  return field.as<std::int32_t>();
}

std::int32_t SliceColumn::code(std::string_view number, const Place& place) {
  const auto whole = static_cast<std::int64_t>(
      std::min<long double>(exactly(parse_number(number).value_or(0)), std::numeric_limits<std::int64_t>::max()));
  if (buckets_) return values_.code(buckets_->name(whole), place);
  return values_.code(whole == missing_ticks ? "" : time_text(time_of(whole, ticks_per_day_)), place);
}

void SliceColumn::require_few_values() const {
  if (names().size() > most_slices) throw_too_many_slices(name_, advice());
}

std::vector<std::int32_t> SliceColumn::places() const {
  const std::vector<std::string> all = names().list();
  Names ranges;
  for (const std::string& range : buckets_ ? buckets_->bucketing().range_names() : std::vector<std::string>())
    ranges.add(range);
  // Ranges are in the order of their edges, and periods in that of their names.
  const auto bucket_rank = [&](const std::string& name) {
    return std::tuple(name == missing_name, ranges.find(name), std::string_view(name));
  };
  std::vector<std::int32_t> codes(all.size()), places(all.size());
  std::iota(codes.begin(), codes.end(), 0);
  std::ranges::sort(codes, [&](std::int32_t a, std::int32_t b) {
    return buckets_ ? bucket_rank(all[a]) < bucket_rank(all[b]) : values_.precedes(all[a], all[b]);
  });
  for (std::int32_t place = 0; place < std::ssize(codes); ++place) places[codes[place]] = place;
  return places;
}

std::string SliceColumn::advice() const {
  if (buckets_) return "";
  bool numbers = true, times = true;
  for (std::int32_t code = 0; code < names().size() && (numbers || times); ++code) {
    const std::string_view value = names()[code];
    if (value == missing_name || is_missing(value)) continue;
    numbers = numbers && parse_number(value);
    times = times && parse_time(value);
  }
  if (numbers) return worded("For ranges of equal rows, pass <buckets={}=q10>, or give it edges.", clipped(name_));
  return times ? worded("To cut the times, pass <buckets={}=month>, or day or hour.", clipped(name_)) : "";
}

void SliceColumn::warn(std::vector<std::string>& warnings) const {
  warn_of_case(names().list(), warnings);
  if (const std::string remedy = names().size() >= many_slice_values ? advice() : ""; !remedy.empty())
    warnings.push_back(
        fmt::format("'{}' has {} values, each sliced apart. {}", clipped(name_), names().size(), remedy));
}

std::vector<std::int32_t> SliceColumn::merge_from(ArchiveReader& in) {
  std::vector<std::int32_t> codes = values_.merge_from(in);
  require_few_values();
  return codes;
}

}  // namespace scoresweep::detail
