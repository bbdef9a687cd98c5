// Saved summaries. The checksums are put right first, or hardly any change would get past them.
#include "scoresweep/scoresweep.hpp"
#include "support.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail {
namespace {

constexpr std::size_t header_bytes = 16, trailer_bytes = 24;

std::span<const std::uint8_t> span_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// docs/summary-format.md has the layout. Throws Malformed.
std::string sealed(std::string_view file) {
  if (file.size() < header_bytes + trailer_bytes) throw Malformed{};
  std::string trailer(file.substr(file.size() - trailer_bytes));
  file.remove_suffix(trailer_bytes);
  std::uint64_t directory = 0, block = header_bytes;
  std::memcpy(&directory, trailer.data(), sizeof directory);
  if (directory > file.size()) throw Malformed{};
  Reader in(span_of(file.substr(directory)));
  Writer out;
  const auto copy = [&] {
    const std::uint64_t number = in.number();
    out.put(number);
    return number;
  };
  out.put(in.text());
  for (std::uint64_t runs = copy(); runs > 0; --runs) {
    for (std::uint64_t blocks = copy(); blocks > 0; --blocks) {
      std::vector<std::uint64_t> fields(file[8] < 3 ? 8 : 12);  // by the format's version
      for (std::uint64_t& field : fields) field = copy();
      const std::uint64_t size = fields[2];
      if (block > directory || size > directory - block) throw Malformed{};
      in.number();
      out.put(checksum_of(span_of(file.substr(block, size))));
      block += size;
    }
  }
  const std::uint64_t checksum = checksum_of(out.bytes);
  std::memcpy(&trailer[sizeof directory], &checksum, sizeof checksum);
  return std::string(file.substr(0, directory)) + std::string(out.bytes.begin(), out.bytes.end()) + trailer;
}

template <class TaskEvaluator>
void report_on(const std::string& path) {
  auto options = TaskEvaluator::saved_options(path);
  options.backend = BackendChoice::cpu;
  options.threads = 1;
  options.memory = 256 << 20;
  TaskEvaluator evaluator(options);
  evaluator.merge(path);
  static_cast<void>(evaluator.compute());
}

}  // namespace

void fuzz(std::string_view bytes) {
  std::string path;
  try {
    path = as_file(sealed(bytes));
  } catch (const Malformed&) {
    path = as_file(bytes);
  }
  try {
    const std::string task = SummaryHead::read(path).settings.task;
    if (task == "multiclass") return report_on<MulticlassEvaluator>(path);
    if (task == "compare") return report_on<CompareEvaluator>(path);
    if (task == "multilabel") return report_on<MultilabelEvaluator>(path);
    report_on<BinaryEvaluator>(path);
  } catch (const MachineError&) {  // a summary may need more than the budget
    return;
  }
}

}  // namespace scoresweep::detail
