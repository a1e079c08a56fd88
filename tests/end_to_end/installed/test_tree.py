"""The tree that `cmake --install` gives, after it has been moved, with no environment set."""

import configparser
import json
import re
import shutil
from pathlib import Path

import pytest
from program import PROGRAM, SANITIZED, names_in, recon, run

BUILD = PROGRAM.parent.parent
SOURCE = Path(__file__).parents[3]
C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\.so")

pytestmark = pytest.mark.skipif(SANITIZED, reason="such a build is not for installing")


def succeed(*words):
    done = run(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def install(tmp_path):
    def install_and_move(*components):
        for component in components:
            done = run("cmake", "--install", BUILD, "--prefix", tmp_path / "first", "--component", component)
            assert (done.returncode, done.stderr) == (0, "")
        return (tmp_path / "first").rename(tmp_path / "moved here")

    yield install_and_move
    shutil.rmtree(tmp_path / "moved here", ignore_errors=True)


def expect_own_libraries(tree, *files):
    for line in succeed("env", "-i", "/usr/bin/ldd", *files).splitlines():
        name, arrow, place = line.strip().partition(" => ")
        assert not arrow or C_LIBRARY.search(name) or place.startswith(str(tree)), line


def hash_in(text):
    return re.search("[0-9a-f]{32}", text)[0]


def test_the_headless_part_stands_alone(install, tmp_path):
    tree = install("headless")
    assert names_in(tree / "bin") == ["recon"]
    assert not [name for name in names_in(tree / "lib/recon") if re.search("Qt|vtk|libmpi", name)]
    expect_own_libraries(tree, tree / "bin/recon")
    installed = succeed(
        "env", "-i", tree / "bin/recon", "--batch", tree / "share/recon/demo", "-o", tmp_path / "a.nrrd"
    )
    assert hash_in(installed) == hash_in(recon("--batch", SOURCE / "data/demo", "-o", tmp_path / "b.nrrd").stdout)
    assert "has no desktop app" in run("env", "-i", tree / "bin/recon").stderr


@pytest.mark.skipif(not (BUILD / "lib/recon/recon-mpi.so").exists(), reason="this build has no MPI plug-in")
def test_the_plugin_takes_the_mpi_of_the_site(install, scan, tmp_path):
    tree = install("headless")
    assert names_in(tree / "share/recon/mpi") == ["plugin.cpp", "plugin.hpp"]
    mpirun = Path(shutil.which("mpirun"))
    site = mpirun.parents[1] / "lib"
    assert str(site) not in succeed("env", "-i", "/usr/bin/ldd", tree / "lib/recon/recon-mpi.so")
    for n, setting in enumerate([f"LD_LIBRARY_PATH={site}", f"RECON_MPI_LIBRARY={site}/libmpi.so.40"]):
        launch = [mpirun, "--allow-run-as-root", "--oversubscribe", "-n", 2, "env", "-u", "LD_LIBRARY_PATH", setting]
        job = [tree / "bin/recon", "--batch", scan, "-o", tmp_path / f"{n}.nrrd", "--report", tmp_path / f"{n}.json"]
        succeed(*launch, *job, "--mpi")
        assert "in 2 ranks" in json.loads((tmp_path / f"{n}.json").read_text())["device"]


def test_a_program_builds_against_it(install, scan, tmp_path):
    tree = install("headless", "development")
    compiler = re.search("CMAKE_CXX_COMPILER:.*=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    options = [f"-DCMAKE_PREFIX_PATH={tree}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    succeed("cmake", "-G", "Ninja", "-S", Path(__file__).parent / "consumer", "-B", tmp_path / "build", *options)
    succeed("cmake", "--build", tmp_path / "build")
    expect_own_libraries(tree, tree / "lib/librecon.so")

    printed = succeed("env", "-i", tmp_path / "build/consumer", scan, tmp_path / "a.nrrd")
    assert hash_in(printed) == hash_in(recon("--batch", scan, "-o", tmp_path / "b.nrrd", "--device", "cpu").stdout)
    assert "progress 1\nsame as its file 1\nsame as its projector 1\n" in printed
    assert json.loads(printed.split("calibrated")[1])["geometry"]["axis_column_px"] == pytest.approx(33, abs=0.2)
    refused = run(tmp_path / "build/consumer", tmp_path / "absent.toml", tmp_path / "c.nrrd")
    assert refused.returncode == 2 and "absent.toml" in refused.stderr


@pytest.mark.skipif(not PROGRAM.with_name("recon-app").exists(), reason="this build has no app")
def test_the_app_opens_the_demo_with_what_the_tree_holds(install, tmp_path):
    tree = install("headless", "desktop")
    expect_own_libraries(tree, tree / "bin/recon-app", *tree.glob("lib/recon/qt6/plugins/*/*.so"))
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tree / "share/applications/recon.desktop")
    assert (tree / "bin" / entry["Desktop Entry"]["Exec"].split()[0]).exists()
    assert (tree / "share/icons/hicolor/scalable/apps" / f"{entry['Desktop Entry']['Icon']}.svg").exists()

    # It notes a scan among the recent ones once that is open.
    script = """env -i DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" HOME="$1" "$0/bin/recon" "$0/share/recon/demo" &
        until grep -rqs demo "$1/.config"; do kill -0 $! || exit; sleep 0.1; done
        cat /proc/$!/maps; kill $!"""
    done = run(SOURCE / "resources/scripts/on-virtual-display", "bash", "-c", script, tree, tmp_path)
    if done.returncode == 77:
        pytest.skip(done.stderr)
    assert done.returncode == 0 and "warning" not in done.stderr and "error" not in done.stderr, done.stderr
    assert f"{tree}/lib/recon/qt6/plugins/platforms/libqxcb.so" in done.stdout
    environment = re.search("CMAKE_PREFIX_PATH:.*=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    assert environment not in done.stdout


def test_the_recipe_follows_the_environment_and_the_version():
    recipe = (SOURCE / "resources/packaging/recipe.yaml").read_text()
    pinned = dict(re.findall(r"- ([\w.-]+)=([\d.]*\d)", (SOURCE / "environment.yml").read_text()))
    shared = [(name, version) for name, version in re.findall(r"- ([\w.-]+) ([\d.]+)\.\*", recipe) if name in pinned]
    assert len(shared) > 20 and all(pinned[name] == version for name, version in shared)
    assert f"version: {recon('--version').stdout.split()[1]}\n" in recipe
