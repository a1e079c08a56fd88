"""Dependencies point one way: a folder includes only those that come before it in docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENGINE = "core geometry volume projections projectors cpu phantom pipeline analytic iterative"
ENGINE += " calibration inspection artefacts corrections"
APP = "setup output ranks jobs tools viewing measuring previews runs"
LAYERS = [
    *(f"recon/{name}/" for name in ENGINE.split()),
    "gpu/",
    "io/",
    *(f"app/core/{name}/" for name in APP.split()),
    *(f"app/{name}/" for name in ("cli", "gui", "api", "python")),
]


def layer_of(path):
    (number,) = (number for number, folder in enumerate(LAYERS) if path.startswith(folder))
    return number


def test_no_file_includes_one_from_a_later_folder():
    sources = [path for top in ("recon", "gpu", "io", "app") for path in (ROOT / top).rglob("*.[ch][pu]*")]
    assert len(sources) > 300
    upwards = [
        f"{source.relative_to(ROOT)} includes {header}"
        for source in sources
        for header in re.findall(r'^#include "([a-z]+/.*)"', source.read_text(), re.MULTILINE)
        if not header.startswith("hwy/") and layer_of(header) > layer_of(str(source.relative_to(ROOT)))
    ]
    assert not upwards, "\n".join(upwards)


def test_nothing_below_the_window_calls_a_function_whose_bits_differ_between_systems():
    names = "a?(sin|cos|tan)h?|atan2|c?exp(2|m1)?|log(2|10|1p)?|pow|hypot|cbrt|erfc?|[lt]gamma|polar"
    inexact = re.compile(rf"(std::|(?<![\w:.])(?=\w+f\())({names})f?\(|std::\w+_distribution|Eigen::FFT")
    folders = ["recon", "gpu", "io", "app/core", "app/api"]
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch][pu]*")]
    assert len(sources) > 100
    assert [path for path in sources if inexact.search(path.read_text())] == []
