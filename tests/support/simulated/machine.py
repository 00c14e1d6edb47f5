"""A simulated board in virtual time, which is also the transport to it."""

import ctypes
import itertools
import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.cpus import CORE, ROOT, SOURCE

VENDORS = ROOT / "tests/support/vendors"
CALLS = [name.lower() for name in re.findall(r"^    MACHINE_(\w+)", (VENDORS / "machine.h").read_text(), re.MULTILINE)]
_IDF_HEADERS = (
    "sdkconfig esp_idf_version esp_mac esp_partition esp_random esp_timer driver/gpio driver/i2c_master driver/uart "
    "freertos/FreeRTOS freertos/task"
)
_FLAGS = {
    "nano33ble": ["-DARDUINO", "-DARDUINO_ARDUINO_NANO33BLE", "-include", "Arduino.h"],
    "esp32": ["-DARDUINO", "-DARDUINO_ARCH_ESP32", "-include", "Arduino.h"],
    "esp-idf": [],
}
_CHECKS = [
    "-fPIC",
    "-fsanitize=undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
    "-Wall",
    "-Wextra",
    "-Werror",
]
FLASH_SIZE, SLOTS = 1 << 20, 0xC0000
_boots = itertools.count()


class Compiler:
    """Builds sketches and apps as shared libraries, in `folder`."""

    def __init__(self, folder):
        if not shutil.which("c++"):
            pytest.skip("the simulated board needs c++")
        self.folder, self._numbers = folder, itertools.count()
        for name in _IDF_HEADERS.split():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / f"{name}.h").write_text('#include "esp_idf.h"\n')
        subprocess.run(["cc", "-fPIC", "-r", *CORE, "-o", folder / "core.o"], check=True)

    def build(self, source, platform, library=SOURCE):
        program = self.folder / f"{next(self._numbers)}.so"
        flags = [*_CHECKS, *_FLAGS[platform], *(f"-I{folder}" for folder in (library, VENDORS, self.folder))]
        sources = [self.folder / "core.o", "-xc++", source, Path(__file__).with_name("hosted.cpp")]
        subprocess.run(["c++", "-std=c++11", "-shared", "-fno-gnu-unique", *flags, *sources, "-o", program], check=True)
        return program


class Machine:
    """The link runs at 115,200 baud. The clock wraps two seconds after each boot."""

    name = "the simulated board"

    def __init__(self, program, chip=None, *, chip_id=0x1234, sketch_size=200_000, partition=SLOTS):
        self.program, self.chip, self.chip_id = program, chip, chip_id
        self.sketch_size, self.partition = sketch_size, partition
        self.flash = np.full(FLASH_SIZE, 0x5A, np.uint8)
        self.time, self.erase_seconds, self.erases = 0.0, 0.09, 0
        self.listening = True
        """Whether the host takes what is sent."""
        self.fail_reads = 0
        self.stall_in_read = 0
        """Seconds for which another task takes the CPU, once, between counting the FIFO and reading it."""
        self.analog = lambda time: 0
        self._entropy = random.Random(0)
        self._calls = [getattr(self, f"_{name}") for name in CALLS]
        self.boot()

    def boot(self):
        """From a copy, so that its memory is new."""
        library = ctypes.CDLL(shutil.copy(self.program, self.program.with_suffix(f".{next(_boots)}.so")))
        self._resume, self._request, self._answer = library.resume, (ctypes.c_size_t * 4)(), 0
        self._resume.argtypes = [ctypes.c_size_t]
        library.boot(self._request)
        self.pins, self._booted, self._hertz = {}, self.time, 100_000
        self._input, self._output, self._wire_free = bytearray(), bytearray(), self.time

    def run(self, seconds, until=lambda: False):
        end = self.time + seconds
        while True:
            self._resume(self._answer)
            call, *arguments = self._request
            self._answer = int(self._calls[call](*arguments) or 0)
            if CALLS[call] == "sleep" and (self.time >= end or until()):
                return

    def stall(self, seconds):
        self.time += seconds

    def write(self, data):
        self._input += data

    def read(self, timeout):
        if timeout and b"\n" not in self._output:
            self.run(timeout, lambda: b"\n" in self._output)
        data, self._output = bytes(self._output), bytearray()
        return data

    def clock(self):
        return self.time

    def close(self):
        pass

    def _now(self, *_):
        return (round((self.time - self._booted) * 1e6) - 2_000_000) % 2**32

    def _sleep(self, microseconds, *_):
        self.time += microseconds / 1e6 or 3e-4

    def _waiting(self, *_):
        return len(self._input)

    def _read(self, address, size, _):
        data = bytes(self._input[:size])
        del self._input[:size]
        ctypes.memmove(address, data, len(data))
        return len(data)

    def _room(self, *_):
        return int(128 - max(self._wire_free - self.time, 0) * 11520) if self.listening else 0

    def _send(self, address, size, _):
        size = min(size, self._room())
        self._wire_free = max(self._wire_free, self.time) + size / 11520
        self._output += ctypes.string_at(address, size)
        return size

    def _transfer(self, size, address):
        if self.chip:
            self.chip.run_until(self.time)
        self.time += 9 * (size + 1) / self._hertz
        return self.chip and self.chip.present and self.chip.address == address

    def _i2c_put(self, pointer, size, address):
        if answered := self._transfer(size, address):
            self.chip.put(ctypes.string_at(pointer, size))
        return answered

    def _i2c_get(self, pointer, size, address):
        if size >= 6:
            self.time, self.stall_in_read = self.time + self.stall_in_read, 0
        if not self._transfer(size, address):
            return False
        if self.fail_reads and size >= 6:  # in the middle of a reading
            self.fail_reads -= 1
            self.chip.get(size - 2 * (self.chip.fifo_bytes % 6 != 0))
            return False
        ctypes.memmove(pointer, bytes(self.chip.get(size)), size)
        return True

    def _i2c_clock(self, hertz, *_):
        self._hertz = hertz

    def _load_bmi270(self, *_):
        self.time += 0.9
        self.chip.run_until(self.time)
        self.chip.load()

    def _pin(self, pin, level, _):
        self.pins[pin] = level

    def _level(self, pin, *_):
        return self.pins.get(pin, 1)

    def _analog(self, *_):
        return self.analog(self.time)

    def _flash(self, *_):
        return self.flash.ctypes.data

    def _sketch(self, *_):
        return self.sketch_size

    def _partition(self, *_):
        return self.partition

    def _erase(self, offset, size, _):
        assert SLOTS <= offset <= FLASH_SIZE - size, "erased outside the slots"
        assert offset % 4096 == size % 4096 == 0
        self.flash[offset : offset + size] = 0xFF
        self.time += self.erase_seconds
        self.erases += 1
        return True

    def _program(self, address, size, offset):
        assert SLOTS <= offset <= FLASH_SIZE - size, "wrote outside the slots"
        self.flash[offset : offset + size] &= np.frombuffer(ctypes.string_at(address, size), np.uint8)
        return True

    def _random(self, *_):
        return self._entropy.getrandbits(32)

    def _id(self, *_):
        return self.chip_id
