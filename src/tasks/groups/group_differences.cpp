#include "tasks/groups/group_differences.hpp"

#include <algorithm>
#include <cmath>

#include "schema/errors.hpp"

namespace scoresweep::detail {

GroupAucs::GroupAucs(BinaryRows& rows, std::size_t models) : rows_(rows), segments_(rows.task().workspace().storage()) {
  for (std::size_t model = 0; model < models; ++model) aucs_.emplace_back(rows.task().workspace().storage());
}

std::string GroupAucs::find_clusters() {
  independent_ = aucs_.front().size();
  if (independent_ == 0) return "";  // the report says that no group has an AUC
  if (GroupClusters* const kept = rows_.group_clusters()) {
    independent_ = 0;
    clusters_ = kept->clusters_of(segments_);
    if (!clusters_) {
      return worded(
          "A group has rows in several clusters, so differences in group AUC have no interval. Give <clusters> that "
          "hold whole groups.");
    }
    std::vector<bool> has_group(rows_.clusters().size());
    for (Index block = 0; block < clusters_->blocks(); ++block) {
      for (const std::int32_t cluster : clusters_->block(block)) has_group[cluster] = true;
    }
    independent_ = std::count(has_group.begin(), has_group.end(), true);
  }
  if (independent_ > 1) return "";
  return worded("Only one {} both classes, so differences in group AUC have no interval.",
                clusters_ ? "cluster has groups with" : "group has");
}

double GroupAucs::error_of_difference(std::size_t a, std::size_t b, double mean) const {
  if (independent_ < 2) return undefined;
  Total squares;
  // These take less room than the clusters' names, which are in memory too.
  std::vector<double> cluster_sums(clusters_ ? rows_.clusters().size() : 0);
  for (Index block = 0; block < aucs_[a].blocks(); ++block) {
    const std::vector<double> of_a = aucs_[a].block(block), of_b = aucs_[b].block(block);
    const std::vector<std::int32_t> clusters = clusters_ ? clusters_->block(block) : std::vector<std::int32_t>{};
    for (std::size_t group = 0; group < of_a.size(); ++group) {
      const double deviation = of_a[group] - of_b[group] - mean;
      if (clusters_) {
        cluster_sums[clusters[group]] += deviation;
      } else {
        add_to(&squares, deviation * deviation);
      }
    }
  }
  for (const double sum : cluster_sums) add_to(&squares, sum * sum);
  const auto count = static_cast<double>(independent_);
  return std::sqrt((squares.high + squares.low) * count / (count - 1)) / static_cast<double>(aucs_[a].size());
}

}  // namespace scoresweep::detail
