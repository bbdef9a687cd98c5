#include "io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/values.hpp"
#include "io/array_table.hpp"
#include "io/csv_table.hpp"
#include "io/npy.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  const char* format;
  const char* remedy;
};

constexpr const char* convert = "Save it as CSV or .npy.";
constexpr std::array unreadable{
    Signature{"PAR1\x15", "Parquet", convert},
    Signature{"ARROW1\0"sv, "Arrow", convert},
    Signature{"\x89HDF", "HDF5", convert},
    Signature{"PK\x03\x04", "a zip archive, such as .npz or .xlsx", convert},
    Signature{"\x1f\x8b", "compressed with gzip", "Pipe it in: zcat FILE | scoresweep binary -"},
    Signature{"\x28\xb5\x2f\xfd", "compressed with zstd", "Pipe it in: zstdcat FILE | scoresweep binary -"},
    Signature{"\xff\xfe", "UTF-16 text", "Save it as UTF-8."},
    Signature{"\xfe\xff", "UTF-16 text", "Save it as UTF-8."},
    Signature{"\x89SWEEP", "a saved summary", "Read it with `scoresweep merge`."},
};

}  // namespace

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

std::optional<DataType> raw_type_of(const std::string& path) {
  static constexpr std::array extensions{".u8",  ".i8",  ".u16", ".i16",  ".u32", ".i32",
                                         ".u64", ".i64", ".f16", ".bf16", ".f32", ".f64"};
  const auto* found = std::ranges::find(extensions, extension_of(path));
  return found == extensions.end() ? std::nullopt : std::optional(static_cast<DataType>(found - extensions.begin()));
}

std::unique_ptr<Table> open_table(const std::string& path, const TableOptions& options) {
  const std::shared_ptr<File> file = open_input(path);
  std::string start(npy_magic.size() + 2, '\0');
  start.resize(file->read_next(start.data(), std::ssize(start)));
  const std::optional<DataType> raw = raw_type_of(path);
  const bool is_npy = start.starts_with(npy_magic);
  if ((is_npy || raw) && file->size() < 0) {
    throw InputError(file->name() + " is a pipe, and only CSV can be piped\nSave the array to a file first.");
  }
  if (is_npy) return open_array(file, read_npy_header(*file), options);
  if (raw) return open_array(file, raw_layout(*file, *raw), options);
  for (const Signature& signature : unreadable) {
    if (start.starts_with(signature.start)) {
      throw InputError(fmt::format("cannot read {}: it is {}\n{}", file->name(), signature.format, signature.remedy));
    }
  }
  if (extension_of(path) == ".npy")
    throw InputError(path + " does not start as a NumPy array does\nSave it again with numpy.save.");
  return open_csv(file, start, options);
}

}  // namespace scoresweep::detail
