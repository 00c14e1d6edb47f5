FUZZ_SECONDS ?= 300

.PHONY: test-firmware fuzz

# On every emulated target, or on a board: make test-firmware BOARD_PORT=/dev/ttyACM0
test-firmware: install .venv/.with-test
	$(BIN)/python -m pytest $(if $(BOARD_PORT),tests/firmware/test_hardware.py --port=$(BOARD_PORT),tests/firmware)

fuzz: install .venv/.with-test
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(BIN)/python -m pytest -s tests/firmware/test_fuzz.py
