// The evaluators, made safe for Python's threads, signals and forks.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "python/arguments.hpp"
#include "python/device_memory.hpp"
#include "python/results.hpp"
#include "python/summaries.hpp"
#include "report/carried.hpp"
#include "report/forms.hpp"
#include "report/outline.hpp"
#include "tasks/engine.hpp"

namespace scoresweep::detail::python {
namespace {

/// CUDA starts with the first rows, since until then the process may yet choose its GPU, or fork. An evaluator on the
/// CPU stands in before that, and checks the options.
template <class TaskEvaluator, class TaskOptions, class Batch>
class Bound {
 public:
  static constexpr bool ranks_scores = !std::is_same_v<Batch, MulticlassCompareBatch>;

  /// With `summary`, the options that shaped it are the defaults. Its rows are not added.
  Bound(const nb::dict& given, const nb::bytes& summary) : Bound(given, defaults_from(summary)) {}
  Bound(const nb::dict& given, TaskOptions defaults) : options_(std::move(defaults)) {
    const auto others = nb::cast<nb::dict>(given.attr("copy")());
    if constexpr (requires { options_.at_from; }) {
      if (const nb::object report = others.attr("pop")("at_from", nb::none()); !report.is_none())
        options_.at_from = carried_thresholds(Document::parse(nb::bytes(report).c_str()), settings_of(options_).task);
    }
    take_options(others, &options_);
    unlocked([&] {
      validate_resources(options_);
      TaskOptions on_cpu = options_;
      on_cpu.backend = BackendChoice::cpu;
      on_cpu.devices.clear();
      make_evaluator(on_cpu);
      started_ = options_.backend == BackendChoice::cpu;
    });
  }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;
  ~Bound() {
    // Destroying a parent's evaluator would punch holes in its scratch file, or call CUDA where it cannot run.
    if (process_ != getpid() && !survives_fork()) std::ignore = evaluator_.release();
  }

  /// An empty evaluator with some options changed.
  std::unique_ptr<Bound> rebuilt(const nb::dict& changes) const {
    auto other = std::make_unique<Bound>(changes, options_);
    other->enter(static_cast<int>(round_));
    return other;
  }

  /// Chooses the back end, unless that has been done. Where no GPU was named, `device` is the one to try; for -1, the
  /// current one.
  void start(int device) {
    if (started_) return;
    std::vector<std::string> remarks;
    use([&] {
      if (started_) return;
      const bool follows_arrays = device >= 0 && options_.devices.empty();
      const auto scope = follows_arrays ? enter_device(device) : nullptr;
      const std::uint64_t filtered = Access::engine(*evaluator_).rows_filtered();
      make_evaluator(options_);
      count_filtered(filtered);
      started_ = true;
      remarks = workspace_->warnings();
      std::ranges::copy(workspace_->notes(), std::back_inserter(remarks));
    });
    warn_of(remarks);
  }

  /// -1 on the CPU, and before the start.
  int gpu() const { return gpu_; }

  bool is_empty() {
    bool empty = false;
    use([&] { empty = !Access::engine(*evaluator_).task().has_shape(); });
    return empty;
  }

  bool has_curves() {
    bool scored = true;
    if constexpr (requires { Batch::predicted; })
      use([&] { scored = Access::engine(*evaluator_).task().shape().has_curves(); });
    return ranks_scores && scored && options_.only.ranking;
  }

  /// The options that the first batch may have settled.
  nb::dict names() const {
    nb::dict names;
    names["by"] = options_.by;
    names["crosses"] = options_.crosses;
    if constexpr (requires { options_.classes; }) names["classes"] = options_.classes;
    if constexpr (requires { options_.names; }) names["names"] = options_.names;
    return names;
  }

  /// What gates can be checked against before any row is read, as JSON.
  std::string outline(const std::vector<std::string>& by) const {
    Document known = outline_of(settings_of(options_).task, options_);
    known["by"] = by;
    return known.dump();
  }

  /// The options, of those that are set, which say how a batch's columns are read.
  nb::dict reading_options() const {
    nb::dict set;
    if (!options_.where.empty()) set["where"] = options_.where;
    if (!options_.buckets.empty()) set["buckets"] = options_.buckets;
    if (options_.logits) set["logits"] = true;
    if (options_.ignore_label) set["ignore_label"] = *options_.ignore_label;
    if constexpr (requires { options_.names; }) set["names"] = options_.names;
    if constexpr (requires { options_.positive; }) {
      if (options_.positive) set["positive"] = *options_.positive;
      if (options_.negative) set["negative"] = *options_.negative;
      if (options_.aupro) set["aupro"] = *options_.aupro;
    } else if (!options_.classes.empty()) {
      set["classes"] = options_.classes;
    }
    return set;
  }

  /// With `is_filtered`, the rows are those that meet `where`, and `add_filtered` counts the others.
  void update(const nb::dict& views, int device, std::uintptr_t stream, bool is_filtered,
              std::pair<Index, Index> image_shape) {
    BatchReader reader(views);
    Batch batch;
    reader.read(batch);
    batch.stream = pointer_to(stream);
    std::tie(batch.height, batch.width) = image_shape;
    if (is_filtered) batch.rows_filtered = 0;
    start(device);
    use([&] {
      const auto scope = device >= 0 ? enter_device(device) : nullptr;
      evaluator_->update(batch);
    });
  }

  void add_filtered(std::uint64_t rows) {
    use([&] { count_filtered(rows); });
  }

  std::uint64_t rows_filtered() {
    std::uint64_t rows = 0;
    use([&] { rows = Access::engine(*evaluator_).rows_filtered(); });
    return rows;
  }

  /// Raises the error of any bad row that a GPU has yet to report.
  void synchronize() {
    use([&] { Access::engine(*evaluator_).synchronize(); });
  }

  void merge(Bound& other) {
    if (&other == this) return use([&] { evaluator_->merge(*evaluator_); });
    if (!other.is_empty()) start(-1);
    const auto [first, second] = std::minmax({this, &other}, std::less{});  // one order of locking, so no deadlock
    first->use([&] { second->take_turn([&] { evaluator_->merge(*other.evaluator_); }); });
  }

  void merge_file(const nb::bytes& path) {
    const std::string name = path.c_str();
    bool has_rows = started_;
    if (!has_rows) unlocked([&] { has_rows = SummaryHead::read(name).has_rows; });
    if (has_rows) start(-1);
    use([&] { evaluator_->merge(name); });
  }

  void save(const nb::bytes& path) {
    use([&, name = std::string(path.c_str())] { evaluator_->save(name); });
  }

  nb::bytes to_bytes() {
    return bytes_written_by([&](File& file) { use([&] { Access::engine(*evaluator_).save(file); }); });
  }

  // For the engines, as in Round and TwoRounds.

  void enter(int round) {
    use([&] { Access::engine(*evaluator_).enter(round_ = static_cast<Round>(round)); });
  }
  bool needs_second_round() {
    bool needs = false;
    use([&] {
      needs = rounds() != nullptr && Access::engine(*evaluator_).task().has_shape() && rounds()->needs_second_round();
    });
    return needs;
  }
  nb::list sum_own_rows() {
    std::vector<PartitionSums> sums;
    use([&] { sums = rounds()->sum_own_rows(); });
    return list_of(std::move(sums));
  }
  void take_sums(const nb::list& given) {
    std::vector<PartitionSums> sums = partition_sums_of(given);
    use([&] { rounds()->take_sums(std::move(sums)); });
  }

  void reset() {
    use([&] { evaluator_->reset(); });
  }

  nb::object compute() {
    Document document;
    use([&] {
      const TaskReport& report = latest_ = evaluator_->compute();
      document = document_of(report, options_);
      document["run"] = {{"version", version()},
                         {"backend", report.backend},
                         {"threads", workspace_->threads()},
                         {"gpus", workspace_->gpus().size()},
                         {"bytes_spilled", report.bytes_spilled}};
    });
    return object_of(document);
  }

  nb::dict cells() {
    MulticlassReport report;
    use([&] { report = evaluator_->compute(); });
    return cells_of(report);
  }

  nb::dict curve(Index points, bool with_rates) {
    CurveColumns columns(with_rates);
    use([&] { evaluator_->curve([&](auto block) { columns.add(block); }, points); });
    return columns.release();
  }

  /// What the page of the latest report plots. The rows must not have changed since.
  nb::capsule page_curves() {
    auto curves = std::make_unique<CurveData>();
    use([&] { *curves = curve_data_of(*evaluator_, latest_); });
    return capsule_of(std::move(curves));
  }

  nb::dict group_table(bool with_names) {
    if constexpr (std::is_same_v<Batch, BinaryBatch>) {
      GroupColumns<group_figures> columns(with_names);
      use([&] { evaluator_->group_table([&](auto block) { columns.add(block); }); });
      return columns.release();
    } else {
      GroupColumns<multiclass_group_figures> columns(with_names);
      use([&] { scoresweep::group_table(*evaluator_, [&](auto block) { columns.add(block); }); });
      return columns.release();
    }
  }

 private:
  using TaskReport = decltype(std::declval<TaskEvaluator>().compute());

  static TaskOptions defaults_from(const nb::bytes& summary) {
    return summary.size() > 0 ? TaskEvaluator::saved_options(summary.c_str()) : TaskOptions{};
  }

  void make_evaluator(const TaskOptions& options) {
    evaluator_ = std::make_unique<TaskEvaluator>(options);
    if (round_ != Round::only) Access::engine(*evaluator_).enter(round_);
    workspace_ = &Access::engine(*evaluator_).task().workspace();
    gpu_ = workspace_->gpus().empty() ? -1 : workspace_->gpus().front();
  }

  TwoRounds* rounds() { return dynamic_cast<TwoRounds*>(&Access::engine(*evaluator_).task()); }

  void count_filtered(std::uint64_t rows) {
    if (rows > 0) evaluator_->update(Batch{BatchBase{.rows_filtered = rows}});
  }

  bool survives_fork() const {
    return user_ == std::thread::id() && gpu_ < 0 && workspace_->storage()->bytes_spilled() == 0;
  }

  /// Threads take turns.
  void take_turn(const std::function<void()>& work) {
    if (process_ != getpid() && !survives_fork()) {
      throw MachineError(
          "this evaluator came through fork, and is on a GPU, has spilled to disk or was in use\nPickle it, or make "
          "one in this process.");
    }
    process_ = getpid();
    if (user_ == std::this_thread::get_id()) throw std::runtime_error("a signal handler cannot use a busy evaluator");
    const std::lock_guard lock(mutex_);
    user_ = std::this_thread::get_id();
    const auto leave = [](Bound* self) { self->user_ = std::thread::id(); };
    const std::unique_ptr<Bound, decltype(leave)> turn(this);
    work();
  }

  void use(const std::function<void()>& work) {
    unlocked([&] { take_turn(work); });
  }

  TaskOptions options_;
  std::unique_ptr<TaskEvaluator> evaluator_;
  TaskReport latest_;
  Round round_ = Round::only;
  Workspace* workspace_ = nullptr;
  std::atomic<bool> started_ = false;
  std::atomic<int> gpu_ = -1;
  std::atomic<pid_t> process_ = getpid();
  std::mutex mutex_;
  std::atomic<std::thread::id> user_;
};

template <class TaskEvaluator, class TaskOptions, class Batch>
void bind(nb::module_& module, const char* name) {
  using Self = Bound<TaskEvaluator, TaskOptions, Batch>;
  nb::class_<Self> type(module, name);
  type.def(nb::init<const nb::dict&, const nb::bytes&>())
      .def("rebuilt", &Self::rebuilt)
      .def("start", &Self::start)
      .def("is_empty", &Self::is_empty)
      .def("has_curves", &Self::has_curves)
      .def("gpu", &Self::gpu)
      .def("names", &Self::names)
      .def("reading_options", &Self::reading_options)
      .def("outline", &Self::outline)
      .def("update", &Self::update)
      .def("add_filtered", &Self::add_filtered)
      .def("rows_filtered", &Self::rows_filtered)
      .def("synchronize", &Self::synchronize)
      .def("merge", &Self::merge)
      .def("merge_file", &Self::merge_file)
      .def("save", &Self::save)
      .def("to_bytes", &Self::to_bytes)
      .def("enter", &Self::enter)
      .def("needs_second_round", &Self::needs_second_round)
      .def("reset", &Self::reset)
      .def("compute", &Self::compute);
  if constexpr (Self::ranks_scores) type.def("page_curves", &Self::page_curves).def("curve", &Self::curve);
  if constexpr (std::is_base_of_v<BinaryOptions, TaskOptions>)
    type.def("sum_own_rows", &Self::sum_own_rows).def("take_sums", &Self::take_sums);
  if constexpr (std::is_same_v<Batch, BinaryBatch>) type.def("group_table", &Self::group_table);
  if constexpr (std::is_same_v<Batch, MulticlassBatch>)
    type.def("group_table", &Self::group_table).def("cells", &Self::cells);
}

}  // namespace

void bind_evaluators(nb::module_& module) {
  bind<BinaryEvaluator, BinaryOptions, BinaryBatch>(module, "Binary");
  bind<MulticlassEvaluator, MulticlassOptions, MulticlassBatch>(module, "Multiclass");
  bind<MultilabelEvaluator, MultilabelOptions, MultilabelBatch>(module, "Multilabel");
  bind<CompareEvaluator, CompareOptions, CompareBatch>(module, "Compare");
  bind<MulticlassCompareEvaluator, MulticlassCompareOptions, MulticlassCompareBatch>(module, "MulticlassCompare");
}

}  // namespace scoresweep::detail::python
