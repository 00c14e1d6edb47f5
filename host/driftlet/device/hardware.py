"""The boards that `driftlet flash` knows, and their accelerometers."""

import math
from dataclasses import dataclass

KB = 1024
SLOT_SIZE = 128 * KB
"""Of each of the two flash slots, on every board."""
COUNTS_PER_G = 4096
RATE_TOLERANCE = 1 / 16
"""A device refuses a model whose rate is further than this from its sensor's."""


@dataclass(frozen=True)
class Accelerometer:
    name: str
    rates_hz: tuple[float, ...]

    def nearest(self, rate_hz: float) -> float:
        """The rate that its driver takes when asked for this one."""
        return min(self.rates_hz, key=lambda own: abs(math.log(own / rate_hz)))

    def gives(self, rate_hz: float) -> bool:
        return abs(self.nearest(rate_hz) - rate_hz) <= RATE_TOLERANCE * self.nearest(rate_hz)

    @property
    def rate_words(self) -> str:
        *some, last = (f"{rate:.0f}" for rate in self.rates_hz[-5:])
        return f"{', '.join(some)} or {last} Hz" + (", or 1000 Hz over any number up to 100" * (len(self.rates_hz) > 5))


LSM9DS1 = Accelerometer("LSM9DS1 (the first revision)", (119, 238, 476, 952))
BMI270 = Accelerometer("BMI270 (Rev2)", (100, 200, 400, 800, 1600))
MPU6050 = Accelerometer("MPU-6050", tuple(1000 / divider for divider in range(100, 0, -1)))

ESPRESSIF_USB = (0x303A, 0x1001)
"""The USB port that is part of an ESP32-C3 or S3."""
_BRIDGES = ((0x10C4, 0xEA60), (0x1A86, 0x7523), (0x1A86, 0x55D3), (0x1A86, 0x55D4), (0x0403, 0x6001), (0x0403, 0x6015))


@dataclass(frozen=True)
class Hardware:
    """One board. Sizes are in bytes."""

    name: str
    title: str
    cpu: str
    """cortex-m4, xtensa or rv32."""
    clock_hz: int
    ram: int
    spare_ram: int
    """The most that the example gives to driftlet."""
    flash: int
    app_flash: int
    """For the sketch and its built-in model, beside the slots."""
    accelerometers: tuple[Accelerometer, ...]
    """It has one of these."""
    usb_ids: tuple[tuple[int, int], ...]
    example: str
    """Its sketch, in firmware/examples."""
    fqbn: str
    platformio: tuple[str, str]
    """The platform and the board."""
    arduino_libraries: tuple[str, ...] = ()
    idf_target: str | None = None


def _esp32(name: str, title: str, cpu: str, megahertz: int, ram: int, platformio: str) -> Hardware:
    return Hardware(
        name=name,
        title=title,
        cpu=cpu,
        clock_hz=megahertz * 10**6,
        ram=ram,
        spare_ram=80 * KB,
        flash=4096 * KB,
        app_flash=1280 * KB,
        accelerometers=(MPU6050,),
        usb_ids=_BRIDGES if name == "esp32" else (*_BRIDGES, ESPRESSIF_USB),
        example="ESP32",
        fqbn=f"esp32:esp32:{name}",
        platformio=("espressif32", platformio),
        idf_target=name,
    )


BOARDS = {
    board.name: board
    for board in (
        Hardware(
            name="nano33ble",
            title="Arduino Nano 33 BLE",
            cpu="cortex-m4",
            clock_hz=64 * 10**6,
            ram=256 * KB,
            spare_ram=160 * KB,
            flash=1024 * KB,
            app_flash=960 * KB - 2 * SLOT_SIZE,
            accelerometers=(LSM9DS1, BMI270),
            usb_ids=tuple((0x2341, product) for product in (0x005A, 0x805A, 0x015A, 0x025A)),
            example="Nano33BLE",
            fqbn="arduino:mbed_nano:nano33ble",
            platformio=("nordicnrf52", "nano33ble"),
            arduino_libraries=("Arduino_BMI270_BMM150",),
        ),
        _esp32("esp32", "ESP32", "xtensa", 240, 520 * KB, "esp32dev"),
        _esp32("esp32c3", "ESP32-C3", "rv32", 160, 400 * KB, "esp32-c3-devkitm-1"),
        _esp32("esp32s3", "ESP32-S3", "xtensa", 240, 512 * KB, "esp32-s3-devkitc-1"),
    )
}
