#pragma once

// This is recon's C++ interface. It uses the engine of the command line, and gives the same bits.
// docs/library.md has examples. Every function may throw Error, and may be called from several threads at
// once.

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

struct DLManagedTensorVersioned;  // <dlpack/dlpack.h> defines it.

#pragma GCC visibility push(default)

namespace recon::api {

std::string version();

/// what() is the message that the command line would print.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    input,      ///< A setting, an array or a file is wrong.
    resource,   ///< There is too little memory or disk, or a write failed.
    device,     ///< A GPU is missing, or has failed.
    result,     ///< The volume came out empty or not finite, or repeated runs differ.
    cancelled,  ///< Options::stop was requested.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Each is "section.key=VALUE", as --set takes it.
using Settings = std::vector<std::string>;

enum class Sample : std::uint8_t { uint8, int8, uint16, int16, uint32, int32, float32, float64 };

/// Describes numbers in the caller's memory, which are read in place. They must not change while they are in
/// use.
struct Array {
  const void* data = nullptr;
  Sample type = Sample::float32;
  std::array<std::int64_t, 3> shape{};  ///< The order is views, rows, columns; or z, y, x.
  /// Strides are in bytes. By default there are no gaps.
  std::optional<std::array<std::int64_t, 3>> strides = std::nullopt;
  /// If this is given, it is kept for as long as the data are needed.
  std::shared_ptr<const void> owner = nullptr;
  /// If the numbers lie on a GPU, this is the N of its name "cuda:N".
  std::optional<int> gpu = std::nullopt;

  /// Takes over a tensor of two or three dimensions, on the host or an NVIDIA GPU. Its deleter is called once
  /// it is no longer needed, and also if this throws.
  static Array from_dlpack(DLManagedTensorVersioned* tensor);
};

/// Places the voxels in space. Each triple is for x, y and z, in that order.
struct Grid {
  std::array<double, 3> voxel_mm{1, 1, 1};
  std::array<double, 3> center_mm{};
  std::array<std::array<double, 3>, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  /// This counts the voxels. Only a Projector reads it, since an array has a shape of its own.
  std::optional<std::array<std::int64_t, 3>> size = std::nullopt;
};

/// Holds floats without gaps. All copies of a Stack share them.
struct Stack {
  std::shared_ptr<float[]> values;        // NOLINT(modernize-avoid-c-arrays)
  std::array<std::int64_t, 3> shape{};    ///< The order is as in Array.
  std::optional<int> gpu = std::nullopt;  ///< This is as in Array.

  /// The floats are not initialized.
  static Stack allocate(std::array<std::int64_t, 3> shape, std::optional<int> gpu = {});
  /// This is as for Array, but the tensor must hold floats without gaps that may be written.
  static Stack from_dlpack(DLManagedTensorVersioned* tensor);

  [[nodiscard]] Array array() const { return {values.get(), Sample::float32, shape, {}, values, gpu}; }
  /// The tensor shares the floats. Whoever takes it must call its deleter.
  [[nodiscard]] DLManagedTensorVersioned* to_dlpack() const;
};

struct VolumeView {
  Array voxels;
  Grid grid;
  bool hounsfield = false;  ///< If this is false, the values are attenuation per mm.
};

struct Volume {
  Stack voxels;
  Grid grid;
  bool hounsfield = false;
  std::string hash;
  std::string report;  ///< This is the JSON of --report, or empty for a volume that was read.

  [[nodiscard]] VolumeView view() const { return {voxels.array(), grid, hounsfield}; }
};

/// A volume may be in a file or in memory.
using AnyVolume = std::variant<std::filesystem::path, VolumeView>;

/// The members are the command line's options of the same names.
struct Options {
  std::string device = "auto";
  int threads = 0;  ///< 0 means all cores.
  /// This is in bytes, and excludes the result itself.
  std::optional<std::int64_t> memory_limit = std::nullopt;
  std::optional<std::int64_t> device_memory_limit = std::nullopt;
  std::stop_token stop{};  // NOLINT(readability-redundant-member-init): spares callers a warning
  /// These two are called from one thread at a time, which may not be the caller's. They must not throw.
  std::function<void(double share)> progress = nullptr;
  std::function<void(const std::string& warning)> warn = nullptr;
  bool quality = false;
};

/// A scan is a set of images with their settings. It never changes, and copies are cheap.
class Scan {
 public:
  /// Loads a scan file, a scanner's own file, or a folder.
  static Scan load(const std::filesystem::path& path, const Settings& settings = {});
  /// `settings` must give the geometry. Flats and darks are averaged.
  static Scan from_arrays(const Array& projections, const Settings& settings,
                          const std::optional<Array>& flats = {}, const std::optional<Array>& darks = {});
  /// Makes a scan without images, for project() and Projector. It needs projections.image_size_px.
  static Scan from_geometry(const Settings& settings);
  /// Makes again the scan that saved() came from. Its files must be in the same place, or its arrays be
  /// given.
  static Scan restored(const std::string& saved, const std::optional<Array>& projections = {},
                       const std::optional<Array>& flats = {}, const std::optional<Array>& darks = {});

  /// Returns bytes that hold all but the images, for another process that runs the same version.
  [[nodiscard]] std::string saved() const;
  [[nodiscard]] Scan with(const Settings& settings) const;
  /// Returns the JSON of `recon info`, without the plan.
  [[nodiscard]] std::string info() const;

  struct State;
  explicit Scan(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// If the projections lie on a GPU, so does the volume, and "auto" means that GPU.
Volume reconstruct(const Scan& scan, const Options& options = {});

struct FileOutput {
  std::filesystem::path path;  ///< Its name chooses the format.
  bool replace = false;
  int repeat = 0;  ///< This works like --repeat: if the runs differ, there is an error and no file.
  // NOLINTNEXTLINE(readability-redundant-member-init): without it, GCC warns of callers that omit this.
  std::string repeat_device{};  ///< These two work like --repeat-device and --repeat-slices.
  int repeat_slices = 0;
};

/// Reconstructs a volume of any size into a file. Returns the JSON of --report.
std::string reconstruct_to_file(const Scan& scan, const FileOutput& output, const Options& options = {});

/// Returns the line integrals that the scan would give of the volume, for each image as it is stored. They
/// lie where the volume does.
Stack project(const AnyVolume& volume, const Scan& scan, const Options& options = {});

/// This says how one call of a Projector runs.
struct Launch {
  /// If the arrays lie on a GPU, the work is queued on this cudaStream_t. They must last until it is done.
  void* stream = nullptr;
  bool wait = true;        ///< If this is false, such a call may return before the work is done.
  std::stop_token stop{};  // NOLINT(readability-redundant-member-init): spares callers a warning
};

/// A projector gives a scan's line integrals of any volume on a grid, and applies the exact transpose of
/// that. Arrays on a GPU never leave it, and must hold floats. Copies are cheap, and share their working
/// memory.
class Projector {
 public:
  /// The default grid is the one that reconstruct() would use. A grid without a size spans as much as that
  /// one. `options.device` works on the host's arrays. Unless it is "auto" or "cuda", no other GPU's are
  /// accepted.
  explicit Projector(const Scan& scan, const std::optional<Grid>& grid = {}, const Options& options = {});

  /// The bytes hold the geometry and the grid, for another process that runs the same version.
  [[nodiscard]] std::string saved() const;
  static Projector restored(const std::string& saved, const Options& options = {});

  [[nodiscard]] Grid grid() const;
  [[nodiscard]] std::array<std::int64_t, 3> volume_shape() const;
  [[nodiscard]] std::array<std::int64_t, 3> projections_shape() const;

  /// The result lies where the argument does.
  [[nodiscard]] Stack forward(const Array& volume) const;
  [[nodiscard]] Stack adjoint(const Array& projections) const;
  /// These overwrite their second argument.
  void forward(const Array& volume, const Stack& projections, const Launch& launch = {}) const;
  void adjoint(const Array& projections, const Stack& volume, const Launch& launch = {}) const;

 private:
  class State;
  explicit Projector(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

struct Calibration {
  Scan scan;           ///< It has the measured values.
  std::string report;  ///< This is the JSON of `recon calibrate`.
};

struct Beads {
  std::optional<double> spacing_mm;  ///< This distance between the two highest beads sets the scale.
};

/// Measures the axis and its tilt; or, from a scan of beads, the whole detector. An axis that the images
/// cannot decide is an error.
Calibration calibrate(const Scan& scan, const Options& options = {}, const std::optional<Beads>& beads = {});

struct Difference {
  bool passes = false;  ///< The volumes are identical, or within the tolerance if there is one.
  std::string report;   ///< This is the JSON of `recon diff`.
};

Difference diff(const AnyVolume& a, const AnyVolume& b, std::optional<double> tolerance = {},
                const Options& options = {});

Volume read_volume(const std::filesystem::path& path, const Options& options = {});

}  // namespace recon::api

#pragma GCC visibility pop
