"""Makes the pictures of the manual from generated scans. resources/scripts/make-pictures starts it."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import artefacts
import comparisons
import frame
import paths
import screenshots
import tutorial
from PIL import Image
from scans import Scanner

PICTURES: dict[str, Callable[[Scanner], Image.Image]] = {
    "frame": lambda _: frame.drawing(),
    "preview": comparisons.preview,
    "inspection": comparisons.inspection,
    "axis": comparisons.axis,
    "sweep": comparisons.sweep,
    "filters": comparisons.filters,
    "coverage": comparisons.coverage,
    "few-views": comparisons.few_views,
    "helix": paths.helix,
    "parallel-beam": paths.parallel_beam,
    "curved-detector": paths.curved_detector,
    "laminography": paths.laminography,
    "turned-grid": paths.turned_grid,
    "stack": paths.stack,
    "time-series": paths.time_series,
    "rings": comparisons.rings,
    "drift": comparisons.drift,
    "outliers": comparisons.outliers,
    "beam-hardening": comparisons.beam_hardening,
    "two-materials": artefacts.two_materials,
    "scatter": artefacts.scatter,
    "metal": artefacts.metal,
    "cone": artefacts.cone,
    "motion": artefacts.motion,
    "denoise": artefacts.denoise,
    "paganin": comparisons.paganin,
    "shifts": comparisons.shifts,
    "app-projections": screenshots.projections,
    "app-preview": screenshots.preview,
    "app-quality": screenshots.quality,
    "app-volume": screenshots.volume,
    "app-difference": screenshots.difference,
    **tutorial.PICTURES,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="recon, with recon-app beside it")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the pictures")
    parser.add_argument("names", nargs="*", choices=PICTURES, help="the pictures to make; all by default")
    arguments = parser.parse_args()

    arguments.output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scanner = Scanner(arguments.program.resolve(), Path(folder))
        for name in arguments.names or PICTURES:
            path = arguments.output / f"{name}.png"
            # A palette makes the file about a third as large.
            picture = PICTURES[name](scanner).convert("RGB")
            picture.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)
            print(f"{path.name}: {path.stat().st_size // 1000} kB", flush=True)


if __name__ == "__main__":
    main()
