"""The builds that nothing here can run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.cpus import CPUS, ROOT
from support.micropython import BUILD, BUILT_IN, FIRMWARE, MPY_DIR, UNIX, make, on

PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(port C)
include(${MPY_DIR}/py/usermod.cmake)
add_library(port STATIC)
target_include_directories(port PRIVATE ${MPY_DIR} ${BOARD} ${HEADERS})
target_link_libraries(port usermod)
message("Scanned: ${MICROPY_SOURCE_USERMOD}")
"""


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


@on(BUILT_IN)
def test_a_cmake_port_compiles_the_module_and_the_whole_core(machine, tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    make("micropython-board-built-in")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    settings = {
        "USER_C_MODULES": FIRMWARE / "micropython.cmake",
        "MPY_DIR": MPY_DIR,
        "BOARD": ROOT / "tests/micropython/board",
        "HEADERS": BUILD / "built-in",
        "CMAKE_SYSTEM_NAME": "Generic",
        "CMAKE_C_COMPILER": "arm-none-eabi-gcc",
        "CMAKE_C_COMPILER_WORKS": 1,
        "CMAKE_C_FLAGS": "-mcpu=cortex-m0plus -mthumb -Wall -Werror",
    }
    said = output("cmake", "-S", tmp_path, "-B", tmp_path, *(f"-D{name}={value}" for name, value in settings.items()))
    output("cmake", "--build", tmp_path)
    assert "driftlet/module.c" in said.partition("Scanned: ")[2]
    symbols = output("arm-none-eabi-nm", tmp_path / "libport.a")
    defined = set(re.findall(r" [A-TV-Z] (driftlet_\w+)", symbols))
    assert {"driftlet_module", *re.findall(r" U (driftlet_\w+)", symbols)} <= defined


@on(UNIX)
def test_on_the_xtensa_each_file_keeps_its_own_tables(machine, tmp_path):
    """With the ESP8266's gcc in place of Espressif's, so the module is linked but would not run."""
    if missing := CPUS["xtensa"].missing():
        pytest.skip(f"needs {' and '.join(missing)}")
    settings = [f"MPY_DIR={MPY_DIR}", f"OUT={tmp_path}", f"PYTHON={sys.executable}", "CROSS=xtensa-lx106-elf-"]
    headers = "/usr/include/newlib"  # that gcc comes with no C library
    if not Path(headers).is_dir():
        pytest.skip("needs newlib's headers")
    (tmp_path / "rom.c").write_text("".join(f"void __{name}sf3(void) {{}}\n" for name in ("add", "sub", "mul")))
    settings += ["ARCH=xtensawin", "LINK_RUNTIME=1", "SRC=module.c rom.c"]  # it has no FPU, and those are in ROM
    said = output("env", f"C_INCLUDE_PATH={headers}", "make", "-C", FIRMWARE, *settings)
    assert (tmp_path / "_driftlet.mpy").read_bytes()[2] >> 2 == 10
    owners = {}
    for path in tmp_path.glob("objects/**/*.o"):
        literals = output("xtensa-lx106-elf-objdump", "-r", path).partition("FOR [.literal]")[2].partition("\n\n")[0]
        for section in re.findall(r"R_XTENSA_32 +(\.\S+)", literals):
            owners.setdefault(section, set()).add(path.name)
    assert len(owners) > 5, said
    assert all(len(files) == 1 for files in owners.values()), owners
