"""Random networks and windows that reach every path of the core's arithmetic."""

from itertools import pairwise

import numpy as np

from driftlet.data.recording import Batch, Recording, Sensor
from driftlet.model.network import Layer, Network
from driftlet.train.quantise import short_scale


def recording_of(windows, rate_hz=None, labels=None):
    channels = tuple(f"c{index}" for index in range(windows.shape[-1]))
    sensor = Sensor("signal", channels, windows.shape[1], rate_hz) if windows.ndim == 3 else Sensor("table", channels)
    batch = Batch(windows, np.full(len(windows), "") if labels is None else labels, np.zeros(len(windows), bool))
    return Recording(sensor, len(windows), lambda: iter([batch]))


def counts(values):
    return np.rint(values).clip(-32768, 32767).astype(np.int16)


def random_network(random, widths=None):
    """Any kind of layer, with factors that land the outputs anywhere from all alike to all clipped."""
    if widths is None:
        widths = random.choice([*range(1, 20), 31, 32, 48, 64, 130, 700], random.integers(2, 6))
    scale, zero = short_scale(2 ** random.uniform(-8, 2)), int(random.integers(-128, 128))
    layers = []
    for inputs, outputs in pairwise(map(int, widths)):
        size = int(random.choice([1, 3, 127, 127]))
        weights = random.integers(-size, size + 1, (outputs, inputs))
        if random.random() < 0.2:
            weights = np.sign(weights[:, :1]) * np.full(inputs, size)
        spread = size * 64 * inputs**0.5
        scales = [short_scale(2 ** random.uniform(-9, -7)) for _ in range(outputs)]
        factor = 2.0 ** round(np.log2(64 / spread) + random.choice([-12, -2, -1, 0, 0, 0, 1, 3]))
        relu = bool(random.integers(2))
        layer = Layer(
            weights=weights.astype(np.int8),
            bias=random.normal(0, spread * random.choice([0, 1, 1, 1, 500]), outputs).astype(np.int32),
            input_scale=scale,
            input_zero=zero,
            weight_scale=tuple(scales) if outputs > 1 and random.random() < 0.2 else scales[0],
            # A factor that is a power of two makes many ties to round.
            output_scale=scale * scales[0] / factor * (1 if random.random() < 0.3 else random.uniform(0.5, 1)),
            output_zero=-128 if relu and random.random() < 0.6 else int(random.integers(-128, 128)),
            relu=relu,
        )
        layer = Layer(**{**vars(layer), "output_scale": short_scale(layer.output_scale)})
        layers.append(layer)
        scale, zero = layer.output_scale, layer.output_zero
    return Network(tuple(layers))


def random_inputs(random, network, count=12):
    inputs = random.integers(-128, 128, (count, network.inputs))
    inputs[0], inputs[1] = -128, 127
    inputs[2] = np.where(network.layers[0].weights[0] > 0, -128, 127)
    return inputs.astype(np.int8)


def hard_windows(random, readings, channels):
    """Signals that put all their energy in one reading or one bin, at full scale; and ordinary and broken ones."""
    time = np.arange(readings)[:, None] + np.zeros(channels)
    noise = random.normal(size=time.shape)
    middle = time == readings // 2
    return counts(
        [
            *(noise * size + offset for size, offset in ((0.6, -9000), (20, 1000), (900, 0), (8000, 0), (1e5, 0))),
            *(32767 * np.cos(2 * np.pi * time * share + 0.8) for share in (0.5, 0.25, 0.125, 1 / readings)),
            32767 * np.sin(2 * np.pi * time * random.uniform(0.05, 0.45)),
            np.where(middle, 32767, -32768),
            np.where(middle, -32768, 32767),
            np.where(time % 2, -32768, 32767),
            np.where(time < readings / 2, -32768, 32767),
            noise * 3 + 20000 * (time > readings * 0.9) * noise,
            time * 0 - 32768,
        ]
    )
