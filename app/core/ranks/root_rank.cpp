#include "app/core/ranks/root_rank.hpp"

#include <deque>
#include <thread>

#include "app/core/output/record.hpp"
#include "app/core/ranks/messages.hpp"
#include "io/scan/settings_json.hpp"
#include "recon/core/first_failure.hpp"

namespace recon::app {
namespace {

Message receive_from_rank(mpi::Link& link, const std::stop_token& stop) {
  std::optional<Message> message = receive_message(link, stop);
  if (!message) throw ResourceError("a rank has left before the job was done");
  return std::move(*message);
}

void throw_if_failed(const Message& message) {
  if (message.kind != MessageKind::failed) return;
  const auto failure = message.body.get<RankFailure>();
  const std::string text = fmt::format("rank {} on {}: {}", message.from, failure.node, failure.message);
  if (failure.is_input) throw InputError("{}", text);
  throw ResourceError("{}", text);
}

}  // namespace

RootRank::RootRank(const Job& job, WorkerInfo own, const Context& context)
    : job_(&job), link_(job.link), stop_(context.stop), workers_{std::move(own)} {
  const std::string build = link_->size() > 1 ? build_digest() : "";
  for (int rank = 1; rank < link_->size(); ++rank) send_message(*link_, rank, MessageKind::introduce, build);
  std::vector<Message> answers(link_->size() - 1);
  for (int rank = 1; rank < link_->size(); ++rank) {
    Message answer = receive_from_rank(*link_, stop_);
    answers.at(answer.from - 1) = std::move(answer);
  }
  Warnings given = context.warnings();
  for (const Message& answer : answers) {
    throw_if_failed(answer);
    const WorkerInfo& worker = workers_.emplace_back(answer.body.at("worker").get<WorkerInfo>());
    for (const std::string& warning : answer.body.at("warnings").get<Warnings>()) {
      if (std::ranges::count(given, warning) > 0) continue;
      given.push_back(warning);
      context.warn(fmt::format("rank {} on {}: {}", worker.rank, worker.node, warning));
    }
  }
  const std::string& node = workers_.front().node;
  const Index ranks = std::ranges::count(workers_, node, &WorkerInfo::node);
  if (const Index devices = std::ssize(devices_for_ranks(job.device)); ranks < devices)
    context.warn(fmt::format("only {} of the {} devices of {} are used. Start one rank for each", ranks,
                             devices, node));
  if (job.settings.method.is_analytic()) workers_ = without_crowded_ranks(workers_);
}

RootRank::~RootRank() {
  try {
    if (stop_.stop_requested()) return;  // The link is about to be abandoned.
    link_->watch(true);
    for (const int rank : at_work_) send_message(*link_, rank, MessageKind::recall);
    while (!at_work_.empty()) {
      const Message message = receive_from_rank(*link_, stop_);
      if (message.kind == MessageKind::done || message.kind == MessageKind::failed)
        at_work_.erase(message.from);
    }
  } catch (...) {
    link_->abandon("has given up");
  }
  link_->watch(false);
}

void RootRank::prepare(const Resolved& resolved, const io::SlicePlace& file, ComparingSink* comparison) {
  resolved_ = &resolved;
  file_ = file;
  comparison_ = comparison;
}

Index RootRank::incoming_bytes(const VolumeGrid& grid) {
  return kVoxelMessagesAtOnce * voxel_message_bytes(grid);
}

std::vector<DeviceTraits> RootRank::other_devices() const {
  std::vector<DeviceTraits> devices;
  std::ranges::transform(std::span(workers_).subspan(1), back_inserter(devices), &WorkerInfo::traits);
  return devices;
}

void RootRank::start(const Scan& scan, const Context& context) {
  const io::ScanSettings& settings = resolved_->open.settings;
  const io::Json request = RunRequest{.settings = settled_keys(settings, job_->settings.geometry),
                                      .mends = resolved_->open.mends,
                                      .scan_file = settings.file.native(),
                                      .folder = absolute(settings.folder / ".").parent_path().native(),
                                      .scan_mark = mark_of(scan, resolved_->grid),
                                      .file = file_.path.native(),
                                      .output = absolute(job_->output).native(),
                                      .first_byte = file_.first_byte,
                                      .file_stays = job_->resume,
                                      .compares = comparison_ != nullptr,
                                      .poison = context.poison,
                                      .workers = workers_};
  for (int rank = 1; rank < link_->size(); ++rank) {
    send_message(*link_, rank, MessageKind::run, request);
    at_work_.insert(rank);
  }
  for (int rank = 1; rank < link_->size(); ++rank) next_message(stop_);
}

void RootRank::run(Schedule& schedule, VolumeChain& chain, const LocalWork& work,
                   const std::stop_token& stop) {
  link_->watch(true);
  FirstFailure tasks(stop);
  {
    const std::jthread server([&] { tasks.guard([&] { serve(schedule, chain, tasks.stop()); }); });
    tasks.guard([&] { work(schedule, tasks.stop()); });
  }
  tasks.rethrow();
  link_->watch(false);
}

bool RootRank::agree(bool value, const std::stop_token& stop) {
  link_->watch(false);
  for (int rank = 1; rank < link_->size(); ++rank) next_message(stop);
  link_->watch(true);
  for (const int rank : at_work_) send_message(*link_, rank, MessageKind::go, value);
  return value;
}

void RootRank::broadcast(std::span<std::byte> bytes, Index from, const std::stop_token& stop) {
  broadcast_from(*link_, from, bytes, stop);
}

void RootRank::finish() {
  link_->watch(false);
  while (!at_work_.empty()) next_message(stop_);
}

void RootRank::share_measurements(const Scan& scan) {
  const std::vector<MeasurementCache::Entry> entries = scan.cache().measurements();
  std::vector<MeasurementHeader> headers;
  for (const auto& [name, inputs, measurement] : entries) {
    headers.push_back({name, inputs, measurement->numbers, {}});
    for (const std::vector<float>& array : measurement->arrays)
      headers.back().array_sizes.push_back(array.size());
  }
  for (const int rank : at_work_) send_message(*link_, rank, MessageKind::measurements, headers);
  for (const MeasurementCache::Entry& entry : entries) {
    for (const std::vector<float>& array : entry.measurement->arrays)
      link_->broadcast(std::as_bytes(std::span(array)), stop_);
  }
}

void RootRank::serve(Schedule& schedule, VolumeChain& chain, const std::stop_token& stop) {
  const Threads alone(1);
  std::deque<int> offers;
  Index on_their_way = 0;
  while (!at_work_.empty()) {
    const Message message = next_message(stop);
    const auto& [rank, kind, body, packet] = message;
    if (kind == MessageKind::offer) offers.push_back(rank);
    if (kind == MessageKind::voxels) {
      chain.deliver(body.get<Range>(), message.voxels(), alone);
      link_->note_progress();
      --on_their_way;
    }
    for (; !offers.empty() && on_their_way < kVoxelMessagesAtOnce; offers.pop_front(), ++on_their_way)
      send_message(*link_, offers.front(), MessageKind::go);
    const Index worker = std::ranges::find(workers_, rank, &WorkerInfo::rank) - workers_.begin();
    if (worker == std::ssize(workers_)) continue;  // This rank rests.
    if (kind == MessageKind::ask)
      send_message(*link_, rank, MessageKind::portion, schedule.next(worker, stop));
    if (kind == MessageKind::advanced) schedule.advance(worker, body.get<double>());
    if (kind == MessageKind::written)
      chain.add(body.at("slices").get<Range>(), body.at("digests").get<std::vector<Digest>>());
    if (kind != MessageKind::done) continue;
    auto totals = body.at("totals").get<WorkerTotals>();
    schedule.advance(worker, static_cast<double>(totals.slices));
    schedule.finish(worker, std::move(totals));
    if (comparison_ != nullptr) comparison_->adopt(body.at("differences").get<std::vector<Difference>>());
  }
}

Message RootRank::next_message(const std::stop_token& stop) {
  Message message = receive_from_rank(*link_, stop);
  if (message.kind == MessageKind::done || message.kind == MessageKind::failed) at_work_.erase(message.from);
  throw_if_failed(message);
  return message;
}

}  // namespace recon::app
