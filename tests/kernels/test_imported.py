"""The files in converted/ come from TensorFlow 2.22's converter, by tests/support/keras_models.py."""

import contextlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from driftlet.errors import DriftletError
from driftlet.export.tflite import to_tflite
from driftlet.model.network import Network
from driftlet.train.imported import from_keras, from_tflite
from support.kernels import random_inputs, random_network

INPUTS = np.random.default_rng(0).normal(0, 40, (500, 12)).clip(-128, 127).astype(np.int8)


def converted(name):
    return (Path(__file__).parent / "converted" / f"{name}.tflite").read_bytes()


@pytest.mark.parametrize(("name", "per_channel"), [("logits", True), ("flatten", True), ("per-tensor", False)])
def test_imported_network_gives_the_bytes_of_tflite_micro(name, per_channel, run_tflm):
    network = from_tflite(converted(name))
    assert isinstance(network.layers[0].weight_scale, tuple) == per_channel
    assert np.array_equal(network.run(INPUTS), run_tflm(converted(name), INPUTS))
    assert np.array_equal(network.run(INPUTS), run_tflm(to_tflite(network), INPUTS))


def test_float_ends_and_softmax_are_left_out(run_tflm):
    network = from_tflite(converted("float-ends"))
    first, last = network.layers[0], network.layers[-1]
    expected = run_tflm(converted("float-ends"), ((INPUTS - float(first.input_zero)) * first.input_scale).astype("f4"))
    odds = np.exp(network.run(INPUTS) * last.output_scale)
    assert np.abs(odds / odds.sum(axis=1, keepdims=True) - expected).max() < 0.005


def test_a_sigmoid_becomes_two_classes(run_tflm):
    above_half = run_tflm(converted("sigmoid"), INPUTS)[:, 0] > 0
    assert 0.1 < above_half.mean() < 0.9
    assert np.array_equal(from_tflite(converted("sigmoid")).run(INPUTS).argmax(axis=1), above_half)


@pytest.mark.parametrize("per_channel", [False, True])
def test_scales_of_full_precision_round_as_in_tflite_micro(per_channel, run_tflm):
    """The bias puts each sum where a factor that is off by one part in 2**24 rounds the other way."""
    random = np.random.default_rng(0)
    for _ in range(50):
        source, weight, target = (float(np.float32(random.uniform(1, 2) * size)) for size in (0.01, 1e-5, 1))
        layer = replace(
            random_network(random, [1, 64]).layers[0],
            weights=np.ones((64, 1), np.int8),
            bias=np.rint((np.arange(64) + 60.5) * target / source / weight).astype(np.int32),
            input_scale=source,
            input_zero=0,
            weight_scale=(weight,) * 64 if per_channel else weight,
            output_scale=target,
            output_zero=0,
        )
        network, inputs = Network((layer,)), np.arange(-8, 8, dtype=np.int8)[:, None]
        assert np.array_equal(network.run(inputs), run_tflm(to_tflite(network), inputs))


def test_exported_networks_come_back_unchanged():
    for seed in range(30):
        network = random_network(np.random.default_rng(seed), [7, 12, 5, 3])
        assert from_tflite(to_tflite(Network(network.layers[:2]), Network(network.layers[2:]))) == network


@pytest.mark.parametrize(("name", "message"), [("convolution", "CONV_2D"), ("tanh", "TANH"), ("float", "not int8")])
def test_what_cannot_be_imported_is_named(name, message):
    with pytest.raises(DriftletError, match=message):
        from_tflite(converted(name))


def test_damaged_files_give_an_error_or_a_network_that_runs():
    random, content = np.random.default_rng(0), converted("logits")
    for bad in (b"", b"not a model at all", content[:8], content[: len(content) // 2]):
        with pytest.raises(DriftletError):
            from_tflite(bad)
    for _ in range(1500):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(8, len(content), 2)] = random.integers(0, 256, 2)
        with contextlib.suppress(DriftletError):
            network = from_tflite(damaged.tobytes())
            assert network.run(random_inputs(random, network)).shape == (12, network.outputs)


def test_keras_without_tensorflow_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(DriftletError, match=r"driftlet\[tensorflow\]"):
        from_keras("model.keras", INPUTS)
