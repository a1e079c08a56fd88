import shutil
import signal

import pytest
from program import recon

# A shell that runs the tests in the background leaves it ignored, for every program that they start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input") / "scan"
    recon("simulate", "-o", folder, "--phantom", "balls", "--views", 60, "--columns", 48, "--rows", 40)
    return folder


@pytest.fixture(scope="session")
def small_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "scan"
    recon("simulate", "-o", folder, "--phantom", "balls", "--views", 36, "--columns", 40, "--rows", 32, "--rays", 1)
    return folder


@pytest.fixture
def small_scan(small_original, tmp_path):
    """The test gets a copy of its own, named "scan". The default volume has 39 x 39 x 32 voxels."""
    return shutil.copytree(small_original, tmp_path / "scan")
