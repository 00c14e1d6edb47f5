/* Damages the jobs on standard input, and runs those that still pass validation, in buffers of exactly the size that
 * they ask for. The sanitizers are the judge. Prints how many were accepted and refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"

/* `size` bytes, filled from `bytes` over and over. */
static void *filled(size_t size, const uint8_t *bytes, size_t count) {
    uint8_t *memory = malloc(size);
    for (size_t i = 0; i < size; i++) {
        memory[i] = bytes[i % count];
    }
    return memory;
}

static void run(uint32_t kind, const void *packed, const uint8_t *input, size_t size) {
    void *buffer, *output, *scratch = NULL;
    if (kind == NETWORK) {
        const driftlet_network_t *network = packed;
        buffer = filled(2 * DRIFTLET_PADDED(network->inputs), input, size);
        output = malloc(2 * DRIFTLET_PADDED(network->outputs));
        scratch = malloc(2 * network->scratch);
        driftlet_network_run(network, buffer, output, scratch);
    } else {
        const driftlet_features_t *settings = packed;
        buffer = filled(driftlet_features_buffer_size(settings), input, size);
        output = malloc(2 * settings->count);
        driftlet_features_run(settings, buffer, output);
    }
    free(buffer);
    free(output);
    free(scratch);
}

int main(void) {
    static uint8_t bytes[50000];
    static const uint8_t extremes[] = {0, 1, 4, 8, 127, 128, 255};
    int accepted = 0, refused = 0;
    for (job_t job; fread(&job, sizeof job, 1, stdin) == 1;) {
        if (fread(bytes, job.packed + job.runs * job.input, 1, stdin) != 1) {
            return 1;
        }
        for (uint32_t round = 0; round < (job.kind == NETWORK ? 100U : 800U); round++) {
            uint32_t size = round % 16 == 15 ? 1 + rand() % job.packed : job.packed;
            uint8_t *packed = filled(size, bytes, size);
            for (uint32_t left = round < job.runs ? 0 : 1 + rand() % 2; left; left--) {
                uint32_t at = rand() % (rand() % 4 && size > 56 ? 56 : size);
                packed[at] = rand() % 2 ? extremes[rand() % sizeof extremes] : packed[at] ^ 1 << rand() % 8;
            }
            if (job_valid(job.kind, packed, size)) {
                run(job.kind, packed, bytes + job.packed + round % job.runs * job.input, job.input);
                accepted++;
            } else {
                refused++;
            }
            free(packed);
        }
    }
    printf("%d %d\n", accepted, refused);
    return 0;
}
