.PHONY: costs costs-sizes bench-compression

# Run it after any change to the core: it measures what `driftlet budget` needs to know of each CPU.
costs: install .venv/.with-test
	PYTHONPATH=tests:tools $(BIN)/python -m fit_costs

# Quicker, and enough after a change that leaves the speed as it was.
costs-sizes: install .venv/.with-test
	PYTHONPATH=tests:tools $(BIN)/python -m fit_costs --sizes

# make bench-compression DATA=folder, which holds cwru/ and images/
bench-compression: install
	$(BIN)/python tools/bench_compression.py $(DATA)
