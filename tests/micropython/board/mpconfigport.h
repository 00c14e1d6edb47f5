/* MicroPython with the features and the heap of a small board. */
#include <alloca.h>
#include <stddef.h>
#include <stdint.h>

#define MICROPY_CONFIG_ROM_LEVEL MICROPY_CONFIG_ROM_LEVEL_EXTRA_FEATURES
#define MICROPY_HW_BOARD_NAME "QEMU"
#define MICROPY_PY_SYS_PLATFORM "qemu"

#ifdef __arm__
#define MICROPY_HW_MCU_NAME "Cortex-M4F"
#define MICROPY_EMIT_THUMB 1
#define MICROPY_MAKE_POINTER_CALLABLE(pointer) ((void *)((mp_uint_t)(pointer) | 1))
#else
#define MICROPY_HW_MCU_NAME "RV32IMC"
#define MICROPY_EMIT_RV32 1
#endif

#define MICROPY_ENABLE_GC 1
#define MICROPY_FLOAT_IMPL MICROPY_FLOAT_IMPL_FLOAT
#define MICROPY_LONGINT_IMPL MICROPY_LONGINT_IMPL_MPZ
#define MICROPY_PERSISTENT_CODE_LOAD 1
#define MICROPY_READER_VFS 1
#define MICROPY_VFS 1

/* Left out only to shorten the build. */
#define MICROPY_PY_ASYNCIO 0
#define MICROPY_PY_BUILTINS_COMPLEX 0
#define MICROPY_PY_CMATH 0
#define MICROPY_PY_DEFLATE 0
#define MICROPY_PY_FRAMEBUF 0
#define MICROPY_PY_HEAPQ 0
#define MICROPY_PY_MATH 0
#define MICROPY_PY_PLATFORM 0
#define MICROPY_PY_RANDOM 0
#define MICROPY_PY_RE 0
#define MICROPY_PY_SELECT 0

#define MICROPY_INTERNAL_WFE(timeout_ms) board_wait()
void board_wait(void);

#define MP_SSIZE_MAX INT32_MAX
#define MP_STATE_PORT MP_STATE_VM
#define UINT_FMT "%lu"
#define INT_FMT "%ld"
typedef int32_t mp_int_t;
typedef uint32_t mp_uint_t;
typedef long mp_off_t;
