#include "io/dataset/id_join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/blocks.hpp"
#include "platform/values.hpp"
#include "schema/errors.hpp"

namespace scoresweep::detail {
namespace {

constexpr Index budget_shares = 16;  // the buffered buckets get one share, and the loaded partition another
constexpr Index table_growth = 6;    // the most memory that a loaded partition takes for each byte of its rows

std::string_view text_of(const Bytes& bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

std::string others(Index count, const char* what) {
  return count == 1 ? "" : fmt::format(" ({} {} in all)", count, what);
}

/// A row's id, or nothing if a part of it is missing. Several parts are joined by spaces, with quotes around those that
/// hold a space or a quote, so that no two ids are spelled alike.
void spell_id(const MatrixView& ids, Index row, std::string& id) {
  id.clear();
  for (Index column = 0; column < ids.columns; ++column) {
    const std::string cell = text_at(ids.values, row * ids.columns + column);
    const std::string_view part = trimmed(cell);
    if (part.empty()) return id.clear();
    if (column > 0) id += ' ';
    if (ids.columns == 1 || part.find_first_of(" \"") == part.npos) {
      id += part;
      continue;
    }
    id += '"';
    for (const char letter : part) id.append(letter == '"' ? 2 : 1, letter);
    id += '"';
  }
}

}  // namespace

void IdJoin::BadIds::add(Index own_row, std::string_view own_id, std::size_t lacking) {
  ++count;
  if (own_row >= row) return;
  row = own_row;
  id = own_id;
  other = lacking;
}

IdJoin::IdJoin(std::span<PairedRows> sides, std::vector<JoinPlace> places, const TableOptions& options)
    : sides_(sides), places_(std::move(places)), options_(options), forms_(sides.size()), values_(places_.size()) {
  for (const JoinPlace& place : places_) {
    const Kind kind = sides[place.side].request(place.request).kind;
    forms_[place.side].push_back({kind == Kind::value ? Kind::text : kind});  // whose type may vary from block to block
  }
}

void IdJoin::take_share(Index index, Index count) {
  share_begin_ = hash_places * index / count;
  share_end_ = hash_places * (index + 1) / count;
}

void IdJoin::load(std::size_t side) {
  buckets_.emplace_back(options_.memory / budget_shares / std::ssize(sides_), options_);
  RowFilter filter(sides_[side], options_.threads);
  Index rows = 0;
  for (std::vector<MatrixView> views = sides_[side].next(); !views.empty(); views = sides_[side].next()) {
    for (std::size_t request = 0; request < forms_[side].size(); ++request) {
      Form& form = forms_[side][request];
      const Form own{form.kind, form.kind == Kind::text ? DataType::i32 : views[request].values.type,
                     views[request].columns};
      if (form.width == 0) form = own;
      if (form.width == own.width && form.type == own.type) continue;
      throw InputError(fmt::format(
          "{}: these rows have {} of {}, but earlier ones have {} of {}\nStore every part of the test set the same "
          "way.",
          sides_[side].locate(request, rows), own.width, type_name(own.type), form.width, type_name(form.type)));
    }
    add_rows(side, views, rows, filter);
    rows += views.back().values.size / views.back().columns;
  }
}

void IdJoin::add_rows(std::size_t side, std::span<const MatrixView> views, Index first_row, RowFilter& filter) {
  filter.test(views);
  std::span<const BadRow> bad = filter.bad_rows();
  Writer values;
  std::string id;
  for (Index row = 0; row < filter.mask().rows(); ++row) {
    spell_id(views.back(), row, id);
    const bool kept = filter.mask().data()[row] != 0;
    if (id.empty() && kept)
      throw InputError(sides_[side].locate(id_slot(side), first_row + row) +
                       ": the id is missing\nGive every row an id.");
    const std::uint64_t hash = hash_of_id(id);
    if (!in_share(place_of_hash(hash))) continue;
    while (!bad.empty() && bad.front().row < row) bad = bad.subspan(1);
    if (!kept) {
      buckets_[side].add({id, first_row + row, "", IdRow::State::left_out}, hash);
      continue;
    }
    if (!bad.empty() && bad.front().row == row) {
      buckets_[side].add({id, first_row + row, sides_[side].describe(bad.front()), IdRow::State::bad}, hash);
      continue;
    }
    values.bytes.clear();
    for (std::size_t request = 0; request < forms_[side].size(); ++request) {
      const ArrayView own = rows_of(views[request], row, 1).values;
      if (forms_[side][request].kind != Kind::text) {
        values.put({static_cast<const char*>(own.data), static_cast<std::size_t>(own.size * bytes_of(own.type))});
        continue;
      }
      for (Index cell = 0; cell < own.size; ++cell) values.put(text_at(own, cell));
    }
    buckets_[side].add({id, first_row + row, text_of(values.bytes)}, hash);
  }
}

void IdJoin::visit(const Cursor& cursor, Index parts, std::size_t side,
                   const std::function<void(const IdRow&)>& take) const {
  if (parts == 1 && share_end_ - share_begin_ == hash_places) return buckets_[side].visit(cursor.bucket, take);
  const Index begin = std::max(share_begin_, cursor.bucket * bucket_places),
              end = std::min(share_end_, (cursor.bucket + 1) * bucket_places);
  buckets_[side].visit(cursor.bucket, [&](const IdRow& row) {
    const Index place = place_of_hash(hash_of_id(row.id));
    if (in_share(place) && (place - begin) * parts / (end - begin) == cursor.part) take(row);
  });
}

Names IdJoin::ids_left_out(Cursor& cursor, Index parts) const {
  struct Uses {
    Index most_rows = 0;  ///< On any side.
    Index rows = 0;       ///< On the side in hand.
    bool kept = false;
  };
  Names ids, left_out;
  std::vector<Uses> uses;
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    visit(cursor, parts, side, [&](const IdRow& row) {
      const std::int32_t number = ids.add(row.id);
      uses.resize(ids.size());
      ++uses[number].rows;
      uses[number].kept = uses[number].kept || row.state != IdRow::State::left_out;
    });
    for (std::int32_t number = 0; number < ids.size(); ++number) {
      Uses& own = uses[number];
      if (own.rows > 0 && !own.kept) left_out.add(ids[number]);
      own = {std::max(own.most_rows, own.rows)};
    }
  }
  for (const Uses& own : uses) cursor.rows_filtered += own.most_rows;
  cursor.rows_filtered -= ids.size() - left_out.size();
  return left_out;
}

bool IdJoin::advance(Cursor& cursor) const {
  if (cursor.bucket == IdBuckets::count) return false;
  Index bytes = 0;
  for (const IdBuckets& buckets : buckets_) bytes += buckets.bytes(cursor.bucket);
  const Index parts = 1 + bytes * table_growth * budget_shares / options_.memory;
  cursor.ids = {};
  cursor.next = 0;
  cursor.sides.resize(sides_.size());
  const Names left_out = options_.where.empty() ? Names() : ids_left_out(cursor, parts);
  for (std::size_t index = 0; index < sides_.size(); ++index) {
    Side& side = cursor.sides[index];
    side.entries.clear();
    side.values.clear();
    visit(cursor, parts, index, [&](const IdRow& row) {
      if (row.state == IdRow::State::left_out || (left_out.size() > 0 && left_out.find(row.id) != Names::none)) return;
      if (row.state == IdRow::State::bad) throw InputError(std::string(row.values));
      const std::int32_t number = cursor.ids.add(row.id);
      side.entries.resize(cursor.ids.size());
      if (side.entries[number].row >= 0) return side.repeated.add(row.row, row.id, index);
      side.entries[number] = {row.row, side.values.size()};
      side.values.insert(side.values.end(), row.values.begin(), row.values.end());
    });
  }
  for (Side& side : cursor.sides) side.entries.resize(cursor.ids.size());
  for (std::int32_t number = 0; number < cursor.ids.size(); ++number) {
    const auto has = [&](const Side& side) { return side.entries[number].row >= 0; };
    const auto lacking = std::ranges::find_if_not(cursor.sides, has);
    if (lacking == cursor.sides.end()) continue;
    Side& holder = *std::ranges::find_if(cursor.sides, has);
    holder.unmatched.add(holder.entries[number].row, cursor.ids[number], lacking - cursor.sides.begin());
  }
  std::vector<Index> places(cursor.ids.size());
  for (std::int32_t number = 0; number < cursor.ids.size(); ++number)
    places[number] = place_of_hash(hash_of_id(cursor.ids[number]));
  cursor.order.resize(places.size());
  std::iota(cursor.order.begin(), cursor.order.end(), 0);
  std::ranges::stable_sort(cursor.order, {}, [&](std::int32_t number) { return places[number]; });
  if (++cursor.part == parts) {
    cursor.part = 0;
    ++cursor.bucket;
  }
  return true;
}

void IdJoin::throw_bad_ids(Cursor& cursor) const {
  while (advance(cursor)) {
  }
  std::string message;
  for (std::size_t index = 0; index < sides_.size(); ++index) {
    const auto place_of = [&](const BadIds& bad) { return sides_[index].locate(id_slot(index), bad.row); };
    if (const BadIds& bad = cursor.sides[index].repeated; bad.count > 0) {
      message +=
          fmt::format("{}: id '{}' is repeated{}\n", place_of(bad), clipped(bad.id), others(bad.count, "repeats"));
    }
    if (const BadIds& bad = cursor.sides[index].unmatched; bad.count > 0) {
      message += fmt::format("{}: id '{}' is missing from {}{}\n", place_of(bad), clipped(bad.id),
                             sides_[bad.other].locate(id_slot(bad.other), -1), others(bad.count, "such ids"));
    }
  }
  throw InputError(message + worded("With <id>, every file must have each id once, spelled the same way."));
}

std::vector<MatrixView> IdJoin::gather(Cursor& cursor) {
  while (buckets_.size() < sides_.size()) load(buckets_.size());
  Index width = 1;
  for (const JoinPlace& place : places_) width += forms_[place.side][place.request].width;
  const Index most = ceil_div(options_.block_bytes, 8 * width);
  std::vector<TextDictionary> texts(places_.size());
  std::vector<Reader> readers;
  Index rows = 0;
  while (rows < most) {
    if (cursor.next == cursor.ids.size()) {
      if (!advance(cursor)) break;
      const auto is_faulty = [](const Side& side) { return side.repeated.count + side.unmatched.count > 0; };
      if (std::ranges::any_of(cursor.sides, is_faulty)) throw_bad_ids(cursor);
      continue;
    }
    readers.clear();
    for (const Side& side : cursor.sides)
      readers.emplace_back(std::span(side.values).subspan(side.entries[cursor.order[cursor.next]].offset));
    for (std::size_t index = 0; index < places_.size(); ++index) {
      const Form& form = forms_[places_[index].side][places_[index].request];
      Reader& in = readers[places_[index].side];
      const Index size = form.width * bytes_of(form.type);
      char* const out = room_for<char>(values_[index], (rows + 1) * size) + rows * size;
      if (form.kind != Kind::text) in.text().copy(out, size);
      for (Index cell = 0; form.kind == Kind::text && cell < form.width; ++cell)
        reinterpret_cast<std::int32_t*>(out)[cell] = texts[index].add(in.text());
    }
    ++cursor.next;
    ++rows;
  }
  std::vector<MatrixView> views;
  for (std::size_t index = 0; rows > 0 && index < places_.size(); ++index) {
    const Form& form = forms_[places_[index].side][places_[index].request];
    form.kind == Kind::text ? view_texts(values_[index], texts[index].list(), rows, form.width)
                            : view_numbers(values_[index], form.type, rows, form.width);
    views.push_back(values_[index].view);
  }
  return views;
}

std::vector<MatrixView> IdJoin::peek() {
  Cursor first;
  return gather(first);
}

std::vector<MatrixView> IdJoin::next() { return gather(cursor_); }

Index IdJoin::row_in_side(std::size_t side, Index row) const {
  for (Cursor cursor; advance(cursor); row -= cursor.ids.size()) {
    if (row < cursor.ids.size()) return cursor.sides[side].entries[cursor.order[row]].row;
  }
  return -1;
}

}  // namespace scoresweep::detail
