#include <math.h>

#include "driftlet_value.h"

/* The last window's value, or NaN. */
static float host_monitor_value(const void *ram, const void *blob, void *work, uint32_t size) {
    int32_t output = 0;
    const driftlet_readout_t *readout = driftlet_monitor_output(ram, blob, work, size, &output);
    return readout ? readout->offset + readout->step * (float)output : NAN;
}
