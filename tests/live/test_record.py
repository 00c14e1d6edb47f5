import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from driftlet.data import read
from driftlet.data.simulate import rig
from driftlet.device import Device
from driftlet.device.board import Board
from driftlet.live.pace import Pace
from driftlet.live.recorder import Recorder
from driftlet.live.source import Block, Shape
from driftlet.live.take import Take
from driftlet.model import Model
from support.benchtop import Firmware, Loopback, Sketch
from support.story import Story

NOISE = np.random.default_rng(0).normal(size=(4000, 3)).round(3)
RAMP = np.arange(-30_000, 30_000, dtype=np.int16).reshape(-1, 1)


@pytest.fixture
def record(cli, plug):
    def record(thing, *options):
        plug(thing)
        return cli("record", "--port", "COM3", *options)

    return record


def files():
    return sorted(Path("recordings").glob("*/*"))


def rows(path):
    return np.loadtxt(path, delimiter=",", skiprows=2, ndmin=2)


def stretches(path):
    table = rows(path)
    return np.split(table[:, 1:], np.flatnonzero(np.diff(table[:, 0]) != 1) + 1)


def rate(path):
    return float(re.search(r"rate_hz=([\d.]+)", path.read_text())[1])


def lines(values):
    return [",".join(map(str, row)) for row in values]


def test_a_sketch_that_is_unplugged_loses_nothing_and_its_gaps_are_marked(record):
    text = ["IMU ready", "x (g),y (g),z (g)", *lines(NOISE[:500]), *[None] * 200, *lines(NOISE[500:700])]
    text += ["0.1,0.2", *lines(NOISE[700:800]), b"0.5,0.5,0."]
    result = record(Sketch(text, 400), "--label", "healthy")
    assert result.exit_code == 1
    assert "ended early, and is kept" in result.stderr
    assert re.search("800 readings at .* 2 gaps", result.stdout)
    (path,) = files()
    assert [len(part) for part in stretches(path)] == [500, 200, 100]
    assert np.array_equal(rows(path)[:, 1:], NOISE[:800])
    recording = read("recordings", window=128)
    assert (recording.sensor.channels, recording.sensor.unit, recording.length) == (("x", "y", "z"), "g", 3 + 1)
    assert recording.sensor.rate_hz == pytest.approx(400, rel=0.02)
    assert set(recording.load().labels) == {"healthy"}


def test_a_sketchs_own_clock_is_no_channel_and_shows_its_gaps(record):
    millis = 5000 + 2 * np.arange(300) + 50 * (np.arange(300) >= 200)
    record(Sketch([f"{when}\t{x}\t{y}" for when, (x, y, _) in zip(millis, NOISE, strict=False)], 1000), "--rate", 500)
    assert [len(part) for part in stretches(files()[0])] == [200, 100]
    sensor = read("recordings").sensor
    assert (sensor.kind, len(sensor.channels), sensor.rate_hz) == ("signal", 2, 500)


def test_a_first_line_that_was_cut_is_left_out(record):
    result = record(Sketch(["12,3", *(f"{510 + at % 5},3" for at in range(40))], 1000))
    assert rows(files()[0])[:, 1].tolist() == [510 + at % 5 for at in range(40)]
    assert "ch2 never changed" in result.stderr
    assert "too short to measure the rate" in result.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_a_whole_file(how):
    """Ctrl-C keeps even what the port still holds."""
    with Loopback(sketch := Sketch(lines(NOISE), 200, stays=True)) as port:
        process = subprocess.Popen([sys.executable, "-m", "driftlet", "record", "--port", port.url])

        def wait_for(condition):
            deadline = time.monotonic() + 60
            while not (files() and condition(files()[0].read_text())):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)

        try:
            wait_for(lambda text: "rate_hz" in text)
            with port.lock:
                if how == signal.SIGKILL:
                    wait_for(lambda text: text.count("\n") == 2 + sketch.sent)
                process.send_signal(how)
                assert process.wait(60) == (0 if how == signal.SIGINT else -how)
                assert np.array_equal(rows(files()[0])[:, 1:], NOISE[: sketch.sent])
        finally:
            process.kill()
    assert read("recordings").sensor.rate_hz == rate(files()[0])


def test_the_file_has_the_rate_while_it_is_recorded_and_the_last_lines_at_the_end(plug):
    cable, rates = plug(sketch := Sketch(lines(NOISE), 200)), []

    def go_on():
        if cable.clock() < 1.5:
            return True
        rates.append(read("recordings").sensor.rate_hz)
        cable.busy(0.5)
        return False

    Recorder("COM3", 115200, Path("recordings"), "healthy").run(None, go_on)
    assert rates == [pytest.approx(200, rel=0.03)]
    assert len(rows(files()[0])) == sketch.sent >= 400


def test_the_device_takes_a_model_of_its_own_recording(cli, record):
    """Its application gives counts, so it refuses any other scale; and it prints numbers of its own."""
    story = Story(rate_hz=10_000, counts_per_unit=417.3)
    firmware = Firmware(Board(story.first), rig("healthy", 10, 60).reshape(-1, 1), 10_000, prints=b"1.5,2.5\n" * 20)
    result = record(firmware, "--label", "healthy", "--seconds", 1.2)
    assert (result.exit_code, "Warning" in result.stderr) == (0, False)
    assert cli("train", "recordings", "-o", "model").exit_code == 0
    assert cli("push", "model", "--port", "COM3").exit_code == 0
    sensor = Model.load("model").sensor
    assert (sensor.counts_per_unit, sensor.rate_hz) == (417.3, pytest.approx(10_000, rel=0.02))
    assert read("recordings").load().windows.tobytes() in np.tile(firmware.readings, (3, 1)).tobytes()


def test_a_device_with_no_model_and_a_wrong_rate(record):
    result = record(Firmware(Board(None, channels=1, rate_hz=476), RAMP, 1430), "--seconds", 1.2)
    assert "The firmware expects 476 Hz" in result.stderr
    assert set(np.diff(rows(files()[0])[:, 1])) == {1}
    sensor = read("recordings").sensor
    assert (sensor.counts_per_unit, sensor.rate_hz) == (None, pytest.approx(1430, rel=0.03))


def test_a_sensor_that_is_too_coarse_or_clips_gets_a_warning(record):
    counts = (NOISE * [0.3, 300, 30_000]).round().clip(-32768, 32767).astype(np.int16)
    warnings = record(Firmware(Board(None, channels=3), counts, 500), "--seconds", 1.2).stderr
    assert "Warning: ch1 moved by only a few counts" in warnings
    assert "at the end of the 16-bit range" in warnings


def test_a_slow_link_still_gives_whole_windows_and_the_true_rate(record):
    result = record(
        Firmware(Board(None, channels=1, ram_size=4096), RAMP, 10_000, bytes_a_second=11_520), "--seconds", 3.5
    )
    assert "link is too slow" in result.stderr
    parts = stretches(files()[0])
    assert all((np.diff(part[:, 0]) == 1).all() for part in parts)
    assert sum(len(part) >= 1024 for part in parts) >= 3
    assert rate(files()[0]) == pytest.approx(10_000, rel=0.05)


def test_a_tables_rows_come_back_exactly(record):
    table = (NOISE * [1e-9, 1, 1e9]).astype(np.float32)
    record(Firmware(Board(None, channels=3, table=True), table, 200), "--seconds", 0.3)
    assert read("recordings").sensor.kind == "table"
    assert read("recordings").load().windows.tobytes() in table.tobytes()


def test_recording_leaves_events_for_the_agent(record):
    story = Story()
    record(Firmware(Board(story.first), story.windows(2, 100).reshape(-1, 1), 20_000), "--seconds", 0.3)
    with Device.open("COM3") as device:
        assert "drift" in [getattr(message, "kind", "") for message in device.poll()]


def test_no_recording_is_overwritten_and_letter_case_makes_no_new_class(record):
    for label in ("Healthy", "healthy", "HEALTHY"):
        record(Sketch(lines(NOISE[:20]), 5000), "--label", label)
    assert [(path.parent.name, len(rows(path))) for path in files()] == [("Healthy", 20)] * 3


@pytest.mark.parametrize("label", ["", "..", "../up", "a/b", "a\\b", ".hidden", "__x", "nul", "x.", "a\nb", "x" * 200])
def test_a_label_that_cannot_be_a_folder_is_refused(cli, label):
    result = cli("record", "--port", "loop://", "--label", label)
    assert (result.exit_code, len(result.stderr.splitlines()), list(Path().iterdir())) == (1, 1, [])


@pytest.mark.parametrize(
    ("line", "advice"), [(b"\xfe\x83\xf8\n", "--baud"), ("Hello", "'Hello'"), (b"1,", "new line"), (None, "silent")]
)
def test_a_port_without_readings_gets_advice_and_no_file(record, line, advice):
    result = record(Sketch([line] * 2000, 100), "--seconds", 0.3)
    assert (result.exit_code, advice in result.stderr, files()) == (1, True, [])


def test_a_full_disk_leaves_no_half_row():
    pytest.importorskip("resource")
    program = "import resource as r, driftlet.cli as cli; r.setrlimit(r.RLIMIT_FSIZE, (70_000, 70_000)); cli.main()"
    with Loopback(Sketch(lines(NOISE), 2000, stays=True)) as port:
        command = [sys.executable, "-B", "-c", program, "record", "--port", port.url]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, "cannot write to" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
    kept = rows(files()[0])[:, 1:]
    assert np.array_equal(kept, NOISE[: len(kept)])


@pytest.mark.parametrize("seed", range(5))
def test_any_scale_gives_back_the_devices_counts(seed):
    random = np.random.default_rng(seed)
    scale, counts = float(np.float32(10 ** random.uniform(-3, 6))), random.integers(-32768, 32768, (256, 2))
    take = Take(Path("one"), Shape(("ch1", "ch2"), (None, None), "signal", scale))
    take.add(Block(counts / scale, False))
    take.close(100)
    recording = read(take.path, window=256)
    assert np.float32(recording.sensor.counts_per_unit) == scale
    assert np.array_equal(recording.load().windows[0], counts)


@pytest.mark.parametrize("seed", range(5))
def test_the_rate_survives_a_backlog_jitter_and_pauses(seed):
    random, pace, now = np.random.default_rng(seed), Pace(), 0.0
    rate_hz = 10 ** random.uniform(1, 4)
    for step in range(10_000):
        pause = random.random() < 0.001
        now += 0.016 + 3 * pause
        pace.add(now + random.exponential(0.01), int(step * 0.016 * rate_hz) + 500 * (step > 3), not pause)
    assert pace.rate_hz() == pytest.approx(rate_hz, rel=0.002)
