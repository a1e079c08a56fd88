import re
import shutil

import binary_scanners as binary
import h5py
import numpy as np
import pydicom
import pytest
import tiff_scanners as tiff
import tifffile
from phantom import WHITE, Scan, assert_holds_phantom, turn_about
from program import info, recon, refusal
from volumes import reconstruct

DESCRIBED_IN_TEXT = [
    *(tiff.nikon, tiff.nikon_with_ang, tiff.nikon_with_ctdata, tiff.bruker, tiff.waygate, tiff.flexray),
    *(tiff.flexray_xre, tiff.walnut, tiff.rx_solutions, tiff.ctsimu, tiff.astra, tiff.rtk),
    *(tiff.bruker_with_transform, binary.varian, binary.elekta),
]
CONTAINERS = [
    binary.dicom_series,
    binary.dicom_frames,
    binary.dicom_packed,
    binary.rt_images,
    binary.nxtomo,
    binary.data_exchange,
    binary.zeiss,
]
FRAMES = {tiff.rx_solutions: tiff.Y_UP, tiff.rtk: tiff.Y_UP}
TEXT = {".xtekct", ".ang", ".txt", ".log", ".csv", ".pca", ".geom", ".xml", ".json"}


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Probe 1 (größer) [a]"
    path.mkdir()
    return path


def text_files(folder):
    return [path for path in folder.iterdir() if path.suffix in TEXT]


@pytest.mark.parametrize("save", DESCRIBED_IN_TEXT + CONTAINERS)
def test_the_folder_gives_the_phantom_and_so_does_its_scan_file(save, folder, tmp_path):
    scan = save(folder)
    volume, report = reconstruct(folder, tmp_path)
    assert_holds_phantom(volume, scan, FRAMES.get(save))
    if "calibration" in report:
        assert report["calibration"]["direction"] == "confirmed"
        assert any("not verified" in warning for warning in report["warnings"])
    recon("info", folder, "-o", tmp_path / "scan.toml")
    assert reconstruct(tmp_path / "scan.toml", tmp_path)[1]["hash"] == report["hash"]


@pytest.mark.parametrize("save", DESCRIBED_IN_TEXT)
def test_text_as_windows_saves_it_reads_the_same(save, folder):
    save(folder)
    clean = info(folder)
    texts = {path: path.read_text() for path in text_files(folder)}
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        for path, text in texts.items():
            title = "" if path.suffix in (".xml", ".json") else "# Maß in µm\n\n"
            path.write_text(title + text + "\n\n", encoding, newline="\r\n")
        assert info(folder) == clean


@pytest.mark.parametrize("save", [tiff.nikon_with_ctdata, tiff.waygate, tiff.flexray, tiff.rx_solutions])
def test_capitals_spaces_and_decimal_commas_read_the_same(save, folder):
    save(folder)
    clean = info(folder)["geometry"]
    for path in text_files(folder):
        if path.suffix != ".xml":
            path.write_text(re.sub(r"(\d)\.(\d)", r"\1,\2", path.read_text()).upper().replace("=", " = "))
        path.rename(path.with_name(path.name.upper()))
    assert info(folder)["geometry"] == clean


def test_the_projections_overrule_a_wrong_axis_and_direction(folder, tmp_path):
    scan = tiff.nikon(folder, Scan(step=-3), AngularStep=3, ObjectOffsetX=0.5)
    volume, report = reconstruct(folder, tmp_path)
    assert_holds_phantom(volume, scan)
    assert report["calibration"]["direction"] == "reversed"


@pytest.mark.parametrize("old_keys", [False, True])
def test_old_and_new_nikon_keys_give_one_axis(old_keys, folder):
    scan = tiff.nikon(folder, old_keys=old_keys)
    assert info(folder)["geometry"]["axis_fallback_px"] == pytest.approx(scan.axis_column)


def test_a_nikon_axis_may_lean_along_the_beam(folder, tmp_path):
    scan = Scan()
    leaning = scan.vectors()[0] @ turn_about(0, 2).T
    vectors = [leaning @ turn_about(2, angle).T for angle in scan.angles]
    tiff.nikon(folder, scan, vectors=vectors, ObjectTilt=2)
    assert_holds_phantom(reconstruct(folder, tmp_path)[0], scan)


def test_a_remark_is_a_note_and_no_warning(folder):
    tiff.nikon_with_ang(folder)
    found = info(folder)
    assert any("though AngularStep" in note for note in found["notes"])
    assert not any("AngularStep" in warning for warning in found["warnings"])


def test_nikons_beam_hardening_terms_are_applied(folder, tmp_path):
    scan = tiff.nikon(folder, CoefX4=0, CoefX3=0, CoefX2=0.25, CoefX1=0.75, CoefX0=0, Scale=1.32)
    hardened = 2 * np.sqrt(0.75**2 + scan.line_integrals() / 1.32) - 1.5
    tiff.save_series(folder, "part_%04d.tif", np.rint(WHITE * np.exp(-hardened)).astype("u2")[:, :, ::-1], 1)
    volume, report = reconstruct(folder, tmp_path)
    assert_holds_phantom(volume, scan)
    assert any("[0, 0.99, 0.33]" in note for note in report["scan"]["notes"])
    plain = info(folder, "--set", "corrections.beam_hardening=[0, 1]")
    assert not any("hardening" in note for note in plain["notes"])


def test_varians_panel_may_be_offset_and_sag(folder, tmp_path):
    sag = np.sin(np.radians(2 * Scan().angles))[:, None] * (1.5, -1)
    scan = binary.varian(folder, "GantryRtn", sag + np.array([0, 3.5]))
    assert_holds_phantom(reconstruct(folder, tmp_path)[0], scan)


def test_zeiss_centre_shift_gives_the_axis(folder):
    scan = binary.zeiss(folder)
    assert info(folder)["geometry"]["axis_fallback_px"] == pytest.approx(scan.axis_column)


def test_a_zeiss_scan_that_was_stopped_early_is_read_to_its_end(folder, tmp_path):
    scan = binary.zeiss(folder, lambda images: images[:99], {"ImageInfo/ImagesTaken": np.array(99, "<u4")})
    volume, report = reconstruct(folder, tmp_path)
    assert_holds_phantom(volume, scan)
    assert any("after 99 of 120" in warning for warning in report["warnings"])


@pytest.mark.parametrize("log", ["bone_.log", "whole.log"])
def test_bruker_images_that_have_been_moved_are_not_moved_again(log, folder):
    tiff.bruker_with_transform(folder)
    shutil.copy(folder / "bone_.log", folder / "whole.log")
    assert "shifts_px" in info(folder / log)["geometry"]
    edit(folder / "bone_.log", rb"\Z", b"TS modified at=January27,15:12:02 ---  121 of 121 projections\n")
    assert "shifts_px" not in info(folder / log)["geometry"]


def test_a_bruker_table_that_has_lost_its_first_row_is_refused(folder, tmp_path):
    tiff.bruker_with_transform(folder)
    edit(folder / "bone__2DTransform.csv", b"\n0, .*", b"")
    assert "start at 0" in refusal(folder, tmp_path)


def test_flexray_scan_settings_without_angles_take_those_beside_them(folder):
    tiff.flexray(folder)
    whole = info(folder)["geometry"]
    tiff.flexray_xre(folder)
    settings = folder / "scan settings.txt"
    settings.write_text(settings.read_text().partition("Start angle")[0])
    assert info(settings)["geometry"] == whole


def test_set_overrides_a_scanners_file_and_ends_its_warning(folder):
    tiff.nikon(folder)
    assert any("mirrored" in warning for warning in info(folder)["warnings"])
    changed = info(folder, "--set", "projections.flip_columns=false", "--set", "geometry.source_to_axis_mm=90")
    assert changed["geometry"]["source_to_axis_mm"] == 90
    assert not any("mirrored" in warning for warning in changed["warnings"])


@pytest.mark.parametrize(
    ("save", "last"), [(tiff.nikon, "*_011[89].tif"), (tiff.bruker, "*00011[89].tif"), (binary.elekta, "0011[89]*")]
)
def test_a_wrong_count_gives_both_numbers(save, last, folder, tmp_path):
    save(folder)
    for path in [*folder.glob(last), *folder.glob(last.replace("11[89]", "120"))]:
        path.unlink()
    message = refusal(folder, tmp_path)
    assert "120" in message
    assert re.search(r"\b11[78]\b", message)


def edit(path, old, new):
    path.write_bytes(re.sub(old, new, path.read_bytes(), count=1))


@pytest.mark.parametrize(
    ("save", "name", "row"),
    [(tiff.rx_solutions, "geom.csv", b".*00050.*\n"), (binary.elekta, "_Frames.xml", b"<Frame>.*")],
)
def test_a_table_that_lacks_a_row_is_not_taken_for_a_closing_view(save, name, row, folder, tmp_path):
    save(folder)
    edit(folder / name, row, b"")
    assert re.search("119 .* 120 images", refusal(folder, tmp_path))


def add_monitor(folder):
    with h5py.File(folder / "sample.nx", "a") as file:
        file["entry0000/control/data"] = np.linspace(1, 2, 124)


def move_nxtomo_sample(folder, millimetres):
    with h5py.File(folder / "sample.nx", "a") as file:
        binary.save_quantity(file, "entry0000/sample/x_translation", np.linspace(0, 1000 * millimetres, 124), "um")


def crop_rx_images(folder):
    for path in (folder / "Proj").glob("img_*.tif"):
        tifffile.imwrite(path, tifffile.imread(path)[4:-4])


def add_dicom_tag(folder, **tags):
    data = pydicom.dcmread(folder / "spin.dcm")
    data.update(tags)
    data.save_as(folder / "spin.dcm")


@pytest.mark.parametrize(
    ("save", "change", "words"),
    [
        (tiff.bruker, lambda f: (f / "bone_00000000.tif").unlink(), "counts from 0"),
        (tiff.flexray, lambda f: (f / "scan_000120.tif").unlink(), "120 images are taken for all"),
        (tiff.walnut, lambda f: (f / "scan_000120.tif").unlink(), "wrongly paired"),
        (tiff.nikon_with_ang, lambda f: (f / "part.ang").write_text("Proj Angle\n"), "even steps"),
        (tiff.rx_solutions, lambda f: edit(f / "unireconstruction.xml", b'X="0.2"', b'X="0.18"'), "cropped"),
        (
            binary.varian,
            lambda f: shutil.copytree(f / "Calibrations/Air-Full", f / "Calibrations/Air-Half"),
            "Air-Half",
        ),
        (binary.nxtomo, add_monitor, "control/data"),
        (binary.dicom_frames, lambda f: add_dicom_tag(f, PhotometricInterpretation="MONOCHROME1"), "MONOCHROME1"),
    ],
)
def test_a_doubt_is_a_warning(save, change, words, folder):
    save(folder)
    change(folder)
    assert any(words in warning for warning in info(folder)["warnings"])


@pytest.mark.parametrize(
    ("save", "change", "words"),
    [
        (binary.dicom_frames, lambda f: add_dicom_tag(f, PixelIntensityRelationship="DISP"), "marked as DISP"),
        (binary.dicom_frames, lambda f: add_dicom_tag(f, PositionerSecondaryAngle=[0, 9]), "no circle"),
        (binary.rt_images, lambda f: add_dicom_tag(f, XRayImageReceptorTranslation=[0, 400, -500]), "400 mm along"),
        (binary.nxtomo, lambda f: move_nxtomo_sample(f, 1), "x_translation moves"),
        (tiff.rx_solutions, crop_rx_images, "cropped"),
        (
            lambda f: None,
            lambda f: binary.zeiss(f, more={"ImageInfo/StoRADistance": np.linspace(-90, -99, 120, dtype="<f4")}),
            "no plain circle",
        ),
    ],
)
def test_what_is_sure_to_give_a_wrong_volume_is_refused_but_can_be_looked_at(save, change, words, folder, tmp_path):
    save(folder)
    change(folder)
    assert words in refusal(folder, tmp_path)
    assert any(words in warning for warning in info(folder)["warnings"])


def test_a_stage_that_only_trembles_is_taken_to_stand_still(folder):
    binary.nxtomo(folder)
    clean = info(folder)["warnings"]
    move_nxtomo_sample(folder, 0.001)
    assert info(folder)["warnings"] == clean


def test_a_panel_that_is_raised_meets_the_central_ray_lower_down(folder):
    scan = binary.rt_images(folder)
    add_dicom_tag(folder, XRayImageReceptorTranslation=[0, 4 * scan.pitch, -500])
    assert info(folder)["geometry"]["central_row_px"] == pytest.approx((scan.rows - 1) / 2 + 4)


def test_odd_bytes_a_path_on_the_scanner_and_a_preset_beside_it_do_no_harm(folder):
    tiff.nikon(folder)
    clean = info(folder)
    edit(folder / "part.xtekct", b"InputFolderName=", rb"InputFolderName=D:\\CT\\part\nOperatorID=" + b"\x81\x90")
    (folder / "part.xtekct").write_bytes((folder / "part.xtekct").read_bytes() + b"\0")
    (folder / "study.toml").write_text("[corrections]\nrings = true\n")
    assert info(folder) == clean


def helical_vectors(scan, feed_mm):
    vectors = scan.vectors()
    vectors[:, :2, 2] += feed_mm * (scan.angles - scan.angles.mean())[:, None] / 360
    return vectors


def test_a_helical_file_opens_with_its_feed_measured(folder, tmp_path):
    scan = Scan(views=480)
    tiff.nikon(folder, scan, vectors=helical_vectors(scan, -7))
    (folder / "part.xtekct").rename(folder / "part.xtekhelixct")
    volume, report = reconstruct(folder, tmp_path)
    assert report["scan"]["geometry"]["feed_per_turn_mm"] == pytest.approx(-7, abs=0.03)
    assert_holds_phantom(volume, scan)


def test_several_scans_are_listed(folder, tmp_path):
    tiff.nikon(folder)
    scan = tiff.waygate(folder)
    message = refusal(folder, tmp_path)
    assert "part.xtekct" in message
    assert "cast.pca" in message
    assert_holds_phantom(reconstruct(folder / "cast.pca", tmp_path)[0], scan)


def test_a_connected_scan_names_its_parts(folder):
    tiff.bruker(folder, "leg~01", **{"Number of connected scans": 3})
    assert any("leg~00.log, leg~01.log, leg~02.log" in warning for warning in info(folder)["warnings"])


@pytest.mark.parametrize("direction", [1, -1])
def test_connected_scans_are_joined_whichever_way_their_positions_count(direction, folder, tmp_path):
    whole = Scan(rows=40)
    for number, height in enumerate((-3, 0, 3)):
        part = whole.but(balls=tuple(((x, y, z - height / whole.radius), *rest) for (x, y, z), *rest in whole.balls))
        keys = {"Number of connected scans": 3, "Scanning position": f"{20 + direction * height} mm"}
        tiff.bruker(folder, f"leg~{number:02}", part, np.zeros((whole.views, 2)), **keys)
    volume, _ = reconstruct(folder, tmp_path)
    assert len(volume.values) > 60
    assert_holds_phantom(volume, whole)


@pytest.mark.parametrize("with_pixel_size", [True, False])
@pytest.mark.parametrize("views", [90, 180])
def test_a_file_with_no_source_is_a_parallel_beam(views, with_pixel_size, folder, tmp_path):
    scan = Scan(views=views, step=2, sod=1e6, sdd=1e6 + 1, pitch=0.2 if with_pixel_size else 1)
    with h5py.File(folder / "sample.h5", "w") as file:
        file["exchange/data"] = scan.counts()
        file["exchange/data_white"] = np.full((1, scan.rows, scan.columns), WHITE, np.uint16)
        file["exchange/theta"] = scan.angles
        if with_pixel_size:
            binary.save_quantity(file, "measurement/instrument/detector/actual_pixel_size_x", 200, "um")
    volume, report = reconstruct(folder, tmp_path)
    assert report["scan"]["geometry"]["beam"] == "parallel"
    assert (b'"pixel"' in (tmp_path / "out.nrrd").read_bytes()[:1000]) != with_pixel_size
    assert_holds_phantom(volume, scan)


def test_the_camera_is_found_among_diamonds_devices(folder, tmp_path):
    scan = Scan(views=90, step=2, sod=1e6, sdd=1e6 + 1, pitch=1)
    frames = np.concatenate([np.full((1, scan.rows, scan.columns), WHITE, np.uint16), scan.counts()])
    with h5py.File(folder / "k11.nxs", "w") as file:
        for device, data in {"EtherCAT": h5py.ExternalLink("absent.h5", "/data"), "imaging": frames}.items():
            file[f"entry/instrument/{device}/data"] = data
            file[f"entry/instrument/{device}/image_key"] = [1, *[0] * scan.views]
            file[f"entry/{device}/theta_value"] = [0, *scan.angles]
    assert_holds_phantom(reconstruct(folder, tmp_path)[0], scan)


def test_a_file_that_is_no_scan_points_to_the_one_that_is(folder, tmp_path):
    tiff.nikon_with_ang(folder)
    assert re.search("only the angles.*Open .*part.xtekct", refusal(folder / "part.ang", tmp_path))


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (binary.zeiss, "rock.txrm"),
        (binary.nxtomo, "sample.nx"),
        (binary.dicom_frames, "spin.dcm"),
        (binary.dicom_series, "IM21"),
        (binary.varian, "Acquisitions/77/Proj_00003.xim"),
        (binary.elekta, "00003.1.3.46.his"),
        (tiff.rtk, "geometry.xml"),
        (tiff.ctsimu, "toy.json"),
        (tiff.nikon, "part.xtekct"),
    ],
)
def test_a_cut_off_file_is_refused_by_name(save, name, folder, tmp_path):
    save(folder)
    whole = (folder / name).read_bytes()
    for share in (0.3, 0.6):
        (folder / name).write_bytes(whole[: int(share * len(whole))])
        assert (folder / name).name in refusal(folder, tmp_path)


@pytest.mark.parametrize(("name", "frame"), [("out.xml", tiff.Y_UP), ("out.geom", None)])
def test_written_geometry_is_for_the_images_as_stored(name, frame, folder, tmp_path):
    scan = tiff.nikon(folder)
    assert "calibrate" in recon("info", folder, "-o", folder / name, status=2).stderr
    recon("calibrate", folder, "-o", folder / name)
    (folder / "Flat_0001.tif").unlink()
    pitch = ["--set", f"geometry.pixel_mm={scan.pitch}"] if name == "out.xml" else []
    volume, _ = reconstruct(folder / name, tmp_path, "--set", "projections.files=part_????.tif", *pitch)
    assert_holds_phantom(volume, scan, frame)
    if name == "out.geom":
        stored = scan.vectors() * np.array([1, 1, -1, 1])[:, None]
        assert np.loadtxt(folder / name)[:, :3] == pytest.approx(stored[:, 0], abs=0.5)
