/* QEMU's lx60 board with an lx106: a subset of the ESP32's instruction set. */
#include "port.h"

#define UART ((volatile uint8_t *)0x9d050020) /* a 16550 with its registers four bytes apart */

static uint32_t started;

/* Every exception vector is in the first 128 bytes, once VECBASE points at them. */
__asm__(".section .vectors, \"ax\"\n"
        "port_vectors: .rept 8\n"
        ".balign 16\n"
        "j 1f\n"
        ".endr\n"
        ".literal_position\n"
        ".balign 4\n"
        ".global port_reset\n"
        "port_reset: movi a1, port_stack_top\n"
        "movi a2, port_vectors\n"
        "wsr a2, vecbase\n"
        "call0 port_run\n"
        "1: call0 port_fault\n"
        ".text");

int port_read(void) {
    return UART[5 * 4] & 1 ? UART[0] : -1;
}

void port_write(uint8_t byte) {
    while (!(UART[5 * 4] & 0x20)) {
    }
    UART[0] = byte;
}

void port_wait(void) {}

static uint32_t ticks(void) {
    uint32_t count;
    __asm__ volatile("rsr %0, ccount" : "=r"(count));
    return count;
}

void port_count_start(void) {
    started = ticks();
}

uint32_t port_count(void) {
    /* A tick is 25 ns, and an instruction 256. */
    uint32_t passed = ticks() - started;
    return (passed >> 8) * 25 + (((passed & 255) * 25 + 128) >> 8);
}
