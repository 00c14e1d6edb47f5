# Checks that `make test` leaves out, or runs only briefly. docs/testing.md describes them.
.PHONY: test-firmware test-micropython test-tensorflow test-install fuzz

FUZZ_SECONDS ?= 300

# On every emulated target, or on a board: make test-firmware BOARD_PORT=/dev/ttyACM0
test-firmware: $(TESTING)
	$(PYTEST) $(if $(BOARD_PORT),tests/firmware/test_hardware.py --port=$(BOARD_PORT),tests/firmware)

test-micropython: $(TESTING)
	$(MAKE) micropython-tools
	$(PYTEST) tests/micropython tests/firmware/test_hardware.py -k micropython

test-tensorflow: $(TESTING) .venv/.with-tensorflow
	$(PYTEST) tests/kernels/with_tensorflow.py tests/boards/with_tensorflow.py

test-install:
	PYTHON=$(PYTHON) tools/check-install.sh

fuzz: $(TESTING)
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) -s tests/firmware/test_fuzz.py
