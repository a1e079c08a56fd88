#pragma once

#include "io/images/hdf5/hdf5_file.hpp"

namespace recon::io {

/// Finds where a scan lies in an HDF5 file that follows NXtomo or Data Exchange.
class Hdf5Scan {
 public:
  /// Throws InputError if it follows neither.
  explicit Hdf5Scan(const Hdf5File& file);

  /// Lists the groups of NXtomo, of which the first is read. Data Exchange has none.
  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }
  [[nodiscard]] std::string dataset(Role role) const;
  [[nodiscard]] std::string angles_dataset() const;
  /// Lists the frames of the role's dataset that have that role, and none if there is no such dataset.
  [[nodiscard]] std::vector<Index> frames(Role role) const;
  /// NXtomo has one key a frame, or none at all.
  [[nodiscard]] const std::vector<double>& keys() const { return keys_; }
  /// If the file's writer has not closed it, only this many frames count: those that it has written whole,
  /// with key and angle.
  [[nodiscard]] std::optional<Index> whole_frames() const { return whole_frames_; }

 private:
  void find_unmarked_entry();
  void read_keys();
  void count_whole_frames();

  const Hdf5File* file_;
  std::vector<std::string> entries_;
  std::string detector_ = "/instrument/detector/";  // This and the angles lie in the entry.
  std::string angles_ = "/sample/rotation_angle";
  std::vector<double> keys_;
  std::optional<Index> whole_frames_;
};

}  // namespace recon::io
