// An evaluator's state, written out. Merging, saving and joining ranks all go through this one form.
#pragma once

#include <string>

#include "engine/store/run.hpp"

namespace scoresweep::detail {

/// The version that is written. Every one from 1 on is read.
inline constexpr std::uint64_t format_version = 3;

/// Options, names and sums are in `bytes`. Tallies and kept rows are in `runs`, which `bytes` refer to in order.
struct Archive : Writer {
  Runs runs;
  bool compact = false;  ///< Each tally should be one run, as in a file.
  std::uint64_t version = format_version;
  /// If set, writing is collective: every rank has the same small state, and `bytes` count the runs of them all.
  Communicator* communicator = nullptr;
  std::vector<Index> lists;  ///< How many of `runs` each call of `put_runs` added.

  void put_runs(const Runs& own);
};

class ArchiveReader : public Reader {
 public:
  /// With `runs_elsewhere`, the archive is another rank's and came without its runs.
  explicit ArchiveReader(const Archive& archive, bool runs_elsewhere = false)
      : Reader(archive.bytes), runs_(archive.runs), runs_elsewhere_(runs_elsewhere), version_(archive.version) {}

  std::uint64_t version() const { return version_; }
  /// A flag that versions before `since` lack, and that is then false.
  bool flag_since(std::uint64_t since) { return version_ >= since && flag(); }

  Runs runs() {
    const std::uint64_t count = number();
    if (runs_elsewhere_) return {};
    if (count > runs_.size()) throw Malformed{};
    Runs taken(runs_.begin(), runs_.begin() + static_cast<Index>(count));
    runs_ = runs_.subspan(count);
    return taken;
  }

 private:
  std::span<const std::shared_ptr<const Run>> runs_;
  bool runs_elsewhere_;
  std::uint64_t version_;
};

/// Writes a .sweep file. docs/summary-format.md defines it. With the archive's communicator this is collective, and
/// `file` is null on all ranks but the first.
void write_summary(const Archive& archive, File* file);

/// Reads a .sweep file's directory; its runs stay in the file. Throws InputError if it is not one, or is damaged.
Archive read_summary(const std::string& path);

/// Whether a file is a summary with every byte as it was written. It reads them all.
bool is_intact_summary(const std::string& path);

[[noreturn]] void throw_damaged(const std::string& path);

}  // namespace scoresweep::detail
