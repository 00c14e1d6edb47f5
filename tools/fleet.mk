.PHONY: bench-fleet
bench-fleet: install .venv/.with-test
	PYTHONPATH=tests .venv/bin/python -m support.fleet_load 100 --round 10
	PYTHONPATH=tests .venv/bin/python -m support.fleet_load 1000 --round 50
