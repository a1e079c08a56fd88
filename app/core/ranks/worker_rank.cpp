#include "app/core/ranks/worker_rank.hpp"

#include <thread>

#include "app/core/output/record.hpp"
#include "app/core/output/repeat.hpp"
#include "app/core/ranks/messages.hpp"
#include "app/core/setup/resolve.hpp"
#include "io/mpi/launch.hpp"
#include "io/scan/arrange.hpp"
#include "io/scan/settings_json.hpp"
#include "io/system/scratch_file.hpp"
#include "recon/core/first_failure.hpp"
#include "recon/core/stopwatch.hpp"
#include "recon/pipeline/cluster.hpp"
#include "recon/pipeline/counter.hpp"

namespace recon::app {
namespace {

/// Returns the body of the root's next message. Throws Cancelled if it is of another kind.
io::Json await(mpi::Link& link, MessageKind kind, const std::stop_token& stop) {
  std::optional<Message> message = receive_message(link, stop);
  if (!message || message->kind != kind) throw Cancelled();
  return std::move(message->body);
}

/// Tells the root that this rank is ready, and returns what the root has measured. Every rank must call this.
std::vector<MeasurementCache::Entry> await_measurements(mpi::Link& link, const std::stop_token& stop) {
  send_message(link, 0, MessageKind::ready);
  const io::Json headers = await(link, MessageKind::measurements, stop);
  try {
    std::vector<MeasurementCache::Entry> entries;
    for (const auto& [name, inputs, numbers, sizes] : headers.get<std::vector<MeasurementHeader>>()) {
      const auto measurement = std::make_shared<Measurement>(Measurement{{}, numbers});
      for (const std::size_t size : sizes)
        link.receive_broadcast(std::as_writable_bytes(std::span(measurement->arrays.emplace_back(size))), 0,
                               stop);
      entries.push_back({name, inputs, measurement});
    }
    return entries;
  } catch (const std::bad_alloc&) {
    link.abandon("is out of memory");  // The others cannot go on with the broadcast.
    throw;
  }
}

/// Stands for the root during one run: portions come from there, and their digests or their voxels go back.
// NOLINTNEXTLINE(misc-multiple-inheritance): these are all interfaces, with a default or two
class RemoteRoot final : public Cluster, public VolumeSink, private Schedule {
 public:
  RemoteRoot(mpi::Link& link, std::vector<WorkerInfo> workers) : link_(&link), workers_(std::move(workers)) {}

  [[nodiscard]] const WorkerTotals& totals() const { return totals_; }
  /// From now on the root gets the voxels themselves.
  void send_slices_of(const VolumeGrid& grid) { sent_grid_ = grid; }

  [[nodiscard]] Index rank() const override { return link_->rank(); }

  [[nodiscard]] std::vector<DeviceTraits> other_devices() const override {
    std::vector<DeviceTraits> devices;
    for (const WorkerInfo& worker : workers_) {
      if (worker.rank != link_->rank()) devices.push_back(worker.traits);
    }
    return devices;
  }

  void start(const Scan& scan, const Context& context) override {
    for (const MeasurementCache::Entry& entry : await_measurements(*link_, context.stop))
      scan.cache().insert(entry);
  }

  bool agree(bool /*value*/, const std::stop_token& stop) override {
    link_->watch(false);
    send_message(*link_, 0, MessageKind::ready);
    const bool value = await(*link_, MessageKind::go, stop).get<bool>();
    link_->watch(true);
    return value;
  }

  void note_progress() override { link_->note_progress(); }

  void broadcast(std::span<std::byte> bytes, Index from, const std::stop_token& stop) override {
    broadcast_from(*link_, from, bytes, stop);
  }

  /// A second thread takes the root's answers, and so also notices a recall.
  void run(Schedule& /*schedule*/, VolumeChain& /*chain*/, const LocalWork& work,
           const std::stop_token& stop) override {
    link_->watch(true);
    FirstFailure tasks(stop);
    stop_ = tasks.stop();
    {
      const std::jthread listener([&](const std::stop_token& over) { tasks.guard([&] { listen(over); }); });
      tasks.guard([&] { work(*this, tasks.stop()); });
    }
    tasks.rethrow();
  }

  [[nodiscard]] Index held_bytes() const override {
    return sent_grid_ ? kVoxelMessagesAtOnce * voxel_message_bytes(*sent_grid_) : 0;
  }

  void write(Range slices, std::span<const float> voxels) override {
    if (!sent_grid_) return;
    const Index each = sent_grid_->slice_voxels();
    const Index most = slices_per_message(*sent_grid_);
    for (Index first = slices.begin; first < slices.end; first += most) {
      const Range piece = slices.piece(first, most);
      send_message(*link_, 0, MessageKind::offer);
      offers_taken_.wait_for(++offers_, stop_);
      send_voxels(*link_, piece, voxels.subspan((first - slices.begin) * each, piece.size() * each));
      link_->note_progress();
    }
  }

  void note_digests(Range slices, std::span<const Digest> digests) override {
    if (sent_grid_) return;
    send_message(*link_, 0, MessageKind::written,
                 {{"slices", slices}, {"digests", std::vector(digests.begin(), digests.end())}});
  }

 private:
  void listen(const std::stop_token& over) {
    try {
      while (const std::optional<Message> message = receive_message(*link_, over)) {
        if (message->kind == MessageKind::go) {
          offers_taken_.increment();
          continue;
        }
        if (message->kind != MessageKind::portion) break;
        portion_ = message->body.get<std::optional<Range>>();
        answers_.increment();
      }
      throw Cancelled();
    } catch (const Cancelled&) {
      if (!over.stop_requested()) throw;
    }
  }

  std::optional<Range> next(Index /*worker*/, const std::stop_token& stop) override {
    send_message(*link_, 0, MessageKind::ask);
    answers_.wait_for(++questions_, stop);
    return portion_;
  }

  void advance(Index /*worker*/, double slices) override {
    constexpr double kSecondsBetweenMessages = 0.05;
    link_->note_progress();
    if (since_message_.seconds() < kSecondsBetweenMessages) return;
    since_message_ = {};
    send_message(*link_, 0, MessageKind::advanced, slices);
  }

  using Cluster::finish;
  void finish(Index /*worker*/, WorkerTotals totals) override { totals_ = std::move(totals); }

  WorkerTotals totals_;
  mpi::Link* link_;
  std::vector<WorkerInfo> workers_;
  Counter answers_;
  Index questions_ = 0;
  std::optional<Range> portion_;
  Stopwatch since_message_;
  std::optional<VolumeGrid> sent_grid_;
  Counter offers_taken_;
  Index offers_ = 0;
  std::stop_token stop_;
};

class WorkerRank {
 public:
  WorkerRank(const Job& job, std::stop_token stop) : job_(&job), link_(job.link), stop_(std::move(stop)) {}

  void obey(const Message& message) {
    try {
      if (message.kind == MessageKind::introduce) introduce(message.body.get<std::string>());
      if (message.kind == MessageKind::run) run(message.body.get<RunRequest>());
    } catch (const std::exception& error) {
      throw_if_stopped(stop_);
      link_->throw_if_broken();
      send_message(*link_, 0, MessageKind::failed,
                   RankFailure{message_of(error), dynamic_cast<const InputError*>(&error) != nullptr,
                               mpi::node_name()});
    }
    link_->watch(false);
  }

 private:
  void introduce(const std::string& build) {
    if (build != build_digest())
      throw InputError("this is another build of recon than rank 0's. Install the same one on all nodes");
    Warnings warnings;
    device_ = choose_rank_device(job_->device, link_->rank_on_node(), warnings);
    send_message(
        *link_, 0, MessageKind::worker,
        {{"worker", WorkerInfo::of(*device_, job_->resources, link_->rank())}, {"warnings", warnings}});
  }

  void run(const RunRequest& request) {
    // The root may be the one that is killed, so every rank is ready to remove the file.
    if (!request.file_stays && !request.file.empty()) {
      if_stopped_.emplace(stop_, io::Remover{request.file});
      if_broken_.emplace(link_->broken(), io::Remover{request.file});
    }
    const auto own = std::ranges::find(request.workers, link_->rank(), &WorkerInfo::rank);
    if (own == request.workers.end()) {
      await_measurements(*link_, stop_);
      send_message(*link_, 0, MessageKind::done);
      return;
    }
    RemoteRoot root(*link_, request.workers);
    const Worker worker = make_worker(device_, job_->resources, share_of(*own, request.workers));
    Context context;
    context.workers = {worker};
    context.cluster = &root;
    context.threads = worker.threads;
    context.memory = worker.host;
    context.poison = request.poison;
    context.stop = stop_;
    context.map_on_disk = std::bind_front(io::map_scratch_file, request.output);

    io::ScanSettings settings = io::settings_from_json(request.settings);
    settings.file = request.scan_file;
    settings.folder = request.folder;
    const Resolved resolved =
        resolve_as_given(io::with_mends(io::open_scan(settings), request.mends), context);
    if (mark_of(resolved.scan, resolved.grid) != request.scan_mark)
      throw InputError("{} holds other images than on the node of rank 0", request.folder);

    if (request.file.empty()) {
      if (settings.method.is_analytic()) root.send_slices_of(resolved.grid);
      reconstruct(resolved.scan, *resolved.method, resolved.grid, root, context);
      send_message(*link_, 0, MessageKind::done, {{"totals", root.totals()}});
      return;
    }
    const io::SlicePlace place{request.file, request.first_byte, resolved.grid.slice_voxels()};
    const bool across_nodes = count_nodes(request.workers) > 1;
    io::SliceFile file(place);
    if (across_nodes) file.synchronize();
    std::optional<ComparingSink> comparison;
    if (request.compares) comparison.emplace(place, resolved.grid);
    TeeSink sink({comparison ? static_cast<VolumeSink*>(&*comparison) : &file, &root});
    reconstruct(resolved.scan, *resolved.method, resolved.grid, sink, context);
    if (across_nodes) file.synchronize();
    send_message(*link_, 0, MessageKind::done,
                 {{"totals", root.totals()},
                  {"differences", comparison ? comparison->slices() : std::vector<Difference>()}});
  }

  const Job* job_;
  mpi::Link* link_;
  std::stop_token stop_;
  std::shared_ptr<const Device> device_;
  std::optional<std::stop_callback<io::Remover>> if_stopped_;
  std::optional<std::stop_callback<io::Remover>> if_broken_;
};

}  // namespace

void run_worker_rank(const Job& job, const std::stop_token& stop) {
  WorkerRank rank(job, stop);
  while (const std::optional<Message> message = receive_message(*job.link, stop)) rank.obey(*message);
}

}  // namespace recon::app
