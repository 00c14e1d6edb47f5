"""The hardware-in-the-loop suite. It knows a device only by its serial URL."""

import dataclasses

import numpy as np
import pytest
import serial

from driftlet.device import Device, Event, RefusedError, Sample, Status, protocol
from support.link import comparable, events, kinds, play, samples
from support.story import CHANGE, sealed


def from_zero(messages, info):
    """With the counters of a device that had just booted when it gave `info`."""
    rebased, episodes, sequences = [], {0: 0}, []
    for message in messages:
        if isinstance(message, Event | Sample):
            episode = episodes.setdefault(message.episode, len(episodes))
            message = dataclasses.replace(message, index=message.index - info.windows, episode=episode)
        if isinstance(message, Event):
            sequences.append(message.sequence)
            message = dataclasses.replace(message, sequence=message.sequence - sequences[0])
        rebased.append(message)
    return comparable(rebased)


def live_through(device, story):
    """A, then B and an update; A and B again; and a sensor that goes missing and comes back."""
    info = device.info()
    parts = [play(device, story.windows(0, 10)), play(device, story.windows(1, CHANGE))]
    device.push(story.second, 1)
    parts += [play(device, story.windows(condition, CHANGE, seed=1)) for condition in (0, 1)]
    parts.append(play(device, story.windows(1, 50, seed=2), np.arange(50) < 25))
    messages = [message for _, part in parts for message in part]
    return np.concatenate([results for results, _ in parts]), messages, from_zero(messages, info)


def test_results_events_and_samples_equal_the_host_cores(device, story):
    results, messages, told = live_through(device, story)
    expected_results, _, expected = live_through(Device.in_process(story.first), story)
    np.testing.assert_array_equal(results, expected_results)
    assert told == expected
    steps = [kind for kind in kinds(messages) if kind != "escalate"]
    assert steps == ["drift", "deploy", "drift", "recall", "drift", "recall", "sensor-fault", "sensor-ok"]
    assert samples(messages)


def test_an_update_arrives_exactly_and_can_be_undone(device, story):
    before = device.info()
    info = device.push(story.second, 1)
    assert (info.model_crc, info.concept_id) == (protocol.model_crc(story.second), 1)
    assert {info.source, before.source} == {"slot-0", "slot-1"}
    assert device.read_blob() == story.second
    device.check()
    assert device.rollback() == before


def test_a_refused_model_leaves_the_old_one_in_its_episode(device, story):
    _, messages = play(device, story.windows(1, CHANGE))
    before = device.info()
    assert before.episode == events(messages)[0].episode
    refused = {
        "crc": story.first[:-1] + bytes([story.first[-1] ^ 1]),
        "version": sealed(story.first[:12] + b"\x63" + story.first[13:]),
        "answers": story.wrong_answers,
        "size": bytes(before.slot_size + 1),
    }
    for cause, blob in refused.items():
        with pytest.raises(RefusedError) as refusal:
            device.push(blob, 0)
        assert refusal.value.cause == cause
        assert device.info() == before
    results, messages = play(device, story.windows(1, 5))
    assert results["drifted"].all()
    assert "drift" not in kinds(messages)


def test_events_wait_for_a_host_that_stores_them(device, url, story):
    _, messages = play(device, story.windows(1, CHANGE))
    device.close()
    with Device.open(url) as later:
        later.pause_sensor()
        assert events(later.poll(1))[:1] == events(messages)[:1] != []
        later.acknowledge()
    with Device.open(url) as last:
        assert events(messages)[0] not in last.poll()


def test_status_and_samples_come_as_asked(device, story):
    first = device.info().windows
    device.watch(4)
    device.collect(3, stride=2)
    results, messages = play(device, story.windows(0, 8))
    statuses = [message for message in messages if isinstance(message, Status)]
    assert [status.index - first for status in statuses] == [3, 7]
    assert [sample.index - first for sample in samples(messages)] == [0, 2, 4]
    assert statuses[-1] == device.status()
    assert statuses[-1].evidence == results["evidence"][-1]
    assert device.class_names() == ["healthy", "worn"]


def test_noise_does_no_harm(device, url):
    before = device.info()
    device.close()
    noise = np.random.default_rng(0).integers(32, 256, 600, np.uint8).tobytes()
    rollback = protocol.encode(before.boot, 1, "rollback")
    with serial.serial_for_url(url, 115200) as port:
        port.write(noise + b"\n" + rollback.replace(b" 1 ", b" 2 ") + protocol.encode(before.boot ^ 1, 1, "rollback"))
        port.write(b">" + b"1" * 300 + b"\n" + rollback[:-5])
    with Device.open(url) as later:
        after = later.info()
    assert (after.source, after.model_crc) == (before.source, before.model_crc)
