/* What a main needs of the machine under it. Each folder here gives it for one machine. */
#ifndef DRIFTLET_PORT_H
#define DRIFTLET_PORT_H

#include <stdint.h>

/* The next byte from the UART, or -1 if there is none yet. */
int port_read(void);

void port_write(uint8_t byte);

/* Sleeps until the UART may have a byte. */
void port_wait(void);

/* A file that the host put in memory, and that may be written. On posix, what is written outlasts the process. */
void *port_file(void);

/* Starts the instruction counter, and reads it. Right up to 400 million, under QEMU's `-icount`; not on posix. */
void port_count_start(void);
uint32_t port_count(void);

/* Keeps the compiler from moving memory accesses into or out of counted code. */
#define PORT_FENCE() __asm__ volatile("" ::: "memory")

void port_print(const char *text);

/* Prints the line `name=value`. */
void port_report(const char *name, uint32_t value);

/* For the emulated CPUs' start-up code: runs main, and stops with a line that says how it ended. */
void port_run(void);
void port_fault(void);

#endif
