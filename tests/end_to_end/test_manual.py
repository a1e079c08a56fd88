"""The tutorial's commands work as they are written, and the table of terms names only what exists."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, recon, run, sets

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))


def test_the_tutorial_ends_in_the_true_bore(tmp_path):
    pytest.importorskip("recon")
    page = (DOCS / "tutorial.md").read_text()
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "MPLBACKEND": "agg"}
    commands = run("bash", "-e", "-c", blocks(page, "sh"), cwd=tmp_path, env=environment)
    assert commands.returncode == 0, commands.stderr
    said = commands.stdout + commands.stderr
    assert float(re.search(r"axis_column_px: 79.5 → ([\d.]+)", said)[1]) == pytest.approx(82, abs=0.5)
    assert float(re.search(r"turn_deg: auto → \[([\d.]+)", said)[1]) == pytest.approx(6, abs=0.5)
    assert "motion: tried → on" in said and "denoise: tried → on" in said

    script = run(sys.executable, "-c", blocks(page, "python"), cwd=tmp_path, env=environment)
    assert script.returncode == 0, script.stderr
    solids = json.loads((tmp_path / "gear/phantom.json").read_text())["solids"]
    holes = [solid for solid in solids if solid["shape"] == "cylinder" and solid["attenuation_per_mm"] == 0]
    bore = 2 * min(np.linalg.norm(hole["half_axes_mm"][0]) for hole in holes)
    assert f"truly {bore:.2f} mm" in page
    assert float(re.search(r"([\d.]+) mm", script.stdout)[1]) == pytest.approx(bore, abs=0.1)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_the_terms_name_only_keys_and_options_that_exist(scan):
    page = (DOCS / "terms.md").read_text()
    keys = set(re.findall(r"`((?:projections|geometry|volume|stack|corrections|reconstruction|output)\.\w+)`", page))
    assert len(keys) > 30

    # An empty value removes a key, and only an unknown one is refused.
    rig = ["source_to_axis_mm=48", "source_to_detector_mm=96", "pixel_mm=0.5", "angle_step_deg=6"]
    recon("info", scan, *sets(*(f"{key}=" for key in keys), *(f"geometry.{each}" for each in rig)))
    recon("info", scan, *sets("geometry.post_alignment="), status=2)
    usage = recon("--batch", "--help").stdout
    assert all(option in usage for option in re.findall(r"`(--[\w-]+)`", page))
