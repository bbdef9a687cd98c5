#include "io/arrays/array_bytes.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>

#include "scoresweep/error.hpp"

namespace scoresweep::detail {

std::shared_ptr<std::uint8_t> map_file(const File& file, const std::string& name) {
  const Index size = file.size();
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED)
    throw MachineError(fmt::format("cannot map {}: {}", name, std::generic_category().message(errno)));
  return {static_cast<std::uint8_t*>(start), [size](void* mapped) { munmap(mapped, size); }};
}

StoredBytes::StoredBytes(std::string name, std::unique_ptr<Source> source, const ArrayLayout& layout, Index bytes,
                         const TableOptions& options)
    : name_(std::move(name)), source_(std::move(source)), bytes_(bytes), options_(options) {
  if (layout.data_bytes) require_length(*layout.data_bytes);
  const std::shared_ptr<File> file = source_->file();
  if (!file) {
    source_->skip(layout.data_offset);
    return;
  }
  if (!layout.data_bytes) require_length(file->size() - layout.data_offset);
  offset_ = layout.data_offset;
  if (bytes == 0) return;
  map_ = map_file(*file, name_);
  constexpr Index two_huge_pages = 4 << 20;  // of each file, which with a file for each model could pass the budget
  if (options.sequences * two_huge_pages > options.memory / 2) madvise(map_.get(), offset_ + bytes, MADV_NOHUGEPAGE);
}

void StoredBytes::require_length(Index found) const {
  if (found == bytes_) return;
  throw InputError(
      fmt::format("{} should hold {} bytes of data, but holds {}\n{}", name_, bytes_,
                  found < bytes_ ? std::to_string(found) : "more",
                  found < bytes_ ? "It is cut short: copy or save it again." : "Save one array to each file."));
}

void StoredBytes::require_at_least(Index bytes) {
  const Index found = is_mapped() ? bytes : std::ssize(source_->peek(bytes));
  if (found < bytes) require_length(found);
}

void StoredBytes::map() {
  if (is_mapped()) return;
  const std::shared_ptr<File> copy = spool(*source_, options_);
  require_length(copy->size());
  map_ = map_file(*copy, name_);
}

const std::uint8_t* StoredBytes::range(Index begin, Index end) {
  if (is_mapped()) {  // unmaps what has been read, so that the file does not count as this process's memory
    constexpr Index page_multiple = 1 << 16;  // a multiple of every page size in use
    const Index done = (offset_ + begin) / page_multiple * page_multiple;
    if (done > position_) madvise(map_.get() + position_, done - position_, MADV_DONTNEED);
    position_ = done;
    return map_.get() + offset_ + begin;
  }
  source_->skip(begin - position_);
  for (Index held = 0; held < end - begin;) {  // grows only as the data bears the header out
    const Index wanted = std::min(end - begin - held, std::max(held, options_.block_bytes));
    if (std::ssize(buffer_) < held + wanted) buffer_.resize(held + wanted);
    const Index got = source_->read(&buffer_[held], wanted);
    held += got;
    if (got < wanted) require_length(begin + held);
  }
  position_ = end;
  if (end == bytes_) require_length(end + std::ssize(source_->peek(1)));  // which also has checksums verified
  return buffer_.data();
}

}  // namespace scoresweep::detail
