"""This scan's file leaves out that the axis is at column 34.3, and tilted by 1.5 degrees."""

from phantom import Scan
from tiff_scanners import save_series

# The first ball, of 10 mm in radius, holds the others, and each adds to its attenuation.
BODY_WITH_INSERTS = (
    ((0.01, -0.02, 0.01), 0.65, 1.15),
    ((0.31, 0.10, 0.14), 0.14, 1.15),
    ((-0.14, 0.34, -0.03), 0.12, -0.87),
    ((-0.24, -0.24, 0.24), 0.10, 1.75),
    ((0.14, -0.31, -0.21), 0.10, 0.58),
    ((-0.03, -0.03, 0.00), 0.055, -1.15),
)
SCAN = Scan(columns=64, rows=48, sod=100, sdd=200, pitch=1, axis_offset=2.8, tilt=1.5, balls=BODY_WITH_INSERTS)


def save(folder, scan=SCAN, images=None):
    """The images are the scan's line integrals, unless others are given. Returns the scan's own folder."""
    folder = folder / "scan"
    folder.mkdir(exist_ok=True)
    (folder / "scan.toml").write_text(
        "[projections]\nfiles = 'v*.tif'\nvalues = 'line_integral'\n[geometry]\nsource_to_axis_mm = 100\n"
        f"source_to_detector_mm = 200\npixel_mm = {scan.pitch}\nangle_step_deg = {scan.step}\n"
    )
    save_series(folder, "v%d.tif", scan.line_integrals() if images is None else images)
    return folder
