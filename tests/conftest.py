import pytest
from program import recon


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input") / "scan"
    recon("simulate", "-o", folder, "--phantom", "balls", "--views", 60, "--columns", 48, "--rows", 40)
    return folder
