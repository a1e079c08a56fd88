"""X-ray angiography is simulated in the patient's frame. The volume must come out in that frame."""

import numpy as np
import pydicom
import pytest
from binary_scanners import positioner_vectors, save_dicom, save_spin
from phantom import Scan, assert_holds_phantom
from program import info
from volumes import reconstruct

ISOCENTRE = np.array([38.25, 24.5])


def letters(step):
    """PS3.3 C.7.6.1.1.1: the main direction comes first."""
    axes = [axis for axis in np.argsort(-np.abs(step)) if abs(step[axis]) > 0.25 * np.abs(step).max()]
    return "".join(("RL", "AP", "FH")[axis][int(step[axis] > 0)] for axis in axes)


def stored(images, turn, flip):
    """By PS3.3 C.8.11.4.1.1, the image is turned clockwise and then flipped."""
    return np.rot90(images, -turn // 90, (1, 2))[:, :, :: -1 if flip else 1]


def stored_steps(scan, turn, flip):
    """Returns the directions in which the stored columns and rows of the first frame run."""
    u, v = positioner_vectors(scan)[0, 2:]
    places = stored((np.array([0, 1])[:, None, None] * v + np.array([0, 1])[:, None] * u)[None], turn, flip)[0]
    return places[0, 1] - places[0, 0], places[1, 0] - places[0, 0]


def assert_in_the_patients_frame(folder, scan):
    volume, report = reconstruct(folder / "spin.dcm", folder)
    assert_holds_phantom(volume, scan)
    assert report["calibration"]["direction"] == "confirmed"
    return report


@pytest.mark.parametrize(
    ("first", "turn", "flip"), [(0, 0, False), (-100, 0, True), (135, 180, False), (-60, 90, False), (170, 270, True)]
)
def test_patient_orientation_says_how_the_image_lies(tmp_path, first, turn, flip):
    scan = Scan(first=first, step=3 if first <= 0 else -3)
    images = stored(scan.counts(positioner_vectors(scan)), turn, flip)
    save_spin(tmp_path, scan, images, PatientOrientation=[letters(step) for step in stored_steps(scan, turn, flip)])
    assert not any("mirrored" in warning for warning in assert_in_the_patients_frame(tmp_path, scan)["warnings"])


def test_the_frontal_views_letters_at_a_lateral_first_frame(tmp_path):
    scan = Scan(first=-100)
    save_spin(tmp_path, scan, scan.counts(positioner_vectors(scan)), PatientOrientation=["L", "F"])
    assert_in_the_patients_frame(tmp_path, scan)


def test_a_series_takes_its_orientation_from_its_first_view(tmp_path):
    scan = Scan(first=-90)
    vectors = positioner_vectors(scan)
    for n, image in enumerate(scan.counts(vectors)):
        tags = {"PositionerPrimaryAngle": scan.angles[n], "PatientOrientation": [letters(s) for s in vectors[n, 2:]]}
        save_dicom(tmp_path / f"IM{(n + 60) % 120}", scan, image, InstanceNumber=n + 1, **tags)
    assert_holds_phantom(reconstruct(tmp_path, tmp_path)[0], scan)


@pytest.mark.parametrize(
    ("turn", "flip", "named"),
    [(0, True, False), (90, False, False), (90, True, True), (180, False, True), (270, True, False)],
)
def test_the_field_of_view_is_turned_flipped_and_off_the_isocentre(tmp_path, turn, flip, named):
    """Two elements of the detector make a pixel. Patient Orientation, if it is there, says the same turn again."""
    scan = Scan(first=-100)
    origin = np.array([40, 100])
    field = pydicom.Dataset()
    field.FieldOfViewOrigin = list(origin[::-1])
    field.FieldOfViewRotation, field.FieldOfViewHorizontalFlip = turn, "YES" if flip else "NO"
    shared = pydicom.Dataset()
    shared.FieldOfViewSequence = [field]
    tags = {"SharedFunctionalGroupsSequence": [shared], "DetectorElementSpacing": [scan.pitch / 2] * 2}
    tags["PositionOfIsocenterProjection"] = list(origin + 2 * ISOCENTRE + 0.5)[::-1]
    if named:
        tags["PatientOrientation"] = [letters(step) for step in stored_steps(scan, turn, flip)]
    save_spin(tmp_path, scan, stored(scan.counts(positioner_vectors(scan, isocentre=ISOCENTRE)), turn, flip), **tags)
    assert_in_the_patients_frame(tmp_path, scan)
    assert info(tmp_path / "spin.dcm")["geometry"]["axis_fallback_px"] == scan.columns - 1 - ISOCENTRE[0]


def test_a_steady_secondary_angle_is_applied(tmp_path):
    scan = Scan(first=-100)
    save_spin(tmp_path, scan, scan.counts(positioner_vectors(scan, 2)), PositionerSecondaryAngle=2)
    assert_in_the_patients_frame(tmp_path, scan)
