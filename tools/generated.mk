# Each of these writes files that are committed.
.PHONY: costs costs-sizes bench-firmware-baseline picture

# What `driftlet budget` knows of each CPU. Run it after any change to the core.
costs: $(TESTING)
	$(TOOL) -m fit_costs

# Quicker, and enough after a change that leaves the speed as it was.
costs-sizes: $(TESTING)
	$(TOOL) -m fit_costs --sizes

bench-firmware-baseline: $(TESTING)
	$(TOOL) -m bench_firmware --accept

picture: install
	$(TOOL) tools/replay_picture.py docs/replay.png
