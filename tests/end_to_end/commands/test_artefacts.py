"""Each correction lessens its artefact, keeps the pore and the crack beside it, and leaves a sound scan alone."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from program import DEVICE, recon, refusal, sets
from volumes import read_nrrd, reconstruct

ON = ["--device", DEVICE]


class Sample:
    """This is a simulated scan. Places in it are given in units of the phantom's radius."""

    def __init__(self, folder, phantom, *flaws, columns=144, rows=20, views=180, photons=50000):
        self.folder = folder / "scan"
        shape = ["--columns", columns, "--rows", rows, "--views", views, "--photons", photons]
        recon("simulate", "-o", self.folder, "--phantom", phantom, *shape, *flaws)
        body = json.loads((self.folder / "phantom.json").read_text())["solids"][0]
        self.radius = 0.8 / body["attenuation_per_mm"]

    def run(self, *corrections, more=()):
        settings = sets(*(f"corrections.{each}" for each in corrections))
        self.volume, self.report = reconstruct(self.folder, self.folder.parent, *settings, *more, *ON)
        self.at = self.volume.positions() / self.radius
        self.values = self.volume.values * self.radius / 0.8
        return self.values

    def near(self, angle_deg, distance, reach, z=0):
        place = [distance * np.cos(np.radians(angle_deg)), distance * np.sin(np.radians(angle_deg)), z]
        return np.linalg.norm(self.at - place, axis=-1) < reach

    def plastic(self, part_radius):
        """Gives the voxels of a rod with three parts that lie clear of all its features."""
        clear = self.near(0, 0, 0.82) & (abs(self.at[..., 2]) < 0.05) & ~self.near(0, 0, 0.16)
        for angle in 90, 210, 330:
            clear &= ~self.near(angle, 0.5, part_radius + 0.07)
        return clear & ~self.near(150, 0.27, 0.1) & ~self.near(330, 0.62 + part_radius, 0.17)

    def assert_keeps_features(self, part_radius, crack=0.6):
        plastic = self.values[self.plastic(part_radius)]
        level = plastic.mean()
        assert plastic.min() > 0.7 * level, "a void was invented"
        assert abs(self.values[self.near(150, 0.27, 0.025)].mean()) < 0.15 * level
        assert self.values[self.near(330, 0.62 + part_radius, 0.025)].min() < crack * level
        assert self.values[self.near(0, 0, 0.07)].mean() == pytest.approx(0.9 * level, rel=0.05)

    def spread(self, part_radius):
        plastic = self.values[self.plastic(part_radius)]
        return plastic.std() / plastic.mean()


SMOOTH = sets("reconstruction.filter=hann")


@pytest.fixture(scope="module")
def pins(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("pins"), "pins", "--spectrum", views=240)


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("discs"), "discs", "--rays", 1, columns=96, rows=96, views=120)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    flaws = ["--spectrum", "--scatter", 0.2, "--motion", 2, "--rays", 1]
    return Sample(tmp_path_factory.mktemp("all"), "inserts", *flaws, columns=56, rows=56, views=72, photons=1500)


def test_metal_loses_its_streaks_and_stays_in_the_volume(pins):
    pins.run(more=SMOOTH)
    before, metal = pins.spread(0.06), pins.values[pins.near(90, 0.5, 0.03)].mean()
    assert pins.values[pins.plastic(0.06)].min() < 0.5
    pins.run("metal=true", more=SMOOTH)
    assert pins.spread(0.06) < 0.3 * before
    assert pins.values[pins.near(90, 0.5, 0.03)].mean() == pytest.approx(metal, rel=0.15)
    pins.assert_keeps_features(0.06, crack=0.7)


def test_a_level_of_metal_that_takes_in_the_sample_is_refused(pins, tmp_path):
    assert "most of the sample" in refusal(pins.folder, tmp_path, *sets("corrections.metal=0.01"), *ON)


def test_each_frame_of_a_series_has_its_own_metal(pins, tmp_path):
    """The second turn shows the rod turned by 60 degrees, with plastic where the first had its pins."""
    series = Sample.__new__(Sample)
    series.folder, series.radius = shutil.copytree(pins.folder, tmp_path / "scan"), pins.radius
    for view in range(240):
        shutil.copy(series.folder / f"view_{(view + 40) % 240:04}.tif", series.folder / f"view_{240 + view:04}.tif")
    series.run("metal=true", more=sets("frames.views=240", "frames.index=1", "projections.inspect=false"))
    assert series.values[series.near(90, 0.5, 0.03)].mean() == pytest.approx(1, abs=0.25)
    assert series.values[series.near(30, 0.5, 0.03)].mean() > 10


@pytest.mark.parametrize(
    ("flaw", "setting", "left"),
    [(["--spectrum"], "beam_hardening=auto", 0.4), (["--scatter", 0.25], "scatter=auto", 0.5)],
)
def test_two_materials_become_even_and_stay_apart(flaw, setting, left, tmp_path):
    sample = Sample(tmp_path, "inserts", *flaw, "--no-noise", rows=40)

    def ratio():
        return sample.values[sample.near(90, 0.5, 0.1)].mean() / sample.values[sample.plastic(0.18)].mean()

    sample.run(more=SMOOTH)
    before, first_ratio = sample.spread(0.18), ratio()
    sample.run(setting, more=SMOOTH)
    assert sample.spread(0.18) < left * before
    assert ratio() == pytest.approx(first_ratio if "hardening" in setting else 2.6 / 0.8, rel=0.08)
    sample.assert_keeps_features(0.18)


def test_the_cone_no_longer_smears_discs(discs):
    def error():
        height = abs(discs.at[..., 2] - 0.22 * np.round(discs.at[..., 2] / 0.22))
        where = (np.hypot(discs.at[..., 0], discs.at[..., 1]) < 0.2) & (abs(discs.at[..., 2]) < 0.7)
        return np.sqrt(np.mean((discs.values - (height < 0.065))[where & (abs(height - 0.065) > 0.025)] ** 2))

    def depth(angle):
        return (
            discs.values[discs.near(90, 0.3, 0.04, 0.44)].mean()
            - discs.values[discs.near(angle, 0.3, 0.03, 0.44)].min()
        )

    discs.run()
    before, pore, crack = error(), depth(0), depth(180)
    discs.run("cone=true")
    assert error() < 0.5 * before
    assert [depth(0), depth(180)] == pytest.approx([pore, crack], abs=0.1) and crack > 0.3


def test_two_filters_give_the_same_bits_on_two_workers_and_in_a_sweep(discs, tmp_path):
    settings = sets("corrections.cone=true", "corrections.denoise=true", "volume.size=[40,40,301]")
    settings += sets("volume.voxel_mm=[0.25,0.25,0.05]")
    volume, report = reconstruct(discs.folder, tmp_path, *settings, *ON)
    assert report["corrections"]["cone"]["applied"] and report["corrections"]["denoise"]["applied"]
    assert reconstruct(discs.folder, tmp_path, *settings, "--device", f"{DEVICE},{DEVICE}")[1]["hash"] == report["hash"]
    swept = reconstruct(discs.folder, tmp_path, *settings, "--sweep", "axis_column_px=47.5:48.5:1", *ON)[0]
    assert abs(swept.values[0] - volume.values[150]).max() < 1e-4 * volume.values.max()


def test_motion_is_found_and_reported(tmp_path):
    sample = Sample(tmp_path, "inserts", "--motion", 4, rows=56, views=150)
    sample.run(more=SMOOTH)
    before = sample.spread(0.18)
    sample.run("motion=true", more=SMOOTH)
    assert sample.spread(0.18) < 0.5 * before
    sample.assert_keeps_features(0.18)
    shifts = np.array(sample.report["scan"]["corrections"]["motion_px"])
    # The sample rises by half of the motion, and rows are counted downwards.
    time = (np.arange(150) + 0.5) / 150
    assert np.polyfit(time**2, shifts[:, 1], 1)[0] == pytest.approx(-2, abs=0.5)


def test_noise_falls_as_reported_and_features_stay(tmp_path):
    sample = Sample(tmp_path, "inserts", photons=4000, rows=32)
    sample.run(more=["--quality"])
    before, noise = sample.spread(0.18), sample.report["quality"]["noise"] * sample.radius / 0.8
    assert noise == pytest.approx(before, rel=0.25)
    sample.run("denoise=true", more=["--quality"])
    assert sample.spread(0.18) < 0.4 * before
    assert sample.report["quality"]["noise"] * sample.radius / 0.8 < 0.4 * noise
    sample.assert_keeps_features(0.18, crack=0.75)


def test_the_streaks_of_few_views_are_not_taken_for_noise(tmp_path):
    sample = Sample(tmp_path, "pins", "--line-integrals", columns=96, views=90)
    plain = sample.run()
    assert np.array_equal(sample.run("denoise=true"), plain)


@pytest.mark.parametrize("setting", ["metal=true", "scatter=auto", "beam_hardening=auto", "motion=true", "auto=true"])
def test_a_correction_that_finds_nothing_changes_nothing_and_says_so(setting, tmp_path):
    sample = Sample(tmp_path, "inserts", columns=64, rows=16, views=120)
    plain = sample.run()
    assert np.array_equal(sample.run(setting), plain) and not sample.report["warnings"]
    assert sample.report["corrections"] and all(each["reason"] for each in sample.report["corrections"].values())
    assert all(each["after"].startswith("off, since") for each in sample.report["inspection"])


def test_a_given_key_wins_over_auto(everything):
    everything.run("auto=true", "motion=false", "beam_hardening=false", "rings=2")
    found = everything.report["corrections"]
    assert found["motion"]["reason"] == found["beam_hardening"]["reason"] == "the settings turn it off"
    assert found["rings"]["strength"] == 2 and found["denoise"]["after"] < found["denoise"]["before"]


def test_no_split_changes_a_bit_and_the_report_repeats_the_run(everything, tmp_path):
    asked = ["auto=true", "metal=0.3"]
    fine = sets("volume.voxel_mm=[0.25,0.25,0.04]")
    everything.run(*asked, more=fine)
    report = everything.report
    assert {"motion", "scatter", "metal", "denoise"} <= {
        name for name, each in report["corrections"].items() if each["applied"]
    }
    found = [f"{key}={json.dumps(value)}" for key, value in report["scan"]["corrections"].items()]
    least = refusal(
        everything.folder, tmp_path, *sets(*(f"corrections.{each}" for each in asked)), *fine, "--memory-limit", "1MiB"
    )
    for settings, options in [
        (found, ["--threads", 1, "--repeat", 2, "--repeat-slices", 5]),
        (asked, ["--memory-limit", re.findall(r"\d+MiB", least)[-1]]),
    ]:
        everything.run(*settings, more=[*fine, *options])
        assert everything.report["hash"] == report["hash"]
    outputs = ["-o", tmp_path / "two.nrrd", *fine, *sets(*(f"corrections.{each}" for each in found))]
    assert report["hash"] in recon("--batch", everything.folder, *outputs, "--device", f"{DEVICE},{DEVICE}").stdout
    assert read_nrrd(tmp_path / "two.nrrd").values.shape[0] > 256


def test_the_summary_gains_the_quality_and_keeps_earlier_rows(everything, tmp_path):
    (tmp_path / "summary.csv").write_text(
        "name,status,size,voxel_mm,seconds,hash,warnings,scan,output,message\nold,done,1 x 1 x 1,1,1,ab,0,s,o,\n"
    )
    recon("--batch", everything.folder, everything.folder.parent / "absent", "-o", tmp_path, "--quality", *ON, status=2)
    rows = {row["name"]: row for row in csv.DictReader((tmp_path / "summary.csv").open())}
    quality = json.loads((tmp_path / "scan.json").read_text())["quality"]
    assert [float(rows["scan"][key]) for key in ("noise", "resolution_mm")] == [
        quality["noise"],
        quality["resolution_mm"],
    ]
    assert rows["old"]["hash"] == "ab" and rows["old"]["noise"] == ""
    assert len(quality["fsc"]["correlation"]) == len(quality["fsc"]["half_bit"]) > 10
