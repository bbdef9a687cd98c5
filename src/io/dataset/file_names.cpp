#include "io/dataset/file_names.hpp"

#include <algorithm>
#include <filesystem>

#include "platform/names.hpp"

namespace scoresweep::detail {
namespace {

using Texts = std::vector<std::string>;

/// One way to name each file of a list.
struct FileNaming {
  Names names;            ///< Numbered as the files are.
  bool flattens = false;  ///< It leaves out folders that differ.
};

/// The lengths of the suffixes that all share, and that start at "_", "-" or ".": the longest first, and 0 last.
std::vector<std::size_t> shared_suffixes(const Texts& stems) {
  std::vector<std::size_t> lengths;
  const std::string_view first = stems.front();
  for (std::size_t at = first.find_first_of("_-.", 1); at != first.npos; at = first.find_first_of("_-.", at + 1)) {
    const std::string_view suffix = first.substr(at);
    const auto has = [&](const std::string& stem) { return stem.size() > suffix.size() && stem.ends_with(suffix); };
    if (std::ranges::all_of(stems, has)) lengths.push_back(suffix.size());
  }
  lengths.push_back(0);
  return lengths;
}

/// The ways to say which folder each file is in. The first is its path below the common folder. Then come that path
/// with one and two of the common folders, since one side may have only some of the other's folders; and that path less
/// any later folder that all share, as in */ground_truth/*.
std::vector<Texts> folder_namings(const Texts& files) {
  std::vector<Texts> parts(files.size());
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (const auto& part : std::filesystem::path(files[file]).lexically_normal().parent_path())
      parts[file].push_back(part.string() + '/');
  }
  std::vector<bool> shared(parts.front().size());
  for (std::size_t depth = 0; depth < shared.size(); ++depth) {
    shared[depth] = std::ranges::all_of(
        parts, [&](const Texts& own) { return depth < own.size() && own[depth] == parts.front()[depth]; });
  }
  std::vector<Texts> namings;
  const auto add = [&](auto keeps) {
    Texts folders(files.size());
    for (std::size_t file = 0; file < files.size(); ++file) {
      for (Index depth = 0; depth < std::ssize(parts[file]); ++depth) {
        if (keeps(depth)) folders[file] += parts[file][depth];
      }
    }
    if (std::ranges::find(namings, folders) == namings.end()) namings.push_back(std::move(folders));
  };
  const Index common = std::ranges::find(shared, false) - shared.begin();
  for (const Index kept : {0, 1, 2}) add([&](Index depth) { return depth >= common - kept; });
  add([&](Index depth) { return depth >= std::ssize(shared) || !shared[depth]; });
  return namings;
}

/// The namings that tell all the files apart. The first leaves out the common folder and the longest shared suffix.
std::vector<FileNaming> file_namings(const ResolvedRequest& resolved) {
  const Texts& files = resolved.files;
  Texts stems;
  for (const std::string& file : files) stems.push_back(without_extension(file.substr(file.rfind('/') + 1)));
  const std::vector<std::size_t> suffixes = shared_suffixes(stems);
  std::vector<FileNaming> namings;
  const auto add = [&](const Texts& folders, std::size_t suffix, bool flattens) {
    FileNaming naming{.flattens = flattens};
    for (std::int32_t file = 0; file < std::ssize(files); ++file) {
      const std::int32_t first = naming.names.add(folders[file] + stems[file].substr(0, stems[file].size() - suffix));
      if (first == file) continue;
      if (!namings.empty()) return;
      throw InputError(fmt::format(
          "{} and {} have the same name, so they cannot be paired by it\nGive {} a pattern that matches only one.",
          files[first], files[file], resolved.request.flag));
    }
    namings.push_back(std::move(naming));
  };
  const std::vector<Texts> folders = folder_namings(files);
  for (const Texts& own : folders) {
    for (const std::size_t suffix : suffixes) add(own, suffix, false);
  }
  if (const Texts none(files.size()); none != folders.front()) {
    for (const std::size_t suffix : suffixes) add(none, suffix, true);
  }
  return namings;
}

/// The naming of each side that leaves the fewest of theirs without a partner, and then has the longest names.
std::pair<const Names*, const Names*> best_namings(std::span<const FileNaming> ours,
                                                   std::span<const FileNaming> theirs) {
  std::pair best(&ours.front().names, &theirs.front().names);
  Index fewest = best.second->size() - 1;
  std::size_t longest = 0;
  for (const FileNaming& our : ours) {
    for (const FileNaming& their : theirs) {
      if (our.flattens && their.flattens) continue;  // where both sides have folders, those must agree
      Index unpaired = 0;
      for (std::int32_t file = 0; file < their.names.size() && unpaired <= fewest; ++file)
        unpaired += Index{our.names.find(their.names[file]) == Names::none};
      if (unpaired > fewest || (unpaired == fewest && their.names[0].size() <= longest)) continue;
      best = {&our.names, &their.names};
      fewest = unpaired;
      longest = their.names[0].size();
    }
  }
  return best;
}

/// Throws for the first file of `side` whose name `other` lacks, if there is one.
void require_partners(const ResolvedRequest& side, const Names& names, const ResolvedRequest& other,
                      const Names& other_names, const std::string& remedy) {
  std::vector<std::int32_t> alone;
  for (std::int32_t file = 0; file < names.size(); ++file) {
    if (other_names.find(names[file]) == Names::none) alone.push_back(file);
  }
  if (alone.empty()) return;
  throw InputError(fmt::format("{} has no partner: no file of {} goes by the name '{}', as {} goes by '{}'{}\n{}",
                               side.files[alone.front()], other.request.flag, names[alone.front()], other.files.front(),
                               other_names[0],
                               alone.size() > 1 ? fmt::format(" ({} such files in all)", alone.size()) : "", remedy));
}

Texts partners_of(const ResolvedRequest& first, std::span<const FileNaming> namings, const ResolvedRequest& other,
                  bool are_masks, const TableOptions& options) {
  const std::vector<FileNaming> other_namings = file_namings(other);
  const auto [ours, theirs] = best_namings(namings, other_namings);
  const std::string remedy = "Add the partner, or leave the file out with a pattern.";
  require_partners(other, *theirs, first, *ours, remedy);
  if (!are_masks || options.absent_mask == TableOptions::AbsentMask::error) {
    const std::string or_absent = worded(" In <binary()>, <absent_mask=negative> takes it as all negative.");
    require_partners(first, *ours, other, *theirs, are_masks ? remedy + or_absent : remedy);
  }
  Texts partners(first.files.size());
  for (std::int32_t file = 0; file < theirs->size(); ++file) partners[ours->find((*theirs)[file])] = other.files[file];
  return partners;
}

}  // namespace

std::string without_extension(const std::string& path) {
  std::filesystem::path stem = path;
  if (const std::string last = extension_of(path); last == ".gz" || last == ".zst") stem.replace_extension();
  return stem.replace_extension().string();
}

void pair_files(std::span<ResolvedRequest> requests, const TableOptions& options) {
  if (options.pair_by == TableOptions::PairBy::order) {
    if (options.absent_mask == TableOptions::AbsentMask::error) return;
    throw input_error(
        ErrorCode::bad_option, {},
        "<absent_mask> needs the names of the files, to know which masks are absent\nAdd <pair_by=name>.");
  }
  if (!options.id.empty()) {
    throw input_error(ErrorCode::bad_option, {},
                      "<id> pairs rows whichever files they are in, so <pair_by=name> cannot apply\nLeave one out.");
  }
  const ResolvedRequest& first = requests.front();
  const auto labels = std::ranges::find_if(requests, [](const ResolvedRequest& one) { return one.request.is_label; });
  const Texts masks = labels == requests.end() ? Texts{} : labels->files;
  std::vector<FileNaming> namings;
  for (ResolvedRequest& other : requests) {
    if (other.files.empty() || other.files == first.files) continue;
    if (namings.empty()) namings = file_namings(first);
    other.files = partners_of(first, namings, other, other.files == masks, options);
  }
}

}  // namespace scoresweep::detail
