"""A model as a C header."""

import re
import textwrap
from collections.abc import Iterable

import numpy as np

from driftlet.export.tflite import to_tflite
from driftlet.model import Concept, Model
from driftlet.model.blob import VERSION


def comment(text: str) -> str:
    """A C comment that no text can close, nest or continue."""
    safe = re.sub(r"[^ -~]|[*\\?]", "_", text)
    return "/* " + "\n * ".join(textwrap.wrap(safe, 114)) + " */"


def c_string(text: str) -> str:
    """A C string literal of `text` in UTF-8."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in text.encode()) + '"'


def _lines(items: Iterable[str], indent: int = 4) -> str:
    return textwrap.fill(", ".join(items) + ",", 120, initial_indent=" " * indent, subsequent_indent=" " * indent)


def _array(kind: str, name: str, values: np.ndarray, note: str, titles: Iterable[str] = ()) -> str:
    def items(row: np.ndarray) -> list[str]:
        return [f"{value:#.6g}F" if kind == "float" else str(value) for value in row.tolist()]

    heads = [f"    {comment(title)}\n" for title in titles] or [""] * len(values)
    rows = (f"{head}    {{\n{_lines(items(row), 8)}\n    }}," for head, row in zip(heads, values, strict=True))
    body = _lines(items(values)) if values.ndim == 1 else "\n".join(rows)
    shape = "".join(f"[{size}]" for size in values.shape)
    return f"{comment(note)}\nstatic const {kind} {name}{shape} = {{\n{body}\n}};\n"


def _words(data: bytes) -> str:
    return _lines(f"0x{word:08x}" for word in np.frombuffer(data + bytes(-len(data) % 4), "<u4").tolist())


def _concept_tables(model: Model, concept: Concept) -> list[str]:
    prefix, encoder, modes = f"driftlet_concept{concept.id}", concept.encoder, concept.modes
    titles = [f"mode {index}: {model.classes[mode.class_index]}" for index, mode in enumerate(modes)]
    rule = "the encoder's int8 input is (feature - centre) x gain / 16384, rounded and saturated."
    tables = [
        _array("int16_t", f"{prefix}_centre", encoder.centre, f"Concept {concept.id}: {rule}"),
        _array("int16_t", f"{prefix}_gain", encoder.gain, "Each feature's gain."),
    ]
    for part, network in (("encoder", encoder.network), ("head", concept.head)):
        for index, layer in enumerate(network.layers):
            note = (
                f"Layer {index} of the {part}, one row an output. Input scale {layer.input_scale:g} and zero "
                f"{layer.input_zero}; weight scale {layer.weight_scale}; output scale {layer.output_scale:g} and zero "
                f"{layer.output_zero}; {'ReLU' if layer.relu else 'linear'}."
            )
            tables.append(_array("int8_t", f"{prefix}_{part}{index}_weights", layer.weights, note))
            tables.append(_array("int32_t", f"{prefix}_{part}{index}_bias", layer.bias, "Its bias."))
    for name, kind, rows, note in (
        (
            "centroids",
            "float",
            [m.latent.centroid for m in modes],
            "Each mode's centroid in the latent, in int8 steps.",
        ),
        ("variances", "float", [m.latent.variance for m in modes], "Each mode's variance in the latent."),
        ("feature_centroids", "int16_t", [m.centroid for m in modes], "Each mode's centroid among the features."),
        ("feature_variances", "float", [m.sigma**2 for m in modes], "The variance that each feature has to itself."),
    ):
        tables.append(_array(kind, f"{prefix}_{name}", np.array(rows), note, titles))
    return tables


def _value_numbers(concept: Concept) -> list[tuple[str, object, str]]:
    if not concept.readout:
        return []
    return [
        ("VALUE_OFFSET", f"({concept.readout.offset!r}F)", "the value is this, plus the step times output 0 of"),
        ("VALUE_STEP", f"{concept.readout.step!r}F", "model.tflite, as an int8"),
    ]


def to_header(model: Model) -> str:
    """`driftlet_model.h`. It compiles alone, as C or C++, and whatever a program does not use costs it nothing."""
    sensor, active = model.sensor, model.concepts[model.resident[-1]]
    tflite = to_tflite(active.encoder.network, active.head)
    numbers = [
        ("SIZE", len(model.blob()), "bytes of flash"),
        ("RAM", model.ram, "bytes that the monitor needs; the link, and each concept added later, need more"),
        ("CONCEPT", active.id, "the concept to start at"),
        ("TABLE", int(sensor.kind == "table"), "1 if a window is a row of floats"),
        ("CHANNELS", len(sensor.channels), textwrap.shorten(", ".join(sensor.channels), 70)),
        ("WINDOW", sensor.window, "readings in a window"),
        ("RATE_HZ", f"{float(sensor.rate_hz or 0)!r}F", "readings a second; 0 if unknown"),
        ("COUNTS_PER_UNIT", f"{float(sensor.counts_per_unit or 0)!r}F", "0 if the readings are counts already"),
        ("FEATURES", model.features.count, "from each window"),
        ("CLASSES", len(model.classes), "named below"),
        ("TFLITE_SIZE", len(tflite), "bytes"),
    ]
    numbers += _value_numbers(active)
    defines = "\n".join(f"#define DRIFTLET_MODEL_{name} {value} {comment(note)}" for name, value, note in numbers)
    blob = "\n".join(f"    {comment(title)}\n{_words(data)}" for title, data in model.parts)
    tables = "\n".join(
        table for index in sorted(model.resident) for table in _concept_tables(model, model.concepts[index])
    )
    return f"""\
/* A model for driftlet's firmware. Written by `driftlet export`: edits are lost, and the blob has a CRC. */
#ifndef DRIFTLET_MODEL_H
#define DRIFTLET_MODEL_H

#include <stdint.h>

#if defined(DRIFTLET_BLOB_VERSION) && DRIFTLET_BLOB_VERSION != {VERSION}
#error "This model is for another version of the driftlet library. Export it again."
#endif

{defines}

static const char *const driftlet_model_classes[] = {{
{chr(10).join(f"    {c_string(name)}," for name in model.classes)}
}};

/* The blob, which is all that the firmware needs: give it to driftlet_config_t.model. Words keep it aligned. */
static const uint32_t driftlet_model[] = {{
{blob}
}};

/* model.tflite, for TFLite Micro: the encoder and head of the concept above. Output 0 is the logits, 1 the latent. */
#ifdef __GNUC__
__attribute__((aligned(16)))
#endif
static const uint32_t driftlet_model_tflite[] = {{
{_words(tflite)}
}};

/* The rest is the blob's weights, centroids and variances in plain form, to read or for code of your own. */

{tables}
#endif
"""
