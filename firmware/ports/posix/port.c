/* A process. Its UART is the listening socket on its standard input, and $DRIFTLET_FILE names its file. */
#define _POSIX_C_SOURCE 200809L
#include "port.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static int host = -1;
static uint8_t input[4096], output[4096];
static ssize_t input_at, input_size, output_size;

/* With no host the bytes are lost, as on a wire. */
static void flush(void) {
    for (ssize_t done = 0, sent = 0; done < output_size && sent >= 0; done += sent) {
        sent = write(host, output + done, (size_t)(output_size - done));
    }
    output_size = 0;
}

int port_read(void) {
    return input_at < input_size ? input[input_at++] : -1;
}

void port_write(uint8_t byte) {
    output[output_size++] = byte;
    if (output_size == sizeof output) {
        flush();
    }
}

void port_wait(void) {
    flush();
    input_at = 0;
    input_size = read(host, input, sizeof input);
    if (input_size <= 0) {
        (void)signal(SIGPIPE, SIG_IGN);
        close(host);
        host = accept(STDIN_FILENO, NULL, NULL);
        if (host < 0) {
            perror("standard input must be a listening socket");
            exit(1);
        }
    }
}

void *port_file(void) {
    const char *path = getenv("DRIFTLET_FILE");
    int file = path ? open(path, O_RDWR) : -1;
    struct stat about;
    void *memory = MAP_FAILED;
    if (file >= 0 && !fstat(file, &about)) {
        memory = mmap(NULL, (size_t)about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    if (memory == MAP_FAILED) {
        perror("DRIFTLET_FILE");
        exit(1);
    }
    return memory;
}
