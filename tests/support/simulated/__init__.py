"""The examples, compiled for this computer, on a simulated board with simulated sensors."""
