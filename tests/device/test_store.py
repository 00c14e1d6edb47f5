"""Updates, and what power cuts and failing flash do to them."""

import contextlib
import itertools

import numpy as np
import pytest

from driftlet.core._native import ffi
from driftlet.device import Device, RefusedError, protocol
from driftlet.device.board import Board
from support.link import Flash, events, kinds, play, readings, wired
from support.story import CHANGE, Story, first_model, sealed

TEARS = ["bits", "head", "tail", "all", "none"]


def boot(blob, flash):
    return Device(Board(blob, flash=flash.config[0], ram_size=1 << 16))


def running(device):
    info = device.info()
    return info.model_crc, info.concept_id


def updated(story, updates):
    """Flash that has taken this many updates, each telling itself apart by its concept."""
    flash = Flash()
    device = boot(story.first, flash)
    for update in range(updates):
        device.push(story.second, update % 2, base=story.first)
    return flash, device


@pytest.mark.parametrize("tear", TEARS)
@pytest.mark.parametrize("updates", [0, 1, 2])
def test_a_power_cut_at_any_step_of_an_update_boots_the_old_model_or_the_new(story, updates, tear):
    new = (protocol.model_crc(story.second), updates % 2)
    flash, device = updated(story, updates)
    old, memory = running(device), flash.memory.copy()
    booted = []
    for cut in itertools.count():
        flash.memory[:] = memory
        flash.cut_after(cut, tear)
        with contextlib.suppress(RefusedError):
            boot(story.first, flash).push(story.second, new[1], base=story.second if updates else story.first)
        finished = not flash.dead
        flash.restore()
        device = boot(story.first, flash)
        booted.append(running(device))
        if cut % 16 == 0:
            assert device.push(story.second, 1, base=story.first).concept_id == 1
        if finished:
            break
    assert len(booted) > 20
    assert set(booted[:-2]) == {old}
    assert booted[-2:] == [new if tear == "all" else old, new]
    assert not flash.abuses


@pytest.mark.parametrize("tear", TEARS)
def test_a_power_cut_in_a_rollback_boots_one_of_its_two_models(story, tear):
    flash, device = updated(story, 2)
    flash.cut_after(0, tear)
    with contextlib.suppress(RefusedError):
        device.rollback()
    flash.restore()
    assert running(boot(story.first, flash)) == running(device) == (protocol.model_crc(story.second), tear == "none")


@pytest.mark.parametrize("tear", TEARS)
@pytest.mark.parametrize("cut", [0, 1, 2])
def test_a_new_built_in_model_wins_whenever_the_power_is_cut(story, cut, tear):
    flash, _ = updated(story, 2)
    flash.cut_after(cut, tear)
    boot(story.second, flash)
    flash.restore()
    assert boot(story.second, flash).info().source == "built-in"
    operations = flash.operations
    assert boot(story.first, flash).info().source == "built-in"
    assert flash.operations == operations


def test_damaged_slots_give_way_and_updates_still_work(story):
    flash, _ = updated(story, 2)
    flash.memory[1, 500] ^= 1
    assert boot(story.first, flash).info().source == "slot-0"
    flash.memory[0, 6] ^= 1
    device = boot(story.first, flash)
    assert device.info().source == "built-in"
    device.push(story.second, 1)
    assert boot(story.first, flash).read_blob() == story.second
    assert not flash.abuses


def test_generations_wrap(story):
    flash, _ = updated(story, 1)
    flash.memory[0, 8:12] = 0xFF
    flash.memory[0, 28:32] = list(sealed(bytes(8) + flash.memory[0, :28].tobytes())[4:8])
    assert boot(story.first, flash).push(story.second, 1).source == "slot-1"
    assert boot(story.first, flash).info().source == "slot-1"


def test_flash_that_fails_at_the_last_write_leaves_the_old_model_in_its_concept_and_episode(story):
    flash, device = updated(story, 1)
    play(device, story.windows(1, CHANGE))
    play(device, story.windows(2, CHANGE))
    before = device.info()
    assert before.episode
    assert before.concept_id == 1
    with pytest.raises(RefusedError, match="writing to its flash failed"):
        device.push(story.first, 0, progress=lambda done: done == 1 and flash.cut_after(0))
    assert device.info() == before


def test_rollbacks_go_back_to_the_built_in_model_and_no_further(story):
    _, device = updated(story, 3)
    assert [device.rollback().source for _ in range(2)] == ["slot-1", "built-in"]
    with pytest.raises(RefusedError, match="nothing to undo"):
        device.rollback()


def test_flapping_wears_no_flash(story):
    flash = Flash()
    board = Board(story.first, flash=flash.config[0])
    device = Device(board)
    device.push(story.second, 0)
    operations, messages = flash.operations, []
    for turn in range(1, 21):
        board.sense(readings(story.windows(turn % 2, CHANGE, seed=turn)))
        messages += device.poll()
    assert kinds(messages).count("recall") == 20
    assert flash.operations == operations


@pytest.mark.parametrize(
    "other", [Story(channels=2), Story(rate_hz=2000), Story(counts_per_unit=8192), Story(kind="table", channels=6)]
)
def test_a_model_for_another_sensor_is_refused(story, other):
    device = Device.in_process(story.first)
    with pytest.raises(RefusedError) as refusal:
        device.push(other.first, 0)
    assert refusal.value.cause == "sensor"
    assert device.read_blob() == story.first


def test_another_scale_is_taken_where_the_core_does_the_scaling(story):
    board = Board(story.first)
    board.sense_values([0.5])
    assert Device(board).push(Story(counts_per_unit=8192).first, 0).counts_per_unit == 8192


def test_a_model_that_needs_more_ram_is_refused(story):
    needed = Device.in_process(story.first).info().ram_needed
    device = Device(Board(story.first, ram_size=needed))
    with pytest.raises(RefusedError, match="more RAM"):
        device.push(story.second, 0)
    assert device.push(story.first, 0).source == "slot-0"


def test_a_blob_whose_shapes_do_not_fit_together_is_refused(story):
    device = Device.in_process(story.first)
    concept = first_model(story).concepts[0]
    header = concept.head.pack()[:8]
    assert story.first.count(header) == 1
    wider = header[:2] + bytes([header[2] + 1]) + header[3:]  # the head takes more than the encoder gives
    with pytest.raises(RefusedError, match="not a well-formed model"):
        device.push(sealed(story.first.replace(header, wider)), 0)


def test_a_device_without_flash_refuses_updates(story):
    device = Device(Board(story.first, flash=ffi.new("driftlet_flash_t *")[0]))
    assert device.info().slot_size == 0
    with pytest.raises(RefusedError, match="flash slot"):
        device.push(story.second, 0)


def test_an_update_can_leave_the_episode_open(story):
    device = Device.in_process(story.first)
    drift = events(play(device, story.windows(2, CHANGE))[1])[0]
    info = device.push(story.second, 1, ends_episode=False)
    assert (info.episode, info.episode_index) == (drift.episode, drift.index)
    results, messages = play(device, story.windows(2, CHANGE))
    assert results["drifted"].all()
    assert set(kinds(messages)) <= {"escalate"}


def test_only_what_is_new_is_sent_and_every_command_fits_a_small_buffer(story):
    def cost(base):
        device, wire = wired(story.first)
        device.push(story.second, 1, base=base)
        assert max(map(len, wire.commands)) <= 256
        sent = sum(map(len, wire.commands))
        assert device.read_blob() == story.second
        return sent

    assert cost(story.first) < cost(None) - len(story.first) / 2
    assert cost(story.second) == cost(None)  # a base that the device does not run is no use


@pytest.mark.parametrize("seed", range(20))
def test_any_edit_of_a_blob_reaches_the_slot_exactly(story, seed):
    random = np.random.default_rng(seed)
    spans = np.sort(random.integers(0, len(story.second) // 4, (4, 2))) * 4
    blob = b"".join(story.second[start:end] + random.bytes(random.integers(80) * 4) for start, end in spans)
    blob += random.bytes(random.integers(16, 32))
    flash = Flash(1 << 17)
    with pytest.raises(RefusedError):
        boot(story.second, flash).push(blob, 0, base=story.second)
    assert flash.memory[0, 32 : 32 + len(blob)].tobytes() == blob
    assert not flash.abuses
