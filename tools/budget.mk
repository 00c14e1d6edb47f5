.PHONY: costs bench-compression

# Run it after any change to the core: it measures what `driftlet budget` needs to know of each CPU.
costs: install .venv/.with-test
	PYTHONPATH=tests:tools $(BIN)/python -m fit_costs

# make bench-compression DATA=folder, which holds cwru/ and images/
bench-compression: install
	$(BIN)/python tools/bench_compression.py $(DATA)
