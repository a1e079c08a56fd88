#pragma once

#include "recon/core/site.hpp"
#include "recon/core/threads.hpp"
#include "recon/projectors/peers.hpp"
#include "recon/projectors/projector_shape.hpp"

namespace recon {

/// An array's use decides where it lies. A small one lies with the projected arrays, but never on the disk.
enum class Use : std::uint8_t { projected, stepped, small };

/// Holds arrays and works on them, for one thread. It shares each operation among the context's workers, and
/// each projection among the peers too, which all hold whole arrays. Only its own calls and its steps may use
/// the pointers to them.
class Projector {
 public:
  /// The geometry and the peers, if there are any, must outlive it.
  Projector(const ProjectorGeometry& projection, ProjectorShape shape, const Context& context,
            Peers* peers = nullptr);
  Projector(const Projector&) = delete;
  Projector& operator=(const Projector&) = delete;
  ~Projector() = default;

  /// Returns an array of zeros, which lasts as long as the projector.
  float* allocate(Index floats, Use use);
  /// Returns a small array that holds these values.
  template <class Value>
  const Value* table(const std::vector<Value>& values) {
    const std::span floats(reinterpret_cast<const float*>(values.data()),
                           values.size() * sizeof(Value) / sizeof(float));
    float* copy = allocate(std::ssize(floats), Use::small);
    upload(copy, floats);
    return reinterpret_cast<const Value*>(copy);
  }

  [[nodiscard]] const ProjectorGeometry& geometry() const { return *projection_; }
  [[nodiscard]] bool is_on_device() const { return shape_.projected == Home::device; }
  [[nodiscard]] bool is_on_disk() const { return shape_.projected == Home::disk; }
  /// Returns the site if the projected arrays lie there, and otherwise the host. upload() and download() also
  /// take values at such a site, once its work is done.
  [[nodiscard]] Site shared_with(const Site& site) const {
    return is_on_device() ? site.if_on(context_.workers.front().device->name()) : Site();
  }

  /// Returns the host memory from and to which copies are quickest.
  [[nodiscard]] std::span<float> exchange() const { return exchange_; }
  void upload(float* to, std::span<const float> values);
  void download(const float* from, std::span<float> values);
  /// Returns when a shared site may read the arrays.
  void wait() { devices_.front()->wait(); }

  Sums run(const Step& step, const Box& box);
  /// Runs a step where the projected arrays lie. That suits one whose accesses are scattered.
  void run_in_place(const Step& step, const Box& box);
  /// Both overwrite their output.
  void forward(float* voxels, Range views, float* pixels);
  void back(float* pixels, Range views, float* voxels);

  /// Returns the busiest worker's time so far on projection, back-projection, upload and download.
  StageSeconds seconds();

 private:
  using Work = std::function<void(DeviceProjector&, Range)>;

  /// Gives each of this process's workers its share, and waits for them unless the arrays are on the device.
  void work_on(std::span<const Range> shares, const Work& work);
  /// Shares out some planes of `output` among all workers, and gathers the results.
  void project(Range planes, Index granule, const PaddedLayout& layout, float* output, const Work& work);
  void run_here(const Step& step, const Box& box, std::span<Sums> sums);
  void copy(const float* from, float* to, Index floats, bool upwards);
  /// Keeps the mapped arrays out of the resident memory, and shows the peers that the work goes on.
  void end_piece() const;

  const ProjectorGeometry* projection_;
  ProjectorShape shape_;
  Context context_;
  Peers* peers_;
  Threads threads_;
  std::vector<Index> speeds_;  // There is one for each of this process's workers.
  std::vector<std::shared_ptr<float>> arrays_;
  std::vector<std::span<float>> mapped_;
  std::span<float> exchange_;
  std::vector<std::unique_ptr<DeviceProjector>> devices_;  // They end their work before the arrays go.
};

}  // namespace recon
