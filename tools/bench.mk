.PHONY: bench-firmware bench-firmware-baseline test-tensorflow

BENCH_FIRMWARE := PYTHONPATH=tests:tools $(BIN)/python -m bench_firmware

# Fails if a figure misses its target, or is worse than in tools/bench_firmware/baseline.json.
bench-firmware: install .venv/.with-test
	$(BENCH_FIRMWARE)

bench-firmware-baseline: install .venv/.with-test
	$(BENCH_FIRMWARE) --accept

test-tensorflow: install .venv/.with-test .venv/.with-tensorflow
	$(BIN)/python -m pytest tests/kernels/with_tensorflow.py tests/boards/with_tensorflow.py
