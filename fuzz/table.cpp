// Any table. The first byte picks the options, and the seeds decide which format is explored.
#include "support.hpp"

namespace scoresweep::detail {

void fuzz(std::string_view bytes) {
  if (!bytes.empty()) read_every_way(bytes.substr(1), bytes.front());
}

}  // namespace scoresweep::detail
