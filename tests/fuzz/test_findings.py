"""Small cases of what the fuzzer has found. Each once crashed, or allocated what a header claimed."""

import struct

import h5py
import numpy as np
import pydicom
import pytest
from program import info, recon

NRRD = b"NRRD0004\ntype: uint8\ndimension: 2\nsizes: 1 1\nencoding: raw\n"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + struct.pack("<5H", 0x3E, 3, 0xFFFE, 9, 6) + bytes(10)
RUN_LENGTHS = b"1.2.840.10008.1.2.5\0"
DICOM = bytes(128) + b"DICM" + struct.pack("<HH2sH", 2, 0x10, b"UI", len(RUN_LENGTHS)) + RUN_LENGTHS
FRAGMENT = struct.pack("<HH2sHIHHI", 0x7FE0, 0x10, b"OB", 0, 0xFFFFFFFF, 0xFFFE, 0xE000, 0xA2000000)
TEXT_PIXELS = b"NDims = 2\nBinaryData = False\nDimSize = 2 1\nElementType = MET_USHORT\nElementDataFile = LOCAL\n1 2\n"

SCANS = {
    "letter.toml": ("[geometry]\npixel_mm = 0.37 µm\n".encode(), "line 2, is not valid TOML"),
    "table.toml": (b"[.a]", "line 1, is not valid TOML"),
    "tables.txrm": (OLE + struct.pack("<I", 0x70000000) + bytes(2000), "damaged"),
}
IMAGES = {
    "field.nrrd": (NRRD + b"kinds" + b" " * 2000 + b"\n\n1", "characters in one field"),
    "pattern.nhdr": (NRRD + b"data file: %d%s%s%s%n 1 1 1\n", "names its data with a pattern"),
    "text.mha": (TEXT_PIXELS, "as text"),
    "zero.nrrd": (NRRD + b"key\0:=" + b"x" * 2000 + b"\n\n1", "damaged"),
    "negative.mha": (b"NDims = -3\nOffset = 1 2 3\nElementDataFile = LOCAL\n", "neither 2 nor 3"),
    "bare.mha": (b"NDims = 2\nbare\nElementDataFile = LOCAL\nNDims = 9999\nOffset = " + b"1 " * 9999, "damaged"),
    "type.dcm": (DICOM + struct.pack("<HH2sHI", 2, 0x12, b"TI", 4, 0xA2000000), "cut off: it has"),
    "stray.dcm": (DICOM + FRAGMENT[:12] + struct.pack("<HHI", 0xFAFE, 0xE000, 0), "damaged"),
    "fragment.dcm": (DICOM + FRAGMENT + bytes(8), "cut off: it has"),
}


@pytest.mark.parametrize("name", [*SCANS, *IMAGES])
def test_it_is_refused(tmp_path, name):
    content, message = (SCANS | IMAGES)[name]
    file = tmp_path / name
    file.write_bytes(content)
    assert message in recon(*(["info", file] if name in SCANS else ["diff", file, file]), status=2).stderr


def test_run_lengths_in_no_segments_are_refused(tmp_path):
    file = tmp_path / "packed.dcm"
    data = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1.2.3"
    data.set_pixel_data(np.ones((6, 8), "u2"), "MONOCHROME2", 16)
    data.compress(pydicom.uid.RLELossless)
    data.save_as(file, enforce_file_format=True)
    recon("diff", file, file)
    file.write_bytes(file.read_bytes().replace(struct.pack("<II", 2, 64), struct.pack("<II", 0, 64)))
    assert "damaged" in recon("diff", file, file, status=2).stderr


def test_an_attribute_too_short_for_its_string_is_refused(tmp_path):
    path = tmp_path / "scan.h5"
    with h5py.File(path, "w") as file:
        file["exchange/data"] = np.ones((4, 6, 8), "u2")
        file.create_dataset("exchange/theta", data=[0, 90, 180, 270]).attrs["units"] = "degrees"
    data = bytearray(path.read_bytes())
    size = data.index(b"units") + 12
    assert data[size] == 16
    data[size] = 1
    path.write_bytes(data)
    assert "damaged" in recon("info", path, status=2).stderr


def test_an_nxtomo_entry_without_keys_is_all_projections(tmp_path):
    with h5py.File(tmp_path / "scan.nx", "w") as file:
        file["entry/definition"] = "NXtomo"
        file["entry/instrument/detector/data"] = np.ones((4, 6, 8), "u2")
        file["entry/sample/rotation_angle"] = [0, 90, 180, 270]
        for name in ["detector/x_pixel_size", "detector/distance", "source/distance"]:
            file[f"entry/instrument/{name}"] = 50.0
    assert info(tmp_path)["views"] == 4
