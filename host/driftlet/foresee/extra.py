"""The packages of the `foresee` extra, which are imported only when they are needed."""

import importlib
from types import ModuleType

from driftlet.errors import DriftletError
from driftlet.shell import install_line


def need(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise DriftletError(f"Reading text needs {name}; run `{install_line('foresee')}`.") from error
