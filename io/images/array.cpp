#include "io/images/array.hpp"

#include <cstring>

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

  [[nodiscard]] const std::byte* place_on(const std::string& device, Index page) const override {
    return array_.gpu == device ? array_.first + page * array_.strides[0] : nullptr;
  }

 protected:
  void read_samples(Index page, Range rows, std::span<std::byte> out) const override {
    const auto [page_stride, row_stride, column_stride] = array_.strides;
    if (array_.fetch) {
      array_.fetch(array_.first + page * page_stride + rows.begin * layout().row_bytes(),
                   out.first(rows.size() * layout().row_bytes()));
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
  Array array_;
};

}  // namespace

std::unique_ptr<ImageFile> open_array(const std::filesystem::path& name, Array array) {
  return std::make_unique<ArrayFile>(name, std::move(array));
}

}  // namespace recon::io
