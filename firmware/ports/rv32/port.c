/* QEMU's RISC-V `virt` machine, with the ESP32-C3's instruction set. */
#include "port.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART ((volatile uint8_t *)0x10000000)
#define UART_SOURCE 10
#define PLIC_PRIORITY REGISTER(0x0c000000 + 4 * UART_SOURCE)
#define PLIC_ENABLE REGISTER(0x0c002000)
#define PLIC_CLAIM REGISTER(0x0c200004)

static uint32_t started;

__asm__(".section .vectors, \"ax\"\n"
        ".global port_reset\n"
        "port_reset: la sp, port_stack_top\n"
        "la t0, 1f\n"
        "csrw mtvec, t0\n"
        "j port_setup\n"
        ".balign 4\n"
        "1: j port_fault\n"
        ".text");

void port_setup(void) {
    UART[1] = 1; /* interrupt on receiving, which only ends a WFI */
    PLIC_PRIORITY = 1;
    PLIC_ENABLE = 1U << UART_SOURCE;
    __asm__ volatile("csrs mie, %0" : : "r"(1U << 11));
    port_run();
}

int port_read(void) {
    return UART[5] & 1 ? UART[0] : -1;
}

void port_write(uint8_t byte) {
    while (!(UART[5] & 0x20)) {
    }
    UART[0] = byte;
}

void port_wait(void) {
    uint32_t source = PLIC_CLAIM;
    PLIC_CLAIM = source;
    if (!(UART[5] & 1)) {
        __asm__ volatile("wfi");
    }
}

static uint32_t retired(void) {
    uint32_t count;
    __asm__ volatile("rdinstret %0" : "=r"(count));
    return count;
}

void port_count_start(void) {
    started = retired();
}

uint32_t port_count(void) {
    return retired() - started;
}
