"""A model as one .npz archive: JSON for its structure, and plain arrays. No pickle."""

import dataclasses
import io
import json
import types
import typing
import zipfile
import zlib
from typing import Any

import numpy as np

from driftlet.errors import DriftletError
from driftlet.model.features import Features, features_from_json

FORMAT = 1


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, Features):
        return value.to_json()
    if isinstance(value, np.ndarray):
        name = f"array{len(arrays)}"
        arrays[name] = value
        return name
    if dataclasses.is_dataclass(value):
        return {field.name: _flatten(getattr(value, field.name), arrays) for field in dataclasses.fields(value)}
    if isinstance(value, tuple):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _build(kind: Any, stored: Any, arrays: Any) -> Any:
    """A field that is not stored takes its default, so that later releases can add fields."""
    if isinstance(kind, types.UnionType) and stored is not None:
        options = typing.get_args(kind)
        tuples = (one for one in options if typing.get_origin(one) is tuple and isinstance(stored, list))
        kind = next(tuples, options[0])
    if kind is Features:
        return features_from_json(stored)
    if kind is np.ndarray:
        return arrays[stored]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return kind(**{name: _build(hints[name], value, arrays) for name, value in stored.items()})
    if isinstance(stored, list):
        return tuple(_build(typing.get_args(kind)[0], item, arrays) for item in stored)
    return stored


def dump(model: Any) -> bytes:
    """The same model always gives the same bytes."""
    arrays: dict[str, Any] = {}
    structure = json.dumps({"format": FORMAT, "model": _flatten(model, arrays)})
    out = io.BytesIO()
    np.savez_compressed(out, structure=np.frombuffer(structure.encode(), np.uint8), **arrays)
    return out.getvalue()


def load[T](kind: type[T], data: bytes) -> T:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            stored = json.loads(arrays["structure"].tobytes())
            if stored["format"] > FORMAT:
                raise DriftletError("the model is from a later release; upgrade driftlet.")
            return _build(kind, stored["model"], arrays)
    except (ValueError, LookupError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise DriftletError("the model is damaged; use an earlier version of it, or train it again.") from error
