"""These functions save scans in the formats that have images of their own kind."""

import struct
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import pydicom
from phantom import Scan


def save_dicom(path, scan, images, series="1.2.3", **tags):
    data = pydicom.Dataset()
    data.SOPClassUID = pydicom.uid.XRayAngiographicImageStorage
    data.SeriesInstanceUID = series
    data.DistanceSourceToPatient, data.DistanceSourceToDetector = scan.sod, scan.sdd
    data.ImagerPixelSpacing = [scan.pitch, scan.pitch]
    data.set_pixel_data(images, "MONOCHROME2", 16)
    data.update(tags)
    data.save_as(path, enforce_file_format=True)


def positioner_vectors(scan, secondary=0, isocentre=None):
    """The frame is the patient's. By PS3.3 C.8.7.5.1.2, the angles are the detector's, from the chest towards the left
    hand, and then towards the head. The detector is seen from behind. `isocentre` is a column and a row of it."""
    primary, raised = np.radians(scan.angles), np.radians(secondary)
    level = np.stack([np.sin(primary), -np.cos(primary), 0 * primary], 1)
    head = np.array([0, 0, 1])
    to_detector = np.cos(raised) * level + np.sin(raised) * head
    up = np.cos(raised) * head - np.sin(raised) * level
    u, v = scan.pitch * np.cross(up, to_detector), -scan.pitch * up
    middle = np.array([scan.columns - 1, scan.rows - 1]) / 2
    across, down = (scan.axis_offset, 0) if isocentre is None else isocentre - middle
    return np.stack([-scan.sod * to_detector, (scan.sdd - scan.sod) * to_detector - across * u - down * v, u, v], 1)


def save_spin(folder, scan, images, **tags):
    tags |= {"PositionerPrimaryAngle": scan.first, "PositionerPrimaryAngleIncrement": list(scan.angles - scan.first)}
    save_dicom(folder / "spin.dcm", scan, np.ascontiguousarray(images), **tags)


def dicom_series(folder):
    """The names have no extension and are out of order, and an image of another series lies among them."""
    scan = Scan(first=-100)
    for n, image in enumerate(scan.counts(positioner_vectors(scan))):
        save_dicom(
            folder / f"IM{n * 7 % 120}", scan, image, InstanceNumber=n + 1, PositionerPrimaryAngle=scan.angles[n]
        )
    save_dicom(folder / "IM500", scan, image, "1.2.4", InstanceNumber=1, PositionerPrimaryAngle=0)
    return scan


def dicom_frames(folder):
    scan = Scan(first=-100)
    save_spin(folder, scan, scan.counts(positioner_vectors(scan)))
    return scan


def rt_images(folder):
    """By IEC 61217, the gantry's angle is the source's, and the image is the view from there."""
    scan = Scan()
    exposures = [pydicom.Dataset() for _ in scan.angles]
    for exposure, angle in zip(exposures, scan.angles, strict=True):
        exposure.GantryAngle = angle
    save_dicom(folder / "spin.dcm", scan, scan.counts(), ExposureSequence=exposures)
    return scan


def lossless_jpeg(image):
    return imagecodecs.jpeg8_encode(image, lossless=True, bitspersample=8 * image.itemsize)


DICOM_CODECS = {
    "rle": (pydicom.uid.RLELossless, None),
    "jpeg": (pydicom.uid.JPEGLosslessSV1, lossless_jpeg),
    "jpeg-ls": (pydicom.uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    "jpeg-2000": (pydicom.uid.JPEG2000Lossless, partial(imagecodecs.jpeg2k_encode, codecformat="j2k")),
}


def pack_dicom(path, codec, edit=lambda frames: frames, fragments=1):
    data = pydicom.dcmread(path)
    syntax, encode = DICOM_CODECS[codec]
    if encode:
        frames = [encode(image) for image in data.pixel_array.reshape(-1, data.Rows, data.Columns)]
        data.file_meta.TransferSyntaxUID = syntax
    else:
        data.compress(syntax)
        frames = list(pydicom.encaps.generate_frames(data.PixelData))
    data.PixelData = pydicom.encaps.encapsulate(edit(frames), fragments)
    data["PixelData"].VR = "OB"
    data.save_as(path)


def dicom_packed(folder, codec="rle"):
    scan = dicom_frames(folder)
    pack_dicom(folder / "spin.dcm", codec)
    return scan


def save_quantity(group, name, value, unit):
    group.create_dataset(name, data=value).attrs["units"] = unit


def save_instrument(instrument, scan):
    save_quantity(instrument, "source/distance", -scan.sod / 1000, "m")
    save_quantity(instrument, "detector/distance", scan.sdd - scan.sod, "mm")
    for axis in "xy":
        save_quantity(instrument, f"detector/{axis}_pixel_size", 1000 * scan.pitch, "um")


def nxtomo(folder):
    """The file holds a dark, a flat, the views with an invalid frame among them, and another flat."""
    scan = Scan()
    flat = scan.uneven_flat()
    views = scan.counts(white=flat, dark=500)
    frames = [0 * flat + 500, flat + 500, *views[:50], 0 * flat, *views[50:], flat + 500]
    with h5py.File(folder / "sample.nx", "w") as file:
        entry = file.create_group("entry0000")
        entry.attrs["NX_class"] = "NXentry"
        entry["definition"] = "NXtomo"
        entry.create_dataset("instrument/detector/data", data=np.array(frames, np.uint16), compression="gzip")
        entry["instrument/detector/image_key"] = [2, 1, *[0] * 50, 3, *[0] * (scan.views - 50), 1]
        angles = [0, 0, *scan.angles[:50], 0, *scan.angles[50:], 0]
        save_quantity(entry, "sample/rotation_angle", np.radians(angles), "rad")
        save_instrument(entry["instrument"], scan)
    return scan


def data_exchange(folder):
    scan = Scan()
    flat = scan.uneven_flat()
    with h5py.File(folder / "sample.h5", "w") as file:
        file["exchange/data"] = scan.counts(white=flat, dark=500)
        file["exchange/data_white"] = np.array([flat + 500] * 2, np.uint16)
        file["exchange/data_dark"] = np.full((2, *flat.shape), 500, np.uint16)
        save_quantity(file, "exchange/theta", scan.angles, "degrees")
        save_instrument(file.create_group("measurement/instrument"), scan)
    return scan


def zeiss(folder, views=lambda images: images, more=None):
    """`views` changes the counts, and `more` has further streams."""
    scan = Scan()
    flat, shifts = scan.uneven_flat(), scan.wobble()
    streams = {"ReferenceData/Image": flat[::-1].astype("<f4")}
    for n, image in enumerate(views(scan.counts(scan.vectors(shifts), flat)), 1):
        streams[f"ImageData{(n + 99) // 100}/Image{n}"] = np.rint(image[::-1]).astype("<u2")
    whole = {"NoOfImages": scan.views, "ImageWidth": scan.columns, "ImageHeight": scan.rows, "DataType": 5}
    real = {"Angles": -scan.angles, "PixelSize": 1000 * scan.voxel}
    real |= {"StoRADistance": [-scan.sod] * scan.views, "DtoRADistance": [scan.sdd - scan.sod] * scan.views}
    streams |= {f"ImageInfo/{name}": np.array(value, "<u4") for name, value in whole.items()}
    streams |= {f"ImageInfo/{name}": np.array(value, "<f4") for name, value in real.items()}
    streams |= {"Alignment/X-Shifts": -shifts[:, 0].astype("<f4"), "Alignment/Y-Shifts": shifts[:, 1].astype("<f4")}
    # This is the shift that brings the axis to the middle.
    streams |= {"ReconSettings/CenterShift": np.array(-scan.axis_offset, "<f4")} | (more or {})
    with tempfile.TemporaryDirectory() as tree:
        for name, values in streams.items():
            path = Path(tree, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(values.tobytes())
        storages = sorted({name.split("/")[0] for name in streams})
        subprocess.run(["gsf", "createole", folder / "rock.txrm", *storages], cwd=tree, check=True, capture_output=True)
    return scan


def packed_xim_pixels(image):
    width, flat = image.shape[1], image.astype(np.int64).ravel()
    differences = flat[width + 1 :] - flat[width:-1] - flat[1:-width] + flat[: -width - 1]
    codes = (np.abs(differences) > 127).astype(int) + (np.abs(differences) > 32767)
    used = np.arange(4) < 2 ** codes[:, None]
    pixels = flat[: width + 1].astype("<i4").tobytes()
    pixels += differences.astype("<i4").view(np.uint8).reshape(-1, 4)[used].tobytes()
    table = (np.pad(codes, (0, -len(codes) % 4)).reshape(-1, 4) @ [1, 4, 16, 64]).astype(np.uint8).tobytes()
    return sized(table) + sized(pixels) + struct.pack("<i", 4 * image.size)


def sized(data):
    return struct.pack("<i", len(data)) + data


def save_xim(path, image, compressed, **properties):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = b"VMS.XI\0\0" + struct.pack("<6i", 3, image.shape[1], image.shape[0], 32, 4, compressed)
    data += packed_xim_pixels(image) if compressed else sized(image.astype("<i4").tobytes())
    data += struct.pack("<4i", 2, 11, 12, len(properties) + 1) + sized(b"Label") + struct.pack("<i", 2) + sized(b"kV")
    for name, value in properties.items():
        data += sized(name.encode()) + struct.pack("<id", 1, value)
    path.write_bytes(data)


def varian(folder, angle="KVSourceRtn", offsets_px=(0, 0)):
    """The tube's output varies, and the last frame is empty. As in RTK's reader, the source stands at 180 degrees
    less KVSourceRtn from the patient's front, and the panel's offsets run with the stored columns and rows."""
    scan = Scan()
    flat = 3 * scan.uneven_flat()
    output = np.random.default_rng(2).uniform(0.6, 1, scan.views)
    offsets = np.broadcast_to(offsets_px, (scan.views, 2)) - (scan.axis_offset, 0)
    vectors = scan.but(axis_offset=0).vectors()
    vectors[:, 1] += offsets[:, :1] * vectors[:, 2] + offsets[:, 1:] * vectors[:, 3]
    for n, image in enumerate(np.exp(-scan.line_integrals(vectors)) * flat * output[:, None, None]):
        properties = {angle: (180 - scan.angles[n] - 90 * (angle == "GantryRtn")) % 360}
        properties |= dict(zip(("KVDetectorLat", "KVDetectorLng"), offsets[n] * scan.pitch / 10, strict=True))
        path = folder / f"Acquisitions/77/Proj_{n:05}.xim"
        save_xim(path, np.rint(image), n % 2, KVNormChamber=800 * output[n], **properties)
    save_xim(folder / f"Acquisitions/77/Proj_{scan.views:05}.xim", np.zeros((0, 0)), False)
    save_xim(folder / "Calibrations/Air-Full/FilterBowtie.xim", flat, True, KVNormChamber=800)
    save_xim(folder / "Calibrations/Air-Full/Filter.xim", 2 * flat, True, KVNormChamber=800)
    tags = {"SAD": scan.sod, "SID": scan.sdd, "ImagerSizeX": scan.columns, "ImagerSizeY": scan.rows}
    tags |= {"ImagerResX": scan.pitch, "ImagerResY": scan.pitch, "ImagerLat": -scan.axis_offset * scan.pitch}
    (folder / "Scan.xml").write_text(
        '<Scan xmlns="urn:scan" Version="2.0"><Acquisitions><Bowtie>Full</Bowtie>\n'
        + "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in tags.items())
        + "</Acquisitions></Scan>\n"
    )
    return scan


def elekta(folder):
    scan = Scan(rows=72, sod=1000, sdd=1536, pitch=409.6 / 72, first=-180)
    shifts = scan.wobble()
    header = struct.pack("<HH6xH5H10xH", 0x7000, 68, 32, 1, 1, scan.columns, scan.rows, 1, 4).ljust(100, b"\0")
    frames = ""
    for n, image in enumerate(scan.counts(scan.vectors(shifts), 65535)):
        (folder / f"{n + 1:05}.1.3.46.his").write_bytes(
            header + (65536 - image[::-1].astype(int)).astype("<u2").tobytes()
        )
        across, down = (shifts[n] + (scan.axis_offset, 0)) * scan.pitch
        frames += f"<Frame><GantryAngle>{scan.angles[n]}</GantryAngle><UCentre>{across}</UCentre>"
        frames += f"<VCentre>{-down}</VCentre></Frame>\n"
    (folder / "_Frames.xml").write_text(f"<ProjectionSet><Frames>\n{frames}</Frames></ProjectionSet>\n")
    return scan
