"""tests/benchmark/inspection.py tries the same kinds of scan with many seeds and at several levels of noise."""

import json

import numpy as np
import pytest
from kinds import FLAWED, SOUND, scattered
from program import recon
from shadows import Solid, Trial, reconstruct
from volumes import read_nrrd, relative_l2

TINY = "volume.size=[8,8,1]"
GRID = ("volume.size=[40,40,24]", "volume.voxel_mm=1", "volume.center_mm=[0,0,0]")


def new_trial(noise=0.005):
    return Trial(np.random.default_rng(11), noise)


def voxels(folder):
    return read_nrrd(folder / "out.nrrd").values


@pytest.mark.parametrize("kind", SOUND + FLAWED, ids=lambda kind: kind.__name__)
def test_each_kind_of_scan_gets_its_verdict_and_each_remedy_works(kind, tmp_path):
    trial = new_trial()
    images, is_right = kind(trial)
    trial.save(tmp_path, images)
    found = reconstruct(tmp_path, TINY)
    assert is_right(found), found.error or found.report["inspection"]
    if found.remedy:
        assert not reconstruct(tmp_path, TINY, found.remedy).error


def test_a_sound_scan_keeps_its_bits_and_gets_no_warning(tmp_path):
    trial = new_trial()
    trial.keys["projections.white_level"] = None
    trial.save(tmp_path, trial.counts())
    inspected, as_stated = (reconstruct(tmp_path, *GRID, f"projections.inspect={on}") for on in ("true", "false"))
    assert inspected.report["hash"] == as_stated.report["hash"]
    assert inspected.report["warnings"] == []


@pytest.fixture(scope="module")
def clean_and_flawed(tmp_path_factory):
    """The flawed scan lies on its side, and its file gives only the distances, the pitch and the arc."""
    clean, flawed = tmp_path_factory.mktemp("clean"), tmp_path_factory.mktemp("flawed")
    trial = new_trial(0)
    trial.offset, trial.tilt_deg, trial.angles = 3.2, 1.5, -trial.angles
    trial.keys |= {"geometry.axis_column_px": trial.axis, "geometry.axis_tilt_deg": trial.tilt_deg}
    images = trial.counts()
    trial.save(clean, images)

    images *= np.linspace(1, 0.85, len(images))[:, None, None]
    images[50:52] = 0
    images[:, scattered(trial)] = 65535
    images[:, :, 30] = images[:, :2] = 0
    unknown = (
        "projections.white_level",
        "geometry.axis_column_px",
        "geometry.axis_tilt_deg",
        "geometry.angle_step_deg",
    )
    trial.keys |= dict.fromkeys(unknown) | {"geometry.arc_deg": 360}
    trial.save(flawed, np.rot90(images, -1, axes=(1, 2)))
    return clean, flawed


@pytest.mark.parametrize("bin_", [1, 2])
def test_a_scan_with_many_flaws_gives_the_clean_volume(clean_and_flawed, bin_):
    clean, flawed = clean_and_flawed
    reconstruct(clean, *GRID, f"projections.bin={bin_}")
    assert len(reconstruct(flawed, *GRID, f"projections.bin={bin_}").subjects) == 9
    assert relative_l2(voxels(flawed), voxels(clean)) < 0.03


def test_findings_and_bits_depend_on_neither_threads_nor_memory(clean_and_flawed):
    _, flawed = clean_and_flawed
    ways = (["--threads", 1], ["--threads", 5], ["--memory-limit", "12MiB"])
    found = [reconstruct(flawed, *GRID, options=options) for options in ways]
    assert [each.error for each in found] == [""] * len(ways)
    reports = [each.report for each in found]
    assert all(each["inspection"] == reports[0]["inspection"] for each in reports)
    assert len({each["hash"] for each in reports}) == 1


def test_the_settings_in_a_report_give_its_volume_again(clean_and_flawed):
    _, flawed = clean_and_flawed
    first = reconstruct(flawed, *GRID)
    scan = first.report["scan"]
    stated = [
        f"{section}.{key}={json.dumps(value)}"
        for section in ("projections", "geometry")
        for key, value in scan[section].items()
    ]
    assert reconstruct(flawed, *GRID, *stated).report["hash"] == first.report["hash"]


def test_a_saved_scan_file_leaves_open_what_was_open(tmp_path):
    trial = new_trial()
    trial.offset = 4
    trial.save(tmp_path, trial.counts())
    recon("info", tmp_path, "-o", tmp_path / "scan.toml", "--force")
    assert reconstruct(tmp_path, TINY).setting("geometry.axis_column_px") == pytest.approx(trial.axis, abs=0.1)


def test_starved_pixels_stay_dark(tmp_path):
    """No photon passes the ball, so each ray through it counts as half a photon."""
    trial = new_trial()
    trial.solids = [Solid((0, 0, 0), (4, 4, 4), 5)]
    trial.save(tmp_path, trial.counts())
    found = reconstruct(tmp_path, *GRID)
    through_the_middle = voxels(tmp_path)[11:13, 19:21].sum(axis=2).mean()
    assert through_the_middle == pytest.approx(np.log(2 * 40000), rel=0.1)
    assert any("no signal" in warning for warning in found.report["warnings"])
