"""Each function gives a scan one flaw, or varies one setting, and shows what recon makes of it."""

import json

import numpy as np
from layout import BLUE, SIDE, Row, side_by_side, with_profile
from PIL import Image
from scans import COLUMNS, VIEWS, Array, Scanner, read_slices

# This grey window, in 1/mm, suits the gear.
GEAR = (-0.004, 0.052)
# Some flaws show better in a sample that absorbs only this share of what the gear does.
FAINT = 0.2
FAINT_GEAR = (FAINT * GEAR[0], FAINT * GEAR[1])

AXIS_COLUMN = (COLUMNS - 1) / 2
AS_STATED = "projections.inspect=false"


def _before_and_after(scanner: Scanner, transmission: Array, setting: str) -> tuple[Array, Array]:
    scan = scanner.expose(transmission)
    return scanner.middle_slice(scan, AS_STATED), scanner.middle_slice(scan, AS_STATED, f"corrections.{setting}")


def _enlarged(values: Array) -> Array:
    """Returns the right-hand part of a slice, twice as large."""
    return values[SIDE // 4 : -SIDE // 4, SIDE // 2 :].repeat(2, axis=0).repeat(2, axis=1)


def preview(scanner: Scanner) -> Image.Image:
    folder = scanner.new_folder()
    scanner.run("--batch", scanner.whole_gear, "-o", folder / "gear.nrrd", "--preview", folder / "gear.png")
    return Image.open(folder / "gear.png")


def inspection(scanner: Scanner) -> Image.Image:
    transmission = np.linspace(1, 0.85, VIEWS)[:, None, None] * np.exp(-np.roll(scanner.gear, 3, axis=2))
    transmission[:, :, [60, 171]] = 0
    transmission[100:104] = 0
    scan = scanner.expose(transmission)
    slices = {"inspect = false": scanner.middle_slice(scan, AS_STATED), "By default": scanner.middle_slice(scan)}
    return side_by_side(slices, GEAR)


def axis(scanner: Scanner) -> Image.Image:
    scan = scanner.expose(np.exp(-scanner.gear))
    slices = {
        "The axis is 4 pixels off": scanner.middle_slice(scan, AS_STATED, f"geometry.axis_column_px={AXIS_COLUMN + 4}"),
        "The direction is wrong": scanner.middle_slice(scan, AS_STATED, "geometry.direction=reversed"),
        'axis_column_px = "auto"': scanner.middle_slice(scan, "geometry.axis_column_px=auto"),
    }
    return side_by_side(slices, GEAR)


def sweep(scanner: Scanner) -> Image.Image:
    scan = scanner.expose(np.exp(-scanner.gear))
    values = f"geometry.axis_column_px={AXIS_COLUMN - 3}:{AXIS_COLUMN + 3}:0.5"
    scanner.run("--batch", scan, "-o", scan / "stack.nrrd", "--sweep", values, "--report", scan / "report.json")
    found = json.loads((scan / "report.json").read_text())["sweep"]
    stack = read_slices(scan / "stack.nrrd")
    shown = (0, found["values"].index(found["sharpest"]))
    row = Row(3)
    row.add_slices({f"Slice {n}: column {found['values'][n]}": _enlarged(stack[n]) for n in shown}, GEAR)
    row.add_plot("Sharpness", "axis_column_px").plot(found["values"], found["sharpness"], "o-", color=BLUE)
    return row.picture()


def filters(scanner: Scanner) -> Image.Image:
    scan = scanner.expose(np.exp(-scanner.gear), photons=800)
    names = ("ram-lak", "cosine", "hann")
    slices = {name: _enlarged(scanner.middle_slice(scan, f"reconstruction.filter={name}")) for name in names}
    return side_by_side(slices, GEAR)


def coverage(scanner: Scanner) -> Image.Image:
    scan = scanner.expose(np.exp(-scanner.gear))

    def arc(degrees: int) -> str:
        return f"projections.skip_views={list(range(VIEWS * degrees // 360, VIEWS))}"

    slices = {
        "Short scan of 220 degrees": scanner.middle_slice(scan, arc(220)),
        "Offset detector, full turn": scanner.middle_slice(scan, f"projections.crop_px=[{COLUMNS * 2 // 5}, 0, 0, 0]"),
        "Too short: 120 degrees": scanner.middle_slice(scan, arc(120), "reconstruction.allow_short_arc=true"),
    }
    return side_by_side(slices, GEAR)


def few_views(scanner: Scanner) -> Image.Image:
    scan = scanner.expose(np.exp(-scanner.gear))
    stride = 13
    slices = {
        f"{method}, from {len(scanner.gear[::stride])} views": scanner.middle_slice(
            scan, f"projections.view_stride={stride}", f"reconstruction.method={method}"
        )
        for method in ("fdk", "os-sart", "tv")
    }
    return side_by_side(slices, GEAR)


def rings(scanner: Scanner) -> Image.Image:
    random = np.random.default_rng(2)
    pixels = scanner.gear.shape[1:]
    gain = 1 + np.where(random.random(pixels) < 0.1, random.normal(0, 0.04, pixels), 0)
    before, after = _before_and_after(scanner, gain * np.exp(-FAINT * scanner.gear), "rings=true")
    return side_by_side({"Uncorrected": before, "rings = true": after}, FAINT_GEAR)


def drift(scanner: Scanner) -> Image.Image:
    output = np.linspace(1, 0.8, VIEWS)[:, None, None]
    before, after = _before_and_after(scanner, output * np.exp(-FAINT * scanner.gear), "drift=true")
    return with_profile(before, after, "drift = true", FAINT_GEAR)


def outliers(scanner: Scanner) -> Image.Image:
    hits = np.random.default_rng(3).random(scanner.gear.shape) < 0.0002
    before, after = _before_and_after(scanner, np.exp(-scanner.gear) + 3 * hits, "outliers=true")
    return side_by_side({"Uncorrected": before, "outliers = true": after}, GEAR)


def beam_hardening(scanner: Scanner) -> Image.Image:
    two_energies = (np.exp(-1.6 * scanner.rod) + np.exp(-0.4 * scanner.rod)) / 2
    before, after = _before_and_after(scanner, two_energies, "beam_hardening=auto")
    return with_profile(before, after, 'beam_hardening = "auto"', (0.008, 0.032))


def paganin(scanner: Scanner) -> Image.Image:
    # Fringes show only at a fine resolution, so the whole rig is shrunk.
    scale, ratio, wavelength_mm = 0.002, 500, 1.23984e-6 / 25
    to_axis_mm, pixel_mm = scale * COLUMNS / 2, scale * 0.5
    rig = (
        f"geometry.source_to_axis_mm={to_axis_mm}",
        f"geometry.source_to_detector_mm={2 * to_axis_mm}",
        f"geometry.pixel_mm={pixel_mm}",
    )
    # Refraction takes a multiple of the Laplacian from the transmission. The magnification is 2.
    strength = ratio * wavelength_mm * (to_axis_mm / 2) / (4 * np.pi * (pixel_mm / 2) ** 2)
    contact = np.exp(-FAINT * scanner.gear)
    padded = np.pad(contact, ((0, 0), (1, 1), (1, 1)), mode="edge")
    laplacian = np.diff(padded, 2, axis=1)[:, :, 1:-1] + np.diff(padded, 2, axis=2)[:, 1:-1]
    scan = scanner.expose(contact - strength * laplacian, photons=20_000)
    slices = {
        "Uncorrected": _enlarged(scanner.middle_slice(scan, *rig)),
        f"paganin = {ratio}": _enlarged(scanner.middle_slice(scan, *rig, f"corrections.paganin={ratio}")),
    }
    return side_by_side(slices, (-2, 7))


def shifts(scanner: Scanner) -> Image.Image:
    columns = np.random.default_rng(4).integers(-4, 5, VIEWS)
    moved = np.array([np.roll(view, by, axis=1) for view, by in zip(scanner.gear, columns, strict=True)])
    scan = scanner.expose(np.exp(-moved))
    (scan / "shifts.csv").write_text("".join(f"{by}, 0\n" for by in columns))
    after = scanner.middle_slice(scan, "geometry.shifts_file=shifts.csv")
    return side_by_side({"Uncorrected": scanner.middle_slice(scan, AS_STATED), "With shifts_file": after}, GEAR)
