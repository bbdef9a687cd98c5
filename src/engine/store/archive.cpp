#include "engine/store/archive.hpp"

#include <fmt/format.h>

#include <bit>

#include "engine/mpi/collective.hpp"
#include "schema/errors.hpp"
#include "scoresweep/number.hpp"

namespace scoresweep::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> magic{'\x89', 'S', 'W', 'E', 'E', 'P', '\r', '\n'};

struct Header {
  std::array<char, 8> signature = magic;
  std::uint64_t version = format_version;
};

struct Trailer {
  std::uint64_t directory_offset = 0;
  std::uint64_t directory_checksum = 0;
  std::array<char, 8> signature = magic;
};

/// The order in which a directory has the words of a block's Counts. The squares and rows of weights come last.
constexpr std::array<std::size_t, 8> stored_words{0, 1, 4, 5, 2, 3, 6, 7};

constexpr Index header_bytes = sizeof(Header);
constexpr Index trailer_bytes = sizeof(Trailer);

/// Blocks lie end to end from the header to `blocks_end`, so every byte of the file is under some check.
Archive parse_directory(const Bytes& directory, const std::shared_ptr<File>& file, Index blocks_end,
                        std::uint64_t version) {
  Reader in(directory);
  Archive archive;
  const std::string_view state = in.text();
  archive.bytes.assign(state.begin(), state.end());
  Index offset = header_bytes;
  for (Index runs = in.length(); runs > 0; --runs) {
    std::vector<Block> blocks;
    for (Index left = in.length(); left > 0; --left) {
      Block& block = blocks.emplace_back();
      block.first = {in.number(), in.number()};
      block.size = in.number_below(blocks_end - offset + 1);
      block.entries = in.number_below(std::max(block.size, block_entries) + 1);
      block.count_bits.fill(reinterpret_bits<std::uint64_t>(undefined));
      for (const std::size_t word : std::span(stored_words).first(version < 3 ? 4 : 8))
        block.count_bits[word] = in.number();
      block.checksum = in.number();
      block.offset = offset;
      offset += block.size;
      if (block.entries == 0) throw Malformed{};
    }
    archive.runs.push_back(std::make_shared<Run>(file, std::move(blocks)));
  }
  if (offset != blocks_end || !in.done()) throw Malformed{};
  return archive;
}

/// Gives `take` the bytes of each block, and returns the runs' part of the directory.
Bytes list_blocks(std::span<const std::shared_ptr<const Run>> runs,
                  const std::function<void(std::span<const std::uint8_t>)>& take) {
  Writer directory;
  Bytes buffer;
  for (const auto& run : runs) {
    directory.put(run->blocks().size());
    for (const Block& block : run->blocks()) {
      take(run->read(block, buffer));
      for (const std::uint64_t number : {block.first.segment, block.first.key, static_cast<std::uint64_t>(block.size),
                                         static_cast<std::uint64_t>(block.entries)})
        directory.put(number);
      for (const std::size_t word : stored_words) directory.put(block.count_bits[word]);
      directory.put(block.checksum);
    }
  }
  return std::move(directory.bytes);
}

/// For each list of runs, waits to be asked, and sends the first rank the blocks, an empty message and their entries.
void send_runs(const Archive& archive) {
  const auto send = [&](std::span<const std::uint8_t> bytes) {
    archive.communicator->exchange({bytes.begin(), bytes.end()}, 0, Communicator::nobody);
  };
  std::span runs(archive.runs);
  for (const Index count : archive.lists) {
    archive.communicator->exchange({}, Communicator::nobody, 0);
    const Bytes entries = list_blocks(runs.first(count), send);
    send({});
    send(entries);
    runs = runs.subspan(count);
  }
}

/// The other end, for one list of one rank.
Bytes receive_runs(Communicator& communicator, int rank, File& file) {
  const auto receive = [&] { return communicator.exchange({}, Communicator::nobody, rank); };
  communicator.exchange({}, rank, Communicator::nobody);
  for (Bytes block = receive(); !block.empty(); block = receive()) file.append(block.data(), std::ssize(block));
  return receive();
}

}  // namespace

void Archive::put_runs(const Runs& own) {
  std::vector count{lists.emplace_back(std::ssize(own))};
  combine_over_ranks(communicator, count);
  put(count.front());
  runs.insert(runs.end(), own.begin(), own.end());
}

void throw_damaged(const std::string& path) {
  throw input_error(ErrorCode::bad_summary, {},
                    "{} is damaged or cut short\nCopy it again, or run its shard again with <save>.", path);
}

void write_summary(const Archive& archive, File* file) {
  std::vector all_runs{std::ssize(archive.runs)};
  combine_over_ranks(archive.communicator, all_runs);
  if (file == nullptr) return send_runs(archive);
  const Header header;
  file->append(&header, header_bytes);
  Writer directory;
  directory.put(std::string_view(reinterpret_cast<const char*>(archive.bytes.data()), archive.bytes.size()));
  directory.put(all_runs.front());
  const auto append = [&](std::span<const std::uint8_t> bytes) {
    return file->append(bytes.data(), std::ssize(bytes));
  };
  const auto list = [&](const Bytes& entries) {
    directory.bytes.insert(directory.bytes.end(), entries.begin(), entries.end());
  };
  std::span runs(archive.runs);
  for (const Index count : archive.lists) {
    list(list_blocks(runs.first(count), append));
    for (int rank = 1; archive.communicator != nullptr && rank < archive.communicator->size(); ++rank)
      list(receive_runs(*archive.communicator, rank, *file));
    runs = runs.subspan(count);
  }
  const Trailer trailer{static_cast<std::uint64_t>(append(directory.bytes)), checksum_of(directory.bytes)};
  file->append(&trailer, trailer_bytes);
}

bool is_intact_summary(const std::string& path) {
  try {
    list_blocks(read_summary(path).runs, [](std::span<const std::uint8_t> /*checked*/) {});
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const Malformed&) {
    return false;
  }
}

Archive read_summary(const std::string& path) {
  const std::shared_ptr<File> file = open_input(path);
  const Index size = file->size();
  Header header{{}, 0};
  if (size >= header_bytes) file->read(0, &header, header_bytes);
  if (header.signature != magic) {
    throw input_error(ErrorCode::bad_summary, {},
                      "{} is not a scoresweep summary, or is damaged\nGive a file that <save> wrote.", path);
  }
  if (header.version < 1 || header.version > format_version) {
    throw InputError(
        fmt::format("{} has format version {}, and this release reads up to version {}\nUse a newer scoresweep.", path,
                    header.version, format_version));
  }
  Trailer trailer{0, 0, {}};
  const Index directory_end = size - trailer_bytes;
  if (directory_end > header_bytes) file->read(directory_end, &trailer, trailer_bytes);
  const auto offset = static_cast<Index>(trailer.directory_offset);
  if (trailer.signature != magic || offset < header_bytes || offset >= directory_end) throw_damaged(path);
  Bytes directory(directory_end - offset);
  file->read(offset, directory.data(), std::ssize(directory));
  if (checksum_of(directory) != trailer.directory_checksum) throw_damaged(path);
  try {
    Archive archive = parse_directory(directory, file, offset, header.version);
    archive.version = header.version;
    return archive;
  } catch (const Malformed&) {
    throw_damaged(path);
  }
}

}  // namespace scoresweep::detail
