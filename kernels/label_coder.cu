// Codes labels that are already on the device.
#include "launch.cuh"
#include "parts.hpp"

namespace scoresweep::detail::gpu {
namespace {

constexpr Index stranger_slots = 16;  // more than enough to tell two labels from three, and to name a few
constexpr Key unclaimed = ~Key{0};

/// `keys` and `first_rows` go on past the table's `size` with slots that other labels claim, and one last slot for
/// the label whose key looks unclaimed.
struct Lookup {
  Codec codec;
  Index size;
  Key* keys;
  std::uint64_t* first_rows;
  const std::int32_t* codes;
  std::int32_t otherwise;

  /// -1 if all slots are taken by others.
  __device__ Index slot_of(Key key) const {
    const Index slot = first_failing(0, size, [&](Index index) { return keys[index] < key; });
    if (slot < size && keys[slot] == key) return slot;
    if (key == unclaimed) return size + stranger_slots;
    for (Index spare = size; spare < size + stranger_slots; ++spare) {
      const Key owner = keys[spare] != unclaimed ? keys[spare] : atomicCAS(as_atomic(&keys[spare]), unclaimed, key);
      if (owner == unclaimed || owner == key) return spare;
    }
    return -1;
  }
};

template <class Code>
__global__ void code_kernel(Lookup lookup, Matrix labels, Index rows, Index first_row, Code* codes) {
  const Index cell = thread_index();
  if (cell >= rows * labels.columns) return;
  const Index row = labels.columns == 1 ? cell : cell / labels.columns;
  const std::uint64_t bits = labels.bits(labels.start_of(row) + (cell - row * labels.columns) * labels.inner);
  if (lookup.codec.is_nan(bits)) {
    codes[cell] = missing_label;
    return;
  }
  const Index slot = lookup.slot_of(lookup.codec.key(bits));
  codes[cell] = static_cast<Code>(slot >= 0 && slot < lookup.size ? lookup.codes[slot] : lookup.otherwise);
  const auto place = static_cast<std::uint64_t>(first_row + row);
  if (slot >= 0 && place < lookup.first_rows[slot]) atomicMin(as_atomic(&lookup.first_rows[slot]), place);
}

class Coder final : public DeviceLabelCoder {
 public:
  Coder(const Context& context, const LabelTable& table) : context_(context), codes_(context.upload(table.codes)) {
    std::vector<Key> keys = table.keys;
    keys.resize(keys.size() + stranger_slots + 1, unclaimed);
    keys_ = context.upload(keys);
    first_rows_ = context.filled<std::uint64_t>(keys_.size(), 0xFF);
    lookup_ = {table.codec, codes_.size(), keys_.data(), first_rows_.data(), codes_.data(), table.otherwise};
  }

  void code(const Matrix& labels, Index rows, Index first_row, void* codes, DataType code_type) override {
    const auto run = [&](auto* typed) {
      launch(context_, "coding labels", code_kernel<std::remove_pointer_t<decltype(typed)>>,
             threads_for(rows * labels.columns), lookup_, labels, rows, first_row, typed);
    };
    if (code_type == DataType::i8) return run(static_cast<std::int8_t*>(codes));
    run(static_cast<std::int32_t*>(codes));
  }

  std::vector<Sighting> sightings() override {
    const std::vector<Key> keys = context_.download(keys_.data(), keys_.size());
    const std::vector<std::uint64_t> rows = context_.download(first_rows_.data(), first_rows_.size());
    std::vector<Sighting> seen;
    for (std::size_t slot = 0; slot < keys.size(); ++slot) {
      if (rows[slot] != ~std::uint64_t{0}) seen.push_back({static_cast<Index>(rows[slot]), keys[slot]});
    }
    return seen;
  }

 private:
  const Context& context_;
  DeviceArray<std::int32_t> codes_;
  DeviceArray<Key> keys_;
  DeviceArray<std::uint64_t> first_rows_;
  Lookup lookup_{};
};

}  // namespace

std::unique_ptr<DeviceLabelCoder> make_label_coder(const Context& context, const LabelTable& table) {
  return std::make_unique<Coder>(context, table);
}

}  // namespace scoresweep::detail::gpu
