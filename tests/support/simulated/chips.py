"""Simulated I2C accelerometers. Each has the registers that matter, a clock of its own, and a FIFO that overflows."""

import struct


class Chip:
    """`motion(number)` gives the acceleration of each reading, in g. The chip's clock runs `speed` times too fast."""

    address: int
    defaults: dict[int, int]
    fifo_bytes: int
    byte_order = "<"

    def __init__(self, motion, speed=1.0):
        self.motion, self.speed = motion, speed
        self.present = True
        self.taken = 0
        self._time = self._phase = 0.0
        self._pointer = 0
        self.reset()

    def reset(self):
        self.registers = bytearray(256)
        for place, value in self.defaults.items():
            self.registers[place] = value
        self.fifo, self.overrun = bytearray(), False

    def run_until(self, time):
        self._phase += (time - self._time) * self.rate_hz * self.speed
        self._time = time
        while self._phase >= 1:
            self._phase -= 1
            self.taken += 1
            if self.stores:
                counts = (min(max(round(g * 32768 / self.range_g), -32768), 32767) for g in self.sense())
                self.fifo += struct.pack(f"{self.byte_order}3h", *counts)
        if len(self.fifo) > self.fifo_bytes:
            del self.fifo[: -self.fifo_bytes]
            self.overrun = True

    def sense(self):
        return self.motion(self.taken)

    def put(self, data):
        self._pointer = data[0]
        if len(data) > 1:
            self.write(*data)

    def get(self, size):
        return self.read(self._pointer, size)

    def pop(self, size):
        assert size <= len(self.fifo), "the FIFO was read past its end"
        data, self.overrun = bytes(self.fifo[:size]), False
        del self.fifo[:size]
        return data


class Lsm9ds1(Chip):
    address, fifo_bytes = 0x6B, 32 * 6
    defaults = {0x0F: 0x68, 0x22: 0x04}  # noqa: RUF012
    rate_hz = property(lambda self: (0, 10, 50, 119, 238, 476, 952)[self.registers[0x20] >> 5])
    range_g = property(lambda self: (2, 16, 4, 8)[self.registers[0x20] >> 3 & 3])
    stores = property(lambda self: self.registers[0x23] & 2 and self.registers[0x2E] >> 5 == 6)

    def write(self, place, value):
        self.registers[place] = value
        if place == 0x22 and value & 1:
            self.reset()
        if place == 0x2E and not value >> 5:
            self.pop(len(self.fifo))

    def read(self, place, size):
        self.registers[0x2F] = self.overrun << 6 | len(self.fifo) // 6
        return self.pop(size) if place == 0x28 else self.registers[place : place + size]


class Bmi270(Chip):
    """As it lies on a Nano 33 BLE Rev2. It measures nothing until `load`."""

    address, fifo_bytes = 0x68, 2048 // 6 * 6
    defaults = {0x00: 0x24, 0x40: 0xA8, 0x41: 2, 0x45: 0x88, 0x48: 2, 0x49: 0x10, 0x7C: 3}  # noqa: RUF012
    range_g = property(lambda self: 2 << self.registers[0x41])
    stores = property(lambda self: self.registers[0x49] == 0x40 and self.registers[0x45] & 0xF0 == 0x80)

    @property
    def rate_hz(self):
        running = self.registers[0x21] == 1 and self.registers[0x7D] & 4
        return 100 * 2.0 ** ((self.registers[0x40] & 15) - 8) if running else 0

    def load(self):
        """What Arduino's library leaves behind."""
        self.reset()
        self.registers[0x21], self.registers[0x40], self.registers[0x41], self.registers[0x7D] = 1, 0x98, 1, 6

    def sense(self):
        x, y, z = super().sense()
        return -y, -x, z

    def write(self, place, value):
        self.registers[place] = value
        if (place, value) == (0x7E, 0xB0):
            self.pop(len(self.fifo))

    def read(self, place, size):
        self.registers[0x24:0x26] = struct.pack("<H", len(self.fifo))
        assert place != 0x26 or not self.registers[0x7C] & 1, "the FIFO was read while the chip saves power"
        return self.pop(size) if place == 0x26 else self.registers[place : place + size]


class Mpu6050(Chip):
    """Its FIFO holds no whole number of readings, so an overflow puts the axes out of step."""

    address, fifo_bytes, byte_order = 0x68, 1024, ">"
    defaults = {0x6B: 0x40, 0x75: 0x68}  # noqa: RUF012
    range_g = property(lambda self: 2 << (self.registers[0x1C] >> 3 & 3))
    stores = property(lambda self: self.registers[0x23] == 8 and self.registers[0x6A] & 0x40)

    @property
    def rate_hz(self):
        base = 1000 if 1 <= self.registers[0x1A] & 7 <= 6 else 8000
        return 0 if self.registers[0x6B] & 0x40 else base / (1 + self.registers[0x19])

    def write(self, place, value):
        if place == 0x6A and value & 4 and not (self.registers[place] | value) & 0x40:
            self.pop(len(self.fifo))
        self.registers[place] = value
        if place == 0x6B and value & 0x80:
            self.reset()

    def read(self, place, size):
        self.registers[0x72:0x74] = struct.pack(">H", len(self.fifo))
        return self.pop(size) if place == 0x74 else self.registers[place : place + size]


class Mpu6500(Mpu6050):
    """With its address pin high."""

    address, fifo_bytes = 0x69, 512
    defaults = {0x6B: 0x01, 0x75: 0x70}  # noqa: RUF012
