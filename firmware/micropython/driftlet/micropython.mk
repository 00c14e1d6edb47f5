# For ports that build with make: USER_C_MODULES=/path/to/firmware/micropython
DRIFTLET_SOURCE := $(USERMOD_DIR)/../../src

SRC_USERMOD_C += $(wildcard $(USERMOD_DIR)/*.c)
CFLAGS_USERMOD += -I$(DRIFTLET_SOURCE)

# By bare name, because the objects of sources outside USER_C_MODULES would land outside the build folder.
vpath driftlet_%.c $(DRIFTLET_SOURCE)
SRC_USERMOD_LIB_C += $(notdir $(wildcard $(DRIFTLET_SOURCE)/*.c))
