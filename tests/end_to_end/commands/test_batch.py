"""A run of --batch writes and prints what was asked for, and leaves nothing behind when it fails."""

import itertools
import json
import signal

import imagecodecs
import nrrd
import pytest
from program import DEVICE, PROGRAM, names_in, recon, run, running, sets
from volumes import read_nrrd


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.nrrd"


@pytest.fixture
def batch(small_scan, out):
    return ["--batch", small_scan, "-o", out, "--device", DEVICE]


def xxh128(blocks, folder):
    """xxHash's own program gives the digest of each block."""
    files = [folder / f"block{n}" for n in range(len(blocks))]
    for file, block in zip(files, blocks, strict=True):
        file.write_bytes(block)
    return [bytes.fromhex(line.split()[0]) for line in run("xxhsum", "-H2", *files, check=True).stdout.splitlines()]


def test_it_writes_the_volume_the_report_and_the_preview(batch, out, tmp_path):
    done = recon(*batch, "--report", tmp_path / "report.json", "--preview", tmp_path / "preview.png")
    devices = json.loads(recon("devices", "--json").stdout)["devices"]
    device = next(each for each in devices if each["name"].startswith(DEVICE))
    assert "full turn" in done.stderr and f"{device['name']} ({device['kind']})" in done.stderr

    digests = xxh128([image.tobytes() for image in read_nrrd(out).values], tmp_path)
    (volume_hash,) = xxh128([b"".join(digests)], tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["hash"] == volume_hash.hex() and volume_hash.hex() in done.stdout
    assert report["scan"]["volume"]["size"] == [39, 39, 32]
    assert report["device_kind"] == device["kind"]
    assert report["seconds"]["total"] >= report["seconds"]["startup"]

    picture = imagecodecs.png_decode((tmp_path / "preview.png").read_bytes())
    rows, columns = picture.shape
    assert columns > 3 * rows

    def grey(x, y):
        return int(picture[round(rows / 2 * (1 - y)), round(rows / 2 * (1 + x))])

    # The phantom's dark insert is at -x, +y, so at the upper left of the first panel.
    assert grey(-0.18, 0.46) + 30 < min(grey(-0.18, -0.46), grey(0.18, 0.46))


def test_it_can_be_quiet_or_print_json_or_a_bar(batch):
    quiet = recon(*batch, "--quiet")
    assert quiet.stdout + quiet.stderr == ""

    done = recon(*batch, "--force", "--progress", "json", *sets("reconstruction.iterations=3"))
    events = [json.loads(line)["event"] for line in done.stderr.splitlines()]
    assert [event for event, _ in itertools.groupby(events)] == ["measure", "warning", "start", "progress", "done"]

    # Reading the stream as text would turn the carriage return into a line feed.
    bar = run(PROGRAM, *batch, "--force", "--progress", "bar", errors=None)
    assert b"\r[##############################] 100%" in bar.stderr


def test_the_settings_in_the_volume_make_it_again(batch, out):
    recon(*batch, *sets("reconstruction.filter=cosine", "geometry.axis_tilt_deg=0.3"))
    first = out.read_bytes()
    sections = json.loads(nrrd.read_header(str(out))["recon_settings"])
    settings = [f"{name}.{key}={json.dumps(value)}" for name, keys in sections.items() for key, value in keys.items()]
    recon(*batch, "--force", *sets(*settings))
    assert out.read_bytes() == first


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind_and_keeps_the_earlier_file(batch, out, tmp_path, sent):
    out.write_text("earlier result")
    endless = ["--force", "--repeat", 1000, "--report", tmp_path / "report.json", *sets("volume.voxel_mm=0.05")]
    with running(*batch, *endless, "--progress", "json", until='"progress"') as process:
        process.send_signal(sent)
        assert "cancelled" in process.stderr.read()
        assert process.wait() == -sent
    assert names_in(tmp_path) == ["out.nrrd", "scan"]
    assert out.read_text() == "earlier result"


def test_a_failed_write_is_status_3(batch, out, tmp_path):
    done = run("sh", "-c", 'ulimit -f 100; exec "$@"', "sh", PROGRAM, *batch)
    assert done.returncode == 3 and f"cannot write {out}" in done.stderr
    assert names_in(tmp_path) == ["scan"]


def test_bad_input_is_status_2(batch, small_scan, tmp_path):
    for options, words in [
        (["--memory-limit", "1.5KiB"], "least that works"),
        (["--memory-limit", "lots"], "--memory-limit"),
        (["--threads", 0], "--threads"),
        (["--preview", tmp_path / "p.jpg"], ".png"),
        (["--report", small_scan / "../out.nrrd"], "name of its own"),
        (["--force", "--report", small_scan / "scan.toml"], "one of the inputs"),
        (["--set", "geometry.axis_column_px=auto", "--memory-limit", "100KiB"], "to be measured is"),
    ]:
        assert words in recon(*batch, *options, status=2).stderr
    assert names_in(tmp_path) == ["scan"]
