# The version in .python-version has every extra. Where it is missing, a later one has all but foresee and tensorflow.
PYTHON ?= $(shell python$$(cat .python-version) -c 'import sys; print(sys.executable)' 2>/dev/null || echo python3)
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --quiet
CORE := $(wildcard firmware/src/*.c)
CORE_HEADERS := $(wildcard firmware/src/*.h)
NATIVE := $(CORE) $(CORE_HEADERS) $(wildcard host/driftlet/core/native/*.*)
C_FILES = $(shell git ls-files '*.c' '*.h' '*.cpp' '*.ino')
PYTEST := $(BIN)/python -m pytest
TOOL := OMP_NUM_THREADS=1 PYTHONPATH=tests:tools $(BIN)/python
TESTING := install .venv/.with-test

.PHONY: install demo test lint clean

install: .venv/.installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	$(INSTALL) --editable '.[bench,health]'
	touch $@

# The stamp of an extra, such as .venv/.with-test.
.venv/.with-%: pyproject.toml | install
	$(INSTALL) --editable '.[$*]'
	touch $@

demo: install
	$(BIN)/driftlet demo

test: $(TESTING)
	$(PYTEST) --numprocesses auto --dist loadfile $(TEST_FLAGS)

lint: install .venv/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(CORE) | xargs -P 2 -I {} clang-tidy --quiet {} -- -std=c99 -Ifirmware/src -DDRIFTLET_PAPER=1

clean:
	rm -rf build dist

include $(wildcard tools/*.mk)
