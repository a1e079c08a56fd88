"""The phantom is four unlike balls that no turn brings onto their mirror image. Its projections are exact."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

# A ball has a centre and a radius, in units of the field of view's radius, and an attenuation over that length.
BALLS = (
    ((0.50, 0.10, 0.00), 0.20, 0.6),
    ((-0.10, 0.50, 0.05), 0.17, 0.9),
    ((-0.05, -0.10, 0.38), 0.15, 1.2),
    ((-0.40, -0.35, -0.25), 0.16, 1.5),
)
WHITE = 50000


def turn_about(axis, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, (0, 1))


@dataclass(frozen=True)
class Scan:
    """The source circles in the frame of docs/frame.md, and the axis is off the middle."""

    columns: int = 72
    rows: int = 56
    views: int = 120
    sod: float = 100
    sdd: float = 250
    pitch: float = 0.5
    first: float = 0
    step: float = 3
    axis_offset: float = 2.25
    tilt: float = 0
    balls: tuple = BALLS

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def voxel(self):
        return self.pitch * self.sod / self.sdd

    @property
    def radius(self):
        return self.voxel * self.columns / 2

    @property
    def axis_column(self):
        return (self.columns - 1) / 2 + self.axis_offset

    @property
    def angles(self):
        return self.first + self.step * np.arange(self.views)

    def vectors(self, shifts=(0, 0)):
        """Each view has a source, a centre, a column step and a row step. `shifts` move its picture right and down."""
        a = np.radians(self.angles)
        out = np.stack([np.sin(a), -np.cos(a), 0 * a], 1)
        right, up = np.stack([np.cos(a), np.sin(a), 0 * a], 1), np.array([0, 0, 1])
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        u, v = self.pitch * (cos * right + sin * up), self.pitch * (sin * right - cos * up)
        shifts = np.broadcast_to(shifts, (self.views, 2))
        center = (self.sod - self.sdd) * out - (self.axis_offset + shifts[:, :1]) * u - shifts[:, 1:] * v
        return np.stack([self.sod * out, center, u, v], 1)

    def line_integrals(self, vectors=None):
        return project(self, np.asarray(self.vectors() if vectors is None else vectors, float).tobytes()).copy()

    def counts(self, vectors=None, white=WHITE, dark=0):
        return np.rint(dark + white * np.exp(-self.line_integrals(vectors))).astype(np.uint16)

    def uneven_flat(self):
        """It shows at once if the flat is left out or turned otherwise than the views."""
        return np.rint(WHITE * np.outer(np.linspace(0.7, 1, self.rows), np.linspace(0.6, 1, self.columns)))

    def wobble(self):
        return np.random.default_rng(1).uniform(-3, 3, (self.views, 2)).round(2)


@lru_cache(maxsize=16)
def project(scan, vectors):
    """Many tests ask for the same images, so the vectors come as bytes, which a cache can compare."""
    across, down = np.meshgrid(*(np.arange(count) - (count - 1) / 2 for count in (scan.columns, scan.rows)))
    pixels = np.stack([np.ones(across.size), across.ravel(), down.ravel()])
    images = []
    for source, center, u, v in np.frombuffer(vectors).reshape(-1, 4, 3):
        rays = np.stack([center - source, u, v], 1) @ pixels
        rays /= np.sqrt((rays * rays).sum(0))
        image = np.zeros(across.size)
        for place, radius, value in scan.balls:
            to = place - source / scan.radius
            image += 2 * value * np.sqrt(np.maximum(radius**2 - to @ to + (to @ rays) ** 2, 0))
        images.append(image.reshape(across.shape))
    return np.array(images, np.float32)


@dataclass
class Volume:
    values: np.ndarray  # [k, j, i]
    origin: np.ndarray
    steps: np.ndarray  # a row for each of i, j and k

    def positions(self):
        k, j, i = (index[..., None] for index in np.indices(self.values.shape, sparse=True))
        return self.origin + k * self.steps[2] + j * self.steps[1] + i * self.steps[0]


def assert_holds_phantom(volume, scan, frame=None):
    """Each ball has its place and its value, and is sharp. `frame` turns the phantom's frame into the volume's."""
    to_phantom = (np.eye(3) if frame is None else frame) / scan.radius
    everywhere = Volume(volume.values, volume.origin @ to_phantom, volume.steps @ to_phantom).positions()
    voxel = scan.voxel / scan.radius
    for place, radius, value in BALLS:
        reach = radius + 2 * voxel
        around = (np.abs(everywhere[..., 0] - place[0]) < reach) & (np.abs(everywhere[..., 1] - place[1]) < reach)
        positions, values = everywhere[around], volume.values[around] * scan.radius
        distance = np.linalg.norm(positions - place, axis=-1)
        assert abs(values[distance < radius - 1.5 * voxel].mean() / value - 1) < 0.02
        assert abs(values[(distance > radius + voxel) & (distance < reach)].mean() / value) < 0.02
        near = distance < reach
        centroid = np.average(positions[near], axis=0, weights=values[near])
        assert np.linalg.norm(centroid - place) < 0.15 * voxel
