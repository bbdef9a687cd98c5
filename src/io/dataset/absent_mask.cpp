#include "io/dataset/absent_mask.hpp"

#include <algorithm>

#include "io/blocks.hpp"

namespace scoresweep::detail {
namespace {

class AbsentMaskTable final : public CountedTable {
 public:
  AbsentMaskTable(Index rows, std::vector<Index> shape, const TableOptions& options)
      : CountedTable("an absent mask"),
        rows_(rows),
        shape_(std::move(shape)),
        block_rows_(options.block_rows(options.block_bytes, ImageShape::of(shape_))) {
    if (rows > 0) set_columns({""});
    if (!options.negative.empty() && options.negative != "0") names_ = {options.negative};
  }

  std::vector<Index> row_shape(const Selection& /*selection*/) const override { return shape_; }
  Index extent(const Selection& /*selection*/) const override { return rows_; }

  Index read(std::span<const Selection> /*selections*/, std::span<Values> values) override {
    const Index count = std::min(block_rows_, std::min(end_, rows_) - next_);
    for (Values& own : values) {
      std::fill_n(room_for<std::uint8_t>(own, count), count, 0);
      view_numbers(own, DataType::u8, count, 1);
      own.view.values.names = names_;
    }
    next_ += count;
    return count;
  }

 private:
  Index rows_;
  std::vector<Index> shape_;
  Index block_rows_;
  std::vector<std::string> names_;  ///< Empty if the label is the number 0.
};

}  // namespace

std::unique_ptr<Table> absent_mask(Index rows, std::vector<Index> shape, const TableOptions& options) {
  return std::make_unique<AbsentMaskTable>(rows, std::move(shape), options);
}

}  // namespace scoresweep::detail
