/* An Arduino core over the Cortex-M4 port. The second megabyte of the port's file is the flash. */
#include <Arduino.h>
#include <string.h>

extern "C" {
#include "port.h"
extern void (*constructors_start[])(), (*constructors_end[])();
}

static int held = -1; /* a byte from the UART */

uintptr_t machine(uintptr_t call, uintptr_t a, uintptr_t b, uintptr_t c) {
    uint8_t *bytes = (uint8_t *)a, *flash = (uint8_t *)port_file() + (1 << 20);
    switch (call) {
    case MACHINE_SLEEP:
        if (held < 0) {
            port_wait();
        }
        return 0;
    case MACHINE_WAITING:
        held = held < 0 ? port_read() : held;
        return held >= 0;
    case MACHINE_READ:
        *bytes = (uint8_t)held;
        held = -1;
        return 1;
    case MACHINE_SEND:
        for (uintptr_t i = 0; i < b; i++) {
            port_write(bytes[i]);
        }
        return b;
    case MACHINE_FLASH:
        return (uintptr_t)flash;
    case MACHINE_ERASE:
        memset(flash + a, 0xff, b);
        return 1;
    case MACHINE_PROGRAM:
        for (uintptr_t i = 0; i < b; i++) {
            flash[c + i] &= bytes[i];
        }
        return 1;
    default:
        return 1;
    }
}

int main() {
    for (auto constructor = constructors_start; constructor != constructors_end; constructor++) {
        (*constructor)();
    }
    setup();
    for (;;) {
        loop();
    }
}
