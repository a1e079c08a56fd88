"""The ways in which HDF5 stores a stack, and damage that its library would pass over."""

import h5py
import numpy as np
import pytest
from binary_scanners import nxtomo
from program import info, recon

FRAMES = np.random.default_rng(1).integers(0, 60000, (300, 6, 8)).astype("u2")
DATA = "entry/instrument/detector/data"
KEYS = "entry/instrument/detector/image_key"


def fill(file, **options):
    """With enough chunks and names for trees of two levels, and with holes in the heaps."""
    file["entry/definition"] = "NXtomo"
    file.create_dataset(DATA, data=FRAMES, **options)
    for n in range(400):
        file[f"entry/note{n}"] = "x" * n
    for n in range(0, 400, 7):
        del file[f"entry/note{n}"]


def virtual(path, parts):
    layout = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype)
    for n, (name, dataset) in enumerate(parts):
        layout[n :: len(parts)] = h5py.VirtualSource(name, dataset, FRAMES.shape)[n :: len(parts)]
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("exchange/data", layout)
    return path


@pytest.fixture
def plain(tmp_path):
    with h5py.File(tmp_path / "plain.nx", "w") as file:
        fill(file)
    return tmp_path / "plain.nx"


@pytest.mark.parametrize("version", [h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST])
@pytest.mark.parametrize(("sizes", "user_block"), [((8, 8), 0), ((4, 4), 0), ((8, 4), 1024)])
def test_each_kind_of_file(plain, version, sizes, user_block):
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation.set_sizes(*sizes)
    creation.set_userblock(user_block)
    access.set_libver_bounds(version, h5py.h5f.LIBVER_LATEST)
    path = plain.with_name("other.nx")
    with h5py.File(h5py.h5f.create(bytes(path), fcpl=creation, fapl=access)) as file:
        fill(file, chunks=(1, 3, 8), compression="gzip")
    recon("diff", plain, path)


def test_frames_in_other_files(plain):
    with h5py.File(plain.with_name("link.h5"), "w") as file:
        file["exchange/data"] = h5py.ExternalLink(plain.name, DATA)
    recon("diff", plain, plain.with_name("link.h5"))
    virtual(plain.with_name("inner.h5"), [(plain.name, DATA), ("link.h5", "exchange/data")])
    recon("diff", plain, virtual(plain.with_name("outer.h5"), [("inner.h5", "exchange/data"), (plain.name, DATA)]))


def test_a_part_that_does_not_open_is_not_taken_for_zeros(plain):
    path = virtual(plain.with_name("whole.h5"), [(plain.name, DATA), ("half.nx", DATA)])
    assert "half.nx, which is absent" in recon("diff", plain, path, status=2).stderr
    plain.with_name("half.nx").write_bytes(plain.read_bytes()[:9999])
    assert "half.nx, which is absent or damaged" in recon("diff", plain, path, status=2).stderr


@pytest.mark.parametrize("part", ["header", "values"])
def test_damaged_keys_are_not_taken_for_absent(plain, part):
    with h5py.File(plain, "a") as file:
        keys = file.create_dataset(KEYS, data=[1] + [0] * 299, compression="gzip").id
        place = h5py.h5o.get_info(keys).addr if part == "header" else keys.get_chunk_info(0).byte_offset
    with open(plain, "r+b") as file:
        file.seek(place)
        file.write(b"\xff" * 8)
    assert "damaged" in recon("diff", plain, plain, status=2).stderr


@pytest.mark.parametrize("kind", ["link", "virtual"])
def test_keys_in_another_file(plain, kind):
    """It lies beside the scan, and not beside a symbolic link to that."""
    with h5py.File(plain.with_name("keys.h5"), "w") as file:
        file["keys"] = [2, 1] + [0] * 298
    with h5py.File(plain, "a") as file:
        if kind == "link":
            file[KEYS] = h5py.ExternalLink("keys.h5", "keys")
        else:
            layout = h5py.VirtualLayout((300,), "i8")
            layout[:] = h5py.VirtualSource("keys.h5", "keys", (300,))
            file.create_virtual_dataset(KEYS, layout)
    link = plain.parent / "links" / "scan.nx"
    link.parent.mkdir()
    link.symlink_to(plain)
    assert f"{FRAMES[2:].size} voxels" in recon("diff", link, plain).stdout
    plain.with_name("keys.h5").unlink()
    assert "keys.h5, which is absent" in recon("diff", plain, plain, status=2).stderr


def test_a_file_that_is_still_being_written(tmp_path):
    with h5py.File(tmp_path / "scan.nx", "w", libver="latest") as file:
        fill(file)
        file.flush()
        recon("diff", file.filename, file.filename, status=2)
    recon("diff", tmp_path / "scan.nx", tmp_path / "scan.nx")


def test_what_is_not_needed_may_be_unreadable(tmp_path):
    scan = nxtomo(tmp_path)
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        file.create_dataset("entry0000/control/data", data=np.ones(999), compression="lzf")
        file.create_dataset("other/definition", data=np.array([b"x" * 999]), compression="lzf")
    assert info(tmp_path)["views"] == scan.views
    done = recon("info", tmp_path)
    assert "control/data is not read" in done.stdout + done.stderr
