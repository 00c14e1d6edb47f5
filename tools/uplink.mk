.PHONY: bench-uplink bench-scenarios

# DATA holds cwru/, images/, tables/ and uestc/, laid out as docs/summaries.md says.
bench-uplink: install
	$(BIN)/driftlet bench uplink $(DATA)/tables/banknote.csv --method ecg --percent 2 --percent 5 --repeats 5
	$(BIN)/driftlet bench uplink $(DATA)/cwru/0hp --window 256 --method ecg --percent 1 --percent 5 --repeats 5
	$(BIN)/python tools/bench_uploads.py 512 $(DATA)/uestc/800rpm $(DATA)/uestc/1400rpm

bench-scenarios: install
	$(BIN)/python tools/bench_scenarios.py $(DATA) $(SCENARIOS)
