#pragma once

#include "io/images/hdf5/hdf5_file.hpp"

namespace recon::io {

/// Where a scan lies in an HDF5 file that follows NXtomo or Data Exchange.
class Hdf5Scan {
 public:
  /// Throws InputError if it follows neither.
  explicit Hdf5Scan(const Hdf5File& file);

  /// The groups of NXtomo, of which the first is read; none for Data Exchange.
  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }
  [[nodiscard]] std::string dataset(Role role) const;
  [[nodiscard]] std::string angles_dataset() const;
  /// Which of that dataset's frames have the role; none if there is no such dataset.
  [[nodiscard]] std::vector<Index> frames(Role role) const;
  /// NXtomo's keys, one a frame; empty if there are none.
  [[nodiscard]] const std::vector<double>& keys() const { return keys_; }
  /// If the file's writer has not closed it, the frames that it has written whole, with key and angle. Only
  /// those count.
  [[nodiscard]] std::optional<Index> whole_frames() const { return whole_frames_; }

 private:
  void read_keys();
  void count_whole_frames();

  const Hdf5File* file_;
  std::vector<std::string> entries_;
  std::vector<double> keys_;
  std::optional<Index> whole_frames_;
};

}  // namespace recon::io
