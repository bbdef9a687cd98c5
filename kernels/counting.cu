// Histograms: of (actual, predicted) pairs, and of 8- and 16-bit scores, which then need no sort.
#include <algorithm>

#include "entries.hpp"
#include "launch.cuh"
#include "parts.hpp"

namespace scoresweep::detail::gpu {
namespace {

constexpr Index shared_limit = 40 << 10;  // what any card gives a block without asking, less the census
constexpr Index least_tile_rows = 4096;

template <class Mass>
using SharedCounter = std::conditional_t<is_weight<Mass>, double, unsigned>;

struct PairSource {
  PairBatch batch;
  Index classes;

  __host__ __device__ Index size() const { return batch.rows; }
  template <class Mass>
  __device__ Index read(Index row, Mass& mass, Census& census) const {
    return batch.read(row, classes, mass, census);
  }
};

struct ScoreSource {
  ScoreBatch batch;
  StoreLayout layout;

  __host__ __device__ Index size() const { return batch.cells(); }
  __device__ Index read(Index cell, Count& /*mass*/, Census& census) const {
    const Index column = batch.column_of(cell);
    const TallyEntry<Count> entry = read_cell<Count>(batch, layout, cell - column * batch.rows, column, census);
    return entry.tied.empty() ? -1 : static_cast<Index>(2 * entry.key + entry.tied.positives);
  }
};

/// What the lanes in `peers` add together. The whole warp calls it.
__device__ unsigned sum_of_peers(unsigned peers, Count /*one*/) { return __popc(peers); }
__device__ double sum_of_peers(unsigned peers, Weight own) {
  double sum = 0;
  for (int lane = 0; lane < warp_threads; ++lane) {
    const double weight = __shfl_sync(whole_warp, own.high, lane);
    sum += (peers >> lane & 1) != 0 ? weight : 0;
  }
  return sum;
}

/// Lanes that hit one bin add once between them, so an accurate model does not queue on the diagonal.
/// With `shared_bins`, a block counts its tile in shared memory first.
template <class Mass, class Source>
__global__ void count_kernel(Source source, Index tile_rows, int shared_bins, Mass* bins, Census* total) {
  extern __shared__ double shared[];
  auto* const counters = reinterpret_cast<SharedCounter<Mass>*>(shared);
  for (auto bin = static_cast<int>(threadIdx.x); bin < shared_bins; bin += block_threads) counters[bin] = 0;
  __syncthreads();

  Census census;
  const Index begin = blockIdx.x * tile_rows;
  const Index end = lesser(begin + tile_rows, source.size());
  for (Index first = begin; first < end; first += block_threads) {
    const Index row = first + threadIdx.x;
    Mass mass{};
    const auto bin = static_cast<int>(row < end ? source.read(row, mass, census) : -1);
    const unsigned peers = __match_any_sync(whole_warp, bin);
    const SharedCounter<Mass> amount = sum_of_peers(peers, mass);
    if (bin < 0 || lane_index() != __ffs(static_cast<int>(peers)) - 1) continue;
    if (shared_bins > 0) {
      atomicAdd(&counters[bin], amount);
    } else {
      add_to(&bins[bin], amount);
    }
  }
  __syncthreads();
  for (auto bin = static_cast<int>(threadIdx.x); bin < shared_bins; bin += block_threads) {
    if (counters[bin] != 0) add_to(&bins[bin], counters[bin]);
  }
  report_census(census, total);
}

__global__ void pair_score_kernel(PairBatch batch, std::uint64_t* scores, std::int8_t* codes) {
  if (thread_index() < batch.rows) batch.write_as_score(thread_index(), scores, codes);
}

template <class Mass>
struct Histogram {
  DeviceArray<Mass> bins;
  DeviceArray<Census> census;

  Histogram(const Context& context, Index size)
      : bins(context.filled<Mass>(size)), census(context.upload(std::vector<Census>(1))) {}

  template <class Source>
  void add(const Context& context, const Source& source) {
    constexpr Index counter_bytes = sizeof(SharedCounter<Mass>);
    const Index shared_bins = bins.size() * counter_bytes <= shared_limit ? bins.size() : 0;
    const Index tile_rows = std::max(least_tile_rows, 2 * shared_bins);  // so that emptying the counters pays
    launch(context, "counting", count_kernel<Mass, Source>,
           {ceil_div(source.size(), tile_rows), shared_bins * counter_bytes}, source, tile_rows,
           static_cast<int>(shared_bins), bins.data(), census.data());
  }
};

template <class Mass>
class Counter final : public PairCounter<Mass> {
 public:
  Counter(const Context& context, Index classes)
      : context_(context), classes_(classes), histogram_(context, classes * classes) {}

  void add(const PairBatch& batch) override { histogram_.add(context_, PairSource{batch, classes_}); }
  Census census() override { return context_.read(histogram_.census.data()); }
  std::vector<Mass> cells() override { return context_.download(histogram_.bins.data(), histogram_.bins.size()); }

 private:
  const Context& context_;
  Index classes_;
  Histogram<Mass> histogram_;
};

class HistogramStore final : public EntrySweeper<Count, RowStore<Count>> {
 public:
  HistogramStore(const Context& context, const StoreLayout& layout)
      : EntrySweeper(context), layout_(layout), histogram_(context, Index{2} << layout.codec.key_bits()) {}

  void add(const ScoreBatch& batch) override { histogram_.add(context(), ScoreSource{batch, layout_}); }
  Census census() override { return context().read(histogram_.census.data()); }
  Index bytes_with(Index /*more*/) const override { return histogram_.bins.size() * Index{sizeof(Count)}; }

 private:
  Entries<Count> sorted_entries() override {
    return {Form::histogram, census().rows > 0 ? histogram_.bins.size() / 2 : 0, histogram_.bins.data()};
  }

  StoreLayout layout_;
  Histogram<Count> histogram_;
};

}  // namespace

std::unique_ptr<RowStore<Count>> make_histogram_store(const Context& context, const StoreLayout& layout) {
  return std::make_unique<HistogramStore>(context, layout);
}

template <class Mass>
std::unique_ptr<PairCounter<Mass>> make_counter(const Context& context, Index classes) {
  return std::make_unique<Counter<Mass>>(context, classes);
}

template std::unique_ptr<PairCounter<Count>> make_counter(const Context&, Index);
template std::unique_ptr<PairCounter<Weight>> make_counter(const Context&, Index);

void write_pairs_as_scores(const Context& context, const PairBatch& batch, std::uint64_t* scores, std::int8_t* codes) {
  launch(context, "pairing classes", pair_score_kernel, threads_for(batch.rows), batch, scores, codes);
}

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, pair_score_kernel);
}

}  // namespace scoresweep::detail::gpu
