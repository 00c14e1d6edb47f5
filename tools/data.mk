.PHONY: bench-readers
bench-readers: install
	.venv/bin/python tools/bench_readers.py
