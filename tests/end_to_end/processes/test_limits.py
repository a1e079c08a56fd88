"""Files past the limits, and headers that claim more than their files hold."""

import gzip
import json
import os
import struct
import subprocess
import zlib

import h5py
import imagecodecs
import nrrd
import numpy as np
import pydicom
import pytest
from binary_scanners import pack_dicom
from program import PROGRAM, SANITIZED, recon

MOST_SECONDS = 10
MOST_MIB = 400
CIRCLE = "[geometry]\nsource_to_axis_mm = 100\nsource_to_detector_mm = 200\npixel_mm = 1\n"


def refusal_within_caps(*arguments):
    limit = [] if SANITIZED else ["prlimit", f"--cpu={MOST_SECONDS}"]
    with subprocess.Popen([*limit, PROGRAM, *arguments], stderr=subprocess.PIPE, errors="replace") as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2, message
    assert SANITIZED or usage.ru_maxrss < MOST_MIB * 1024
    assert len(message) < 1000
    return message


def tiff(columns, rows, compression=1, pages=1):
    """Each page names the same 16 bytes."""
    tags = {256: columns, 257: rows, 258: 16, 259: compression, 262: 1, 273: 8, 278: rows, 279: 16}
    page = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", tag, 4, 1, n) for tag, n in tags.items())
    nexts = [24 + n * (len(page) + 4) for n in range(1, pages)] + [0]
    return b"II*\0" + struct.pack("<I", 24) + bytes(16) + b"".join(page + struct.pack("<I", n) for n in nexts)


def png(columns, rows):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", columns, rows, 16, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND")


def nrrd_file(sizes, encoding="raw", more=""):
    header = f"NRRD0004\ntype: float\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: {encoding}\n{more}\n"
    return header.encode() + (gzip.compress(bytes(64)) if encoding == "gzip" else b"1 " * 32)


def meta_image(size, more=""):
    return f"NDims = 3\nDimSize = {size}\nElementType = MET_FLOAT\n{more}ElementDataFile = LOCAL\n".encode() + bytes(64)


def dicom(body, syntax=b"1.2.840.10008.1.2.1\0"):
    return bytes(128) + b"DICM" + struct.pack("<HH2sH", 2, 0x10, b"UI", len(syntax)) + syntax + body


def xim(columns, rows):
    return b"VMS.XI\0\0" + struct.pack("<7i", 3, columns, rows, 32, 4, 1, 1) + b"\0" + struct.pack("<5i", 4, 0, 0, 0, 0)


SEQUENCE = struct.pack("<HH2sHIHHI", 8, 0x1140, b"SQ", 0, 0xFFFFFFFF, 0xFFFE, 0xE000, 0xFFFFFFFF)
IMAGES = {
    "wide.tif": (lambda: tiff(70000, 1), "limits are"),
    "hollow.tif": (lambda: tiff(16000, 16000), "cut off"),
    "packed.tif": (lambda: tiff(16000, 16000, compression=8), "cannot hold"),
    "long.tif": (lambda: tiff(2, 2, pages=250001), "more than 250000 images"),
    "hollow.png": (lambda: png(16000, 16000), "cannot hold"),
    "hollow.nrrd": (lambda: nrrd_file("9000 9000 9000"), "cut off"),
    "packed.nrrd": (lambda: nrrd_file("9000 9000 9000", "gzip"), "cannot hold"),
    "text.nrrd": (lambda: nrrd_file("9000 9000 90", "ascii"), "cannot hold"),
    "long.nrrd": (lambda: nrrd_file("2 2 300000"), "limits are"),
    "keys.nrrd": (lambda: nrrd_file("2 2 4", more="".join(f"k{n}:=1\n" for n in range(500000))), "30000 keys"),
    "deep.nrrd": (lambda: nrrd_file("2 2 4", more="recon_window:=" + "[" * 10**6 + "\n"), "nesting"),
    "endless.nrrd": (lambda: b"NRRD0004\n#" + b"x" * (65 << 20), "bytes of header"),
    "hollow.mha": (lambda: meta_image("9000 9000 9000"), "cut off"),
    "packed.mha": (lambda: meta_image("9000 9000 9000", "CompressedData = True\n"), "cannot hold"),
    "keys.mha": (lambda: meta_image("2 2 4", "".join(f"k{n} = 1\n" for n in range(500000))), "30000 keys"),
    "hollow.dcm": (lambda: dicom(struct.pack("<HH2sHI", 9, 0x1001, b"OB", 0, 0xF0000000) + bytes(16)), "cut off"),
    "big-endian.dcm": (
        lambda: dicom(struct.pack(">HH2sHI", 9, 0x1001, b"OB", 0, 0xF0000000), b"1.2.840.10008.1.2.2\0"),
        "cut off",
    ),
    "no-type.dcm": (lambda: dicom(struct.pack("<HHI", 0x7FE0, 0x10, 0xF0000000) + bytes(16)), "damaged"),
    "many.dcm": (lambda: dicom(struct.pack("<HH2sH", 8, 8, b"CS", 0) * 4_000_001), "elements"),
    "items.dcm": (
        lambda: dicom(SEQUENCE[:12] + struct.pack("<HHI", 0xFFFE, 0xE000, 0) * 4_000_001),
        "1000000 elements",
    ),
    "backwards.dcm": (
        lambda: dicom(b"".join(struct.pack("<HH2sH", 99 - (n >> 16), ~n & 0xFFFF, b"CS", 0) for n in range(900000))),
        "break the standard",
    ),
    "deep.dcm": (lambda: dicom(SEQUENCE * 200000), "nesting"),
    "hollow.xim": (lambda: xim(16000, 16000), "cannot hold"),
    "hollow.his": (
        lambda: struct.pack("<17H", 0x7000, 68, *[0] * 4, 1, 1, 9000, 9000, 900, *[0] * 5, 4) + bytes(99),
        "cut off",
    ),
}
TEXTS = {
    "deep.toml": (lambda: "a = " + "[" * 10**6, "nesting"),
    "dotted.toml": (lambda: '"a,".' * 10**6 + "a = 1", "nesting"),
    "table.toml": (lambda: "[" + "a." * 10**6 + "a]", "nesting"),
    "keys.toml": (lambda: "".join(f"k{n}=1\n" for n in range(900000)), "1000 keys"),
    "values.toml": (lambda: "a = [" + "1," * 20_000_000 + "]", "4000000 values"),
    "large.toml": (lambda: "#" * (65 << 20), "too large"),
    "count.toml": (lambda: f'[projections]\nfiles = "a"\ncount = 1e11\n{CIRCLE}angle_step_deg = 1', "at most 250000"),
    "deep.json": (lambda: '{"file": {"file_type": "CTSimU Scenario"}, "a": ' + "[" * 10**6, "nesting"),
    "deep.xml": (
        lambda: (
            '<RTKThreeDCircularGeometry version="3">' + "<a>" * 10**6 + "</a>" * 10**6 + "</RTKThreeDCircularGeometry>"
        ),
        "nesting",
    ),
    "lines.xtekct": (lambda: "[XTekCT]\n" + "a=1\n" * 2_000_000, "1000000 lines"),
}


@pytest.mark.parametrize("name", IMAGES)
def test_an_image_file(tmp_path, name):
    content, message = IMAGES[name]
    (tmp_path / name).write_bytes(content())
    (tmp_path / "scan.toml").write_text(f'[projections]\nfiles = "{name}"\n{CIRCLE}angle_step_deg = 1\n')
    assert message in refusal_within_caps("--batch", tmp_path, "-o", tmp_path / "out.nrrd")
    (tmp_path / name).unlink()


@pytest.mark.parametrize("name", TEXTS)
def test_a_text_file(tmp_path, name):
    content, message = TEXTS[name]
    (tmp_path / name).write_text(content())
    assert message in refusal_within_caps("info", tmp_path / name)
    (tmp_path / name).unlink()


@pytest.mark.parametrize(("shape", "message"), [((9000, 9000, 9000), "cannot hold"), ((10**9, 2, 2), "250000")])
def test_a_dataset_that_was_never_written(tmp_path, shape, message):
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file.create_dataset("exchange/data", shape, "u2", chunks=(1, 2, 2))
    (tmp_path / "scan.toml").write_text(f'[projections]\nfiles = "scan.h5"\n{CIRCLE}angle_step_deg = 1\n')
    assert message in refusal_within_caps("info", tmp_path)


def packed(folder, codec, edit=lambda frame: frame):
    data = pydicom.Dataset()
    data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    data.set_pixel_data(np.ones((2, 255, 255), "u2"), "MONOCHROME2", 16)
    data.save_as(folder / "packed.dcm", enforce_file_format=True)
    pack_dicom(folder / "packed.dcm", codec, lambda frames: [frames[0], edit(frames[1])])
    return folder / "packed.dcm"


def replaced(data, place, form, *numbers):
    return data[:place] + struct.pack(form, *numbers) + data[place + struct.calcsize(form) :]


@pytest.mark.parametrize(
    ("codec", "edit"),
    [
        ("jpeg", lambda frame: replaced(frame, frame.index(b"\xff\xc3") + 5, ">2H", 30000, 30000)),
        ("jpeg-ls", lambda frame: replaced(frame, frame.index(b"\xff\xf7") + 5, ">2H", 30000, 30000)),
        ("jpeg-2000", lambda frame: replaced(frame, 8, ">6I", 30000, 30000, 0, 0, 30000, 30000)),
        ("jpeg-2000", lambda frame: replaced(frame, 24, ">2I", 1, 1)),
        ("jpeg-2000", lambda frame: replaced(frame, frame.index(b"\xff\x90") + 12, ">2H", 0xFF64, 0xFFFF)),
    ],
    ids=["jpeg", "jpeg-ls", "jpeg-2000", "tiles", "segment"],
)
def test_a_frame_with_a_false_header_of_its_own(tmp_path, codec, edit):
    path = packed(tmp_path, codec, edit)
    assert "damaged" in refusal_within_caps("diff", path, path)


@pytest.mark.parametrize("mark", [b"", b"\xff\xd9"])
def test_a_jpeg_ls_frame_that_ends_early(tmp_path, mark):
    noise = np.random.default_rng(1).integers(0, 4096, (255, 255)).astype("u2")
    path = packed(tmp_path, "jpeg-ls", lambda _: imagecodecs.jpegls_encode(noise)[:-60] + mark)
    assert "damaged" in refusal_within_caps("diff", path, path)


@pytest.mark.parametrize("codec", ["rle", "jpeg"])
def test_packed_frames_too_small_for_their_size(tmp_path, codec):
    path = packed(tmp_path, codec)
    data = pydicom.dcmread(path)
    data.Rows = data.Columns = 16000
    data.save_as(path)
    assert "cannot hold" in refusal_within_caps("diff", path, path)


def long_string(data):
    return replaced(data, data.index(struct.pack("<IQ", len("NXtomo"), data.index(b"GCOL"))), "<I", 0xC0000000)


def empty_heap_object(data):
    return replaced(data, data.index(b"GCOL") + 16, "<2Q", 0, 0)


def ring_of_free_blocks(data):
    free, start = struct.unpack_from("<2Q", data, data.index(b"HEAP") + 16)
    return replaced(data, start + free, "<Q", free)


def own_child(kind, key_bytes):
    def edit(data):
        node = data.index(b"TREE" + bytes([kind, 1]))
        return replaced(data, node + 24 + key_bytes, "<Q", node)

    return edit


@pytest.mark.parametrize(
    "edit", [long_string, empty_heap_object, ring_of_free_blocks, own_child(0, 8), own_child(1, 40)]
)
def test_a_false_size_or_link_in_hdf5(tmp_path, edit):
    path = tmp_path / "scan.nx"
    with h5py.File(path, "w") as file:
        file["entry/definition"] = "NXtomo"
        file.create_dataset("entry/data/data", data=np.ones((99, 2, 2)), chunks=(1, 2, 2))
        for n in range(300):
            file[f"entry/note{n}"] = n
    recon("diff", path, path)
    path.write_bytes(edit(path.read_bytes()))
    assert "damaged" in refusal_within_caps("diff", path, path)


def test_a_virtual_dataset_that_is_its_own_part_or_has_a_damaged_map(tmp_path):
    path = tmp_path / "scan.h5"
    layout = h5py.VirtualLayout((4, 6, 8), "u2")
    layout[:2] = h5py.VirtualSource(".", "exchange/data", (2, 6, 8))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("exchange/data", layout)
    assert "nesting" in refusal_within_caps("diff", path, path)
    whole = path.read_bytes()
    dimensions = whole.index(b"exchange/data\0") + 14 + 16 + 16  # of the second selection
    assert whole[dimensions] == 3
    for damaged in [empty_heap_object(whole), replaced(whole, dimensions, "<I", 200)]:
        path.write_bytes(damaged)
        assert "is damaged" in refusal_within_caps("diff", path, path)


def test_the_most_views_are_taken(tmp_path):
    views = 250000
    (tmp_path / "views.raw").write_bytes(bytes(views * 32))
    (tmp_path / "angles.csv").write_text("".join(f"{n};{n * 360 / views};0\n" for n in range(views)))
    stack = 'files = "views.raw"\nraw_type = "uint16"\nimage_size_px = [4, 4]\n'
    (tmp_path / "scan.toml").write_text(f'[projections]\n{stack}{CIRCLE}angles_file = "angles.csv"\n')
    assert json.loads(recon("info", tmp_path, "--json").stdout)["views"] == views


def test_unusual_files_within_the_limits_are_taken(tmp_path):
    (tmp_path / "5%_to_10%.raw").write_bytes(bytes(64))
    keys = "".join(f"frame{n}:=1\n" for n in range(10000))
    (tmp_path / "a.nhdr").write_bytes(nrrd_file("2 2 4", more=keys + "data file: 5%_to_10%.raw\n"))
    recon("diff", tmp_path / "a.nhdr", tmp_path / "a.nhdr")
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file.create_dataset("exchange/data", (4, 128, 128), "u2", fillvalue=7)
    recon("diff", tmp_path / "scan.h5", tmp_path / "scan.h5")


def test_names_stay_text(scan, tmp_path):
    name = 'a\nsizes: 1 1 1\r\n\ndata file: "x" \\n $(b) <i> %d \x1b[2J'
    own = tmp_path / name
    own.mkdir()
    for file in scan.iterdir():
        os.link(file, own / (name + ".tif" if file.name == "flat.tif" else file.name))
    flat = ["--set", f"projections.flat=[{json.dumps(name + '.tif')}]"]
    for kind in ["nrrd", "nhdr"]:
        done = recon(
            "--batch", own, "-o", tmp_path / kind, *flat, "--set", f"output.format={kind}", "--progress", "json"
        )
        assert all("event" in json.loads(line) for line in done.stderr.splitlines())
        voxels, header = nrrd.read(str(next((tmp_path / kind).glob(f"*.{kind}"))))
        report = json.loads(next((tmp_path / kind).glob("*.json")).read_text())
        assert list(voxels.shape) == report["scan"]["volume"]["size"]
        for settings in [json.loads(header["recon_settings"]), report["scan"]]:
            assert settings["projections"]["flat"] == [name + ".tif"]
    recon("info", own, *flat, "-o", tmp_path / "again.toml")
    assert report["hash"] in recon("--batch", tmp_path / "again.toml", "-o", tmp_path / "again.nrrd").stdout
