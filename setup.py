"""Compiles the C core into the package, and ships the firmware sources inside it."""

from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py


class BuildWithFirmware(build_py):
    """Copies firmware/ to where `driftlet.device.sources.firmware_root` looks for it."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_tree("firmware", str(Path(self.build_lib, "driftlet", "firmware")))


setup(
    cffi_modules=["host/driftlet/core/native/build.py:builder"],
    cmdclass={"build_py": BuildWithFirmware},
    options={"bdist_wheel": {"py_limited_api": "cp314"}},
    package_dir={"": "host"},
    packages=find_namespace_packages("host", include=["driftlet", "driftlet.*"]),
)
