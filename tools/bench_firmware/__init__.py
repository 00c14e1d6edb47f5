"""Instructions, cycles, flash and RAM on the emulated CPUs. docs/firmware-speed.md explains each figure."""
