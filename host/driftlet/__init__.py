"""Label-free drift detection on microcontrollers.

model = driftlet.fit("recordings/", window=512)
model.save("model")
driftlet.export_model(model, "sketch")
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftlet.api import fit as fit
    from driftlet.api import load as load
    from driftlet.api import replay as replay
    from driftlet.data import from_arrays as from_arrays
    from driftlet.data import read as read
    from driftlet.errors import DriftletError as DriftletError
    from driftlet.export import export_model as export_model
    from driftlet.model import Model as Model
    from driftlet.model import Recipe as Recipe
    from driftlet.model.monitor import Monitor as Monitor

_HOMES = {
    **dict.fromkeys(("fit", "load", "replay"), "api"),
    **dict.fromkeys(("from_arrays", "read"), "data"),
    **dict.fromkeys(("Model", "Recipe"), "model"),
    "DriftletError": "errors",
    "Monitor": "model.monitor",
    "export_model": "export",
}


def __getattr__(name: str) -> Any:
    """Each name is loaded on first use, so that the command starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'driftlet' has no attribute {name!r}")
    return getattr(importlib.import_module(f"driftlet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
