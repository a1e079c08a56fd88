"""RECON FOLDER: compares recon's volume with RTK's, for projections and geometry that RTK has simulated.

It needs `itk-rtk`. It also checks that RTK reads the same matrices from the XML that recon writes.
"""

import subprocess
import sys
from pathlib import Path

import itk
import numpy as np
from itk import RTK

IMAGE = itk.Image[itk.F, 3]
SIZE, VOXEL_MM, VIEWS, PIXEL_MM = 128, 2.0, 360, 2.0
# The offsets of the detector, the angles out of and in its plane, and the offsets of the source, for each angle.
CASES = {
    "plain": lambda angle: (0, 0, 0, 0, 0, 0),
    "detector offset": lambda angle: (17.3, -11.6, 0, 0, 0, 0),
    "source offset": lambda angle: (0, 0, 0, 0, 9.0, -6.0),
    "in-plane tilt": lambda angle: (0, 0, 0, 3.0, 0, 0),
    "out-of-plane tilt": lambda angle: (0, 0, 2.0, 0, 0, 0),
    "all of those": lambda angle: (17.3, -11.6, 2.0, 3.0, 9.0, -6.0),
    "wobbling detector": lambda angle: (5 * np.sin(3 * angle), 4 * np.cos(2 * angle), 0, np.sin(angle), 0, 0),
}


def blank(size: list[int], spacing: float) -> itk.Image:
    origin = [(1 - n) / 2 * spacing for n in size]
    return RTK.constant_image_source(size=size, spacing=[spacing] * 3, origin=origin, ttype=[IMAGE])


def simulate(folder: Path, case: str, blur_px: float) -> None:
    geometry = RTK.ThreeDCircularProjectionGeometry.New()
    for angle in np.arange(VIEWS) * 360 / VIEWS:
        geometry.AddProjection(600, 1000, angle, *map(float, CASES[case](np.radians(angle))))
    RTK.write_geometry(geometry, str(folder / "geometry.xml"))
    views = RTK.shepp_logan_phantom_filter(blank([256, 240, VIEWS], PIXEL_MM), geometry=geometry, phantom_scale=110)
    if blur_px:
        views = itk.discrete_gaussian_image_filter(views, variance=(blur_px * PIXEL_MM) ** 2, filter_dimensionality=2)
    itk.imwrite(views, folder / "projections.mha")


def with_rtk(folder: Path) -> np.ndarray:
    """It is 0 outside what every view sees. The weights for offset detectors stay off: they do not follow a tilt."""
    geometry = RTK.read_geometry(str(folder / "geometry.xml"))
    views = itk.imread(folder / "projections.mha")
    volume = RTK.fdk_cone_beam_reconstruction_filter(blank([SIZE] * 3, VOXEL_MM), views, geometry=geometry)
    return itk.array_from_image(RTK.field_of_view_image_filter(volume, projections_stack=views, geometry=geometry))


def with_recon(recon: str, folder: Path) -> np.ndarray:
    """In the order of RTK's voxels, as the header places them. It is 0 outside the field of view."""
    output = folder.parent / f"{folder.name}.mha"
    # RTK samples points, where recon would average voxels this large. Every second of half the size lies on RTK's.
    keys = (f"size={[2 * SIZE - 1] * 3}", f"voxel_mm={VOXEL_MM / 2}", "center_mm=[0, 0, 0]")
    grid = [f"--set=volume.{key}" for key in keys]
    subprocess.run([recon, "--batch", folder, "-o", output, *grid], check=True, capture_output=True)
    image = itk.imread(output)
    values = itk.array_from_image(image)[::2, ::2, ::2]
    places = np.moveaxis(np.indices(values.shape)[::-1], 0, -1) @ itk.array_from_matrix(image.GetDirection()).T
    indices = places + np.array(image.GetOrigin()) / VOXEL_MM + (SIZE - 1) / 2
    assert np.abs(indices - np.rint(indices)).max() < 1e-2
    ordered = np.zeros_like(values)
    ordered[tuple(np.moveaxis(np.rint(indices).astype(int), -1, 0)[::-1])] = values
    return ordered


def check_written_geometry(recon: str, folder: Path) -> None:
    def matrices(file: Path) -> np.ndarray:
        geometry = RTK.read_geometry(str(file))
        return np.array([itk.array_from_matrix(geometry.GetMatrix(n)) for n in range(VIEWS)])

    written = folder.parent / f"{folder.name}.xml"
    subprocess.run([recon, "info", folder, "-o", written], check=True, capture_output=True)
    assert np.allclose(matrices(written), matrices(folder / "geometry.xml"), atol=1e-6)


def main(recon: str, work: str) -> None:
    print("The RMS difference in the field of view, over the RMS of RTK's volume and over its greatest value")
    for blur_px in (1, 0):
        for case in CASES:
            folder = Path(work) / f"{case}, blur of {blur_px} px"
            folder.mkdir(parents=True)
            simulate(folder, case, blur_px)
            check_written_geometry(recon, folder)
            ours, theirs = with_recon(recon, folder), with_rtk(folder)
            seen = (ours != 0) & (theirs != 0)
            apart, whole = (np.sqrt(np.mean(values[seen] ** 2)) for values in (ours - theirs, theirs))
            print(f"{folder.name:36}{apart / whole:8.2%}{apart / theirs.max():8.2%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
