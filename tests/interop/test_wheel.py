"""The wheel that RECON_WHEEL names, against the program of the build that it was made from."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from program import DEVICE, recon, run, running

pytestmark = pytest.mark.skipif("RECON_WHEEL" not in os.environ, reason="resources/scripts/check-wheel runs these")

PRINT_HASH = f"print(recon.reconstruct(sys.argv[1], device={DEVICE!r}).hash)"


def succeed(*words):
    done = run(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def batch_hash(command, scan, output):
    report = output.with_name("report.json")
    succeed(*command, "--batch", scan, "-o", output, "--report", report, "--device", DEVICE, "--force")
    return json.loads(report.read_text())["hash"]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A virtual environment that has only the wheel and NumPy."""
    venv = tmp_path_factory.mktemp("plain") / "with space"
    succeed(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    succeed(*pip, "install", "--no-compile", os.environ["RECON_WHEEL"])
    return venv


@pytest.fixture(scope="module")
def site(plain):
    (folder,) = plain.glob("lib/python*/site-packages")
    return folder


def test_it_reconstructs_the_demo_alone(plain, tmp_path):
    demo = plain / "share/recon/demo"
    wanted = batch_hash(
        [os.environ["RECON_BUILT_PROGRAM"]], Path(__file__).parents[2] / "data/demo", tmp_path / "a.nrrd"
    )
    assert batch_hash(["env", "-i", plain / "bin/recon"], demo, tmp_path / "b.nrrd") == wanted
    assert succeed("env", "-i", plain / "bin/python", "-c", f"import recon, sys; {PRINT_HASH}", demo).strip() == wanted


def test_its_tag_is_true(site):
    """These are the rules of manylinux_2_28. `auditwheel show` applies them too, but takes a quarter of a minute."""
    assert os.environ["RECON_WHEEL"].endswith("-cp312-abi3-manylinux_2_28_x86_64.whl")
    own = {path.name: path for path in (site / "recon.libs/lib").iterdir()}
    newest = {"GLIBC": [2, 28], "GCC": [7, 0, 0], "GLIBCXX": [3, 4, 24], "CXXABI": [1, 3, 11], "ZLIB": [1, 2, 9]}
    for path in [site / "recon.libs/bin/recon", site / "recon/_core.abi3.so", *own.values()]:
        with path.open("rb") as file:
            elf = ELFFile(file)
            for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED"):
                assert tag.needed in own or re.match(
                    r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|resolv|rt))\.so", tag.needed
                )
            for section in elf.iter_sections("SHT_GNU_verneed"):
                for library, versions in section.iter_versions():
                    for kind, _, number in (version.name.partition("_") for version in versions):
                        if kind in newest or library.name not in own:
                            assert list(map(int, number.split("."))) <= newest[kind], path


def test_its_libraries_share_no_name_with_another_packages(site):
    libraries = list((site / "recon.libs/lib").iterdir())
    listing = succeed("env", "-i", "/usr/bin/ldd", "-r", site / "recon.libs/bin/recon")
    assert "undefined" not in listing and "not found" not in listing
    for order in listing, succeed("env", "-i", "/usr/bin/ldd", site / "recon/_core.abi3.so"):
        assert order.index("libgcc_s.so.1 ") < order.index("libgcc_s-recon.so.1 ")
    for name in ["libstdc++", "libtbb"]:
        (library,) = (path for path in libraries if path.name.startswith(f"{name}-recon.so"))
        with library.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
            defined = [symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF" and symbol.name]
        assert defined and all(symbol.endswith(".recon") for symbol in defined)


def test_it_holds_the_licences(site):
    (folder,) = site.glob("recon-*.dist-info/licenses")
    for package in ["dcmtk", "hdf5", "libitk", "nanobind", "tbb"]:
        assert f"\n{package} " in (folder / "THIRD-PARTY.txt").read_text()
        assert any(path.stat().st_size > 500 for path in (folder / package).rglob("*") if path.is_file())


@pytest.mark.parametrize("modules", ["torch, h5py, recon", "recon, h5py, torch"])
def test_it_works_beside_pytorch_and_h5py(modules, scan, tmp_path):
    script = f"""
import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
import {modules}
with h5py.File(sys.argv[2], "w") as file:
    file["exchange/data"] = torch.ones(12, 6, 8).numpy()
try:
    recon.Scan.load(sys.argv[2])
except recon.InputError as error:
    print(error)
try:
    torch.ones(2) @ torch.ones(3)
except RuntimeError:
    {PRINT_HASH}
"""
    refusal, found = succeed(sys.executable, "-c", script, scan, tmp_path / "a.h5").strip().rsplit("\n", 1)
    assert refusal in recon("info", tmp_path / "a.h5", status=2).stderr
    assert found == batch_hash([os.environ["RECON_BUILT_PROGRAM"]], scan, tmp_path / "a.nrrd")


def test_the_command_has_the_programs_statuses_and_workers(scan, tmp_path):
    assert "no desktop app, which is never in a Python wheel" in recon(status=2).stderr
    assert "absent" in recon("--batch", tmp_path / "absent", "-o", tmp_path / "a.nrrd", status=2).stderr
    assert json.loads(recon("bench", scan, "--previews", "--device", DEVICE, "--json").stdout)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_and_leaves_nothing(sent, scan, tmp_path):
    endless = ["--set", "reconstruction.method=sirt", "--set", "reconstruction.iterations=100000"]
    with running(
        "--batch", scan, "-o", tmp_path / "a.nrrd", *endless, "--progress", "json", until='"progress"'
    ) as process:
        process.send_signal(sent)
        assert process.wait(30) == -sent
    assert not list(tmp_path.iterdir())
