#include "cpu/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>

#include "core/machine.hpp"

namespace scoresweep::detail::cpu {
namespace {

constexpr Index huge_page = 2 << 20;
constexpr Index largest_slab = 16 * huge_page;

}  // namespace

void Arena::add_slab() {
  const Index size =
      std::clamp(static_cast<Index>(std::bit_floor<std::uint64_t>(bytes_ / 4)), 2 * chunk_bytes_, largest_slab);
  if (size < huge_page / 8) {
    const auto alignment = static_cast<std::align_val_t>(chunk_bytes_);
    slabs_.emplace_back(::operator new(size, alignment),
                        [alignment](void* slab) { ::operator delete(slab, alignment); });
    next_ = static_cast<std::byte*>(slabs_.back().get());
    end_ = next_ + size;
  } else {
    const Index usable = std::max(size, huge_page);
    const Index mapped = usable + huge_page;
    void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    slabs_.emplace_back(start, [mapped](void* slab) { munmap(slab, mapped); });
    next_ = static_cast<std::byte*>(start) + (-reinterpret_cast<std::uintptr_t>(start) & (huge_page - 1));
    end_ = next_ + usable;
    prefer_huge_pages(next_, usable);
  }
  bytes_ += end_ - next_;
}

}  // namespace scoresweep::detail::cpu
