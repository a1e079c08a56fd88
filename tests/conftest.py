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
