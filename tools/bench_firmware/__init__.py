"""Instructions, cycles, flash and RAM on the emulated CPUs. docs/figures.md explains each figure."""
