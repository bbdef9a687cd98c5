// Append-only lists that never move what they hold.
#pragma once

#include <span>
#include <vector>

#include "cpu/arena.hpp"

namespace scoresweep::detail::cpu {

/// A fixed number of lists, for one thread to fill.
template <class Entry>
class ChunkedLists {
 public:
  /// `chunk_bytes` is a power of two.
  ChunkedLists(Index lists, Index chunk_bytes)
      : arena_(chunk_bytes), chunk_bytes_(chunk_bytes), ends_(lists), newest_(lists), chunks_(1) {}

  /// Appends `entry_at(i)` to list `list_at(i)`, for each i below `count`.
  template <class ListAt, class EntryAt>
  void append(Index count, ListAt list_at, EntryAt entry_at) {
    // The ends of more lists than this fall out of the second-level cache between rows, and must be fetched early.
    constexpr Index cached_lists = 6000, rows_ahead = 16;
    Entry** const ends = ends_.data();
    const std::uintptr_t mask = chunk_bytes_ - 1;
    Index i = 0;
    for (; started_ > cached_lists && i + 2 * rows_ahead < count; ++i) {
      __builtin_prefetch(static_cast<const void*>(&ends[list_at(i + 2 * rows_ahead)]));
      __builtin_prefetch(ends[list_at(i + rows_ahead)], 1);
      push(ends, mask, list_at(i), entry_at(i));
    }
    for (; i < count; ++i) {
      const Entry* const written = push(ends, mask, list_at(i), entry_at(i));
      __builtin_prefetch(reinterpret_cast<const char*>(written) + 32, 1);  // too many lists for the hardware to follow
    }
  }

  void push(Index list, Entry entry) { push(ends_.data(), chunk_bytes_ - 1, list, entry); }

  /// Appends `entry_at(i)` to one list, for each i in [begin, end).
  template <class EntryAt>
  void append_to(Index list, Index begin, Index end, EntryAt entry_at) {
    while (begin < end) {
      const auto used = static_cast<Index>(reinterpret_cast<std::uintptr_t>(ends_[list]) & (chunk_bytes_ - 1));
      Entry* const out = used == 0 ? grow(list) : ends_[list];
      const Index count = lesser(end - begin, (chunk_bytes_ - used) / Index{sizeof(Entry)});
      for (Index i = 0; i < count; ++i) out[i] = entry_at(begin + i);
      ends_[list] = out + count;
      begin += count;
    }
  }

  Index size(Index list) const {
    const Chunk& newest = chunks_[newest_[list]];
    return newest.older_count * capacity() + (ends_[list] - newest.entries);
  }

  /// Calls `visit` with each chunk of a list, as a span.
  template <class Visitor>
  void visit(Index list, Visitor visit) const {
    for (std::uint32_t id = newest_[list]; id != 0; id = chunks_[id].older) {
      const Chunk& chunk = chunks_[id];
      const auto* next = reinterpret_cast<const char*>(chunks_[chunk.older].entries);
      for (Index byte = 0; next != nullptr && byte < chunk_bytes_; byte += 64) __builtin_prefetch(next + byte);
      visit(std::span<const Entry>(chunk.entries, id == newest_[list] ? ends_[list] : chunk.entries + capacity()));
    }
  }

  Index bytes() const {
    return arena_.bytes() + 12 * std::ssize(ends_) + static_cast<Index>(chunks_.capacity() * sizeof(Chunk));
  }

 private:
  struct Chunk {
    Entry* entries = nullptr;
    std::uint32_t older = 0;
    std::uint32_t older_count = 0;
  };

  Index capacity() const { return chunk_bytes_ / static_cast<Index>(sizeof(Entry)); }

  Entry* push(Entry** ends, std::uintptr_t mask, Index list, Entry entry) {
    Entry* end = ends[list];
    // The end of a full chunk is aligned, and so is the null end of an empty list.
    if ((reinterpret_cast<std::uintptr_t>(end) & mask) == 0) [[unlikely]]
      end = grow(list);
    *end = entry;
    ends[list] = end + 1;
    return end;
  }

  [[gnu::noinline]] Entry* grow(Index list) {
    const std::uint32_t older = newest_[list];
    started_ += Index{older == 0};
    if (chunks_.size() > UINT32_MAX) throw std::bad_alloc();
    newest_[list] = static_cast<std::uint32_t>(chunks_.size());
    chunks_.push_back({static_cast<Entry*>(arena_.take()), older, older == 0 ? 0 : chunks_[older].older_count + 1});
    return chunks_.back().entries;
  }

  Arena arena_;
  Index chunk_bytes_;
  Index started_ = 0;  ///< The lists that hold anything.
  std::vector<Entry*> ends_;
  std::vector<std::uint32_t> newest_;
  std::vector<Chunk> chunks_;  ///< Chunk 0 is "none".
};

}  // namespace scoresweep::detail::cpu
