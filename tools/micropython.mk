# MicroPython's sources, its unix port, emulated boards and native modules, for the tests and benchmarks.
MICROPYTHON_BUILD := $(CURDIR)/build/micropython
MPY_DIR ?= $(MICROPYTHON_BUILD)/source
MICROPYTHON ?= $(MICROPYTHON_BUILD)/unix/bin/micropython
MICROPYTHON_PYTHON ?= $(CURDIR)/$(BIN)/python

.PHONY: micropython-tools

# All that the MicroPython tests need, besides compilers, QEMU and the `test` extra. It takes -j.
micropython-tools: $(MICROPYTHON) $(addprefix micropython-board-,cortex-m4 rv32 built-in) \
	$(addprefix micropython-module-,x64 armv6m armv7emsp rv32imc)

$(MICROPYTHON_BUILD)/source:
	tools/get-micropython.sh $@

$(MICROPYTHON_BUILD)/unix/bin/micropython:
	micromamba create --quiet --yes --prefix $(MICROPYTHON_BUILD)/unix --channel conda-forge micropython

micropython-module-%: | $(MPY_DIR)
	$(MAKE) -s -C firmware/micropython MPY_DIR=$(MPY_DIR) ARCH=$* OUT=$(MICROPYTHON_BUILD)/$* PYTHON=$(MICROPYTHON_PYTHON)

# An emulated board. `built-in` is the Cortex-M4F with the user C module. Without MICROPY_GIT_TAG, MicroPython would take
# this repository's commit for its own, and compile again after each.
micropython-board-%: | $(MPY_DIR)
	MICROPY_GIT_TAG=emulated MICROPY_GIT_HASH=none $(MAKE) -s -C tests/micropython/board MPY_DIR=$(MPY_DIR) \
	    BUILD=$(MICROPYTHON_BUILD)/$* \
	    $(if $(filter built-in,$*),CPU=cortex-m4 USER_C_MODULES=$(CURDIR)/firmware/micropython,CPU=$*)

# The native module with learning in it.
micropython-learning-%: | $(MPY_DIR)
	$(MAKE) -s -C firmware/micropython MPY_DIR=$(MPY_DIR) ARCH=$* OUT=$(MICROPYTHON_BUILD)/learning-$* \
	    PYTHON=$(MICROPYTHON_PYTHON) DRIFTLET_LEARNING=1
