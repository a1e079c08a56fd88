#include "io/images/array.hpp"

#include <cstring>

#include "recon/projections/pixel_steps.hpp"

namespace recon::io {
namespace {

class ArrayFile final : public ImageFile {
 public:
  ArrayFile(const std::filesystem::path& name, Array array) : ImageFile(name), array_(std::move(array)) {
    ImageLayout found;
    found.pages = array_.shape[0];
    found.size = {array_.shape[2], array_.shape[1]};
    found.type = array_.type;
    found.grid = array_.grid;
    if (array_.hounsfield) found.fields = {{"recon_unit", "HU"}};
    set_layout(std::move(found));
  }

  [[nodiscard]] Site home() const override { return array_.home; }

  void read_at_home(Index page, Range rows, SampleType type, std::span<std::byte> out) const override {
    if (array_.home.gpu() == nullptr) {
      ImageFile::read_at_home(page, rows, type, out);
      return;
    }
    take_samples(page, rows, type, out);
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const auto [page_stride, row_stride, column_stride] = array_.strides;
    if (array_.home.gpu() != nullptr) {
      array_.home.fetch(out,
                        [&](std::span<std::byte> there) { take_samples(page, rows, array_.type, there); });
      return;
    }
    const Index bytes = sample_bytes(array_.type);
    const Index run = column_stride == bytes ? layout().size.columns : 1;
    std::byte* to = out.data();
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index column = 0; column < layout().size.columns; column += run, to += run * bytes)
        std::memcpy(to, array_.first + (page * page_stride + row * row_stride + column * column_stride),
                    run * bytes);
    }
  }

 private:
  void take_samples(Index page, Range rows, SampleType type, std::span<std::byte> out) const {
    const auto [page_stride, row_stride, column_stride] = array_.strides;
    const Index columns = layout().size.columns;
    array_.home.run(steps::TakeSamples{array_.first + page * page_stride + rows.begin * row_stride,
                                       array_.type, row_stride, column_stride, out.data(), type, columns},
                    rows.size(), columns);
  }

  Array array_;
};

}  // namespace

std::unique_ptr<ImageFile> open_array(const std::filesystem::path& name, Array array) {
  return std::make_unique<ArrayFile>(name, std::move(array));
}

}  // namespace recon::io
