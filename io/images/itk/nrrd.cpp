// Teem's NrrdIO, which ITK bundles, parses the header. The voxels are read here, a slice at a time, because
// ITK loads them whole.

#include <NrrdIO.h>

#include <cstring>
#include <mutex>

#include "io/images/formats.hpp"
#include "io/images/itk/text_header.hpp"
#include "io/system/input_file.hpp"
#include "io/text/text_file.hpp"
#include "io/volumes/own_fields.hpp"
#include "recon/core/error.hpp"

namespace recon::io {
namespace {

namespace fs = std::filesystem;

/// Holds a parsed header, and with `with_data` the samples too.
class Teem {
 public:
  Teem(const fs::path& path, bool with_data) {
    static std::mutex errors_are_global;
    const std::scoped_lock lock(errors_are_global);
    state_->skipData = state_->keepNrrdDataFileOpen = with_data ? 0 : 1;
    if (nrrdLoad(nrrd_.get(), path.c_str(), state_.get()) != 0) {
      const std::unique_ptr<char, decltype(&std::free)> trace(biffGetDone(NRRD), std::free);
      auto lines = split(trace.get(), '\n');
      std::erase(lines, "");
      const std::string_view cause = lines.empty() ? "" : lines.back().substr(lines.back().find(": ") + 1);
      throw InputError("{} cannot be read as NRRD:{}", path.string(), cause);
    }
    data_file_.reset(std::exchange(state_->dataFile, nullptr));
  }

  [[nodiscard]] const Nrrd& nrrd() const { return *nrrd_; }
  [[nodiscard]] const NrrdIoState& state() const { return *state_; }
  /// The file stands at the start of the data. It is null if they are spread over several files.
  [[nodiscard]] std::FILE* data_file() const { return data_file_.get(); }

 private:
  std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)> nrrd_{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)> state_{nrrdIoStateNew(), nrrdIoStateNix};
  std::unique_ptr<std::FILE, std::FILE* (*)(std::FILE*)> data_file_{nullptr, airFclose};
};

SampleType sample_type(const fs::path& path, int type) {
  constexpr std::array<int, 8> kInOurOrder{nrrdTypeUChar, nrrdTypeChar, nrrdTypeUShort, nrrdTypeShort,
                                           nrrdTypeUInt,  nrrdTypeInt,  nrrdTypeFloat,  nrrdTypeDouble};
  const auto* found = std::ranges::find(kInOurOrder, type);
  if (found == kInOurOrder.end())
    throw InputError("{} holds {} samples. Save it as float", path.string(), airEnumStr(nrrdType, type));
  return static_cast<SampleType>(found - kInOurOrder.begin());
}

VolumeGrid grid_of(const Nrrd& nrrd, const ImageLayout& layout) {
  const bool right = nrrd.space == nrrdSpaceRightAnteriorSuperior;
  const bool anterior = right || nrrd.space == nrrdSpaceLeftAnteriorSuperior;
  const auto in_lps = [&](const double* v) {
    return Vec3{right ? -v[0] : v[0], anterior ? -v[1] : v[1], nrrd.spaceDim > 2 ? v[2] : 0};
  };
  std::array<Vec3, 3> steps = VolumeGrid{}.axes;
  for (unsigned axis = 0; axis < nrrd.dim; ++axis) {
    steps[axis] =
        nrrd.spaceDim > 0 ? in_lps(nrrd.axis[axis].spaceDirection) : nrrd.axis[axis].spacing * steps[axis];
  }
  return grid_from_steps(layout, in_lps(nrrd.spaceOrigin), steps);
}

ImageLayout layout_of(const fs::path& path, const Nrrd& nrrd) {
  if (nrrd.dim < 2 || nrrd.dim > 3) {
    throw InputError("{} has {} dimensions, where an image has 2 and a stack or a volume 3", path.string(),
                     nrrd.dim);
  }
  const auto size = [&](unsigned axis) {
    return axis < nrrd.dim ? static_cast<Index>(nrrd.axis[axis].size) : 1;
  };
  ImageLayout layout;
  layout.size = {size(0), size(1)};
  layout.pages = size(2);
  layout.type = sample_type(path, nrrd.type);
  layout.grid = grid_of(nrrd, layout);
  for (std::size_t n = 0; n < nrrd.kvpArr->len; ++n)
    add_field_text(layout, nrrd.kvp[2 * n], nrrd.kvp[2 * n + 1]);
  return layout;
}

/// Reads the rare layouts: text, or several data files.
class LoadedFile final : public ImageFile {
 public:
  LoadedFile(const fs::path& path, ImageLayout stated) : ImageFile(path) {
    set_layout(stated);
    if (stated.data_files.empty()) require_stored(InputFile(path).size(), kDeflateRatio);
    stated.resident_bytes = stated.pages * stated.page_bytes();
    set_layout(std::move(stated));
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const std::scoped_lock lock(mutex_);
    if (!loaded_) loaded_.emplace(path(), true);
    const auto* samples = static_cast<const std::byte*>(loaded_->nrrd().data);
    std::memcpy(out.data(), samples + page * layout().page_bytes() + rows.begin * layout().row_bytes(),
                out.size());
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Teem> loaded_;
};

}  // namespace

std::unique_ptr<ImageFile> open_nrrd(const fs::path& path) {
  check_nrrd_header(path);
  const Teem header(path, false);
  const NrrdIoState& state = header.state();
  ImageLayout layout = layout_of(path, header.nrrd());
  layout.data_files.assign(state.dataFN, state.dataFN + state.dataFNArr->len);
  if (state.dataFNFormat != nullptr) layout.data_files = {state.dataFNFormat};
  const bool gzip = state.encoding == nrrdEncodingGzip && state.byteSkip >= 0;
  if (header.data_file() == nullptr || state.dataFNFormat != nullptr ||
      (!gzip && state.encoding != nrrdEncodingRaw)) {
    return std::make_unique<LoadedFile>(path, std::move(layout));
  }
  const fs::path data = state.dataFNArr->len > 0 ? path.parent_path() / state.dataFN[0] : path;
  const RawPlacement placement{std::ftell(header.data_file()), state.endian == airEndianBig};
  if (gzip) return open_deflated(data, std::move(layout), placement, state.byteSkip);
  return open_raw(data, std::move(layout), placement);
}

}  // namespace recon::io
