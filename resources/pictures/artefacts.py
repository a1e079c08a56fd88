"""Each function simulates a scan with one artefact, and shows it without and with its correction."""

from pathlib import Path

from layout import SIDE, side_by_side, with_profile
from PIL import Image
from scans import COLUMNS, Array, Scanner, read_slices

# These grey windows, in 1/mm, suit the phantoms' plastic.
PLASTIC = (0.0, 0.05)
NARROW = (0.012, 0.036)
ONE_SLICE = (f"volume.size=[{SIDE},{SIDE},9]", "volume.center_mm=[0,0,0]", "reconstruction.filter=hann")


def _simulated(scanner: Scanner, phantom: str, *options: str, rows: int = 48, photons: int = 50_000) -> Path:
    scan = scanner.new_folder() / "scan"
    size = (f"--columns={COLUMNS}", f"--rows={rows}", "--views=480", f"--photons={photons}")
    scanner.run("simulate", "-o", scan, f"--phantom={phantom}", *size, *options)
    return scan


def _without_and_with(scanner: Scanner, scan: Path, setting: str, *more: str) -> tuple[Array, Array]:
    plain = (*ONE_SLICE, *more)
    return scanner.middle_slice(scan, *plain), scanner.middle_slice(scan, *plain, f"corrections.{setting}")


def metal(scanner: Scanner) -> Image.Image:
    before, after = _without_and_with(scanner, _simulated(scanner, "pins", "--spectrum"), "metal=true")
    return side_by_side({"Uncorrected": before, "metal = true": after}, PLASTIC)


def two_materials(scanner: Scanner) -> Image.Image:
    before, after = _without_and_with(scanner, _simulated(scanner, "inserts", "--spectrum"), "beam_hardening=auto")
    return side_by_side({"Uncorrected": before, 'beam_hardening = "auto"': after}, NARROW)


def scatter(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "inserts", "--scatter=0.25", "--rays=1", rows=160)
    before, after = _without_and_with(scanner, scan, "scatter=auto")
    return with_profile(before, after, 'scatter = "auto"', NARROW)


def motion(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "inserts", "--motion=8", "--rays=1", rows=120)
    before, after = _without_and_with(scanner, scan, "motion=true")
    return side_by_side({"Uncorrected": before, "motion = true": after}, PLASTIC)


def denoise(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "inserts", photons=3000)
    before, after = _without_and_with(scanner, scan, "denoise=true", "reconstruction.filter=ram-lak")
    return side_by_side({"Uncorrected": before, "denoise = true": after}, PLASTIC)


def cone(scanner: Scanner) -> Image.Image:
    scan = _simulated(scanner, "discs", "--rays=1", rows=COLUMNS)

    def upright(setting: str) -> Array:
        volume = scanner.new_folder() / "volume.nrrd"
        scanner.run("--batch", scan, "-o", volume, f"--set=volume.size=[{SIDE},1,{SIDE}]", f"--set={setting}")
        return read_slices(volume)[:, 0]

    slices = {"Uncorrected": upright("corrections.cone=false"), "cone = true": upright("corrections.cone=true")}
    return side_by_side(slices, (-0.008, 0.032))
