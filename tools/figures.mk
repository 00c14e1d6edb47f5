.PHONY: bench-host bench-recordings

bench-host: install
	$(BIN)/python tools/bench_host.py

# DATA holds fan/, femto/, gas/ and uestc/, laid out as docs/figures.md says.
bench-recordings: install .venv/.with-test
	$(BIN)/python tools/bench_recordings.py $(DATA)
	$(BIN)/python -m pytest -sq tests/firmware/test_whole_loop.py --conditions $(DATA)/uestc/800rpm $(DATA)/uestc/1400rpm
