"""recon writes scan files, and changes as little as it can when it saves over the one that it read."""

import shutil
import tomllib

import pytest
from program import info, recon, sets

COMMENTED = """# Zähne, measured on Monday
[projections]
files = "view_*.tif"  # without the flats
flat = 'flat.tif'
dark = "dark.tif"

[geometry]   # from the logbook
source_to_axis_mm = {source_to_axis_mm}
source_to_detector_mm = {source_to_detector_mm}
pixel_mm = {pixel_mm}
axis_column_px = "auto"  # was 23 in May
angles_deg = [
  # every sixth degree
  {angles},
]

# the end
"""


@pytest.fixture
def own(scan, tmp_path):
    file = shutil.copytree(scan, tmp_path / "scan") / "scan.toml"
    file.write_text(COMMENTED.format(**info(scan)["geometry"], angles=", ".join(map(str, range(0, 360, 6)))))
    return file


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_calibrating_changes_only_the_measured_values(own, line_end):
    before = own.read_text()
    own.write_text(before, newline=line_end)
    passing = ["projections.bin=2", "projections.skip_views=[3]", "corrections.rings=true", "volume.size=[8,8,1]"]
    recon("calibrate", own, *sets(*passing), "-o", own, "--force")
    after, wanted = tomllib.loads(own.read_text()), tomllib.loads(before)
    column = after["geometry"]["axis_column_px"]
    assert column == pytest.approx(23.5, abs=0.2)
    assert list(after) == list(wanted) and after["projections"] == wanted["projections"]
    lines = iter(own.read_bytes().decode().split(line_end))
    assert all(line in lines for line in before.replace('"auto"', str(column)).splitlines())


def test_a_quick_look_stays_out_of_a_new_file_too(own, tmp_path):
    recon(
        "calibrate", own, "--set", "projections.bin=2", "--set", "corrections.rings=true", "-o", tmp_path / "new.toml"
    )
    saved = info(tmp_path / "new.toml")
    assert saved["projections"]["bin"] == 1 and saved["corrections"]["rings"] is True


def test_a_key_that_gives_way_becomes_a_comment(own):
    recon("info", own, "--set", "geometry.angle_step_deg=6", "--set", "output.type=uint16", "-o", own, "--force")
    saved = tomllib.loads(own.read_text())
    assert saved["geometry"]["angle_step_deg"] == 6 and "angles_deg" not in saved["geometry"]
    assert saved["output"] == {"type": "uint16"} and "# every sixth degree" in own.read_text()


@pytest.mark.parametrize(
    "section", ['projections.files = "view_*.tif"  # ä', 'projections = { files = "view_*.tif" }  # ä']
)
def test_any_way_of_writing_a_section_keeps_its_comments(own, section):
    own.write_text(section + "\n" + own.read_text()[own.read_text().index("[geometry]") :])
    recon("info", own, "--set", "projections.flat=flat.tif", "-o", own, "--force")
    assert info(own)["projections"]["flat"] == "flat.tif"
    assert section in own.read_text() and "# was 23 in May" in own.read_text()


def test_no_input_is_saved_over(own, tmp_path):
    preset = tmp_path / "s.toml"
    preset.write_text("[corrections]\nrings = true\n")
    as_text = shutil.copy(own, own.with_suffix(".txt"))
    for command in [
        ["info", own, "--settings", preset, "-o", preset],
        ["calibrate", own, "--settings", preset, "-o", preset],
        ["--batch", own, "--settings", preset, "-o", tmp_path / "v.nrrd", "--report", preset],
        ["calibrate", as_text, "-o", as_text],
    ]:
        assert "is one of the inputs" in recon(*command, "--force", status=2).stderr
    assert preset.read_text() == "[corrections]\nrings = true\n" and as_text.read_text() == own.read_text()
