// Scattering to thousands of lists at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backend/cpu/buckets.hpp"
#include "backend/cpu/lists/chunked_lists.hpp"
#include "platform/vectors.hpp"

#ifdef SCORESWEEP_X86
#include <emmintrin.h>
#endif

namespace scoresweep::detail::cpu {

/// Software write-combining: each list's newest entries wait in one cache line of a table. The table stays in the cache
/// and the TLB, and a full line goes to memory without being read from there first.
template <class Entry>
class StagedLists {
 public:
  /// Without `staged` there is no table, and entries go straight to their lists. With it, `lists` is a power of two.
  StagedLists(Index lists, Index chunk_bytes, bool staged)
      : lists_(lists, chunk_bytes),
        lines_(staged ? map_huge_pages(lists * line_bytes) : nullptr),
        waiting_(staged ? lists : 0),
        half_(static_cast<std::uint32_t>(lists / 2)) {}

  /// Appends `entry_at(i)` to list `list_at(i)`, for each i below `count`, which is at most `tile_rows`. With the
  /// table, it fetches `upcoming` meanwhile.
  template <bool may_be_staged, class ListAt, class EntryAt>
  void append(Index count, ListAt list_at, EntryAt entry_at, std::span<const std::byte> upcoming) {
    if (!may_be_staged || !lines_) return lists_.append(count, list_at, entry_at);
    constexpr Index rows_ahead = 32, stride = 8;
    std::array<std::uint32_t, tile_rows + rows_ahead> lists;
    std::array<Entry, tile_rows> entries;
    vectorised([=, lists = lists.data(), entries = entries.data(), half = half_] {
      SCORESWEEP_SIMD()
      for (Index i = 0; i < count; ++i) {
        lists[i] = place_among(static_cast<std::uint32_t>(list_at(i)), half);
        entries[i] = entry_at(i);
      }
    });
    std::fill_n(&lists[count], rows_ahead, 0);
    Entry* const lines = line(0);
    Waiting* const waiting = waiting_.data();
    const Index step = std::ssize(upcoming) / greater<Index>(count / stride, 1);
    Index i = 0;
    for (const std::byte* next = upcoming.data(); i + stride <= count; i += stride, next += step) {
      __builtin_prefetch(next, 0, 2);
#pragma GCC unroll 8
      for (Index own = 0; own < stride; ++own) {
        __builtin_prefetch(lines + lists[i + own + rows_ahead] * line_entries, 1);
        stage(lines, waiting, lists[i + own], entries[i + own]);
      }
    }
    for (; i < count; ++i) stage(lines, waiting, lists[i], entries[i]);
  }

  /// Appends `entry_at(i)` to one list, for each i in [begin, end).
  template <class EntryAt>
  void append_to(Index list, Index begin, Index end, EntryAt entry_at) {
    if (!lines_) return lists_.append_to(list, begin, end, entry_at);
    const Index place = place_of(list);
    for (Index count = 0; begin < end; begin += count) {
      const Index before = waiting_in(list);
      count = lesser(end - begin, line_entries - before);
      Entry* const out = line(place) + before;
      if (count == line_entries) {  // which the compiler can then copy as vectors
        for (Index i = 0; i < line_entries; ++i) out[i] = entry_at(begin + i);
      } else {
        for (Index i = 0; i < count; ++i) out[i] = entry_at(begin + i);
      }
      waiting_[place] = static_cast<Waiting>(before + count);
      if (before + count == line_entries) set_aside(place);
    }
  }

  void push(Index list, Entry entry) {
    if (lines_) return stage(line(0), waiting_.data(), place_of(list), entry);
    *lists_.extend(list, 1) = entry;
  }

  /// Call after appending, and before reading.
  void publish() {
    write_out();
#ifdef SCORESWEEP_X86
    _mm_sfence();
#endif
  }

  /// The lists without the entries that wait in the table.
  ChunkedLists<Entry>& written() { return lists_; }

  Index size(Index list) const { return lists_.size(list) + waiting_in(list); }

  /// Makes the flag of each list that holds anything nonzero.
  void mark_used(std::span<std::uint8_t> flags) const {
    lists_.mark_used(flags);
    for (std::size_t pair = 0, half = waiting_.size() / 2; pair < half; ++pair) {
      flags[2 * pair] |= static_cast<std::uint8_t>(waiting_[pair]);
      flags[2 * pair + 1] |= static_cast<std::uint8_t>(waiting_[half + pair]);
    }
  }

  /// Calls `visit` with each part of a list, as a span.
  template <class Visitor>
  void visit(Index list, Visitor visit) const {
    lists_.visit(list, visit);
    if (waiting_in(list) > 0) visit(std::span<const Entry>(line(place_of(list)), waiting_in(list)));
  }

  Index bytes() const { return lists_.bytes() + std::ssize(waiting_) * (line_bytes + 1); }

 private:
  enum class Waiting : std::uint8_t {};  // a plain byte might alias anything, and force it to be loaded again
  static constexpr Index line_entries = line_bytes / sizeof(Entry);
  static constexpr int most_full = 32;

  /// Where a list waits in the table. One class has most of the rows, and every other line would give it only half of
  /// each cache, so the even lists come first.
  static std::uint32_t place_among(std::uint32_t list, std::uint32_t half) { return list / 2 + (-(list % 2) & half); }
  Index place_of(Index list) const { return place_among(static_cast<std::uint32_t>(list), half_); }

  Entry* line(Index place) const { return static_cast<Entry*>(lines_.get()) + place * line_entries; }
  Index waiting_in(Index list) const { return lines_ ? static_cast<Index>(waiting_[place_of(list)]) : 0; }

  void stage(Entry* lines, Waiting* waiting, Index place, Entry entry) {
    const auto before = static_cast<Index>(waiting[place]);
    lines[place * line_entries + before] = entry;
    waiting[place] = static_cast<Waiting>(before + 1);
    if (before + 1 == line_entries) [[unlikely]]
      set_aside(place);
  }

  /// Full lines are written many at once, so that the waits for their lists' ends and pages overlap.
  [[gnu::noinline]] void set_aside(Index place) {
    const Index list = 2 * (place & (half_ - 1)) + Index{place >= half_};
    waiting_[place] = {};
    lists_.prefetch_end(list);
    std::memcpy(full_[full_count_].data(), line(place), line_bytes);
    owners_[full_count_++] = list;
    if (full_count_ == most_full) write_out();
  }

  void write_out() {
    const int count = std::exchange(full_count_, 0);
    std::array<Entry*, most_full> places;
    for (int i = 0; i < count; ++i) places[i] = lists_.extend(owners_[i], line_entries);
    for (int i = 0; i < count; ++i) {
#ifdef SCORESWEEP_X86
      const auto* const parts = reinterpret_cast<const __m128i*>(full_[i].data());
      for (std::size_t part = 0; part < line_bytes / sizeof(__m128i); ++part)
        _mm_stream_si128(reinterpret_cast<__m128i*>(places[i]) + part, parts[part]);
#else
      std::memcpy(places[i], full_[i].data(), line_bytes);
#endif
    }
  }

  alignas(line_bytes) std::array<std::array<Entry, line_entries>, most_full> full_;
  std::array<Index, most_full> owners_;
  int full_count_ = 0;
  ChunkedLists<Entry> lists_;
  std::shared_ptr<void> lines_;
  std::vector<Waiting> waiting_;  ///< The entries in each line.
  std::uint32_t half_;
};

}  // namespace scoresweep::detail::cpu
