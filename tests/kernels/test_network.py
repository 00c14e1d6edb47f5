from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from driftlet.errors import DriftletError
from driftlet.export.tflite import to_tflite
from driftlet.model.network import Network
from driftlet.train.quantise import quantise
from support.kernels import random_inputs, random_network


def float_layers(random, widths):
    return [
        (random.normal(size=(outputs, inputs)) / inputs**0.5, random.normal(size=outputs) / 4, outputs > 8)
        for inputs, outputs in pairwise(widths)
    ]


def test_core_gives_the_bytes_of_tflite_micro(run_tflm):
    unclipped = 0
    for seed in range(400):
        random = np.random.default_rng(seed)
        network = random_network(random)
        inputs = random_inputs(random, network)
        for part in (network, Network(network.layers[:1])):
            outputs = part.run(inputs)
            assert np.array_equal(outputs, run_tflm(to_tflite(part), inputs)), seed
            unclipped += len(np.unique(outputs)) > 10
    assert unclipped > 300


def test_encoder_and_head_make_one_graph(run_tflm):
    random = np.random.default_rng(1)
    inputs = random.integers(-128, 128, (200, 64)).astype(np.int8)
    encoder = quantise(float_layers(random, [64, 32, 8]), inputs, 0.0317, -3)
    latent, last = encoder.run(inputs), encoder.layers[-1]
    head = quantise(float_layers(random, [8, 16, 3]), latent, last.output_scale, last.output_zero)
    assert head.layers[0].input_scale == last.output_scale
    model = to_tflite(encoder, head)
    assert np.array_equal(run_tflm(model, inputs, 0), head.run(latent))
    assert np.array_equal(run_tflm(model, inputs, 1), latent)


@pytest.mark.parametrize("input_scale", [1e-4, 0.0317, 50.0])
def test_quantised_network_follows_the_float_one(input_scale):
    random = np.random.default_rng(2)
    layers = float_layers(random, [40, 24, 6, 16, 5])
    layers[0] = (layers[0][0] / input_scale / 64, *layers[0][1:])
    inputs = random.integers(-128, 128, (500, 40)).astype(np.int8)
    network = quantise(layers, inputs, input_scale, 7)
    values = (inputs - 7.0) * input_scale
    for weights, bias, relu in layers:
        values = np.maximum(values @ weights.T + bias, 0 if relu else -np.inf)
    last = network.layers[-1]
    error = (network.run(inputs) - float(last.output_zero)) * last.output_scale - values
    assert error.std() < 0.04 * values.std()
    for layer in network.layers:
        assert np.abs(layer.weights).max() == 127
        assert float(np.float32(layer.input_scale) * np.float32(layer.weight_scale)) == (
            layer.input_scale * layer.weight_scale
        )


def test_output_range_leaves_room_beyond_the_calibration():
    inputs = np.array([[-1], [1]], np.int8)
    network = quantise([(np.ones((1, 1)), np.zeros(1), False)], inputs, 0.125, 0, output_range=(-16, 16))
    last = network.layers[0]
    value = (float(network.run(np.array([[100]], np.int8))[0, 0]) - last.output_zero) * last.output_scale
    assert value == pytest.approx(12.5, abs=0.1)


@pytest.mark.parametrize(("weight", "bias"), [(0, 0), (0, 3), (1e-20, -3), (1e6, 1e-6)])
def test_degenerate_layers_keep_their_value(weight, bias):
    inputs = np.array([[5, 5]], np.int8)
    network = quantise([(np.full((1, 2), weight), np.array([bias]), False)], inputs, 1.0, 0)
    last = network.layers[0]
    value = (float(network.run(inputs)[0, 0]) - last.output_zero) * last.output_scale
    assert value == pytest.approx(10 * weight + bias, rel=0.01)


def test_misuse_is_named():
    network = random_network(np.random.default_rng(0), [5, 4, 3])
    with pytest.raises(DriftletError, match=r"int8 \(n, 5\)"):
        network.run(np.zeros((2, 4), np.int8))
    with pytest.raises(DriftletError, match="do not fit"):
        Network(network.layers[::-1])
    with pytest.raises(DriftletError, match="-128"):
        replace(network.layers[0], weights=np.full((4, 5), -128, np.int8))
    with pytest.raises(DriftletError, match="not numbers"):
        quantise([(np.full((1, 1), np.nan), np.zeros(1), False)], np.zeros((1, 1), np.int8), 1.0, 0)
