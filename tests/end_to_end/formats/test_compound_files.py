"""Zeiss's container is tested at a size, and with damage, that the small scan of test_readers.py lacks."""

import struct

import binary_scanners as binary
import numpy as np
import pytest
from program import recon

SECTOR = 4096
END, NONE = 0xFFFFFFFE, 0xFFFFFFFF
LINK_SECTORS = 1030
DIRECTORY = LINK_SECTORS + 1
PAST_4_GIB = 2**32 // SECTOR + 100
IMAGES = np.arange(2 * 80 * 70, dtype="<u2").reshape(2, 80, 70)


def entry(name, kind, right=NONE, child=NONE, first=END, size=0):
    fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, NONE, right, child, first, size)
    return struct.pack("<64sHBB3I36xIQ", *fields)


def save_large(path, after_last=END):
    """The file is sparse, and of version 4. Its images lie past 4 GiB, the second with its sectors reversed."""
    links = np.full(LINK_SECTORS * SECTOR // 4, NONE, "<u4")
    links[:DIRECTORY] = [0xFFFFFFFD] * LINK_SECTORS + [0xFFFFFFFC]
    entries = [
        entry("Root Entry", 5, child=1, first=DIRECTORY + 2, size=192),
        entry("ImageInfo", 1, right=2, child=3),
        entry("ImageData1", 1, child=6),
        entry("ImageWidth", 2, right=4, first=0, size=4),
        entry("NoOfImages", 2, right=5, first=1, size=4),
        entry("ImageHeight", 2, first=2, size=4),
        entry("Image1", 2, right=7, first=PAST_4_GIB, size=IMAGES[0].nbytes),
        entry("Image2", 2, first=PAST_4_GIB + 5, size=IMAGES[1].nbytes),
    ]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6)
    header += struct.pack("<9I", 1, LINK_SECTORS, DIRECTORY, 0, 4096, DIRECTORY + 1, 1, LINK_SECTORS, 1)
    listed = np.array([*range(LINK_SECTORS), *[NONE] * (109 + 1023 - LINK_SECTORS), END], "<u4")
    sectors = {
        -1: header + listed[:109].tobytes(),
        LINK_SECTORS: listed[109:].tobytes(),
        DIRECTORY: b"".join(entries),
        DIRECTORY + 1: struct.pack("<1024I", *[END] * 3, *[NONE] * 1021),
        DIRECTORY + 2: struct.pack("<I60xI60xI", 70, 2, 80),
    }
    links[DIRECTORY : DIRECTORY + 3] = END
    for image, chain in zip(IMAGES, PAST_4_GIB + np.array([[0, 1, 2], [5, 4, 3]]), strict=True):
        links[chain] = [*chain[1:], after_last]
        sectors |= {int(sector): image.tobytes()[n * SECTOR :][:SECTOR] for n, sector in enumerate(chain)}
    with open(path, "wb") as file:
        for sector, data in (sectors | {0: links.tobytes()}).items():
            file.seek((sector + 1) * SECTOR)
            file.write(data.ljust(SECTOR, b"\0"))
    return path


def test_images_past_4_gib_are_read_from_their_own_place(tmp_path):
    header = b"NRRD0004\ntype: uint16\ndimension: 3\nsizes: 70 80 2\nendian: little\nencoding: raw\n\n"
    (tmp_path / "same.nrrd").write_bytes(header + IMAGES.tobytes())
    assert "identical" in recon("diff", save_large(tmp_path / "large.txrm"), tmp_path / "same.nrrd").stdout.lower()


def test_sectors_that_link_in_a_ring_are_refused(tmp_path):
    file = save_large(tmp_path / "ring.txrm", after_last=PAST_4_GIB)
    assert "damaged" in recon("diff", file, file, status=2).stderr


@pytest.mark.parametrize("neighbour", [1, 10**6])
def test_a_directory_that_loops_or_leads_nowhere_is_refused(tmp_path, neighbour):
    binary.zeiss(tmp_path)
    with open(tmp_path / "rock.txrm", "r+b") as file:
        (directory,) = struct.unpack_from("<I", file.read(512), 48)
        file.seek((directory + 1) * 512 + 128 + 68)
        file.write(struct.pack("<I", neighbour))
    assert "damaged" in recon("info", tmp_path, status=2).stderr
