"""Compiles the C core into the package, and ships the firmware sources inside it."""

from setuptools import find_packages, setup

setup(
    cffi_modules=["host/driftlet/core/native/build.py:builder"],
    package_dir={"": "host"},
    packages=find_packages("host"),
)
