"""A user's own dense classifier, from TensorFlow Lite or Keras, as a network."""

import contextlib
import io
import os
import struct
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import tflite

from driftlet.errors import DriftletError
from driftlet.model.network import Layer, Network
from driftlet.shell import install_line

_OPERATORS = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}
_ACTIVATIONS = {code: name for name, code in vars(tflite.ActivationFunctionType).items() if name.isupper()}
_SAME_VALUES = {"QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS"}
_SAME_WINNER = {"SOFTMAX", "LOG_SOFTMAX", "LOGISTIC"}
_SUPPORTED = "only a chain of dense layers with ReLU, and a last softmax or sigmoid, can be imported"
_CALIBRATION_ROWS = 2000


def from_tflite(content: bytes) -> Network:
    """The dense layers of an int8 `.tflite`, which give the same bytes as in TensorFlow Lite Micro.

    The network takes `round(x / input_scale) + input_zero` of its first layer. It ends at the logits, without the
    softmax. A single logit becomes two, 0 and itself, so that the larger names the class.
    """
    if content[4:8] != b"TFL3":
        raise DriftletError("This is not a TensorFlow Lite model; give the .tflite file that the converter wrote.")
    try:
        layers = _read_layers(tflite.Model.GetRootAs(content))
    except (struct.error, ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise DriftletError("The TensorFlow Lite model is damaged or cut short; convert it again.") from error
    if any((a.output_scale, a.output_zero) != (b.input_scale, b.input_zero) for a, b in pairwise(layers)):
        raise DriftletError(f"The model uses QUANTIZE between two layers; {_SUPPORTED}.")
    if len(layers[-1].bias) == 1:
        layers[-1] = _with_zero_logit(layers[-1])
    return Network(tuple(layers))


def from_keras(path: str | os.PathLike[str], calibration: np.ndarray) -> Network:
    """Converts a saved Keras model to int8 with TensorFlow. `calibration` has its float inputs, of all classes."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        import tensorflow as tf
    except ImportError as error:
        raise DriftletError(f"Reading a Keras model needs TensorFlow; {install_line('tensorflow')}.") from error
    try:
        model = tf.keras.models.load_model(path, compile=False)
        shape = [1, *model.input_shape[1:]]
        width = int(np.prod(shape))
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise DriftletError(f"{path} is no Keras model with one input; save it with model.save('x.keras').") from error
    rows = calibration.reshape(len(calibration), -1).astype(np.float32)
    if rows.shape[1] != width:
        raise DriftletError(f"{path} takes {width:,} values, but the data has {rows.shape[1]:,}; give its own inputs.")
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_CALIBRATION_ROWS]]
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([row.reshape(shape)] for row in rows)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        try:
            content = converter.convert()
        except Exception as error:  # TensorFlow does not export the converter's error
            raise DriftletError(f"TensorFlow cannot convert {path} to int8; {_SUPPORTED}.") from error
    return from_tflite(content)


def _read_layers(model: tflite.Model) -> list[Layer]:
    """Walks back from the first output, which passes by any operators that only work out shapes."""
    graph = model.Subgraphs(0)
    operators = (graph.Operators(index) for index in range(graph.OperatorsLength()))
    makers = {operator.Outputs(0): operator for operator in operators}
    dense: list[tflite.Operator] = []
    unsupported, tensor = [], graph.Outputs(0)
    while operator := makers.pop(tensor, None):
        code = model.OperatorCodes(operator.OpcodeIndex())
        name = _OPERATORS.get(code.BuiltinCode(), f"operator {code.BuiltinCode()}")
        if name == "FULLY_CONNECTED":
            dense.insert(0, operator)
        elif name not in _SAME_VALUES and (dense or name not in _SAME_WINNER):
            unsupported.append(name)
        tensor = operator.Inputs(0)
    if unsupported:
        raise DriftletError(f"The model uses {', '.join(sorted(set(unsupported)))}; {_SUPPORTED}.")
    if not dense or graph.InputsLength() != 1 or tensor != graph.Inputs(0):
        raise DriftletError(f"The model is not dense layers on one input; {_SUPPORTED}.")
    return [_read_layer(model, operator) for operator in dense]


def _read_layer(model: tflite.Model, operator: tflite.Operator) -> Layer:
    graph = model.Subgraphs(0)
    source, kernel, target = map(graph.Tensors, (operator.Inputs(0), operator.Inputs(1), operator.Outputs(0)))
    if any(tensor.Type() != tflite.TensorType.INT8 for tensor in (source, kernel, target)):
        raise DriftletError("The model is not int8 throughout; convert it with a representative_dataset.")

    def constant(tensor: tflite.Tensor, dtype: str) -> np.ndarray:
        return model.Buffers(tensor.Buffer()).DataAsNumpy().view(dtype).copy()

    weights = constant(kernel, "i1").reshape(kernel.Shape(0), kernel.Shape(1))
    if source.ShapeLength() > 2 and np.prod(source.ShapeAsNumpy()[1:]) != weights.shape[1]:
        raise DriftletError("A dense layer runs along one axis of its input; put a Flatten before it.")
    bias = np.zeros(len(weights), np.int32)
    if operator.InputsLength() > 2 and operator.Inputs(2) >= 0:
        bias = constant(graph.Tensors(operator.Inputs(2)), "<i4").reshape(len(weights))
    before, own, after = source.Quantization(), kernel.Quantization(), target.Quantization()
    scales = tuple(own.ScaleAsNumpy().tolist())
    if np.any(own.ZeroPointAsNumpy()) or len(scales) not in (1, len(weights)) or own.QuantizedDimension():
        raise DriftletError("The weights are not quantised symmetrically by row; use TensorFlow's own converter.")
    if not all(0 < scale < np.inf for scale in (before.Scale(0), *scales, after.Scale(0))):
        raise ValueError("a scale is out of range")
    if not all(-128 <= zero <= 127 for zero in (before.ZeroPoint(0), after.ZeroPoint(0))):
        raise ValueError("a zero point is out of range")

    activation = "NONE"
    if table := operator.BuiltinOptions():
        options = tflite.FullyConnectedOptions()
        options.Init(table.Bytes, table.Pos)
        activation = _ACTIVATIONS.get(options.FusedActivationFunction(), "an unknown activation")
    if activation == "RELU6" and after.ZeroPoint(0) + round(6 / after.Scale(0)) >= 127:
        activation = "RELU"  # int8 ends at 6 or before
    if activation not in ("NONE", "RELU"):
        raise DriftletError(f"The model uses {activation}; {_SUPPORTED}.")
    return Layer(
        weights=weights,
        bias=bias,
        input_scale=before.Scale(0),
        input_zero=before.ZeroPoint(0),
        weight_scale=scales if len(scales) > 1 else scales[0],
        output_scale=after.Scale(0),
        output_zero=after.ZeroPoint(0),
        relu=activation == "RELU",
    )


def _with_zero_logit(layer: Layer) -> Layer:
    return replace(layer, weights=np.pad(layer.weights, ((1, 0), (0, 0))), bias=np.pad(layer.bias, (1, 0)))
