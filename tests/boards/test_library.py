"""firmware/ as each build system takes it."""

import csv
import json
import shutil
import subprocess
import sys
import tarfile
import tomllib

import pytest

from driftlet.device.hardware import SLOT_SIZE
from driftlet.export import export_model
from support.cpus import ROOT
from support.story import Story, first_model

FIRMWARE = ROOT / "firmware"
FILES = {path.relative_to(FIRMWARE).as_posix() for path in FIRMWARE.rglob("*.*") if "__pycache__" not in path.parts}


def test_cmake_builds_a_program_that_runs_a_model(tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    export_model(first_model(Story(channels=3, rate_hz=488, counts_per_unit=2000)), tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(app C)
        add_subdirectory("{FIRMWARE.as_posix()}" driftlet)
        add_executable(app main.c)
        target_link_libraries(app driftlet::driftlet)
    """)
    (tmp_path / "main.c").write_text("""
        #include <driftlet.h>
        #include "driftlet_model.h"
        static driftlet_t device;
        static uint64_t ram[2048];
        int main(void) {
            driftlet_config_t config = {.model = driftlet_model, .model_size = sizeof driftlet_model,
                                        .ram = ram, .ram_size = sizeof ram};
            return driftlet_start(&device, &config) || device.sensor.channels != 3;
        }
    """)
    for command in (["cmake", "-B", "build"], ["cmake", "--build", "build"], [tmp_path / "build/app"]):
        subprocess.run(command, cwd=tmp_path, check=True)


def test_an_installed_package_has_the_firmware(tmp_path):
    """From the checkout to an sdist, and from that to the files of a wheel."""
    pytest.importorskip("setuptools")
    (checkout := tmp_path / "checkout").mkdir()
    for name in ("firmware", "host"):
        shutil.copytree(
            ROOT / name, checkout / name, ignore=shutil.ignore_patterns("*.so", "__pycache__", "*.egg-info")
        )
    for name in ("setup.py", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    subprocess.run([sys.executable, "setup.py", "-q", "sdist", "-d", tmp_path], cwd=checkout, check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extraction_filter = lambda member, path: member  # it was made just above
        archive.extractall(tmp_path / "sdist")
    (unpacked,) = (tmp_path / "sdist").iterdir()
    assert list(unpacked.glob("host/driftlet/core/native/*.cdef"))
    subprocess.run([sys.executable, "setup.py", "-q", "build_py", "-d", tmp_path / "site"], cwd=unpacked, check=True)
    script = "import runpy; print(runpy.run_path('site/driftlet/device/sources.py')['firmware_root']())"
    found = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert found.stdout.strip() == str((tmp_path / "site/driftlet/firmware").resolve())
    assert all((tmp_path / "site/driftlet/firmware" / name).exists() for name in FILES)


def test_the_manifests_have_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((FIRMWARE / "library.json").read_text())["version"] == version
    assert f"\nversion={version}\n" in (FIRMWARE / "library.properties").read_text()


def test_no_names_differ_only_in_case():
    assert len({name.lower() for name in FILES}) == len(FILES)


@pytest.mark.parametrize(("example", "megabytes"), [("ESP32", 4), ("esp-idf", 2)])
def test_the_slots_have_a_partition_to_themselves(example, megabytes):
    lines = (FIRMWARE / "examples" / example / "partitions.csv").read_text().splitlines()
    rows = {row[0]: (int(row[3], 16), int(row[4], 16)) for row in csv.reader(lines) if row[0][0] != "#"}
    edges = [edge for start, size in rows.values() for edge in (start, start + size)]
    assert edges == sorted(edges)
    assert 0x9000 <= edges[0] < edges[-1] <= megabytes << 20
    assert rows["driftlet"][1] == 2 * SLOT_SIZE
