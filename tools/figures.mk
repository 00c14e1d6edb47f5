# The commands behind docs/figures.md, which also says what the folder DATA holds.
.PHONY: bench-recordings bench-compression bench-learning bench-firmware bench-micropython bench-host bench-agent \
	bench-fleet soak bench-uplink bench-scenarios bench-health bench-foresee

NEEDED_DATA = $(or $(DATA),$(error Give DATA=FOLDER, laid out as docs/figures.md says))

bench-recordings: $(TESTING)
	$(TOOL) tools/bench_recordings.py $(NEEDED_DATA)
	$(PYTEST) -sq tests/firmware/test_whole_loop.py --conditions $(DATA)/uestc/800rpm $(DATA)/uestc/1400rpm

bench-compression: install
	$(TOOL) tools/bench_compression.py $(NEEDED_DATA)

# Without DATA, only code, RAM and instructions.
bench-learning: $(TESTING)
	$(TOOL) tools/bench_learning.py $(DATA)

# Fails if a figure misses its target, or is worse than in tools/bench_firmware/baseline.json.
bench-firmware: $(TESTING)
	$(TOOL) -m bench_firmware

bench-micropython: $(TESTING)
	$(MAKE) micropython-board-cortex-m4 micropython-board-built-in
	$(TOOL) -m bench_micropython

# PARTS may name some of training, files, devices and service.
bench-host: $(TESTING)
	$(TOOL) -m bench_host $(PARTS)

bench-agent: install
	$(TOOL) tools/bench_agent.py

bench-fleet: $(TESTING)
	$(TOOL) -m support.fleet_load 100 --round 10
	$(TOOL) -m support.fleet_load 1000 --round 50

soak: $(TESTING)
	$(TOOL) -m support.soak

bench-uplink: install
	$(BIN)/driftlet bench uplink $(NEEDED_DATA)/tables/banknote.csv --method ecg --percent 2 --percent 5 --repeats 5
	$(BIN)/driftlet bench uplink $(DATA)/cwru/0hp --window 256 --method ecg --percent 1 --percent 5 --repeats 5
	$(TOOL) tools/bench_uploads.py 512 $(DATA)/uestc/800rpm $(DATA)/uestc/1400rpm

bench-scenarios: install
	$(TOOL) tools/bench_scenarios.py $(NEEDED_DATA) $(SCENARIOS)

# Without DATA, only the simulated fleet.
bench-health: install
	$(TOOL) tools/bench_health.py $(DATA)

bench-foresee: install .venv/.with-foresee
	$(TOOL) tools/bench_foresee.py $(or $(HEADLINES),$(error Give HEADLINES=FILE, the dated health headlines))
