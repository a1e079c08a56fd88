"""Each function makes one kind of scan. It returns the images, and what the inspection should make of them."""

import numpy as np
from shadows import OPEN_BEAM, Solid, lumpy, rod

SOUND, FLAWED = [], []


def sound(function):
    SOUND.append(function)
    return function


def flawed(function):
    FLAWED.append(function)
    return function


def untouched(*allowed):
    return lambda found: not found.error and found.subjects <= set(allowed)


def mended(subject, *allowed):
    return lambda found: not found.error and subject in found.subjects and found.subjects <= {subject, *allowed}


def refused(words, remedy=""):
    return lambda found: words in found.error and found.remedy.startswith(remedy)


def measured(**truth):
    """Each value is the truth, and how far from it the result may be."""
    return lambda found: (
        not found.error
        and all(abs(found.setting("geometry." + key) - value) <= limit for key, (value, limit) in truth.items())
    )


def defects(marked):
    """A defect in the air that looks like the air does no harm, so a few may be missed."""
    return lambda found: (
        mended("stuck or dead pixels")(found)
        and (0.9 * marked.sum() <= found.report["repaired_pixels"]["dead"] <= 1.1 * marked.sum())
    )


def scattered(t):
    return t.rng.random((t.rows, t.columns)) < 0.004


@sound
def ordinary_sample(t):
    return t.counts(), untouched()


@sound
def short_scan(t):
    t.angles = np.arange(100) * -t.rng.uniform(1.85, 2.6)
    return t.counts(), untouched()


@sound
def half_fan(t):
    t.columns, t.offset = 60, t.rng.uniform(14, 20)
    t.keys["geometry.axis_column_px"] = t.axis
    return t.counts(), untouched()


@sound
def round_part_in_a_half_fan(t):
    radius, wall = t.rng.uniform(15, 30), t.rng.uniform(0.5, 6)
    t.solids = [Solid((0, 0, 0), (radius, radius, 12), 0.05), Solid((0, 0, 0), (radius - wall,) * 2 + (11,), -0.05)]
    t.solids.append(Solid((0, 0, 0), (t.rng.uniform(1, 4),) * 2 + (8,), t.rng.uniform(0, 0.2)))
    return half_fan(t)


@sound
def wire_on_the_axis(t):
    t.solids = [*t.solids[: t.rng.integers(3)], rod(t.rng.uniform(0.1, 0.8), t.rng.uniform(0.3, 3))]
    return t.counts(), untouched()


@sound
def round_sample(t):
    radius = t.rng.uniform(10, 20)
    t.solids = [rod(radius, 0.05), rod(radius - t.rng.uniform(0.4, 9), -0.05)][: t.rng.integers(1, 3)]
    return t.counts(), untouched()


@sound
def sample_that_fills_the_detector(t):
    t.solids = lumpy(t.rng, t.rng.uniform(2.5, 3))
    return t.counts(), untouched()


@sound
def thin_sample_that_fills_the_detector(t):
    t.solids = [Solid((0, 0, 0), [t.rng.uniform(50, 90)] * 3, 0.001), *t.solids[1 : t.rng.integers(1, 5)]]
    return t.counts(), untouched()


@sound
def plate(t):
    t.solids = [Solid((0, 0, 0), (t.rng.uniform(15, 60), 0.6, t.rng.uniform(6, 60)), 0.1), *t.solids[1:2]]
    return t.counts(), untouched()


@sound
def sample_that_moved(t):
    t.travel_mm = t.rng.uniform(-0.8, 0.8, 3)
    t.keys |= {"geometry.axis_column_px": t.axis}
    return t.counts(), untouched()


@sound
def sample_that_moved_about_an_open_axis(t):
    t.travel_mm = (t.rng.uniform(-0.4, 0.4), t.rng.uniform(0.4, 0.8), 0)
    return t.counts(), untouched()


@sound
def sample_that_moved_far(t):
    t.travel_mm = (0, t.rng.uniform(1.8, 2.2), 0)
    t.keys |= {"geometry.axis_column_px": t.axis, "geometry.axis_tilt_deg": 0}
    return t.counts(), lambda found: untouched()(found) and not found.report["warnings"]


@sound
def round_sample_that_crept_along_the_axis(t):
    t.solids = [Solid((0, 0, z), (15, 15, t.rng.uniform(1.5, 3)), 0.03) for z in (-8, 0, 8)]
    t.travel_mm = (0, 0, t.rng.uniform(0.3, 1.5))
    t.angles = t.angles[: t.rng.choice([75, 120])]
    t.keys |= {"geometry.axis_column_px": t.axis}
    return t.counts(), untouched()


def in_stages(t, change, stages=12):
    """Calls `change` with the share of the scan that is done, before each stage."""
    angles, parts = t.angles, []
    for number, t.angles in enumerate(np.array_split(angles, stages)):
        change(number / (stages - 1))
        parts.append(t.counts())
    t.angles = angles
    return np.concatenate(parts)


@sound
def round_sample_that_was_squeezed(t):
    strain = t.rng.uniform(0.05, 0.3)
    t.angles = t.angles[: t.rng.choice([72, 120])]
    t.keys |= {"geometry.axis_column_px": t.axis}

    def squeeze(done):
        t.solids = [Solid((0, 0, -14 * strain * done), (10, 10, 14 * (1 - strain * done)), 0.03)]

    return in_stages(t, squeeze), untouched()


@sound
def tube_in_which_a_piston_rose(t):
    travel, start = t.rng.uniform(3, 20), t.rng.uniform(-12, -8)
    t.angles = t.angles[: t.rng.choice([72, 120])]
    t.keys |= {"geometry.axis_column_px": t.axis}

    def rise(done):
        t.solids = [rod(12, 0.05), rod(10, -0.05), Solid((0, 0, start + travel * done), (10, 10, 3), 0.04)]
        t.solids.append(Solid((0, 0, 16), (10, 10, 2), 0.1))

    return in_stages(t, rise), untouched()


@sound
def core_with_dipping_layers(t):
    radius, dip_deg = t.rng.choice([17, 58]), t.rng.uniform(3, 15)
    layers = [Solid((0, 0, z), (radius, radius, 1.2), 0.3 / radius, 0, dip_deg) for z in t.rng.uniform(-14, 14, 4)]
    t.solids = [rod(radius + 1, 0.4 / radius), *layers]
    t.keys |= {"geometry.axis_column_px": t.axis, "geometry.axis_tilt_deg": 0}
    return t.counts(), untouched()


@sound
def board_that_lies_nearly_flat(t):
    t.solids = [Solid((0, 0, t.rng.uniform(-8, 8)), (*t.rng.uniform(16, 50, 2), 1), 0.02, 0, t.rng.uniform(1, 6))]
    t.solids.append(rod(1, 0.01))
    t.keys |= {"geometry.axis_column_px": t.axis, "geometry.axis_tilt_deg": 0}
    return t.counts(), untouched()


@sound
def screw_in_a_narrow_arc(t):
    t.solids = [Solid((0, 0, 0), (14, 3, 3), 0.04), Solid((-13, 0, 0), (2.5, 6, 6), 0.04)]
    t.angles = np.arange(21) * t.rng.uniform(0.7, 1.5)
    t.keys |= {"reconstruction.allow_short_arc": True, "geometry.axis_column_px": t.axis}
    return t.counts(), untouched()


@sound
def round_sample_and_rows_that_flicker(t):
    t.solids = [rod(t.rng.uniform(8, 18), 0.03)]
    return t.counts(t.rng.normal(1, 0.004, (len(t.angles), t.rows, 1))), untouched()


@sound
def sample_that_jumped(t):
    before = t.counts()
    jump = t.rng.uniform(1, 2) * np.array([1, 0, 0])
    for solid in t.solids:
        solid.center = solid.center + jump
    t.keys |= {"geometry.axis_column_px": t.axis, "geometry.axis_tilt_deg": 0}
    return np.concatenate([before[:60], t.counts()[60:]]), untouched()


@sound
def dense_stage_and_discs(t):
    t.solids += [Solid((0, 0, -19), (200, 200, 5), 0.1), Solid((0, 0, 0), (t.rng.uniform(8, 16),) * 2 + (0.4,), 0.2)]
    return t.counts(), untouched()


@sound
def opaque_part(t):
    t.solids.append(Solid(t.rng.uniform(-1, 1, 3) * t.rng.integers(2), t.rng.uniform(2, 5, 3), 3))
    return t.counts(), untouched()


@sound
def uneven_detector_with_a_flat(t):
    gain = t.rng.uniform(0.8, 1.2, (t.rows, t.columns)) * np.linspace(0.8, 1.1, t.columns)
    t.give("flat", *(t.exposed(gain * level) + 900 for level in (0.98, 1, 1.02)))
    t.give("dark", *t.rng.normal(900, 15, (3, t.rows, t.columns)))
    return t.counts(gain) + 900, untouched()


@sound
def shaded_beam_without_a_flat(t):
    del t.keys["projections.white_level"]
    shade = 1 - t.rng.uniform(0, 0.1) * np.linspace(-1, 1, t.columns) ** 2
    return t.counts(shade), untouched("projections.white_level")


@sound
def line_integrals(t):
    t.keys |= {"projections.values": "line_integral", "projections.white_level": None}
    return -np.log(np.maximum(t.counts(), 1) / OPEN_BEAM).astype("f4"), untouched()


@flawed
def axis_off_centre(t):
    t.offset = t.rng.uniform(1, 6) * t.rng.choice([-1, 1])
    return t.counts(), measured(axis_column_px=(t.axis, 0.25))


@flawed
def axis_of_a_short_scan(t):
    t.angles, t.offset = np.arange(110) * 2.0, t.rng.uniform(1, 5)
    return t.counts(), measured(axis_column_px=(t.axis, 0.3))


@flawed
def tilted_axis(t):
    t.offset, t.tilt_deg = t.rng.uniform(-3, 3), t.rng.uniform(1.5, 3) * t.rng.choice([-1, 1])
    return t.counts(), measured(axis_column_px=(t.axis, 0.25), axis_tilt_deg=(t.tilt_deg, 0.5))


@flawed
def tilt_of_a_short_scan(t):
    t.angles, t.tilt_deg = np.arange(110) * 2.0, t.rng.uniform(1, 2) * t.rng.choice([-1, 1])
    return t.counts(), measured(axis_column_px=(t.axis, 0.3), axis_tilt_deg=(t.tilt_deg, 0.5))


@flawed
def tilt_of_a_half_fan(t):
    t.tilt_deg = t.rng.uniform(1.3, 2) * t.rng.choice([-1, 1])
    return half_fan(t)[0], measured(axis_tilt_deg=(t.tilt_deg, 0.5))


@flawed
def lying_axis(t):
    quarters = int(t.rng.choice([1, 3]))
    images = np.rot90(t.counts(), -quarters, axes=(1, 2))
    return images, lambda found: not found.error and found.setting("projections.rotate_deg") == 90 * quarters


def laid_down(t):
    """Where the images cannot tell the direction, either quarter will do."""
    images = np.rot90(t.counts(), -1, axes=(1, 2))
    return images, lambda found: not found.error and found.setting("projections.rotate_deg") in (90, 270)


@flawed
def lying_axis_of_a_plain_ball(t):
    t.solids = [Solid((t.rng.uniform(1.5, 4), 0, 0), (12, 12, 12), 0.03)]
    t.keys["geometry.angle_step_deg"] = 3
    return laid_down(t)


@flawed
def lying_axis_of_a_short_scan(t):
    t.angles = np.arange(100) * t.rng.uniform(2, 2.6)
    return laid_down(t)


@flawed
def lying_axis_of_a_plain_ball_in_a_short_scan(t):
    t.solids = [Solid((*t.rng.uniform(2, 4, 2), 0), (12, 12, 12), 0.03)]
    t.angles = np.arange(100) * t.rng.uniform(2, 2.6)
    return laid_down(t)


@flawed
def lying_axis_of_a_rod_that_crept(t):
    t.solids = [rod(t.rng.uniform(14, 18), 0.04), *t.solids[1:]]
    t.travel_mm = t.rng.uniform(-0.6, 0.6, 3)
    return laid_down(t)


@flawed
def lying_axis_of_a_gear(t):
    teeth = np.linspace(0, 360, t.rng.integers(7, 14), endpoint=False)
    t.solids = [Solid((0, 0, 0), (14, 14, 5), 0.03)]
    t.solids += [Solid((15 * np.cos(a), 15 * np.sin(a), 0), (1.8, 1.8, 4), 0.04) for a in np.radians(teeth)]
    return laid_down(t)


@flawed
def lying_axis_of_pins_at_one_height(t):
    t.solids = [rod(17, 0.02), *(Solid((*t.rng.uniform(-10, 10, 2), 0), (1, 1, 4), 1) for _ in range(3))]
    return laid_down(t)


@flawed
def lying_axis_of_a_stack_of_discs(t):
    t.solids = [Solid((0, 0, z), (15, 15, t.rng.uniform(1.5, 2)), 0.03) for z in (-12, -6, 0, 6, 12)]
    return laid_down(t)


@flawed
def lying_axis_of_discs_that_run_off_the_detector(t):
    heights = np.cumsum(t.rng.uniform(5, 8, 9)) - 32
    t.solids = [rod(15, 0.005), *(Solid((0, 0, z), (14, 14, t.rng.uniform(1.2, 2)), 0.04) for z in heights)]
    return laid_down(t)


@flawed
def hot_pixels(t):
    marked = scattered(t)
    return np.where(marked, 65535, t.counts()), defects(marked)


@flawed
def dead_pixels_and_a_column(t):
    marked = scattered(t) | (np.arange(t.columns) == t.rng.integers(5, 90))
    return np.where(marked, 0, t.counts()), defects(marked)


@flawed
def dead_column_that_reads_noise(t):
    marked = np.broadcast_to(np.arange(t.columns) == t.rng.choice([35, 40, 56, 70]), (t.rows, t.columns))
    images = t.counts()
    return np.where(marked, t.rng.normal(400, 10, images.shape), images), defects(marked)


@flawed
def stuck_pixels_with_a_flat(t):
    marked = scattered(t)
    t.give("flat", np.where(marked, 52000, t.open_beam()))
    return np.where(marked, 52000, t.counts()), defects(marked)


@flawed
def gap_between_modules(t):
    marked = np.zeros((t.rows, t.columns), bool)
    first = t.rng.integers(20, 55)
    marked[first : first + t.rng.integers(2, 9)] = True
    return np.where(marked, 0, t.counts()), defects(marked)


@flawed
def dark_border(t):
    lit = np.zeros((t.rows, t.columns))
    left, top, right, bottom = crop = t.rng.integers(1, 6, 4).tolist()
    lit[top:-bottom, left:-right] = 1
    images = t.counts(np.maximum(lit, 0.01))
    return images, lambda found: mended("projections.crop_px")(found) and found.setting("projections.crop_px") == crop


@flawed
def views_without_beam(t):
    first = int(t.rng.integers(0, 115))
    blank = list(range(first, first + t.rng.integers(1, 5)))
    images = t.counts(np.where(np.isin(np.arange(120), blank), 0.001, 1)[:, None, None])
    return images, lambda found: not found.error and found.setting("projections.skip_views") == blank


@flawed
def flat_that_shows_the_sample(t):
    images = t.counts()
    t.give("flat", *t.rng.permutation([images[0], *(t.open_beam() for _ in range(t.rng.integers(1, 5)))]))
    return images, mended("projections.flat")


@flawed
def one_lit_dark(t):
    t.give("dark", *t.rng.permutation([t.open_beam(level) + 500 for level in (0, 0, t.rng.uniform(0.05, 1))]))
    t.keys["projections.white_level"] += 500
    return t.counts() + 500, mended("projections.dark")


@flawed
def flat_at_another_exposure(t):
    t.give("flat", t.open_beam(1.2 ** (t.rng.uniform(0.5, 1.5) * t.rng.choice([-1, 1]))))
    return t.counts(), mended("level of the air")


@flawed
def exposure_with_air_in_the_corners_alone(t):
    t.solids[0] = Solid((0, 0, 0), [t.rng.uniform(22, 24)] * 3, 0.03)
    return t.counts(t.rng.choice([0.8, 1.2])), mended("level of the air")


@flawed
def drift(t):
    return t.counts(np.linspace(1, t.rng.uniform(0.8, 0.92), 120)[:, None, None]), mended("drift of the source")


@flawed
def wrong_direction(t):
    t.keys["geometry.angle_step_deg"] = -3
    return t.counts(), refused("direction", "geometry.angle_step_deg=3")


@flawed
def wrong_step(t):
    t.keys["geometry.angle_step_deg"] = float(t.rng.choice([2, 2.5, 3.6, 6]))
    return t.counts(), refused("step", "geometry.angle_step_deg=3")


@flawed
def half_turn_called_a_full_one(t):
    t.angles, t.keys["geometry.angle_step_deg"] = t.angles * t.rng.uniform(0.5, 0.6), 3
    return t.counts(), refused("step", "geometry.angle_step_deg=1.")


@flawed
def unfinished_folder(t):
    views = int(t.rng.integers(75, 105))
    t.keys["geometry.angle_step_deg"] = 360 / views
    return t.counts()[:views], refused("copied", "geometry.angle_step_deg=")


@flawed
def unfinished_stack(t):
    images = t.counts()
    images[t.rng.integers(60, 110) :] = 0
    return images, refused("unfinished")


@flawed
def offset_for_a_column(t):
    t.offset = t.keys["geometry.axis_column_px"] = t.rng.uniform(2, 6)
    return t.counts(), refused("not from the middle", "geometry.axis_column_px=")


@flawed
def negatives(t):
    t.keys["projections.white_level"] = None
    return 65535 - t.counts(), refused("inverted")


@flawed
def negatives_of_a_half_fan(t):
    images, _ = half_fan(t)
    t.keys["projections.white_level"] = None
    return 65535 - images, refused("inverted")


@flawed
def logarithms(t):
    t.keys["projections.white_level"] = None
    images = -np.log(np.maximum(t.counts(), 1) / OPEN_BEAM).astype("f4")
    return images, refused("logarithms", "projections.values=line_integral")


@flawed
def counts_called_line_integrals(t):
    t.keys |= {"projections.values": "line_integral", "projections.white_level": None}
    return t.counts(), refused("intensities", "projections.values=intensity")


@flawed
def saturated_air(t):
    t.keys["projections.white_level"] = None
    return t.counts(t.rng.uniform(1.8, 2.2)), refused("saturated")


@flawed
def no_air_and_no_white_level(t):
    t.keys["projections.white_level"] = None
    t.solids[0] = Solid((0, 0, 0), [t.rng.uniform(33, 40)] * 3, 0.03)
    return t.counts(), refused("white_level")


@flawed
def dark_with_beam(t):
    images = t.counts()
    t.give("dark", t.open_beam(np.quantile(images, 0.1) / OPEN_BEAM + 0.02))
    return images, refused("dark", "projections.dark=")


@flawed
def stray_frame(t):
    images, view = t.counts(), t.rng.integers(120)
    images[view] = t.open_beam()
    return images, refused("unlike", f"projections.skip_views=[{view}]")


@flawed
def doubled_frame(t):
    images, view = t.counts(), t.rng.integers(1, 120)
    images[view] = images[view - 1]
    return images, refused("doubled", f"projections.skip_views=[{view}]")
