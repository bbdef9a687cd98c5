#include "engine/kept_rows.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "platform/machine.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index most_kept_rows = Index{1} << 62;

}  // namespace

KeptRows::KeptRows(std::shared_ptr<Storage> storage, std::vector<Index> widths, Index block_bytes, Format format)
    : storage_(std::move(storage)),
      widths_(std::move(widths)),
      row_bytes_(std::reduce(widths_.begin(), widths_.end())),
      block_rows_(ceil_div(block_bytes, row_bytes_)),
      numbered_(format == Format::numbered),
      pending_(widths_.size()) {}

std::vector<Index> KeptRows::offsets(Index rows) const {
  const Index unit = numbered_ ? 8 : 1;
  std::vector<Index> starts{0};
  for (const Index width : widths_) starts.push_back(starts.back() + ceil_div(rows * width, unit) * unit);
  return starts;
}

void KeptRows::append(Index rows, Bytes block) {
  if (!open_) {
    runs_.push_back(open_ = std::make_shared<Run>(storage_));
    first_rows_.push_back(rows_);
  }
  open_->append({{}, rows}, std::move(block));
  rows_ += rows;
}

void KeptRows::flush() {
  if (pending_rows_ == 0) return;
  const std::vector<Index> starts = offsets(pending_rows_);
  Bytes block;
  reserve_in_huge_pages(block, starts.back());
  for (std::size_t column = 0; column < widths_.size(); ++column) {
    block.insert(block.end(), pending_[column].begin(), pending_[column].end());
    block.resize(starts[column + 1]);
    pending_[column].clear();
  }
  append(std::exchange(pending_rows_, 0), std::move(block));
}

void KeptRows::extend(const Span& span) {
  if (!numbered_ || span.rows == 0) return;
  if (spans_.empty() || spans_.back().stretch != span.stretch) spans_.push_back({span.stretch});
  spans_.back().rows += span.rows;
}

std::vector<KeptRows::Shift> KeptRows::numbering() const {
  // A test set stands where its first rows came.
  std::map<std::uint64_t, std::size_t> first_spans;
  std::vector<std::tuple<std::size_t, Index, std::size_t>> order;
  for (std::size_t span = 0; span < spans_.size(); ++span) {
    const auto [test_set, number] = spans_[span].stretch;
    order.emplace_back(test_set == 0 ? span : first_spans.try_emplace(test_set, span).first->second, number, span);
  }
  std::ranges::sort(order);
  std::vector<Index> first_numbers(spans_.size());
  Index next = 0;
  for (const auto& [first_span, number, span] : order)
    first_numbers[span] = std::exchange(next, next + spans_[span].rows);

  std::vector<Shift> shifts;
  Index place = 0;
  for (std::size_t span = 0; span < spans_.size(); ++span) {
    const Index shift = first_numbers[span] - place;
    if (shifts.empty() || shifts.back().shift != shift) shifts.push_back({0, shift});
    shifts.back().end = place += spans_[span].rows;
  }
  shifts.push_back({most_kept_rows, 0});
  return shifts;
}

void KeptRows::add(const std::vector<const void*>& columns, Index rows, const Stretch& stretch) {
  extend({stretch, rows});
  for (Index begin = 0, count = 0; begin < rows; begin += count) {
    count = std::min(rows - begin, block_rows_ - pending_rows_);
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      if (widths_[column] == 0) continue;
      const auto* const first = static_cast<const std::uint8_t*>(columns[column]) + begin * widths_[column];
      pending_[column].insert(pending_[column].end(), first, first + count * widths_[column]);
    }
    pending_rows_ += count;
    if (pending_rows_ == block_rows_ || !numbered_) flush();
  }
  if (!numbered_)
    pending_ = std::vector<Bytes>(widths_.size());  // so that thousands of slices do not each keep a block
}

void KeptRows::replay(const Processor* processor, Index most_rows, const Visitor& visit) {
  flush();
  Bytes buffer;
  RowBlock some{0, 0, std::vector<const void*>(widths_.size())};
  const std::vector<Shift> shifts = numbering();
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    Index place = first_rows_[run];
    for (const Block& block : runs_[run]->blocks()) {
      const std::uint8_t* const bytes = runs_[run]->read(block, buffer).data();
      const std::vector<Index> starts = offsets(block.entries);
      for (Index begin = 0; begin < block.entries; begin += some.rows, place += some.rows) {
        const auto [end, shift] = *std::ranges::upper_bound(shifts, place, {}, &Shift::end);
        some.rows = std::min({most_rows, block.entries - begin, end - place});
        some.first_row = place + shift;
        for (std::size_t column = 0; column < widths_.size(); ++column) {
          if (widths_[column] == 0) continue;
          const std::uint8_t* const values = bytes + starts[column] + begin * widths_[column];
          some.columns[column] = processor != nullptr ? processor->stage(values, some.rows * widths_[column]) : values;
        }
        visit(some);
        if (processor != nullptr) processor->end_batch();
      }
    }
  }
}

void KeptRows::write(Archive& out) {
  flush();
  open_.reset();
  if (numbered_) {
    out.put(spans_.size());
    std::uint64_t test_set = 0;
    for (const auto& [stretch, rows] : spans_) {
      out.put(stretch.test_set ^ std::exchange(test_set, stretch.test_set));
      out.put(stretch.number);
      out.put(rows);
    }
  }
  out.put_runs(runs_);
}

std::vector<KeptRows::Span> KeptRows::read_spans(ArchiveReader& in) {
  if (in.version() < 3) return {{{}, in.number_below(most_kept_rows)}};
  std::vector<Span> spans;
  std::uint64_t test_set = 0;
  for (Index left = in.length(); left > 0; --left)
    spans.push_back({{test_set ^= in.number(), in.number_below(most_kept_rows)}, in.number_below(most_kept_rows)});
  return spans;
}

void KeptRows::merge_from(ArchiveReader& in, const Adapter& adapt) {
  flush();
  Index end = numbered_ ? rows_ : most_kept_rows;
  for (const Span& span : numbered_ ? read_spans(in) : std::vector<Span>()) {
    end += span.rows;
    if (end >= most_kept_rows) throw Malformed{};
    extend(span);
  }
  Bytes buffer, copy;
  for (const auto& run : in.runs()) {
    for (const Block& block : run->blocks()) {
      if (block.entries > std::min(block.size / row_bytes_, end - rows_)) throw Malformed{};
      const std::vector<Index> starts = offsets(block.entries);
      if (starts.back() != block.size) throw Malformed{};
      if (!adapt) continue;
      const std::span<const std::uint8_t> bytes = run->read(block, buffer);
      copy.assign(bytes.begin(), bytes.end());
      std::vector<void*> columns(widths_.size());
      for (std::size_t column = 0; column < widths_.size(); ++column)
        columns[column] = widths_[column] == 0 ? nullptr : &copy[starts[column]];
      adapt(columns, block.entries);
      append(block.entries, copy);
    }
    if (adapt) continue;
    runs_.push_back(keep_in(storage_, run));
    first_rows_.push_back(0);
  }
  if (numbered_ && std::exchange(rows_, end) != end) open_.reset();  // the rest are another rank's
}

void KeptRows::skip(ArchiveReader& in) {
  read_spans(in);
  in.runs();
}

}  // namespace scoresweep::detail
