.PHONY: bench-host bench-recordings

# PARTS may name some of training, files, devices and service.
bench-host: install .venv/.with-test
	OMP_NUM_THREADS=1 PYTHONPATH=tests:tools $(BIN)/python -m bench_host $(PARTS)

# DATA holds fan/, femto/, gas/ and uestc/, laid out as docs/figures.md says.
bench-recordings: install .venv/.with-test
	$(BIN)/python tools/bench_recordings.py $(DATA)
	$(BIN)/python -m pytest -sq tests/firmware/test_whole_loop.py --conditions $(DATA)/uestc/800rpm $(DATA)/uestc/1400rpm
