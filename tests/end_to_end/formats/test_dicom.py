"""DICOM's encodings: each gives the pixels that were put in, or a refusal."""

import struct

import imagecodecs
import nrrd
import numpy as np
import pydicom
import pytest
from binary_scanners import DICOM_CODECS, pack_dicom
from program import recon
from pydicom import uid

PLAIN = [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian]


def noise(kind="u2", low=0, high=60000):
    return np.random.default_rng(1).integers(low, high, (3, 21, 23)).astype(kind)


def dataset(**tags):
    data = pydicom.Dataset()
    data.update(tags)
    return data


def save(path, images, syntax=uid.ExplicitVRLittleEndian, words=True, undefined=False, **tags):
    frames, rows, columns = images.shape
    bits = 8 * images.itemsize
    data = dataset(SOPClassUID=uid.XRayAngiographicImageStorage, SOPInstanceUID="1.2.3", SamplesPerPixel=1)
    data.update({"NumberOfFrames": frames, "Rows": rows, "Columns": columns, "BitsAllocated": bits, "BitsStored": bits})
    data.update({"PixelRepresentation": int(images.dtype.kind == "i"), "PhotometricInterpretation": "MONOCHROME2"})
    data.update(tags)
    order = "<" if syntax.is_little_endian else ">"
    data.add_new("PixelData", "OW" if words else "OB", images.astype(images.dtype.newbyteorder(order)).tobytes())
    for element in data.iterall():
        for part in [element, *element.value] if element.VR == "SQ" else []:
            part.is_undefined_length = part.is_undefined_length_sequence_item = undefined
    data.file_meta = pydicom.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite(path, data, enforce_file_format=True)
    return path


def assert_holds(path, images):
    nrrd.write(str(path.with_suffix(".nrrd")), images.astype("f8").T)
    assert recon("diff", path, path.with_suffix(".nrrd")).stderr == ""


def refusal_of(path):
    return recon("diff", path, path, status=2).stderr


@pytest.fixture
def path(tmp_path):
    return tmp_path / "spin.dcm"


@pytest.mark.parametrize("kind", ["u1", "i2", "u4"])
@pytest.mark.parametrize("syntax", PLAIN)
def test_plain_pixels(path, syntax, kind):
    assert_holds(save(path, noise(kind), syntax, words=kind != "u1"), noise(kind))


@pytest.mark.parametrize("undefined", [False, True])
@pytest.mark.parametrize("syntax", PLAIN)
def test_what_sequences_say(path, syntax, undefined, monkeypatch):
    """The rescaling counts, but not another image's size, an icon, or a private or deep sequence."""
    monkeypatch.setenv("DCMDICTPATH", str(path.with_name("absent.dic")))  # An installed program has no dictionary file.
    scale = dataset(PixelValueTransformationSequence=[dataset(RescaleSlope=2, RescaleIntercept=-5)])
    other = dataset(Rows=2, Columns=2)
    other.private_block(9, "maker", create=True).add_new(1, "SQ", [dataset(RescaleSlope=7)])
    deep = dataset(RescaleSlope=3)
    for _ in range(4):
        deep = dataset(ContentSequence=[deep])
    tags = {
        "ContentSequence": [deep],
        "ReferencedImageSequence": [other],
        "IconImageSequence": [dataset(RescaleSlope=9)],
    }
    save(path, noise(), syntax, undefined=undefined, SharedFunctionalGroupsSequence=[scale], **tags)
    assert_holds(path, 2.0 * noise() - 5)


@pytest.mark.parametrize("codec", [None, "rle"])
def test_a_sign_below_the_top_bit(path, codec):
    images = noise("i2", -2048, 2048)
    save(path, images & 0xFFF, BitsStored=12, HighBit=11)
    if codec:
        pack_dicom(path, codec)
    assert_holds(path, images)


@pytest.mark.parametrize("fragments", [1, 3])
@pytest.mark.parametrize("codec", DICOM_CODECS)
def test_packed_frames(path, codec, fragments):
    pack_dicom(save(path, noise()), codec, fragments=fragments)
    assert_holds(path, noise())


@pytest.mark.parametrize("codec", DICOM_CODECS)
def test_packed_frames_of_8_bits(path, codec):
    pack_dicom(save(path, noise("u1"), words=False), codec)
    assert_holds(path, noise("u1"))
    if codec != "rle":
        data = pydicom.dcmread(path)
        data.BitsAllocated = 16
        data.save_as(path)
        assert_holds(path, noise("u1"))


@pytest.mark.parametrize(("kind", "bits"), [("u1", 8), ("u2", 12)])
def test_lossy_jpeg_is_read_unless_its_data_end_early(path, kind, bits):
    images = noise(kind, high=1 << bits)
    frames = [imagecodecs.jpeg8_encode(image, level=90, bitspersample=bits) for image in images]
    pack_dicom(save(path, images, words=bits > 8), "jpeg", lambda _: frames)
    assert_holds(path, np.array([imagecodecs.jpeg8_decode(frame) for frame in frames]))
    pack_dicom(save(path, images, words=bits > 8), "jpeg", lambda _: [frame[:-60] + frame[-2:] for frame in frames])
    assert "damaged" in refusal_of(path)


@pytest.mark.parametrize("codec", ["jpeg", "jpeg-ls", "jpeg-2000"])
def test_a_frame_that_is_smaller_than_the_file_states(path, codec):
    smaller = DICOM_CODECS[codec][1](noise()[0, :9])
    pack_dicom(save(path, noise()), codec, lambda frames: [frames[0], smaller, frames[2]])
    assert "damaged" in refusal_of(path)


@pytest.mark.parametrize("syntax", PLAIN)
def test_a_file_that_states_no_syntax(path, syntax):
    whole = save(path, noise(), syntax).read_bytes()
    path.write_bytes(whole.replace(b"\2\0\x10\0UI", b"\2\0\x11\0UI"))
    assert_holds(path, noise())


@pytest.mark.parametrize("codec", [None, "jpeg"])
def test_what_follows_the_pixels_does_not_count(path, codec):
    save(path, noise())
    if codec:
        pack_dicom(path, codec)
    path.write_bytes(path.read_bytes() + bytes(200_001))
    assert_holds(path, noise())


def test_a_codestream_with_fewer_bits_than_the_file_states(path):
    images = noise(high=4096)
    frames = [imagecodecs.jpeg2k_encode(image, codecformat="j2k", bitspersample=12) for image in images]
    pack_dicom(save(path, images.astype("i2")), "jpeg-2000", lambda _: frames)
    assert_holds(path, images)


def test_bits_at_the_top_of_the_sample(path):
    assert_holds(save(path, noise("i2") & ~15, BitsStored=12, HighBit=15), noise("i2") & ~15)


@pytest.mark.parametrize("codec", DICOM_CODECS)
def test_a_frame_that_is_cut_off_or_absent(path, codec):
    pack_dicom(save(path, noise()), codec, lambda frames: [frames[0], frames[1][:-60], frames[2]])
    assert "damaged" in refusal_of(path)
    pack_dicom(save(path, noise()), codec, lambda frames: frames[1:])
    assert "claims 3 frames, but holds 2" in refusal_of(path)


def test_a_header_with_a_stretch_of_zeros(path):
    whole = save(path, noise(), uid.ImplicitVRLittleEndian, RescaleSlope="2.000000").read_bytes()
    path.write_bytes(whole.replace(struct.pack("<HHI8s", 0x28, 0x1053, 8, b"2.000000"), bytes(16)))
    assert "damaged" in refusal_of(path)


def test_pixels_without_a_type_in_a_file_with_types(path):
    whole = save(path, noise()).read_bytes()
    path.write_bytes(whole.replace(b"OW\0\0", b""))
    assert_holds(path, noise())
    path.write_bytes(whole.replace(b"OW\0\0", b"\1\2\0\0"))
    assert "damaged" in refusal_of(path)


def test_what_is_not_read_is_named(path):
    assert "deflated" in refusal_of(save(path, noise(), uid.DeflatedExplicitVRLittleEndian))
    assert "swapped pairs" in refusal_of(save(path, noise("u1"), uid.ExplicitVRBigEndian))
    pack_dicom(save(path, noise()), "rle")
    path.write_bytes(path.read_bytes().replace(uid.RLELossless.encode(), b"1.2.840.10008.1.2.7"))
    assert '"1.2.840.10008.1.2.7", which recon does not read' in refusal_of(path)
