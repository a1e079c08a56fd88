#include "io/images/hdf5/hdf5_scan.hpp"

#include <numeric>

#include "io/images/formats.hpp"
#include "io/text/text_file.hpp"
#include "recon/core/error.hpp"

namespace recon::io {

Hdf5Scan::Hdf5Scan(const Hdf5File& file) : file_(&file) {
  const auto consider = [&](const std::string& group) {
    if (lower_case(file.text(group + "/definition")) == "nxtomo") entries_.push_back(group);
  };
  for (const std::string& entry : file.children("/")) {
    consider('/' + entry);
    for (const std::string& part : file.children('/' + entry)) consider(fmt::format("/{}/{}", entry, part));
  }
  if (entries_.empty() && !file.has("/exchange/data")) find_unmarked_entry();
  if (!entries_.empty()) {
    read_keys();
  } else if (!file.has("/exchange/data")) {
    throw InputError("{} is no scan that recon knows: it has neither an NXtomo entry nor /exchange/data",
                     file.path().string());
  }
  count_whole_frames();
}

/// Diamond's files are laid out much as NXtomo, but name each group after its device. The camera is the
/// device with the largest frames.
void Hdf5Scan::find_unmarked_entry() {
  const auto is_angle = [](const std::string& name) {
    return std::ranges::any_of(std::array{"theta", "angle", "rot"}, [&](const char* word) {
      return lower_case(name).find(word) != std::string::npos;
    });
  };
  const auto pixels_in = [&](const std::string& dataset) -> Index {
    try {
      return file_->layout(dataset).size.pixels();
    } catch (const InputError&) {
      return 0;
    }
  };
  Index most_pixels = -1;
  for (const std::string& entry : file_->children("/")) {
    for (const std::string& device : file_->children(fmt::format("/{}/instrument", entry))) {
      const std::string detector = fmt::format("/instrument/{}/", device);
      const std::vector<std::string> plotted = file_->children(fmt::format("/{}/{}", entry, device));
      if (!file_->has(fmt::format("/{}{}image_key", entry, detector)) ||
          !file_->has(fmt::format("/{}{}data", entry, detector)) || std::ranges::none_of(plotted, is_angle))
        continue;
      const Index pixels = pixels_in(fmt::format("/{}{}data", entry, detector));
      if (pixels <= most_pixels) continue;
      most_pixels = pixels;
      entries_ = {'/' + entry};
      detector_ = detector;
      angles_ = fmt::format("/{}/{}", device, *std::ranges::find_if(plotted, is_angle));
    }
  }
}

/// ESRF's second list marks with -1 the frames for alignment, which the first has among the projections.
void Hdf5Scan::read_keys() {
  const std::string detector = entries_.front() + detector_;
  keys_ = file_->numbers(detector + "image_key");
  const std::vector<double> control = file_->numbers(detector + "image_key_control");
  if (!control.empty()) keys_.resize(control.size());
  for (std::size_t n = 0; n < control.size(); ++n) {
    if (control[n] != 0) keys_[n] = control[n];
  }
}

void Hdf5Scan::count_whole_frames() {
  whole_frames_ = file_->frames_if_unclosed(dataset(Role::projections));
  if (!whole_frames_) return;
  for (const Index listed : {std::ssize(keys_), std::ssize(file_->numbers(angles_dataset()))}) {
    if (listed > 0) whole_frames_ = std::min(*whole_frames_, listed);
  }
  if (!keys_.empty()) keys_.resize(*whole_frames_);
}

std::string Hdf5Scan::angles_dataset() const {
  return entries_.empty() ? "/exchange/theta" : entries_.front() + angles_;
}

std::string Hdf5Scan::dataset(Role role) const {
  if (!entries_.empty()) {
    const std::string own = entries_.front() + detector_ + "data";
    return file_->has(own) ? own : entries_.front() + "/data/data";
  }
  return exchange_dataset(role);
}

std::vector<Index> Hdf5Scan::frames(Role role) const {
  std::vector<Index> found;
  if (keys_.empty()) {
    const bool has_any = role == Role::projections || (entries_.empty() && role != Role::late_flats);
    if (has_any && file_->has(dataset(role))) {
      const auto whole = role == Role::projections ? whole_frames_ : file_->frames_if_unclosed(dataset(role));
      found.resize(whole ? *whole : file_->layout(dataset(role)).pages);
    }
    std::iota(found.begin(), found.end(), 0);
    return found;
  }
  const auto with_key = [&](double key) {
    std::vector<Index> own;
    for (Index n = 0; n < std::ssize(keys_); ++n) {
      if (keys_[n] == key) own.push_back(n);
    }
    return own;
  };
  std::vector<Index> views = with_key(0);
  if (role == Role::projections || views.empty()) return views;
  found = with_key(role == Role::darks ? 2 : 1);
  if (role == Role::early_flats || role == Role::late_flats)
    std::erase_if(
        found, [&](Index frame) { return (frame > views[views.size() / 2]) != (role == Role::late_flats); });
  return found;
}

}  // namespace recon::io
