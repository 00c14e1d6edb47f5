#include "driftlet_device.h"

#include <time.h>

/* As driftlet.device.RESULT. */
typedef struct board_result {
    uint16_t concept_id, evidence, severity;
    int16_t output;
    uint8_t class_index, votes;
    bool drifted, usable;
} board_result_t;

/* Runs windows as the `feed` and `miss` commands do, until there is something to send. Returns how many it ran. */
static uint32_t board_feed(driftlet_t *device, uint32_t count, const void *windows, const void *missing,
                           void *results) {
    size_t size = (size_t)device->window_readings * device->reading_size;
    const driftlet_result_t *result = &device->result;
    uint32_t done = 0;
    driftlet_stream_pause(device);
    while (done < count) {
        memcpy(device->window, (const uint8_t *)windows + done * size, size);
        driftlet_stream_step(device, ((const bool *)missing)[done]);
        board_result_t row = {result->concept_id,  result->evidence, result->severity, result->output,
                              result->class_index, result->votes,    result->drifted,  result->usable};
        ((board_result_t *)results)[done++] = row;
        if (result->event.kind != DRIFTLET_EVENT_NONE || device->ring.count || device->status_due) {
            break;
        }
    }
    return done;
}

/* The microseconds of CPU time that this process has had. */
static uint32_t board_now(void *context) {
    (void)context;
    return (uint32_t)((uint64_t)clock() * 1000000 / CLOCKS_PER_SEC);
}

/* Sets every counter of a device that has just started, as if it had run for years. */
static void board_age(driftlet_t *device, uint32_t count) {
    device->windows = device->episodes = device->readings = device->ring.samples = count;
    device->events.newest = device->events.sent = device->events.acknowledged = count;
}
