"""Every CPU, and every version of each inner loop, gives the host's bytes."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from driftlet.model.features import fit_features
from support.cpus import CPUS, ROOT, SOURCE
from support.jobs import KERNELS, MAIN, features_job, network_job, run_jobs
from support.kernels import hard_windows, random_inputs, random_network, recording_of


def installed(name):
    if missing := CPUS[name].missing():
        pytest.skip(f"needs {' and '.join(missing)}")
    return CPUS[name]


@pytest.fixture(scope="module")
def jobs():
    random = np.random.default_rng(0)
    networks = [random_network(random) for _ in range(60)] + [random_network(random, [1100, 6, 3])]
    jobs = [network_job(network, random_inputs(random, network, 5)) for network in networks]
    for readings, channels in (8, 1), (21, 2), (50, 1), (127, 1), (200, 3), (512, 1), (1000, 1), (2500, 2):
        windows = hard_windows(random, readings, channels)
        features = fit_features(recording_of(windows[:4]), means=channels == 2)
        jobs.append(features_job(features, windows))
        jobs.append(features_job(replace(features, edge=min(readings, 1024) // 2), windows[:4]))
    rows = np.exp(random.normal(0, [0.1, 1, 5], (100, 3))).astype(np.float32)
    anything = random.integers(0, 2**32, (100, 3), np.uint32).view(np.float32)
    return [*jobs, features_job(fit_features(recording_of(rows)), np.vstack([rows, -rows, anything]))]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("cortex-m4", "-Os -funsigned-char"),
        ("cortex-m4", "-O3"),
        ("cortex-m4", "-O0"),
        ("cortex-m4", "-Os -DDRIFTLET_PORTABLE"),
        ("xtensa", "-Os"),
        ("rv32", "-O2"),
    ],
)
def test_emulated_cpu_gives_the_hosts_bytes(name, flags, jobs, tmp_path):
    cpu = installed(name)
    counts = run_jobs(cpu, cpu.build([MAIN, *KERNELS], tmp_path / "jobs.elf", flags.split()), jobs)
    assert len(counts) == len(jobs)


def test_dsp_vector_loops_equal_the_portable_ones(tmp_path):
    cpu, sources = installed("cortex-m4"), [ROOT / "tests/kernels/vectors.c", *KERNELS]
    dsp, portable = (cpu.run(cpu.build(sources, tmp_path / "a.elf", flags)) for flags in ([], ["-DDRIFTLET_PORTABLE"]))
    assert dsp.splitlines() == portable.splitlines()
    assert len(set(dsp.splitlines())) == 1800


@pytest.mark.skipif(sys.platform != "linux", reason="needs gcc's sanitizers")
@pytest.mark.parametrize("flags", ["", "-DDRIFTLET_VECTORISES=0 -DDRIFTLET_SMALL_ALU=1"])
def test_whatever_passes_validation_runs_cleanly(flags, jobs, tmp_path):
    program = tmp_path / "damage"
    options = ["-std=c99", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *flags.split()]
    includes = [f"-I{SOURCE}", f"-I{MAIN.parent}"]
    subprocess.run(["cc", *options, *includes, ROOT / "tests/kernels/damage.c", *KERNELS, "-o", program], check=True)
    packed = b"".join(job.packed for job in jobs if len(job.packed) < 50_000)
    accepted, refused = map(
        int, subprocess.run([program], input=packed, stdout=subprocess.PIPE, check=True).stdout.split()
    )
    assert accepted > 2000
    assert refused > 2000


def test_tables_are_what_their_script_prints():
    printed = subprocess.run(
        [sys.executable, ROOT / "tools/make_tables.py"], capture_output=True, text=True, check=True
    )
    assert printed.stdout == (SOURCE / "driftlet_tables.c").read_text()
