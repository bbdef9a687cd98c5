#include "engine/chunk.hpp"

#include <fmt/format.h>

#include <array>

#include "cuda_backend.hpp"
#include "platform/parallel.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

const std::byte* at(const Field& field, Index element) {
  return field.as<std::byte>() + element * bytes_of(field.type);
}

}  // namespace

std::string Role::name(std::size_t role) {
  static constexpr std::array names{"scores",    "labels",       "predicted", "weights", "positives",
                                    "negatives", "region_sizes", "groups",    "clusters"};
  return role < count ? names[role] : "by";
}

std::string scores_field(std::size_t model) { return model == 0 ? "scores" : fmt::format("scores[{}]", model); }

InputError missing_value(const char* what, const std::string& field, Index row) {
  return input_error(ErrorCode::missing_value, {field, row},
                     "the {} is missing (empty, NaN, NA or null)\nFill it in, or pass <missing=drop> to leave out and "
                     "count such rows.",
                     what);
}

Field::Field(const MatrixView& view)
    : Matrix{{view.values.size > 0 ? view.values.data : nullptr, view.values.type}, view.columns, view.inner},
      size(view.values.size),
      memory(view.values.memory),
      names(view.values.names),
      ordered(view.values.ordered),
      ticks_per_day(view.values.ticks_per_day) {}

std::string Chunk::name_of(std::size_t role) const {
  if (!is_other_model(role)) return Role::name(role);
  return fmt::format("{}[{}]", Role::name(output_of(0)), role - Role::count + 1);
}

Chunk Chunk::subchunk(Index begin, Index end) const {
  Chunk cut{end - begin, first_row + begin, fields, other_models};
  for (Field& field : cut.fields) {
    if (field && field.inner == 1) field.data = at(field, begin * field.columns);
    if (field && field.inner > 1) field.first += begin;
  }
  return cut;
}

void check_and_count_rows(Chunk& batch, Index pixels) {
  std::string measured;
  for (std::size_t role = 0; role < batch.fields.size(); ++role) {
    Field& field = batch[role];
    if (field.size == 0) continue;
    const std::string name = batch.name_of(role);
    if (field.size < 0 || !field || reinterpret_cast<std::uintptr_t>(field.data) % bytes_of(field.type) != 0) {
      throw InputError(fmt::format("the view of {} is null, misaligned or of negative size", name), name);
    }
    if (field.columns > most_columns)
      throw InputError(fmt::format("{} has more than {} columns", name, most_columns), name);
    if (field.columns < 1 || field.inner < 1 || field.size % field.columns != 0 ||
        field.size / field.columns % field.inner != 0) {
      throw InputError(fmt::format("{} values of {} do not make a matrix with {} columns and an inner size of {}",
                                   field.size, name, field.columns, field.inner),
                       name);
    }
    const bool holds_ids = role >= Role::groups && !batch.is_other_model(role);
    const bool may_be_text = holds_ids || role == Role::labels || role == Role::predicted ||
                             (batch.is_other_model(role) && batch[Role::predicted]);
    if (!field.names.empty() && (!may_be_text || is_float(field.type))) {
      throw InputError(name + (may_be_text ? " has names, so it must hold integers" : " must be numbers, not names"),
                       name);
    }
    if (field.columns == 1) field.inner = 1;
    const Index rows = field.size / field.columns;
    if (!measured.empty() && rows != batch.rows) {
      const bool may_be_by_image = pixels > 0 && (holds_ids || role == Role::weights);
      if (may_be_by_image && rows == batch.rows / pixels) continue;
      throw InputError(fmt::format("{} has {} rows, but {} has {}\nGive one of each for every row{}.", measured,
                                   batch.rows, name, rows, may_be_by_image ? ", or for every image" : ""));
    }
    measured = name;
    batch.rows = rows;
  }
}

void download(Chunk& chunk, void* stream, HostBuffers& buffers) {
  for (std::size_t role = 0; role < chunk.fields.size(); ++role) {
    Field& field = chunk[role];
    if (!field || field.memory == Memory::host) continue;
    auto* const host = buffers.get<std::byte>(role, chunk.rows * field.row_bytes());
    const Index bytes = bytes_of(field.type);
    if (field.inner == 1) copy_to_host(host, field.data, chunk.rows * field.row_bytes(), stream);
    // Otherwise each outer index is fetched as a Fortran matrix of the rows that the chunk has of it.
    Bytes block;
    for (Index row = 0, count = 0; field.inner > 1 && row < chunk.rows; row += count) {
      count = std::min(chunk.rows - row, field.inner - (field.first + row) % field.inner);
      block.resize(count * field.row_bytes());
      const Index span = count == field.inner ? field.columns : 1;
      for (Index column = 0; column < field.columns; column += span) {
        copy_to_host(&block[column * count * bytes], at(field, field.start_of(row) + column * field.inner),
                     span * count * bytes, stream);
      }
      for (Index cell = 0; cell < count * field.columns; ++cell) {
        std::memcpy(host + ((row + cell % count) * field.columns + cell / count) * bytes, &block[cell * bytes], bytes);
      }
    }
    static_cast<Matrix&>(field) = {{host, field.type}, field.columns};
    field.memory = Memory::host;
  }
}

void make_row_major(Chunk& chunk, HostBuffers& buffers, int threads) {
  constexpr Index task_cells = 1 << 17;
  for (std::size_t role = 0; role < chunk.fields.size(); ++role) {
    Field& field = chunk[role];
    if (!field || field.memory != Memory::host || field.inner == 1) continue;
    with_word(field.type, [&]<class Word>(Word) {
      Word* const packed = buffers.get<Word>(role, chunk.rows * field.columns);
      parallel_spans(chunk.rows, ceil_div(task_cells, field.columns), threads,
                     [&](Index begin, Index end, int /*worker*/) {
                       const Index columns = field.columns, inner = field.inner;
                       for (Index row = begin; row < end; ++row) {
                         const Word* const source = field.as<Word>() + field.start_of(row);
                         for (Index column = 0; column < columns; ++column)
                           packed[row * columns + column] = source[column * inner];
                       }
                     });
      static_cast<Matrix&>(field) = {{packed, field.type}, field.columns};
    });
  }
}

void copy_rows(const Matrix& matrix, std::span<const std::int32_t> rows, void* out, int threads) {
  constexpr Index task_cells = 1 << 16;
  const Index columns = matrix.columns;
  with_word(matrix.type, [&]<class Word>(Word) {
    parallel_spans(std::ssize(rows), ceil_div(task_cells, columns), threads, [&](Index begin, Index end, int) {
      const Word* const from = static_cast<const Word*>(matrix.data);
      const std::span<const std::int32_t> own = rows.subspan(begin, end - begin);
      Word* to = static_cast<Word*>(out) + begin * columns;
      if (columns > 1) {
        for (const Index row : own) to = std::copy_n(from + row * columns, columns, to);
        return;
      }
#pragma GCC unroll 4
      for (const Index row : own) *to++ = from[row];
    });
  });
}

void keep_rows(Chunk& chunk, std::span<const std::int32_t> rows, HostBuffers& buffers, int threads) {
  chunk.rows = std::ssize(rows);
  for (std::size_t role = 0; role < chunk.fields.size(); ++role) {
    Field& field = chunk[role];
    if (!field) continue;
    auto* const kept = buffers.get<std::byte>(role, chunk.rows * field.row_bytes());
    copy_rows(field, rows, kept, threads);
    field.data = kept;
    field.size = chunk.rows * field.columns;
  }
}

Chunk gather(const Chunk& chunk, std::span<const std::int32_t> rows, HostBuffers& buffers) {
  Chunk taken{0, 0, chunk.fields, chunk.other_models};
  taken.fields.resize(chunk.first_by());
  keep_rows(taken, rows, buffers, 1);
  return taken;
}

Chunk stage(const Chunk& chunk, const Processor& processor) {
  Chunk staged = chunk;
  staged.fields.resize(chunk.first_by());
  staged[Role::clusters] = staged[Role::region_sizes] = {};
  for (Field& field : staged.fields) {
    if (field && field.memory == Memory::host) field.data = processor.stage(field.data, chunk.rows * field.row_bytes());
  }
  return staged;
}

}  // namespace scoresweep::detail
