"""NXtomo and Data Exchange files say how the detector lies, and how large its pixels are."""

import h5py
import numpy as np
import pytest
from binary_scanners import data_exchange, nxtomo, save_quantity
from phantom import assert_holds_phantom
from program import info
from volumes import reconstruct

MCSTAS = {"NeXus_Coordinate_System": "McStas", "version": 2.1}
ESRF = {"version": 1.4}
X, Y, Z = np.eye(3, dtype=int)


def rewrite(group, name, change):
    values, attributes = change(group[name][()]), dict(group[name].attrs)
    del group[name]
    group.create_dataset(name, data=values).attrs.update(attributes)


def save_rotations(detector, rotations):
    """Each depends on the next. Their names are in the opposite order."""
    for n, (vector, degrees) in enumerate(rotations):
        save_quantity(detector, f"transformations/r{9 - n}", degrees, "deg")
        parent = f"r{8 - n}" if n + 1 < len(rotations) else "."
        attributes = {"transformation_type": "rotation", "vector": vector, "depends_on": parent}
        detector[f"transformations/r{9 - n}"].attrs.update(attributes)


def left_right(frames):
    return frames[:, :, ::-1]


def up_down(frames):
    return frames[:, ::-1]


@pytest.mark.parametrize(
    ("attributes", "flips", "rotations", "store"),
    [
        ({}, {"x_flipped": True, "y_flipped": False}, [], left_right),
        ({"version": 1.2}, {"x_flipped": False, "y_flipped": True}, [], up_down),
        (ESRF, {}, [(Z, 180), (Y, 0)], left_right),
        (ESRF, {}, [(Z, 0), (Y, 180)], up_down),
        (MCSTAS, {}, [(Y, 180), (X, 0)], left_right),
        (MCSTAS, {}, [(X, 180)], up_down),
        (MCSTAS, {}, [(Y, 180), (X, 180)], lambda frames: left_right(up_down(frames))),
        # A detector that is turned clockwise, looking along the beam, sees the picture turned anticlockwise.
        (MCSTAS, {}, [(Z, 90)], lambda frames: np.rot90(frames, 1, (1, 2))),
        (MCSTAS, {}, [(Y, 180), (Z, 90)], lambda frames: left_right(np.rot90(frames, 1, (1, 2)))),
    ],
)
def test_a_flipped_or_turned_detector(tmp_path, attributes, flips, rotations, store):
    scan = nxtomo(tmp_path)
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        entry = file["entry0000"]
        entry.attrs.update(attributes)
        detector = entry["instrument/detector"]
        rewrite(detector, "data", store)
        detector.update(flips)
        save_rotations(detector, rotations)
        if attributes == MCSTAS:
            rewrite(entry, "sample/rotation_angle", np.negative)
    volume, report = reconstruct(tmp_path, tmp_path)
    assert_holds_phantom(volume, scan)
    assert report["calibration"]["direction"] == "confirmed"


@pytest.mark.parametrize(
    ("attributes", "stated", "flipped", "column"),
    [
        ({}, 0.0, False, 35.5),
        (ESRF, 0.0, True, 35.5),
        (ESRF, -2.5, False, 33),
        (ESRF, 38, False, 38),
        ({}, 9, True, 62),
    ],
)
def test_the_stated_axis(tmp_path, attributes, stated, flipped, column):
    nxtomo(tmp_path)
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        file["entry0000"].attrs.update(attributes)
        file["entry0000/instrument/detector"].update({"x_rotation_axis_pixel_position": stated, "x_flipped": flipped})
    assert info(tmp_path)["geometry"]["axis_fallback_px"] == column


def test_frames_for_alignment_and_invalid_ones_stay_out(tmp_path):
    """The first list has the frames for alignment among the projections. Here only it marks the invalid frame."""
    nxtomo(tmp_path)
    clean = reconstruct(tmp_path, tmp_path)[1]["hash"]
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        detector = file["entry0000/instrument/detector"]
        keys = detector["image_key"][()]
        detector["image_key_control"] = [*np.where(keys == 3, 0, keys), -1, -1]
        rewrite(detector, "image_key", lambda keys: [*keys, 0, 0])
        rewrite(detector, "data", lambda frames: np.concatenate([frames, frames[[9, 20]]]))
        rewrite(file, "entry0000/sample/rotation_angle", lambda angles: [*angles, np.pi / 2, 0])
    assert reconstruct(tmp_path, tmp_path)[1]["hash"] == clean


def test_esrfs_pixel_at_the_sample_includes_the_lenses(tmp_path):
    scan = nxtomo(tmp_path)
    with h5py.File(tmp_path / "sample.nx", "a") as file:
        file["entry0000"].attrs.update(MCSTAS)
        for axis in "xy":
            rewrite(file, f"entry0000/instrument/detector/{axis}_pixel_size", lambda size: 10 * size)
            file[f"entry0000/sample/{axis}_pixel_size"] = scan.voxel / 1000
    assert info(tmp_path)["geometry"]["pixel_mm"] == pytest.approx([scan.pitch] * 2)


@pytest.mark.parametrize(
    ("sizes", "lens"),
    [
        ({"actual_pixel_size": 0.2e-3}, 1),
        ({"pixel_size": 0.25e-3, "binning": 2}, 1),
        ({"pixel_size": 1e-3, "binning": 2}, 4),
        ({"pixel_size": 0.25e-3, "binning": 2, "actual_pixel_size": 0.2e-3}, 1),
        ({"pixel_size": 0.25e-3, "binning": 2, "actual_pixel_size": 0.1e-3}, 1),
        ({"pixel_size": 6.5e-6, "actual_pixel_size": 0.2e-3}, 1),
    ],
)
def test_data_exchange_gives_the_scale_in_metres(tmp_path, sizes, lens):
    scan = data_exchange(tmp_path)
    with h5py.File(tmp_path / "sample.h5", "a") as file:
        del file["measurement"]
        instrument = file.create_group("measurement/instrument")
        instrument.update({f"detector/{name}_{axis}": size for name, size in sizes.items() for axis in "xy"})
        instrument["detection_system/objective/magnification"] = lens
        instrument["source/distance"] = -scan.sod / 1000
        save_quantity(instrument, "sample/setup/detector_distance", scan.sdd - scan.sod, "mm")
    assert_holds_phantom(reconstruct(tmp_path, tmp_path)[0], scan)


def test_a_pixel_at_the_sample_is_not_taken_for_the_pitch_without_distances(tmp_path):
    data_exchange(tmp_path)
    with h5py.File(tmp_path / "sample.h5", "a") as file:
        del file["measurement"]
        file["measurement/instrument/detector/actual_pixel_size_x"] = 0.2e-3
    distances = ["--set", "geometry.source_to_axis_mm=100", "--set", "geometry.source_to_detector_mm=250"]
    assert info(tmp_path, *distances)["volume"]["voxel_mm"] == pytest.approx([0.2] * 3)
