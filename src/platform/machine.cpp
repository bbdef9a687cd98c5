#include "platform/machine.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <sstream>
#include <thread>
#include <vector>

namespace scoresweep::detail {
namespace {

/// The numbers that a file starts with. A limit of "max" gives none.
std::vector<Index> numbers_in(const std::string& path) {
  std::ifstream file(path);
  std::vector<Index> numbers;
  for (Index number = 0; file >> number;) numbers.push_back(number);
  return numbers;
}

/// This process's cgroup folders for a controller, with all their ancestors, under version 1 and version 2.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const std::string mount = root + "/sys/fs/cgroup" + (controllers.empty() ? "" : "/" + controller);
    for (std::string path = line.substr(second + 1); path.size() > 1 && path[0] == '/'; path.resize(path.rfind('/'))) {
      folders.push_back(mount + path);
    }
    folders.push_back(mount);
  }
  return folders;
}

/// The number after `key` in a file of keys and numbers.
std::optional<Index> number_after(const std::string& key, const std::string& path) {
  std::ifstream file(path);
  Index number = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> number) return number;
  }
  return std::nullopt;
}

Index free_memory(const std::string& root) {
  const std::optional<Index> kibibytes = number_after("MemAvailable:", root + "/proc/meminfo");
  return kibibytes ? *kibibytes << 10 : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/// What a cgroup of either version holds and cannot give back, as it can the cache of files.
Index memory_in_use(const std::string& folder) {
  Index bytes = 0;
  const std::string path = folder + "/memory.stat";
  const bool is_old = number_after("total_rss", path).has_value();
  for (const char* key : {is_old ? "total_rss" : "anon", is_old ? "total_shmem" : "shmem"})
    bytes += number_after(key, path).value_or(0);
  return bytes;
}

Index threads_in_files(const std::string& root) {
  Index threads = std::numeric_limits<int>::max();
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    std::vector<Index> quota = numbers_in(folder + "/cpu.max");
    for (const char* name : {"/cpu.cfs_quota_us", "/cpu.cfs_period_us"}) {
      for (const Index number : numbers_in(folder + name)) quota.push_back(number);
    }
    if (quota.size() >= 2 && quota[0] > 0 && quota[1] > 0) threads = std::min(threads, ceil_div(quota[0], quota[1]));
  }
  return threads;
}

/// A limit of 0 or less is none.
Index within(Index limit, Index bytes) { return limit > 0 ? std::min(bytes, limit) : bytes; }

Index memory_in_files(const std::string& root) {
  constexpr Index no_limit = Index{1} << 62;  // version 1 writes that as a huge number
  Index bytes = std::max<Index>(free_memory(root), 1);
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
      for (const Index limit : numbers_in(folder + name)) {
        if (limit > 0 && limit < no_limit) bytes = std::clamp<Index>(limit - memory_in_use(folder), 1, bytes);
      }
    }
  }
  return bytes;
}

/// Reading the system's files takes as long as a job of thousands of rows, so a loop of such jobs does it less often.
template <Index (*read)(const std::string&)>
Index recently() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point expiry = Clock::time_point::min();
  static thread_local Index answer = 0;
  if (Clock::now() < expiry) return answer;
  answer = read("");
  expiry = Clock::now() + std::chrono::milliseconds(20);
  return answer;
}

int granted_threads(Index threads) {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  threads = std::min<Index>(threads, known ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency());
  const Index share = tasks_on_node() > 1 ? cpus_on_node() / tasks_on_node() : threads;
  threads = std::min(threads, integer_from_environment("SLURM_CPUS_PER_TASK").value_or(share));
  return static_cast<int>(std::max<Index>(threads, 1));
}

Index granted_memory(Index bytes) {
  const Index cpus = integer_from_environment("SLURM_CPUS_ON_NODE").value_or(1);
  bytes = within(integer_from_environment("SLURM_MEM_PER_NODE").value_or(0) << 20, bytes);
  bytes = within(integer_from_environment("SLURM_MEM_PER_CPU").value_or(0) * cpus << 20, bytes);
  const Index gpus = integer_from_environment("SLURM_GPUS_ON_NODE").value_or(1);
  bytes = within(integer_from_environment("SLURM_MEM_PER_GPU").value_or(0) * gpus << 20, bytes) / tasks_on_node();
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur >= rlim_t{std::numeric_limits<Index>::max()}) return bytes;
  return within(static_cast<Index>(space.rlim_cur / 2), bytes);  // mapped input and thread stacks count against it too
}

}  // namespace

void prefer_huge_pages(void* start, Index bytes) {
  constexpr Index huge_page = 2 << 20;
  const auto lead = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(start) & (huge_page - 1));
  const Index whole = (bytes - lead) / huge_page * huge_page;
  if (whole > 0) madvise(static_cast<char*>(start) + lead, whole, MADV_HUGEPAGE);  // a refusal costs only speed
}

std::optional<Index> integer_from_environment(const char* name) {
  const char* text = std::getenv(name);
  Index value = 0;
  if (text == nullptr) return std::nullopt;
  const char* end = text + std::strlen(text);
  const auto parsed = std::from_chars(text, end, value);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

Index cpus_on_node() { return integer_from_environment("SLURM_CPUS_ON_NODE").value_or(sysconf(_SC_NPROCESSORS_ONLN)); }

Index tasks_on_node() {
  const char* const counts = std::getenv("SLURM_STEP_TASKS_PER_NODE");  // such as 2(x3),1
  if (counts == nullptr) return 1;
  std::istringstream list(counts);
  Index node = integer_from_environment("SLURM_NODEID").value_or(0);
  for (std::string entry; std::getline(list, entry, ',');) {
    Index tasks = 1, nodes = 1;
    const char* const end = entry.data() + entry.size();
    const char* const rest = std::from_chars(entry.data(), end, tasks).ptr;
    if (std::string_view(rest, end).starts_with("(x")) std::from_chars(rest + 2, end, nodes);
    if (node < nodes) return std::max<Index>(tasks, 1);
    node -= nodes;
  }
  return 1;
}

int available_threads(const std::string& root) { return granted_threads(threads_in_files(root)); }
Index available_memory(const std::string& root) { return granted_memory(memory_in_files(root)); }

int available_threads() { return granted_threads(recently<threads_in_files>()); }
Index peak_memory() { return number_after("VmHWM:", "/proc/self/status").value_or(0) << 10; }

Index available_memory() { return granted_memory(recently<memory_in_files>()); }

}  // namespace scoresweep::detail
