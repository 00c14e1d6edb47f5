"""One module a command, each with a `command`. They import the library late, so that `--help` is quick."""
