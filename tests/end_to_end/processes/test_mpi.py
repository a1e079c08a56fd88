"""These are real jobs under mpirun, over shared memory.

To run them with another MPI, name its launcher in RECON_MPIRUN and a plug-in built for it in RECON_MPI_PLUGIN.
"""

import errno
import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from program import DEVICE, PROGRAM, injecting, names_in, recon, run, running

PLUGIN = os.environ.get("RECON_MPI_PLUGIN", PROGRAM.parents[1] / "lib/recon/recon-mpi.so")
OPEN_MPI_OPTIONS = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
OPEN_MPI_OPTIONS += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
MPIRUN = [os.environ.get("RECON_MPIRUN", "mpirun")]
if "HYDRA" not in run(*MPIRUN, "--version").stdout:
    MPIRUN += OPEN_MPI_OPTIONS
TALL = ["--set", "volume.size=[40,24,700]", "--set", "volume.voxel_mm=[0.3,0.3,0.012]", "--device", DEVICE]


@pytest.fixture(autouse=True)
def whole_stacks(monkeypatch):
    """Open MPI's plug-ins leak and are unloaded. LeakSanitizer needs their callers to tell whose leaks they are."""
    monkeypatch.setenv("ASAN_OPTIONS", "fast_unwind_on_malloc=0 " + os.environ.get("ASAN_OPTIONS", ""))


def launch(*ranks):
    """Each rank has its own command."""
    return [*MPIRUN, *[word for command in ranks for word in [":", "-n", 1, *command]][1:]]


def batch(scan, folder, *options):
    return [PROGRAM, "--batch", scan, "-o", folder / "out.nrrd", *options]


def with_fault(command, folder, fault, calls="pwrite", at=2):
    return [*injecting(FAULT=fault, FAULT_CALLS=calls, FAULT_AT=at, FAULT_UNDER=folder), *command]


def outputs(command, folder):
    """The volume's bytes, the preview's, and the report."""
    done = run(*command)
    assert done.returncode == 0, done.stderr
    assert names_in(folder) == ["out.json", "out.nrrd", "out.png"]
    assert done.stdout.count("Hash") == 1
    files = [(folder / name).read_bytes() for name in ["out.nrrd", "out.png", "out.json"]]
    return files[0], files[1], json.loads(files[2])


def full_batch(scan, folder, *options):
    return batch(scan, folder, "--report", folder / "out.json", "--preview", folder / "out.png", "--force", *options)


def expect_as_by_one_process(scan, folder, ranks, *options, mpirun=MPIRUN):
    command = full_batch(scan, folder, *options)
    volume, preview, alone = outputs(command, folder)
    shared_volume, shared_preview, shared = outputs([*mpirun, "-n", ranks, *command, "--mpi"], folder)
    assert shared_volume == volume
    assert shared_preview == preview
    for key in ["hash", "device_kind", "statistics", "repaired_pixels", "corrections", "scan"]:
        assert shared[key] == alone[key]
    # Only a file that the ranks have filled themselves is read back.
    assert (shared["seconds"].get("verify", 0) > 0) == ("output.type=uint16" not in options)
    return shared


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_ranks_give_the_files_of_one_process(scan, tmp_path, ranks):
    report = expect_as_by_one_process(scan, tmp_path, ranks, *TALL, "--repeat", 2)
    assert report["repeat"] == {"runs": 2, "identical": True}
    if ranks > 1:
        slices = [worker["slices"] for worker in report["workers"]]
        assert len(slices) == ranks and min(slices) > 0 and sum(slices) == 700


def test_ranks_stream_a_zarr_volume_without_a_float_copy(scan, tmp_path):
    def files_after(*command):
        done = run(*command, "--batch", scan, "-o", tmp_path / "v.zarr", *TALL, "--force")
        assert done.returncode == 0, done.stderr
        return {path: path.read_bytes() for path in tmp_path.glob("v.zarr/**/*") if path.is_file()}

    alone = files_after(PROGRAM)
    trace = tmp_path / "trace"
    tracing = injecting(FAULT_TRACE=trace, FAULT_CALLS="pwrite", FAULT_UNDER=tmp_path)
    assert files_after(*MPIRUN, "-n", 3, *tracing, PROGRAM, "--mpi") == alone
    assert len(trace.read_text().splitlines()) == len(alone)


def test_more_ranks_than_slabs(scan, tmp_path):
    report = expect_as_by_one_process(scan, tmp_path, 3, "--set", "volume.size=[40,40,9]", "--device", DEVICE)
    assert [worker["slices"] for worker in report["workers"]] == [9, 0, 0]


def test_what_is_measured_reaches_every_rank(scan, tmp_path):
    settings = ["geometry.axis_column_px=auto", "geometry.axis_tilt_deg=auto", "corrections.beam_hardening=auto"]
    settings += ["corrections.rings=true", "corrections.drift=true", "corrections.outliers=0.01"]
    settings += ["corrections.water_region_mm=[0,0,0,1]", "output.type=uint16"]
    expect_as_by_one_process(scan, tmp_path, 3, *TALL, *[word for each in settings for word in ["--set", each]])


def test_a_flat_of_several_messages_reaches_every_rank(tmp_path):
    large = tmp_path / "large"
    recon("simulate", "-o", large, "--phantom", "rod", "--views", 8, "--columns", 700, "--rows", 500)
    command = batch(large, tmp_path, "--set", "volume.size=[16,16,300]", "--device", DEVICE, "--force")
    alone = run(*command).stdout.split("Hash")[1].split()[0]
    assert alone in run(*MPIRUN, "-n", 3, *command, "--mpi").stdout


def test_ranks_on_two_nodes(scan, tmp_path):
    command = full_batch(scan, tmp_path, *TALL, "--repeat", 2)
    volume, _, _ = outputs(command, tmp_path)
    shared = [*command, "--mpi"]
    shared_volume, _, report = outputs(launch(shared, [*injecting(FAULT_NODE="far"), *shared]), tmp_path)
    assert shared_volume == volume
    assert "in 2 ranks on 2 nodes" in report["device"]


@pytest.mark.parametrize("far_ranks", [0, 1])
def test_the_first_of_many_ranks_on_the_same_cores_takes_them_all(scan, tmp_path, far_ranks):
    command = full_batch(scan, tmp_path, *TALL[:-1], "cpu", "--set", "corrections.rings=true", "--repeat", 2)
    volume, _, alone = outputs(command, tmp_path)
    shared = [*command, "--mpi"]
    far = [*injecting(FAULT_NODE="far"), *shared]
    shared_volume, _, report = outputs(launch(*[shared] * 5, *[far] * far_ranks), tmp_path)
    assert shared_volume == volume
    assert report["threads"] == alone["threads"] * (1 + far_ranks)
    if far_ranks:
        assert [(worker["rank"], worker["slices"] > 0) for worker in report["workers"]] == [(0, True), (5, True)]


def test_rank_0_alone_shows_progress(scan, tmp_path):
    done = run(*MPIRUN, "-n", 3, *batch(scan, tmp_path, *TALL, "--mpi", "--progress", "json"))
    events = [json.loads(line) for line in done.stderr.splitlines() if line.startswith("{")]
    assert [event["event"] for event in events if event["event"] != "progress"] == [
        "measure",
        "measure",
        "start",
        "done",
    ]
    fractions = [event["fraction"] for event in events if event["event"] == "progress"]
    assert fractions == sorted(fractions) and fractions[-1] == 1


@pytest.mark.parametrize("victim", [0, 1])
@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_rank_ends_the_job_and_spares_the_earlier_volume(scan, tmp_path, victim, sent):
    (tmp_path / "out.nrrd").write_text("earlier")
    ranks = [batch(scan, tmp_path, *TALL, "--mpi", "--force")] * 3
    ranks[victim] = with_fault(ranks[victim], tmp_path, f"signal {sent.value}")
    began = time.monotonic()
    done = run(*launch(*ranks))
    assert time.monotonic() - began < 20
    assert done.returncode != 0 and "rank" in done.stderr
    assert (tmp_path / "out.nrrd").read_text() == "earlier"
    # The launcher may kill the others before they have cleared up; the next run does it then.
    assert run(*batch(scan, tmp_path, "--force")).returncode == 0
    assert names_in(tmp_path) == ["out.nrrd"]


@pytest.mark.parametrize("victim", [0, 2])
def test_a_frozen_rank_ends_the_job(scan, tmp_path, victim):
    ranks = [batch(scan, tmp_path, *TALL, "--mpi", "--mpi-timeout", 3)] * 3
    ranks[victim] = with_fault(ranks[victim], tmp_path, f"signal {signal.SIGSTOP.value}")
    done = run(*launch(*ranks))
    assert done.returncode == 3
    assert f"error: rank {victim} on" in done.stderr and "has not answered for 3 s" in done.stderr
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("victim", [0, 1])
def test_a_rank_whose_disk_never_answers_ends_the_job(scan, tmp_path, victim):
    ranks = [batch(scan, tmp_path, *TALL, "--mpi", "--mpi-timeout", 2)] * 2
    ranks[victim] = with_fault(ranks[victim], tmp_path, "hang")
    done = run(*launch(*ranks))
    assert done.returncode == 3
    assert f"error: rank {victim} on" in done.stderr and "no progress for" in done.stderr
    assert names_in(tmp_path) == []


@pytest.mark.parametrize(
    ("fault", "message"),
    [(f"errno {errno.ENOSPC}", "No space left"), ("lose", "the file system has lost or changed")],
)
def test_a_rank_whose_writes_fail_ends_the_job(scan, tmp_path, fault, message):
    command = batch(scan, tmp_path, *TALL, "--mpi")
    done = run(*launch(command, command, with_fault(command, tmp_path, fault)))
    assert done.returncode == 3
    assert done.stderr.count("error:") == 1 and message in done.stderr
    assert names_in(tmp_path) == []


def test_a_difference_that_another_rank_finds_is_reported(scan, tmp_path):
    command = batch(scan, tmp_path, *TALL, "--mpi", "--repeat", 2, "--report", tmp_path / "out.json")
    done = run(*launch(command, with_fault(command, tmp_path, "lose", calls="pread")))
    assert done.returncode == 1
    assert json.loads((tmp_path / "out.json").read_text())["repeat"]["differing_runs"][0]["differing_voxels"] > 0
    assert names_in(tmp_path) == ["out.json"]


def test_a_killed_job_is_resumed_by_other_ranks(scan, tmp_path):
    command = full_batch(scan, tmp_path, *TALL, "--mpi", "--resume")
    killer = with_fault(command, tmp_path, f"signal {signal.SIGKILL.value}")
    assert run(*launch(command, killer, command)).returncode != 0
    assert names_in(tmp_path) == ["out.nrrd.journal", "out.nrrd.partial"]
    volume, preview, report = outputs([*MPIRUN, "-n", 2, *command], tmp_path)
    assert 0 < report["resumed_slices"] == 700 - sum(worker["slices"] for worker in report["workers"])
    assert (volume, preview) == outputs(full_batch(scan, tmp_path, *TALL), tmp_path)[:2]


def test_ctrl_c_leaves_nothing(scan, tmp_path):
    command = [*MPIRUN, "-n", 2, *batch(scan, tmp_path, *TALL, "--mpi", "--repeat", 1000)]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as job:
        assert any(line.startswith("Device") for line in job.stderr)
        job.terminate()
        job.communicate(timeout=20)
    assert job.returncode != 0
    assert "out.nrrd" not in names_in(tmp_path)


def test_a_study_goes_on_after_a_scan_that_fails_in_another_rank(scan, tmp_path):
    scans = [shutil.copytree(scan, tmp_path / name) for name in ["bad", "good"]]
    command = [PROGRAM, "--batch", *scans, "-o", tmp_path / "out", *TALL, "--mpi"]
    done = run(*launch(command, command, with_fault(command, scans[0], f"errno {errno.EIO}", "pread", at=30)))
    assert done.returncode == 2
    assert "error: rank 2 on" in done.stderr
    assert [name for name in names_in(tmp_path / "out") if name.endswith(".nrrd")] == ["good.nrrd"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--set", "geometry.pixel_m=1"], 2, "Did you mean"),
        (["--device", "cpu,cuda:63"], 3, "error: rank 1 on"),
        (["--memory-limit", "1KiB"], 2, "the least that works"),
    ],
)
def test_a_refusal_is_given_once(scan, tmp_path, options, status, message):
    done = run(*MPIRUN, "-n", 3, *batch(scan, tmp_path, "--mpi", *options))
    assert done.returncode == status
    assert done.stderr.count("error:") == 1 and message in done.stderr
    assert names_in(tmp_path) == []


def test_a_launch_that_wastes_devices_gets_a_warning(scan, tmp_path):
    command = batch(scan, tmp_path, "--force")
    assert "Give --mpi to share one" in run(*MPIRUN, "-n", 2, *command).stderr
    assert "only 1 of the 2 devices" in run(*MPIRUN, "-n", 1, *command, "--mpi", "--device", "cpu,cpu").stderr


def test_another_build_is_refused(scan, tmp_path):
    other = tmp_path / "recon"
    other.write_bytes(PROGRAM.read_bytes() + b"other")
    other.chmod(0o700)
    command = batch(scan, tmp_path, "--mpi")
    done = run(*launch(command, ["env", f"RECON_MPI_PLUGIN={PLUGIN}", other, *command[1:]]))
    assert done.returncode == 2 and "another build" in done.stderr


def test_ranks_that_do_not_find_each_other_are_refused(scan, tmp_path):
    done = run(*MPIRUN, "-n", 1, "env", "OMPI_COMM_WORLD_SIZE=4", *batch(scan, tmp_path, "--mpi"))
    assert done.returncode == 2 and "4 ranks were started" in done.stderr


def test_nothing_else_needs_mpi(scan, tmp_path):
    command = ["env", "RECON_MPI_LIBRARY=/absent/libmpi.so.40", "PMI_SIZE=2", *batch(scan, tmp_path)]
    done = run(*command, "--mpi")
    assert done.returncode == 2 and "--mpi cannot load MPI: /absent/libmpi.so.40" in done.stderr
    done = run("env", "LD_DEBUG=files", *command)
    assert done.returncode == 0 and "libc.so" in done.stderr and "libmpi" not in done.stderr
    assert "--mpi has no effect" in run(*batch(scan, tmp_path, "--mpi", "--force")).stderr


@pytest.mark.parametrize(
    ("plugin", "message"), [("absent.so", "absent.so"), (PROGRAM.with_name("libfault_injector.so"), "undefined symbol")]
)
def test_a_file_that_is_no_plugin_is_refused(scan, tmp_path, plugin, message):
    done = run("env", f"RECON_MPI_PLUGIN={plugin}", "PMI_SIZE=2", *batch(scan, tmp_path, "--mpi"))
    assert done.returncode == 2 and message in done.stderr and "mpicxx -shared" in done.stderr


@pytest.fixture(scope="module")
def mpich_plugin(tmp_path_factory):
    """The plug-in is built for Debian's MPICH, with the command that a site uses."""
    if not shutil.which("mpicxx.mpich") and not os.environ.get("CI"):
        pytest.skip("Debian's mpich and libmpich-dev are not installed")
    plugin = tmp_path_factory.mktemp("mpich") / "recon-mpi.so"
    done = run("mpicxx.mpich", "-shared", "-fPIC", PROGRAM.parents[1] / "share/recon/mpi/plugin.cpp", "-o", plugin)
    assert done.returncode == 0, done.stderr
    return plugin


@pytest.mark.parametrize("options", [[], ["-pmi-port"]])
def test_mpich_gives_the_files_of_one_process(scan, tmp_path, mpich_plugin, options):
    mpirun = ["env", f"RECON_MPI_PLUGIN={mpich_plugin}", "mpirun.mpich", *options]
    report = expect_as_by_one_process(scan, tmp_path, 3, *TALL, "--set", "corrections.rings=true", mpirun=mpirun)
    assert [worker["slices"] > 0 for worker in report["workers"]] == [True] * 3


@pytest.mark.skipif("RECON_MPIRUN" in os.environ, reason="this needs the environment's own Open MPI")
@pytest.mark.parametrize("launcher", [["mpirun.mpich"], ["mpirun.mpich", "-pmi-port"], MPIRUN])
def test_the_launcher_of_another_mpi_is_refused(scan, tmp_path, mpich_plugin, launcher):
    plugin, library = (mpich_plugin, "MPICH") if launcher == MPIRUN else (PLUGIN, "Open MPI")
    done = run("env", f"RECON_MPI_PLUGIN={plugin}", *launcher, "-n", 2, *batch(scan, tmp_path, "--mpi", "--force"))
    assert done.returncode == 2 and f"2 ranks were started, but {library}" in done.stderr
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("method", ["os-sart", "tv"])
def test_ranks_share_an_iterative_method(method, scan, tmp_path):
    options = ["--set", f"reconstruction.method={method}", "--set", "reconstruction.iterations=2", "--device", DEVICE]
    command = full_batch(scan, tmp_path, *options, "--set", "corrections.rings=true", "--repeat", 2)
    alone = outputs(command, tmp_path)
    shared = outputs(launch(*[[*command, "--mpi"]] * 3), tmp_path)
    assert shared[:2] == alone[:2]
    assert len(shared[2]["workers"]) == 3


def test_ranks_resume_the_iterations_of_one_process(small_scan, tmp_path):
    options = ["--set", "reconstruction.method=cgls", "--set", "reconstruction.iterations=100", "--device", DEVICE]
    command = full_batch(small_scan, tmp_path, *options, "--resume")
    recon(*command[1:])
    expected = json.loads((tmp_path / "out.json").read_text())["hash"]
    with running(*command[1:], "--progress", "json", until='"done":2,') as process:
        process.kill()
    assert run(*launch(*[[*command, "--mpi"]] * 2)).returncode == 0
    report = json.loads((tmp_path / "out.json").read_text())
    assert report["resumed_iterations"] > 0
    assert report["hash"] == expected


def test_a_rank_that_fails_between_two_projections_ends_an_iterative_job(scan, tmp_path):
    command = [*batch(scan, tmp_path, "--set", "reconstruction.method=sirt", "--device", DEVICE), "--mpi"]
    failing = [*injecting(FAULT=f"errno {errno.EIO}", FAULT_CALLS="pread", FAULT_AT=60, FAULT_UNDER=scan), *command]
    done = run(*launch(command, failing, command))
    assert done.returncode != 0
    assert "rank 1" in done.stderr
    assert names_in(tmp_path) == []


@pytest.mark.parametrize("victim", [0, 1])
def test_a_rank_that_stalls_ends_an_iterative_job(scan, tmp_path, victim):
    ranks = [
        batch(scan, tmp_path, "--set", "reconstruction.method=sirt", "--device", DEVICE, "--mpi", "--mpi-timeout", 1)
    ] * 2
    ranks = [[*command, "--set", "projections.inspect=false"] for command in ranks]
    ranks[victim] = [*injecting(FAULT="hang", FAULT_CALLS="pread", FAULT_AT=120, FAULT_UNDER=scan), *ranks[victim]]
    done = run(*launch(*ranks))
    assert done.returncode == 3
    assert f"error: rank {victim} on" in done.stderr and "no progress for" in done.stderr
