#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recon/core/site.hpp"
#include "recon/geometry/orientation.hpp"
#include "recon/projections/pixel_formula.hpp"

namespace recon {

/// Raw pixels travel through the engine in one of these two forms.
enum class PixelType : std::uint8_t { uint16, float32 };

constexpr Index pixel_bytes(PixelType type) { return type == PixelType::uint16 ? 2 : 4; }

/// Calls `function` with a value of the C++ type that stands for `type`.
template <class Function>
decltype(auto) with_pixel_type(PixelType type, const Function& function) {
  return type == PixelType::uint16 ? function(std::uint16_t{}) : function(float{});
}

struct SourceInfo {
  ImageSize size;
  Index views = 0;
  PixelType type = PixelType::float32;
  bool counts = false;       ///< The files hold whole numbers.
  bool slow = false;         ///< Decoding or turning costs so much that rows are better kept than read again.
  bool sequential = false;   ///< It is one compressed stream, best read by one thread in rising order.
  Index scratch_bytes = 0;   ///< One call of read() may allocate this much.
  Index resident_bytes = 0;  ///< The source holds this much once it has been read from.
  /// If above 0, all views are packed together in bands of so many rows. A reader that takes one band after
  /// the other, of each view in turn, unpacks nothing twice, and only `band_bytes` are then resident.
  Index band_rows = 0;
  Index band_bytes = 0;
  double black = 0;  ///< If above 0, the files are tagged as negatives: white is 0, and black is this.

  [[nodiscard]] Index row_bytes() const { return size.columns * pixel_bytes(type); }
  [[nodiscard]] Index view_bytes() const { return size.rows * row_bytes(); }
};

struct PhaseRetrieval;

/// A source is a set of images of one size.
class ProjectionSource {
 public:
  virtual ~ProjectionSource() = default;

  [[nodiscard]] virtual const SourceInfo& info() const = 0;

  /// Fills `out` with whole rows of one view. It may be called from several threads at once.
  virtual void read(Index view, Range rows, std::span<std::byte> out) const = 0;

  /// Returns the name by which a message refers to the view.
  [[nodiscard]] virtual std::string name(Index view) const { return "view " + std::to_string(view); }

  /// A source that corrects pixels itself gives what it has met in each. Any other gives nothing.
  [[nodiscard]] virtual std::vector<ViewTally> tallies() const { return {}; }
  /// If its images are those of phase retrieval, this lets a device make them by itself.
  [[nodiscard]] virtual const PhaseRetrieval* retrieval() const { return nullptr; }

  /// The images lie here, or can be made here without the host.
  [[nodiscard]] virtual Site home() const { return {}; }
  /// Works like read(), but `out` lies at home, and the work may still be queued there.
  virtual void read_at_home(Index view, Range rows, std::span<std::byte> out) const { read(view, rows, out); }
};

/// These are some rows of one raw view.
struct RawBand {
  const void* pixels = nullptr;
  PixelType type = PixelType::float32;
  Index view = 0;
  Range rows;
};

/// Reads whole rows of one view, whatever the source's type.
inline std::vector<float> read_floats(const ProjectionSource& source, Index view, Range rows) {
  return with_pixel_type(source.info().type, [&]<class Pixel>(Pixel) {
    std::vector<Pixel> pixels(rows.size() * source.info().size.columns);
    source.read(view, rows, std::as_writable_bytes(std::span(pixels)));
    return std::vector<float>(pixels.begin(), pixels.end());
  });
}

}  // namespace recon
