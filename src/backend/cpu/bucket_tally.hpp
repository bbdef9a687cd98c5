// From a bucket's two lists, of negatives and of positives, to its tally: by counting, sorting or ranking.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <optional>

#include "backend/cpu/byte_table.hpp"
#include "backend/cpu/lists/list_entries.hpp"
#include "backend/cpu/lists/page.hpp"
#include "backend/cpu/packing.hpp"
#include "backend/cpu/positive_ranks.hpp"
#include "backend/cpu/sort.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail::cpu {

/// One thread's buffers. In each method `bucket.visit(positive, visitor)` gives the visitor spans of a class's entries,
/// and `bucket.page(positive)` has the rest of its rows, if it is not null. Only `count` reads pages.
template <class Form>
class BucketTallier {
  using WeightT = typename Form::WeightT;
  using Entry = typename Form::Entry;

 public:
  template <class Bucket>
  static WeightT weight_in(const Bucket& bucket, bool positive) {
    if constexpr (!Form::valued) {
      return bucket.size(positive);
    } else {
      WeightT sum{};
      bucket.visit(positive, [&](std::span<const Entry> chunk) { sum += weight_in(chunk); });
      return sum;
    }
  }

  template <class Bucket>
  void count(const Bucket& bucket, TallyBlock<WeightT>& block) {
    if constexpr (!Form::valued) {
      if (count_in_bytes(bucket)) return bytes_.move_to(block, bucket.first_key);
      if (bucket.size() <= UINT32_MAX) return count_in(counters_, bucket, block);
    }
    count_in(weights_, bucket, block);
  }

  /// As KeyRanges::fold, for rows that count once and lie in one section.
  template <class Bucket>
  bool fold(const Bucket& bucket, const FoldPlan& plan, const RangeOffset<Count>& at, Sums<Count>& sums) {
    return ByteTable::can_fold(plan, bucket.first_key, Index{1} << bucket.stored_bits) && count_in_bytes(bucket) &&
           bytes_.fold(sums, plan, bucket.first_key, at);
  }

  template <class Bucket>
  void rank(const Bucket& bucket, TallyBlock<WeightT>& block) {
    const std::span<Entry> positives = gather(bucket, true, room_for(bucket.size(true)));
    if (positives.empty()) return block.add(bucket.first_key, {{}, weight_in(bucket, false)});
    cpu::sort(positives);
    ranks_.clear();
    for (const Entry positive : positives) ranks_.add_positive(Form::key_of(positive), Form::weight_of(positive));
    ranks_.index();
    bucket.visit(false, [&](std::span<const Entry> chunk) {
      vectorised([this, chunk] { ranks_.template add_negatives<Form>(chunk); });
    });
    ranks_.emit(bucket.first_key, block);
  }

  template <class Bucket>
  void sort(const Bucket& bucket, TallyBlock<WeightT>& block) {
    if constexpr (!Form::valued) {
      const bool merges_quickly = block.areas_only && sizeof(Entry) < 8 && 4 * bucket.size(true) < bucket.size();
      const std::optional<Key> top_bit = merges_quickly ? std::nullopt : shared_top_bit(bucket);
      if (top_bit) return sort_with_classes(bucket, bucket.first_key + *top_bit, block);
    }
    Entry* const room = room_for(bucket.size());
    const std::span<Entry> negatives = gather(bucket, false, room),
                           positives = gather(bucket, true, room + negatives.size());
    cpu::sort(negatives);
    cpu::sort(positives);
    auto negative = negatives.begin();
    const auto add_negatives_through = [&](Key last) {
      if (block.areas_only) {  // those before the next positive make one step
        const auto first = negative;
        WeightT weight{};
        for (; negative != negatives.end() && Form::key_of(*negative) < last; ++negative)
          weight += Form::weight_of(*negative);
        if (negative != first) block.add(bucket.first_key + Form::key_of(*first), {{}, weight});
      }
      for (; negative != negatives.end() && Form::key_of(*negative) <= last; ++negative)
        block.add(bucket.first_key + Form::key_of(*negative), {{}, Form::weight_of(*negative)});
    };
    for (const Entry positive : positives) {
      add_negatives_through(Form::key_of(positive));
      block.add(bucket.first_key + Form::key_of(positive), {Form::weight_of(positive), {}});
    }
    add_negatives_through(~Key{0});
  }

 private:
  /// Several sums run side by side, since each addition waits for the last.
  static WeightT weight_in(std::span<const Entry> chunk) {
    constexpr std::size_t ways = 8;
    WeightT sum{};
    if constexpr (is_weight<WeightT>) {
      vectorised([&] {
        double high[ways] = {}, low[ways] = {}, squares[ways] = {}, rows[ways] = {};
        for (; chunk.size() >= ways; chunk = chunk.subspan(ways)) {
          SCORESWEEP_SIMD()
          for (std::size_t way = 0; way < ways; ++way) {
            const double weight = Form::weight_of(chunk[way]).high, added = high[way] + weight;
            low[way] += addition_error(high[way], weight, added);
            high[way] = added;
            squares[way] += Form::weight_of(chunk[way]).squares;
            rows[way] += Form::weight_of(chunk[way]).rows;
          }
        }
        for (std::size_t way = 0; way < ways; ++way) sum += Weight{high[way], low[way], squares[way], rows[way]};
      });
    }
    for (const Entry entry : chunk) sum += Form::weight_of(entry);
    return sum;
  }

  Entry* room_for(Index entries) {
    if (capacity_ < entries) {
      sorted_.reset();  // so that the old and the new are not held together
      capacity_ = entries + std::min<Index>(entries, 1 << 16);
      sorted_ = std::make_unique_for_overwrite<Entry[]>(capacity_);
    }
    return sorted_.get();
  }

  template <class Bucket>
  static std::span<Entry> gather(const Bucket& bucket, bool positive, Entry* first) {
    Entry* end = first;
    bucket.visit(positive, [&](std::span<const Entry> chunk) { end = std::ranges::copy(chunk, end).out; });
    return {first, end};
  }

  template <class Counter, class Bucket>
  static void count_in(std::vector<Counter>& table, const Bucket& bucket, TallyBlock<WeightT>& block) {
    const Index slots = Index{1} << bucket.stored_bits;
    table.resize(2 * slots);
    for (const bool positive : {false, true}) {
      Counter* const counters = &table[positive ? slots : 0];
      if constexpr (Form::valued) {
        bucket.visit(positive, [counters](std::span<const Entry> chunk) {
          for (const Entry entry : chunk) counters[Form::key_of(entry)] += Form::weight_of(entry);
        });
      } else {
        if (const Page* const page = bucket.page(positive)) page->copy_to(counters);
        bucket.visit(positive, [counters](std::span<const Entry> chunk) { count_entries(chunk, counters); });
      }
    }
    empty_into(block, table, bucket.first_key);
  }

  /// A class's table of bytes fits the first-level cache. Returns false, with the table empty, if a byte is too small.
  template <class Bucket>
  bool count_in_bytes(const Bucket& bucket) {
    constexpr Index most_mean_ties = 64;
    const Index slots = Index{1} << bucket.stored_bits;
    if (bucket.size() > most_mean_ties * slots) return false;
    bytes_.resize(slots);
    bool overflowed = false;
    for (const bool positive : {false, true}) {
      if (const Page* const page = bucket.page(positive)) {
        overflowed = overflowed || !page->fits_bytes();
        if (!overflowed) page->copy_to(bytes_.of(positive));
      }
      bucket.visit(positive, [&](std::span<const Entry> chunk) {
        if (overflowed) return;
        std::uint8_t* const counters = bytes_.of(positive);
#pragma GCC unroll 4
        for (const Entry entry : chunk) {
          if (++counters[entry] != 0) [[likely]]
            continue;
          overflowed = true;
          return;
        }
      });
    }
    if (overflowed) bytes_.clear();
    return !overflowed;
  }

  template <class Counter>
  static void empty_into(TallyBlock<WeightT>& block, std::vector<Counter>& table, Key first_key) {
    constexpr Index stretch = (Form::valued ? 8192 : 2048) / sizeof(Counter);  // cleared while it is still in the cache
    const Index slots = std::ssize(table) / 2;
    for (Index first = 0; first < slots; first += stretch) {
      const Index count = std::min(stretch, slots - first);
      if constexpr (!Form::valued) {  // a table of wide counters is often a few large ties
        const bool has_rows = vectorised([count, negatives = &table[first], positives = &table[slots + first]] {
          Counter any = 0;
          for (Index i = 0; i < count; ++i) any |= negatives[i] | positives[i];
          return any != 0;
        });
        if (!has_rows) continue;
      }
      add_table(block, first_key + first, &table[slots + first], &table[first], count);
      for (const Index start : {first, slots + first})
        std::memset(static_cast<void*>(&table[start]), 0, count * sizeof(Counter));
    }
  }

  /// The top bit of the entries, if all have the same, as scores of one sign do.
  template <class Bucket>
  static std::optional<Key> shared_top_bit(const Bucket& bucket) {
    constexpr int bits = 8 * sizeof(Entry);
    if (bucket.stored_bits < bits) return 0;
    Entry ones = 0, zeros = 0;
    for (const bool positive : {false, true}) {
      bucket.visit(positive, [&](std::span<const Entry> chunk) {
        for (const Entry entry : chunk) {
          ones |= entry;
          zeros |= static_cast<Entry>(~entry);
        }
      });
    }
    return (ones & zeros) >> (bits - 1) != 0 ? std::nullopt : std::optional(Key{ones} >> (bits - 1) << (bits - 1));
  }

  /// A key that leaves a bit to spare takes its class along, and then the classes need no merging.
  template <class Bucket>
  void sort_with_classes(const Bucket& bucket, Key first_key, TallyBlock<WeightT>& block) {
    Entry* const words = room_for(bucket.size());
    const auto for_each_word = [&](auto take) {
      for (const bool positive : {false, true}) {
        bucket.visit(positive, [&](std::span<const Entry> chunk) {
          vectorised([chunk, positive, take] {
            for (const Entry entry : chunk) take(static_cast<Entry>(entry << 1 | Entry{positive}));
          });
        });
      }
    };
    if (sizeof(Entry) < 8 || bucket.stored_bits == 64) {  // whose top bits would split them badly
      Entry* out = words;
      for_each_word([&out](Entry word) { *out++ = word; });
      cpu::sort(std::span(words, bucket.size()));
      add_sorted(block, first_key, std::span<const Entry>(words, bucket.size()));
    } else if constexpr (sizeof(Entry) == 8) {
      constexpr int most_split_bits = 11;
      const int bits =
          std::min(static_cast<int>(std::bit_width(static_cast<std::size_t>(bucket.size()) / digit_sort_words)),
                   most_split_bits);
      const int shift = bucket.stored_bits + 1 - bits;
      ends_.assign((std::size_t{1} << bits) + 1, 0);
      for_each_word([counts = ends_.data() + 1, shift](Entry word) { ++counts[word >> shift]; });
      std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
      for_each_word([ends = ends_.data(), shift, words](Entry word) {
        Entry* const place = words + ends[word >> shift]++;
        *place = word;
        __builtin_prefetch(reinterpret_cast<const char*>(place) + 64, 1, 2);
      });
      for (Index part = 0, begin = 0; part < Index{1} << bits; begin = ends_[part++]) {
        const std::span<Entry> own(words + begin, words + ends_[part]);
        sort_by_digits(own, spare_);
        add_sorted(block, first_key, std::span<const Entry>(own));
      }
    }
  }

  std::unique_ptr<Entry[]> sorted_;
  Index capacity_ = 0;
  std::vector<std::uint64_t> spare_;
  std::vector<Index> ends_;
  ByteTable bytes_;
  std::vector<std::uint32_t> counters_;
  std::vector<WeightT> weights_;
  PositiveRanks<WeightT> ranks_;
};

}  // namespace scoresweep::detail::cpu
