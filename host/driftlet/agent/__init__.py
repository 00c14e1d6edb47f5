"""The host's half of an episode: labels, retraining, the gate and the update."""
