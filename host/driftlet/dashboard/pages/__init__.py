"""One module for each feature of the dashboard. `feature.Feature` says what a module can add."""
