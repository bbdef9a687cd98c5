// Gives a thread to each item of row work.
#include "core/row_work.hpp"
#include "launch.cuh"
#include "parts.hpp"

namespace scoresweep::detail::gpu {
namespace {

template <class Work>
__global__ void work_kernel(Work work, Index items, Index lanes) {
  const Index thread = thread_index();
  if (thread >= items * lanes) return;
  if constexpr (InLanes<Work>) {
    work(thread % items, thread / items);
  } else {
    work(thread);
  }
}

template <class Work>
void run_kind(const Context& context, const Work& work) {
  Index lanes = 1;
  if constexpr (InLanes<Work>) lanes = work.lanes();
  launch(context, "working through rows", work_kernel<Work>, threads_for(work.items() * lanes), work, work.items(),
         lanes);
}

}  // namespace

void run(const Context& context, const RowWork& work) {
  std::visit([&](const auto& kind) { run_kind(context, kind); }, work.kind);
}

}  // namespace scoresweep::detail::gpu
