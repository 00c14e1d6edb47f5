"""Many nodes that work together."""
