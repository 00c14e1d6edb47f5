"""Look-alikes of what makers' loggers save, through `driftlet inspect` and `read`."""

import json
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

from driftlet.cli import main
from driftlet.data import Sensor, read
from driftlet.data.lines import LineParser
from driftlet.data.table import read_table
from driftlet.errors import DriftletError

AXES = np.random.default_rng(0).normal((0, 0, 9.8), 0.3, (400, 3)).round(3)


def rows(template, times=range(400)):
    return "".join(template.format(time, *axes) + "\n" for time, axes in zip(times, AXES, strict=False))


def inspect(*arguments):
    result = CliRunner().invoke(main, ["inspect", *map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


SECONDS = np.arange(400) / 100
PHYPHOX = '"Time (s)","Acceleration x (m/s^2)","Acceleration y (m/s^2)","Acceleration z (m/s^2)"\n' + rows(
    "{:.6E},{:.6E},{:.6E},{:.6E}", SECONDS
)
CLOCKS = [f"{(23, 0)[i >= 200]:02}:{(59, 0)[i >= 200]:02}:{(58 + i // 4 * 0.04) % 60:06.3f}" for i in range(400)]
TICKS = [divmod(i, 100) for i in range(400)]
SENSORS = [{"name": f"acc{axis}", "units": "m/s2"} for axis in "XYZ"]
ACC, NUMBERED = ["accX", "accY", "accZ"], ["ch1", "ch2", "ch3"]
LOGS = {
    "phyphox": (PHYPHOX, [f"Acceleration {axis}" for axis in "xyz"], 100),
    "sensor logger": (
        "time,seconds_elapsed,z,y,x\n"
        + rows("{0[0]},{0[1]},{1},{2},{3}", [(1_700_000_000 * 10**9 + i * 10**7, i / 100) for i in range(400)]),
        ["z", "y", "x"],
        100,
    ),
    "edge impulse csv": ("timestamp,accX,accY,accZ\n" + rows("{},{},{},{}", range(0, 6400, 16)), ACC, 62.5),
    "edge impulse json": (
        json.dumps({"payload": {"interval_ms": 16, "sensors": SENSORS, "values": AXES.tolist()}}),
        ACC,
        62.5,
    ),
    "forwarder": ("ets Jul 29 2019 12:21:46\nIMU ready!\n7\t9.8\n" + rows("{1}\t{2}\t{3}"), NUMBERED, None),
    "millis": ("Run start.\n" + rows("{},{},{},{},", range(5, 8000, 20)) + "Kept: 9 / 9, rate: 1.0\n", NUMBERED, 50),
    "micros": ("t_us;accX;accY;accZ\n" + rows("{};{};{};{}", range(0, 400_000, 1000)), ACC, 1000),
    "counter": ("sample,accX,accY,accZ\n" + rows("{},{},{},{}"), ACC, None),
    "bursts past midnight": (rows("{} -> {}, {}, {}", CLOCKS), NUMBERED, 100),
    "micropython": ("MPY: soft reboot\n" + rows("({1}, {2}, {3})"), NUMBERED, None),
    "esp-idf": (rows("\x1b[0;32mI ({}) imu: accX={} accY={} accZ={}\x1b[0m", range(0, 8000, 20)), ACC, 50),
    "closing semicolons": (rows("{1},{2},{3};"), NUMBERED, None),
    "long banner": ("waiting\n" * 400 + "accX,accY,accZ\n" + rows("{1},{2},{3}"), ACC, None),
    "plotter": ("Ready\n" + rows("accX:{1},accY:{2},accZ:{3}"), ACC, None),
    "plotter with spaces": (rows("accX: {1} accY: {2} accZ: {3}"), ACC, None),
    "terminal app": (rows("{} {},{},{}", CLOCKS), NUMBERED, 100),
    "terminal app with names": (rows("{} accX:{} accY:{} accZ:{}", CLOCKS), ACC, 100),
    "plotter with times": (rows("{} -> accX:{}\taccY:{}\taccZ:{}", CLOCKS), ACC, 100),
    "python logging": (rows("2024-01-31 08:00:0{0[0]},{0[1]:02}0 INFO accX={1} accY={2} accZ={3}", TICKS), ACC, 100),
    "zephyr": (rows("[00:00:0{0[0]}.{0[1]:02}0,000] <inf> main: accX={1} accY={2} accZ={3}", TICKS), ACC, 100),
    "pyserial's bytes": (rows("b'{1},{2},{3}\\r\\n'"), NUMBERED, None),
    "python's dicts": (rows("{{'accX': {1}, 'accY': {2}, 'accZ': {3}}}"), ACC, None),
    "data logger": (
        "TOA5,hall,CR1000,12\nTIMESTAMP,RECORD,accX,accY,accZ\nTS,RN,a,b,c\n,,Smp,Smp,Smp\n"
        + rows("2024-01-31 08:00:0{0[0]}.{0[1]:02},{0[0]}{0[1]:02},{1},{2},{3}", TICKS),
        ACC,
        100,
    ),
    "oscilloscope": ("Model,M1\nVertical Scale,1,1,1\nTIME,accX,accY,accZ\n" + rows("{},{},{},{}", SECONDS), ACC, 100),
    "labview": (
        "Y_Unit_Label,g,g,g\nX0,0,0,0\nTime,accX,accY,accZ,Comment\n" + rows("{},{},{},{}", SECONDS),
        ACC,
        100,
    ),
    "tagged header": (";Rate, 100,Hz\n;Headers, time,accX,accY,accZ\n" + rows("{},{},{},{}", SECONDS), ACC, 100),
    "sensor logger json": (
        json.dumps(
            [
                {"sensor": sensor, "seconds_elapsed": at / 100, **dict(zip("xyz", map(str, axes), strict=True))}
                for sensor, values in (("Gyroscope", -AXES), ("Accelerometer", AXES))
                for at, axes in enumerate(values)
            ]
        ),
        ["x", "y", "z"],
        100,
    ),
    "a line each": (
        rows("{0} -> accX = {1} g\n{0} -> sent\n{0} -> accY = {2} g\n{0} -> accZ = {3} g", CLOCKS),
        ACC,
        100,
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_logs(saved, name):
    content, channels, rate_hz = LOGS[name]
    path = saved(content, "log.txt")
    result = inspect(path)
    assert (result["rows"], result["channels"], result["gaps"]) == (400, channels, 0)
    assert result["rate_hz"] == (rate_hz and pytest.approx(rate_hz, rel=0.001))
    recording = read(path, window=100)
    assert np.allclose(recording.load().windows.reshape(-1, 3) / recording.sensor.counts_per_unit, AXES, atol=0.002)


def test_inspect_shows_what_was_left_out(saved):
    path = saved(LOGS["millis"][0])
    assert [line["line"] for line in inspect(path)["left_out"]] == [1, 402]
    output = CliRunner().invoke(main, ["inspect", str(path)]).output
    assert "line 1, above the table: Run start." in output
    assert "50 Hz" in output


def test_options_overrule_guesses(saved):
    path = saved(LOGS["millis"][0])
    assert inspect(path, "--time-unit", "us")["rate_hz"] == 50_000
    assert len(inspect(path, "--time-column", "none")["channels"]) == 4
    assert inspect(path, "--channels", "ch3,ch1", "--rate", "7")["channels"] == ["ch3", "ch1"]


def test_a_guessed_time_unit_yields_to_the_model(saved):
    model = read(saved(LOGS["micros"][0]), window=100)
    later = read(saved(LOGS["micros"][0].replace("t_us", "time"), "later.csv"), like=model.sensor)
    assert np.array_equal(later.load().windows, model.load().windows)


def test_durations_and_temperatures_are_channels(saved):
    assert inspect(saved("T,response_time,count\n" + rows("{1},{2},{3}")))["channels"] == [
        "T",
        "response_time",
        "count",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "time (s),x\n" + "".join(f"{i / 100 + 5 * (i >= 150)},{int(i >= 150)}\n" for i in range(400)),
        "time (s),x\n" + "".join(f"{i / 100 - 1.5 * (i >= 150)},{int(i >= 150)}\n" for i in range(400)),
        "seq,x\n" + "".join(f"{i + 50 * (i >= 150)},{int(i >= 150)}\n" for i in range(400)),
        "IMU ready!\n" + "0\n" * 150 + "IMU ready!\n" + "1\n" * 250,
        "device,x\n" + "a,0\n" * 150 + "b,1\n" * 250,
    ],
    ids=["pause", "clock reset", "counter", "reboot", "another device"],
)
def test_no_window_spans_a_gap(saved, content):
    recording = read(saved(content), window=100)
    assert recording.load().windows.mean(axis=(1, 2)).tolist() == [0, 1, 1]
    assert recording.sensor.rate_hz in (None, 100)


def test_two_sensors_in_turn_are_not_one_signal(saved):
    with pytest.raises(DriftletError, match="no stretch"):
        read(saved(rows("ACC,{1},{2},{3}\nGYR,{3},{2},{1}")), window=100)


@pytest.mark.parametrize(
    ("step", "period", "rate_hz", "gaps"), [(0.04, 3, 25, 19), (0.0001, 0.2, 100, 0)], ids=["sleep", "packets"]
)
def test_a_loggers_sleep_is_a_gap_and_a_links_packets_are_not(saved, step, period, rate_hz, gaps):
    result = inspect(saved("time (s),x\n" + rows("{},{}", [i % 20 * step + i // 20 * period for i in range(400)])))
    assert (result["rate_hz"], result["gaps"]) == (pytest.approx(rate_hz, rel=0.05), gaps)


def test_one_wild_time_does_not_move_the_rate(saved):
    times = np.cumsum(np.where(np.arange(400) % 20, 10, 40))
    times[3] += 90_000
    assert 80 < inspect(saved("millis,x\n" + rows("{},{}", times)))["rate_hz"] <= 101


def test_class_folders_of_logs_are_signals_and_of_features_are_rows(saved, tmp_path):
    for label in ("idle", "wave"):
        saved(LOGS["edge impulse csv"][0], f"logs/{label}/1.csv")
        saved("width,height\n" + rows("{1},{2}"), f"features/{label}.csv")
    assert read(tmp_path / "logs").sensor.kind == "signal"
    assert read(tmp_path / "logs", window=1).sensor.kind == read(tmp_path / "features").sensor.kind == "table"


def test_exports_zipped_or_not(saved, tmp_path):
    with zipfile.ZipFile(tmp_path / "phyphox.zip", "w") as archive:
        archive.writestr("Raw Data.csv", PHYPHOX)
        archive.writestr("meta/device.csv", "property,value\nversion,1.1\n")
    assert inspect(tmp_path / "phyphox.zip")["rows"] == 400
    for name, content in [
        ("Metadata", "version\n3\n"),
        ("Gyroscope", "a\n1\n"),
        ("Accelerometer", LOGS["sensor logger"][0]),
    ]:
        saved(content, f"walk/{name}.csv")
    result = inspect(tmp_path / "walk")
    assert (result["rows"], result["classes"]) == (400, {})


@pytest.mark.parametrize("window", [None, 32])
def test_nanoedge_rows_are_windows(saved, window):
    windows = AXES[:384].reshape(12, 32, 3)
    recording = read(saved("\n".join(" ".join(map(str, row.ravel())) for row in windows)), window=window)
    assert np.allclose(recording.load().windows / recording.sensor.counts_per_unit, windows, atol=0.002)


def test_a_wide_table_of_features_is_not_windows(saved):
    values = np.random.default_rng(0).normal(np.linspace(0, 40, 64), 1, (50, 64)).round(3)
    assert read(saved("\n".join(",".join(map(str, row)) for row in values))).sensor.kind == "table"


@pytest.mark.parametrize(
    ("line", "channels"),
    [
        ("1.5\t-2\t3\r\n", NUMBERED),
        ("1,5;-2;3", NUMBERED),
        ("12:00:00.000 -> 1.5, -2, 3,", NUMBERED),
        ("x=1.5 y=-2 z=3", ["x", "y", "z"]),
        (">x:1.5\n>y:-2\n>z:3", ["x", "y", "z"]),
        ('{"x": 1.5, "y": -2, "z": 3, "id": "a"}', ["x", "y", "z"]),
        ("Rotation X: 1.5, Y: -2, Z: 3 rad/s", ["Rotation X", "Rotation Y", "Rotation Z"]),
    ],
)
def test_live_lines(line, channels):
    parser = LineParser()
    lines = ["\ufffd\ufffd", "Rate: 104 Hz", "5,3", *(line.splitlines() * 20), "low battery"]
    readings = [reading for text in lines for reading in parser.feed(text)]
    assert [reading.values for reading in readings] == [(1.5, -2, 3)] * 20
    assert list(parser.channels) == channels
    assert sorted(text for _, text in parser.log) == ["5,3", "Rate: 104 Hz", "low battery", "\ufffd\ufffd"]


def test_a_flawed_line_among_named_ones_costs_only_itself(saved):
    lines = rows("x:{1} y:{2} z:{3}").splitlines()
    lines[300:303] = ["x:1 y:2", "low battery", "x:1e1 y:nan z:3"]
    table = read_table(saved("\n".join(lines)))
    values = np.column_stack(list(table.numbers.values()))
    assert np.array_equal(values, [*AXES[:300], [1, 2, np.nan], [10, np.nan, 3], *AXES[303:]], equal_nan=True)
    assert (table.lines[-1], [line.number for line in table.left_out.lines]) == (400, [302])


def test_a_short_capture_loses_nothing():
    parser = LineParser()
    assert parser.feed("1,2") == []
    assert [reading.values for reading in parser.finish()] == [(1, 2)]


def recorded(settings, version=1):
    numbers = [*range(150), *range(151, 401)]
    body = "".join(f"{number},{number / 8},{number // 151}\n" for number in numbers)
    return f"# driftlet recording {version}; {settings}; device=00ab      \nreading,ch1,ch2\n{body}"


def test_a_recording_keeps_the_devices_rate_scale_and_gaps(saved):
    path = saved(recorded("input=signal; rate_hz=952.4; counts_per_unit=8"))
    recording = read(path, window=100)
    assert recording.sensor == Sensor("signal", ("ch1", "ch2"), 100, 952.4, 8)
    assert recording.load().windows[:, 0].tolist() == [[0, 0], [151, 8], [251, 8]]
    assert np.array_equal(read(path, like=Sensor("signal", ("x", "y"), 100)).load().windows, recording.load().windows)
    assert (read(path).sensor.kind, inspect(path)["left_out"], inspect(path)["gaps"]) == ("signal", [], 1)


def test_a_recording_of_rows_stays_rows(saved, tmp_path):
    saved(recorded("input=table; rate_hz=100"), "idle/1.csv")
    assert read(tmp_path).sensor.kind == "table"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(recorded("", 2), "newer"), (recorded("rate_hz=fast"), "rate_hz=fast")],
    ids=["version", "rate"],
)
def test_a_recording_that_cannot_be_trusted(saved, content, cause):
    with pytest.raises(DriftletError, match=cause):
        read(saved(content))
