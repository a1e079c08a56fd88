import json

import numpy as np
import pytest
from off_centre import SCAN, save
from program import info, names_in, recon, sets


def calibrate(scan, *arguments):
    return json.loads(recon("calibrate", scan, "--json", *arguments).stdout)


def test_it_writes_a_complete_scan_file_elsewhere(tmp_path):
    scan, saved = save(tmp_path), tmp_path / "found.toml"
    found = calibrate(scan, "-o", saved)
    assert found["geometry"]["axis_column_px"] == pytest.approx(34.3, abs=0.05)
    assert found["geometry"]["axis_tilt_deg"] == pytest.approx(1.5, abs=0.2)
    assert found["calibration"]["axis_column_px"]["uncertainty"] > 0
    assert found["calibration"]["direction"] == "confirmed"
    assert found["warnings"] == []
    assert info(saved)["geometry"] == found["geometry"]
    assert "--force" in recon("calibrate", scan, "-o", saved, status=2).stderr


def test_it_keeps_a_number_beside_an_auto_and_counts_whole_pixels(tmp_path):
    geometry = sets("geometry.axis_column_px=auto", "geometry.axis_tilt_deg=1.5")
    found = calibrate(save(tmp_path), *geometry, *sets("projections.crop_px=[4,2,0,0]", "projections.bin=2"))
    assert found["geometry"]["axis_column_px"] == pytest.approx(34.3, abs=0.15)
    assert found["geometry"]["axis_tilt_deg"] == 1.5


def test_it_finds_the_shift_of_vectors_whose_images_lie_on_their_side(tmp_path):
    scan, saved = save(tmp_path), tmp_path / "found.toml"
    source, center, u, v = SCAN.vectors(shifts=(-2.4, 0)).transpose(1, 0, 2)
    np.savetxt(scan / "views.txt", np.hstack([source, center, v, -u]))
    found = calibrate(scan, *sets("geometry.vectors_file=views.txt", "projections.rotate_deg=90"), "-o", saved)
    assert found["geometry"]["detector_shift_px"] == [0, pytest.approx(-2.4, abs=0.05)]
    recon("info", saved)


def test_the_least_memory_that_it_names_is_enough_with_many_threads(tmp_path):
    scan = save(tmp_path, SCAN.but(views=75))
    least = recon("calibrate", scan, "--memory-limit", "1MiB", status=2).stderr.split()[-1]
    assert calibrate(scan, "--threads", 32, "--memory-limit", least) == calibrate(scan)


def test_it_warns_of_the_direction(tmp_path):
    found = calibrate(save(tmp_path), *sets("geometry.angle_step_deg=-3"))
    assert any("other direction" in warning for warning in found["warnings"])


def test_it_says_when_it_cannot_decide_and_then_nothing_is_written(tmp_path):
    scan = save(tmp_path, SCAN.but(balls=()))
    found = calibrate(scan)
    assert found["calibration"]["axis_column_px"]["decided"] is False
    assert any("cannot decide geometry.axis_column_px" in warning for warning in found["warnings"])
    for command, name in ("calibrate", "a.toml"), ("--batch", "a.nrrd"):
        done = recon(command, scan, "-o", tmp_path / name, *sets("geometry.axis_column_px=auto"), status=2)
        assert "cannot decide" in done.stderr
    assert names_in(tmp_path) == ["scan"]


def test_it_takes_the_scale_from_a_bead_spacing(tmp_path):
    fine = SCAN.but(columns=160, rows=160, pitch=0.4, views=18, step=20, sod=90, axis_offset=0)
    places_mm = np.array([[9, 0, 8], [0, 9, 3], [-9, 0, -2], [9, 0, -8]])
    beads = tuple((tuple(place), 1 / fine.radius, fine.radius) for place in places_mm / fine.radius)
    scan = save(tmp_path, fine.but(balls=beads))
    found = calibrate(scan, "--beads", "--spacing", 16, "--between", 1, 4)
    assert found["geometry"]["source_to_axis_mm"] == pytest.approx(90, abs=0.5)
    assert found["geometry"]["source_to_detector_mm"] == pytest.approx(200, abs=1)
    assert found["calibration"]["reprojection_rms_px"] < 0.1
    assert len(found["calibration"]["beads_mm"]) == 4
    assert "from 1 to 4" in recon("calibrate", scan, "--beads", "--spacing", 16, "--between", 1, 5, status=2).stderr
