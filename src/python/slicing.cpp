// What Python needs to know of `where`, `by` and `buckets`: the columns that they name, and the edges of quantiles.
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <array>

#include "engine/filter/predicate.hpp"
#include "python/arguments.hpp"
#include "python/summaries.hpp"
#include "tasks/slices/quantiles.hpp"

namespace scoresweep::detail::python {
namespace {

/// QuantileEdges, of the rows that meet the conditions.
class FilteredQuantiles {
 public:
  FilteredQuantiles(const std::string& bucketing, const std::vector<std::string>& where, const nb::dict& resources)
      : edges_(Bucketing::parse(bucketing), resources_of(resources)) {
    for (const std::string& text : where) predicates_.emplace_back(Condition::parse(text));
  }

  /// The views are of host memory.
  void add(const nb::dict& views) {
    BatchReader reader(views);
    ArrayView values;
    std::vector<ArrayView> where;
    reader.take("buckets", values);
    reader.take("where", where);
    unlocked([&] { edges_.add(predicates_.empty() ? values : kept_of(values, where)); });
  }

  nb::bytes to_bytes() {
    return bytes_written_by([&](File& file) {
      unlocked([&] {
        Archive archive;
        archive.compact = true;
        edges_.write(archive);
        write_summary(archive, &file);
      });
    });
  }
  void merge_file(const nb::bytes& path) {
    unlocked([&, name = std::string(path.c_str())] {
      const Archive archive = read_summary(name);
      ArchiveReader in(archive);
      edges_.merge_from(in);
    });
  }

  std::string with_edges() {
    std::string text;
    unlocked([&] { text = edges_.with_edges(); });
    return text;
  }

 private:
  static Resources resources_of(const nb::dict& given) {
    Resources resources;
    take_options(given, &resources);
    return resources;
  }

  ArrayView kept_of(ArrayView values, const std::vector<ArrayView>& where) {
    std::vector<std::uint8_t> mask(values.size, 1);
    for (std::size_t index = 0; index < predicates_.size(); ++index)
      predicates_[index].narrow(where.at(index), TextType::text, mask.data(), 1);
    kept_.resize(values.size * bytes_of(values.type));
    with_word(values.type, [&]<class Word>(Word) {
      const std::span all(static_cast<const Word*>(values.data), mask.size());
      values.size = 0;
      for (std::size_t row = 0; row < all.size(); ++row) {
        reinterpret_cast<Word*>(kept_.data())[values.size] = all[row];
        values.size += mask[row];
      }
    });
    values.data = kept_.data();
    return values;
  }

  QuantileEdges edges_;
  std::vector<Predicate> predicates_;
  Bytes kept_;
};

}  // namespace

void bind_slicing(nb::module_& module) {
  nb::class_<FilteredQuantiles>(module, "QuantileEdges")
      .def(nb::init<const std::string&, const std::vector<std::string>&, const nb::dict&>())
      .def("add", &FilteredQuantiles::add)
      .def("to_bytes", &FilteredQuantiles::to_bytes)
      .def("merge_file", &FilteredQuantiles::merge_file)
      .def("with_edges", &FilteredQuantiles::with_edges);
  module.def("condition_of", [](const std::string& text) {
    using enum Comparison;
    const Condition condition = Condition::parse(text);
    const bool is_inequality =
        std::ranges::count(std::array{below, at_most, above, at_least}, condition.comparison) > 0;
    return std::pair(condition.column, is_inequality);
  });
  module.def("bucketing_of", [](const std::string& text) {
    const Bucketing bucketing = Bucketing::parse(text);
    return std::pair(bucketing.column, bucketing.quantiles);
  });
  module.def("columns_of", [](std::vector<std::string> by, std::vector<std::string> crosses) {
    Options options;
    options.by = std::move(by);
    options.crosses = std::move(crosses);
    return columns_of(options);
  });
}

}  // namespace scoresweep::detail::python
