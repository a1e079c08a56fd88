"""The correction of metal keeps the gaps and cracks right beside it, and invents none."""

import numpy as np
import pytest
import tifffile
from program import DEVICE, sets
from volumes import reconstruct

COLUMNS, VIEWS, PHOTONS, FIELD_MM, SOURCE_MM = 400, 360, 50000, 90, 250
# These are the shares of three energies in the beam, and the attenuation per millimetre at each.
BEAM = np.array([0.35, 0.4, 0.25])
PLASTIC = np.array([0.028, 0.0225, 0.0197])
IRON = np.array([2.7, 0.85, 0.33])


def toward(angle_deg):
    return np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])


class Ellipse:
    """This is the section of a part that is the same at every height. Its first axis points along the angle."""

    def __init__(self, center, radii, angle_deg=0):
        self.center = center
        self.to_circle = np.array([toward(angle_deg) / radii[0], toward(angle_deg + 90) / radii[1]])

    def chords(self, source, directions):
        start, along = self.to_circle @ (source - self.center), directions @ self.to_circle.T
        squares = (along**2).sum(axis=1)
        return 2 * np.sqrt(np.maximum((along @ start) ** 2 - squares * (start @ start - 1), 0)) / squares

    def holds(self, places, scale):
        return np.linalg.norm((places - self.center) @ self.to_circle.T, axis=-1) < scale


CENTERS = [21 * toward(angle) for angle in (80, 205, 325)]


def voids_beside(radius):
    return {
        "a gap 2 mm from a pin": Ellipse(CENTERS[0] + (radius + 3) * toward(10), (1, 3), 10),
        "a gap 0.5 mm from a pin": Ellipse(CENTERS[1] + (radius + 1) * toward(100), (0.5, 2.5), 100),
        "a crack that points at two pins": Ellipse(CENTERS[0] + (radius + 4) * toward(260), (3.5, 0.2), 260),
        "a crack that begins at a pin": Ellipse(CENTERS[2] + (radius + 3.5) * toward(290), (3.5, 0.15), 290),
    }


def slice_of(folder, pin_radius, *settings, metal=IRON):
    """Gives the middle slice of a plastic rod with the voids and three pins, its voxels' places, and the report."""
    (folder / "scan").mkdir(parents=True)
    across = ((np.arange(2 * COLUMNS) + 0.5) / (2 * COLUMNS) - 0.5) * FIELD_MM
    noise = np.random.default_rng(1)
    pins = [Ellipse(center, (pin_radius, pin_radius)) for center in CENTERS if metal is not None]
    voids = voids_beside(pin_radius).values()
    for view in range(VIEWS):
        source = SOURCE_MM * toward(view - 90)
        rays = across[:, None] * toward(view) - source
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        body = Ellipse(np.zeros(2), (39, 36)).chords(source, rays)
        plastic = body - sum(each.chords(source, rays) for each in [*voids, *pins])
        in_pins = sum((pin.chords(source, rays) for pin in pins), 0 * body)
        passed = BEAM @ np.exp(-np.outer(PLASTIC, plastic) - np.outer(metal if pins else IRON, in_pins))
        counts = noise.poisson(PHOTONS * passed.reshape(-1, 2).mean(axis=1), (8, COLUMNS))
        tifffile.imwrite(folder / "scan" / f"{view:03}.tif", counts.astype(np.uint16))
    pixel = 2 * FIELD_MM / COLUMNS
    (folder / "scan" / "scan.toml").write_text(
        f'[projections]\nfiles = "*.tif"\nvalues = "intensity"\nwhite_level = {PHOTONS}\ninspect = false\n'
        f"[geometry]\nsource_to_axis_mm = {SOURCE_MM}\nsource_to_detector_mm = {2 * SOURCE_MM}\n"
        f"pixel_mm = [{pixel}, {pixel}]\nfirst_angle_deg = 0\nangle_step_deg = 1\n"
        f'[volume]\nsize = [{COLUMNS}, {COLUMNS}, 1]\n[reconstruction]\nfilter = "hann"\n'
    )
    volume, report = reconstruct(folder / "scan", folder, *sets(*settings), "--device", DEVICE)
    return volume.values[0], volume.positions()[0, ..., :2], report


def plastic_among(places, radius):
    plastic = np.linalg.norm(places, axis=-1) < 33
    for void in voids_beside(radius).values():
        plastic &= ~void.holds(places, 2.5)
    for center in CENTERS:
        plastic &= np.linalg.norm(places - center, axis=-1) > radius + 1
    return plastic


def test_gaps_and_cracks_beside_pins_keep_their_contrast(tmp_path):
    clean, places, _ = slice_of(tmp_path / "clean", 2.5, metal=None)
    level = clean[plastic_among(places, 2.5)].mean()

    def contrasts(values, radius):
        return {name: level - values[void.holds(places, 0.6)].mean() for name, void in voids_beside(radius).items()}

    for radius, least, least_of_hairline in [(2.5, 0.8, 0.6), (5, 0.7, 0.3)]:
        mended, _, report = slice_of(tmp_path / str(radius), radius, "corrections.metal=true")
        assert radius > 2.5 or not report["warnings"]
        plastic = plastic_among(places, radius) & plastic_among(places, 2.5)
        assert (mended - clean)[plastic].std() < 0.08 * level
        assert mended[plastic].min() > 0.5 * level, "a void was invented"
        kept = {name: contrasts(mended, radius)[name] / whole for name, whole in contrasts(clean, 2.5).items()}
        assert kept.pop("a crack that begins at a pin") > least_of_hairline
        assert min(kept.values()) > least, kept


@pytest.mark.parametrize(("radius", "metal"), [(10, IRON), (2.5, 12 * IRON)], ids=["thick", "dense"])
def test_metal_that_stops_the_beam_leaves_gaps_and_no_dark_lines_and_gives_a_warning(radius, metal, tmp_path):
    mended, places, report = slice_of(tmp_path, radius, "corrections.metal=true", metal=metal)
    assert any("right beside it may be lost" in warning for warning in report["warnings"])
    plastic = mended[plastic_among(places, radius)]
    assert plastic.std() < 0.08 * plastic.mean()
    assert plastic.min() > 0.5 * plastic.mean(), "a void was invented"
    for name, void in voids_beside(radius).items():
        assert "crack" in name or mended[void.holds(places, 0.6)].mean() < 0.6 * plastic.mean(), name
