"""Draws the coordinates of docs/frame.md."""

from layout import BLUE, DPI, ORANGE, picture_of
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, Rectangle
from PIL import Image

Point = tuple[float, float]


def _arrow(axes: Axes, start: Point, end: Point, colour: str = "black", style: str = "->", bend: float = 0) -> None:
    shape = {"arrowstyle": style, "color": colour, "shrinkA": 0, "shrinkB": 0, "connectionstyle": f"arc3,rad={bend}"}
    axes.annotate("", end, start, arrowprops=shape)


def _from_above(axes: Axes) -> None:
    axes.set(title="From above, at angle 0", xlim=(-5, 5), ylim=(-5, 4))
    axes.add_patch(Polygon([(0, -4), (-2.6, 2.6), (2.6, 2.6)], color="#fdf0d5"))
    axes.add_patch(Circle((0, 0), 1.1, color="#d0d4da"))
    axes.plot([-2.6, 2.6], [2.6, 2.6], color="black", linewidth=4)
    axes.text(-2.6, 2.9, "detector")
    _arrow(axes, (0.6, 3), (2.6, 3))
    axes.text(1.6, 3.2, "columns", ha="center")

    axes.plot(0, -4, "o", color=ORANGE)
    axes.text(0, -4.7, "source", ha="center")
    _arrow(axes, (0.3, -4), (2.4, -3.2), ORANGE, bend=0.17)
    axes.text(1.5, -4.4, "the angle grows", color=ORANGE)

    _arrow(axes, (0, 0), (2, 0), BLUE)
    _arrow(axes, (0, 0), (0, 1.9), BLUE)
    axes.plot(0, 0, "o", color=BLUE)
    axes.text(2.1, -0.1, "x", color=BLUE)
    axes.text(0.15, 1.7, "y", color=BLUE)
    axes.text(0.15, -0.55, "z points at you", color=BLUE)

    for x, top, key in ((-3, 0, "source_to_axis_mm"), (-4, 2.6, "source_to_detector_mm")):
        _arrow(axes, (x, -4), (x, top), "grey", "<->")
        axes.plot([x, 0], [top, top], ":", color="grey", linewidth=1, zorder=1)
        axes.text(x - 0.1, (top - 4) / 2, key, rotation=90, ha="right", va="center", fontsize=9)
    axes.plot([-4, 0], [-4, -4], ":", color="grey", linewidth=1, zorder=1)


def _from_the_source(axes: Axes) -> None:
    axes.set(title="An image, as the source sees it", xlim=(-5, 5), ylim=(-5, 4))
    axes.add_patch(Rectangle((-3.8, -3.6), 8.4, 6.2, facecolor="#f2f3f5", edgecolor="black"))
    axes.plot(-3.8, 2.6, "s", color="black")
    axes.text(-4.6, 2.9, "(0, 0)")
    _arrow(axes, (-2.8, 3), (-0.8, 3))
    axes.text(-1.8, 3.2, "columns", ha="center")
    _arrow(axes, (-4.2, 2), (-4.2, 0))
    axes.text(-4.3, 1, "rows", rotation=90, ha="right", va="center")

    axes.plot([0.4, 0.4], [-3.6, 2.6], ":", color="grey")
    axes.plot([-3.8, 4.6], [-0.5, -0.5], ":", color="grey")
    axes.text(0.4, -4.15, "axis_column_px", ha="center", fontsize=9)
    axes.text(-3.65, -0.3, "central_row_px", fontsize=9)
    axes.plot([-0.4, 1.2], [-3.6, 2.6], color=BLUE, linewidth=2)
    axes.plot(0.4, -0.5, "o", color=BLUE)
    axes.text(1.25, 1.9, "the rotation axis,\nwith a positive\naxis_tilt_deg", color=BLUE, va="top", fontsize=9)


def drawing() -> Image.Image:
    figure = Figure(figsize=(8.8, 4.3), dpi=DPI)
    figure.subplots_adjust(left=0, right=1, bottom=0, top=0.92, wspace=0)
    for place, draw in enumerate((_from_above, _from_the_source), start=1):
        axes = figure.add_subplot(1, 2, place, aspect="equal")
        axes.set_axis_off()
        draw(axes)
    return picture_of(figure)
