"""Channel names and units, as loggers spell them."""

import math
import re
import unicodedata
import zlib

FULL_SCALE = "full scale"
"""The unit of a sound file."""

_GRAVITY = 9.80665
# Quantity, the size in the quantity's base unit, and spellings.
_SIZES = (
    ("acceleration", 1, "m/s2 m/s/s ms-2 ms2 mps2 m/sec2"),
    ("acceleration", 0.01, "cm/s2"),
    ("acceleration", 0.001, "mm/s2"),
    ("acceleration", 0.3048, "ft/s2"),
    ("acceleration", _GRAVITY, "g G gs"),
    ("acceleration", _GRAVITY / 1000, "mg"),
    ("speed", 1, "m/s"),
    ("speed", 0.001, "mm/s"),
    ("speed", 0.0254, "in/s ips"),
    ("speed", 1 / 3.6, "km/h"),
    ("rotation", 1, "rad/s"),
    ("rotation", math.pi / 180, "deg/s °/s dps"),
    ("rotation", math.pi / 180_000, "mdps"),
    ("rotation", math.pi / 30, "rpm"),
    ("length", 1, "m"),
    ("length", 0.01, "cm"),
    ("length", 0.001, "mm"),
    ("length", 1e-6, "um"),
    ("length", 0.0254, "in"),
    ("voltage", 1, "V volt volts"),
    ("voltage", 0.001, "mV"),
    ("voltage", 1e-6, "uV"),
    ("current", 1, "A amp amps"),
    ("current", 0.001, "mA"),
    ("power", 1, "W"),
    ("power", 1000, "kW"),
    ("energy", 1, "Wh"),
    ("energy", 1000, "kWh"),
    ("flow", 1, "l/min lpm"),
    ("flow", 60, "l/s"),
    ("flow", 1000 / 60, "m3/h"),
    ("mass", 1, "kg"),
    ("light", 1, "lx lux"),
    ("level", 1, "dB"),
    ("signal strength", 1, "dBm"),
    ("concentration", 1, "ppm"),
    ("pressure", 1, "Pa"),
    ("pressure", 100, "hPa mbar"),
    ("pressure", 1000, "kPa"),
    ("pressure", 1e5, "bar"),
    ("pressure", 6894.757, "psi"),
    ("field", 1, "uT"),
    ("field", 1000, "mT"),
    ("field", 100, "gauss"),
    ("temperature", 1, "°C degC C celsius K kelvin"),
    ("temperature", 5 / 9, "°F degF F fahrenheit"),
    ("time", 1, "s sec secs second seconds"),
    ("time", 1e-3, "ms msec millis milliseconds"),
    ("time", 1e-6, "us usec micros microseconds"),
    ("time", 1e-9, "ns nanos nanoseconds"),
    ("time", 60, "min minutes"),
    ("time", 3600, "h hours"),
    ("frequency", 1, "Hz"),
    ("share", 1, "% %RH"),
    ("counts", 1, "counts LSB raw"),
)
_UNITS = {name.lower(): (quantity, size) for quantity, size, names in _SIZES for name in names.split()}
_ZEROS = {"k": -273.15, "kelvin": -273.15} | dict.fromkeys(("°f", "degf", "f", "fahrenheit"), -160 / 9)
_BRACKETED = re.compile(r"(.*\S)\s*[(\[\uff08]([^()\[\]]+)[)\]\uff09]")
_SUFFIXED = re.compile(r"(.+)_(g|mg|ms2|mps2|dps|mv|hpa|kpa|degc|degf)", re.IGNORECASE)
_AXIS = re.compile(r"(?:(a|acc|accel|acceleration|accelerometer)|(g|gyr|gyro|gyroscope))([xyz])")


def _plain(unit: str) -> str:
    return re.sub(r"[\s^*]", "", unicodedata.normalize("NFKC", unit)).lower().replace("μ", "u")


def is_unit(text: str) -> bool:
    return _plain(text) in _UNITS


def conversion(unit: str, wanted: str) -> tuple[float, float] | None:
    """The gain and offset that turn `unit` into `wanted`, if there are any.

    >>> conversion("g", "m/s²"), conversion("V", "g")
    ((9.80665, 0.0), None)
    """
    unit, wanted = _plain(unit), _plain(wanted)
    if unit == wanted:
        return 1.0, 0.0
    if unit not in _UNITS or wanted not in _UNITS or _UNITS[unit][0] != _UNITS[wanted][0]:
        return None
    size = _UNITS[wanted][1]
    return _UNITS[unit][1] / size, (_ZEROS.get(unit, 0) - _ZEROS.get(wanted, 0)) / size


def unit_tag(unit: str | None) -> int:
    """One byte that is the same for all spellings of a unit, so that a device can tell two units apart; 0 for none.

    >>> unit_tag("m/s²") == unit_tag("ms-2") != unit_tag("g")
    True
    """
    return 1 + zlib.crc32(str(_UNITS.get(_plain(unit), _plain(unit))).encode()) % 255 if unit else 0


def split_unit(heading: str) -> tuple[str, str | None]:
    """A heading's name and unit.

    >>> split_unit("Acceleration x (m/s^2)"), split_unit("acc[0]")
    (('Acceleration x', 'm/s^2'), ('acc[0]', None))
    """
    match = _BRACKETED.fullmatch(heading) or _SUFFIXED.fullmatch(heading)
    if match and not re.fullmatch(r"\d+|[xyzXYZ]", match[2]):
        return match[1], match[2].strip()
    return heading, None


def name_key(name: str) -> str:
    """The same for all spellings of one channel's name.

    >>> name_key("Acceleration X") == name_key("acc_x") == name_key("aX")
    True
    """
    key = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold()) or name
    axis = _AXIS.fullmatch(key)
    return ("acc" if axis[1] else "gyro") + axis[3] if axis else key


def words_of(name: str) -> list[str]:
    """A name's words, in lower case.

    >>> words_of("elapsedTime_ms")
    ['elapsed', 'time', 'ms']
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
