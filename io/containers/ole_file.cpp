#include "io/containers/ole_file.hpp"

#include <gsf/gsf-fwd.h>
// The others need that one first.
#include <gsf/gsf-infile-msole.h>
#include <gsf/gsf-infile.h>
#include <gsf/gsf-input-stdio.h>

#include <mutex>

#include "io/input_file.hpp"
#include "io/text/text_file.hpp"

namespace recon::io {
namespace {

using GsfStream = std::unique_ptr<GsfInput, decltype([](GsfInput* input) { g_object_unref(input); })>;

GsfStream child_of(GsfInput* parent, std::string_view name) {
  auto* folder = reinterpret_cast<GsfInfile*>(parent);
  if (GsfInput* exact = gsf_infile_child_by_name(folder, std::string(name).c_str())) return GsfStream(exact);
  for (int n = 0; n < gsf_infile_num_children(folder); ++n) {
    const char* own = gsf_infile_name_by_index(folder, n);
    if (own != nullptr && lower_case(own) == lower_case(name))
      return GsfStream(gsf_infile_child_by_index(folder, n));
  }
  return nullptr;
}

/// libgsf allocates its tables by the header's counts.
void check_ole_counts(const std::filesystem::path& path) {
  const InputFile file(path);
  const int sector_bits = file.number_at<std::uint16_t>(30);
  if (sector_bits != 9 && sector_bits != 12) throw_damaged(path);
  for (const Index place : {44, 64, 72}) {
    if (Index{file.number_at<std::uint32_t>(place)} << sector_bits > file.size()) throw_damaged(path);
  }
}

}  // namespace

struct OleFile::State {
  std::filesystem::path path;
  GsfStream root;
  std::mutex mutex;

  [[nodiscard]] GsfStream open(std::string_view stream) const {
    const std::size_t slash = stream.find('/');
    const GsfStream folder = child_of(root.get(), stream.substr(0, slash));
    return folder ? child_of(folder.get(), stream.substr(slash + 1)) : nullptr;
  }
};

OleFile::OleFile(const std::filesystem::path& path) : state_(std::make_unique<State>()) {
  static std::once_flag quietened;
  std::call_once(quietened, [] {
    for (const char* domain : {"libgsf", "libgsf:msole"})
      g_log_set_handler(
          domain, G_LOG_LEVEL_MASK, [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {}, nullptr);
  });
  state_->path = path;
  check_ole_counts(path);
  const GsfStream file(gsf_input_stdio_new(path.c_str(), nullptr));
  if (!file) throw_cannot_open(path);
  state_->root.reset(reinterpret_cast<GsfInput*>(gsf_infile_msole_new(file.get(), nullptr)));
  if (!state_->root) throw_damaged(path);
}

OleFile::~OleFile() = default;

Index OleFile::size(std::string_view stream) const {
  const std::scoped_lock lock(state_->mutex);
  const GsfStream input = state_->open(stream);
  const Index bytes = input ? gsf_input_size(input.get()) : 0;
  if (bytes < 0 || bytes > InputFile(state_->path).size()) throw_damaged(state_->path);
  return bytes;
}

void OleFile::read(std::string_view stream, Index offset, std::span<std::byte> out) const {
  const std::scoped_lock lock(state_->mutex);
  const GsfStream input = state_->open(stream);
  if (!input || gsf_input_seek(input.get(), offset, G_SEEK_SET) != 0 ||
      gsf_input_read(input.get(), out.size(), reinterpret_cast<guint8*>(out.data())) == nullptr) {
    throw_damaged(state_->path);
  }
}

}  // namespace recon::io
