// Labels of any type to codes. What a label means is decided on its text, once for each distinct value.
#pragma once

#include <map>

#include "engine/chunk.hpp"
#include "engine/workspace.hpp"
#include "platform/id_table.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {

/// Decides which labels are allowed, and gives each its code.
class Vocabulary {
 public:
  virtual ~Vocabulary() = default;

  /// The code of trimmed text, or a RowError. A missing value is empty. Throws InputError for a label that is not
  /// allowed.
  virtual std::int32_t code(std::string_view text, const Place& place) = 0;

  /// The same, for an integer that differs from `others` that it has been given.
  virtual std::int32_t code_another(std::string_view text, const Place& place, Index /*others*/) {
    return code(text, place);
  }

  /// The codes that can be given before a label is seen, which lets a device code labels without waiting.
  struct FixedCodes {
    std::vector<std::pair<std::string, std::int32_t>> codes;
    std::int32_t otherwise = ignored;
  };
  virtual FixedCodes fixed_codes(const Place& /*place*/) const { return {}; }

  /// Says in what order a column's values are to be reported.
  virtual void declare_order(std::span<const std::string> /*names*/) {}

  /// Whether it may be given labels that no row has, in any order, with no effect on a report.
  virtual bool takes_unseen_labels() const { return false; }
};

/// The trimmed text that an index into a field's names stands for. A negative one is missing, and gives empty text.
/// Throws InputError for one that is past the names.
std::string_view name_at(const Field& field, std::uint64_t bits, const Place& place);

/// Codes one field of each chunk. It asks the vocabulary about each distinct value once, and caches the answer.
class LabelCoder {
 public:
  /// Past `cache_bytes` it forgets the large values, and starts again.
  LabelCoder(Vocabulary& vocabulary, std::size_t role, Index cache_bytes = 8 << 20)
      : vocabulary_(vocabulary), role_(role), cache_bytes_(cache_bytes) {}

  /// Call before the first chunk of each batch, whose names may differ from the last one's.
  void begin_batch();

  /// Replaces the chunk's field with codes of type `i8` or `i32`, in the memory where it was.
  void code(Chunk& chunk, DataType code_type, Processor& processor, int threads);

  /// As `code` does with `i8`, for labels that only stores of scores will read. One-byte labels on the device are
  /// left for those stores to code, which saves a pass.
  void code_for_stores(Chunk& chunk, Processor& processor, int threads);

  /// Shows the vocabulary the labels that were coded on the device, and waits.
  void synchronize();

 private:
  /// The codes of the values of one type, by their bits.
  struct Known {
    static constexpr std::int32_t unknown = IdTable::absent;
    std::vector<std::int32_t> small;
    IdTable large;
    std::vector<std::pair<std::uint64_t, std::int32_t>> first_three;
    Index small_count = 0;
    std::uint64_t own_codes = 0;  ///< Each value below this is its own code.

    std::int32_t find(std::uint64_t bits) const;
    void add(std::uint64_t bits, std::int32_t code);
    /// Returns how many values may not be known. They get the least code of their type.
    template <class Word, class Code>
    Index translate(const Word* values, Index count, Code* codes) const;
  };

  template <class Word, class Code>
  const void* code_on_host(const Field& field, Index cells, Index first_row, int threads);
  std::int32_t learn(const Field& field, std::uint64_t bits, Index row, const Known& known);
  DeviceLabelCoder& device_coder(DataType type, Processor& processor);

  Vocabulary& vocabulary_;
  std::size_t role_;
  std::string field_ = Role::name(role_);  ///< What errors call it.
  Index cache_bytes_;
  std::map<DataType, Known> numbers_;
  Known names_;
  std::map<DataType, std::unique_ptr<DeviceLabelCoder>> device_coders_;
  HostBuffers codes_;
};

}  // namespace scoresweep::detail
