/* A regression's value. Optional: a program that does not call this does not link it.
 *
 *     float humidity;
 *     if (driftlet_add_row(&device, row) && driftlet_value(&device, &humidity)) { ... }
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

/* That of one concept; NULL for a classifier. */
const driftlet_readout_t *driftlet_blob_readout(const driftlet_blob_t *blob, uint32_t concept_id);

/* Writes the last window's value, in the target's unit, and returns true. Returns false for a classifier, or a window
 * that was not usable. */
static inline bool driftlet_value(const driftlet_t *device, float *value) {
    const driftlet_result_t *result = driftlet_result(device);
    const driftlet_readout_t *readout = result->usable ? driftlet_blob_readout(device->blob, result->concept_id) : 0;
    if (readout) {
        *value = readout->offset + readout->step * (float)result->output;
    }
    return readout != 0;
}

#ifdef __cplusplus
}
#endif

#endif
