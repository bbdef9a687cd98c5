// The bytes of an array's elements: mapped where they lie in a file, and otherwise read a range at a time.
#pragma once

#include "io/arrays/array_table.hpp"

namespace scoresweep::detail {

/// Maps a whole file read-only.
std::shared_ptr<std::uint8_t> map_file(const File& file, const std::string& name);

/// The defaults are for bytes that are given from memory of their own, at any offset.
class ArrayBytes {
 public:
  virtual ~ArrayBytes() = default;

  virtual bool is_mapped() const { return true; }
  virtual bool is_aligned(Index /*size*/) const { return true; }
  /// Throws InputError unless so many bytes exist. Call it before allocating by a size that only the header states.
  virtual void require_at_least(Index /*bytes*/) {}
  /// Allows random access by `range`, through a copy in the scratch folder if need be. Call it before `range`.
  virtual void map() {}
  /// Valid until the next call. The memory of what lies before `begin` is released.
  virtual const std::uint8_t* range(Index begin, Index end) = 0;
  /// As in Table.
  virtual Index bytes_to_load() const { return 0; }
  virtual void load() {}
};

class StoredBytes final : public ArrayBytes {
 public:
  /// `bytes` is what the layout promises. Throws InputError as soon as it is known that there are more or fewer.
  StoredBytes(std::string name, std::unique_ptr<Source> source, const ArrayLayout& layout, Index bytes,
              const TableOptions& options);

  bool is_mapped() const override { return map_ != nullptr; }
  bool is_aligned(Index size) const override { return offset_ % size == 0; }
  void require_at_least(Index bytes) override;
  void map() override;
  const std::uint8_t* range(Index begin, Index end) override;

 private:
  void require_length(Index found) const;

  std::string name_;
  std::unique_ptr<Source> source_;
  Index bytes_;
  TableOptions options_;
  std::shared_ptr<std::uint8_t> map_;
  Index offset_ = 0;    ///< Of the elements in the map.
  Index position_ = 0;  ///< Up to here, the source is read or the map is released.
  Bytes buffer_;
};

}  // namespace scoresweep::detail
