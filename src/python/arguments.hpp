// Keyword options and batches, from Python's values.
#pragma once

#include <deque>

#include "python/binding.hpp"
#include "schema/option.hpp"

namespace scoresweep::detail::python {

/// Sets the members that `given` names. Raises TypeError for an unknown name or a value of the wrong type.
void take_options(const nb::dict& given, AnyOptions options);

/// A view of host memory, as a batch's dict holds them.
nb::tuple tuple_of(const MatrixView& view);

/// Reads a dict from a batch's members to their views. It must outlive the batch, whose names it holds.
class BatchReader {
 public:
  explicit BatchReader(nb::dict views) : views_(std::move(views)) {}

  void read(BinaryBatch& batch);
  void read(MulticlassBatch& batch);
  void read(MultilabelBatch& batch);
  void read(CompareBatch& batch);
  void read(MulticlassCompareBatch& batch);

  void take(const char* member, MatrixView& view);
  void take(const char* member, ArrayView& view);
  template <class View>
  void take(const char* member, std::vector<View>& views) {
    const auto item = [&](std::size_t index) { return std::string(member) + '.' + std::to_string(index); };
    for (std::size_t index = 0; views_.contains(item(index).c_str()); ++index)
      take(item(index).c_str(), views.emplace_back());
  }

 private:
  MatrixView view_of(nb::handle view);
  template <class Batch>
  void take_shared(Batch& batch);
  template <class Batch>
  void take_two_classes(Batch& batch);

  nb::dict views_;
  std::deque<std::vector<std::string>> names_;
};

}  // namespace scoresweep::detail::python
