#include "python/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/optional.h>

#include <set>

namespace scoresweep::detail::python {
namespace {

std::string shown(nb::handle value) { return nb::repr(value).c_str(); }

/// Returns false for a value of the wrong type.
bool take_value(const Option& option, const Target& target, nb::handle value) {
  return std::visit(
      [&]<class Place>(const Place& place) {
        // Choices, sizes such as "4G" and lists that the struct holds otherwise go by their words.
        constexpr bool is_plain = std::is_pointer_v<Place> && !std::is_same_v<Place, Families*>;
        if constexpr (is_plain) {
          if (nb::try_cast(value, *place)) return true;
          if (option.meaning != Option::Meaning::bytes && !std::is_same_v<Place, std::optional<std::string>*>)
            return false;
        }
        Words words(1);
        if (option.values == Option::Values::one ? !nb::try_cast(value, words[0]) : !nb::try_cast(value, words))
          return false;
        set_option(option, target, words);
        return true;
      },
      target);
}

[[noreturn]] void refuse_name(nb::handle name, AnyOptions options) {
  std::set<std::string_view> known;
  for (const Option& option : option_table()) {
    if (option.is_keyword && option.member.in(options).index() != 0) known.insert(option.name());
  }
  // Python itself takes these.
  if (known.contains("where")) known.insert({"against", "id", "pair_by", "require", "title"});
  if (known.contains("aupro")) known.insert("absent_mask");
  if (known.contains("at")) known.insert("at_from");
  throw nb::type_error(fmt::format("unknown option {}; there are {}", shown(name), fmt::join(known, ", ")).c_str());
}

}  // namespace

void take_options(const nb::dict& given, AnyOptions options) {
  for (const auto [name, value] : given) {
    const Option* const option = find_option(nb::cast<std::string>(name), options);
    if (option == nullptr) refuse_name(name, options);
    if (take_value(*option, option->member.in(options), value)) continue;
    throw nb::type_error(
        fmt::format("cannot use {}={}: wrong type, or out of range", option->name(), shown(value)).c_str());
  }
}

nb::tuple tuple_of(const MatrixView& view) {
  const ArrayView& values = view.values;
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(values.data), values.size, static_cast<int>(values.type),
                        false, texts_of(values.names), view.columns, view.inner, values.ordered, values.ticks_per_day);
}

MatrixView BatchReader::view_of(nb::handle view) {
  constexpr int address = 0, size = 1, type = 2, on_device = 3, names = 4, columns = 5, inner = 6, ordered = 7,
                ticks_per_day = 8;
  const auto fields = nb::cast<nb::tuple>(view);
  ArrayView values(pointer_to(nb::cast<std::uintptr_t>(fields[address])), nb::cast<Index>(fields[size]),
                   static_cast<DataType>(nb::cast<int>(fields[type])),
                   nb::cast<bool>(fields[on_device]) ? Memory::device : Memory::host);
  values.names = names_.emplace_back(nb::cast<std::vector<std::string>>(fields[names]));
  values.ordered = nb::cast<bool>(fields[ordered]);
  values.ticks_per_day = nb::cast<std::int64_t>(fields[ticks_per_day]);
  return {values, nb::cast<Index>(fields[columns]), nb::cast<Index>(fields[inner])};
}

void BatchReader::take(const char* member, MatrixView& view) {
  if (views_.contains(member)) view = view_of(views_[member]);
}

void BatchReader::take(const char* member, ArrayView& view) {
  if (views_.contains(member)) view = view_of(views_[member]).values;
}

template <class Batch>
void BatchReader::take_shared(Batch& batch) {
  take("labels", batch.labels);
  take("scores", batch.scores);
  take("weights", batch.weights);
  take("by", batch.by);
  take("where", batch.where);
}

template <class Batch>
void BatchReader::take_two_classes(Batch& batch) {
  take_shared(batch);
  take("positives", batch.positives);
  take("negatives", batch.negatives);
  take("groups", batch.groups);
  take("clusters", batch.clusters);
  take("predicted", batch.predicted);
}

void BatchReader::read(BinaryBatch& batch) { take_two_classes(batch); }

void BatchReader::read(MulticlassBatch& batch) {
  take_shared(batch);
  take("predicted", batch.predicted);
  take("one_hot", batch.one_hot);
  take("groups", batch.groups);
  take("clusters", batch.clusters);
}

void BatchReader::read(MultilabelBatch& batch) {
  take_shared(batch);
  take("label_lists", batch.label_lists);
  ArrayView offsets;
  take("label_offsets", offsets);
  batch.label_offsets = {static_cast<const std::int64_t*>(offsets.data), static_cast<std::size_t>(offsets.size)};
}

void BatchReader::read(CompareBatch& batch) { take_two_classes(batch); }

void BatchReader::read(MulticlassCompareBatch& batch) {
  take_shared(batch);
  take("predicted", batch.predicted);
  take("clusters", batch.clusters);
}

}  // namespace scoresweep::detail::python
