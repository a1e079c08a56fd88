"""Each call on a file goes wrong in turn."""

import errno
import itertools
import json
import os
import re
import shutil
import signal

import pytest
from program import DEVICE, PROGRAM, injecting, names_in, recon, run, sets

WRITES = "pwrite write fallocate fsync linkat rename"
# The program starts once for each call, so the job has few views and slices. A narrow volume has a small preview.
SMALL = [*sets("projections.view_stride=24", "volume.size=[40,2,2]"), "--device", DEVICE, "--quiet"]
FORMATS = ["out.nrrd", "out.tif", "out.nii.gz", "out.nhdr", "out_%d.tif", "out.dcm"]
EARLIER = b"earlier"


def batch(scan, folder, name="out.nrrd"):
    extras = ["--report", folder / "out.json", "--preview", folder / "out.png"]
    return [PROGRAM, "--batch", scan, "-o", folder / name, *extras, *SMALL, "--force"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def essence(name, data):
    """A report also holds times."""
    return json.loads(data)["hash"] if name.endswith(".json") else data


def over_an_earlier_result(command, folder, prefixes):
    """Yields each outcome, with the names that were replaced, after checking that no file is partial."""
    assert run(*command).returncode == 0
    sound = contents(folder)
    assert run(*command, "--set", "reconstruction.filter=hann").returncode == 0
    earlier = contents(folder)
    for prefix in prefixes:
        for name, data in earlier.items():
            (folder / name).unlink()
            (folder / name).write_bytes(data)
        done = run(*prefix, *command)
        now = contents(folder)
        replaced = {name for name in sound if now.get(name) != earlier[name]}
        assert all(essence(name, now[name]) == essence(name, sound[name]) for name in replaced), prefix
        assert done.returncode == -signal.SIGKILL or names_in(folder) == sorted(sound)
        assert done.returncode != 0 or len(replaced) == len(sound)
        yield done, replaced


def each_call(command, folder, faults, calls, under=None):
    """Several faults take turns, so that each call meets one of them."""
    log = folder.parent / f"{folder.name}.struck"
    settings = {"FAULT_CALLS": calls, "FAULT_UNDER": under or folder, "FAULT_LOG": log}
    prefixes = (injecting(**settings, FAULT=fault, FAULT_AT=at) for at, fault in enumerate(itertools.cycle(faults), 1))
    for count, (done, replaced) in enumerate(over_an_earlier_result(command, folder, prefixes)):
        if not log.exists():
            assert count > 0 and done.returncode == 0
            return
        log.unlink()
        yield done, replaced


@pytest.mark.parametrize("name", FORMATS)
def test_a_full_disk(scan, tmp_path, name):
    command = batch(scan, tmp_path, name)
    for done, replaced in each_call(command, tmp_path, [f"errno {errno.ENOSPC}"], "pwrite write fallocate"):
        assert "No space left" in done.stderr
        if "--skip-done will not know" not in done.stderr:
            assert done.returncode == 3 and "error: cannot write" in done.stderr and not replaced


@pytest.mark.parametrize("name", ["out.nrrd", "out_%d.tif"])
def test_a_name_that_cannot_be_given(scan, tmp_path, name):
    for done, _ in each_call(batch(scan, tmp_path, name), tmp_path, [f"once {errno.EIO}"], "linkat rename"):
        assert done.returncode == 3 and "Input/output error" in done.stderr


def each_signal(command, folder, signals, calls, under=None):
    """Yields each outcome after the signal that was sent."""
    outcomes = each_call(command, folder, [f"signal {sent.value}" for sent in signals], calls, under)
    for sent, (done, replaced) in zip(itertools.cycle(signals), outcomes):
        yield sent, done, replaced


@pytest.mark.parametrize("signals", [(signal.SIGINT, signal.SIGTERM), (signal.SIGKILL,)], ids=["caught", "killed"])
@pytest.mark.parametrize("name", ["out.nrrd", "out_%d.tif"])
def test_a_signal_while_writing(scan, tmp_path, name, signals):
    statuses = set()
    for sent, done, replaced in each_signal(batch(scan, tmp_path, name), tmp_path, signals, WRITES):
        # A job that has begun to name its files finishes.
        assert done.returncode in (0, -sent)
        statuses.add(done.returncode)
        if sent != signal.SIGKILL and done.returncode != 0:
            assert "cancelled; nothing was written" in done.stderr and not replaced
    assert statuses - {0} == {-sent for sent in signals}


def test_a_signal_while_reading_and_measuring(scan, tmp_path):
    """Each stage reads several times, and so meets both signals."""
    command = [*batch(scan, tmp_path), "--set", "corrections.drift=true", "--set", "corrections.beam_hardening=auto"]
    for sent, done, replaced in each_signal(command, tmp_path, (signal.SIGINT, signal.SIGKILL), "pread", under=scan):
        assert done.returncode == -sent and not replaced


def test_an_input_that_vanishes(scan, tmp_path):
    own = shutil.copytree(scan, tmp_path / "scan")
    folder = tmp_path / "out"
    folder.mkdir()
    statuses = set()
    removal = f"remove {own / 'view_0048.tif'}"
    for done, replaced in each_call(batch(own, folder), folder, [removal], "pread", under=own):
        shutil.copy2(scan / "view_0048.tif", own)  # A volume records the times of its inputs.
        statuses.add(done.returncode)
        if done.returncode != 0:
            assert "48" in done.stderr and not replaced
    assert statuses - {0} == {2}


def test_an_input_that_cannot_be_read(scan, tmp_path):
    for done, replaced in each_call(batch(scan, tmp_path), tmp_path, [f"errno {errno.EIO}"], "pread", under=scan):
        assert done.returncode == 2 and "Input/output error" in done.stderr and not replaced


@pytest.mark.parametrize("name", FORMATS)
def test_a_read_only_folder(scan, tmp_path, name):
    (tmp_path / "out.nrrd").write_bytes(EARLIER)
    tmp_path.chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    done = run(*as_a_user, *batch(scan, tmp_path, name))
    tmp_path.chmod(0o755)
    assert done.returncode == 3 and "Permission denied" in done.stderr
    assert contents(tmp_path) == {"out.nrrd": EARLIER}


@pytest.mark.parametrize("name", FORMATS)
def test_too_little_disk_is_found_before_any_work(scan, tmp_path, name):
    huge = ["--set", "volume.size=[30000,30000,30000]", "--set", "volume.voxel_mm=0.0003"]
    auto = ["--set", "geometry.axis_column_px=auto"]
    done = recon("--batch", scan, "-o", tmp_path / name, *huge, *auto, "--progress", "json", status=3)
    assert "the disk that would hold" in done.stderr and '"measure"' not in done.stderr
    assert names_in(tmp_path) == []


def test_an_output_that_is_an_input_is_refused(scan, tmp_path):
    own = shutil.copytree(scan, tmp_path / "scan")
    volume = tmp_path / "volume.nrrd"
    recon("--batch", own, "-o", volume, *SMALL)
    detached = tmp_path / "detached.nhdr"
    recon("--batch", own, "-o", detached, *SMALL)
    os.link(own / "flat.tif", tmp_path / "hard.tif")
    (tmp_path / "soft.nrrd").symlink_to(own / "dark.tif")
    (tmp_path / "soft.xml").symlink_to(own / "dark.tif")
    before = contents(own), contents(tmp_path)
    for command in [
        ["--batch", own, "-o", own / "view_0003.tif"],
        ["--batch", own, "-o", own / "view_%04d.tif"],
        ["--batch", own, "-o", tmp_path / "hard.tif"],
        ["--batch", own, "-o", tmp_path / "soft.nrrd"],
        ["--batch", own, "-o", tmp_path / "new.nrrd", "--report", own / "scan.toml"],
        ["--batch", own, "-o", tmp_path / "soft.nrrd", "--sweep", "geometry.axis_column_px=22:24:1"],
        ["info", own, "-o", tmp_path / "soft.xml"],
        ["calibrate", own, "-o", tmp_path / "soft.xml"],
        ["project", volume, own, "-o", volume],
        ["project", volume, own, "-o", own / "view_%04d.tif"],
        ["diff", volume, detached, "-o", volume],
    ]:
        assert re.search("is one of the inputs|never replaced", recon(*command, "--force", status=2).stderr), command
    assert (contents(own), contents(tmp_path)) == before


def test_the_data_of_a_detached_input_are_spared(scan, tmp_path):
    own = shutil.copytree(scan, tmp_path / "scan")
    recon("--batch", own, "-o", tmp_path / "volume.nrrd", *SMALL)
    recon("project", tmp_path / "volume.nrrd", own, "-o", own / "views.nhdr")
    (own / "views.nhdr").rename(own / "renamed.nhdr")
    before = contents(own)
    stack = ["--set", "projections.files=renamed.nhdr"]
    for command in [["--batch", own, *stack], ["project", own / "renamed.nhdr", scan]]:
        assert "is one of the inputs" in recon(*command, "-o", own / "views.mhd", "--force", status=2).stderr
    assert contents(own) == before
