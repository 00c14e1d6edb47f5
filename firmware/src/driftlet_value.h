/* A regression's value. Optional: a program that does not call this does not link it.
 *
 *     static uint32_t work[DRIFTLET_MODEL_VALUE_WORDS];
 *     float humidity;
 *     if (driftlet_add_row(&device, row) && driftlet_value(&device, work, sizeof work, &humidity)) { ... }
 */
#ifndef DRIFTLET_VALUE_H
#define DRIFTLET_VALUE_H

#include "driftlet.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DRIFTLET_SECTION_READOUTS 11U /* after the known answers: a readout for each concept */

/* value = offset + step * the head's int8 output */
typedef struct driftlet_readout {
    uint32_t concept_id;
    float offset, step;
} driftlet_readout_t;

/* Runs the active concept's networks on the last window's features, in `size` bytes of 4-aligned `work`, and writes the
 * head's output. Returns its readout; or NULL for a classifier, a window that was not usable, or too little room. */
const driftlet_readout_t *driftlet_monitor_output(const driftlet_monitor_t *monitor, const driftlet_blob_t *blob,
                                                  void *work, uint32_t size, int32_t *output);

/* Writes the last window's value, in the target's unit, and returns true; or returns false if there is none. */
static inline bool driftlet_value(const driftlet_t *device, void *work, uint32_t size, float *value) {
    const driftlet_monitor_t *monitor = (const driftlet_monitor_t *)device->config.ram;
    int32_t output = 0;
    const driftlet_readout_t *readout =
        device->blob ? driftlet_monitor_output(monitor, device->blob, work, size, &output) : 0;
    if (readout) {
        *value = readout->offset + readout->step * (float)output;
    }
    return readout != 0;
}

#ifdef __cplusplus
}
#endif

#endif
