#include "cli/shards.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "core/values.hpp"
#include "scoresweep/error.hpp"

namespace scoresweep::detail {

ShardAudit audit_shards(const std::vector<std::string>& paths, bool allow_partial) {
  constexpr std::size_t most_named = 20;
  ShardAudit audit;
  const auto object = [&](const std::string& problem, const std::string& remedy) {
    if (!allow_partial)
      throw InputError(fmt::format("{}\n{}, or pass --allow-partial to go on regardless.", problem, remedy));
    if (audit.warnings.size() < most_named)
      audit.warnings.push_back("This is not one whole test set: " + problem + ".");
  };
  std::map<std::filesystem::path, std::string> files;
  std::map<Index, std::string> holders;
  std::string first_sharded;
  for (const std::string& path : paths) {
    const Shards own = SummaryHead::read(path).shards;
    std::error_code unknown;
    if (!files.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path), unknown), path).second) {
      object(path + " is given twice", "Give it once");
    }
    if (own.count == 0) continue;
    if (first_sharded.empty()) first_sharded = path;
    if (audit.shards.count == 0) audit.shards.count = own.count;
    if (own.count != audit.shards.count) {
      object(
          fmt::format("{} is cut into {} shards, but {} into {}", path, own.count, first_sharded, audit.shards.count),
          "Merge each set alone first");
      continue;
    }
    for (const Index index : own.indices) {
      const auto [holder, is_new] = holders.emplace(index, path);
      if (!is_new)
        object(fmt::format("shard {} of {} is in both {} and {}", index, own.count, holder->second, path),
               "Leave one out");
      audit.shards.indices.push_back(index);
    }
  }
  std::vector<std::string> missing;
  for (Index index = 0; index < audit.shards.count && missing.size() < most_named; ++index) {
    if (!holders.contains(index)) missing.push_back(std::to_string(index));
  }
  if (const Index count = audit.shards.count - std::ssize(holders); count > 0) {
    object(fmt::format("{} of the {} shards {} missing: {}{}", count, audit.shards.count, count == 1 ? "is" : "are",
                       listed(missing, most_named), count > std::ssize(missing) ? " and more" : ""),
           "Add the missing summaries");
  }
  if (missing.empty() && audit.warnings.empty()) audit.shards = {};  // a whole set merges with others like any file
  return audit;
}

}  // namespace scoresweep::detail
