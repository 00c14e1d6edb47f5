"""The model folder: numbered versions, and `model.json`, which names the current one."""

import json
import os
import secrets
from pathlib import Path

from driftlet.errors import DriftletError

FORMAT = 1
INDEX = "model.json"


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash at any moment, `path` holds what it held before, or `data`."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _file(folder: Path, version: int) -> Path:
    return folder / "versions" / f"{version:04d}.npz"


def current(path: Path) -> Path:
    """The archive that holds the current version."""
    if path.suffix == ".npz" and path.parent.name == "versions":
        return path
    if not (path / INDEX).is_file():
        cause = f"holds no {INDEX}" if path.is_dir() else "is a file" if path.exists() else "does not exist"
        raise DriftletError(f"{path} {cause}, so it is no model folder; make one with `driftlet train DATA -o {path}`.")
    try:
        index = json.loads((path / INDEX).read_bytes())
        if index["driftlet"] > FORMAT:
            raise DriftletError(f"{path} is from a later release; upgrade driftlet.")
        return _file(path, index["version"])
    except (ValueError, KeyError, TypeError) as error:
        raise DriftletError(f"{path / INDEX} is damaged, or is not driftlet's; choose another folder.") from error


def check_writable(folder: Path) -> None:
    """Refuses a place where saving would destroy something."""
    if folder.is_file():
        raise DriftletError(f"{folder} is a file; name a folder for the model.")
    if (folder / INDEX).exists():
        current(folder)


def _claim(file: Path) -> bool:
    """False if another program, saving at the same moment, has taken this number."""
    try:
        file.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def write(folder: Path, archive: bytes) -> int:
    """Earlier versions are kept, since they may hold labels that exist nowhere else."""
    check_writable(folder)
    (folder / "versions").mkdir(parents=True, exist_ok=True)
    version = max((int(file.stem) for file in folder.glob("versions/*.npz") if file.stem.isdigit()), default=0) + 1
    while not _claim(_file(folder, version)):
        version += 1
    try:
        write_atomically(_file(folder, version), archive)
    except OSError:
        _file(folder, version).unlink()
        raise
    write_atomically(folder / INDEX, json.dumps({"driftlet": FORMAT, "version": version}).encode() + b"\n")
    return version
