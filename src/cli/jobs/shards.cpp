#include "cli/jobs/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "io/source/paths.hpp"
#include "platform/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t most_named = 20;

/// The file that holds each shard of one test set.
using Holders = std::map<Index, std::string>;

std::string describe_missing(const Holders& holders, Index count) {
  std::vector<std::string> missing;
  for (Index index = 0; index < count && missing.size() < most_named; ++index) {
    if (!holders.contains(index)) missing.push_back(std::to_string(index));
  }
  const Index absent = count - std::ssize(holders);
  return fmt::format("{} of the {} shards that go with {} {} missing: {}{}", absent, count, holders.begin()->second,
                     absent == 1 ? "is" : "are", listed(missing, most_named),
                     absent > std::ssize(missing) ? " and more" : "");
}

std::vector<SummaryHead> heads_in_order(std::vector<std::string> paths) {
  std::ranges::sort(paths, natural_less);
  std::map<std::uint64_t, std::size_t> first_paths;
  std::multimap<std::pair<std::size_t, Index>, SummaryHead> ordered;
  for (std::size_t path = 0; path < paths.size(); ++path) {
    SummaryHead head = SummaryHead::read(paths[path]);
    std::pair<std::size_t, Index> place{path, 0};
    if (!head.shards.empty() && !head.shards.front().indices.empty()) {
      const ShardSet& set = head.shards.front();
      place = {first_paths.try_emplace(set.fingerprint, path).first->second, set.indices.front()};
    }
    ordered.emplace(place, std::move(head));
  }
  std::vector<SummaryHead> heads;
  heads.reserve(paths.size());
  for (auto& [place, head] : ordered) heads.push_back(std::move(head));
  return heads;
}

}  // namespace

std::uint64_t fingerprint_of(const Dataset& dataset) {
  constexpr Index sample_bytes = 1 << 12;
  Writer evidence;
  evidence.put(dataset.describe_columns());
  for (const std::string& path : dataset.files()) {
    if (!can_reread(path)) continue;
    const std::shared_ptr<File> file = open_input(path);
    std::string sample(std::min(file->size(), sample_bytes), '\0');
    evidence.put(file->size());
    for (const Index offset : {Index{0}, file->size() - std::ssize(sample)}) {
      file->read(offset, sample.data(), std::ssize(sample));
      evidence.put(checksum_of({reinterpret_cast<const std::uint8_t*>(sample.data()), sample.size()}));
    }
  }
  return checksum_of(evidence.bytes);
}

ShardAudit audit_shards(const std::vector<std::string>& paths, bool allow_partial) {
  ShardAudit audit{heads_in_order(paths)};
  const auto object = [&](const std::string& problem, const std::string& remedy) {
    if (!allow_partial)
      throw InputError(fmt::format("{}\n{}, or pass --allow-partial to go on regardless.", problem, remedy));
    if (audit.warnings.size() < most_named)
      audit.warnings.push_back("This is not one whole test set: " + problem + ".");
  };
  std::map<std::filesystem::path, std::string> files;
  std::map<std::pair<std::uint64_t, Index>, Holders> sets;
  for (const SummaryHead& head : audit.summaries) {
    const std::string& path = head.path;
    std::error_code unknown;
    if (!files.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path), unknown), path).second) {
      object(path + " is given twice", "Give it once");
    }
    for (const ShardSet& set : head.shards) {
      for (const Index index : set.indices) {
        const auto [holder, is_new] = sets[{set.fingerprint, set.count}].emplace(index, path);
        if (!is_new)
          object(fmt::format("shard {} of {} is in both {} and {}", index, set.count, holder->second, path),
                 "Leave one out");
      }
    }
  }
  const auto cut_otherwise = [](const auto& a, const auto& b) { return a.first.first == b.first.first; };
  if (const auto one = std::ranges::adjacent_find(sets, cut_otherwise); one != sets.end()) {
    const auto other = std::next(one);
    object(
        fmt::format("{} and {} cut one test set in different ways, into {} and {} shards", one->second.begin()->second,
                    other->second.begin()->second, one->first.second, other->first.second),
        "Make them all with the same N in --shard I/N or slurm/N");
  }
  for (const auto& [identity, holders] : sets) {
    const auto [fingerprint, count] = identity;
    if (std::ssize(holders) < count) {
      object(describe_missing(holders, count),
             sets.size() > 1
                 ? "The summaries are of different inputs: make them again from the same files, in one order"
                 : "Add the missing summaries");
    }
    ShardSet& set = audit.shards.emplace_back(ShardSet{fingerprint, count});
    for (const auto& [index, path] : holders) set.indices.push_back(index);
  }
  return audit;
}

}  // namespace scoresweep::detail
