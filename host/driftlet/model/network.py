"""Chains of int8 dense layers, with TensorFlow Lite's meaning: real = scale * (integer - zero)."""

import struct
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import numpy as np

from driftlet.core.kernels import run_network
from driftlet.errors import DriftletError
from driftlet.model.factor import to_factor

MAX_WIDTH = 4096
_PLAIN, _PER_TENSOR, _PER_ROW = range(3)


def _padded(count: int, multiple: int) -> int:
    return count + -count % multiple


@dataclass(frozen=True, eq=False)
class Layer:
    """One dense layer. Its scales count as float32, as in a `.tflite`."""

    weights: np.ndarray
    """int8 (outputs, inputs), from -127 to 127."""
    bias: np.ndarray
    """int32 (outputs,), on the scale `input_scale * weight_scale`."""
    input_scale: float
    input_zero: int
    weight_scale: float | tuple[float, ...]
    """One for the layer, or one for each output."""
    output_scale: float
    output_zero: int
    relu: bool

    def __post_init__(self) -> None:
        if max(self.weights.shape) > MAX_WIDTH:
            raise DriftletError(f"A layer is {max(self.weights.shape):,} wide; use at most {MAX_WIDTH:,} units.")
        if self.weights.min() < -127:
            raise DriftletError("A weight is -128; quantise weights symmetrically, from -127 to 127.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layer) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        )

    def __hash__(self) -> int:
        return hash(self.pack())

    def _factors(self) -> list[tuple[int, int]]:
        source, target = float(np.float32(self.input_scale)), float(np.float32(self.output_scale))
        products = source * np.atleast_1d(self.weight_scale).astype(np.float32).astype(float)
        return [to_factor(product / target) for product in products]

    @property
    def form(self) -> tuple[int, int, bool]:
        """The columns and rows that the core runs, and whether it can use its fastest loop."""
        columns, rows, kind = struct.unpack_from("<3H", self.pack())
        return columns, rows, kind == _PLAIN

    def pack(self) -> bytes:
        """A `driftlet_layer_t`, and the tables that follow it."""
        outputs, inputs = self.weights.shape
        rows, columns = _padded(outputs, 4), _padded(inputs, 8)
        weights, bias = np.zeros((rows, columns), np.int64), np.zeros(rows, np.int64)
        weights[:outputs, :inputs] = self.weights
        bias[:outputs] = self.bias
        bias -= self.input_zero * weights.sum(axis=1)
        factors = self._factors()
        floor = self.output_zero if self.relu else -128
        largest_sum = (np.abs(bias) + 128 * np.abs(weights).sum(axis=1)).max()
        if len(factors) > 1:
            kind, factors = _PER_ROW, factors + [(0, 0)] * (rows - outputs)
        else:
            kind = _PLAIN if -23 < factors[0][1] < 0 and floor == -128 and largest_sum < 2**23 else _PER_TENSOR
        if kind == _PLAIN:
            bias[1::2] = 256 * bias[1::2] + bias[::2]
        return (
            struct.pack("<HHHbb", columns, rows, kind, self.output_zero, floor)
            + np.array(factors, "<i4").tobytes()
            + bias.astype("<i4").tobytes()
            + (256 * weights[1::2] + weights[::2]).astype("<i2").tobytes()
        )


@dataclass(frozen=True)
class Network:
    """Layers, each of which takes the last one's output."""

    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        if not self.layers or any(len(a.weights) != b.weights.shape[1] for a, b in pairwise(self.layers)):
            raise DriftletError("The network's layers do not fit together; train the model again.")

    @property
    def inputs(self) -> int:
        return self.layers[0].weights.shape[1]

    @property
    def outputs(self) -> int:
        return len(self.layers[-1].weights)

    @cached_property
    def _packed(self) -> bytes:
        hidden = [0, *(_padded(len(layer.weights), 8) for layer in self.layers[:-1]), 0]
        scratch = max(map(sum, pairwise(hidden)))
        header = struct.pack("<4H", len(self.layers), self.inputs, self.outputs, scratch)
        return header + b"".join(layer.pack() for layer in self.layers)

    def pack(self) -> bytes:
        """A `driftlet_network_t` and its layers."""
        return self._packed

    def run(self, inputs: np.ndarray) -> np.ndarray:
        """From int8 (n, inputs) to int8 (n, outputs), through the C core."""
        if inputs.dtype != np.int8 or inputs.shape[1:] != (self.inputs,):
            raise DriftletError(f"The network takes int8 (n, {self.inputs}), not {inputs.dtype} {inputs.shape}.")
        return run_network(self._packed, inputs, self.outputs)
