// Rows scattered to lists. For 32-bit scores the top 17 key bits pick the list and the other 15 are stored, in two
// bytes a row; a full list is then counted, not sorted.
#include <algorithm>
#include <bit>
#include <optional>

#include "core/parallel.hpp"
#include "cpu/bins.hpp"
#include "cpu/chunked_lists.hpp"
#include "cpu/positive_ranks.hpp"
#include "cpu/shed_lists.hpp"
#include "cpu/sort.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr int counted_bits = 15;  // two tables of this many 32-bit counters fit the second-level cache
constexpr int sparseness = 8;     // a list with fewer rows than one in this many slots is quicker to sort
constexpr int rareness = 32;  // with fewer positives than one in this many rows, the negatives are ranked, not sorted
constexpr Index most_ranked = 1 << 14;  // past this the positives no longer stay in the cache

constexpr Index least_chunk_bytes = 64;

/// Scores may be spread over every list, each of which then has a chunk that is nearly empty.
Index chunk_bytes_for(const StoreLayout& layout, Index lists, const Means& means) {
  const auto affordable =
      static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(means.slack_per_thread() / lists)));
  return std::clamp<Index>(affordable, least_chunk_bytes, layout.one_of_many ? 256 : 1024);
}

/// List 2 b holds the negatives of bin b, and list 2 b + 1 its positives. An `Entry` is the key's stored bits; a
/// 128-bit one has them above the row's mass.
template <class Mass, class Entry>
class ListBins final : public Bins<Mass> {
  static constexpr bool valued = sizeof(Entry) == 16;

 public:
  /// With `stored_bits`, the higher bits pick the bin; without, the column does.
  ListBins(const StoreLayout& layout, std::optional<int> stored_bits, const Means& means)
      : type_(layout.codec.type()),
        by_key_(stored_bits.has_value()),
        shift_(stored_bits.value_or(0)),
        bins_(by_key_ ? Index{1} << (layout.codec.key_bits() - shift_) : layout.columns),
        chunk_bytes_(chunk_bytes_for(layout, 2 * bins_, means)),
        shards_(means.threads) {}

  void add_plain(int worker, std::uint64_t segment, const void* keys, const std::int8_t* codes, Index count) override {
    if constexpr (!valued) {
      with_word(type_, [&]<class Word>(Word) {
        const auto* const words = static_cast<const Word*>(keys);
        const int shift = shift_;
        const Key stored = stored_mask();
        const auto entry_at = [=](Index i) { return static_cast<Entry>(words[i] & stored); };
        if (by_key_) {
          shard(worker).append(
              count, [=](Index i) { return 2 * static_cast<Index>(words[i] >> shift) + codes[i]; }, entry_at);
          return;
        }
        if (bins_ == 1) return shard(worker).append(count, [=](Index i) { return Index{codes[i]}; }, entry_at);
        // One of many columns is mostly negatives, so it is appended a run of one class at a time.
        for (Index begin = 0, end = 0; begin < count; begin = end) {
          const void* const change = std::memchr(codes + begin, 1 - codes[begin], count - begin);
          end = change == nullptr ? count : static_cast<const std::int8_t*>(change) - codes;
          shard(worker).append_to(2 * static_cast<Index>(segment) + codes[begin], begin, end, entry_at);
        }
      });
    }
  }

  void add(int worker, std::span<const TallyEntry<Mass>> entries) override {
    ChunkedLists<Entry>& lists = shard(worker);
    for (const TallyEntry<Mass>& entry : entries) {
      const auto bin = static_cast<Index>(by_key_ ? entry.key >> shift_ : entry.segment);
      const Key stored = entry.key & stored_mask();
      for_each_class(entry.tied, [&](bool positive, Mass mass) {
        const Index list = 2 * bin + Index{positive};
        if constexpr (valued) {
          lists.append(1, [&](Index) { return list; }, [&](Index) { return pair_of(stored, pack(mass)); });
        } else {
          lists.append_to(list, 0, static_cast<Index>(mass), [&](Index) { return static_cast<Entry>(stored); });
        }
      });
    }
  }

  void list_pieces(const std::function<void(const Pieces<Mass>&)>& visit) override {
    const auto threads = static_cast<int>(shards_.size());
    Pieces<Mass> pieces;
    for (Index bin = 0; bin < bins_; ++bin) {
      const Index entries = size(2 * bin) + size(2 * bin + 1);
      if (entries > 0) pieces.list.push_back({by_key_ ? 0 : static_cast<std::uint64_t>(bin), {}, bin, entries});
    }
    parallel_spans(std::ssize(pieces.list), 64, valued ? threads : 1, [&](Index begin, Index end, int /*worker*/) {
      for (Piece<Mass>& piece : std::span(pieces.list).subspan(begin, end - begin)) {
        piece.mass = {mass_in(2 * piece.start + 1), mass_in(2 * piece.start)};
      }
    });
    std::vector<Buffers> scratch(threads);
    pieces.read = [&](const Piece<Mass>& piece, int worker, TallyBlock<Mass>& block) {
      const Index positives = size(2 * piece.start + 1);
      if (block.areas_only && positives <= std::min(piece.size / rareness, most_ranked)) {
        rank_bin(piece.start, scratch[worker], block);
      } else if (!counts() || piece.size < (Index{1} << shift_) / sparseness) {
        sort_bin(piece.start, scratch[worker].sorted, block);
      } else if (valued || piece.size > UINT32_MAX) {
        count_bin(piece.start, scratch[worker].masses, block);
      } else if constexpr (!valued) {
        count_bin(piece.start, scratch[worker].counters, block);
      }
    };
    visit(pieces);
  }

  Index bytes_with(Index more) const override {
    Index held = more * Index{sizeof(Entry)} + shed_.bytes();
    for (const auto& lists : shards_) held += lists ? lists->bytes() : 0;
    return counts() ? held : 2 * held;  // at worst, every row is in a list that is being sorted
  }

  /// Lists that are counted can be read back a part at a time, so they need never fit in memory again. It does not
  /// pay for lists so full that their tally is far smaller, or so short that each read would be tiny.
  bool shed(const OpenScratch& scratch) override {
    constexpr Index least_entries = 256;
    constexpr Index most_ties = 4;
    if (!counts()) return false;
    Index entries = 0, lists = 0;
    for (Index list = 0; list < 2 * bins_; ++list) {
      entries += size_in_memory(list);
      lists += Index{size_in_memory(list) > 0};
    }
    if (entries <= lists * least_entries || entries > (lists * most_ties << shift_)) return false;
    shed_.write(scratch(), 2 * bins_, [&](Index list, auto put) { visit_in_memory(list, put); });
    for (auto& shard : shards_) shard.reset();
    return true;
  }

 private:
  struct Buffers {
    std::vector<Entry> sorted;
    std::vector<std::uint32_t> counters;
    std::vector<Mass> masses;
    PositiveRanks<Mass> ranks;
  };

  static Key key_of(Entry entry) {
    if constexpr (valued) return upper_of(entry);
    return static_cast<Key>(entry);
  }
  static Mass mass_of(Entry entry) {
    if constexpr (valued) {
      return unpack<Mass>(lower_of(entry));
    } else {
      return 1;
    }
  }

  bool counts() const { return by_key_ && shift_ <= counted_bits; }
  Key stored_mask() const { return by_key_ ? (Key{1} << shift_) - 1 : ~Key{0}; }
  Key first_key(Index bin) const { return by_key_ ? static_cast<Key>(bin) << shift_ : 0; }

  ChunkedLists<Entry>& shard(int worker) {
    if (!shards_[worker]) shards_[worker] = std::make_unique<ChunkedLists<Entry>>(2 * bins_, chunk_bytes_);
    return *shards_[worker];
  }

  template <class Visitor>
  void visit_in_memory(Index list, Visitor visit) const {
    for (const auto& lists : shards_) {
      if (lists) lists->visit(list, visit);
    }
  }
  template <class Visitor>
  void visit_list(Index list, Visitor visit) const {
    visit_in_memory(list, visit);
    shed_.visit(list, visit);
  }

  Index size(Index list) const { return size_in_memory(list) + shed_.size(list); }
  Index size_in_memory(Index list) const {
    Index entries = 0;
    for (const auto& lists : shards_) entries += lists ? lists->size(list) : 0;
    return entries;
  }

  Mass mass_in(Index list) const {
    if constexpr (valued) {
      Mass sum{};
      visit_list(list, [&](std::span<const Entry> chunk) {
        for (const Entry entry : chunk) sum += mass_of(entry);
      });
      return sum;
    } else {
      return size(list);
    }
  }

  template <class Counter>
  void count_bin(Index bin, std::vector<Counter>& table, TallyBlock<Mass>& block) const {
    const Index slots = Index{1} << shift_;
    table.assign(2 * slots, Counter{});
    for (const Index positive : {0, 1}) {
      visit_list(2 * bin + positive, [counters = &table[positive * slots]](std::span<const Entry> chunk) {
        for (const Entry entry : chunk) counters[key_of(entry)] += mass_of(entry);
      });
    }
    block.add_table(first_key(bin), &table[slots], table.data(), slots);
  }

  void rank_bin(Index bin, Buffers& buffers, TallyBlock<Mass>& block) const {
    buffers.sorted.clear();
    gather(2 * bin + 1, buffers.sorted);
    if (buffers.sorted.empty()) return block.add(first_key(bin), {{}, mass_in(2 * bin)});
    sort(buffers.sorted);
    PositiveRanks<Mass>& ranks = buffers.ranks;
    ranks.clear();
    for (const Entry positive : buffers.sorted) ranks.add_positive(key_of(positive), mass_of(positive));
    ranks.index();
    visit_list(2 * bin, [&](std::span<const Entry> chunk) {
      ranks.add_negatives(chunk, [](Entry entry) { return key_of(entry); }, [](Entry entry) { return mass_of(entry); });
    });
    ranks.emit(first_key(bin), block);
  }

  void gather(Index list, std::vector<Entry>& entries) const {
    visit_list(list, [&](std::span<const Entry> chunk) { entries.insert(entries.end(), chunk.begin(), chunk.end()); });
  }

  void sort_bin(Index bin, std::vector<Entry>& sorted, TallyBlock<Mass>& block) const {
    const Index negative_count = size(2 * bin);
    const auto entries = static_cast<std::size_t>(negative_count + size(2 * bin + 1));
    if (sorted.capacity() < entries)
      std::vector<Entry>().swap(sorted);  // so that the old and the new are not held together
    sorted.clear();
    sorted.reserve(entries);
    for (const Index list : {2 * bin, 2 * bin + 1}) gather(list, sorted);
    const std::span<Entry> negatives = std::span(sorted).first(negative_count);
    const std::span<Entry> positives = std::span(sorted).subspan(negative_count);
    sort(negatives);
    sort(positives);
    const Key first = first_key(bin);
    auto negative = negatives.begin();
    const auto add_negatives_through = [&](Key last) {
      for (; negative != negatives.end() && key_of(*negative) <= last; ++negative) {
        block.add(first + key_of(*negative), {{}, mass_of(*negative)});
      }
    };
    for (const Entry positive : positives) {
      add_negatives_through(key_of(positive));
      block.add(first + key_of(positive), {mass_of(positive), {}});
    }
    add_negatives_through(~Key{0});
  }

  DataType type_;
  bool by_key_;
  int shift_;
  Index bins_;
  Index chunk_bytes_;
  std::vector<std::unique_ptr<ChunkedLists<Entry>>> shards_;
  ShedLists<Entry> shed_;
};

}  // namespace

template <class Mass>
std::unique_ptr<Bins<Mass>> make_list_bins(const StoreLayout& layout, bool by_key, const Means& means) {
  const int key_bits = layout.codec.key_bits();
  std::optional<int> stored_bits;
  if (by_key) stored_bits = key_bits == 64 ? 48 : std::min(key_bits - 4, counted_bits);
  if (stored_bits && (2 * least_chunk_bytes << (key_bits - *stored_bits)) > means.slack_per_thread()) return nullptr;
  if constexpr (!is_weight<Mass>) {
    const int bits = stored_bits.value_or(key_bits);
    if (!layout.counted && bits <= 16)
      return std::make_unique<ListBins<Mass, std::uint16_t>>(layout, stored_bits, means);
    if (!layout.counted && bits <= 32)
      return std::make_unique<ListBins<Mass, std::uint32_t>>(layout, stored_bits, means);
    if (!layout.counted) return std::make_unique<ListBins<Mass, std::uint64_t>>(layout, stored_bits, means);
  }
  return std::make_unique<ListBins<Mass, Uint128>>(layout, stored_bits, means);
}

template std::unique_ptr<Bins<Count>> make_list_bins(const StoreLayout&, bool, const Means&);
template std::unique_ptr<Bins<Weight>> make_list_bins(const StoreLayout&, bool, const Means&);

}  // namespace scoresweep::detail::cpu
