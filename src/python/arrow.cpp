// Arrow's C data interface as plain Python values, and columns of text as numbers that index their names.
#include <cstring>

#include "platform/interrupt.hpp"
#include "platform/names.hpp"
#include "python/binding.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail::python {
namespace {

// The layouts are fixed by the interface.

struct Schema {
  const char *format, *name, *metadata;
  std::int64_t flags, child_count;
  Schema** children;
  Schema* dictionary;
  void (*release)(Schema*);
  void* private_data;
};

struct Array {
  std::int64_t length, null_count, offset, buffer_count, child_count;
  const void** buffers;
  Array** children;
  Array* dictionary;
  void (*release)(Array*);
  void* private_data;
};

struct Stream {
  int (*get_schema)(Stream*, Schema*);
  int (*get_next)(Stream*, Array*);
  const char* (*get_last_error)(Stream*);
  void (*release)(Stream*);
  void* private_data;
};

template <class Exported>
struct Owned {
  Exported value{};
  ~Owned() {
    if (value.release != nullptr) value.release(&value);
  }
};

template <class Exported>
Exported& contents_of(nb::handle capsule, const char* name) {
  auto* const exported = static_cast<Exported*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (exported == nullptr) throw nb::python_error();
  if (exported->release == nullptr) throw InputError("this Arrow data was already consumed\nExport it again.");
  return *exported;
}

nb::dict describe(const Schema& schema, const Array& array, nb::handle owner) {
  nb::list buffers, children;
  for (Index index = 0; index < array.buffer_count; ++index)
    buffers.append(reinterpret_cast<std::uintptr_t>(array.buffers[index]));
  for (Index index = 0; index < array.child_count; ++index)
    children.append(describe(*schema.children[index], *array.children[index], owner));
  nb::dict node;
  node["format"] = schema.format;
  node["name"] = text_of(schema.name != nullptr ? schema.name : "");
  node["ordered"] = (schema.flags & 1) != 0;  // of a dictionary
  node["length"] = array.length;
  node["offset"] = array.offset;
  node["null_count"] = array.null_count;
  node["buffers"] = buffers;
  node["children"] = children;
  node["dictionary"] = nb::none();
  if (array.dictionary != nullptr) node["dictionary"] = describe(*schema.dictionary, *array.dictionary, owner);
  node["owner"] = owner;
  return node;
}

nb::dict read_array(nb::handle schema, nb::handle array) {
  return describe(contents_of<Schema>(schema, "arrow_schema"), contents_of<Array>(array, "arrow_array"), array);
}

/// Gives a stream's batches one at a time.
class StreamReader {
 public:
  explicit StreamReader(nb::capsule capsule)
      : capsule_(std::move(capsule)), stream_(&contents_of<Stream>(capsule_, "arrow_array_stream")) {
    unlocked([&] { check(stream_->get_schema(stream_, &schema_.value)); });
  }

  /// Of a table's columns.
  nb::list names() const {
    nb::list names;
    if (std::string_view(schema_.value.format) != "+s") throw nb::type_error("`data` must be a table, not a column");
    for (const Schema* child : std::span(schema_.value.children, schema_.value.child_count))
      names.append(text_of(child->name != nullptr ? child->name : ""));
    return names;
  }

  /// None at the end.
  nb::object next() {
    auto owned = std::make_unique<Owned<Array>>();
    Array& array = owned->value;
    unlocked([&] { check(stream_->get_next(stream_, &array)); });  // the producer's threads may need the GIL
    if (array.release == nullptr) return nb::none();
    return describe(schema_.value, array, capsule_of(std::move(owned)));
  }

 private:
  void check(int status) const {
    if (status == 0) return;
    const char* reason = stream_->get_last_error(stream_);
    throw InputError(std::string("the Arrow stream failed: ") + (reason != nullptr ? reason : std::strerror(status)));
  }

  nb::capsule capsule_;
  Stream* stream_;
  Owned<Schema> schema_;
};

/// Returns a code for each row, and the distinct texts as bytes. A row that `validity` leaves out gets -1.
template <class TextAt>
nb::tuple number_texts(const std::uint8_t* validity, Index offset, Index length, TextAt text_at) {
  constexpr Index poll_rows = 1 << 16;
  std::vector<std::int32_t> codes(length);
  Names names;
  unlocked([&] {
    for (Index row = 0, slot = offset; row < length; ++row, ++slot) {
      if (row % poll_rows == 0) InterruptScope::check();
      const bool valid = validity == nullptr || (validity[slot / 8] >> slot % 8 & 1) != 0;
      codes[row] = valid ? names.add(text_at(slot)) : -1;
    }
  });
  nb::list texts;
  for (std::int32_t code = 0; code < names.size(); ++code)
    texts.append(nb::bytes(names[code].data(), names[code].size()));
  return nb::make_tuple(array_of(std::move(codes)), texts);
}

template <class Word>
Word word_at(const char* bytes, Index index) {
  Word word;
  std::memcpy(&word, bytes + index * sizeof(Word), sizeof(Word));
  return word;
}

nb::tuple number_arrow_texts(const std::string& format, const std::vector<std::uintptr_t>& addresses, Index offset,
                             Index length) {
  const auto buffer = [&](std::size_t index) { return pointer_to<const char>(addresses.at(index)); };
  const auto* const validity = pointer_to<const std::uint8_t>(addresses.at(0));
  const char* const slots = buffer(1);
  if (format.starts_with('v')) {  // a size, then the text if it fits, else its start, a buffer and a place in that
    constexpr std::int32_t most_inline = 12;
    return number_texts(validity, offset, length, [&](Index slot) {
      const auto field = [&](int index) { return word_at<std::int32_t>(slots, 4 * slot + index); };
      return std::string_view(field(0) <= most_inline ? slots + 16 * slot + 4 : buffer(2 + field(2)) + field(3),
                              field(0));
    });
  }
  const char* const text = buffer(2);
  const auto between_offsets = [&]<class Offset>(Offset) {
    return number_texts(validity, offset, length, [&](Index slot) {
      return std::string_view(text + word_at<Offset>(slots, slot), text + word_at<Offset>(slots, slot + 1));
    });
  };
  return format == "U" || format == "Z" ? between_offsets(std::int64_t{}) : between_offsets(std::int32_t{});
}

nb::tuple number_fixed_texts(std::uintptr_t address, Index length, Index width) {
  const char* const text = pointer_to<const char>(address);
  return number_texts(nullptr, 0, length, [=](Index slot) { return std::string_view(text + slot * width, width); });
}

}  // namespace

void bind_arrow(nb::module_& module) {
  module.def("read_arrow_array", read_array);
  nb::class_<StreamReader>(module, "ArrowStream")
      .def(nb::init<nb::capsule>())
      .def("names", &StreamReader::names)
      .def("next", &StreamReader::next);
  module.def("number_arrow_texts", number_arrow_texts);
  module.def("number_fixed_texts", number_fixed_texts);
}

}  // namespace scoresweep::detail::python
