// Rows are encoded and appended as they come, and radix-sorted once, when they are swept.
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/sequence.h>
#include <thrust/system_error.h>

#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "entries.hpp"
#include "launch.cuh"
#include "parts.hpp"

namespace scoresweep::detail::gpu {
namespace {

constexpr int thread_items = 8;  // a block then takes its places with one atomic for a thousand rows

/// How many entries each end of the buffer holds, and what became of the rows.
struct Ledger {
  Count ends[2] = {};
  Count positives = 0;
  std::uint64_t ones = 0, zeros = 0;  ///< The bits that are 1 in some word, and 0 in some word.
  Census census;
};

/// The bits of the words, or of the keys, that a sort must read.
struct BitRange {
  int begin = 0;
  int end = 0;

  explicit BitRange(std::uint64_t varying)
      : begin(varying == 0 ? 0 : std::countr_zero(varying)), end(static_cast<int>(std::bit_width(varying))) {}
};

/// What some items add to the ledger, beside their places.
struct Notes {
  Count positives;
  std::uint64_t ones, zeros;

  __device__ Notes operator+(const Notes& other) const {
    return {positives + other.positives, ones | other.ones, zeros | other.zeros};
  }
};

/// Where entries are written.
struct Shelves {
  Index capacity;
  void* data;
  std::uint64_t* values;
  std::uint64_t* segments;
};

/// An entry, ready to write. `end` is 0 for the front, 1 for the back and -1 for none.
struct Item {
  int end = -1;
  std::uint64_t word = 0;
  std::uint64_t value = 0;
  std::uint64_t segment = 0;
};

/// A counted cell is two items, one for each class.
template <class Mass, Form form>
__device__ Item read_item(const ScoreBatch& batch, const StoreLayout& layout, Index index, Census& census) {
  const Index cell = layout.counted ? index / 2 : index;
  if (cell >= batch.cells()) return {};
  const bool second = layout.counted && index % 2 == 1;
  const Index column = batch.column_of(cell);
  Census found;
  const TallyEntry<Mass> entry = read_cell<Mass>(batch, layout, cell - column * batch.rows, column, found);
  if (!second) census += found;
  const bool positive = layout.counted ? second : !is_zero(entry.tied.positives);
  const Mass mass = positive ? entry.tied.positives : entry.tied.negatives;
  if (is_zero(mass)) return {};
  if (form == Form::valued) return {0, entry.key, std::uint64_t{positive} << 63 | pack(mass), entry.segment};
  const int key_bits = layout.codec.key_bits();
  const std::uint64_t upper = key_bits < 64 ? entry.segment << key_bits | entry.key : entry.key;
  return {static_cast<int>(upper >> (form == Form::words32 ? 31 : 63)), upper << 1 | std::uint64_t{positive}};
}

template <class Mass, Form form>
__global__ void append_kernel(ScoreBatch batch, StoreLayout layout, Shelves shelves, Ledger* ledger) {
  __shared__ unsigned block_count[2];
  __shared__ Count block_start[2];
  if (threadIdx.x < 2) block_count[threadIdx.x] = 0;
  __syncthreads();

  // Each warp takes consecutive places for each of its loads, so that its stores coalesce.
  Census census;
  Item items[thread_items];
  unsigned offsets[thread_items];
  const Index first = Index{blockIdx.x} * block_threads * thread_items + threadIdx.x;
#pragma unroll
  for (int i = 0; i < thread_items; ++i) {
    items[i] = read_item<Mass, form>(batch, layout, first + Index{i} * block_threads, census);
    const unsigned fronts = __ballot_sync(whole_warp, items[i].end == 0);
    const unsigned backs = __ballot_sync(whole_warp, items[i].end == 1);
    const int lane = lane_index();
    const unsigned start = lane < 2 ? atomicAdd(&block_count[lane], __popc(lane == 0 ? fronts : backs)) : 0;
    const unsigned earlier = (items[i].end == 1 ? backs : fronts) & ((1U << lane) - 1);
    offsets[i] = __shfl_sync(whole_warp, start, greater(items[i].end, 0)) + __popc(earlier);
  }
  __syncthreads();
  if (threadIdx.x < 2 && block_count[threadIdx.x] > 0) {
    block_start[threadIdx.x] = atomicAdd(as_atomic(&ledger->ends[threadIdx.x]), block_count[threadIdx.x]);
  }
  __syncthreads();

  Notes notes{};
#pragma unroll
  for (int i = 0; i < thread_items; ++i) {
    const Item& item = items[i];
    if (item.end < 0) continue;
    notes = notes + Notes{item.word & 1, item.word, ~item.word};
    const auto depth = static_cast<Index>(block_start[item.end] + offsets[i]);
    const Index place = item.end == 0 ? depth : shelves.capacity - 1 - depth;
    if (form == Form::words32) {
      static_cast<std::uint32_t*>(shelves.data)[place] = static_cast<std::uint32_t>(item.word);
    } else {
      static_cast<std::uint64_t*>(shelves.data)[place] = item.word;
    }
    if (form == Form::valued) shelves.values[place] = item.value;
    if (form == Form::valued && shelves.segments != nullptr) shelves.segments[place] = item.segment;
  }
  report_census(census, &ledger->census);
  using Reduce = cub::BlockReduce<Notes, block_threads>;
  __shared__ typename Reduce::TempStorage storage;
  notes = Reduce(storage).Reduce(notes, AddUp{});
  if (threadIdx.x != 0) return;
  add_to(&ledger->positives, notes.positives);
  atomicOr(as_atomic(&ledger->ones), notes.ones);
  atomicOr(as_atomic(&ledger->zeros), notes.zeros);
}

using Words = DeviceArray<std::uint64_t>;

/// Sorts the front and the back of a buffer of `capacity` words. They may end up in another buffer.
template <class Word>
void sort_ends(const Context& context, Words& data, Index capacity, Index front, Index back, std::uint64_t varying) {
  const BitRange bits(static_cast<Word>(varying) & ~Word{1});  // the class, in bit 0, needs no order
  if (bits.end == 0) return;
  const Words spare = context.array<std::uint64_t>(data.size());
  const auto sort = [&](Index first, Index size) {
    cub::DoubleBuffer<Word> words(reinterpret_cast<Word*>(data.data()) + first,
                                  reinterpret_cast<Word*>(spare.data()) + first);
    if (size < 2) return words;
    context.run_cub("sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, words, size, bits.begin, bits.end, context.stream());
    });
    return words;
  };
  cub::DoubleBuffer<Word> larger = sort(0, front), smaller = sort(capacity - back, back);
  if (front < back) std::swap(larger, smaller);
  if (smaller.selector != larger.selector)
    context.copy(smaller.Alternate(), smaller.Current(), std::min(front, back) * Index{sizeof(Word)},
                 cudaMemcpyDeviceToDevice);
  if (larger.selector != 0) data = spare;
}

/// A stable sort by the bits of `keys` that may vary.
void sort_pairs(const Context& context, Words& keys, Words& values, Index size, std::uint64_t varying) {
  const BitRange bits(varying);
  if (bits.end == 0) return;
  Words spare_keys = context.array<std::uint64_t>(keys.size());
  Words spare_values = context.array<std::uint64_t>(values.size());
  cub::DoubleBuffer<std::uint64_t> key_pair(keys.data(), spare_keys.data());
  cub::DoubleBuffer<std::uint64_t> value_pair(values.data(), spare_values.data());
  context.run_cub("sorting", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_pair, value_pair, size, bits.begin, bits.end,
                                           context.stream());
  });
  if (key_pair.selector != 0) keys = spare_keys;
  if (value_pair.selector != 0) values = spare_values;
}

/// Sorts three arrays by the first, stably.
void sort_triples(const Context& context, Words& keys, Words& second, Words& third, Index size, std::uint64_t varying) {
  const DeviceScope scope(context.device());
  const auto policy = thrust::cuda::par_nosync.on(context.stream());
  try {
    Words order = context.array<std::uint64_t>(size);
    thrust::sequence(policy, order.data(), order.data() + size);
    sort_pairs(context, keys, order, size, varying);
    for (Words* const array : {&second, &third}) {
      const Words gathered = context.array<std::uint64_t>(array->size());
      thrust::gather(policy, order.data(), order.data() + size, array->data(), gathered.data());
      *array = gathered;
    }
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), "sorting");
  }
}

template <class Mass>
class SortingStore final : public EntrySweeper<Mass, RowStore<Mass>> {
 public:
  SortingStore(const Context& context, const StoreLayout& layout)
      : EntrySweeper<Mass, RowStore<Mass>>(context),
        layout_(layout),
        segment_bits_(segment_bits_of(layout)),
        ledger_(context.upload(std::vector<Ledger>(1))) {
    const int bits = segment_bits_ + layout.codec.key_bits();
    if (!is_weight<Mass> && !layout.counted && layout.segments != Segments::by_group && bits <= 64) {
      form_ = bits <= 32 ? Form::words32 : Form::words64;
    }
  }

  void add(const ScoreBatch& batch) override {
    const Index items = items_in(batch.cells());
    if (promised_ + items > capacity_) grow(capacity_for(items));
    promised_ += items;
    sorted_ = false;
    auto* kernel = append_kernel<Mass, Form::valued>;
    if constexpr (!is_weight<Mass>) {
      if (form_ == Form::words32) kernel = append_kernel<Mass, Form::words32>;
      if (form_ == Form::words64) kernel = append_kernel<Mass, Form::words64>;
    }
    launch(context(), "encoding scores", kernel, threads_for(ceil_div(items, thread_items)), batch, layout_,
           Shelves{capacity_, data_.data(), values_.data(), segments_.data()}, ledger_.data());
  }

  Census census() override { return context().read(ledger_.data()).census; }

  Index bytes_with(Index more) const override {
    constexpr Index sweep_bytes = 2;  // for each entry, in CUB's scratch memory or in the pieces
    const Index arrays = form_ != Form::valued ? 1 : 2 + Index{has_segments()};
    const Index items = items_in(more);
    return (promised_ + items > capacity_ ? capacity_for(items) : capacity_) *
           (2 * arrays * word_bytes() + sweep_bytes);
  }

 private:
  using EntrySweeper<Mass, RowStore<Mass>>::context;

  static int segment_bits_of(const StoreLayout& layout) {
    if (layout.segments == Segments::by_group) return 64;
    return static_cast<int>(
        std::bit_width(static_cast<std::uint64_t>(layout.segments == Segments::none ? 0 : layout.columns - 1)));
  }
  bool has_segments() const { return form_ == Form::valued && segment_bits_ > 0; }
  Index word_bytes() const { return form_ == Form::words32 ? 4 : 8; }
  Index items_in(Index cells) const { return layout_.counted ? 2 * cells : cells; }
  Index capacity_for(Index more) const {
    return std::max({promised_ + more, capacity_ + capacity_ / 2, items_in(layout_.expected_cells)});
  }
  std::byte* at(const Words& array, Index place) const {
    return reinterpret_cast<std::byte*>(array.data()) + place * word_bytes();
  }

  /// Waits for the device, unless nothing has been added yet.
  void grow(Index capacity) {
    const Ledger ledger = capacity_ > 0 ? context().read(ledger_.data()) : Ledger{};
    const auto front = static_cast<Index>(ledger.ends[0]), back = static_cast<Index>(ledger.ends[1]);
    const auto move = [&](Words& array) {
      const Words larger = context().template array<std::uint64_t>(ceil_div(capacity * word_bytes(), 8));
      context().copy(larger.data(), array.data(), front * word_bytes(), cudaMemcpyDeviceToDevice);
      context().copy(at(larger, capacity - back), at(array, capacity_ - back), back * word_bytes(),
                     cudaMemcpyDeviceToDevice);
      array = larger;
    };
    move(data_);
    if (form_ == Form::valued) move(values_);
    if (has_segments()) move(segments_);
    capacity_ = capacity;
    promised_ = front + back;
  }

  void sort(Index front, Index back, std::uint64_t varying) {
    if (has_segments()) {
      sort_triples(context(), data_, values_, segments_, front, varying);
      sort_triples(context(), segments_, data_, values_, front, ~std::uint64_t{0} >> (64 - segment_bits_));
    } else if (form_ == Form::valued) {
      sort_pairs(context(), data_, values_, front, varying);
    } else {
      (form_ == Form::words32 ? sort_ends<std::uint32_t> : sort_ends<std::uint64_t>)(context(), data_, capacity_, front,
                                                                                     back, varying);
    }
  }

  Entries<Mass> sorted_entries() override {
    const Ledger ledger = context().read(ledger_.data());
    const auto front = static_cast<Index>(ledger.ends[0]), back = static_cast<Index>(ledger.ends[1]);
    if (!sorted_ && front + back > 1) sort(front, back, ledger.ones & ledger.zeros);
    sorted_ = true;
    return {form_,
            front + back,
            data_.data(),
            at(data_, capacity_ - back),
            front,
            layout_.codec.key_bits(),
            values_.data(),
            segments_.data(),
            layout_.segments == Segments::by_group,
            form_ != Form::valued && segment_bits_ == 0
                ? Counts<Count>{ledger.positives, front + back - ledger.positives}
                : Counts<Count>{}};
  }

  StoreLayout layout_;
  int segment_bits_;
  Form form_ = Form::valued;
  DeviceArray<Ledger> ledger_;
  Words data_, values_, segments_;
  Index capacity_ = 0;
  Index promised_ = 0;  ///< The most entries that the batches so far can have made.
  bool sorted_ = false;
};

}  // namespace

template <class Mass>
std::unique_ptr<RowStore<Mass>> make_sorting_store(const Context& context, const StoreLayout& layout) {
  return std::make_unique<SortingStore<Mass>>(context, layout);
}

template std::unique_ptr<RowStore<Count>> make_sorting_store(const Context&, const StoreLayout&);
template std::unique_ptr<RowStore<Weight>> make_sorting_store(const Context&, const StoreLayout&);

}  // namespace scoresweep::detail::gpu
