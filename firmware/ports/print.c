/* Text on the UART, with no C library and no division. */
#include "port.h"

void port_print(const char *text) {
    while (*text) {
        port_write((uint8_t)*text++);
    }
}

void port_report(const char *name, uint32_t value) {
    static const uint32_t powers[] = {1000000000, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    port_print(name);
    port_write('=');
    uint32_t place = 0;
    while (place < 9 && powers[place] > value) {
        place++;
    }
    for (; place < 10; place++) {
        uint8_t digit = '0';
        for (; value >= powers[place]; value -= powers[place]) {
            digit++;
        }
        port_write(digit);
    }
    port_write('\n');
}
