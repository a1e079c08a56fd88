"""A Zarr volume is a folder, and must still behave as one file does. tests/interop checks what is in it."""

import errno
import itertools
import json
import shutil
import signal

import pytest
from program import PROGRAM, info, injecting, names_in, recon, run, sets


def batch(scan, output, *more):
    settings = sets("projections.view_stride=6", "volume.size=[40,6,35]")
    return ["--batch", scan, "-o", output, *settings, "--device", "cpu", *more]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


OTHER = [*sets("reconstruction.filter=hann"), "--force"]


@pytest.mark.parametrize("disk", ["", "plain"])
def test_a_kill_leaves_the_old_volume_or_the_new_one(scan, tmp_path, disk):
    volume = tmp_path / "v.zarr"
    recon(*batch(scan, volume, *OTHER))
    new = contents(volume)
    outcomes = []
    for at in itertools.count(1):
        recon(*batch(scan, volume, "--force"))
        assert names_in(tmp_path) == ["v.zarr"]
        old = contents(volume)
        fault = {"FAULT": f"signal {signal.SIGKILL.value}", "FAULT_CALLS": "rename renameat2 unlink symlink link"}
        fault |= {"FAULT_UNDER": tmp_path, "FAULT_AT": at, "FAULT_DISK": disk}
        if run(*injecting(**fault), PROGRAM, *batch(scan, volume, *OTHER)).returncode == 0:
            break
        if disk:  # Without an exchange the name may be gone, until the next run to it.
            assert "--force" in recon(*batch(scan, volume), status=2).stderr
        assert contents(volume) in (old, new)
        outcomes.append(contents(volume) == new)
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


@pytest.mark.parametrize("calls, at", [("pwrite", 1), ("pwrite", 8), ("fsync", 3)])
def test_a_full_disk_leaves_the_old_volume(scan, tmp_path, calls, at):
    volume = tmp_path / "v.zarr"
    recon(*batch(scan, volume))
    old = contents(volume)
    fault = injecting(FAULT=f"errno {errno.ENOSPC}", FAULT_CALLS=calls, FAULT_UNDER=tmp_path, FAULT_AT=at)
    done = run(*fault, PROGRAM, *batch(scan, volume, *OTHER))
    assert done.returncode == 3 and f"cannot write {volume}: No space" in done.stderr
    assert contents(volume) == old and names_in(tmp_path) == ["v.zarr"]


def test_only_what_recon_wrote_is_replaced(scan, tmp_path):
    volume = tmp_path / "v.zarr"
    recon(*batch(scan, volume))
    assert "--force" in recon(*batch(scan, volume), status=2).stderr
    assert "one of the inputs" in recon("--batch", volume, "-o", volume, "--force", status=2).stderr
    assert "one of the inputs" in recon("project", volume / "1", scan, "-o", volume, "--force", status=2).stderr
    for name in "labels", "0/1/notes.txt", "7":
        (volume / name).write_text("mine")
        assert f"did not write {volume / name}" in recon(*batch(scan, volume, *OTHER), status=2).stderr
        (volume / name).unlink()
    volume.chmod(0o750)
    recon(*batch(scan, f"{volume}/", *OTHER))
    assert volume.stat().st_mode & 0o777 == 0o750
    (volume / ".zattrs").write_text("{}")
    assert "no volume that recon wrote" in recon(*batch(scan, volume, *OTHER), status=2).stderr


def test_a_lost_chunk_is_noticed(scan, tmp_path):
    volume = tmp_path / "v.zarr"
    recon(*batch(scan, volume, "--skip-done"))
    before = volume.stat().st_ino
    recon(*batch(scan, volume, "--skip-done"))
    assert volume.stat().st_ino == before
    (volume / "0/1/0/0").unlink()
    assert "not as its report records" in recon(*batch(scan, volume, "--skip-done"), status=2).stderr
    assert "0/1/0/0 is missing" in recon("diff", volume, volume, status=2).stderr


def test_a_resumed_run_gives_the_same_files(scan, tmp_path):
    volume = tmp_path / "v.zarr"
    recon(*batch(scan, volume))
    expected = contents(volume)
    recon(*batch(scan, volume, *OTHER))
    command = batch(scan, volume, "--resume", "--force", "--report", tmp_path / "v.json")
    fault = injecting(FAULT=f"signal {signal.SIGKILL.value}", FAULT_CALLS="pwrite", FAULT_UNDER="/volume/", FAULT_AT=2)
    assert run(*fault, PROGRAM, *command).returncode == -signal.SIGKILL
    recon(*command)
    assert json.loads((tmp_path / "v.json").read_text())["resumed_slices"] > 0
    assert contents(volume) == expected and names_in(tmp_path) == ["v.json", "v.zarr"]


def test_volumes_among_the_scans_are_no_scans(small_scan, tmp_path):
    recon("--batch", small_scan, "-o", small_scan / "frame_%d.zarr", *sets("frames.views=36"))
    recon("--batch", small_scan, "-o", tmp_path, *sets("output.format=zarr"))
    recon("diff", small_scan / "frame_0.zarr", tmp_path / "scan.zarr")
    assert info(small_scan, *sets("projections.files=*_*"))["views"] == 36
    alone = tmp_path / "alone"
    shutil.copytree(tmp_path / "scan.zarr", alone / "scan.zarr")
    assert "holds a volume that recon wrote, and no scan" in recon("info", alone, status=2).stderr
