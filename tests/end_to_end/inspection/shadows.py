"""Makes small scans of ellipsoids with NumPy alone, and runs them."""

import json
from dataclasses import dataclass, field

import numpy as np
import tifffile
from program import DEVICE, PROGRAM, run, sets

TO_AXIS, TO_DETECTOR, PITCH = 200.0, 400.0, 1.0
OPEN_BEAM = 40000


@dataclass
class Solid:
    center: tuple
    radii: tuple
    attenuation: float
    turn_deg: float = 0
    dip_deg: float = 0


def lumpy(rng, size=1.0):
    """A body with inserts, about 36 mm wide at size 1. The detector sees 48 mm."""
    solids = [Solid(rng.uniform(-2, 2, 3), size * rng.uniform(13, 18, 3), rng.uniform(0.01, 0.04), rng.uniform(0, 180))]
    for _ in range(rng.integers(4, 9)):
        solids.append(Solid(size * rng.uniform(-8, 8, 3), rng.uniform(1, 4, 3), rng.uniform(0.01, 0.06)))
    return solids


def rod(radius, attenuation, at=(0, 0)):
    return Solid((*at, 0), (radius, radius, 1e4), attenuation)


@dataclass
class Trial:
    """The scan is made as these fields say. `keys` is what the user states of it."""

    rng: np.random.Generator
    noise: float
    """This is the open beam's standard deviation, as a share of it."""
    solids: list = field(default_factory=list)
    angles: np.ndarray = field(default_factory=lambda: np.arange(120) * 3.0)
    columns: int = 96
    rows: int = 80
    offset: float = 0
    tilt_deg: float = 0
    travel_mm: tuple = (0, 0, 0)
    keys: dict = field(default_factory=dict)
    references: dict = field(default_factory=dict)

    def __post_init__(self):
        self.solids = lumpy(self.rng)
        self.keys = {
            "projections.files": "view_*.tif",
            "projections.white_level": OPEN_BEAM,
            "geometry.source_to_axis_mm": TO_AXIS,
            "geometry.source_to_detector_mm": TO_DETECTOR,
            "geometry.pixel_mm": PITCH,
        }

    @property
    def axis(self):
        return (self.columns - 1) / 2 + self.offset

    def integrals(self):
        self.keys.setdefault("geometry.angle_step_deg", float(self.angles[1] - self.angles[0]))
        u = (np.arange(2 * self.columns, dtype="f4") / 2 - 0.25 - self.axis)[None, :] * PITCH
        v = ((self.rows - 1) / 2 + 0.25 - np.arange(2 * self.rows, dtype="f4") / 2)[:, None] * PITCH
        cos, sin = float(np.cos(np.radians(self.tilt_deg))), float(np.sin(np.radians(self.tilt_deg)))
        across, up = u * cos - v * sin, u * sin + v * cos
        length = np.sqrt(across**2 + up**2 + TO_DETECTOR**2)
        images = np.zeros((len(self.angles), 2 * self.rows, 2 * self.columns), "f4")
        for image, angle, moment in zip(images, self.angles, np.linspace(-1, 1, len(images)), strict=True):
            a = np.radians(angle)
            for solid in self.solids:
                b = np.radians(solid.turn_deg)
                own = np.array([[np.cos(b), np.sin(b), 0], [-np.sin(b), np.cos(b), 0], [0, 0, 1]])
                dip = np.radians(solid.dip_deg)
                own = np.array([[1, 0, 0], [0, np.cos(dip), np.sin(dip)], [0, -np.sin(dip), np.cos(dip)]]) @ own
                own = own / np.array(solid.radii)[:, None]
                beam = np.array([-np.sin(a), np.cos(a), 0])
                start = own @ (-TO_AXIS * beam - solid.center - moment * np.array(self.travel_mm))
                steps = own @ np.column_stack([TO_DETECTOR * beam, [np.cos(a), np.sin(a), 0], [0, 0, 1]])
                ray, moments = (
                    [float(k) + float(i) * across + float(j) * up for k, i, j in rows]
                    for rows in (steps, np.cross(start, steps.T).T)
                )
                squared = sum(part**2 for part in ray)
                inside = np.maximum(squared - sum(part**2 for part in moments), 0)
                image += 2 * solid.attenuation * np.sqrt(inside) / squared * length
        passed = np.exp(-images).reshape(len(images), self.rows, 2, self.columns, 2).mean(axis=(2, 4))
        return -np.log(np.maximum(passed, 1e-30))

    def exposed(self, share):
        """Returns the counts for this share of the open beam."""
        if self.noise:
            share = self.rng.poisson(share / self.noise**2) * self.noise**2
        return np.rint(OPEN_BEAM * share, dtype=float)

    def counts(self, beam=1.0):
        return self.exposed(beam * np.exp(-self.integrals()))

    def open_beam(self, level=1.0):
        return self.exposed(np.full((self.rows, self.columns), level, float))

    def give(self, key, *images):
        self.references[key] = images
        self.keys[f"projections.{key}"] = f"{key}_*.tif"

    def save(self, folder, images):
        for name, series in {"view": images, **self.references}.items():
            for number, image in enumerate(series):
                stored = image if image.dtype == "f4" else np.clip(image, 0, 65535).astype("u2")
                tifffile.imwrite(folder / f"{name}_{number:03}.tif", stored)
        lines = [f"{key} = {json.dumps(value)}" for key, value in self.keys.items() if value is not None]
        (folder / "scan.toml").write_text("\n".join(lines))


@dataclass
class Outcome:
    error: str
    report: dict

    @property
    def subjects(self):
        return {each.get("mended") or each["measured"] for each in self.report["inspection"]}

    @property
    def remedy(self):
        return self.error.partition("What fits is --set ")[2].partition(". To take")[0]

    def setting(self, key):
        section, name = key.split(".")
        return self.report["scan"][section][name]


def reconstruct(folder, *settings, options=()):
    volume, report = folder / "out.nrrd", folder / "out.json"
    done = run(
        PROGRAM,
        "--batch",
        folder,
        "-o",
        volume,
        "--report",
        report,
        "--force",
        "--device",
        DEVICE,
        *sets(*settings),
        *options,
    )
    assert done.returncode in (0, 2), done.stderr
    return Outcome(done.stderr.partition("error:")[2], {} if done.returncode else json.loads(report.read_text()))
