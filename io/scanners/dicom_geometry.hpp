#pragma once

// This works out where DICOM puts source, detector and pixels. The volume comes out in the patient's frame.

#include "io/images/dicom/dicom_header.hpp"
#include "io/scan/settings.hpp"

namespace recon::io {

inline constexpr DicomTag kPrimaryAngle = 0x0018'1510;

/// `header` is that of the first view. The scan has its angles as the files state them.
void take_dicom_geometry(ScanSettings& scan, const DicomHeader& header);

}  // namespace recon::io
