"""zarr and an OME validator read what recon writes, and recon reads what zarr writes."""

import json
import shutil

import numcodecs
import numpy as np
import pytest
import zarr
from ome_zarr_models.v04.image import Image
from program import info, recon, sets
from zarr import codecs

import recon as package

ODD = sets("volume.size=[301,259,35]", "volume.voxel_mm=[0.04,0.05,0.3]", "volume.center_mm=[0.5,-1,0.25]")
QUICK = sets("projections.view_stride=3")
VALUES = np.random.default_rng(1).integers(0, 100, (11, 13, 17))


def voxels_of(path):
    return np.asarray(package.read_volume(path).voxels)


def halved(level):
    """An odd end counts twice, which gives the mean of the voxels that are there."""
    even = np.pad(level.astype(float), [(0, length % 2) for length in level.shape], mode="edge")
    return even.reshape([part for length in even.shape for part in (length // 2, 2)]).mean((1, 3, 5))


def save_nrrd(path, values, steps="(1,0,0) (0,1,0) (0,0,1)", origin="(0,0,0)"):
    sizes = " ".join(map(str, values.shape[::-1]))
    header = f"NRRD0004\ntype: double\ndimension: 3\nspace: left-posterior-superior\nsizes: {sizes}\n"
    header += f"space directions: {steps}\nspace origin: {origin}\nendian: little\nencoding: raw\n\n"
    path.write_bytes(header.encode() + values.astype("<f8").tobytes())
    return path


def expect_same(a, b, *options):
    found = json.loads(recon("diff", a, b, "--json", *options).stdout)
    assert found["passes"] and found["same_grid"]


def refusal(path):
    return recon("diff", path, path, status=2).stderr


@pytest.fixture(scope="module")
def plain(scan, tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "v.nrrd"
    recon("--batch", scan, "-o", path, *ODD, *QUICK)
    return path


@pytest.mark.parametrize("settings", [[], ["output.type=uint16", "output.compress=true"], ["output.type=uint8"]])
def test_a_volume_is_a_valid_pyramid_in_millimetres(scan, plain, tmp_path, settings):
    path = tmp_path / "v.ome.zarr"
    recon("--batch", scan, "-o", path, *ODD, *QUICK, *sets(*settings))
    group = zarr.open_group(path, mode="r")
    (image,) = Image.from_zarr(group).attributes.multiscales
    assert image.name == "v"
    assert [(axis.name, axis.unit) for axis in image.axes] == [(name, "millimeter") for name in "zyx"]
    levels = [group[dataset.path][:] for dataset in image.datasets]
    assert [level.shape[2] for level in levels] == [301, 151, 76, 38, 19]

    low, high = group.attrs.get("recon_window", (0, 1))
    step = (high - low) / np.iinfo(levels[0].dtype).max if settings else 1
    assert np.abs(levels[0] * step + low - voxels_of(plain)).max() <= (0.501 * step if settings else 0)
    assert np.abs(voxels_of(path) - (levels[0] * step + low)).max() < 1e-7
    for finer, coarser in zip(levels, levels[1:], strict=False):
        assert np.abs(halved(finer) - coarser).max() <= (0.5 if settings else 1e-7)

    voxel = np.array([0.3, 0.05, 0.04])
    corner = np.array([0.25, -1, 0.5]) - voxel * levels[0].shape / 2
    for number, dataset in enumerate(image.datasets):
        scale, translation = dataset.coordinateTransformations
        assert scale.scale == pytest.approx(voxel * 2**number)
        assert translation.translation == pytest.approx(corner + voxel * 2**number / 2)
    x, y, z = (corner + 2 * voxel)[::-1]
    level = save_nrrd(tmp_path / "2.nrrd", levels[2] * step + low, "(0.16,0,0) (0,0.2,0) (0,0,1.2)", f"({x},{y},{z})")
    expect_same(path / "2", level, "--tolerance", 1e-7)


TURNED = codecs.TransposeCodec(order=(1, 2, 0))
SHARDS = codecs.ShardingCodec(chunk_shape=(2, 4, 5), index_location="start", codecs=[TURNED, codecs.BytesCodec()])
WAYS = {
    "2": {"zarr_format": 2},
    "2 blosc": {"zarr_format": 2, "compressors": numcodecs.Blosc("zstd", shuffle=2), "dtype": "u2"},
    "2 zlib": {"zarr_format": 2, "compressors": numcodecs.Zlib(), "dtype": ">i2", "order": "F"},
    "2 gzip": {"zarr_format": 2, "compressors": numcodecs.GZip(), "dtype": ">f8", "chunks": (1, 13, 17)},
    "2 nested": {"zarr_format": 2, "compressors": None, "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    "3": {"dtype": "i8"},
    "3 blosc": {"compressors": codecs.BloscCodec(), "dtype": "f2", "chunks": (11, 1, 17)},
    "3 gzip": {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()], "chunks": (1, 5, 5), "dtype": "u1"},
    "3 big": {"serializer": codecs.BytesCodec(endian="big"), "filters": [TURNED, TURNED], "dtype": "u4"},
    "3 dotted": {"chunk_key_encoding": {"name": "default", "separator": "."}, "chunks": (64, 64, 64)},
    "3 shards": {"shards": (8, 10, 12)},
    "3 index first": {"serializer": SHARDS, "compressors": None, "chunks": (4, 8, 10)},
}


@pytest.mark.parametrize("way", WAYS)
def test_an_array_is_read_however_it_was_saved(tmp_path, way):
    options = {"dtype": "f4", "chunks": (4, 5, 6), "fill_value": 7} | WAYS[way]
    values = VALUES.copy()
    values[:8, :10] = 7  # These chunks get no file.
    zarr.create_array(tmp_path / "a.zarr", shape=values.shape, attributes={"a": np.nan}, **options)[:] = values
    assert np.array_equal(voxels_of(tmp_path / "a.zarr"), values)


def save_ome(path, values, version=3, unit="micrometer", **more):
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": unit} for name in "zyx"]
    steps = [{"type": "scale", "scale": [1, 1, 30, 20, 10]}, {"type": "translation", "translation": [0, 0, 5, 6, 7]}]
    image = {"axes": axes, "datasets": [{"path": "s0", "coordinateTransformations": steps}], **more}
    attributes = {"ome": {"version": "0.5", "multiscales": [image]}} if version == 3 else {"multiscales": [image]}
    zarr.create_group(path, zarr_format=version, attributes=attributes).create_array("s0", data=values)
    return path


@pytest.mark.parametrize("version", [2, 3])
def test_another_programs_image_lies_where_it_says(tmp_path, version):
    doubled = [{"type": "scale", "scale": [1, 1, 2, 2, 2]}]
    zarr.create_group(tmp_path / "a.zarr", zarr_format=version)
    image = save_ome(tmp_path / "a.zarr/0", VALUES[None, None], version, coordinateTransformations=doubled)
    expected = save_nrrd(tmp_path / "a.nrrd", VALUES, "(0.02,0,0) (0,0.04,0) (0,0,0.06)", "(0.014,0.012,0.01)")
    for name in tmp_path / "a.zarr", f"{image}/", image / "s0", image / ("zarr.json" if version == 3 else ".zattrs"):
        expect_same(name, expected)
    found = info(image)
    assert (found["size"], found["voxel_mm"], found["unit"]) == ([17, 13, 11], pytest.approx([0.02, 0.04, 0.06]), None)
    assert "records no run" in recon("--batch", image, "-o", tmp_path / "no.nrrd", status=2).stderr


def test_what_cannot_be_read_is_named(tmp_path):
    def array(name, values=VALUES, **options):
        zarr.create_array(tmp_path / name, data=values, **options)
        return tmp_path / name

    assert "2 channels" in refusal(save_ome(tmp_path / "c.zarr", np.ones((1, 2, 3, 3, 3))))
    assert "2 points in time" in refusal(save_ome(tmp_path / "t.zarr", np.ones((2, 1, 1, 3, 3))))
    assert '"parsec"' in refusal(save_ome(tmp_path / "u.zarr", VALUES[None, None], unit="parsec"))
    assert "2 x 3 x 4 x 5" in refusal(array("4.zarr", np.ones((2, 3, 4, 5))))
    assert "complex64" in refusal(array("x.zarr", VALUES.astype("c8")))
    assert '"bz2"' in refusal(array("b.zarr", zarr_format=2, compressors=numcodecs.BZ2()))
    assert '"delta"' in refusal(array("d.zarr", zarr_format=2, filters=numcodecs.Delta("i8")))
    group = zarr.create_group(tmp_path / "g.zarr")
    assert "no images" in refusal(tmp_path / "g.zarr")
    for name in "ab":
        group.create_array(name, data=VALUES)
    assert "g.zarr/a or" in refusal(tmp_path / "g.zarr")
    for shape, chunks, words in [
        ((100_000, 10_000, 10_000), (1000, 500, 500), "claims"),
        ((2000, 2000, 2000), (1, 1, 1), "chunks"),
        ((9, 9, 9), (2**30, 2**30, 2**30), "bytes in one chunk"),
    ]:
        zarr.create_array(tmp_path / "huge.zarr", shape=shape, chunks=chunks, dtype="f4", overwrite=True)
        assert words in refusal(tmp_path / "huge.zarr")


@pytest.mark.parametrize("way", ["2", "2 zlib", "2 nested", "3", "3 gzip", "3 shards", "3 index first"])
def test_a_file_that_is_cut_off_is_named(tmp_path, way):
    path = tmp_path / "a.zarr"
    zarr.create_array(path, shape=VALUES.shape, **{"dtype": "f4", "chunks": (4, 5, 6)} | WAYS[way])[:] = VALUES
    chunk = min(file for file in path.rglob("*0") if file.is_file())
    chunk.write_bytes(chunk.read_bytes()[:-5])
    assert f"{chunk} is damaged or cut off" in refusal(path)


def test_a_copy_by_zarr_is_read_but_never_replaced(scan, tmp_path):
    own, copy = tmp_path / "own.zarr", tmp_path / "copy.zarr"
    recon("--batch", scan, "-o", own, *QUICK)
    source = zarr.open_group(own, mode="r")
    group = zarr.create_group(copy, zarr_format=2, attributes=dict(source.attrs))
    nested = {"name": "v2", "separator": "/"}
    group.create_array("0", data=source["0"][:], chunks=(32, 4, 4), chunk_key_encoding=nested)
    assert group["0"].nchunks_initialized < group["0"].nchunks
    expect_same(own, copy)
    assert "never replaced" in recon("--batch", scan, "-o", copy, "--force", status=2).stderr


@pytest.fixture(scope="module")
def counts():
    """Returns the views of an off-centre rod in a parallel beam, their flats and their darks."""
    angles = np.radians(np.arange(0, 180, 3))[:, None, None]
    across = np.arange(48) - 23.5 - 6 * np.cos(angles) + np.zeros((20, 1))
    views = 100 + 9000 * np.exp(-0.05 * np.sqrt(np.maximum(100 - across**2, 0)))
    return views.astype("u2"), np.full((3, 20, 48), 9100, "u2"), np.full((2, 20, 48), 100, "u2")


PARALLEL = [f"geometry.{key}" for key in ("beam=parallel", "pixel_mm=0.1", "axis_column_px=23.5", "direction=given")]


def hash_of(scan, folder, *settings):
    recon("--batch", scan, "-o", folder / "v.zarr", "--force", *sets(*settings, *PARALLEL))
    return zarr.open_group(folder / "v.zarr", mode="r").attrs["recon_hash"]


@pytest.mark.parametrize("chunks", [(1, 20, 48), (16, 8, 16), (60, 1, 48)])
def test_projections_give_the_volume_of_other_files(counts, tmp_path, chunks):
    files, group = tmp_path / "files", zarr.create_group(tmp_path / "group.zarr")
    whole = zarr.create_group(tmp_path / "whole.zarr", zarr_format=2).create_group("exchange")
    files.mkdir()
    for values, name, exchange in zip(counts, ["views", "flats", "darks"], ["", "_white", "_dark"], strict=True):
        header = f"NRRD0004\ntype: uint16\ndimension: 3\nsizes: 48 20 {len(values)}\nendian: little\nencoding: raw\n\n"
        (files / f"{name}.nrrd").write_bytes(header.encode() + values.tobytes())
        zarr.create_array(tmp_path / "bare" / f"{name}.zarr", data=values, chunks=chunks)
        group.create_array(name, data=values, chunks=chunks)
        whole.create_array(f"data{exchange}", data=values, chunks=chunks)
    whole.create_array("theta", data=np.arange(0.0, 180, 3), attributes={"units": "deg"})

    step = "geometry.angle_step_deg=3"
    expected = hash_of(files, tmp_path, step)
    assert hash_of(tmp_path / "group.zarr", tmp_path, step) == expected
    for _ in range(2):  # The second run finds the first one's volume among the images.
        assert hash_of(tmp_path / "bare", tmp_path / "bare", step) == expected
    assert hash_of(tmp_path / "whole.zarr", tmp_path) == expected
    again = ["--batch", tmp_path / "v.zarr", "-o", tmp_path / "again.nrrd", "--force"]
    assert "the same hash" in recon(*again).stdout
    whole["data"][5] += 1
    assert "files have been changed" in recon(*again, status=1).stderr
    last = max(file for file in (tmp_path / "group.zarr/views/c").rglob("*") if file.is_file())
    last.unlink()
    assert f"there is no file {last}" in recon("info", tmp_path / "group.zarr", *sets(step, *PARALLEL)).stderr
    shutil.rmtree(tmp_path / "whole.zarr/exchange/theta")
    assert "angle" in recon("--batch", tmp_path / "whole.zarr", "-o", tmp_path / "no.nrrd", status=2).stderr
