// The carries and the folds from one read of the sorted words, for rows that count once in one segment.
//
// A block stages some pieces in shared memory, and several threads walk each. They walk twice: to count, and once the
// blocks before have said what lies above, to fold.
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "fused_fold.cuh"

namespace scoresweep::detail::gpu {
namespace {

using Tiles = cub::ScanTileState<Carry<Count>>;

/// A block's words. One word of padding after each thread's share puts the threads on different banks.
template <class Word>
struct Staged {
  static constexpr int thread_words = 256 / sizeof(Word);
  static constexpr int piece_threads = fused_piece_entries / thread_words;
  static constexpr int block_pieces = block_threads / piece_threads;
  static constexpr int capacity = block_threads * (thread_words + 1) + 1;  // with the word after, to see if a tie ends

  Word* words;
  Index first;
  Index size;
  Index front_size;
  int key_bits;

  __device__ Word& at(Index index) const {
    const auto place = static_cast<unsigned>(index - first);
    return words[place + place / thread_words];
  }
  __device__ TallyEntry<Count> operator[](Index index) const {
    return entry_of<Count>(at(index), index >= front_size, key_bits);
  }
};

__global__ void start_tiles_kernel(Tiles tiles, int count) { tiles.InitializeStatus(count); }

template <class Word>
__global__ void __launch_bounds__(block_threads) fused_kernel(FusedFold job, Tiles tiles) {
  using Stage = Staged<Word>;
  using Scan = cub::BlockScan<Carry<Count>, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  using LookBack = cub::TilePrefixCallbackOp<Carry<Count>, AddUp, Tiles>;
  using Reduce = cub::WarpReduce<Sums<Count>, Stage::piece_threads>;
  __shared__ Word words[Stage::capacity];
  __shared__ Index starts[Stage::block_pieces + 1];
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ typename LookBack::TempStorage look_back_storage;
  __shared__ typename Reduce::TempStorage reduce_storage[Stage::block_pieces];

  const Index first_piece = Index{blockIdx.x} * Stage::block_pieces;
  if (threadIdx.x <= Stage::block_pieces)
    starts[threadIdx.x] = job.starts[lesser(first_piece + threadIdx.x, job.pieces)];
  __syncthreads();
  const Stage staged{words, starts[0], job.entries.size, job.entries.front_size, job.entries.key_bits};
  const Index staged_end = lesser(starts[Stage::block_pieces] + 1, staged.size);
  for (Index index = staged.first + threadIdx.x; index < staged_end; index += block_threads)
    staged.at(index) = job.entries.word_at<Word>(index);
  __syncthreads();

  const unsigned own_piece = threadIdx.x / Stage::piece_threads, share = threadIdx.x % Stage::piece_threads;
  const Index begin = lesser(starts[own_piece] + share * Stage::thread_words, starts[own_piece + 1]);
  const Index end = lesser(begin + Stage::thread_words, starts[own_piece + 1]);
  Carry<Count> own, before;
  if (begin < end) own = carry_of<Count>(staged, begin, end, begin == 0);
  if (blockIdx.x == 0) {
    Carry<Count> whole;
    Scan(scan_storage).ExclusiveScan(own, before, Carry<Count>{}, AddUp{}, whole);
    if (threadIdx.x == 0) tiles.SetInclusive(0, whole);
  } else {
    LookBack look_back(tiles, look_back_storage, AddUp{}, static_cast<int>(blockIdx.x));
    Scan(scan_storage).ExclusiveScan(own, before, AddUp{}, look_back);
  }

  const Index piece = first_piece + own_piece;
  if (share + 1 == Stage::piece_threads && piece < job.pieces) job.carries[piece] = before + own;
  Sums<Count> sums;
  if (begin < end) {
    walk_steps<Count>(staged, begin, end, before.closed, before.open,
                      [&](const Step<Count>& step, const Counts<Count>& above) {
                        fold_step(sums, job.plan, step, above, job.entries.total);
                      });
  }
  sums = Reduce(reduce_storage[own_piece]).Reduce(sums, AddUp{});
  if (share != 0 || piece >= job.pieces) return;
  job.slots[piece] = job.cuts.section_of(0, staged[begin].key);
  job.sums[piece] = sums;
}

template <class Word>
void run_as(const Context& context, const FusedFold& job) {
  const auto blocks = static_cast<int>(ceil_div(job.pieces, Staged<Word>::block_pieces));
  std::size_t bytes = 0;
  check(Tiles::AllocationSize(blocks, bytes), "folding");
  const Buffer memory = context.allocate(static_cast<Index>(bytes));
  Tiles tiles;
  check(tiles.Init(blocks, memory.get(), bytes), "folding");
  launch(context, "folding", start_tiles_kernel, threads_for(blocks), tiles, blocks);
  launch(context, "folding", fused_kernel<Word>, {blocks}, job, tiles);
}

}  // namespace

void run(const Context& context, const FusedFold& job) {
  (job.entries.form == Form::words32 ? run_as<std::uint32_t> : run_as<std::uint64_t>)(context, job);
}

}  // namespace scoresweep::detail::gpu
