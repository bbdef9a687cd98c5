#include "io/dataset/id_buckets.hpp"

#include "engine/store/run.hpp"
#include "io/source/source.hpp"

namespace scoresweep::detail {

std::uint64_t hash_of_id(std::string_view id) {
  return checksum_of({reinterpret_cast<const std::uint8_t*>(id.data()), id.size()});
}

void IdBuckets::add(const IdRow& row, std::uint64_t hash) {
  Bucket& bucket = buckets_[hash % count];
  const Index before = std::ssize(bucket.held.bytes);
  bucket.held.put(row.id);
  bucket.held.put(row.row);
  bucket.held.put(row.values);
  bucket.held.put(static_cast<std::uint64_t>(row.state));
  const Index added = std::ssize(bucket.held.bytes) - before;
  bucket.bytes += added;
  held_ += added;
  if (2 * held_ > memory_) spill();  // a vector may hold twice what it uses
}

void IdBuckets::spill() {
  if (!scratch_) scratch_ = open_scratch(options_);
  for (Bucket& bucket : buckets_) {
    const Index size = std::ssize(bucket.held.bytes);
    if (size > 0) bucket.spilled.emplace_back(scratch_->append(bucket.held.bytes.data(), size), size);
    bucket.held = {};
  }
  held_ = 0;
}

void IdBuckets::visit(int bucket, const std::function<void(const IdRow&)>& take) const {
  const auto take_all = [&](const Bytes& bytes) {
    for (Reader in(bytes); !in.done();)
      take({in.text(), static_cast<Index>(in.number()), in.text(), static_cast<IdRow::State>(in.number())});
  };
  Bytes buffer;
  for (const auto& [offset, size] : buckets_[bucket].spilled) {
    buffer.resize(size);
    scratch_->read(offset, buffer.data(), size);
    take_all(buffer);
  }
  take_all(buckets_[bucket].held.bytes);
}

}  // namespace scoresweep::detail
