/* What support/lesson.c needs of a port, for a process that prints to its standard output. */
#include "port.h"

#include <stdio.h>

void port_write(uint8_t byte) {
    putchar(byte);
}

void *port_file(void) {
    static uint32_t file[1 << 16];
    return fread(file, 1, sizeof file, stdin) ? file : NULL;
}

void port_count_start(void) {}

uint32_t port_count(void) {
    return 0;
}
