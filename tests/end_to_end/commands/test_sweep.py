import numpy as np
from off_centre import save
from program import DEVICE, names_in, refusal, sets
from volumes import reconstruct


def test_it_stacks_the_slices_that_single_runs_give(tmp_path):
    scan = save(tmp_path)
    options = sets(
        "geometry.axis_tilt_deg=1.5", "volume.size=[40,40,1]", "volume.center_mm=[0,0,1]", "volume.mask=false"
    )
    options += ["--device", DEVICE]
    stack, report = reconstruct(scan, tmp_path, *options, "--sweep", "geometry.axis_column_px=32.3:36.3:0.5")
    assert report["sweep"]["sharpest"] == 34.3
    assert len(report["sweep"]["sharpness"]) == 9
    assert stack.values.shape == (9, 40, 40)

    single, report = reconstruct(scan, tmp_path, *options, *sets("geometry.axis_column_px=36.3"))
    assert "sweep" not in report
    assert np.array_equal(single.values, stack.values[-1:])


def test_a_sweep_that_makes_no_sense_is_refused(tmp_path):
    scan = save(tmp_path)
    for text, cause in [
        ("geometry.angles_file=1:2:1", "these can"),
        ("axis_column_px=1:2", "FIRST:LAST:STEP"),
        ("axis_column_px=30:35:0", "from 2 to"),
        ("axis_column_px=30:90:10", "at 90 in the sweep"),
    ]:
        assert cause in refusal(scan, tmp_path, "--sweep", text, "--device", DEVICE)
    assert names_in(tmp_path) == ["scan"]
