"""The packages of the `foresee` extra, which are imported only when they are needed."""

import importlib
from types import ModuleType

from driftlet.errors import DriftletError


def need(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise DriftletError(f"Reading text needs {name}; run `pip install 'driftlet[foresee]'`.") from error
