#include "tasks/binary/rounds.hpp"

#include "core/poisson.hpp"

namespace scoresweep::detail {

void RowCensus::add(const KeptBatch& batch, const std::vector<Column>& scores, const Names& clusters) {
  for (Index row = 0; row < batch.rows; ++row) {
    const double weight = batch.weight(row);
    if (weight <= 0) continue;
    const Count copies = batch.copies != nullptr ? batch.copies[row] : 1;
    used += counts_of(batch.codes[row] > 0, copies);
    std::uint64_t hash = random_at(reinterpret_bits<std::uint64_t>(weight), 2 * copies + batch.codes[row]);
    if (batch.clusters != nullptr) {
      const std::string_view name = clusters[batch.clusters[row]];
      hash = random_at(hash, checksum_of({reinterpret_cast<const std::uint8_t*>(name.data()), name.size()}));
    }
    for (const Column& model : scores) hash = random_at(hash, model.bits(row));
    digest += hash;
  }
}

void RowCensus::write(Archive& out) const {
  for (const std::uint64_t number : {used.positives, used.negatives, digest}) out.put(number);
}

void RowCensus::merge_from(Reader& in) {
  used += {in.number(), in.number()};
  digest += in.number();
}

}  // namespace scoresweep::detail
