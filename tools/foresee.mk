.PHONY: bench-foresee
bench-foresee: install .venv/.with-foresee
	$(BIN)/python tools/bench_foresee.py $(or $(HEADLINES),$(error Give HEADLINES=FILE, the dated health headlines))
