"""recon --batch --watch, beside a scanner that the test plays."""

import csv
import json
import shutil
import signal

from program import DEVICE, recon, running


def wait_for(process, text):
    assert any(text in line for line in process.stderr), f"the program ended without printing {text}"


def statuses(folder):
    with (folder / "summary.csv").open() as file:
        return {row["name"]: row["status"] for row in csv.DictReader(file)}


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir() if path.name != "summary.csv"}


def test_scans_are_reconstructed_as_they_appear_and_a_restart_redoes_nothing(small_scan, tmp_path):
    incoming, out = tmp_path / "incoming", tmp_path / "out"
    incoming.mkdir()
    command = ["--batch", "--watch", incoming, "-o", out, "--device", DEVICE]
    with running(*command, until="Watching") as process:
        for name in ["bad", "good"]:
            shutil.copytree(small_scan, tmp_path / "day" / name)
        (tmp_path / "day/bad/view_0003.tif").write_bytes(b"half a file")
        (tmp_path / "day").rename(incoming / "monday")
        while not (out / "summary.csv").exists() or len(statuses(out)) < 2:
            wait_for(process, "Watching")
        assert statuses(out) == {"bad": "failed", "good": "done"}
        process.send_signal(signal.SIGINT)
        wait_for(process, "the same command goes on from there")
    before = stamps(out)
    hashed = json.loads((out / "good.json").read_text())["hash"]
    assert hashed in recon("--batch", small_scan, "-o", tmp_path / "plain.nrrd", "--device", DEVICE).stdout

    shutil.copy(small_scan / "view_0003.tif", incoming / "monday/bad")
    shutil.copytree(small_scan, incoming / "tuesday/good")
    with running(*command, until="Watching") as process:
        while "good-2" not in statuses(out) or statuses(out).get("bad") != "done":
            wait_for(process, "Watching")
    assert statuses(out) == {"bad": "done", "good": "skipped", "good-2": "done"}
    assert before.items() <= stamps(out).items()


def test_a_watch_that_could_do_harm_is_refused(small_scan, tmp_path):
    assert "taken for scans" in recon("--batch", "--watch", tmp_path, "-o", tmp_path, status=2).stderr
    assert "--force" in recon("--batch", "--watch", small_scan, "-o", tmp_path, "--force", status=2).stderr
    assert "one folder" in recon("--batch", "--watch", small_scan, "-o", tmp_path / "v.nrrd", status=2).stderr
