# Builds the native module, and a package for mip, in build/ARCH:
#
#     make MPY_DIR=/path/to/micropython ARCH=armv7emsp
#
# ARCH is x64, armv6m, armv7m, armv7emsp, armv7emdp, rv32imc or xtensawin. PYTHON needs pyelftools and ar.
HERE := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
SOURCE := $(HERE)/../src
OUT ?= build/$(ARCH)

$(if $(wildcard $(MPY_DIR)/py/dynruntime.mk),,$(error set MPY_DIR to the sources of MicroPython 1.25 or later))
$(if $(ARCH),,$(error set ARCH, such as armv7emsp))

ifndef IN_OUT

# MicroPython's rules write into the current folder.
.PHONY: all
all:
	@mkdir -p $(OUT)
	@$(MAKE) --no-print-directory -C $(OUT) -f $(HERE)/Makefile IN_OUT=1 MPY_DIR=$(abspath $(MPY_DIR))

else

vpath %.c $(HERE)/driftlet $(SOURCE)
vpath Makefile $(HERE)

MOD := _driftlet
BUILD := objects
SRC := module.c
# All of a native module is loaded into RAM, so learning is left out unless DRIFTLET_LEARNING=1.
CORE := $(filter-out %_summary.c %_guard.c %_hmac.c %_paper.c $(if $(DRIFTLET_LEARNING),,$(SOURCE)/driftlet_learn%),$(wildcard $(SOURCE)/*.c))
SRC_O := $(patsubst %.c,$(BUILD)/core/%.o,link.c slots.c $(notdir $(CORE)))
# For floats without an FPU. Only libgcc: picolibc would bring a second memset.
override LIBM_PATH :=
LINK_RUNTIME := $(if $(filter armv6m armv7m rv32imc,$(ARCH)),1)
CFLAGS_EXTRA += -I$(SOURCE) -ffreestanding -fno-jump-tables $(if $(DRIFTLET_LEARNING),-DDRIFTLET_LEARNING)

include $(MPY_DIR)/py/dynruntime.mk

all: driftlet.py package.json

driftlet.py package.json: %: $(HERE)/lib/%
	$(Q)cp $< $@

$(SRC_O): $(wildcard $(SOURCE)/*.h $(HERE)/driftlet/*.h)
$(BUILD)/core/link.o $(BUILD)/core/slots.o: $(CONFIG_H)

# For the Xtensa, mpy_ld.py knows a static table only by its section's name and its offset, so it would silently take
# one file's for another's. Each file's sections get names of their own.
$(BUILD)/core/%.o: %.c Makefile
	$(ECHO) "CC $(notdir $<)"
	$(Q)$(CROSS)gcc $(CFLAGS) -o $@.tmp -c $<
	$(Q)$(CROSS)objcopy $(foreach name,.text .rodata .rodata.str1.1 .rodata.str1.4,--rename-section $(name)=$(name).$*) $@.tmp $@

endif
