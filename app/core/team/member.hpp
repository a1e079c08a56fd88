#pragma once

#include "app/core/devices.hpp"

namespace recon::app {

/// One worker of a job: a device, in some process on some node.
struct Member {
  int rank = 0;
  std::string node;
  std::string device;  ///< these five are its back end's
  std::string kind;
  std::string card;
  Index granule = 1;
  Index alignment = 1;
  std::vector<int> cores;  ///< on which its process may run
  int cores_of_node = 0;
  int threads_asked = 0;  ///< for its process; 0 if the user did not say

  static Member of(const Backend& backend, const Resources& resources, int rank = 0);
};

/// Workers divide the cores that they have in common, and the memory of their node and of their card.
Share share_of(const Member& member, std::span<const Member> all);

/// What a report says of the devices, for example "cuda:0,cuda:1 (NVIDIA H200, cuFFT 12.0.0)".
std::string describe_devices(std::span<const Member> all);
/// All that the bits depend on: the one kind, or else each worker's in order.
std::string describe_kinds(std::span<const Member> all);
Index count_nodes(std::span<const Member> all);

/// Of mixed kinds, and of ranks that their launcher has confined to few cores.
Warnings team_warnings(std::span<const Member> all);

}  // namespace recon::app
