"""The protocol over links that lose, repeat and corrupt, and devices that reset."""

import contextlib
import itertools
import zlib

import numpy as np
import pytest

from driftlet.device import Device, Event, LinkError, Log, Status, protocol
from driftlet.device.board import Board
from support.link import BadWire, Wire, comparable, events, kinds, play, readings, samples, wired
from support.story import CHANGE


def flap(board, story, turns):
    for turn in range(1, turns + 1):
        board.sense(readings(story.windows(turn % 2, CHANGE, seed=turn)))
        yield


def drain(device):
    """Polls for long enough to see a heartbeat, until nothing more comes."""
    messages = []
    while more := device.poll(1.5):
        messages += [message for message in more if not isinstance(message, Log)]
        if all(isinstance(message, Log) for message in more):
            return messages + device.poll(1.5)
    return messages


def every_event(messages):
    return comparable([message for message in messages if isinstance(message, Event)])


def test_feeding_over_a_wire_equals_feeding_in_process(story):
    windows = np.concatenate([story.windows(condition, CHANGE) for condition in (0, 1, 0)])
    missing = np.arange(len(windows)) % 50 == 7
    results, messages = play(wired(story.second)[0], windows, missing)
    expected, expected_messages = play(Device.in_process(story.second), windows, missing)
    np.testing.assert_array_equal(results, expected)
    assert comparable(messages) == comparable(expected_messages)
    assert kinds(messages).count("recall") == 2


def test_feed_stops_right_after_a_window_that_leaves_something_to_poll(story):
    device = Device.in_process(story.first)
    results = device.feed(story.windows(1, CHANGE))
    assert {message.index for message in device.poll()} == {len(results) - 1}


@pytest.mark.parametrize("seed", range(15))
def test_a_bad_wire_delivers_each_event_once_and_the_exact_blob(story, seed):
    def run(device, wire):
        device.push(story.second, 0)
        messages = []
        for _ in flap(wire.board, story, 6):
            messages += drain(device)
            device.acknowledge()
        assert device.read_blob() == story.second
        assert device.rollback().source == "built-in"
        return messages

    messages = run(*wired(story.first, BadWire, seed))
    assert every_event(messages) == every_event(run(*wired(story.first)))
    indexes = [sample.index for sample in samples(messages)]
    assert indexes == sorted(set(indexes))
    opened = set()
    for message in messages:
        if isinstance(message, Event):
            opened.add(message.episode)
        assert getattr(message, "episode", 0) in opened | {0}


@pytest.mark.parametrize("seed", range(5))
def test_feeding_over_a_bad_wire_runs_each_window_once(story, seed):
    windows = np.concatenate([story.windows(condition, CHANGE) for condition in (1, 0)])
    results, messages = play(wired(story.second, BadWire, seed)[0], windows)
    expected, expected_messages = play(Device.in_process(story.second), windows)
    np.testing.assert_array_equal(results, expected)
    assert every_event(messages) == every_event(expected_messages)


@pytest.mark.parametrize("seed", range(5))
def test_lost_samples_are_made_up(story, seed):
    device, wire = wired(story.first, BadWire, seed)
    device.collect(30)
    messages = []
    for turn in range(10):
        wire.board.sense(readings(story.windows(0, 10, seed=turn)))
        messages += drain(device)
    assert len(samples(messages)) == 30


def at_each_step(story, operation, mishap):
    """Runs `operation` with `mishap` just before each of its commands, and just after. Yields what is left."""
    for moment in ("before_write", "after_write"):
        for step in itertools.count(1):
            device, wire = wired(story.first, ram_size=1 << 16)
            device.push(story.second, 0, base=story.first)
            last = len(wire.commands) + step
            setattr(wire, moment, lambda wire=wire, last=last: len(wire.commands) == last and mishap(wire))
            with contextlib.suppress(LinkError) if mishap is unplug else contextlib.nullcontext():
                operation(device)
            if len(wire.commands) < last:
                break
            wire.plugged = True
            yield device


def unplug(wire):
    wire.plugged = False


def reset(wire):
    wire.board.reset()


def test_a_push_survives_a_reset_at_any_step_and_happens_once(story):
    devices = at_each_step(story, lambda device: device.push(story.first, 0), reset)
    for count, device in enumerate(devices, 1):  # noqa: B007
        assert (device.read_blob(), device.info().source) == (story.first, "slot-1")
        assert kinds(device.poll()).count("reset") == 1
    assert count > 10


def test_a_rollback_survives_a_reset_at_any_step_and_happens_once(story):
    def push_and_undo(device):
        device.push(story.second, 1)
        device.rollback()

    outcomes = [device.info() for device in at_each_step(story, push_and_undo, reset)]
    assert {(info.source, info.concept_id) for info in outcomes} == {("slot-0", 0)}


def test_unplugging_at_any_step_leaves_a_whole_model_and_loses_no_event(story):
    outcomes = set()
    for device in at_each_step(story, lambda device: device.push(story.first, 0), unplug):
        blob = device.read_blob()
        outcomes.add(blob)
        assert kinds(drain(device)) == ["deploy"] * (2 if blob == story.first else 1)
    assert outcomes == {story.first, story.second}


def test_a_reset_is_noticed_even_if_its_announcement_is_lost(story):
    device, wire = wired(story.second)
    device.watch(CHANGE)
    play(device, story.windows(1, CHANGE))
    wire.board.reset()
    wire.board.read()
    assert kinds(device.poll(2)) == ["reset"]
    wire.board.sense(readings(story.windows(1, CHANGE)))
    messages = device.poll()
    assert {event.boot for event in events(messages)} == {2}
    assert kinds(messages)[0] == "drift"
    assert any(isinstance(message, Status) for message in messages)


@pytest.mark.parametrize("same_boot", [False, True])
def test_another_device_on_the_port_gets_nothing(story, same_boot):
    device, wire = wired(story.first)
    ours, wire.board = wire.board, Board(story.first, device_id=2, boot=device.info().boot if same_boot else 9)
    for _ in range(2):
        with pytest.raises(LinkError, match="swapped"):
            device.push(story.second, 1)
    assert Device(wire.board).info().source == "built-in"
    wire.board = ours
    assert device.push(story.second, 1).source == "slot-0"


def test_a_silent_device_gets_one_line(story):
    wire = Wire(Board(story.first))
    wire.carry = lambda data: b""
    with pytest.raises(LinkError, match="no answer from the wire"):
        Device(wire)


def test_overflow_is_counted_and_the_open_episode_is_still_known(story):
    board = Board(story.second)
    list(flap(board, story, 20))
    board.sense(readings(story.windows(2, CHANGE)))
    board.read()
    device = Device(board)
    told = [message for message in device.poll() if isinstance(message, Event)]
    lost = [event for event in told if event.kind == "lost"]
    assert len(told) - len(lost) == 16
    assert sum(event.count for event in told) == told[-1].sequence > 40
    assert device.info().episode == told[-1].episode == 21


def test_only_what_was_acknowledged_is_forgotten(story):
    board = Board(story.second)
    list(flap(board, story, 2))
    first = Device(board)
    told = events(first.poll())
    first.acknowledge(told[1])
    assert events(first.poll(2)) == []
    assert events(Device(board).poll()) == told[2:] != []


@pytest.mark.parametrize("short_of_wrapping", [1, 2, 5, 70])
def test_counters_wrap(story, short_of_wrapping):
    def run(age):
        board = Board(story.second)
        board.age(age)
        device = Device(BadWire(board, 0, share=0.1 if age else 0))
        messages = []
        for _ in flap(board, story, 6):
            messages += drain(device)
            device.acknowledge()
        assert all(event.episode for event in events(messages))
        assert samples(messages)[-1].index - events(messages)[-1].index in range(-CHANGE, 0)
        return [(event.kind, (event.index - age) % 2**32, (event.sequence - age) % 2**32) for event in events(messages)]

    assert run(2**32 - short_of_wrapping) == run(0)


def test_boot_text_and_prints_pass_as_log_text(story):
    board = Board(story.first)
    board.read()
    board.write(protocol.encode(1, 5, "info"))
    line = board.read()
    noise = b"\xff\x00ets Jun  8 2016\r\n\r\n\x1b[0;32mme@home 21\xc2\xb0\x1b[0m\nno newline"
    for size in (1, 7, 1000):
        decoder, stream = protocol.Decoder(), noise + line[:30] + line + line.replace(b"\n", b"\r\n")
        found = [item for at in range(0, len(stream), size) for item in decoder.decode(stream[at : at + size])]
        assert found[:3] == [Log("\ufffdets Jun  8 2016"), Log("me@home 21°"), Log("no newline")]
        assert [frame.sequence for frame in found[3:]] == [5, 5]


def test_the_device_speaks_plain_text_and_spares_a_serial_monitor_the_samples(story):
    board = Board(story.first)
    board.sense(readings(story.windows(1, CHANGE)))
    lines = board.read().decode("ascii").splitlines()
    assert all(line.isprintable() for line in lines)
    assert {"boot", "drift"} <= {line.split()[2] for line in lines} <= {"boot", "drift", "escalate", "anomaly"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("dance", "command"),
        ("infos", "command"),
        ("collect 5", "command"),
        ("collect 5 0", "command"),
        ("sync 1 2 3 4", "command"),
        ("read 4294967295 2", "command"),
        ("read 0 1025", "command"),
        ("copy 0 4294967280 32", "command"),
        ("put 0 :AAAA", "state"),
        ("feed 4 :AAAA", "state"),
        ("feed 0 :" + "A" * 200, "command"),
        ("commit 0 1", "state"),
        ("begin 4294967295", "size"),
        ("rollback", "state"),
    ],
)
def test_a_bad_command_is_named(story, command, cause):
    board = Board(story.first)
    line = f">00000001 3 {command}".encode()
    board.write(b"%s*%08x\r\n" % (line, zlib.crc32(line)))
    assert [(frame.kind, frame.fields) for frame in protocol.Decoder().decode(board.read())] == [
        ("error", {"cause": cause})
    ]


def test_a_device_with_no_boot_id_takes_a_new_one_from_the_host_at_each_boot(story):
    device, wire = wired(story.first, boot=0)
    drifts = []
    for _ in range(3):
        wire.board.reset()
        wire.board.sense(readings(story.windows(1, CHANGE)))
        drifts += [event for event in events(drain(device)) if event.kind == "drift"]
        device.acknowledge()
    assert len({event.boot for event in drifts}) == len(drifts) == 3


def test_a_host_that_returns_goes_on_from_what_another_has_stored(story):
    device, wire = wired(story.second)
    device.close()
    turns = flap(wire.board, story, 2)
    next(turns)
    with Device(wire.board, 500) as other:
        stored = events(other.poll())
        other.acknowledge()
    device.info()
    next(turns)
    messages = device.poll()
    assert kinds(messages) == kinds(stored) != []
    assert events(messages)[0].sequence > stored[-1].sequence
    assert samples(messages)


def test_a_flood_of_anomalies_does_not_push_out_an_episode(story):
    board = Board(story.second)
    list(flap(board, story, 2))
    for knock in range(30):
        board.sense(readings(np.concatenate([story.windows(0, CHANGE, seed=knock), story.windows(2, 1, seed=knock)])))
    board.read()
    told = Device(board).poll()
    assert [kind for kind in kinds(told) if kind != "escalate"] == ["drift", "recall", "drift", "recall", "lost"]
    assert sum(event.count for event in told) == told[-1].sequence >= 34
