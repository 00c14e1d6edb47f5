.PHONY: bench-agent
bench-agent: install
	.venv/bin/python tools/bench_agent.py
