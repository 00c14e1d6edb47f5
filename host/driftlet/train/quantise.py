"""From float dense layers to an int8 network."""

import math
from collections.abc import Sequence

import numpy as np

from driftlet.errors import DriftletError
from driftlet.model.network import Layer, Network


def _round_up(scale: float, bits: int) -> float:
    fraction, exponent = math.frexp(scale)
    return math.ldexp(math.ceil(fraction * 2**bits), exponent - bits)


def _weight_scale(least: float, input_scale: float) -> float:
    """A scale from `least` up whose product with `input_scale` is exact in float32.

    Some versions of TFLite Micro take that product in float32 and some in double, and then both agree.
    """
    scales = (_round_up(least, bits) for bits in range(12, -1, -1))
    return next(scale for scale in scales if float(np.float32(scale * input_scale)) == scale * input_scale)


def short_scale(scale: float) -> float:
    """`scale`, rounded up to so few bits that it leaves a layer's weights their full range."""
    return _round_up(scale, 12)


def quantise(
    layers: Sequence[tuple[np.ndarray, np.ndarray, bool]],
    inputs: np.ndarray,
    input_scale: float,
    input_zero: int,
    output_range: tuple[float, float] | None = None,
) -> Network:
    """Quantises `(weights (out, in), bias, relu)` layers, with one scale a tensor.

    Each output's range is what the int8 `inputs` give, unless `output_range` sets the last one's. The first layer's
    `input_scale` is `short_scale(input_scale)`, which is larger by at most 0.05%.

    >>> network = quantise([(np.eye(2), np.zeros(2), True)], np.array([[-100, 127]], np.int8), 0.5, 0)
    >>> network.run(np.array([[-5, 127]], np.int8)).tolist()
    [[-128, 127]]
    """
    scale, zero = short_scale(input_scale), int(input_zero)
    done = []
    for index, (weights, bias, relu) in enumerate(layers):
        weights, bias = np.asarray(weights, float), np.asarray(bias, float)
        if not (np.isfinite(weights).all() and np.isfinite(bias).all()):
            raise DriftletError("Training gave weights that are not numbers; try another seed.")
        centred = inputs.astype(float) - zero
        outputs = scale * centred @ weights.T + bias
        low, high = output_range if output_range and index == len(layers) - 1 else (outputs.min(), outputs.max())
        low, high = 0.0 if relu else min(float(low), 0.0), max(float(high), 0.0)
        # The bias must fit in 32 bits, with room for the sum.
        weight_scale = _weight_scale(max(np.abs(weights).max() / 127, np.abs(bias).max() / scale / 2**29, 1e-12), scale)
        # Steps finer than those of the sum would add nothing.
        output_scale = short_scale(max((high - low) / 255, scale * weight_scale))
        layer = Layer(
            weights=np.rint(weights / weight_scale).astype(np.int8),
            bias=np.rint(bias / (scale * weight_scale)).astype(np.int32),
            input_scale=scale,
            input_zero=zero,
            weight_scale=weight_scale,
            output_scale=output_scale,
            output_zero=round(-128 - low / output_scale),
            relu=bool(relu),
        )
        done.append(layer)
        inputs, scale, zero = Network((layer,)).run(inputs), layer.output_scale, layer.output_zero
    return Network(tuple(done))
