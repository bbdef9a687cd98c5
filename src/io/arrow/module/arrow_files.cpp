#include "io/arrow/module/arrow_files.hpp"

#include <arrow/io/memory.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/reader.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <arrow/util/thread_pool.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/statistics.h>
#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "io/arrays/array_bytes.hpp"
#include "io/arrow/module/arrow_pages.hpp"
#include "io/arrow/module/arrow_statistics.hpp"
#include "platform/parallel.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

class MappedFile : public BatchFile {
 public:
  /// Mapping it again, unlike madvise, also frees the page tables, which would otherwise be walked on every call.
  void release() const override {
    if (mmap(map_.get(), size_, PROT_READ, MAP_PRIVATE | MAP_FIXED, file_->descriptor(), 0) == MAP_FAILED)
      throw std::bad_alloc();
  }

 protected:
  MappedFile(const std::shared_ptr<File>& file, const std::string& name)
      : name_(name), file_(file), size_(file->size()), map_(map_file(*file, name)) {}

  const std::string& name() const { return name_; }
  std::shared_ptr<arrow::io::BufferReader> bytes() const {
    return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(map_.get(), size_));
  }
  Index size() const { return size_; }

  /// Files that were joined end to end would be read as one of them. `seam` is where one ends and the next begins.
  void refuse_seam(std::string_view seam, Index begin, Index end) const {
    constexpr Index step = 1 << 20;
    std::string text;
    for (Index at = std::max<Index>(begin, 0); at < std::min(end, size_); at += step) {
      text.resize(std::min(step + std::ssize(seam), std::min(end + std::ssize(seam), size_) - at));
      file_->read(at, text.data(), std::ssize(text));
      if (text.find(seam) != std::string::npos)
        throw InputError(
            name_ +
            " is several files joined end to end, which its format does not allow\nGive the parts as separate files.");
    }
  }

 private:
  std::string name_;
  std::shared_ptr<File> file_;
  Index size_;
  std::shared_ptr<std::uint8_t> map_;
};

/// Batches put together from the columns that are read by pages, and from Arrow's batches of the others.
struct ParquetBatches final : arrow::RecordBatchReader {
  std::unique_ptr<parquet::arrow::FileReader> file;
  std::unique_ptr<arrow::RecordBatchReader> others;
  std::vector<std::unique_ptr<PageColumn>> columns;  ///< For each top-level field; null for one of the others.
  arrow::FieldVector fields;
  Index rows_left = 0;
  Index batch_rows = 0;
  int threads = 1;

  std::shared_ptr<arrow::Schema> schema() const override { return arrow::schema(fields); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    batch->reset();
    if (rows_left <= 0) return arrow::Status::OK();
    if (others) ARROW_RETURN_NOT_OK(others->ReadNext(batch));
    if (others && !*batch) return arrow::Status::OK();
    const Index rows = others ? (*batch)->num_rows() : std::min(rows_left, batch_rows);
    arrow::ArrayVector arrays(columns.size());
    parallel_for(std::ssize(columns), threads, [&](Index column, int /*worker*/) {
      if (columns[column]) arrays[column] = columns[column]->read(rows);
    });
    for (int column = 0, other = 0; column < std::ssize(columns); ++column) {
      if (!columns[column]) arrays[column] = (*batch)->column(other++);
    }
    rows_left -= rows;
    *batch = arrow::RecordBatch::Make(schema(), rows, std::move(arrays));
    return arrow::Status::OK();
  }
};

class ParquetFile final : public MappedFile {
 public:
  ParquetFile(const std::shared_ptr<File>& file, const std::string& path) : MappedFile(file, path), reader_(open({})) {
    metadata_ = reader_->parquet_reader()->metadata();
    check(reader_->GetSchema(&schema_), name());
    Index rows = 0, unexplained = size() - metadata_->size();
    for (int index = 0; index < metadata_->num_row_groups(); ++index) {
      const std::unique_ptr<parquet::RowGroupMetaData> group = metadata_->RowGroup(index);
      if (group->num_columns() > 0 && !group->ColumnChunk(0)->file_path().empty())
        throw InputError(name() + " only lists the row groups of other files\nGive their folder instead.");
      group_rows_.push_back(group->num_rows());
      if (group->num_rows() < 0 || __builtin_add_overflow(rows, group->num_rows(), &rows))
        check(arrow::Status::Invalid("it has an impossible number of rows"), name());
      for (int leaf = 0; leaf < group->num_columns(); ++leaf)
        unexplained -=
            std::clamp<Index>(group->ColumnChunk(leaf)->total_compressed_size(), 0, std::max<Index>(unexplained, 0));
    }
    refuse_seam("PAR1PAR1", 0, unexplained);  // the footer describes only the last file
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  std::optional<std::vector<Index>> group_rows() const override { return group_rows_; }
  bool needs_validation() const override { return false; }

  Index row_bytes(const std::vector<FieldPath>& fields) const override {
    const auto largest = std::ranges::max_element(group_rows_);
    if (largest == group_rows_.end() || *largest == 0) return 0;
    const auto group = metadata_->RowGroup(static_cast<int>(largest - group_rows_.begin()));
    Index bytes = 0;
    for (const int leaf : leaves_of(fields))
      bytes += std::clamp<Index>(group->ColumnChunk(leaf)->total_uncompressed_size() / *largest, 0, 1 << 30);
    return bytes;
  }

  MemoryNeeds memory_needs(const std::vector<FieldPath>& fields, const std::vector<bool>& skipped) const override {
    constexpr Index usual_page = 1 << 20;
    MemoryNeeds needs;
    for (int index = 0; index < metadata_->num_row_groups(); ++index) {
      if (skipped[index]) continue;
      const auto group = reader_->parquet_reader()->RowGroup(index);
      Index pages = 0;
      for (const int leaf : leaves_of(fields)) {
        const auto chunk = group->metadata()->ColumnChunk(leaf);
        pages +=
            std::clamp<Index>(chunk->total_uncompressed_size(), 0, usual_page * (chunk->has_dictionary_page() ? 2 : 1));
        if (chunk->type() == parquet::Type::BYTE_ARRAY && chunk->has_dictionary_page())
          needs.longest_string =
              std::max(needs.longest_string, longest_in_dictionary(*group->GetColumnPageReader(leaf)));
      }
      needs.pages = std::max(needs.pages, pages);
      release();
    }
    return needs;
  }

  bool may_meet(Index group, const FieldPath& field, const arrow::DataType& type, Predicate& predicate) const override {
    return group_may_meet(*metadata_->RowGroup(static_cast<int>(group)), leaves_of({field}).front(), type, predicate);
  }

  std::optional<bool> has_nulls(const FieldPath& field) const override {
    return may_have_nulls(leaves_of({field}).front(), 0, static_cast<int>(group_rows_.size()));
  }

  std::shared_ptr<arrow::RecordBatchReader> read(const BatchRequest& request) const override {
    const auto first = static_cast<int>(request.first_group), end = static_cast<int>(request.end_group);
    const auto batches = std::make_shared<ParquetBatches>();
    batches->file = open(request);
    batches->rows_left = std::reduce(group_rows_.begin() + first, group_rows_.begin() + end);
    batches->batch_rows = request.batch_rows;
    batches->threads = request.threads;
    std::vector<FieldPath> others;
    for (const FieldPath& path : request.fields) {
      const parquet::arrow::SchemaField& top = reader_->manifest().schema_fields.at(path.front());
      const bool is_new = others.empty() || others.back().front() != path.front();
      std::unique_ptr<PageColumn> column;
      if (top.is_leaf())
        column = open_page_column(*batches->file->parquet_reader(), top.column_index, top.field->type(), first, end);
      if (column && may_have_nulls(top.column_index, first, end)) column.reset();
      if (!column) others.push_back(path);
      if (is_new) batches->columns.push_back(std::move(column));
      if (is_new) batches->fields.push_back(top.field);
    }
    if (others.empty()) return batches;
    if (request.threads > 1) check(arrow::SetCpuThreadPoolCapacity(request.threads), name());
    std::vector<int> groups(end - first);
    std::iota(groups.begin(), groups.end(), first);
    batches->others = checked(batches->file->GetRecordBatchReader(groups, leaves_of(others)), name());
    for (int column = 0, other = 0; column < std::ssize(batches->columns); ++column) {
      if (!batches->columns[column]) batches->fields[column] = batches->others->schema()->field(other++);
    }
    return batches;
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> open(const BatchRequest& request) const {
    parquet::ReaderProperties pages;
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties batches(request.threads > 1);
    batches.set_pre_buffer(false);
    batches.set_batch_size(request.batch_rows);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(bytes(), pages, metadata_), name());
    return checked(builder.properties(batches)->Build(), name());
  }

  bool may_have_nulls(int leaf, int first_group, int end_group) const {
    if (metadata_->schema()->Column(leaf)->max_definition_level() == 0) return false;
    for (int group = first_group; group < end_group; ++group) {
      const auto statistics = metadata_->RowGroup(group)->ColumnChunk(leaf)->statistics();
      if (group_rows_[group] > 0 && (!statistics || !statistics->HasNullCount() || statistics->null_count() > 0))
        return true;
    }
    return false;
  }

  /// Each string of a dictionary follows its length, in four bytes.
  static Index longest_in_dictionary(parquet::PageReader& pages) {
    const std::shared_ptr<parquet::Page> page = pages.NextPage();
    Index longest = 0;
    for (Index at = 0; page && page->type() == parquet::PageType::DICTIONARY_PAGE && at + 4 <= page->size();) {
      std::uint32_t length = 0;
      std::memcpy(&length, page->data() + at, sizeof length);
      longest = std::max<Index>(longest, length);
      at += Index{4} + length;
    }
    return longest;
  }

  static void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
  }

  std::vector<int> leaves_of(const std::vector<FieldPath>& fields) const {
    std::vector<int> leaves;
    for (const FieldPath& path : fields) {
      const parquet::arrow::SchemaField* field = &reader_->manifest().schema_fields.at(path.front());
      for (const int child : std::span(path).subspan(1)) field = &field->children.at(child);
      add_leaves(*field, leaves);
    }
    return leaves;
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Index> group_rows_;
};

/// Asked for some fields, Arrow copies them out of the map, and a batch may be a whole file. Asked for all, it copies
/// nothing unless they are compressed. So that is tried first, with next to no memory to do it in.
class FileBatches final : public arrow::RecordBatchReader {
 public:
  FileBatches(const std::shared_ptr<arrow::io::BufferReader>& bytes, const arrow::ipc::IpcReadOptions& options,
              const std::string& name)
      : fields_(options.included_fields),
        some_(checked(arrow::ipc::RecordBatchFileReader::Open(bytes, options), name)) {
    static arrow::CappedMemoryPool scant(arrow::default_memory_pool(), 1 << 20);
    arrow::ipc::IpcReadOptions in_place;
    in_place.memory_pool = &scant;
    in_place.use_threads = false;
    all_ = arrow::ipc::RecordBatchFileReader::Open(bytes, in_place).ValueOr(nullptr);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return some_->schema(); }
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    batch->reset();
    if (next_ == some_->num_record_batches()) return arrow::Status::OK();
    const int index = next_++;
    if (all_ && all_->ReadRecordBatch(index).Value(batch).ok()) return (*batch)->SelectColumns(fields_).Value(batch);
    all_.reset();
    return some_->ReadRecordBatch(index).Value(batch);
  }

 private:
  std::vector<int> fields_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> some_, all_;
  int next_ = 0;
};

/// Streams may follow one another, as when a job appends each of its parts.
class StreamBatches final : public arrow::RecordBatchReader {
 public:
  StreamBatches(const std::shared_ptr<arrow::io::BufferReader>& bytes, const arrow::ipc::IpcReadOptions& options,
                const std::string& name)
      : bytes_(bytes), options_(options), name_(name), stream_(open()) {}

  std::shared_ptr<arrow::Schema> schema() const override { return stream_->schema(); }
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    while (true) {
      ARROW_RETURN_NOT_OK(stream_->ReadNext(batch));
      if (*batch || checked(bytes_->Tell(), name_) == checked(bytes_->GetSize(), name_)) return arrow::Status::OK();
      const std::shared_ptr<arrow::Schema> before = schema();
      stream_ = open();
      if (!schema()->Equals(*before))
        throw InputError(name_ + " holds several Arrow streams with different columns\nGive them as separate files.");
    }
  }

 private:
  std::shared_ptr<arrow::RecordBatchReader> open() const {
    return checked(arrow::ipc::RecordBatchStreamReader::Open(bytes_, options_), name_);
  }

  std::shared_ptr<arrow::io::BufferReader> bytes_;
  arrow::ipc::IpcReadOptions options_;
  std::string name_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
};

class IpcFile final : public MappedFile {
 public:
  IpcFile(const std::shared_ptr<File>& file, const std::string& path, bool stream)
      : MappedFile(file, path), stream_(stream) {
    if (!stream) refuse_seam("ARROW1ARROW1", end_of_messages(), size());
    schema_ = IpcFile::read({})->schema();
    if (stream) return;
    rows_ = {checked(checked(arrow::ipc::RecordBatchFileReader::Open(bytes()), name())->CountRows(), name())};
    if (rows_->front() < 0) check(arrow::Status::Invalid("it has an impossible number of rows"), name());
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  std::optional<std::vector<Index>> group_rows() const override { return rows_; }
  bool needs_validation() const override { return true; }

  std::shared_ptr<arrow::RecordBatchReader> read(const BatchRequest& request) const override {
    if (request.threads > 1) check(arrow::SetCpuThreadPoolCapacity(request.threads), name());
    arrow::ipc::IpcReadOptions options;
    options.use_threads = request.threads > 1;
    for (const FieldPath& path : request.fields) {
      if (options.included_fields.empty() || options.included_fields.back() != path.front())
        options.included_fields.push_back(path.front());
    }
    if (stream_) return std::make_shared<StreamBatches>(bytes(), options, name());
    return std::make_shared<FileBatches>(bytes(), options, name());
  }

 private:
  /// A file is a stream between a magic number and a footer, so only that footer should follow the stream's end.
  Index end_of_messages() const {
    constexpr Index magic_bytes = 8;
    const std::shared_ptr<arrow::io::BufferReader> reader = bytes();
    Index end = 0;
    for (bool more = reader->Seek(magic_bytes).ok(); more;
         more = arrow::ipc::ReadMessage(reader.get()).ValueOr(nullptr) != nullptr)
      end = reader->Tell().ValueOr(end);
    release();
    return end;
  }

  bool stream_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<std::vector<Index>> rows_;
};

}  // namespace

void check(const arrow::Status& status, const std::string& file) {
  if (status.ok()) return;
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  const std::string_view problem = std::string_view(status.message()).substr(0, 300);
  throw InputError(fmt::format(
      "cannot read {}: {}\nIt is damaged or cut short, or uses a feature that Arrow lacks. Copy it or save it again.",
      file, problem.substr(0, problem.find('\n'))));
}

std::unique_ptr<BatchFile> open_batch_file(const std::shared_ptr<File>& file, const std::string& name,
                                           ArrowFormat format) {
  if (format != ArrowFormat::parquet) return std::make_unique<IpcFile>(file, name, format == ArrowFormat::ipc_stream);
  return std::make_unique<ParquetFile>(file, name);
}

}  // namespace scoresweep::detail
