// The reader of each file format, which `input_formats` in formats.cpp chooses among. The heavy libraries are in
// modules, which are built with the program, share its types, and are loaded only when a file needs them.
#pragma once

#include "io/arrays/container.hpp"
#include "io/images/image.hpp"
#include "io/text/text_table.hpp"
#include "scoresweep/number.hpp"

namespace scoresweep::detail {

/// Delimited text: CSV, TSV and columns separated by spaces.
std::unique_ptr<Table> open_csv(std::unique_ptr<Source> source, const TextSample& sample, const TableOptions& options);
/// JSON Lines: an object on each line, whose keys are the columns.
std::unique_ptr<Table> open_jsonl(std::unique_ptr<Source> source, const TextSample& sample,
                                  const TableOptions& options);
/// A JSON array of objects, as JSON Lines. Reading throws InputError if it is cut short.
std::unique_ptr<Source> records_as_lines(std::unique_ptr<Source> array);
/// Hugging Face's safetensors. Throws InputError unless the tensors fill the file exactly, as the format requires.
std::unique_ptr<Container> open_safetensors(const std::string& path);

/// Adds a column for each folder named KEY=VALUE in `path`, as Hive and Spark write them, unless the table has it.
std::unique_ptr<Table> with_partition_keys(std::unique_ptr<Table> table, const std::string& path,
                                           const TableOptions& options);

enum class ArrowFormat : std::uint8_t { parquet, ipc_file, ipc_stream };

/// A table's columns: those of text, and then those of numbers. A number column has the type of its first value.
struct OutputSchema {
  std::vector<std::string> texts;
  std::vector<std::string> numbers;
  std::vector<std::string> known_texts;  ///< Every text that will be written, if that is known beforehand.
};

/// What each of `output_formats`, in writers/table_writers.cpp, implements.
class RowWriter {
 public:
  virtual ~RowWriter() = default;
  virtual void write(std::span<const std::string_view> texts, std::span<const Number> numbers) = 0;
  virtual void finish() = 0;
};

// The modules' entry points, which the program reaches through `module_function`. The caller owns what they return.
#pragma GCC visibility push(default)
extern "C" {
Table* scoresweep_open_arrow(const std::shared_ptr<File>& file, const std::string& name, ArrowFormat format,
                             const TableOptions& options);
RowWriter* scoresweep_write_parquet(File& file, const OutputSchema& schema);
Container* scoresweep_open_hdf5(const std::string& path);
Container* scoresweep_open_npz(const std::string& path);
ImageFile* scoresweep_open_png(const std::shared_ptr<File>& file, const std::string& name, const TableOptions& options);
ImageFile* scoresweep_open_tiff(const std::shared_ptr<File>& file, const std::string& name,
                                const TableOptions& options);
}
#pragma GCC visibility pop

struct FormatModule {
  const char* name;     ///< As in libscoresweep_NAME.so.
  const char* library;  ///< What a user must install to have it built.
};

inline constexpr FormatModule arrow_module{"arrow", "Arrow C++ (conda-forge: libparquet)"};
inline constexpr FormatModule hdf5_module{"hdf5", "HDF5 (Debian: libhdf5-dev)"};
inline constexpr FormatModule images_module{"images", "libpng and libtiff 4.5 (Debian: libpng-dev and libtiff-dev)"};
inline constexpr FormatModule zip_module{"zip", "libzip (Debian: libzip-dev)"};

/// Throws InputError, which starts with `doing` and says how to get the module.
void* module_function(const FormatModule& module, const char* function, const std::string& doing);

}  // namespace scoresweep::detail
