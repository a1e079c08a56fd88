"""Each export is read by a library that has no code in common with its writer."""

import configparser
import datetime
import json
import os
import shutil

import nibabel
import numpy as np
import pydicom
import pytest
import tiff_scanners
import tifffile
from phantom import Scan, Volume, assert_holds_phantom, turn_about
from program import info, recon, sets
from volumes import read_nrrd, reconstruct

# The turn is about x, so that no axis of the grid but one is an axis of space.
TURN = turn_about(0, 37)
SCAN = Scan(views=60, step=6)
GRID = sets("volume.center_mm=[0.3, -0.2, 0.1]", "volume.voxel_mm=[0.2, 0.19, 0.18]")
# Tests that look at no voxel need no more than this.
FEW_VOXELS = sets("volume.size=[30, 20, 5]", "projections.view_stride=6")


def placed(values, fields):
    return Volume(values, np.array(fields["recon_origin_mm"]), np.reshape(fields["recon_steps_mm"], (3, 3)))


def read_tiff(path):
    files = sorted(path.parent.glob(path.name.replace("%04d", "*")))
    with tifffile.TiffFile(files[0]) as file:
        assert not file.is_bigtiff
        keys, page = file.imagej_metadata, file.pages[0]
        voxel_mm = [*(10 / dots for dots in page.get_resolution(tifffile.RESUNIT.CENTIMETER)), keys["spacing"] / 1000]
        assert keys["unit"] == "um"
    values = np.squeeze([tifffile.imread(name, key=slice(None)) for name in files])
    fields = {key: json.loads(keys[key]) for key in ("recon_origin_mm", "recon_steps_mm")}
    volume = placed(keys.get("c0", 0) + keys.get("c1", 1) * values, fields)
    assert voxel_mm == pytest.approx(np.linalg.norm(volume.steps, axis=1))
    return volume


def read_nifti(path):
    image = nibabel.load(path)
    assert image.get_qform() == pytest.approx(image.get_sform(), abs=1e-5)
    to_lps = np.diag([-1, -1, 1]) @ image.affine[:3]
    return Volume(image.get_fdata().T, to_lps[:, 3], to_lps[:, :3].T)


def read_meta_image(path):
    header, _, rest = path.read_bytes().partition(b"ElementDataFile = ")
    name, _, data = rest.partition(b"\n")
    keys = dict(line.split(" = ", 1) for line in header.decode().splitlines())

    def numbers(key, default=""):
        return np.array(keys.get(key, default).split(), float)

    kind = {"MET_FLOAT": "<f4", "MET_USHORT": "<u2", "MET_UCHAR": "u1"}[keys["ElementType"]]
    values = np.frombuffer(data if name == b"LOCAL" else path.with_name(name.decode()).read_bytes(), kind)
    values = values * numbers("ElementToIntensityFunctionSlope", "1") + numbers("ElementToIntensityFunctionOffset", "0")
    steps = numbers("TransformMatrix").reshape(3, 3) * numbers("ElementSpacing")[:, None]
    return Volume(values.reshape(numbers("DimSize").astype(int)[::-1]), numbers("Offset"), steps)


def read_dicom(path):
    slices = [pydicom.dcmread(name) for name in sorted(path.parent.glob(path.stem + "_*.dcm"))]
    first = slices[0]
    assert first.Modality == "CT"
    assert len({part.SOPInstanceUID for part in slices}) == len(slices)
    assert len({part.SeriesInstanceUID for part in slices}) == 1
    places = np.array([part.ImagePositionPatient for part in slices], float)
    in_plane = np.reshape(first.ImageOrientationPatient, (2, 3)) * np.array(first.PixelSpacing)[::-1, None]
    values = np.array([pydicom.pixels.apply_rescale(part.pixel_array, part) for part in slices])
    return Volume(values, places[0], np.vstack([in_plane, np.diff(places, axis=0).mean(0)]))


def read_vgi(path):
    header = configparser.ConfigParser(comment_prefixes="{", interpolation=None)
    header.read(path)
    file, fields = header["file1"], json.loads(header["description"]["text"])
    kind = ("<f" if file["Datatype"] == "float" else "<u") + str(int(file["BitsPerElement"]) // 8)
    values = np.fromfile(path.with_name(file["Name"]), kind).reshape([int(n) for n in file["Size"].split()[::-1]])
    if "recon_window" in fields:
        values = np.interp(values, (0, np.iinfo(kind).max), fields["recon_window"])
    volume = placed(values, fields)
    resolution = np.array(header["geometry"]["resolution"].split(), float)
    assert resolution == pytest.approx(np.linalg.norm(volume.steps, axis=1))
    return volume


READERS = {
    "v.nrrd": read_nrrd,
    "v.nhdr": read_nrrd,
    "v.tif": read_tiff,
    "slices/v_%04d.tif": read_tiff,
    "v.nii": read_nifti,
    "v.nii.gz": read_nifti,
    "v.mha": read_meta_image,
    "v.mhd": read_meta_image,
    "v.dcm": read_dicom,
    "v.vgi": read_vgi,
}


@pytest.fixture(scope="module")
def leaning(tmp_path_factory):
    """Returns a scan whose axis leans in its frame, its plain volume, and that volume's file and record."""
    folder = tmp_path_factory.mktemp("leaning")
    tiff_scanners.save_series(folder, "view_%03d.tif", SCAN.line_integrals())
    np.savetxt(folder / "views.geom", (SCAN.vectors() @ TURN.T).reshape(-1, 12))
    plain = tmp_path_factory.mktemp("plain")
    return folder, reconstruct(folder, plain, *GRID)[0], plain / "out.nrrd", info(plain / "out.nrrd")


def export(leaning, path, *settings, grid=GRID, status=0):
    return recon(
        "--batch", leaning[0], "-o", path, *grid, *sets(*(f"output.{each}" for each in settings)), status=status
    )


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["float32", "uint16", "uint8"])
@pytest.mark.parametrize("name", READERS)
def test_values_position_and_orientation_survive(name, kind, leaning, tmp_path):
    if (name, kind) == ("v.dcm", "uint8"):
        assert "16 bits" in export(leaning, tmp_path / name, "type=uint8", status=2).stderr
        return
    plain = leaning[1]
    export(leaning, tmp_path / name, f"type={kind}", *(["window=[-0.1, 0.3]"] if kind == "uint8" else []))
    volume = READERS[name](tmp_path / name)
    assert_holds_phantom(volume, SCAN, TURN)
    assert np.abs(volume.positions() - plain.positions()).max() < 1e-4
    level = 0.4 / 255 if kind == "uint8" else np.ptp(plain.values) / 65535
    exact = kind == "float32" and name != "v.dcm"
    assert np.abs(volume.values - plain.values).max() <= (0 if exact else 0.51 * level)
    recon("diff", leaning[2], tmp_path / name, "--tolerance", 0 if exact else 0.51 * level)
    if kind == "uint16":
        record, expected = info(tmp_path / name), leaning[3]
        assert record["scan"] and record["source"]
        assert record == expected | {"voxel_mm": pytest.approx(expected["voxel_mm"])}


@pytest.mark.parametrize("name", ["v.nrrd", "v.nhdr", "v.tif", "slices/v_%04d.tif"])
def test_compression_loses_nothing(name, leaning, tmp_path):
    export(leaning, tmp_path / name, "compress=true")
    assert np.array_equal(READERS[name](tmp_path / name).values, leaning[1].values)
    assert sum(map(len, contents(tmp_path).values())) < 0.9 * leaning[1].values.nbytes


@pytest.mark.parametrize("name", READERS)
def test_files_repeat_bit_for_bit_and_are_not_replaced_unasked(name, leaning, tmp_path):
    for run in "ab":
        (tmp_path / run).mkdir()
        export(leaning, tmp_path / run / name, grid=FEW_VOXELS)
    assert "--force" in export(leaning, tmp_path / "a" / name, "type=uint16", status=2).stderr
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not list(tmp_path.rglob(".*"))


def test_a_series_opens_by_any_of_its_names_and_only_if_it_is_whole(leaning, tmp_path):
    for run, grid in (("a", FEW_VOXELS), ("b", [*FEW_VOXELS, *sets("reconstruction.filter=hann")])):
        export(leaning, tmp_path / run / "v2%02d_x1.tif", grid=grid)
    first, middle, last = (tmp_path / f"a/v2{k:02}_x1.tif" for k in (0, 2, 4))
    assert "3000 voxels" in recon("diff", tmp_path / "a", tmp_path / "a/v2%02d_x1.tif").stdout
    assert "600 voxels" in recon("diff", middle, middle).stdout
    assert info(middle) == info(first) == info(tmp_path / "a")
    shutil.copy(tmp_path / "b" / middle.name, middle)
    assert f"{middle} is not slice 2" in recon("info", first, status=2).stderr
    for gone in (last, middle):
        gone.unlink()
        assert f"{gone} is missing" in recon("info", first, status=2).stderr


@pytest.mark.parametrize("name", ["v.tif", "v.nii.gz", "v.mha", "v.dcm"])
def test_a_volume_repeats_its_run_from_long_settings_and_an_odd_path(name, leaning, tmp_path):
    scan = tmp_path / 'a "\\n\u00e9 = ' / ("x" * 250) / ("y" * 250)
    shutil.copytree(leaning[0], scan)
    export((scan,), tmp_path / name, grid=[*FEW_VOXELS, *sets(f"projections.skip_views={[1] * 40000}")])
    assert info(tmp_path / name)["source"] == str(scan / "views.geom")
    assert "same hash" in recon("--batch", tmp_path / name, "-o", tmp_path / "again.nrrd").stdout
    assert "same hash" in recon("--batch", tmp_path / name).stdout


def test_a_report_repeats_its_run_and_says_what_has_changed(leaning, tmp_path):
    scan = shutil.copytree(leaning[0], tmp_path / "scan")
    reconstruct(scan, tmp_path, *FEW_VOXELS)
    again = ["--batch", tmp_path / "out.json", "-o", tmp_path / "again.nrrd", "--force"]
    recon(*again)
    tifffile.imwrite(scan / "view_006.tif", 1.01 * tifffile.imread(scan / "view_006.tif"))
    assert "files have been changed" in recon(*again, status=1).stderr
    volume = tmp_path / "out.nrrd"
    files = sorted(tmp_path.rglob("*"))
    for record in volume, tmp_path / "out.json":
        assert "files have been changed" in recon("--batch", record, status=1).stderr
    for options in sets("projections.bin=2"), ["--report", tmp_path / "new.json"]:
        assert f"{options[0]} needs a new volume" in recon("--batch", volume, *options, status=2).stderr
    assert "needs a scan and an output" in recon("--batch", scan, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == files
    assert "one of the inputs" in recon("--batch", volume, "-o", volume, "--force", status=2).stderr


def test_a_packed_nifti_file_that_is_cut_off_is_refused(leaning, tmp_path):
    path = tmp_path / "v.nii.gz"
    export(leaning, path, grid=FEW_VOXELS)
    path.write_bytes(path.read_bytes()[:-5])
    assert "cut off" in recon("diff", path, path, status=2).stderr


def test_a_shorter_series_replaces_all_of_a_longer_one(leaning, tmp_path):
    export(leaning, tmp_path / "v_%04d.tif")
    recon("--batch", leaning[0], "-o", tmp_path / "v_%04d.tif", "--set", "volume.size=[40, 40, 3]", "--force")
    assert len(contents(tmp_path)) == 3


def test_force_spares_what_only_shares_a_name(leaning, tmp_path):
    tiff_scanners.save_series(tmp_path, "v_%04d.tif", Scan(views=2).counts())
    (tmp_path / "v_20240131.dcm").write_text("a patient")
    export(leaning, tmp_path / "v.mhd")
    before = contents(tmp_path)
    for name in ("v_%04d.tif", "v.dcm", "v.vgi"):
        assert "another name" in recon("--batch", leaning[0], "-o", tmp_path / name, "--force", status=2).stderr
    assert contents(tmp_path) == before
    for _ in range(2):
        recon("--batch", leaning[0], "-o", tmp_path / "w.dcm", "--force")


def test_a_window_that_leaves_few_levels_is_reported(leaning, tmp_path):
    assert "grey levels" in export(leaning, tmp_path / "v.nrrd", "type=uint16", "window=[-1000, 3000]").stderr


def test_a_window_that_cuts_off_the_sample_is_reported(leaning, tmp_path):
    assert "above output.window" in export(leaning, tmp_path / "v.nrrd", "type=uint8", "window=[0, 0.1]").stderr
    assert read_nrrd(tmp_path / "v.nrrd").values.max() == pytest.approx(0.1)


def test_the_automatic_window_keeps_one_dense_voxel_in_a_million(leaning, tmp_path):
    grid = ["--set", "volume.size=[100, 100, 100]", "--set", "volume.voxel_mm=0.08"]
    plain = reconstruct(leaning[0], tmp_path, *grid)[0]
    recon("--batch", leaning[0], "-o", tmp_path / "small.nrrd", *grid, "--set", "output.type=uint8")
    assert np.abs(read_nrrd(tmp_path / "small.nrrd").values - plain.values).max() < 0.51 * np.ptp(plain.values) / 255


def test_a_dicom_series_has_the_date_of_its_projections_and_a_window(leaning, tmp_path):
    scan = shutil.copytree(leaning[0], tmp_path / "scan")
    taken = datetime.datetime(2024, 1, 31, 9, 30, 5, tzinfo=datetime.UTC).timestamp()
    for image in scan.glob("*.tif"):
        os.utime(image, (taken, taken))
    export((scan,), tmp_path / "v.dcm")
    first = pydicom.dcmread(tmp_path / "v_0000.dcm")
    assert (first.StudyDate, first.StudyTime) == ("20240131", "093005")
    shown = np.abs(leaning[1].values - float(first.WindowCenter)) <= float(first.WindowWidth) / 2
    assert shown.mean() > 0.98 and first.WindowWidth <= np.ptp(leaning[1].values)


def test_an_unknown_extension_lists_the_known_ones(leaning, tmp_path):
    assert ".nii.gz" in export(leaning, tmp_path / "v.vol", status=2).stderr


@pytest.mark.parametrize("slices", [2, 3])
def test_tifffile_reads_a_thin_stack_as_its_pages(scan, tmp_path, slices):
    stack = tmp_path / "thin.tif"
    recon("--batch", scan, "-o", stack, "--set", f"volume.size=[30,31,{slices}]")
    assert np.array_equal(tifffile.imread(stack), tifffile.imread(stack, key=slice(None)))
