"""Networks as an ordinary int8 TensorFlow Lite model."""

from collections.abc import Sequence

import flatbuffers
import numpy as np
import tflite

from driftlet.model.network import Layer, Network

_SCHEMA_VERSION = 3
_INT8_DENSE_VERSION = 4


def to_tflite(*networks: Network) -> bytes:
    """One graph that runs `networks` in turn, such as an encoder and its head.

    Output 0 is the last network's (the logits), and output 1 is that of the one before it (the latent).
    """
    layers = Network(tuple(layer for network in networks for layer in network.layers)).layers
    ends = np.cumsum([len(network.layers) for network in networks]).tolist()[::-1]
    names = dict(zip(ends, ("logits", "latent"), strict=False))
    graph = _Graph()
    first = layers[0]
    values = [graph.add_tensor("features", (1, networks[0].inputs), [first.input_scale], first.input_zero)]
    for number, layer in enumerate(layers, 1):
        values.append(graph.add_layer(layer, values[-1], f"dense_{number}", names.get(number)))
    return graph.finish(values[0], [values[end] for end in ends])


class _Graph:
    """A flatbuffer in the making. Children have to be written before the tables that hold them."""

    def __init__(self) -> None:
        self.builder = flatbuffers.Builder()
        self.tensors: list[int] = []
        self.operators: list[int] = []
        self.buffers = [self._table("Buffer")]

    def _table(self, table: str, /, **fields: int) -> int:
        getattr(tflite, f"{table}Start")(self.builder)
        for field, value in fields.items():
            getattr(tflite, f"{table}Add{field}")(self.builder, value)
        return getattr(tflite, f"{table}End")(self.builder)

    def _numbers(self, values: Sequence[float], dtype: str = "<i4") -> int:
        return self.builder.CreateNumpyVector(np.array(values, dtype))

    def _tables(self, tables: Sequence[int]) -> int:
        self.builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            self.builder.PrependUOffsetTRelative(table)
        return self.builder.EndVector()

    def add_tensor(
        self, name: str, shape: Sequence[int], scales: Sequence[float], zero: int = 0, data: np.ndarray | None = None
    ) -> int:
        if data is not None:
            self.builder.Prep(16, data.nbytes)  # the schema asks for this alignment
            content = self.builder.CreateByteVector(data.tobytes())
            self.buffers.append(self._table("Buffer", Data=content))
        quantisation = self._table(
            "QuantizationParameters",
            Scale=self._numbers(scales, "<f4"),
            ZeroPoint=self._numbers([zero] * len(scales), "<i8"),
        )
        tensor = self._table(
            "Tensor",
            Name=self.builder.CreateString(name),
            Shape=self._numbers(shape),
            Type=tflite.TensorType.INT32 if data is not None and data.itemsize == 4 else tflite.TensorType.INT8,
            Buffer=0 if data is None else len(self.buffers) - 1,
            Quantization=quantisation,
        )
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def add_layer(self, layer: Layer, source: int, name: str, output_name: str | None) -> int:
        scales = np.atleast_1d(layer.weight_scale)
        weights = self.add_tensor(f"{name}/weights", layer.weights.shape, list(scales), 0, layer.weights.astype("i1"))
        bias_scales = list(scales * layer.input_scale)
        bias = self.add_tensor(f"{name}/bias", layer.bias.shape, bias_scales, 0, layer.bias.astype("<i4"))
        output = self.add_tensor(output_name or name, (1, len(layer.bias)), [layer.output_scale], layer.output_zero)
        activation = tflite.ActivationFunctionType.RELU if layer.relu else tflite.ActivationFunctionType.NONE
        operator = self._table(
            "Operator",
            Inputs=self._numbers([source, weights, bias]),
            Outputs=self._numbers([output]),
            BuiltinOptionsType=tflite.BuiltinOptions.FullyConnectedOptions,
            BuiltinOptions=self._table("FullyConnectedOptions", FusedActivationFunction=activation),
        )
        self.operators.append(operator)
        return output

    def finish(self, source: int, outputs: Sequence[int]) -> bytes:
        dense = tflite.BuiltinOperator.FULLY_CONNECTED
        code = self._table("OperatorCode", DeprecatedBuiltinCode=dense, BuiltinCode=dense, Version=_INT8_DENSE_VERSION)
        graph = self._table(
            "SubGraph",
            Name=self.builder.CreateString("main"),
            Tensors=self._tables(self.tensors),
            Inputs=self._numbers([source]),
            Outputs=self._numbers(outputs),
            Operators=self._tables(self.operators),
        )
        model = self._table(
            "Model",
            Version=_SCHEMA_VERSION,
            Description=self.builder.CreateString("driftlet"),
            OperatorCodes=self._tables([code]),
            Subgraphs=self._tables([graph]),
            Buffers=self._tables(self.buffers),
        )
        self.builder.Finish(model, b"TFL3")
        return bytes(self.builder.Output())
