"""The C core, compiled into the package."""
