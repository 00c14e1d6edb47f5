"""Describes the `driftlet.core._native` extension to cffi.

Each `NAME.cdef` here declares what Python may call, and `NAME.c` holds the loops over batches that go with it.
"""

import sys
from pathlib import Path

from cffi import FFI

NATIVE, CORE = Path("host/driftlet/core/native"), Path("firmware/src")

builder = FFI()
builder.cdef("\n".join(path.read_text() for path in sorted(NATIVE.glob("*.cdef"))))
builder.set_source(
    "driftlet.core._native",
    "\n".join(f'#include "{path.name}"' for path in sorted(NATIVE.glob("*.c"))),
    sources=sorted(map(str, CORE.glob("*.c"))),
    depends=sorted(map(str, [*CORE.glob("*.h"), *NATIVE.glob("*.c")])),
    define_macros=[("DRIFTLET_PAPER", "1")],
    include_dirs=[str(CORE), str(NATIVE)],
    extra_compile_args=["/O2"] if sys.platform == "win32" else ["-O3", "-fvisibility=hidden"],
)
