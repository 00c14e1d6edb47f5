.PHONY: bench-learning

# make bench-learning DATA=FOLDER, which holds uestc/, cwru/ and fan/. Without DATA, only code, RAM and instructions.
bench-learning: install .venv/.with-test
	PYTHONPATH=tests:tools $(BIN)/python tools/bench_learning.py $(DATA)

# The native MicroPython module with learning in it, for the tests.
micropython-learning-%:
	$(MAKE) -s -C firmware/micropython MPY_DIR=$(MPY_DIR) ARCH=$* OUT=$(MICROPYTHON_BUILD)/learning-$* \
	    PYTHON=$(MICROPYTHON_PYTHON) DRIFTLET_LEARNING=1
