#include "tasks/engine.hpp"

#include "platform/workers.hpp"
#include "schema/errors.hpp"
#include "tasks/tasks.hpp"

namespace scoresweep::detail {
namespace {

SummaryHead read_head(ArchiveReader& in) {
  constexpr Index most_shards = Index{1} << 31;
  SummaryHead head;
  head.settings = Settings::read(in);
  for (Index sets = in.length(); sets > 0; --sets) {
    ShardSet& set = head.shards.emplace_back(ShardSet{in.number(), in.number_below(most_shards)});
    for (Index left = in.length(); left > 0; --left) set.indices.push_back(in.number_below(set.count));
  }
  if (in.version() >= 3) head.job = in.number();
  head.has_rows = Reader(in).flag();
  return head;
}

Words conditions_in(const Settings& settings) { return settings.words_for("where"); }

}  // namespace

SummaryHead SummaryHead::read(const std::string& path) {
  const Archive archive = read_summary(path);
  try {
    ArchiveReader in(archive);
    SummaryHead head = read_head(in);
    head.path = path;
    return head;
  } catch (const Malformed&) {
    throw_damaged(path);
  }
}

void SummaryHead::restore(AnyOptions options) const {
  try {
    settings.restore(options);
  } catch (const Malformed&) {
    throw_damaged(path);
  } catch (const InputError& error) {
    throw within("cannot load " + path, error);
  }
}

Engine::Engine(const Resources& resources, Settings settings, MakeTask make_task)
    : workspace_(resources),
      settings_(std::move(settings)),
      filter_(conditions_in(settings_)),
      make_task_(std::move(make_task)),
      task_(make_task_(workspace_)) {}

void Engine::enter(Round round) {
  task().enter(round);
  make_task_ = [make = make_task_, round](Workspace& workspace) {
    std::unique_ptr<Task> made = make(workspace);
    made->enter(round);
    return made;
  };
}

Task& Engine::task() {
  if (failure_) std::rethrow_exception(failure_);
  return *task_;
}

void Engine::change(const std::function<void()>& work) {
  task();
  try {
    const WorkerScope workers;
    work();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

InputError Engine::explained(const InputError& error) const {
  if (error.code() != ErrorCode::no_rows || rows_filtered() == 0 || task_->has_shape())
    return filter_.renumbered(error);
  return input_error(ErrorCode::no_rows, {"rows"},
                     "<where> leaves none of the {} rows\nCheck the values, and their letter case, in: {}.",
                     rows_filtered(), listed(conditions_in(settings_)));
}

RegionFinding* Engine::region_finder() {
  auto* const finder = dynamic_cast<RegionFinding*>(&task());
  return finder != nullptr && finder->finds_regions() ? finder : nullptr;
}

void Engine::update(Chunk batch, const ListedTruths& truths, const BatchBase& base) {
  const Index pixels = pixels_per_image(base);
  check_and_count_rows(batch, pixels);
  check_whole_images(batch, truths, base);
  if (truths.offsets.empty()) ask([&](const Task& own) { own.check(batch); });
  filter_.check(batch, truths, base);
  const bool by_images = batch.rows > 0 && (region_finder() != nullptr || has_values_of_images(batch));
  if (by_images && pixels == 0) {
    throw input_error(ErrorCode::bad_input, {},
                      "<aupro> finds the regions of images, and these rows have no height and width\nGive whole "
                      "images: arrays of H x W or N x H x W, or files of PNG or TIFF.");
  }
  change([&] {
    ask([&](Task& /*own*/) { by_images ? add_images(batch, truths, base) : add_rows(batch, truths, base); });
  });
}

void Engine::add_rows(const Chunk& batch, const ListedTruths& truths, const BatchBase& base) {
  filter_.apply(batch, truths, base, workspace_, [&](const Chunk& rows, const ListedTruths& own) {
    if (own.offsets.empty()) {
      task_->update(rows, base.stream);
    } else {
      static_cast<ListReading&>(*task_).update_with_lists(rows, own.labels, own.offsets, base.stream);
    }
    if (filter_.will_forget_rows()) task_->synchronize();
  });
}

void Engine::add_images(const Chunk& batch, const ListedTruths& truths, const BatchBase& base) {
  const Index pixels = pixels_per_image(base), count = batch.rows / pixels;
  const Index step = std::max<Index>(workspace_.batch_cells() / pixels, 1);
  for (Index begin = 0; begin < count; begin += step) {
    SomeImages images = cut_images(batch, truths, base, begin, std::min(begin + step, count), repeated_);
    if (RegionFinding* const finder = region_finder()) finder->find_regions(images);
    add_rows(images.rows, images.truths, images.base);
  }
}

void Engine::synchronize() {
  ask([](Task& own) { own.synchronize(); });
}

void Engine::reset() {
  for (Processor& processor : workspace_.processors()) processor.end_batch();
  task_ = make_task_(workspace_);
  filter_.reset();
  failure_ = nullptr;
  workspace_.trim();
}

void Engine::write(Archive& out, const Provenance& provenance) {
  synchronize();
  settings_.write(out);
  out.put(provenance.shards.size());
  for (const ShardSet& set : provenance.shards) {
    out.put(set.fingerprint);
    out.put(set.count);
    out.put(set.indices);
  }
  out.put(provenance.job);
  change([&] { task_->write(out); });
  if (!conditions_in(settings_).empty()) out.put(rows_filtered());
}

std::uint64_t Engine::merge_from(Task& into, ArchiveReader in) const {
  const SummaryHead head = read_head(in);
  if (head.has_rows || head.settings.task != settings_.task) settings_.require_compatible(head.settings);
  into.merge_from(in);
  const std::uint64_t filtered = conditions_in(head.settings).empty() ? 0 : in.number();
  if (!in.done()) throw Malformed{};
  if (filtered > 0) settings_.require_compatible(head.settings);
  return filtered;
}

void Engine::check_mergeable(const Archive& archive) {
  merge_from(*make_task_(workspace_), ArchiveReader(archive, true));  // an empty task tries it, without its rows
  ArchiveReader in(archive, true);
  read_head(in);
  task_->check_mergeable(in);
}

void Engine::merge(Engine& other) {
  try {
    settings_.require_compatible(other.settings_);
  } catch (const InputError& error) {
    throw within("cannot merge the other evaluator", error);
  }
  task();
  Archive archive;
  other.write(archive, {});
  try {
    check_mergeable(archive);
  } catch (const InputError& error) {
    throw within("cannot merge the other evaluator", error);
  }
  change([&] { filter_.add_filtered(merge_from(*task_, ArchiveReader(archive))); });
}

void Engine::merge(const std::string& path) {
  task();
  const Archive archive = read_summary(path);
  const auto naming_the_file = [&](auto work) {
    try {
      work();
    } catch (const Malformed&) {
      throw_damaged(path);
    } catch (const InputError& error) {
      throw within("cannot merge " + path, error);
    }
  };
  naming_the_file([&] { check_mergeable(archive); });
  change([&] { naming_the_file([&] { filter_.add_filtered(merge_from(*task_, ArchiveReader(archive))); }); });
}

void Engine::save(File* file, const Provenance& provenance) {
  Archive archive;
  archive.compact = true;
  archive.communicator = task().communicator();
  write(archive, provenance);
  write_summary(archive, file);
}

void Engine::join(Communicator& communicator) {
  // Every rank merges all the small state in rank order, and so numbers classes, slices and tallies alike.
  // Only its own archive brings rows, which are then shared out by range.
  Archive own;
  write(own, {});
  change([&] {
    task_ = make_task_(workspace_);
    filter_.reset();
    for (int rank = 0; rank < communicator.size(); ++rank) {
      Archive theirs;
      theirs.bytes = communicator.broadcast(rank == communicator.rank() ? own.bytes : Bytes{}, rank);
      try {
        filter_.add_filtered(
            merge_from(*task_, rank == communicator.rank() ? ArchiveReader(own) : ArchiveReader(theirs, true)));
      } catch (const InputError& error) {
        throw within("cannot add the rows of rank " + std::to_string(rank), error);
      }
    }
    own.runs.clear();
    task_->join(communicator);
    workspace_.distribute(communicator);
  });
}

}  // namespace scoresweep::detail
