"""driftlet.Device, as a script on a board uses it."""

import numpy as np
import pytest

import driftlet
from driftlet.device import Device, Event
from support.gauges import weather
from support.link import play
from support.micropython import BUILT_IN, CORTEX_M4, RV32, THUMB, UNIX, on
from support.story import CHANGE, Story

FIELDS = ["class_index", "concept_id", "evidence", "votes", "severity", "drifted", "usable"]
SIGNAL, TABLE = Story(channels=3), Story(kind="table", channels=6)


@on(UNIX, CORTEX_M4, RV32, THUMB, BUILT_IN)
@pytest.mark.parametrize(
    ("story", "form"),
    [(SIGNAL, "block"), (SIGNAL, "h"), (SIGNAL, "list"), (TABLE, "block")],
    ids=["block", "counts", "list", "row"],
)
def test_results_equal_the_host_cores_with_the_heap_locked(run, story, form):
    windows = np.concatenate([story.windows(0, 4, worn=True), story.windows(1, CHANGE)])
    files = {"readings.bin": windows.tobytes()}
    results, events = run("sense.py", story.second, files, FORM=form, TYPECODE=windows.dtype.char, WINDOWS=len(windows))
    expected, messages = play(Device.in_process(story.second), windows)
    columns = [*(expected[field] for field in FIELDS), expected["class_index"] == 1]
    np.testing.assert_array_equal(np.reshape(results, (len(windows), -1)), np.transpose(columns))
    assert events == [(message.kind, message.index) for message in messages if isinstance(message, Event)]
    assert {"drift", "recall"} <= {kind for kind, _ in events}


SCALED = """
import driftlet
from array import array
device, results = driftlet.Device(), []
with open("readings.bin", "rb") as file:
    while data := file.read(4 * device.window):
        values = array("f", data)
        done = device.add(values) if len(results) % 2 else sum(device.add((value,)) for value in values)
        results.append((done, device.evidence))
device.add((float("nan"),))
print("result", (results, device.add(values[1:]), device.usable))
"""


@on(UNIX, CORTEX_M4, RV32, THUMB)
def test_floats_are_scaled_as_in_training_and_nan_is_a_missing_reading(run):
    story = Story(rate_hz=97, counts_per_unit=1024)
    windows = story.windows(0, 6)
    results, done, _ = run(SCALED, story.first, {"readings.bin": (windows / 1024).astype("<f4").tobytes()})
    assert results == [(1, evidence) for evidence in play(Device.in_process(story.first), windows)[0]["evidence"]]
    assert done == 0


VALUES = """
import driftlet
from case import ROWS
device = driftlet.Device()
print("result", [device.value] + [device.add(row) and device.value for row in ROWS])
"""


@on(UNIX, CORTEX_M4, RV32, BUILT_IN)
def test_a_regression_gives_the_hosts_values(run, humidity_model):
    rows = weather(12, seed=1)[0].round(1)
    before, *values = run(VALUES, humidity_model.blob(), ROWS=rows.tolist())
    assert before is None
    assert values == pytest.approx(driftlet.Monitor(humidity_model).run(rows).value, rel=1e-5)


@on(UNIX)
def test_a_classifier_gives_no_value(run):
    assert run(VALUES, TABLE.first, ROWS=TABLE.windows(0, 2).tolist()) == [None] * 3


@on(CORTEX_M4)
def test_watch_keeps_the_rate_and_no_window_spans_a_stall(run):
    story = Story(rate_hz=97, counts_per_unit=1024)
    times, ends, kinds = run("pace.py", story.first)
    error = np.array(times) - np.arange(len(times)) * 1e6 / story.rate_hz
    assert np.ptp(error[1 : story.window]) < 1000  # microseconds, on a CPU of 4 MHz
    assert abs(np.median(error[-10:]) - np.median(error[1:11])) < 500
    assert ends[:5] == [64, 128, 192, 256, 320]
    assert 340 + 64 in ends
    assert kinds[-1] == "sensor-fault"


MISTAKES = """
import driftlet
from array import array
from case import BLOB
device, complaints = driftlet.Device(slot_size=0), []
for mistake in (
    lambda: device.add(array("h", [1, 2])),
    lambda: device.add((1, 2)),
    lambda: device.add(bytes(6)),
    lambda: device.add(3),
    lambda: device.add((1, "2", 3)),
    lambda: device.missing(-1),
    lambda: driftlet.Device("empty"),
    lambda: driftlet.Device(model=b"a,b,c\\n" * 20),
    lambda: driftlet.Device(model=BLOB[:-1] + bytes([BLOB[-1] ^ 1])),
    lambda: driftlet.Device(channels=2),
    lambda: driftlet.Device(ram_size=64),
    lambda: next(driftlet.Device("empty", channels=1).watch(None)),
):
    try:
        mistake()
    except (TypeError, ValueError) as error:
        complaints.append(str(error))
print("result", (complaints, device.add(array("h", bytes(6 * 63))), device.label, device.add((1, 2, 3))))
"""


@on(UNIX)
def test_mistakes_are_named_and_change_nothing(run):
    complaints, *after = run(MISTAKES, SIGNAL.first, BLOB=SIGNAL.first)
    words = ["multiple of", "each channel", "array('h')", "tuple", "float", "negative", "no ", "no model", "damaged"]
    words += ["other channels", "ram_size", "rate_hz"]
    assert all(word in complaint for word, complaint in zip(words, complaints, strict=True)), complaints
    assert after == [0, None, 1]
