#include "backend/cpu/cpu_backend.hpp"

#include <new>

#include "backend/cpu/lists/arena.hpp"
#include "backend/cpu/parts.hpp"
#include "backend/cpu/prefetch.hpp"
#include "platform/machine.hpp"
#include "platform/vectors.hpp"

namespace scoresweep::detail {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const cpu::CpuResources& resources) : resources_(resources) {}

  BackendLimits limits() const override {
    const auto [threads, budget] = resources_;
    return {.batch_cells = lesser(Index{lesser(threads, 16)} << 20, BackendLimits::cells_within(budget)),
            .tally_entries = 1 << 15,
            .dense_classes = BackendLimits::classes_within(budget / threads, 1024),
            .store_bytes = budget / 8 * 5,
            .sweepers = threads,
            .cached_rows = Index{lesser(threads, 16)} << 14};
  }
  Buffer allocate(Index bytes) override {
    constexpr Index least_huge_bytes = 4 << 20;
    constexpr auto alignment = static_cast<std::align_val_t>(cpu::line_bytes);
    if (bytes >= least_huge_bytes) return cpu::map_huge_pages(bytes);
    return {::operator new(bytes, alignment), [](void* memory) { ::operator delete(memory, alignment); }};
  }
  void copy(void* to, Memory /*where*/, const void* from, Index bytes) override { std::memcpy(to, from, bytes); }
  void run(const RowJob& job) override { cpu::run(job, resources_.threads); }

 private:
  Either<RowStore> new_store(const StoreLayout& layout, bool weighted) override {
    if (weighted) return cpu::make_store<Weight>(layout, resources_);
    return cpu::make_store<Count>(layout, resources_);
  }
  Either<Accumulator> new_accumulator(Index slots, bool weighted) override {
    if (weighted) return cpu::make_accumulator<Weight>(slots, resources_.threads);
    return cpu::make_accumulator<Count>(slots, resources_.threads);
  }
  Either<Sweepable> new_tally(const EitherTally& tally) override {
    return std::visit([](const auto& range) -> Either<Sweepable> { return cpu::load(range); }, tally);
  }

  cpu::CpuResources resources_;
};

}  // namespace

std::vector<Device> describe_cpu() {
  const char* const vectors = has_avx512() ? ", AVX-512" : has_avx2() ? ", AVX2" : has_neon() ? ", NEON" : "";
  return {{.backend = "cpu",
           .name = std::to_string(available_threads()) + " threads" + vectors,
           .memory_bytes = static_cast<std::uint64_t>(available_memory()),
           .usable = true}};
}

std::vector<StartedBackend> start_cpu(const Resources& resources) {
  std::vector<StartedBackend> started;
  started.push_back({std::make_unique<CpuBackend>(cpu::CpuResources{resources.threads, resources.memory})});
  return started;
}

}  // namespace scoresweep::detail
