// Rows scattered to lists. For 32-bit scores the top 17 key bits pick the list and the other 15 are stored, in two
// bytes a row; a full list is then counted, not sorted.
#include <stdexcept>

#include "backend/cpu/bucket_tally.hpp"
#include "backend/cpu/buckets.hpp"
#include "backend/cpu/lists/paged_lists.hpp"
#include "backend/cpu/lists/spilled_lists.hpp"
#include "backend/cpu/lists/staged_lists.hpp"
#include "backend/cpu/rounded_fold.hpp"
#include "platform/parallel.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr Index most_ranked = 1 << 14;  // past this the positives no longer stay in the cache

constexpr Index least_chunk_bytes = line_bytes;
constexpr Index least_staged_chunk_bytes = 4 * line_bytes;  // a budget that affords these affords a line more

/// The bits of a key that its entry holds. If keys pick their lists, the higher bits do that.
constexpr int stored_bits_of(int key_bits, bool by_key) {
  if (!by_key) return key_bits;
  return key_bits == 64 ? 48 : std::min(key_bits - 4, counted_bits);
}

/// Scores may be spread over every list, each of which then has a chunk that is nearly empty.
Index chunk_bytes_for(const StoreLayout& layout, Index lists, Index entry_bytes, const CpuResources& resources) {
  const auto affordable =
      static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(resources.slack_per_thread() / lists)));
  return std::clamp<Index>(affordable, least_chunk_bytes, layout.one_of_many ? 256 : entry_bytes < 8 ? 1024 : 2048);
}

/// List 2 b holds the negatives of bucket b, and list 2 b + 1 its positives.
template <class Form>
class ListBuckets final : public Buckets<typename Form::WeightT> {
  using WeightT = typename Form::WeightT;
  using Entry = typename Form::Entry;
  static constexpr bool may_count = Form::least_bits <= counted_bits;
  static constexpr bool may_page = may_count && !Form::valued;

 public:
  ListBuckets(const StoreLayout& layout, bool by_key, const CpuResources& resources)
      : type_(layout.codec.type()),
        by_key_(by_key),
        shift_(stored_bits_of(layout.codec.key_bits(), by_key)),
        buckets_(by_key_ ? Index{1} << (layout.codec.key_bits() - shift_) : layout.columns),
        chunk_bytes_(chunk_bytes_for(layout, 2 * buckets_, sizeof(Entry), resources)),
        per_thread_(resources.threads) {
    if (may_page && counts() && shift_ == counted_bits) pages_.emplace(2 * buckets_, chunk_bytes_, resources);
  }

  void add_tile(int worker, const Tile& tile) override {
    if (!staged()) prefetch(tile.upcoming);
    StagedLists<Entry>& lists = of_thread(worker);
    with_word(type_,
              [&]<class Word>(Word) { by_key_ ? append<Word, true>(lists, tile) : append<Word, false>(lists, tile); });
    settle(worker);
  }

  void add(int worker, std::span<const TallyEntry<WeightT>> entries) override {
    StagedLists<Entry>& lists = of_thread(worker);
    for (const TallyEntry<WeightT>& entry : entries) {
      const auto bucket = static_cast<Index>(by_key_ ? entry.key >> shift_ : entry.segment);
      const Key stored = entry.key & stored_mask();
      for_each_class(entry.tied, [&](bool positive, WeightT weight) {
        const Index list = 2 * bucket + Index{positive};
        if constexpr (Form::valued) {
          for (std::uint64_t left = pack(weight); left != 0;) lists.push(list, Form::take(stored, left));
        } else {
          for (Count left = weight; left != 0; --left) lists.push(list, static_cast<Entry>(stored));
        }
      });
    }
    settle(worker);
  }

  bool absorbs() const override { return pages_.has_value(); }
  void absorb(int worker, const TallyColumns<WeightT>& entries) override {
    if constexpr (may_page) {
      if (!pages_) throw std::logic_error("these lists have no pages");
      pages_->absorb(entries, of_thread(worker));
      settle(worker);
    }
  }

  void list_ranges(const RangeVisitor<WeightT>& visit) override {
    const auto threads = static_cast<int>(per_thread_.size());
    KeyRanges<WeightT> key_ranges;
    const std::vector<std::uint8_t> used = lists_in_use();
    for (Index bucket = 0; bucket < buckets_; ++bucket) {
      const Index entries = (used[2 * bucket] | used[2 * bucket + 1]) != 0 ? bucket_at(bucket).size() : 0;
      if (entries > 0)
        key_ranges.list.push_back({by_key_ ? 0 : static_cast<std::uint64_t>(bucket), {}, bucket, entries});
    }
    parallel_spans(std::ssize(key_ranges.list), 64, Form::valued ? threads : 1,
                   [&](Index begin, Index end, int /*worker*/) {
                     for (KeyRange<WeightT>& key_range : std::span(key_ranges.list).subspan(begin, end - begin))
                       key_range.counts = {BucketTallier<Form>::weight_in(bucket_at(key_range.start), true),
                                           BucketTallier<Form>::weight_in(bucket_at(key_range.start), false)};
                   });
    std::vector<BucketTallier<Form>> talliers(threads);
    key_ranges.read = [&](const KeyRange<WeightT>& key_range, int worker, TallyBlock<WeightT>& block) {
      const Bucket bucket = bucket_at(key_range.start);
      const bool paged = bucket.page(false) != nullptr || bucket.page(true) != nullptr;
      const bool scans = block.areas_only && may_page && can_scan_pieces();
      const bool dense = paged || (counts() && key_range.size >= (Index{1} << shift_) / sparseness(scans));
      if (!paged && !(scans && dense) && block.areas_only &&
          bucket.size(true) <= std::min(key_range.size / StoreLayout::rareness, most_ranked))
        return talliers[worker].rank(bucket, block);
      if constexpr (may_count) {
        if (dense) return talliers[worker].count(bucket, block);
      }
      talliers[worker].sort(bucket, block);
    };
    std::vector<std::unique_ptr<RoundedFolder>> folders(threads);
    key_ranges.fold = [&](const KeyRange<WeightT>& key_range, [[maybe_unused]] int worker, const SweepPlan& plan,
                          const RangeOffset<WeightT>& at, std::span<Sums<WeightT>> sums) {
      if (!counts()) return false;
      const Bucket bucket = bucket_at(key_range.start);
      const Cuts cuts = plan.cuts_at(plan.cuts.data());
      const Index section = cuts.section_of(0, bucket.first_key);
      if (section != cuts.section_of(0, bucket.first_key + stored_mask())) return false;
      if constexpr (std::is_same_v<Form, ShortKeyAndWeight>) {
        constexpr Index least_rows = 64;
        if (key_range.size < least_rows) return false;
        if (!folders[worker]) folders[worker] = std::make_unique<RoundedFolder>();
        folders[worker]->fold(bucket, key_range.counts, plan, at, sums[section]);
        return true;
      } else if constexpr (may_page) {
        return key_range.size >= (Index{1} << shift_) / sparseness(true) &&
               talliers[worker].fold(bucket, plan, at, sums[section]);
      }
      return false;
    };
    visit(key_ranges);
  }

  void copy_rows_to(Buckets<WeightT>& other) const override {
    std::vector<TallyEntry<WeightT>> entries;
    for (const bool positive : {false, true}) {
      visit_in_memory(Index{positive}, [&](std::span<const Entry> chunk) {
        entries.clear();
        for (const Entry entry : chunk)
          entries.push_back({0, Form::key_of(entry), counts_of(positive, Form::weight_of(entry))});
        other.add(0, entries);
      });
    }
  }

  Index bytes_with(Index more) const override {
    Index held = more * Index{std::is_same_v<Form, ShortKeyAndWeight> ? 2 : 1} * Index{sizeof(Entry)} +
                 spilled_.bytes() + (pages_ ? pages_->bytes() : 0);
    for (const auto& lists : per_thread_) held += lists ? lists->bytes() : 0;
    return counts() ? held : 2 * held;  // at worst, every row is in a list that is being sorted
  }

  /// Lists that are counted can be read back a part at a time, so they need never fit in memory again. It does not
  /// pay for lists so full that their tally is far smaller, or so short that each read would be tiny.
  bool spill_raw(const OpenScratch& scratch) override {
    constexpr Index least_entries = 256;
    constexpr Index most_ties = 4;
    if (!counts()) return false;
    Index entries = 0, lists = 0;
    for (Index list = 0; list < 2 * buckets_; ++list) {
      entries += size_in_memory(list);
      lists += Index{size_in_memory(list) > 0};
    }
    if (entries <= lists * least_entries || entries > (lists * most_ties << shift_)) return false;
    if (pages_ && pages_->bytes() + pages_->bytes_in_parts() > entries) return false;  // they would stay
    spilled_.write(scratch(), 2 * buckets_, [&](Index list, auto put) { visit_in_memory(list, put); });
    if (pages_) pages_->move_to_own_arena();
    for (auto& own : per_thread_) own.reset();
    return true;
  }

 private:
  /// A bucket's two lists, wherever their parts are.
  struct Bucket {
    const ListBuckets& owner;
    Index first_list;
    Key first_key;
    int stored_bits;

    Index size(bool positive) const {
      const Index list = first_list + Index{positive};
      return owner.size_in_memory(list) + owner.spilled_.size(list) + (owner.pages_ ? owner.pages_->rows(list) : 0);
    }
    const Page* page(bool positive) const {
      return owner.pages_ ? owner.pages_->of(first_list + Index{positive}) : nullptr;
    }
    Index size() const { return size(false) + size(true); }
    template <class Visitor>
    void visit(bool positive, Visitor visitor) const {
      owner.visit_in_memory(first_list + Index{positive}, visitor);
      if constexpr (may_count) owner.spilled_.visit(first_list + Index{positive}, visitor);
    }
  };

  template <class Word, bool by_key>
  void append(StagedLists<Entry>& lists, const Tile& tile) const {
    constexpr int bits = stored_bits_of(8 * sizeof(Word), by_key);
    constexpr auto stored = static_cast<Word>(~Key{0} >> (64 - bits));
    const auto* const keys = static_cast<const Word*>(tile.keys);
    const auto* const codes = tile.codes;
    [[maybe_unused]] const Index first_list = 2 * static_cast<Index>(tile.segment);
    const auto list_at = [=](Index i) {
      if constexpr (by_key) {
        return 2 * static_cast<std::int32_t>(keys[i] >> bits) + codes[i];
      } else {
        return first_list + codes[i];
      }
    };
    if constexpr (bits < Form::least_bits || bits > Form::most_bits || Form::valued != is_weight<WeightT>) {
      throw std::logic_error("these lists are for other rows");  // and the loops need not be compiled for them
    } else if constexpr (Form::valued) {
      std::uint64_t* const weights = tile.packed_weights;
      const auto entry_at = [=](Index i) { return Form::take(keys[i] & stored, weights[i]); };
      lists.template append<by_key>(tile.count, list_at, entry_at, tile.upcoming);
      if (std::reduce(weights, weights + tile.count, std::uint64_t{0}, std::bit_or{}) == 0) return;
      for (Index i = 0; i < tile.count; ++i) {
        if (weights[i] != 0) lists.push(list_at(i), entry_at(i));
      }
    } else {
      const auto entry_at = [=](Index i) { return static_cast<Entry>(keys[i] & stored); };
      if constexpr (by_key) {
        if (tile.varying_bits >> bits != 0)
          return lists.template append<true>(tile.count, list_at, entry_at, tile.upcoming);
        prefetch(tile.upcoming);  // the rows are in order, or nearly all tie
        append_by_class(lists, list_at(0) - tile.codes[0], tile, entry_at);
      } else if (buckets_ == 1) {
        append_by_class(lists, 0, tile, entry_at);
      } else {  // one of many columns is mostly negatives, so it is appended a stretch of one class at a time
        for (Index begin = 0, end = 0; begin < tile.count; begin = end) {
          const void* const change = std::memchr(tile.codes + begin, 1 - tile.codes[begin], tile.count - begin);
          end = change == nullptr ? tile.count : static_cast<const std::int8_t*>(change) - tile.codes;
          lists.append_to(list_at(begin), begin, end, entry_at);
        }
      }
    }
  }

  /// With only two lists, each append would wait for the one before it to move the list's end.
  template <class EntryAt>
  static void append_by_class(StagedLists<Entry>& lists, Index first_list, const Tile& tile, EntryAt entry_at) {
    std::array<Entry, tile_rows> negatives, positives;
    const std::int8_t* const codes = tile.codes;
    const Index count = tile.count;
    Index found = 0;
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) {
      negatives[i - found] = positives[found] = entry_at(i);
      found += codes[i];
    }
    lists.append_to(first_list, 0, count - found, [&](Index i) { return negatives[i]; });
    lists.append_to(first_list + 1, 0, found, [&](Index i) { return positives[i]; });
  }

  /// Whether each list may hold anything. Most hold nothing, and this is far quicker than asking for their sizes.
  std::vector<std::uint8_t> lists_in_use() const {
    std::vector<std::uint8_t> used(2 * buckets_, std::uint8_t{spilled_.bytes() > 0});
    for (const auto& lists : per_thread_) {
      if (lists) lists->mark_used(used);
    }
    if (pages_) pages_->mark_used(used);
    return used;
  }

  Bucket bucket_at(Index bucket) const {
    return {*this, 2 * bucket, by_key_ ? static_cast<Key>(bucket) << shift_ : 0, shift_};
  }
  bool staged() const { return by_key_ && chunk_bytes_ >= least_staged_chunk_bytes; }
  bool counts() const { return may_count && by_key_ && shift_ <= counted_bits; }
  /// A list with fewer rows than one in this many slots is quicker to sort. A table costs less if it is only `scanned`
  /// for its positives, or is packed with AVX-512.
  static int sparseness(bool scanned) { return scanned || (!Form::valued && has_avx512()) ? 32 : 8; }
  Key stored_mask() const { return by_key_ ? (Key{1} << shift_) - 1 : ~Key{0}; }

  StagedLists<Entry>& of_thread(int worker) {
    if (!per_thread_[worker]) {
      per_thread_[worker] = std::make_unique<StagedLists<Entry>>(2 * buckets_, chunk_bytes_, staged());
      if (pages_) per_thread_[worker]->written().note_growth_by(pages_->rows_at_a_time());
    }
    return *per_thread_[worker];
  }

  /// Call after appending.
  void settle(int worker) {
    per_thread_[worker]->publish();
    if constexpr (may_page) {
      if (pages_) pages_->take_long_lists(per_thread_[worker]->written());
    }
  }

  template <class Visitor>
  void visit_in_memory(Index list, Visitor visit) const {
    for (const auto& lists : per_thread_) {
      if (lists) lists->visit(list, visit);
    }
  }

  Index size_in_memory(Index list) const {
    Index entries = 0;
    for (const auto& lists : per_thread_) entries += lists ? lists->size(list) : 0;
    return entries;
  }

  DataType type_;
  bool by_key_;
  int shift_;
  Index buckets_;
  Index chunk_bytes_;
  std::vector<std::unique_ptr<StagedLists<Entry>>> per_thread_;
  SpilledLists<Entry> spilled_;
  std::optional<PagedLists> pages_;
};

}  // namespace

template <class WeightT>
std::unique_ptr<Buckets<WeightT>> make_list_buckets(const StoreLayout& layout, bool by_key,
                                                    const CpuResources& resources) {
  const int key_bits = layout.codec.key_bits(), bits = stored_bits_of(key_bits, by_key);
  if (by_key && (2 * least_chunk_bytes << (key_bits - bits)) > resources.slack_per_thread()) return nullptr;
  const auto make = [&]<class Form>(Form) { return std::make_unique<ListBuckets<Form>>(layout, by_key, resources); };
  if constexpr (is_weight<WeightT>) {
    if (by_key && bits <= ShortKeyAndWeight::most_bits) return make(ShortKeyAndWeight{});
  } else if (!layout.counted) {
    if (bits <= 16) return make(BareKeys<std::uint16_t>{});
    if (bits <= 32) return make(BareKeys<std::uint32_t>{});
    return make(BareKeys<std::uint64_t>{});
  }
  return make(KeyAndWeight<WeightT>{});
}

SCORESWEEP_FOR_BOTH_WEIGHTS(make_list_buckets);

}  // namespace scoresweep::detail::cpu
