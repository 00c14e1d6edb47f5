"""The model folder."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import driftlet
from driftlet.data import join, simulate
from support.machines import story


def test_a_saved_model_is_the_same_model_and_holds_no_pickle(two_concept_model, tmp_path):
    two_concept_model.save(tmp_path)
    loaded = driftlet.load(tmp_path)
    assert loaded.blob() == two_concept_model.blob()
    assert loaded.to_bytes() == two_concept_model.to_bytes()
    with np.load(tmp_path / "versions/0001.npz", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "iuf" for name in arrays)


def test_saving_again_keeps_the_earlier_version(rig_model, two_concept_model, tmp_path):
    assert [two_concept_model.save(tmp_path), rig_model.save(tmp_path)] == [1, 2]
    assert len(driftlet.load(tmp_path).concepts) == 1
    assert len(driftlet.load(tmp_path / "versions/0001.npz").concepts) == 2


def test_saves_at_the_same_moment_each_keep_a_version(rig_model, tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(rig_model.save, [tmp_path] * 24)) == list(range(1, 25))
    assert {file.read_bytes() for file in tmp_path.glob("versions/*")} == {rig_model.to_bytes()}


@pytest.mark.parametrize("writes", [0, 1])
def test_a_failed_save_leaves_the_old_model(rig_model, two_concept_model, tmp_path, monkeypatch, writes):
    rig_model.save(tmp_path)
    left = iter(range(writes, -1, -1))

    def full_disk(descriptor):
        if not next(left):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        two_concept_model.save(tmp_path)
    assert driftlet.load(tmp_path).blob() == rig_model.blob()


def test_damage_and_other_formats_are_named(rig_model, tmp_path):
    rig_model.save(tmp_path)
    file = tmp_path / "versions/0001.npz"
    whole, random = file.read_bytes(), np.random.default_rng(0)
    for size in random.integers(len(whole), size=10):
        file.write_bytes(whole[:size])
        with pytest.raises(driftlet.DriftletError, match="damaged"):
            driftlet.load(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"driftlet": 2, "version": 1}))
    with pytest.raises(driftlet.DriftletError, match="later release"):
        driftlet.load(tmp_path)
    (tmp_path / "model.json").write_text('{"someone else": true}')
    with pytest.raises(driftlet.DriftletError, match="not driftlet's"):
        rig_model.save(tmp_path)


def test_a_folder_of_format_1_opens_and_works():
    """It was trained on the simulated rig at 10 and 30 rev/s. Never write it again: add a folder for a new format."""
    model = driftlet.load(Path(__file__).with_name("format-1"))
    result = driftlet.replay(model, join(*(simulate.condition(speed, 150, seed=7) for speed in (30, 10, 30, 20, 20))))
    assert story(result) == ["drift", "recall", "drift", "recall", "drift", "deploy"]
