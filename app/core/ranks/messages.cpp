#include "app/core/ranks/messages.hpp"

#include <fmt/ranges.h>

#include <cstring>

namespace recon::app {
namespace {

// CBOR is too slow for voxels. Their packet has a byte with which no CBOR begins, and then, aligned, their
// slices and themselves.
constexpr std::byte kVoxelsMark{0xFF};
constexpr std::size_t kSlicesAt = sizeof(Range);
constexpr std::size_t kVoxelsAt = kSlicesAt + sizeof(Range);

}  // namespace

std::span<const float> Message::voxels() const {
  return {reinterpret_cast<const float*>(&packet[kVoxelsAt]), (packet.size() - kVoxelsAt) / sizeof(float)};
}

Index slices_per_message(const VolumeGrid& grid) {
  // A message takes a millisecond or two however small it is.
  constexpr Index kShareOfVolume = 64;
  return std::max<Index>(
      std::min(8 * kMiB / (grid.slice_voxels() * kFloatBytes), grid.size[2] / kShareOfVolume), 1);
}

void send_voxels(mpi::Link& link, Range slices, std::span<const float> voxels) {
  mpi::Bytes packet(kVoxelsAt, kVoxelsMark);
  std::memcpy(&packet[kSlicesAt], &slices, sizeof(slices));
  const auto bytes = std::as_bytes(voxels);
  packet.insert(packet.end(), bytes.begin(), bytes.end());
  link.send(0, std::move(packet));
}

void send_message(mpi::Link& link, int rank, MessageKind kind, io::Json body) {
  // Unlike text, CBOR keeps every bit of a number and every byte of a file's name.
  const std::vector<std::uint8_t> packed = io::Json::to_cbor(io::Json::array({kind, std::move(body)}));
  const auto bytes = std::as_bytes(std::span(packed));
  link.send(rank, {bytes.begin(), bytes.end()});
}

std::optional<Message> receive_message(mpi::Link& link, const std::stop_token& stop) {
  std::optional<mpi::Packet> packet = link.receive(stop);
  if (!packet) return std::nullopt;
  if (packet->bytes.size() > kVoxelsAt && packet->bytes.front() == kVoxelsMark) {
    Range slices;
    std::ranges::copy_n(&packet->bytes[kSlicesAt], sizeof(slices), reinterpret_cast<std::byte*>(&slices));
    return Message{packet->peer, MessageKind::voxels, slices, std::move(packet->bytes)};
  }
  const auto* first = reinterpret_cast<const std::uint8_t*>(packet->bytes.data());
  io::Json parts = io::Json::from_cbor(first, first + packet->bytes.size());
  return Message{packet->peer, parts.at(0).get<MessageKind>(), std::move(parts.at(1)), {}};
}

void broadcast_from(mpi::Link& link, Index rank, std::span<std::byte> bytes, const std::stop_token& stop) {
  rank == link.rank() ? link.broadcast(bytes, stop)
                      : link.receive_broadcast(bytes, static_cast<int>(rank), stop);
}

std::string mark_of(const Scan& scan, const VolumeGrid& grid) {
  const ProjectionSource& images = *scan.acquisition().projections;
  const SourceInfo& info = images.info();
  const Index row = info.size.rows / 2;
  return fmt::format("{} {} {} {}", fmt::join(grid.size, " "), info.views, info.size.rows,
                     hex_text(slice_digest(read_floats(images, 0, {row, row + 1}))));
}

}  // namespace recon::app
