"""The command line offers the iterative methods and their forward projector."""

import json
import re
import signal

import pytest
from program import DEVICE, names_in, recon, running, sets
from volumes import read_nrrd, relative_l2

CGLS = ["--set", "reconstruction.method=cgls", "--device", DEVICE]
ENOUGH_TO_KILL = 60 if DEVICE == "cpu" else 600
HELIX = """
[projections]
count = 150
image_size_px = [20, 44]
rotate_deg = 90
values = "line_integral"

[geometry]
source_to_axis_mm = 30
source_to_detector_mm = 60
pixel_mm = 0.5
angle_step_deg = -7
feed_per_turn_mm = 4
"""


@pytest.fixture
def batch(small_scan, tmp_path):
    return lambda name: [
        "--batch",
        small_scan,
        "-o",
        tmp_path / f"{name}.nrrd",
        "--report",
        tmp_path / f"{name}.json",
        *CGLS,
    ]


def test_a_signal_keeps_the_result_and_the_report_says_how_to_repeat_it(batch, tmp_path):
    endless = [*sets("reconstruction.iterations=100000"), "--repeat", 2, "--snapshot", tmp_path / "slice.nrrd"]
    with running(*batch("early"), *endless, "--progress", "json", until='"done":3,') as process:
        assert read_nrrd(tmp_path / "slice.nrrd").values.size == 39 * 39
        process.send_signal(signal.SIGUSR1)
        assert "of 100000 iterations" in process.stderr.read()
        assert process.wait() == 0
    report = json.loads((tmp_path / "early.json").read_text())
    assert report["iterations"]["done"] == len(report["iterations"]["residuals"])
    recon(*batch("again"), *sets(f"reconstruction.iterations={report['scan']['reconstruction']['iterations']}"))
    assert (tmp_path / "again.nrrd").read_bytes() == (tmp_path / "early.nrrd").read_bytes()


def report_of(tmp_path, name):
    return json.loads((tmp_path / f"{name}.json").read_text())


def kill_after_an_iteration(*command):
    with running(*command, "--resume", "--progress", "json", until='"done":2,') as process:
        process.kill()
        process.wait()


@pytest.mark.parametrize("method", ["os-sart", "cgls", "tv"])
def test_a_killed_run_resumes_to_the_same_bits(method, batch, tmp_path):
    options = sets(f"reconstruction.method={method}", f"reconstruction.iterations={ENOUGH_TO_KILL}")
    recon(*batch("whole"), *options)
    options += ["--snapshot", tmp_path / "slice.nrrd"]
    kill_after_an_iteration(*batch("cut"), *options)
    assert "cannot resume" in recon(*batch("cut"), *options, *sets("volume.mask=false"), "--resume", status=2).stderr
    recon(*batch("cut"), *options, "--resume", "--threads", 1)
    whole, cut = (report_of(tmp_path, name) for name in ("whole", "cut"))
    assert cut["resumed_iterations"] > 0
    assert (cut["hash"], cut["iterations"]) == (whole["hash"], whole["iterations"])
    assert names_in(tmp_path) == ["cut.json", "cut.nrrd", "scan", "slice.nrrd", "whole.json", "whole.nrrd"]


def test_another_run_leaves_a_live_runs_checkpoint_alone(batch, tmp_path):
    with running(
        *batch("v"), *sets("reconstruction.iterations=100000"), "--resume", "--progress", "json", until='"done":2,'
    ) as process:
        assert "another run" in recon(*batch("v"), "--resume", status=2).stderr
        recon(*batch("v"), *sets("reconstruction.iterations=1"))
        assert (tmp_path / "v.nrrd.journal").exists()
        process.kill()


def test_a_damaged_checkpoint_is_not_used(batch, tmp_path):
    options = sets(f"reconstruction.iterations={ENOUGH_TO_KILL}")
    recon(*batch("whole"), *options)
    kill_after_an_iteration(*batch("cut"), *options)
    with (tmp_path / "cut.nrrd.checkpoint").open("r+b") as file:
        file.seek(50000)
        file.write(b"damage")
    assert "damaged" in recon(*batch("cut"), *options, "--resume").stderr
    assert report_of(tmp_path, "cut")["hash"] == report_of(tmp_path, "whole")["hash"]


@pytest.mark.parametrize("method", ["sirt", "tv"])
def test_arrays_that_fit_in_no_memory_lie_on_the_disk_and_give_the_same_bits(method, batch, tmp_path):
    options = sets(f"reconstruction.method={method}", "reconstruction.iterations=2", "volume.voxel_mm=0.08")
    recon(*batch("roomy"), *options)
    least = re.search(r" is (\d+)MiB", recon(*batch("a"), *options, "--memory-limit", "1MiB", status=2).stderr)
    for limit in (int(least[1]), int(least[1]) + 6):
        assert (
            "on the output's disk"
            in recon(*batch("tight"), *options, "--force", "--memory-limit", f"{limit}MiB").stderr
        )
        assert report_of(tmp_path, "tight")["hash"] == report_of(tmp_path, "roomy")["hash"]
    assert names_in(tmp_path) == ["roomy.json", "roomy.nrrd", "scan", "tight.json", "tight.nrrd"]


def test_it_says_what_cannot_be(batch, tmp_path):
    part_of_a_turn = sets("geometry.angle_step_deg=1", "projections.inspect=false")
    assert "only 36" in recon(*batch("a"), *part_of_a_turn, *sets("reconstruction.start=fdk"), status=2).stderr
    assert names_in(tmp_path) == ["scan"]
    assert "no effect" in recon(*batch("a"), *sets("reconstruction.strength=2")).stderr


def test_a_volume_is_projected_into_images_that_give_it_back(batch, small_scan, tmp_path):
    volume, helix, back = (tmp_path / name for name in ("volume.nrrd", "helix.toml", "back.nrrd"))
    recon(*batch("volume"))
    helix.write_text(HELIX)
    projected = recon("project", volume, helix, "-o", tmp_path / "views.tif", "--json", "--device", DEVICE)
    assert json.loads(projected.stdout)["columns"] == 20

    recon("--batch", helix, "-o", back, *sets("projections.files=views.tif", "volume.size=[39,39,32]"), *CGLS)
    assert relative_l2(read_nrrd(back).values, read_nrrd(volume).values) < 0.15
    assert "one of the inputs" in recon("project", volume, small_scan, "-o", volume, "--force", status=2).stderr
