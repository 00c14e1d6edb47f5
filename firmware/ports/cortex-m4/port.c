/* QEMU's mps2-an386: a Cortex-M4F, as on the Nano 33 BLE. */
#include "port.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_CLEAR REGISTER(0x4000400c)
#define UART_DIVIDER REGISTER(0x40004010)
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_VALUE REGISTER(0x40000004)
#define TIMER_RELOAD REGISTER(0x40000008)
#define NVIC_ENABLE REGISTER(0xe000e100)
#define NVIC_CLEAR REGISTER(0xe000e280)
#define COPROCESSORS REGISTER(0xe000ed88)

extern uint32_t port_stack_top[];
static uint32_t started;

void port_reset(void) {
    __asm__ volatile("cpsid i"); /* the UART's interrupt only ends a WFI */
    COPROCESSORS |= 15U << 20;
    UART_DIVIDER = 16;
    UART_CONTROL = 1 | 2 | 8; /* send, receive, interrupt on receiving */
    (void)UART_DATA;          /* or QEMU never looks for input that came before this */
    NVIC_ENABLE = 1;
    port_run();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {port_stack_top, {port_reset, port_fault, port_fault}};

int port_read(void) {
    return UART_STATE & 2 ? (int)UART_DATA : -1;
}

void port_write(uint8_t byte) {
    while (UART_STATE & 1) {
    }
    UART_DATA = byte;
}

void port_wait(void) {
    UART_CLEAR = 2;
    NVIC_CLEAR = 1;
    if (!(UART_STATE & 2)) {
        __asm__ volatile("wfi");
    }
}

void port_count_start(void) {
    TIMER_RELOAD = UINT32_MAX;
    TIMER_CONTROL = 1;
    started = TIMER_VALUE;
}

uint32_t port_count(void) {
    /* A tick is 40 ns, and an instruction 256. */
    return (uint32_t)(((uint64_t)(started - TIMER_VALUE) * 40 + 128) >> 8);
}
