#pragma once

// The structure of a DICOM file. GDCM's own parser allocates whatever length an element claims, so it is
// never given a file.

#include <functional>
#include <string>

#include "io/images/dicom/dicom_header.hpp"
#include "io/system/input_file.hpp"

namespace recon::io {

struct DicomElement {
  DicomTag tag = 0;
  std::string type;  ///< two letters, or empty if the file does not state it
  Range value;       ///< in the file
  bool big_endian = false;
  bool nested = false;  ///< in a sequence
};

/// Visits each public element that has a value, up to the pixels, and returns where those are. Private
/// and very deep sequences, and icons, are passed over. Throws InputError if the structure is damaged or past
/// the limits.
DicomPixels walk_dicom(const std::filesystem::path& path, const InputFile& file,
                       const std::function<void(const DicomElement&)>& visit);

}  // namespace recon::io
