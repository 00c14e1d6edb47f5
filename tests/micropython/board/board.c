/* MicroPython over firmware/ports. Its own QEMU port cannot stand for a board: it has no clock, no files, no main.py,
 * no Ctrl-C, and no way to ask whether a byte has come.
 *
 * The port's file starts with a script, which mounts the file system. */
#include "port.h"
#include "py/compile.h"
#include "py/gc.h"
#include "py/mphal.h"
#include "py/ringbuf.h"
#include "py/runtime.h"
#include "py/stackctrl.h"
#include "py/stream.h"
#include "shared/readline/readline.h"
#include "shared/runtime/gchelper.h"
#include "shared/runtime/pyexec.h"

#include <string.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define HEAP_SIZE (160 * 1024)

#ifdef __arm__
#define TICKS_PER_MICROSECOND 25

static void start_clock(void) {
    REGISTER(0x40001008) = UINT32_MAX; /* the second timer */
    REGISTER(0x40001000) = 1;
    REGISTER(0xe000e014) = 1000 * TICKS_PER_MICROSECOND; /* SysTick, which only ends a WFI */
    REGISTER(0xe000e010) = 7;
}

static uint32_t read_clock(void) {
    return ~REGISTER(0x40001004);
}

static void wake_within_a_millisecond(void) {
    REGISTER(0xe000ed04) = 1U << 25;
}
#else
#define TICKS_PER_MICROSECOND 10

static void start_clock(void) {
    __asm__ volatile("csrs mie, %0" : : "r"(1U << 7));
}

static uint32_t read_clock(void) {
    return REGISTER(0x0200bff8);
}

static void wake_within_a_millisecond(void) {
    *(volatile uint64_t *)0x02004000 = *(volatile uint64_t *)0x0200bff8 + 1000 * TICKS_PER_MICROSECOND;
}
#endif

static uint64_t microseconds(void) {
    static uint64_t total;
    static uint32_t last;
    uint32_t passed = (read_clock() - last) / TICKS_PER_MICROSECOND;
    last += passed * TICKS_PER_MICROSECOND;
    return total += passed;
}

mp_uint_t mp_hal_ticks_us(void) {
    return (mp_uint_t)microseconds();
}

mp_uint_t mp_hal_ticks_ms(void) {
    return (mp_uint_t)(microseconds() / 1000);
}

/* Instructions, under QEMU's `-icount`. */
mp_uint_t mp_hal_ticks_cpu(void) {
    return port_count();
}

uint64_t mp_hal_time_ns(void) {
    return microseconds() * 1000;
}

void mp_hal_delay_us(mp_uint_t time) {
    for (uint64_t end = microseconds() + time; microseconds() < end;) {
    }
}

void mp_hal_delay_ms(mp_uint_t time) {
    for (uint64_t end = microseconds() + 1000ULL * time; microseconds() < end;) {
        mp_event_wait_ms(1);
    }
}

static uint8_t input_bytes[260];
static ringbuf_t input = {input_bytes, sizeof input_bytes, 0, 0};

/* What a board does in its UART's interrupt. */
static void take_input(void) {
    for (int next; ringbuf_free(&input) && (next = port_read()) >= 0;) {
        if (next == mp_interrupt_char) {
            mp_sched_keyboard_interrupt();
        } else {
            ringbuf_put(&input, (uint8_t)next);
        }
    }
}

void board_wait(void) {
    wake_within_a_millisecond();
    port_wait();
    take_input();
}

uintptr_t mp_hal_stdio_poll(uintptr_t flags) {
    take_input();
    return flags & (MP_STREAM_POLL_WR | (ringbuf_avail(&input) ? MP_STREAM_POLL_RD : 0));
}

int mp_hal_stdin_rx_chr(void) {
    while (!ringbuf_avail(&input)) {
        mp_event_wait_indefinite();
    }
    return ringbuf_get(&input);
}

mp_uint_t mp_hal_stdout_tx_strn(const char *text, size_t size) {
    for (size_t place = 0; place < size; place++) {
        port_write((uint8_t)text[place]);
    }
    return size;
}

void gc_collect(void) {
    gc_collect_start();
    gc_helper_collect_regs_and_stack();
    gc_collect_end();
}

void nlr_jump_fail(void *error) {
    mp_obj_print_exception(&mp_plat_print, MP_OBJ_FROM_PTR(error));
    for (;;) {
        port_fault();
    }
}

int main(void) {
    static uint64_t heap[HEAP_SIZE / 8];
    start_clock();
    port_count_start();
    mp_stack_ctrl_init();
    mp_stack_set_limit(12 * 1024);
    for (;;) {
        gc_init(heap, heap + MP_ARRAY_SIZE(heap));
        mp_init();
        readline_init0();
        mp_lexer_t *script = mp_lexer_new_from_str_len(MP_QSTR__lt_stdin_gt_, port_file(), strlen(port_file()), 0);
        mp_obj_dict_t *names = MP_OBJ_TO_PTR(mp_obj_new_dict(0));
        mp_parse_compile_execute(script, MP_PARSE_FILE_INPUT, names, names);
        bool reset =
            pyexec_mode_kind == PYEXEC_MODE_FRIENDLY_REPL && pyexec_file_if_exists("main.py") & PYEXEC_FORCED_EXIT;
        while (!reset) {
            reset = pyexec_mode_kind == PYEXEC_MODE_RAW_REPL ? pyexec_raw_repl() : pyexec_friendly_repl();
        }
        mp_printf(&mp_plat_print, "MPY: soft reboot\n");
        gc_sweep_all();
        mp_deinit();
    }
}
