.PHONY: soak
soak: install
	OMP_NUM_THREADS=1 PYTHONPATH=tests .venv/bin/python -m support.soak
