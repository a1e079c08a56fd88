import json

import pytest
from program import DEVICE, recon, sets


def bench(*arguments):
    return json.loads(recon("bench", *arguments, "--json", "--device", DEVICE).stdout)


def test_it_times_a_simulated_scan_and_holds_it_to_the_phantom():
    result = bench("--columns", 64, "--runs", 3)
    assert result["runs"] == 3
    assert result["updates"] / 64**4 == pytest.approx(0.95, abs=0.051)
    assert result["from_phantom"] < 0.15
    time = result["seconds"]["backproject"]
    assert 0 < time["min"] <= time["median"] <= time["max"]

    too_short = ["--arc", 20, *sets("reconstruction.allow_short_arc=true")]
    assert "not the phantom" in recon("bench", "--columns", 64, *too_short, "--device", DEVICE, status=3).stderr


def test_it_computes_the_same_volume_as_a_batch_run(small_scan, tmp_path):
    batch = recon("--batch", small_scan, "-o", tmp_path / "out.nrrd", "--device", DEVICE)
    assert bench(small_scan, "--runs", 1)["hash"] in batch.stdout
