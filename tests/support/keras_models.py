"""Small Keras classifiers with seeded weights. Run this to write tests/kernels/converted with the real converter."""

from pathlib import Path

import numpy as np


def build(name):
    import tensorflow as tf  # late, because pytest imports every module here

    layers = tf.keras.layers
    tf.keras.utils.set_random_seed(0)

    def dense(units, activation=None):
        return layers.Dense(units, activation, bias_initializer="random_normal")

    shape, *stack = {
        "softmax": lambda: [(12,), dense(16, "relu"), layers.Dropout(0.2), dense(6, "relu"), dense(3, "softmax")],
        "logits": lambda: [(12,), dense(10), layers.BatchNormalization(), layers.ReLU(), dense(5)],
        "flatten": lambda: [(4, 3), layers.Flatten(), layers.Dense(9, "relu6", use_bias=False), dense(4)],
        "sigmoid": lambda: [(12,), dense(8, "relu"), dense(1, "sigmoid")],
        "convolution": lambda: [(4, 3), layers.Conv1D(2, 2), layers.Flatten(), dense(3)],
        "tanh": lambda: [(12,), dense(8, "tanh"), dense(3)],
    }[name]()
    return tf.keras.Sequential([layers.Input(shape), *stack])


def rows():
    return np.random.default_rng(0).normal(0, 2, (300, 12)).astype(np.float32)


def convert(name, ends="int8", per_tensor=False, calibrate=True):
    import tensorflow as tf

    model = build(name)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if calibrate:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([row.reshape(1, *model.input_shape[1:])] for row in rows())
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(ends)
        converter._experimental_disable_per_channel_quantization_for_dense_layers = per_tensor
    return converter.convert()


if __name__ == "__main__":
    files = {name: convert(name) for name in ("logits", "flatten", "sigmoid", "convolution", "tanh")}
    files["per-tensor"] = convert("logits", per_tensor=True)
    files["float-ends"] = convert("softmax", ends="float32")
    files["float"] = convert("logits", calibrate=False)
    for name, content in files.items():
        (Path(__file__).parents[1] / "kernels/converted" / f"{name}.tflite").write_bytes(content)
