/* Any bytes that pass as a blob must run within the RAM that they ask for. */
#include "driftlet_crc.h"
#include "driftlet_value.h"

#include <stdlib.h>
#include <string.h>

#define MOST_RAM (1U << 16)
#define WINDOWS 24

static void run(const driftlet_blob_t *blob, driftlet_monitor_t *monitor) {
    uint32_t size = driftlet_features_window_size(driftlet_blob_features(blob)), state = 1;
    for (uint32_t window = 0; window < WINDOWS; window++) {
        uint8_t *bytes = driftlet_monitor_window(monitor);
        for (uint32_t at = 0; at < size; at++) {
            state = state * 1664525U + 1013904223U;
            bytes[at] = (uint8_t)(state >> 24 >> (at & 1 ? window & 7 : 0));
        }
        const driftlet_result_t *result = window == 5 ? driftlet_monitor_miss(monitor) : driftlet_monitor_step(monitor);
        if (strlen(driftlet_blob_class_name(blob, result->class_index)) >= blob->size) {
            abort();
        }
        (void)driftlet_blob_readout(blob, result->concept_id);
        if (window == WINDOWS / 2 && !result->drifted) {
            driftlet_monitor_resume(monitor);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    driftlet_blob_t *blob = malloc(size);
    memcpy(blob, data, size);
    if (size >= sizeof *blob && blob->size >= sizeof *blob && blob->size <= size) {
        blob->crc = driftlet_crc(0, &blob->size, blob->size - 8);
    }
    if (driftlet_blob_check(blob, (uint32_t)size) == DRIFTLET_OK && driftlet_monitor_ram(blob) <= MOST_RAM) {
        driftlet_monitor_t *monitor = malloc(driftlet_monitor_ram(blob));
        /* Wrong answers are no defence, since whoever made the blob could have put them right. */
        (void)driftlet_monitor_start(monitor, driftlet_monitor_ram(blob), blob, 1);
        run(blob, monitor);
        free(monitor);
    }
    free(blob);
    return 0;
}
