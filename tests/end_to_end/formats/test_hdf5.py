"""The ways in which HDF5 stores a stack, and damage that its library would pass over."""

import fcntl
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from binary_scanners import nxtomo
from phantom import assert_holds_phantom
from program import info, recon, sets
from volumes import reconstruct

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


def bytes_read():
    """Counts those of the children that have ended, too."""
    return int(Path("/proc/self/io").read_text().split()[1])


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


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "fletcher32": True}])
def test_lzf(tmp_path, options):
    """Noise does not shrink, and is stored as it is, so most frames are made simple."""
    frames = np.concatenate([FRAMES[:40], FRAMES[40:] // 30000])
    for name, packing in (("plain.h5", {}), ("lzf.h5", {"compression": "lzf", "chunks": (7, 4, 8)} | options)):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("exchange/data", data=frames, **packing)
    recon("diff", tmp_path / "plain.h5", tmp_path / "lzf.h5")
    with h5py.File(tmp_path / "lzf.h5", "a") as file:
        stack = file["exchange/data"].id
        stack.write_direct_chunk((70, 0, 0), stack.read_direct_chunk((70, 0, 0))[1][:-9])
    assert "damaged" in recon("diff", tmp_path / "plain.h5", tmp_path / "lzf.h5", status=2).stderr


@pytest.mark.parametrize("linked", [False, True])
def test_chunks_that_span_frames_are_unpacked_once(tmp_path, linked):
    """To unpack them for each frame would take 128 times the work, so the limit is far from both."""
    frames = np.random.default_rng(1).integers(0, 64, (128, 160, 160)).astype("u2")
    seconds = []
    for chunks in ((1, 160, 160), (128, 50, 50)):
        path = tmp_path / f"{chunks[0]}.h5"
        with h5py.File(path, "w") as file:
            stack = file.create_dataset(
                "part" if linked else "exchange/data", data=frames, chunks=chunks, compression=1
            )
            if linked:
                layout = h5py.VirtualLayout(frames.shape, frames.dtype)
                layout[:] = h5py.VirtualSource(stack)
                file.create_virtual_dataset("exchange/data", layout)
        before = os.times()
        recon("diff", tmp_path / "1.h5", path)
        seconds.append(sum(os.times()[2:4]) - sum(before[2:4]))
    assert seconds[1] < 4 * seconds[0]


def test_a_batch_run_reads_sinogram_chunks_once_in_less_memory_than_they_take(tmp_path):
    frames = np.tile(np.random.default_rng(1).integers(500, 999, (90, 1, 512), "u2"), (1, 400, 1))
    frames += np.arange(400, dtype="u2")[:, None]
    settings = sets("geometry.pixel_mm=1", "projections.inspect=false", "projections.white_level=2000")
    settings += sets("volume.size=[4, 4, 400]", "volume.voxel_mm=1")
    hashes = set()
    for chunks in (None, (90, 1, 512)):
        with h5py.File(tmp_path / "scan.h5", "w") as file:
            file.create_dataset("exchange/data", data=frames, chunks=chunks, fletcher32=bool(chunks))
            file["exchange/theta"] = np.arange(0, 180, 2)
        before = bytes_read()
        hashes.add(reconstruct(tmp_path / "scan.h5", tmp_path, *settings, "--memory-limit", "32MiB")[1]["hash"])
    assert len(hashes) == 1
    assert bytes_read() - before < 1.5 * frames.nbytes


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
        assert "still being written" in recon("diff", file.filename, file.filename, status=2).stderr
    recon("diff", tmp_path / "scan.nx", tmp_path / "scan.nx")


def test_a_lock_on_a_linked_file_does_not_count(plain):
    path = virtual(plain.with_name("whole.h5"), [(plain.name, DATA)])
    with h5py.File(plain.with_name("link.h5"), "w") as file:
        file["exchange/data"] = h5py.ExternalLink(plain.name, DATA)
    with open(plain) as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        for other in (path, plain.with_name("link.h5")):
            recon("diff", plain, other)


@pytest.mark.parametrize("name", ["part.nx", "whole.h5", "link.h5"])
def test_a_wrong_checksum_is_not_waited_for(tmp_path, name):
    with h5py.File(tmp_path / "part.nx", "w", libver="latest") as file:
        fill(file, chunks=(1, 6, 8))
    virtual(tmp_path / "whole.h5", [("part.nx", DATA)])
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["exchange/data"] = h5py.ExternalLink("part.nx", DATA)
    data = bytearray((tmp_path / "part.nx").read_bytes())
    data[data.index(b"FADB") + 40] ^= 1
    (tmp_path / "part.nx").write_bytes(data)
    assert "part.nx is damaged" in recon("diff", tmp_path / name, tmp_path / name, status=2).stderr


@pytest.mark.parametrize("chunks", [None, (1, 6, 8)])
def test_values_past_the_end_of_the_file_are_not_taken_for_zeros(tmp_path, chunks):
    path = tmp_path / "scan.h5"
    with h5py.File(path, "w") as file:
        stack = file.create_dataset("exchange/data", data=FRAMES, chunks=chunks).id
        place = stack.get_chunk_info(7).byte_offset if chunks else stack.get_offset()
    whole = path.read_bytes()
    path.write_bytes(whole.replace(place.to_bytes(8, "little"), (len(whole) - 9).to_bytes(8, "little")))
    assert "damaged" in recon("diff", path, path, status=2).stderr


def leave_unclosed(whole, path, lengths):
    """Writes the datasets again in SWMR mode, each as far as `lengths` says, and keeps what a kill would leave."""
    with h5py.File(whole) as source, h5py.File(path.with_suffix(".live"), "w", libver="latest") as file:
        source.copy("entry0000", file)
        for name in lengths:
            old = source["entry0000"][name]
            del file[old.name]
            shape = old.shape[1:]
            new = file.create_dataset(old.name, (0, *shape), old.dtype, maxshape=(None, *shape), chunks=(1, *shape))
            new.attrs.update(old.attrs)
        file.swmr_mode = True
        for name, (size, written) in lengths.items():
            growing = file["entry0000"][name]
            growing.resize(size, 0)
            growing[:written] = source["entry0000"][name][:written]
            growing.flush()
        shutil.copy(file.filename, path)


@pytest.mark.parametrize(
    ("frames", "keys", "angles"), [((124, 124), 124, 124), ((104, 104), 103, 104), ((124, 103), 124, 124)]
)
def test_a_file_whose_swmr_writer_died(tmp_path, frames, keys, angles):
    scan = nxtomo(tmp_path)
    path = tmp_path / "died.nx"
    lengths = {"instrument/detector/data": frames, "instrument/detector/image_key": (keys, keys)}
    leave_unclosed(tmp_path / "sample.nx", path, lengths | {"sample/rotation_angle": (angles, angles)})
    volume, report = reconstruct(path, tmp_path)
    assert_holds_phantom(volume, scan)
    assert report["scan"]["views"] == (120 if keys == frames[1] == 124 else 100)
    assert any("never closed" in warning for warning in report["warnings"])


def test_a_linked_file_whose_swmr_writer_died_and_that_is_then_cut_off(tmp_path):
    scan = nxtomo(tmp_path)
    frames = tmp_path / "frames.h5"
    leave_unclosed(tmp_path / "sample.nx", frames, {"instrument/detector/data": (103, 103)})
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        name = "entry0000/instrument/detector/data"
        del file[name]
        file[name] = h5py.ExternalLink(frames.name, name)
    assert_holds_phantom(reconstruct(tmp_path / "sample.nx", tmp_path)[0], scan)
    frames.write_bytes(frames.read_bytes()[:-9000])
    assert "damaged" in recon("diff", tmp_path / "sample.nx", tmp_path / "sample.nx", status=2).stderr


def test_what_is_not_needed_may_be_unreadable(tmp_path):
    scan = nxtomo(tmp_path)
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        for name, kind in (("entry0000/control/data", "f8"), ("other/definition", "S999")):
            packed = file.create_dataset(name, (1,), kind, compression=399, allow_unknown_filter=True)
            packed.id.write_direct_chunk((0,), b"packed")
    assert info(tmp_path)["views"] == scan.views
    done = recon("info", tmp_path)
    assert "control/data is not read" in done.stdout + done.stderr
