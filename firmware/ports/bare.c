/* What the emulated CPUs share: the way into main, and the functions that the compiler may call by itself. */
#include "port.h"

#include <stddef.h>

extern uint32_t port_bss_start[], port_bss_end[], port_files[];
int main(void);

static void stop(uint32_t status) {
    port_report("exit", status);
    for (;;) {
        port_wait();
    }
}

void *port_file(void) {
    return port_files;
}

void port_run(void) {
    for (volatile uint32_t *word = port_bss_start; word < port_bss_end; word++) {
        *word = 0;
    }
    stop((uint32_t)main());
}

void port_fault(void) {
    port_print("\nthe CPU faulted\n");
    stop(255);
}

#ifndef __arm__ /* which links newlib's, as its boards do */
__attribute__((optimize("no-tree-loop-distribute-patterns"))) void *memset(void *to, int value, size_t size) {
    uint8_t *next = to;
    while (size--) {
        *next++ = (uint8_t)value;
    }
    return to;
}

__attribute__((optimize("no-tree-loop-distribute-patterns"))) void *memcpy(void *to, const void *from, size_t size) {
    uint8_t *next = to;
    const uint8_t *source = from;
    if (!(((uintptr_t)next | (uintptr_t)source) & 3)) {
        typedef uint32_t __attribute__((may_alias)) word_t;
        for (; size >= 4; size -= 4, next += 4, source += 4) {
            *(word_t *)next = *(const word_t *)source;
        }
    }
    while (size--) {
        *next++ = *source++;
    }
    return to;
}
#endif
