// Turns a batch into a slab: a sample chooses the binades, a histogram sizes their buckets, and one pass that is not
// stable puts the rows there.
//
// A bin is a bucket of a slot. The bins of slots 0 and 1 take the leftover rows, for the two ends of a RowBuffer.
#include <algorithm>

#include "counting/slabs.hpp"
#include "row_reader.cuh"

namespace scoresweep::detail::gpu {
namespace {

// A partitioning block has a warp for each slot.
constexpr unsigned most_slots = most_block_threads / warp_threads;
constexpr unsigned thread_bins = binade_buckets / warp_threads;
constexpr unsigned thread_quads = 8, thread_rows = thread_quads * quad_rows;
constexpr unsigned leftover_bins = first_slot * binade_buckets;
constexpr int histogram_threads = 512;

struct Partition {
  RowSource source;
  unsigned rows;
  unsigned slots;
  SlabView slab;
  unsigned* cursors;  ///< For each bucket of the slab: first its size, and then its next free place.
  RowArrays leftovers;
  AppendTotals* totals;

  __device__ unsigned bins() const { return slots * binade_buckets; }
  __device__ unsigned buckets() const { return bins() - leftover_bins; }
};

/// Gives slots to the binades that hold most of a sample. Any choice gives the same result in the end.
__global__ void __launch_bounds__(binades) sample_kernel(Partition job) {
  constexpr unsigned thread_samples = 16;
  __shared__ unsigned counts[binades];
  const unsigned binade = threadIdx.x;
  counts[binade] = 0;
  for (unsigned bucket = threadIdx.x; bucket < job.buckets(); bucket += binades) job.cursors[bucket] = 0;
  __syncthreads();
#pragma unroll
  for (unsigned turn = 0; turn < thread_samples; ++turn) {
    // Multiples of the golden ratio spread evenly, and fall in step with no pattern in the rows.
    const unsigned row = __umulhi((turn * binades + threadIdx.x) * 0x9E3779B9U, job.rows);
    const unsigned bits = static_cast<const unsigned*>(job.source.batch.scores.data)[row];
    atomicAdd(&counts[job.source.codec.key(bits) >> binade_key_bits], 1);
  }
  __syncthreads();
  const unsigned own = counts[binade];
  unsigned slot = own > 0 ? first_slot : job.slots;
  for (unsigned other = 0; other < binades && slot < job.slots; ++other)
    slot += unsigned{counts[other] > own || (counts[other] == own && other < binade)};
  job.slab.slots[binade] = slot < job.slots ? slot : binade / (binades / 2);
}

/// The block's copy of the slab's slots. It can be read after a barrier.
__device__ const std::uint8_t* share_slots(const SlabView& slab) {
  __shared__ std::uint8_t slots[binades];
  for (unsigned binade = threadIdx.x; binade < binades; binade += blockDim.x) slots[binade] = slab.slots[binade];
  return slots;
}

__global__ void __launch_bounds__(histogram_threads, 2) histogram_kernel(Partition job, unsigned span_rows) {
  extern __shared__ unsigned counts[];
  for (unsigned bin = threadIdx.x; bin < job.bins(); bin += histogram_threads) counts[bin] = 0;
  const std::uint8_t* const slots = share_slots(job.slab);
  RowReader<std::uint32_t, Reading::first> reader(job.source, blockIdx.x, span_rows, job.totals);
  reader.read_all([&](unsigned key, unsigned /*positive*/) {
    atomicAdd(&counts[__byte_perm(key >> bucket_key_bits, slots[key >> binade_key_bits], 0x5540)], 1);
  });
  reader.notes.ones = reader.notes.zeros = ~0U;  // for all that is known of the leftovers
  reader.report<histogram_threads>();
  for (unsigned bucket = threadIdx.x; bucket < job.buckets(); bucket += histogram_threads) {
    if (const unsigned count = counts[leftover_bins + bucket]; count > 0) atomicAdd(&job.cursors[bucket], count);
  }
}

/// Turns the buckets' sizes into their starts.
__global__ void open_slab_kernel(Partition job) {
  const unsigned first = threadIdx.x * thread_bins;
  unsigned sizes[thread_bins], own = 0;
#pragma unroll
  for (unsigned i = 0; i < thread_bins; ++i) own += sizes[i] = job.cursors[first + i];
  const Prefix prefix = scan_block(own);
  unsigned start = prefix.before;
#pragma unroll
  for (unsigned i = 0; i < thread_bins; ++i) {
    job.slab.starts[first + i] = job.cursors[first + i] = start;
    start += sizes[i];
  }
  if (threadIdx.x == 0) job.slab.starts[job.buckets()] = prefix.total;
}

/// A block's shared memory while it partitions its tile of rows.
struct Stage {
  /// For each bin: its size, then its next free place in `rows`, and so at last its end. One more bin follows, for
  /// rows that do not count.
  unsigned* places;
  unsigned* shifts;  ///< For each bin: from a place in `rows` to one in the slab.
  unsigned* rows;  ///< A bin in the upper half, and a SlabRow or a leftover's place in the tile and class in the lower.

  static constexpr Index slot_bytes = (2 * binade_buckets + warp_threads * thread_rows) * sizeof(unsigned);
  static constexpr Index other_bytes = 16, declared_bytes = 2 << 10;

  __device__ Stage(unsigned* shared, unsigned bins) : places(shared), shifts(places + bins + 4), rows(shifts + bins) {}
};

/// Replaces the sizes of the stage's bins with their starts.
__device__ void scan_bins(const Stage& stage, unsigned bins) {
  uint4* const own = reinterpret_cast<uint4*>(stage.places) + Index{2} * threadIdx.x;
  const uint4 a = own[0], b = own[1];
  const unsigned a_sum = a.x + a.y + a.z + a.w;
  const Prefix prefix = scan_block(a_sum + b.x + b.y + b.z + b.w);
  const auto starts = [](unsigned at, uint4 sizes) {
    return make_uint4(at, at + sizes.x, at + sizes.x + sizes.y, at + sizes.x + sizes.y + sizes.z);
  };
  own[0] = starts(prefix.before, a);
  own[1] = starts(prefix.before + a_sum, b);
  if (threadIdx.x == 0) stage.places[bins] = prefix.total;
}

/// Takes places in the slab for each bin, two with each atomic. Blocks that run together thus write side by side, which
/// lets the cache join their short writes.
__device__ void reserve_bins(const Stage& stage, const Partition& job) {
  constexpr int pairs = thread_bins / 2;
  const unsigned first = warp_index() * binade_buckets + 2 * lane_index();
  if (first < leftover_bins) return;
  const unsigned* const ends = stage.places + first;
  auto* const cursors = reinterpret_cast<std::uint64_t*>(job.cursors + (first - leftover_bins));
  uint2 begins[pairs], sizes[pairs], places[pairs];
#pragma unroll
  for (int i = 0; i < pairs; ++i) {
    const uint2 end = reinterpret_cast<const uint2*>(ends)[Index{i} * warp_threads];
    begins[i] = {ends[2 * i * warp_threads - 1], end.x};
    sizes[i] = {end.x - begins[i].x, end.y - end.x};
    const auto both = reinterpret_bits<std::uint64_t>(sizes[i]);
    places[i] = reinterpret_bits<uint2>(both > 0 ? atomicAdd(as_atomic(&cursors[Index{i} * warp_threads]), both) : 0);
  }
  // Rows that have changed since the histogram must still stay within the slab.
  const auto shift = [&](unsigned place, unsigned size, unsigned begin) {
    return lesser(place, job.rows - size) - begin;
  };
#pragma unroll
  for (int i = 0; i < pairs; ++i) {
    reinterpret_cast<uint2*>(stage.shifts + first)[Index{i} * warp_threads] = {
        shift(places[i].x, sizes[i].x, begins[i].x), shift(places[i].y, sizes[i].y, begins[i].y)};
  }
}

/// Copies the stage's rows [begin, end) to the slab.
__device__ void write_slab_rows(const Stage& stage, unsigned begin, unsigned end, SlabRow* slab_rows) {
  const unsigned first = begin + warp_index() * warp_threads * thread_rows + lane_index();
  const auto write = [&](unsigned offset) {
    const unsigned row = stage.rows[first + offset];
    slab_rows[stage.shifts[row >> 16] + first + offset] = static_cast<SlabRow>(row);
  };
  if (first + (thread_rows - 1) * warp_threads < end) {
#pragma unroll
    for (unsigned i = 0; i < thread_rows; ++i) write(i * warp_threads);
  } else {
    for (unsigned offset = 0; first + offset < end; offset += warp_threads) write(offset);
  }
}

__global__ void __launch_bounds__(most_block_threads, 1) partition_kernel(Partition job) {
  extern __shared__ uint4 shared[];
  __shared__ Count leftover_depths[2];
  const unsigned bins = job.bins();
  const Stage stage(reinterpret_cast<unsigned*>(shared), bins);
  shared[threadIdx.x] = shared[blockDim.x + threadIdx.x] = {};
  const std::uint8_t* const slots = share_slots(job.slab);
  using Reader = RowReader<std::uint32_t, Reading::again>;
  Reader reader(job.source, blockIdx.x, blockDim.x * thread_rows, nullptr);

#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ < 750 || __CUDA_ARCH__ >= 1200)
  constexpr unsigned quads_in_flight = 2;  // four spill there
#else
  constexpr unsigned quads_in_flight = 4;
#endif
  const auto row_of = [](unsigned quad) { return Reader::row_of<thread_quads>(quad); };
  unsigned own[thread_rows];
#pragma unroll
  for (unsigned first = 0; first < thread_quads; first += quads_in_flight) {
    Quad<std::uint32_t> quads[quads_in_flight];
    reader.load(quads, row_of(first));
#pragma unroll
    for (unsigned q = first; q < first + quads_in_flight; ++q) {
      // A leftover's key is read again later. Until then its lane picks its bin, so that lanes do not queue.
      const unsigned stand_in = lane_index() << bucket_key_bits | row_of(q);
#pragma unroll
      for (unsigned i = 0; i < quad_rows; ++i) own[q * quad_rows + i] = bins << 16;
      reader.read(quads[q - first], row_of(q), [&](int i, unsigned key, unsigned positive) {
        const unsigned slot = slots[key >> binade_key_bits];
        own[q * quad_rows + i] = __byte_perm(2 * (slot < first_slot ? stand_in + i : key) + positive, slot, 0x4210);
      });
    }
  }

  const auto each_own = [&](auto visit) {
#pragma unroll
    for (unsigned i = 0; i < thread_rows; ++i) visit(own[i], &stage.places[own[i] >> 16]);
    __syncthreads();
  };
  each_own([](unsigned /*row*/, unsigned* size) { atomicAdd(size, 1); });
  scan_bins(stage, bins);
  __syncthreads();
  each_own([&](unsigned row, unsigned* place) { stage.rows[atomicAdd(place, 1)] = row; });

  const unsigned fronts = stage.places[binade_buckets - 1], leftovers = stage.places[leftover_bins - 1];
  if (const unsigned size = threadIdx.x == 0 ? fronts : leftovers - fronts; threadIdx.x < 2 && size > 0)
    leftover_depths[threadIdx.x] = atomicAdd(as_atomic(&job.totals->ends[threadIdx.x]), size);
  reserve_bins(stage, job);
  __syncthreads();

  write_slab_rows(stage, leftovers, stage.places[bins - 1], job.slab.rows);
  for (unsigned place = threadIdx.x; place < leftovers; place += blockDim.x) {
    const unsigned row = stage.rows[place];
    const bool at_back = place >= fronts;
    const Count depth = leftover_depths[at_back] + (at_back ? place - fronts : place);
    static_cast<unsigned*>(job.leftovers.data)[job.leftovers.place(at_back, depth)] =
        reader.key(static_cast<SlabRow>(row) >> 1) << 1 | (row & 1);
  }
}

/// Checks that every bucket was filled exactly.
__global__ void close_slab_kernel(Partition job) {
  const auto bucket = static_cast<unsigned>(thread_index());
  const Count end = job.slab.starts[bucket + 1], filled = job.cursors[bucket];
  if (filled != end) add_to(&job.totals->misplaced, greater(filled, end) - lesser(filled, end));
  if (bucket == 0) job.totals->buffered = job.totals->ends[0] + job.totals->ends[1];
}

}  // namespace

Index slab_bytes(Index rows) { return 2 * (rows + binades) + Index{8} * most_slots * binade_buckets; }

Slab partition(const Context& context, const ScoreBatch& batch, const Codec& codec, RowBuffer& leftovers) {
  const Index rows = batch.cells();
  const Index slots = std::min<Index>(
      (context.shared_bytes() - Stage::other_bytes - Stage::declared_bytes) / Stage::slot_bytes, most_slots);
  const Index buckets = (slots - first_slot) * binade_buckets;
  const Slab slab{context.array<SlabRow>(rows), context.array<std::uint16_t>(binades),
                  context.array<Count>(buckets + 1)};
  const auto cursors = context.array<unsigned>(buckets);
  const Partition job{{batch, codec}, static_cast<unsigned>(rows), static_cast<unsigned>(slots), slab.view(),
                      cursors.data(), leftovers.arrays(),          leftovers.device_totals()};

  launch(context, "sampling scores", sample_kernel, {1, 0, binades}, job);
  const unsigned span_rows = span_rows_for(context, rows, 2);
  launch(context, "sizing buckets", histogram_kernel,
         {ceil_div(rows, span_rows), slots * binade_buckets * Index{sizeof(unsigned)}, histogram_threads}, job,
         span_rows);
  launch(context, "opening a slab", open_slab_kernel, {1, 0, static_cast<int>(buckets / thread_bins)}, job);
  const auto threads = static_cast<int>(slots * warp_threads);
  launch(context, "partitioning", partition_kernel,
         {ceil_div(rows, Index{threads} * thread_rows), slots * Stage::slot_bytes + Stage::other_bytes, threads}, job);
  launch(context, "closing a slab", close_slab_kernel, threads_for(buckets), job);
  return slab;
}

}  // namespace scoresweep::detail::gpu
