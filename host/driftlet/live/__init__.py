"""A port as it runs: recording its readings, and watching its device."""
