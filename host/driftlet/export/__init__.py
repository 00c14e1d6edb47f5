"""A model as files for other toolchains."""
