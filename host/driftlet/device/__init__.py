"""Talking to a device: protocol, transports and flashing."""
