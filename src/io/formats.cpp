#include "io/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "io/arrays/npy.hpp"
#include "io/source/decoders.hpp"
#include "platform/modules.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1a\n";

bool starts_object(std::string_view text) {
  if (!trimmed(text).starts_with('{')) return false;
  text = trimmed(trimmed(text).substr(1));
  return text.starts_with('"') || text.starts_with('}');
}

bool starts_records(std::string_view text) {
  text = trimmed(text.substr(text.starts_with("\uFEFF") ? 3 : 0));
  return text.starts_with('[') && starts_object(text.substr(1));
}

/// A file whose format is being looked for.
struct InputFile {
  const std::string& path;
  const TableOptions& options;
  std::unique_ptr<Source> source;
  std::optional<TextSample> sample;

  /// Enough of the first bytes for any format's magic number.
  std::string_view start() const { return source->peek(4096 + hdf5_magic.size()); }

  /// The first lines. From this call on, the source gives UTF-8.
  const TextSample& text() {
    if (sample) return *sample;
    source = decoded(std::move(source), options.text.encoding);
    if (starts_records(source->peek(1 << 12))) source = records_as_lines(std::move(source));
    return sample.emplace(sample_of(*source, options.text.skip_lines));
  }
};

/// The type of a raw array with this name, if it is one.
std::optional<DataType> raw_type_of(const std::string& path) {
  static constexpr std::array extensions{".u8",  ".i8",  ".u16", ".i16",  ".u32", ".i32",
                                         ".u64", ".i64", ".f16", ".bf16", ".f32", ".f64"};
  const auto* found = std::ranges::find(extensions, extension_of(path));
  return found == extensions.end() ? std::nullopt : std::optional(static_cast<DataType>(found - extensions.begin()));
}

std::optional<DataType> raw_type_of(const InputFile& input) {
  const bool compressed = extension_of(input.path) == ".gz" || extension_of(input.path) == ".zst";
  return raw_type_of(compressed ? std::filesystem::path(input.path).stem().string() : input.path);
}

bool is_raw(InputFile& input) { return raw_type_of(input).has_value(); }

/// MATLAB and others put a block of their own before the magic number.
bool is_hdf5(InputFile& input) {
  const std::string_view start = input.start();
  return std::ranges::any_of(std::array<std::size_t, 5>{0, 512, 1024, 2048, 4096}, [&](std::size_t offset) {
    return offset < start.size() && start.substr(offset).starts_with(hdf5_magic);
  });
}

/// It starts with the 64-bit length of a JSON header, and then that header.
bool is_safetensors(InputFile& input) {
  return input.start().size() > 8 && input.start().substr(4, 5) == "\0\0\0\0{"sv;
}

/// In either byte order, and with 32-bit or 64-bit offsets.
bool is_tiff(InputFile& input) {
  return std::ranges::any_of(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                             [&](std::string_view magic) { return input.start().starts_with(magic); });
}

/// A header line could start with PAR1 too, but no control character would follow.
bool is_parquet(InputFile& input) {
  const std::string_view start = input.start();
  return start.starts_with("PAR1") && start.size() > 4 && start[4] > '\r' && start[4] < ' ';
}

bool is_json(InputFile& input) { return starts_object(std::string_view(input.text().text).substr(input.text().start)); }

std::unique_ptr<Table> read_npy(InputFile& input) {
  const std::string name = input.source->name();
  ArrayLayout layout = read_npy_header(*input.source);
  return open_array(name, std::move(input.source), std::move(layout), input.options);
}

std::unique_ptr<Table> read_raw(InputFile& input) {
  const std::string name = input.source->name();
  if (!input.source->file()) input.source = source_of(spool(*input.source, input.options));
  ArrayLayout layout = raw_layout(name, input.source->stored_size(), raw_type_of(input).value_or(DataType::u8));
  return open_array(name, std::move(input.source), std::move(layout), input.options);
}

std::unique_ptr<Container> open_in_module(const FormatModule& module, const char* function, const std::string& path) {
  void* const open = module_function(module, function, "cannot read " + path);
  return std::unique_ptr<Container>(reinterpret_cast<decltype(&scoresweep_open_npz)>(open)(path));
}
auto open_npz(const std::string& path) { return open_in_module(zip_module, "scoresweep_open_npz", path); }
auto open_hdf5(const std::string& path) { return open_in_module(hdf5_module, "scoresweep_open_hdf5", path); }

template <auto open>
std::unique_ptr<Table> read_container(InputFile& input) {
  if (input.source->file() && input.path != "/dev/stdin")
    return open_container(input.path, open(input.path), input.options);
  throw InputError(input.source->name() +
                   " holds named arrays, which cannot be read from a pipe or through gzip or zstd\nSave it to a file "
                   "first, as it is.");
}

template <ArrowFormat format>
std::unique_ptr<Table> read_arrow(InputFile& input) {
  Source& source = *input.source;
  const auto open = reinterpret_cast<decltype(&scoresweep_open_arrow)>(
      module_function(arrow_module, "scoresweep_open_arrow", "cannot read " + source.name()));
  const std::shared_ptr<File> file = source.file() ? source.file() : spool(source, input.options);
  return with_partition_keys(std::unique_ptr<Table>(open(file, source.name(), format, input.options)), input.path,
                             input.options);
}

enum class ImageFormat : std::uint8_t { png, tiff };

template <ImageFormat format>
std::unique_ptr<Table> read_image(InputFile& input) {
  Source& source = *input.source;
  // Found once, since images come by the thousand and are opened on several threads.
  static const auto open = reinterpret_cast<decltype(&scoresweep_open_png)>(
      module_function(images_module, format == ImageFormat::png ? "scoresweep_open_png" : "scoresweep_open_tiff",
                      "cannot read " + source.name()));
  const std::shared_ptr<File> file = source.file() ? source.file() : spool(source, input.options);
  return open_image(source.name(), std::unique_ptr<ImageFile>(open(file, source.name(), input.options)), input.options);
}

template <auto open>
std::unique_ptr<Table> read_text(InputFile& input) {
  const TextSample& sample = input.text();
  return with_partition_keys(open(std::move(input.source), sample, input.options), input.path, input.options);
}

/// A file is of this format if it has the magic number, has the extension, or passes the test.
struct InputFormat {
  std::string_view magic;
  std::string_view extension;
  bool (*test)(InputFile&) = nullptr;
  std::unique_ptr<Table> (*read)(InputFile&) = nullptr;
  const char* refusal = nullptr;  ///< In place of `read`: what the file is, and on a second line what to do about it.
};

constexpr const char* pickle_refusal =
    "a pickle, which could run any code if it were loaded\nLoad it in Python, and save it with numpy.save, safetensors "
    "or DataFrame.to_parquet.";

/// The first that matches is taken, and delimited text if none does. Tests that decode the file as text come last.
constexpr InputFormat input_formats[] = {
    {.magic = npy_magic, .read = read_npy},
    {.test = is_raw, .read = read_raw},
    {.magic = "\x89PNG", .read = read_image<ImageFormat::png>},
    {.test = is_tiff, .read = read_image<ImageFormat::tiff>},
    {.magic = "PK\x03\x04", .read = read_container<open_npz>},
    {.magic = "PK\x05\x06", .read = read_container<open_npz>},
    {.test = is_hdf5, .read = read_container<open_hdf5>},
    {.extension = ".safetensors", .test = is_safetensors, .read = read_container<open_safetensors>},
    {.test = is_parquet, .read = read_arrow<ArrowFormat::parquet>},
    {.magic = "ARROW1\0"sv, .read = read_arrow<ArrowFormat::ipc_file>},
    {.magic = "\xff\xff\xff\xff", .read = read_arrow<ArrowFormat::ipc_stream>},
    {.magic = "\x80\x02", .refusal = pickle_refusal},
    {.magic = "\x80\x03", .refusal = pickle_refusal},
    {.magic = "\x80\x04", .refusal = pickle_refusal},
    {.magic = "\x80\x05", .refusal = pickle_refusal},
    {.magic = "BZh91AY&SY", .refusal = "compressed with bzip2\nPipe it in through bzcat."},
    {.magic = "\3757zXZ", .refusal = "compressed with xz\nPipe it in through xzcat."},
    {.magic = "\x04\x22\x4d\x18", .refusal = "compressed with LZ4\nPipe it in through lz4cat."},
    {.magic = "\xd0\xcf\x11\xe0", .refusal = "an Excel workbook, or another Office file\nSave the sheet as CSV."},
    {.magic = "X\n\0\0\0"sv, .refusal = "an R object\nSave it with write.csv or arrow::write_parquet."},
    {.magic = "RDX3\nX\n", .refusal = "an R workspace\nSave the table with write.csv or arrow::write_parquet."},
    {.magic = "MATLAB 5.0 MAT", .refusal = "an old MAT-file\nSave it with -v7.3, which is HDF5."},
    {.magic = "FEA1\0"sv, .refusal = "Feather version 1\nSave it as version 2, or as Parquet."},
    {.magic = "Obj\x01", .refusal = "Avro\nSave it as CSV or Parquet."},
    {.magic = "SQLite format 3\0"sv, .refusal = "an SQLite database\nSave it as CSV or Parquet."},
    {.magic = "\x89SWEEP", .refusal = "a saved summary\nRead it with `scoresweep merge`."},
    {.magic = "\xff\xd8\xff", .refusal = "a JPEG, whose compression changes the values\nSave it as PNG or TIFF."},
    // These then say what is wrong with the file.
    {.extension = ".npy", .read = read_npy},
    {.extension = ".png", .read = read_image<ImageFormat::png>},
    {.extension = ".tif", .read = read_image<ImageFormat::tiff>},
    {.extension = ".tiff", .read = read_image<ImageFormat::tiff>},
    {.test = is_json, .read = read_text<open_jsonl>},
};

}  // namespace

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

std::unique_ptr<Table> open_table(const std::string& path, const TableOptions& options) {
  InputFile input{path, options, open_source(path, options.threads)};
  // Raw numbers, and the length of a safetensors header, may look like gzip's magic number.
  if (!raw_type_of(path) && !is_safetensors(input)) input.source = decompressed(std::move(input.source));
  const std::string extension = extension_of(path);
  for (const InputFormat& format : input_formats) {
    const bool matches = (!format.magic.empty() && input.start().starts_with(format.magic)) ||
                         (!format.extension.empty() && format.extension == extension) ||
                         (format.test != nullptr && format.test(input));
    if (matches && format.read != nullptr) return format.read(input);
    if (matches) throw InputError(fmt::format("cannot read {}: it is {}", input.source->name(), format.refusal));
  }
  return read_text<open_csv>(input);
}

void* module_function(const FormatModule& module, const char* function, const std::string& doing) {
  if (void* const theirs = load_module(module.name, "scoresweep_spelling").function)
    *reinterpret_cast<decltype(&scoresweep_spelling)>(theirs)() = spelling();
  const ModuleEntry entry = load_module(module.name, function);
  if (entry.function != nullptr) return entry.function;
  throw InputError(
      fmt::format("{}: {}\nIt needs {}. Install that, or just micromamba, mamba or conda, and run ./build.sh again.",
                  doing, entry.problem, module.library));
}

}  // namespace scoresweep::detail
