"""Command lines, spelt as this system's shell wants them. cmd.exe knows no single quotes, and keeps backslashes."""

import os
import shlex
import subprocess
import sys

_WINDOWS = sys.platform == "win32"


def command_line(*words: str | os.PathLike[str]) -> str:
    """For the user to paste."""
    return (subprocess.list2cmdline if _WINDOWS else shlex.join)([os.fspath(word) for word in words])


def split_line(line: str) -> list[str]:
    """Raises `ValueError` if a quote is not closed."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if _WINDOWS:
        lexer.quotes, lexer.escape = '"', ""
    return list(lexer)


def install_line(extra: str) -> str:
    """Every shell takes these quotes.

    >>> print(install_line("tune"))
    pip install "driftlet[tune]"
    """
    return f'pip install "driftlet[{extra}]"'
