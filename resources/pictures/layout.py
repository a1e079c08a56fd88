"""Lays slices and plots out in a row, with one pixel of the picture for each voxel."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from scans import Array

BLUE = "#1f63c6"
ORANGE = "#d9730d"

DPI = 100
SIDE = 280
GAP = 10
TITLE = 32

Window = tuple[float, float]


class Row:
    """A figure of square places, each with a title above it."""

    def __init__(self, places: int) -> None:
        self._width = places * (SIDE + GAP) + GAP
        self._height = GAP + SIDE + TITLE
        self._left = GAP
        self._figure = Figure(figsize=(self._width / DPI, self._height / DPI), dpi=DPI)

    def add_slices(self, slices: dict[str, Array], window: Window) -> None:
        """Shows each slice with y pointing up, and the window's ends as black and white."""
        for title, values in slices.items():
            greys = np.flipud(values)
            self._figure.figimage(greys, self._next_place(title), GAP, cmap="gray", vmin=window[0], vmax=window[1])

    def add_plot(self, title: str, x_label: str) -> Axes:
        labels = 50
        left = self._next_place(title) + labels
        width, height = (SIDE - labels) / self._width, (SIDE - labels) / self._height
        axes = self._figure.add_axes((left / self._width, (GAP + labels) / self._height, width, height))
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        axes.set_xlabel(x_label, fontsize=9)
        return axes

    def picture(self) -> Image.Image:
        return picture_of(self._figure)

    def _next_place(self, title: str) -> int:
        left = self._left
        self._left += SIDE + GAP
        self._figure.text((left + SIDE / 2) / self._width, 1 - 22 / self._height, title, ha="center", fontsize=10.5)
        return left


def side_by_side(slices: dict[str, Array], window: Window) -> Image.Image:
    row = Row(len(slices))
    row.add_slices(slices, window)
    return row.picture()


def with_profile(before: Array, after: Array, setting: str, window: Window) -> Image.Image:
    """Shows a slice without and with a correction, and the values along a line through both."""
    row = Row(3)
    row.add_slices({"Uncorrected": before, setting: after}, window)
    axes = row.add_plot("Values along the middle line, 1/mm", "voxel")
    middle = slice(SIDE // 2 - 2, SIDE // 2 + 2)
    axes.plot(before[middle].mean(axis=0), color=ORANGE, linewidth=1, label="uncorrected")
    axes.plot(after[middle].mean(axis=0), color=BLUE, linewidth=1, label="corrected")
    axes.margins(y=0.15)
    axes.legend(loc="upper center", ncols=2, fontsize=8, frameon=False, borderaxespad=0)
    return row.picture()


def picture_of(figure: Figure) -> Image.Image:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return Image.open(file)
