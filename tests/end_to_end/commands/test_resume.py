"""--resume goes on after the process that began the work has been killed."""

import time
from contextlib import contextmanager

import pytest
from program import DEVICE, PATIENCE_S, PROGRAM, recon, run, running


@pytest.fixture
def resume(small_scan, tmp_path):
    return ["--batch", small_scan, "-o", tmp_path / "out.nrrd", "--device", DEVICE, "--resume"]


@contextmanager
def unfinished(resume, journal):
    """The repeats keep the process alive after it has written every slice. It gets SIGKILL when the block ends."""
    with running(*resume, "--repeat", 1000, "--progress", "json", until='"start"'):
        deadline = time.monotonic() + PATIENCE_S
        while not (journal.exists() and "\n31 " in (text := journal.read_text()) and text.endswith("\n")):
            assert time.monotonic() < deadline
            time.sleep(0.002)
        yield


def test_it_survives_sigkill_and_lets_no_second_run_in(resume, small_scan, tmp_path):
    with unfinished(resume, tmp_path / "out.nrrd.journal"):
        assert "another run is writing" in recon(*resume, status=2).stderr
    assert "31 of 32 slices were kept" in recon(*resume).stderr
    recon("--batch", small_scan, "-o", tmp_path / "plain.nrrd", "--device", DEVICE)
    assert (tmp_path / "out.nrrd").read_bytes() == (tmp_path / "plain.nrrd").read_bytes()


def test_another_build_is_refused_and_leaves_the_journal(resume, tmp_path):
    journal = tmp_path / "out.nrrd.journal"
    with unfinished(resume, journal):
        pass
    before = journal.read_bytes()
    other = tmp_path / "recon"
    other.write_bytes(PROGRAM.read_bytes() + b"other")
    other.chmod(0o700)
    done = run(other, *resume)
    assert done.returncode == 2 and "run: the build of recon." in done.stderr
    assert journal.read_bytes() == before
