# make MPY_DIR=... BUILD=... CPU=cortex-m4|rv32 [USER_C_MODULES=...]
PORTS := $(abspath ../../../firmware/ports)

include $(MPY_DIR)/py/mkenv.mk
MICROPY_VFS_LFS2 := 1
include $(TOP)/py/py.mk
include $(TOP)/extmod/extmod.mk

ifeq ($(CPU),cortex-m4)
CROSS_COMPILE := arm-none-eabi-
CPU_FLAGS := -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard
ORIGIN := 0
else
CROSS_COMPILE := riscv64-unknown-elf-
CPU_FLAGS := -march=rv32imac -misa-spec=2.2 -mabi=ilp32 -specs=picolibc.specs
ORIGIN := 0x80000000
endif

CFLAGS += $(CPU_FLAGS) -std=gnu99 -Os -DNDEBUG -Wall -Werror -ffunction-sections -fdata-sections
CFLAGS += -I. -I$(TOP) -I$(BUILD) -I$(PORTS)

SRC_QSTR += board.c shared/readline/readline.c shared/runtime/pyexec.c shared/runtime/sys_stdio_mphal.c
SRC_C := board.c $(CPU)/port.c bare.c print.c shared/readline/readline.c shared/timeutils/timeutils.c
SRC_C += $(addprefix shared/runtime/,gchelper_generic.c interrupt_char.c pyexec.c stdout_helpers.c sys_stdio_mphal.c)
SRC_C += shared/libc/abort_.c shared/libc/printf.c
vpath %.c $(PORTS)

# Most of extmod is for hardware that is not here, and would compile to nothing.
EXTMOD := $(addprefix extmod/,modbinascii modhashlib modjson modos modtime moductypes modvfs vfs vfs_blockdev vfs_lfs vfs_reader)
UNUSED := $(filter-out $(EXTMOD:=.c),$(SRC_EXTMOD_C))
SRC_QSTR := $(filter-out $(UNUSED),$(SRC_QSTR))
OBJ := $(filter-out $(UNUSED:%.c=$(BUILD)/%.o),$(PY_O)) $(SRC_C:%.c=$(BUILD)/%.o)

all: $(BUILD)/firmware.elf

$(BUILD)/firmware.elf: $(OBJ)
	$(CC) $(CPU_FLAGS) -nostartfiles -T$(PORTS)/sections.ld -o $@ $^ -lm \
	    -Wl,--gc-sections,--no-warn-rwx-segments,--defsym=port_origin=$(ORIGIN)

include $(TOP)/py/mkrules.mk
