"""From the sensor's readings to windows, samples and recordings."""

import os

import numpy as np
import pytest

from driftlet.core._native import ffi
from driftlet.device import Device, Readings
from driftlet.device.board import Board
from driftlet.errors import DriftletError
from support.link import BadWire, comparable, events, kinds, play, readings, samples
from support.story import CHANGE, Story


def connected(blob, **options):
    board = Board(blob, **options)
    return Device(board), board


def features(messages):
    return [sample.features.tolist() for sample in samples(messages)]


def features_of(story, windows):
    device = Device.in_process(story.first)
    device.collect(len(windows))
    return features(play(device, windows)[1])


def blocks(messages):
    return [message for message in messages if isinstance(message, Readings)]


@pytest.mark.parametrize("story", [Story(), Story(channels=2), Story(kind="table", channels=6)])
@pytest.mark.parametrize("block", [1, 7, 64, 1000])
def test_blocks_of_any_size_give_what_whole_windows_do(story, block):
    windows = np.concatenate([story.windows(condition, CHANGE) for condition in (0, 1)])
    device, board = connected(story.first)
    messages = []
    for start in range(0, len(readings(windows)), block):
        board.sense(readings(windows)[start : start + block])
        messages += device.poll()
    expected = play(Device.in_process(story.first), windows)[1]
    assert events(messages) == events(expected) != []
    assert comparable(samples(messages)) == comparable(samples(expected))


def test_values_are_scaled_and_clipped_and_nan_is_missing():
    story = Story(counts_per_unit=8192)
    device, board = connected(story.first)
    device.record()
    for value in (0.5, -0.0001, 0.00005, 9, -np.inf, np.nan, 1):
        board.sense_values([value])
    device.record(False)
    recorded = [(block.first, block.values.ravel().tolist()) for block in blocks(device.poll())]
    assert recorded == [(0, [4096, -1, 0, 32767, -32768]), (6, [8192])]


@pytest.mark.parametrize("interrupt", [Board.gap, lambda board: board.miss(1)])
def test_no_window_spans_a_gap(story, interrupt):
    windows = story.windows(0, 3)
    device, board = connected(story.first)
    device.collect(10)
    board.sense(readings(windows)[: story.window + 20])
    interrupt(board)
    board.sense(windows[2])
    assert features(device.poll()) == features_of(story, windows[[0, 2]])


def test_an_erase_is_a_gap_and_no_fault_of_the_sensor(story):
    windows = story.windows(0, 2)
    device, board = connected(story.first)
    device.collect(10)
    board.sense(windows[0, :20])
    with pytest.raises(DriftletError):
        device.push(bytes(16), 0)
    board.sense(windows[1])
    assert features(device.poll()) == features_of(story, windows[1:])


def test_a_sensor_that_never_lasts_a_window_is_a_fault(story):
    device, board = connected(story.first)
    for window in story.windows(0, 40):
        board.sense(window[:-1])
        board.miss(1)
    assert [(event.kind, event.cause) for event in events(device.poll())] == [("sensor-fault", "missing")]
    assert device.info().windows == 40


def test_feeding_ignores_the_sensor_until_the_host_goes_quiet(story):
    device, board = connected(story.first)
    five_seconds = readings(story.windows(0, 5000 // story.window))
    device.feed(story.windows(0, 1))
    for _ in range(3):
        board.sense(five_seconds)
        assert device.info().windows == 1
    for _ in range(3):
        board.sense(five_seconds)
    assert device.info().windows == 1 + 5000 // story.window


def test_closing_gives_the_device_back_to_its_sensor(story):
    device, board = connected(story.first)
    device.feed(story.windows(0, 1))
    device.close()
    board.sense(readings(story.windows(0, 2)))
    assert Device(board).info().windows == 3


def test_collection_runs_from_the_drift_to_the_end_of_the_episode(story):
    _, messages = play(Device.in_process(story.second), story.windows(1, 2 * CHANGE))
    drift, *_, recall = events(messages)
    assert [sample.index for sample in samples(messages)] == list(range(drift.index, recall.index))
    assert {sample.episode for sample in samples(messages)} == {drift.episode}


def test_collection_leaves_out_unusable_windows_and_can_be_stopped(story):
    device = Device.in_process(story.first)
    device.collect(100)
    _, messages = play(device, story.windows(0, 4), np.array([False, True, False, False]))
    assert [sample.index for sample in samples(messages)] == [0, 2, 3]
    device.collect(0)
    assert not samples(play(device, story.windows(0, 4))[1])


def test_what_does_not_fit_the_ring_is_skipped_and_sampling_goes_on(story):
    device, board = connected(story.first, ram_size=Device.in_process(story.first).info().ram_needed)
    device.collect(5)
    indexes = []
    for _ in range(4):
        board.sense(readings(story.windows(0, 10)))
        indexes += [sample.index for sample in samples(device.poll())]
    assert indexes == [0, 1, 10, 11, 20]


def test_a_host_that_arrives_late_gets_the_drift_and_fresh_samples(story):
    _, board = connected(story.first)
    board.sense(readings(story.windows(1, 400)))
    late = Device(board)
    board.sense(readings(story.windows(1, 3)))
    messages = late.poll()
    assert kinds(messages)[0] == "drift"
    assert [sample.index for sample in samples(messages)] == [400, 401, 402]


def test_a_device_with_no_model_records_with_gaps_marked():
    sensed = np.random.default_rng(0).integers(-(2**15), 2**15, (500, 3), np.int16)
    device, board = connected(None, channels=3, rate_hz=476)
    info = device.info()
    assert (info.source, info.channels, info.rate_hz) == ("none", 3, 476)
    device.record()
    board.sense(sensed[:100])
    board.gap()
    board.sense(sensed[100:300])
    board.miss(5)
    board.sense(sensed[300:])
    device.record(False)
    recorded = blocks(device.poll())
    np.testing.assert_array_equal(np.concatenate([block.values for block in recorded]), sensed)
    assert [block.first for block in recorded if block.gap] == [0, 100, 305]
    with pytest.raises(DriftletError, match="no model"):
        device.feed(sensed[None])


@pytest.mark.parametrize("seed", range(5))
def test_readings_lost_in_the_ring_or_on_the_wire_are_marked(seed):
    board = Board(None, channels=1, ram_size=600)
    device = Device(BadWire(board, seed))
    device.record()
    recorded = []
    for part in np.arange(6000, dtype=np.int16).reshape(20, -1, 1):
        board.sense(part)
        recorded += blocks(device.poll())
    expected = None
    for block in recorded:
        assert block.values.ravel().tolist() == list(range(block.first, block.first + len(block.values)))
        assert block.gap == (block.first != expected)
        expected = block.first + len(block.values)
    assert 19 <= sum(block.gap for block in recorded) < len(recorded)


def test_a_slow_sensors_readings_do_not_wait_for_a_full_block():
    device, board = connected(None, channels=1)
    device.record()
    board.sense(np.array([[7]], np.int16))
    assert blocks(device.poll(1.5))[0].values.tolist() == [[7]]


@pytest.mark.parametrize("windows", [np.zeros((2, 64, 1)), np.zeros((2, 65, 1), np.int16), np.zeros(64, np.int16)])
def test_windows_of_the_wrong_kind_are_named(story, windows):
    with pytest.raises(DriftletError, match=r"takes int16 windows of shape \(64, 1\)"):
        Device.in_process(story.first).feed(windows)


def test_the_application_hears_of_events_and_classes_with_no_host(story):
    board, heard = Board(story.second), []
    callback = ffi.callback(ffi.typeof(board.config.on_event), lambda _, notice: heard.append(notice.index))
    board.config.on_event = callback
    board.reset()
    assert board.class_name() == ""
    board.sense(readings(story.windows(1, CHANGE)))
    assert board.class_name() == "healthy"
    assert heard == [event.index for event in Device(board).poll()] != []


def test_a_change_is_found_as_fast_after_a_long_quiet_time(story):
    """$QUIET_WINDOWS makes it longer."""

    def delays(quiet_windows):
        device, quiet = Device.in_process(story.first), story.windows(0, 10_000, seed=3)
        for _ in range(quiet_windows // len(quiet)):
            assert not kinds(play(device, quiet)[1])
        start = device.info().windows
        slightly_louder = (story.windows(0, 300, seed=4) * 1.4).astype(np.int16)
        return [event.index - start for event in events(play(device, slightly_louder)[1])]

    assert delays(int(os.environ.get("QUIET_WINDOWS", 200_000))) == delays(10_000) != []
