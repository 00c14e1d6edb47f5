"""Label-free drift detection on microcontrollers.

model = driftlet.fit("recordings/", window=512)
model.save("model")
driftlet.export_model(model, "sketch")
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftlet.api import DriftletError, Model, Monitor, Recipe, export_model, fit, from_arrays, load, read, replay

__all__ = [
    "DriftletError",
    "Model",
    "Monitor",
    "Recipe",
    "export_model",
    "fit",
    "from_arrays",
    "load",
    "read",
    "replay",
]


def __getattr__(name: str) -> Any:
    """The interface is loaded on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'driftlet' has no attribute {name!r}")
    return getattr(importlib.import_module("driftlet.api"), name)
