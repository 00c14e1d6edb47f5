"""Runs commands under a cap on memory and CPU time. Each line in is a JSON list of arguments, each line out a result.

Every command gets a fork of this process, so the libraries are imported once, and are not counted.
"""

import importlib.util
import json
import os
import resource
import sys
from pathlib import Path

MEMORY = 400 << 20
"""Bytes of address space, beyond what the libraries take."""
SECONDS = 2
_LIBRARIES = (
    *("driftlet.train.first", "driftlet.train.summary", "driftlet.agent.replay", "driftlet.data.inspection"),
    *("driftlet.data.formats.matlab", "driftlet.data.formats.sound", "driftlet.health", "driftlet.budget.limits"),
    *("pyarrow.parquet", "python_calamine"),
)


def _run(arguments):
    from click.testing import CliRunner

    from driftlet.cli import main

    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + MEMORY
    for limit, most in ((resource.RLIMIT_AS, size), (resource.RLIMIT_CPU, SECONDS), (resource.RLIMIT_CORE, 0)):
        resource.setrlimit(limit, (most, most))
    result = CliRunner().invoke(main, arguments)
    crash = None if isinstance(result.exception, SystemExit | None) else repr(result.exception)
    return {"status": result.exit_code, "crash": crash, "errors": result.stderr}


if __name__ == "__main__":
    for name in _LIBRARIES:
        if importlib.util.find_spec(name.partition(".")[0]):
            importlib.import_module(name)
    for line in sys.stdin:
        if not (child := os.fork()):
            print(json.dumps(_run(json.loads(line))), flush=True)
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            print(json.dumps({"crash": f"it ended with {status}: out of time or of memory"}), flush=True)
