.PHONY: bench-health

# DATA is a folder with nab/ in it; without one, only the simulated fleet is run.
bench-health: install .venv/.with-health
	PYTHONPATH=tests $(BIN)/python tools/bench_health.py $(DATA)
